//! Converts a manifest's values to the values that a CEL rule sees.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use cel::Value as Cel;
use chrono::{DateTime, TimeDelta};

use super::shape::{Shape, Shapes};
use crate::cel::{RESERVED, escape};
use crate::go::parse_duration;
use crate::yaml::{Node, Value};

pub fn of(node: &Node, shape: Option<&Shape>, shapes: &Shapes) -> Cel {
    match &node.value {
        Value::Null => Cel::Null,
        Value::Bool(truth, _) => Cel::Bool(*truth),
        Value::Int(number) if shape.is_some_and(|shape| shape.type_name == "number") => {
            Cel::Float(*number as f64)
        }
        Value::Int(number) => Cel::Int(*number),
        Value::Float(number) => Cel::Float(*number),
        Value::Str(text) => shape
            .and_then(|shape| formatted(text, &shape.format))
            .unwrap_or_else(|| text.as_str().into()),
        Value::List(items) => {
            let inner = shape
                .and_then(|shape| shape.items)
                .map(|index| &shapes[index]);
            Cel::List(Arc::new(
                items.iter().map(|item| of(item, inner, shapes)).collect(),
            ))
        }
        Value::Map(_) => {
            let mut fields: HashMap<String, Cel> = HashMap::new();
            for entry in node.entries() {
                let value = of(
                    entry,
                    shape.and_then(|shape| shapes.child(shape, entry.key)),
                    shapes,
                );
                let is_property =
                    shape.is_some_and(|shape| shape.properties.contains_key(&entry.key));
                // A rule may name a property that is a reserved word without escaping it, too.
                if is_property && RESERVED.contains(&entry.key.as_str()) {
                    fields.insert(entry.key.to_string(), value.clone());
                }
                let name = if is_property {
                    escape(&entry.key)
                } else {
                    entry.key.to_string()
                };
                fields.insert(name, value);
            }
            fields.into()
        }
    }
}

fn formatted(text: &str, format: &str) -> Option<Cel> {
    match format {
        "duration" => Some(Cel::Duration(TimeDelta::nanoseconds(
            (parse_duration(text)? * 1e9).round() as i64,
        ))),
        "date-time" => DateTime::parse_from_rfc3339(text).ok().map(Cel::Timestamp),
        "date" => DateTime::parse_from_rfc3339(&format!("{text}T00:00:00Z"))
            .ok()
            .map(Cel::Timestamp),
        "byte" => base64::prelude::BASE64_STANDARD
            .decode(text)
            .ok()
            .map(|bytes| Cel::Bytes(bytes.into())),
        _ => None,
    }
}
