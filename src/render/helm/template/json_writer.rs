//! Writes values as Go's `encoding/json` does, for `toJson` and its relatives.

use base64::Engine;

use super::failure::{Outcome, mistake};
use super::heap::Heap;
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Object, Value};
use crate::yaml::BASE64;

/// What Go escapes beyond JSON's own rules. The first two end a line in JavaScript.
const ESCAPED: [char; 5] = ['\u{2028}', '\u{2029}', '<', '>', '&'];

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

/// Writes a float, with an exponent only if it is very large or very small.
pub fn json_number(number: f64) -> Outcome<String> {
    if !number.is_finite() {
        return mistake(format!("JSON has no way to write {number}"));
    }
    Ok(match number.abs() {
        size if size >= 1e21 => format!("{number:e}").replace('e', "e+"),
        size if size > 0.0 && size < 1e-6 => format!("{number:e}"),
        _ => number.to_string(),
    })
}

/// Gives the string that JSON has for an object, if it has one.
pub fn object_text(object: Object) -> Option<String> {
    match object {
        Object::Bytes(bytes) => Some(BASE64.encode(bytes)),
        Object::Time(time) => Some(time.rfc3339()),
        Object::Version(version) => Some(version.normalized.into()),
        Object::Files(..) | Object::ApiVersions => None,
    }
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
        let escaped = match style {
            JsonStyle::Raw => &ESCAPED[..2],
            _ => &ESCAPED[..],
        };
        if !json.contains(escaped) {
            return json;
        }
        escaped.iter().fold(json, |json, &character| {
            json.replace(character, &format!("\\u{:04x}", u32::from(character)))
        })
    };
    let (brackets, entries): (_, Vec<_>) = match value.data {
        Data::Nil => return out.push_from("null", source),
        Data::Bool(truth) => return out.push_from(&truth.to_string(), source),
        Data::Int(number, _) => return out.push_from(&number.to_string(), source),
        _ if value.is_nil_collection() => return out.push_from("null", source),
        Data::Float(number) => return out.push_from(&json_number(number)?, source),
        Data::Object(object) if let Some(text) = object_text(object) => {
            return out.push_from(&string(&text), source);
        }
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
