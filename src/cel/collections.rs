//! Builds the lists and maps that an expression writes out, and reads their members.

use super::expression::{Access, Element, Expression};
use super::place::Key;
use super::value::{Answer, Entries, ListType, Map, Stop, Value, error};

pub fn access_member(container: &Value, key: &Value, access: Access) -> Answer {
    let found = match (container, key.as_key()) {
        (Value::Map(map), Some(key)) => map.get(&key)?,
        (Value::List(list), Some(Key::Int(_) | Key::Uint(_))) if list.has_gaps => {
            return Err(Stop::Unknown);
        }
        (Value::List(list), index) => {
            let takes_any_number = matches!(list.list_type, ListType::Untyped);
            let index = match index.filter(|_| takes_any_number || matches!(key, Value::Int(_))) {
                Some(Key::Int(index)) => usize::try_from(index).ok(),
                Some(Key::Uint(index)) => usize::try_from(index).ok(),
                _ => return Err(error(format!("a list has no {} index", key.type_name()))),
            };
            index.and_then(|index| list.items.get(index))
        }
        (Value::Unknown | Value::Gap, _) => return Err(Stop::Unknown),
        _ => None,
    };
    match (access, found, key) {
        (Access::Presence, ..) => Ok(found.is_some().into()),
        (Access::Optional, ..) => Ok(Value::optional(found.cloned())),
        (Access::Required, Some(value), _) => value.known(),
        (Access::Required, None, Value::String(name)) => {
            Err(error(format!("it needs `{name}`, which is not set")))
        }
        (Access::Required, None, _) => Err(error("an index is out of range")),
    }
}

/// Makes a list from the values of its items.
pub fn list(items: &[Element], values: Vec<Value>) -> Answer {
    let mut kept = Vec::new();
    for (item, value) in items.iter().zip(&values) {
        kept.extend(unless_left_out(item, value)?);
    }
    Ok(kept.into_iter().collect())
}

/// Makes a map from the values of its entries, in which each key stands before its value.
pub fn map(entries: &[(Expression, Element)], values: Vec<Value>) -> Answer {
    let mut kept = Entries::default();
    for ((_, element), pair) in entries.iter().zip(values.chunks(2)) {
        let key = pair[0].as_key().ok_or_else(|| {
            Stop::Unsupported(format!("it uses {} as a key", pair[0].type_name()))
        })?;
        if let Some(value) = unless_left_out(element, &pair[1])? {
            kept.insert(key, value);
        }
    }
    Ok(Map::new(kept, false).into())
}

fn unless_left_out(element: &Element, value: &Value) -> Result<Option<Value>, Stop> {
    match value {
        _ if !element.is_optional => Ok(Some(value.clone())),
        Value::Optional(held) => Ok(held.as_deref().cloned()),
        _ => Err(error(
            "an element that is marked with `?` must be an optional",
        )),
    }
}
