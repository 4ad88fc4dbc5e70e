//! Prints values as Go's `fmt` package does, for actions and for `print`, `printf` and `quote`.

use std::fmt::Write;

use super::failure::Outcome;
use super::heap::Heap;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Object, Value};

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
        Data::Float(number) => out.push_from(&float_text(number), source),
        Data::Text(text) => out.push(text),
        Data::Unknown(name) => out.push_from(name, Source::Unknown),
        Data::Object(Object::Version(text)) => out.push_from(text.trim_start_matches('v'), source),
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

/// Prints a float as Go's `%v` does, which writes a million as `1e+06`.
pub fn float_text(number: f64) -> String {
    let is_plain = number == 0.0 || (1e-4..1e6).contains(&number.abs()) || !number.is_finite();
    if is_plain {
        number.to_string()
    } else {
        with_exponent(&format!("{number:e}"))
    }
}

/// Rewrites Rust's exponent as Go's, which has a sign and at least two digits.
fn with_exponent(text: &str) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Writes the text in quotes and with escapes, as Go's `%q` does.
pub fn write_quoted<'a>(heap: &'a Heap, out: &mut TextBuilder<'a>, text: Text<'a>) -> Outcome<()> {
    out.push_syntax("\"")?;
    let needs_escape = |character: char| {
        character.is_control()
            || matches!(character, '"' | '\\' | '\u{a0}' | '\u{200b}' | '\u{feff}')
    };
    let mut copied = 0;
    for (at, found) in text.str.match_indices(needs_escape) {
        out.push(text.part(heap, &text.str[copied..at]))?;
        let code = found.chars().next().map_or(0, u32::from);
        out.push_syntax(&match "\x07\x08\x0c\n\r\t\x0b\"\\".find(found) {
            Some(index) => format!("\\{}", &"abfnrtv\"\\"[index..=index]),
            None if code < 0x80 => format!("\\x{code:02x}"),
            None => format!("\\u{code:04x}"),
        })?;
        copied = at + found.len();
    }
    out.push(text.part(heap, &text.str[copied..]))?;
    out.push_syntax("\"")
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

/// Implements Go's `fmt.Sprintf`.
pub fn printf<'a>(heap: &'a Heap, format: Text<'a>, values: &[Value<'a>]) -> Outcome<Text<'a>> {
    let mut out = TextBuilder::new(heap);
    let mut rest = format.str;
    let mut next = 0;
    let mut is_reordered = false;
    while let Some((before, after)) = rest.split_once('%') {
        out.push(format.part(heap, before))?;
        let (flags, after) = after.split_at(
            after
                .find(|character| !"+-# 0123456789.[]".contains(character))
                .unwrap_or(after.len()),
        );
        let verb = after.chars().next();
        rest = &after[verb.map_or(0, char::len_utf8)..];
        let (flags, index) = flags.split_once('[').unwrap_or((flags, ""));
        if let Some(number) = index
            .strip_suffix(']')
            .and_then(|digits| digits.parse::<usize>().ok())
        {
            next = number.saturating_sub(1);
            is_reordered = true;
        }
        match (verb, values.get(next)) {
            (None, _) => out.push_syntax("%!(NOVERB)")?,
            (Some('%'), _) => out.push_syntax("%")?,
            (Some(verb), None) => {
                out.push_from(&format!("%!{verb}(MISSING)"), Source::Computed(None))?
            }
            (Some(verb), Some(&value)) => {
                write_padded(heap, &mut out, flags, verb, value)?;
                next += 1;
            }
        }
    }
    out.push(format.part(heap, rest))?;
    for (index, value) in values
        .iter()
        .enumerate()
        .skip(next)
        .filter(|_| !is_reordered)
    {
        out.push_syntax(if index == next { "%!(EXTRA " } else { ", " })?;
        write_typed(heap, &mut out, *value)?;
        out.push_syntax(if index + 1 == values.len() { ")" } else { "" })?;
    }
    Ok(out.finish())
}

fn write_padded<'a>(
    heap: &'a Heap,
    out: &mut TextBuilder<'a>,
    flags: &str,
    verb: char,
    value: Value<'a>,
) -> Outcome<()> {
    let (width, precision) = flags
        .split_once('.')
        .map_or((flags, None), |(width, precision)| {
            (width, Some(precision.parse().unwrap_or(0)))
        });
    let digits = width.trim_start_matches(['+', '-', '#', ' ', '0']);
    let flags = &width[..width.len() - digits.len()];
    let width = digits.parse::<u16>().unwrap_or(0);
    let mut inner = TextBuilder::new(heap);
    write_verb(heap, &mut inner, verb, precision, value)?;
    let text = inner.finish();
    let missing = if text.has_unknown {
        0
    } else {
        usize::from(width).saturating_sub(text.str.chars().count())
    };
    if flags.contains('-') {
        out.push(text)?;
        return out.push_syntax(&" ".repeat(missing));
    }
    out.push_syntax(&if flags.contains('0') { "0" } else { " " }.repeat(missing))?;
    out.push(text)
}

fn write_verb<'a>(
    heap: &'a Heap,
    out: &mut TextBuilder<'a>,
    verb: char,
    precision: Option<u8>,
    value: Value<'a>,
) -> Outcome<()> {
    let decimals = usize::from(precision.unwrap_or(6));
    let computed = match (verb, value.data) {
        ('s' | 'v', Data::Text(text)) if precision.is_some() && !text.has_unknown => {
            text.str.chars().take(decimals).collect()
        }
        ('q', Data::Text(_) | Data::Unknown(_)) => {
            return write_quoted(heap, out, to_text(heap, value)?);
        }
        ('T', Data::Unknown(name)) => return out.push(Text::unknown(heap, (verb, name))),
        ('T', _) => value.type_name().into(),
        ('v', _)
        | (_, Data::Unknown(_))
        | ('s', Data::Text(_) | Data::List(_) | Data::Map(_) | Data::Object(_))
        | ('d', Data::Int(_, _))
        | ('t', Data::Bool(_))
        | ('g', Data::Float(_)) => {
            return write_value(heap, out, value, 0);
        }
        ('f' | 'F', Data::Float(number)) => format!("{number:.decimals$}"),
        ('e', Data::Float(number)) => with_exponent(&format!("{number:.decimals$e}")),
        ('x', Data::Int(number, _)) => format!("{number:x}"),
        ('X', Data::Int(number, _)) => format!("{number:X}"),
        ('o', Data::Int(number, _)) => format!("{number:o}"),
        ('b', Data::Int(number, _)) => format!("{number:b}"),
        ('c', Data::Int(number, _)) => u32::try_from(number)
            .ok()
            .and_then(char::from_u32)
            .unwrap_or('\u{fffd}')
            .into(),
        ('x', Data::Text(text)) if !text.has_unknown => hex(text.str.as_bytes()),
        _ => {
            out.push_from(&format!("%!{verb}("), Source::Computed(None))?;
            write_typed(heap, out, value)?;
            return out.push_syntax(")");
        }
    };
    out.push_from(&computed, Source::Computed(value.origin))
}

/// Writes a value with its type, such as `float64=3`, as Go does when the value does not fit the
/// format.
fn write_typed<'a>(heap: &'a Heap, out: &mut TextBuilder<'a>, value: Value<'a>) -> Outcome<()> {
    if !value.is_nil() {
        out.push_syntax(&format!("{}=", value.type_name()))?;
    }
    write_value(heap, out, value, 0)
}

pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes {
        write!(text, "{byte:02x}").expect("writing to a string cannot fail");
    }
    text
}
