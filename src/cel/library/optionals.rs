//! Implements the functions on optional values, but for `or` and `orValue`, which the evaluator
//! has.

use crate::cel::value::{ListType, Stop, Value, error};

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    Ok(Some(match (function, arguments) {
        ("optional.none", []) => Value::Optional(None),
        ("optional.of", [value]) => Value::optional(Some(value.clone())),
        ("optional.ofNonZeroValue", [value]) => {
            Value::optional((!is_zero(value)).then(|| value.clone()))
        }
        ("hasValue", [Value::Optional(held)]) => held.is_some().into(),
        ("value", [Value::Optional(Some(held))]) => Value::clone(held),
        ("value", [Value::Optional(None)]) => {
            return Err(error("it takes the value of an empty optional"));
        }
        ("first", [Value::List(list)]) => Value::optional(list.items.first().cloned()),
        ("last", [Value::List(list)]) => Value::optional(list.items.last().cloned()),
        ("optional.unwrap" | "unwrapOpt", [Value::List(list)]) => {
            let mut values = Vec::new();
            for item in &list.items {
                let Value::Optional(held) = item else {
                    return Ok(None);
                };
                values.extend(held.as_deref().cloned());
            }
            Value::from_iter(values)
        }
        _ => return Ok(None),
    }))
}

/// The server never takes a list or a map that a schema describes for a zero value.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::Uint(0) | Value::Duration(0) => {
            true
        }
        Value::Double(number) => *number == 0.0,
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(list) => matches!(list.list_type, ListType::Untyped) && list.items.is_empty(),
        Value::Map(map) => !map.is_typed && map.entries.is_empty(),
        _ => false,
    }
}
