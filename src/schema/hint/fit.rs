//! Tells whether a value could stand in another field, judging by its type and its keys.

use crate::schema::shape::{Shape, Shapes};
use crate::yaml::{Node, Value};

/// Tells whether the field could take the value, at most after a change of its quotes.
pub fn fits(shapes: &Shapes, field: &Shape, value: &Node) -> bool {
    if value.unknown {
        return true;
    }
    match field.type_name.as_str() {
        "object" => {
            let is_known = |entry: &Node| field.properties.contains_key(&entry.key);
            value.is_map()
                && (field.properties.is_empty()
                    || value.children().is_empty()
                    || value.children().iter().any(is_known))
        }
        "array" => {
            let item = field.items.zip(value.items().first());
            value.is_list() && item.is_none_or(|(index, item)| fits(shapes, &shapes[index], item))
        }
        "integer" | "number" => {
            matches!(value.value, Value::Int(_) | Value::Float(_))
                || value.text().is_some_and(|text| text.parse::<f64>().is_ok())
        }
        "boolean" => value.as_bool().is_some() || matches!(value.text(), Some("true" | "false")),
        // A field with no single type is nearly always a quantity or an int-or-string.
        _ => !value.is_collection(),
    }
}

/// Tells whether the value is a map, or a list of maps, and the field knows every one of its keys.
pub fn knows_all_keys(shapes: &Shapes, field: &Shape, value: &Node) -> bool {
    if let Some((index, item)) = field.items.zip(value.items().first()) {
        return value.is_list() && knows_all_keys(shapes, &shapes[index], item);
    }
    let is_known = |entry: &Node| field.properties.contains_key(&entry.key);
    value.is_map() && !value.children().is_empty() && value.children().iter().all(is_known)
}

/// Gives the shape of a field that the parent lists by name.
pub fn field_of<'a>(shapes: &'a Shapes, parent: &Shape, name: &str) -> Option<&'a Shape> {
    let index = parent.properties.get(&name.into())?;
    Some(&shapes[*index])
}
