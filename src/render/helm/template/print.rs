//! Prints values as Go's `%v` and `%q` do, for actions and for `print` and `quote`.

use super::failure::Outcome;
use super::heap::Heap;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Object, Value};
use crate::go::number::format_float;
use crate::go::unicode::is_printable;

/// Prints a value as Go's `%v` does.
pub fn to_text<'a>(heap: &'a Heap, value: Value<'a>) -> Outcome<Text<'a>> {
    if let Data::Text(text) = value.data {
        return Ok(text);
    }
    let mut out = TextBuilder::new(heap);
    write_value(heap, &mut out, value, 0)?;
    Ok(out.finish())
}

fn write_value<'a>(
    heap: &'a Heap,
    out: &mut TextBuilder<'a>,
    value: Value<'a>,
    depth: usize,
) -> Outcome<()> {
    let depth = heap.descend(depth)?;
    let source = value.origin.map_or(Source::Computed(None), Source::Value);
    match value.data {
        Data::Nil => out.push_from("<nil>", Source::Computed(None)),
        Data::Bool(truth) => out.push_from(&truth.to_string(), source),
        Data::Int(number, _) => out.push_from(&number.to_string(), source),
        Data::Float(number) => out.push_from(&format_float(number, 'g', None), source),
        Data::Text(text) => out.push(text),
        Data::Unknown(name) => out.push_from(name, Source::Unknown),
        Data::Object(Object::Version(version)) => out.push_from(version.normalized, source),
        Data::Object(Object::Time(time)) => out.push_from(&time.text(), source),
        Data::Object(Object::Bytes(bytes)) => {
            heap.spend_bytes(bytes.len())?;
            let numbers = format!("{:?}", bytes.as_bytes()).replace(',', "");
            out.push_from(&numbers, source)
        }
        Data::Object(_) => out.push(Text::unknown(heap, "object")),
        Data::Map(map) if let Some(text) = map.printed.get() => out.push(Text::computed(text)),
        Data::Map(map) if map.is_open.get() => {
            out.push(Text::unknown(heap, value.origin.map(|origin| origin.value)))
        }
        Data::List(items) => {
            out.push_syntax("[")?;
            for (index, item) in items.iter().enumerate() {
                out.push_syntax(if index > 0 { " " } else { "" })?;
                write_value(heap, out, *item, depth)?;
            }
            out.push_syntax("]")
        }
        Data::Map(map) => {
            out.push_from("map[", Source::Computed(value.origin))?;
            for (index, (key, item)) in map.entries().into_iter().enumerate() {
                out.push_syntax(&format!("{}{key}:", if index > 0 { " " } else { "" }))?;
                write_value(heap, out, item, depth)?;
            }
            out.push_syntax("]")
        }
    }
}

/// Writes the text in quotes and with escapes, as Go's `%q` does. With `is_ascii_only`, every other
/// character is escaped too.
pub fn write_quoted<'a>(
    heap: &'a Heap,
    out: &mut TextBuilder<'a>,
    text: Text<'a>,
    is_ascii_only: bool,
) -> Outcome<()> {
    out.push_syntax("\"")?;
    let mut copied = 0;
    for (at, character) in text.str.char_indices() {
        if let Some(escaped) = escape(character, '"', is_ascii_only) {
            out.push(text.part(heap, &text.str[copied..at]))?;
            out.push_syntax(&escaped)?;
            copied = at + character.len_utf8();
        }
    }
    out.push(text.part(heap, &text.str[copied..]))?;
    out.push_syntax("\"")
}

/// Gives the escape that a character needs between two of `quote`, if it needs one.
pub fn escape(character: char, quote: char, is_ascii_only: bool) -> Option<String> {
    if character == quote || character == '\\' {
        return Some(format!("\\{character}"));
    }
    if is_printable(character) && (character.is_ascii() || !is_ascii_only) {
        return None;
    }
    let code = u32::from(character);
    Some(match "\x07\x08\x0c\n\r\t\x0b".find(character) {
        Some(index) => format!("\\{}", &"abfnrtv"[index..=index]),
        None if code < 0x80 => format!("\\x{code:02x}"),
        None if code < 0x1_0000 => format!("\\u{code:04x}"),
        None => format!("\\U{code:08x}"),
    })
}

/// Implements Go's `fmt.Sprint`, which puts a space between two operands when neither is a string.
pub fn print<'a>(
    heap: &'a Heap,
    values: &[Value<'a>],
    always_spaces: bool,
) -> Outcome<TextBuilder<'a>> {
    let mut out = TextBuilder::new(heap);
    let is_string = |value: &Value| matches!(value.data, Data::Text(_) | Data::Unknown(_));
    for (index, value) in values.iter().enumerate() {
        if index > 0 && (always_spaces || !(is_string(value) || is_string(&values[index - 1]))) {
            out.push_syntax(" ")?;
        }
        write_value(heap, &mut out, *value, 0)?;
    }
    Ok(out)
}
