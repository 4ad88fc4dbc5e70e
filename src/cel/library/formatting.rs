//! Implements `format`, which fills values into a string, and `strings.quote`.

use data_encoding::HEXLOWER;

use super::conversions::text_of;
use crate::cel::value::{Stop, Value, error};
use crate::go::number::format_float;

const DEFAULT_PRECISION: u16 = 6;

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    Ok(Some(match (function, arguments) {
        ("strings.quote", [Value::String(text)]) => quote(text).into(),
        ("format", [Value::String(layout), Value::List(list)]) => fill(layout, &list.items)?.into(),
        _ => return Ok(None),
    }))
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(character) {
            Some(index) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[index])]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}

fn fill(mut layout: &str, values: &[Value]) -> Result<String, Stop> {
    let malformed = || error("the string of `format` does not fit its values");
    let mut values = values.iter();
    let mut text = String::new();
    while let Some((before, clause)) = layout.split_once('%') {
        text += before;
        if let Some(rest) = clause.strip_prefix('%') {
            text.push('%');
            layout = rest;
            continue;
        }
        let mut precision = DEFAULT_PRECISION;
        let mut rest = clause;
        if let Some(digits) = clause.strip_prefix('.') {
            rest = digits.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let written: u8 = digits[..digits.len() - rest.len()]
                .parse()
                .map_err(|_| malformed())?;
            precision = written.into();
        }
        let verb = rest.chars().next().ok_or_else(malformed)?;
        let value = values.next().ok_or_else(malformed)?;
        if verb == 'e' {
            return Err(Stop::Unsupported("it formats a number with `%e`".into()));
        }
        text += &formatted(verb, precision, value).ok_or_else(malformed)?;
        layout = &rest[verb.len_utf8()..];
    }
    Ok(text + layout)
}

fn formatted(verb: char, precision: u16, value: &Value) -> Option<String> {
    let whole = match value {
        Value::Int(number) => Some(i128::from(*number)),
        Value::Uint(number) => Some(i128::from(*number)),
        _ => None,
    };
    let sign = if whole.is_some_and(i128::is_negative) {
        "-"
    } else {
        ""
    };
    Some(match (verb, value) {
        ('s', _) => plain(value)?,
        ('d', _) => whole?.to_string(),
        ('f', Value::Double(number)) => with_thousands(*number, precision),
        ('b', Value::Bool(truth)) => u8::from(*truth).to_string(),
        ('b', _) => format!("{sign}{:b}", whole?.abs()),
        ('o', _) => format!("{sign}{:o}", whole?.abs()),
        ('x', Value::String(text)) => HEXLOWER.encode(text.as_bytes()),
        ('x', Value::Bytes(bytes)) => HEXLOWER.encode(bytes),
        ('x', _) => format!("{sign}{:x}", whole?.abs()),
        ('X', _) => formatted('x', precision, value)?.to_uppercase(),
        _ => return None,
    })
}

/// Writes a number as the server's American locale does, such as `1,234.5`.
fn with_thousands(number: f64, precision: u16) -> String {
    let mut text = format_float(number, 'f', Some(precision));
    let first_digit = usize::from(text.starts_with('-'));
    let mut comma = text.find('.').unwrap_or(text.len());
    while number.is_finite() && comma > first_digit + 3 {
        comma -= 3;
        text.insert(comma, ',');
    }
    text
}

/// Writes a value for `%s`.
fn plain(value: &Value) -> Option<String> {
    Some(match value {
        Value::Null => "null".into(),
        Value::Type(name) => name.to_string(),
        Value::List(list) => {
            let items: Vec<String> = list.items.iter().map(nested).collect::<Option<_>>()?;
            format!("[{}]", items.join(", "))
        }
        Value::Map(map) => {
            let mut entries = Vec::new();
            for (key, value) in &map.entries {
                entries.push([nested(&Value::from(key))?, nested(value)?]);
            }
            entries.sort();
            let entries: Vec<String> = entries.iter().map(|entry| entry.join(":")).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => text_of(value)?,
    })
}

/// Writes a value inside a list or a map.
fn nested(value: &Value) -> Option<String> {
    Some(match value {
        Value::String(text) => quote(text),
        Value::Bytes(_) => format!("b{}", quote(&text_of(value)?)),
        Value::Double(number) => format_float(*number, 'f', Some(DEFAULT_PRECISION)),
        Value::Duration(_) => format!("duration(\"{}\")", text_of(value)?),
        Value::Timestamp(_) => format!("timestamp(\"{}\")", text_of(value)?),
        _ => plain(value)?,
    })
}
