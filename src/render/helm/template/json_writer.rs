//! Writes values as Go's `encoding/json` does, for `toJson` and its relatives.

use super::failure::Outcome;
use super::heap::Heap;
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonStyle {
    Compact,
    Pretty,
    /// `<`, `>` and `&` are not escaped.
    Raw,
}

pub fn to_json<'a>(heap: &'a Heap, value: Value<'a>, style: JsonStyle) -> Outcome<Text<'a>> {
    let mut out = TextBuilder::new(heap);
    write_json(heap, &mut out, value, style, 0)?;
    Ok(out.finish())
}

fn write_json<'a>(
    heap: &'a Heap,
    out: &mut TextBuilder<'a>,
    value: Value<'a>,
    style: JsonStyle,
    depth: usize,
) -> Outcome<()> {
    let inner = heap.descend(depth)?;
    let source = value.origin.map_or(Source::Computed(None), Source::Encoded);
    let string = |text: &str| {
        let json = serde_json::Value::from(text).to_string();
        if style == JsonStyle::Raw {
            json
        } else {
            json.replace('<', "\\u003c")
                .replace('>', "\\u003e")
                .replace('&', "\\u0026")
        }
    };
    let (brackets, entries): (_, Vec<_>) = match value.data {
        Data::Nil => return out.push_from("null", source),
        Data::Bool(truth) => return out.push_from(&truth.to_string(), source),
        Data::Int(number, _) => return out.push_from(&number.to_string(), source),
        Data::Float(number) => return out.push_from(&number.to_string(), source),
        Data::Text(text) if !text.has_unknown => return out.push_from(&string(text.str), source),
        Data::List(items) => (["[", "]"], items.iter().map(|item| (None, *item)).collect()),
        Data::Map(map) if !map.is_open.get() => (
            ["{", "}"],
            map.entries()
                .into_iter()
                .map(|(key, item)| (Some(key), item))
                .collect(),
        ),
        _ => return out.push_from(&string(to_text(heap, value)?.str), Source::Unknown),
    };
    let line = |depth: usize| {
        if style == JsonStyle::Pretty {
            format!("\n{}", "  ".repeat(depth))
        } else {
            String::new()
        }
    };
    out.push_syntax(brackets[0])?;
    for (index, &(key, item)) in entries.iter().enumerate() {
        out.push_syntax(&[if index > 0 { "," } else { "" }, &line(inner)].concat())?;
        if let Some(key) = key {
            out.push_from(
                &string(key),
                item.origin.map_or(Source::Computed(None), Source::Key),
            )?;
            out.push_syntax(if style == JsonStyle::Pretty {
                ": "
            } else {
                ":"
            })?;
        }
        write_json(heap, out, item, style, inner)?;
    }
    out.push_syntax(&if entries.is_empty() {
        brackets[1].into()
    } else {
        line(depth) + brackets[1]
    })
}
