//! Converts a manifest's values to the values that a CRD's rule sees, which follow their schema.

use base64::Engine;
use chrono::DateTime;

use super::shape::{Shape, Shapes};
use crate::cel::{List, ListType, Map, Value, escape, has_unknown_keys, scalar_value};
use crate::go::duration::{HOUR, MINUTE, SECOND, parse_nanoseconds};
use crate::yaml::{BASE64, Node, is_placeholder};

pub fn of(node: &Node, shape: Option<&Shape>, shapes: &Shapes) -> Value {
    match (scalar_value(node), shape) {
        (Some(Value::Int(number)), Some(shape)) if shape.type_name == "number" => {
            Value::Double(number as f64)
        }
        (Some(Value::String(text)), Some(shape)) => {
            formatted(&text, &shape.format).unwrap_or(Value::Unknown)
        }
        // A placeholder may be replaced by a null, which a rule takes for absent.
        (Some(Value::Unknown), Some(shape)) if shape.is_nullable => Value::Gap,
        (Some(scalar), _) => scalar,
        (None, _) if node.is_list() => list(node, shape, shapes),
        (None, _) => map(node, shape, shapes),
    }
}

fn list(node: &Node, shape: Option<&Shape>, shapes: &Shapes) -> Value {
    let inner = shape.and_then(|shape| Some(&shapes[shape.items?]));
    let list_type = match shape.and_then(|shape| shape.unique_by.as_deref()) {
        None => ListType::Atomic,
        Some([]) => ListType::Set,
        Some(keys) => ListType::Map(keys.iter().map(|key| escape(key)).collect()),
    };
    let items = node.items().iter().map(|item| of(item, inner, shapes));
    List::new(items.collect(), list_type).into()
}

fn map(node: &Node, shape: Option<&Shape>, shapes: &Shapes) -> Value {
    let mut fields = Vec::new();
    for entry in node.entries().filter(|entry| !is_placeholder(&entry.key)) {
        let name = if shape.is_some_and(|shape| shape.properties.contains_key(&entry.key)) {
            escape(&entry.key)
        } else {
            entry.key.to_string()
        };
        let inner = shape.and_then(|shape| shapes.child(shape, entry.key));
        fields.push((name, of(entry, inner, shapes)));
    }
    let mut map = Map::of_fields(fields, has_unknown_keys(node));
    map.is_typed = true;
    map.into()
}

/// Gives a string as the type that its format stands for, or `None` if vpalint cannot read it so.
fn formatted(text: &str, format: &str) -> Option<Value> {
    let timestamp = |text: &str| {
        DateTime::parse_from_rfc3339(text)
            .ok()
            .map(Value::Timestamp)
    };
    match format {
        "duration" => parse_nanoseconds(text)
            .or_else(|| duration_in_words(text))
            .map(Value::Duration),
        "date-time" => timestamp(text),
        "date" => timestamp(&format!("{text}T00:00:00Z")),
        // The server validates one alphabet of base64, and decodes the other for a rule.
        "byte" if text.contains(['+', '/']) => None,
        "byte" => Some(Value::Bytes(BASE64.decode(text).ok()?.into())),
        _ => Some(text.into()),
    }
}

/// Adds up each number that a unit follows, as in `1 week 2d`.
fn duration_in_words(text: &str) -> Option<i64> {
    const UNITS: [(&[&str], &str, u64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", MINUTE),
        (&["h", "hr"], "hour", HOUR),
        (&["d"], "day", 24 * HOUR),
        (&["w", "wk"], "week", 7 * 24 * HOUR),
    ];
    let is_digit = |character: char| character.is_ascii_digit();
    let lowered = text.to_lowercase();
    let mut rest = lowered.as_str();
    let mut total: i64 = 0;
    while let Some(start) = rest.find(is_digit) {
        let after = rest[start..].trim_start_matches(is_digit);
        let count: i64 = rest[start..rest.len() - after.len()].parse().ok()?;
        let mut words = after.trim_start().split(|next: char| !next.is_alphabetic());
        let word = words.next()?;
        for (symbols, stem, nanoseconds) in UNITS {
            if symbols.contains(&word) || word.starts_with(stem) {
                total = total.checked_add(count.checked_mul(nanoseconds as i64)?)?;
            }
        }
        rest = after;
    }
    Some(total)
}
