//! Implements CEL's conversions between types, and `size`.
//!
//! An error never quotes the value, which may come from a Secret.

use chrono::DateTime;

use crate::cel::operators::timestamp;
use crate::cel::value::{Stop, Value, error};
use crate::go::number::{format_float, parse_float};
use crate::go::time::{self, Time};
use crate::go::{duration, parse_bool};

const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let [value] = arguments else {
        return Ok(None);
    };
    let count = |count: usize| Some(Value::Int(count as i64));
    let converted = match (function, value) {
        ("size", Value::List(list)) if list.has_gaps => return Err(Stop::Unknown),
        ("size", Value::Map(map)) if map.has_gaps => return Err(Stop::Unknown),
        ("size", Value::List(list)) => count(list.items.len()),
        ("size", Value::Map(map)) => count(map.entries.len()),
        ("size", Value::String(text)) => count(text.chars().count()),
        ("size", Value::Bytes(bytes)) => count(bytes.len()),
        ("type", _) => Some(Value::Type(value.type_name())),
        ("dyn", _) | ("duration", Value::Duration(_)) | ("timestamp", Value::Timestamp(_)) => {
            Some(value.clone())
        }
        _ if function == value.type_name() => Some(value.clone()),
        ("bool", Value::String(text)) => parse_bool(text).map(Value::Bool),
        ("int", Value::Uint(number)) => i64::try_from(*number).ok().map(Value::Int),
        ("int", Value::Double(number)) => {
            (number.abs() < i64::MAX as f64).then_some(Value::Int(*number as i64))
        }
        ("int", Value::String(text)) => text.parse().ok().map(Value::Int),
        ("int", Value::Duration(nanoseconds)) => Some(Value::Int(*nanoseconds)),
        ("int", Value::Timestamp(time)) => Some(Value::Int(time.timestamp())),
        ("uint", Value::Int(number)) => u64::try_from(*number).ok().map(Value::Uint),
        ("uint", Value::Double(number)) => {
            let fits = (0.0..u64::MAX as f64).contains(number);
            fits.then_some(Value::Uint(*number as u64))
        }
        ("uint", Value::String(text)) if text.starts_with('+') => None,
        ("uint", Value::String(text)) => text.parse().ok().map(Value::Uint),
        ("double", Value::Int(number)) => Some(Value::Double(*number as f64)),
        ("double", Value::Uint(number)) => Some(Value::Double(*number as f64)),
        ("double", Value::String(text)) => parse_float(text).map(Value::Double),
        ("bytes", Value::String(text)) => Some(Value::Bytes(text.as_bytes().into())),
        ("duration", Value::String(text)) => duration::parse_nanoseconds(text).map(Value::Duration),
        ("timestamp", Value::String(text)) => {
            timestamp(time::parse(RFC_3339, text).map(|time| time.at)).ok()
        }
        ("timestamp", Value::Int(seconds)) => {
            timestamp(DateTime::from_timestamp(*seconds, 0).map(|time| time.fixed_offset())).ok()
        }
        ("string", _) => text_of(value).map(Value::from),
        _ => return Ok(None),
    };
    let failure = || {
        error(format!(
            "`{function}` cannot convert this {}",
            value.type_name()
        ))
    };
    converted.map(Some).ok_or_else(failure)
}

/// Gives what `string` makes of a value, if it takes it.
pub fn text_of(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(number) => format_float(*number, 'g', None),
        Value::String(text) => text.to_string(),
        Value::Bytes(bytes) => str::from_utf8(bytes).ok()?.into(),
        Value::Duration(nanoseconds) => {
            let second = duration::SECOND as i64;
            let seconds = (nanoseconds / second) as f64 + (nanoseconds % second) as f64 / 1e9;
            format!("{seconds}s")
        }
        Value::Timestamp(at) => Time { at: *at, zone: "" }.format(RFC_3339),
        Value::Ip(address) => address.to_string(),
        Value::Cidr(range) => range.to_string(),
        _ => return None,
    })
}
