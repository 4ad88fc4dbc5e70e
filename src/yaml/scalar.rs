//! Decides what a scalar means in kubectl's dialect of YAML 1.1.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::Value;

/// The prefix that `!!` stands for in a tag.
const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Go's standard base64, which does not look at the unused bits.
pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Decodes base64 as Go does, which passes over line breaks. The `base64` program writes those.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.replace(['\r', '\n'], "")).ok()
}

const TRUE: [&str; 11] = [
    "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON",
];
const FALSE: [&str; 11] = [
    "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF",
];

/// Gives the value of unquoted text, or `None` if the text is a string.
#[inline]
pub fn resolve_plain(text: &str) -> Option<Value> {
    match text.as_bytes() {
        b"" | b"~" | b"null" | b"Null" | b"NULL" => Some(Value::Null),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number(text),
        // Most words are told from a boolean by their length and their first two letters.
        [b'y' | b'Y' | b'n' | b'N']
        | [b'n' | b'N', b'o' | b'O']
        | [b'o' | b'O', b'n' | b'N']
        | [b'y' | b'Y' | b'o' | b'O', _, _]
        | [b't' | b'T', b'r' | b'R', _, _]
        | [b'f' | b'F', b'a' | b'A', _, _, _] => boolean(text),
        _ => None,
    }
}

fn boolean(text: &str) -> Option<Value> {
    let spelled = |words: &[&'static str], truth| {
        words
            .iter()
            .find(|word| **word == text)
            .map(|word| Value::Bool(truth, word))
    };
    spelled(&TRUE, true).or_else(|| spelled(&FALSE, false))
}

/// Gives the value of a scalar with an explicit tag, or `None` if it is a string. The error says
/// why the text does not fit the tag.
pub fn resolve_tagged(tag: &str, text: &str) -> Result<Option<Value>, String> {
    let Some(name @ ("int" | "float" | "bool" | "null" | "binary" | "timestamp")) =
        tag.strip_prefix(CORE_TAGS)
    else {
        return Ok(None);
    };
    match (name, resolve_plain(text)) {
        ("binary", _) => {
            let bytes = decode_base64(text).ok_or("a !!binary value must be base64")?;
            return Ok(Some(Value::Str(String::from_utf8_lossy(&bytes).into())));
        }
        ("timestamp", _) if is_timestamp(text) => return Ok(None),
        ("int", Some(Value::Int(_))) if integer(&text.replace('_', "")).is_none() => {}
        ("int" | "float", value @ Some(Value::Int(_)))
        | ("float", value @ Some(Value::Float(_)))
        | ("bool", value @ Some(Value::Bool(..)))
        | ("null", value @ Some(Value::Null)) => return Ok(value),
        _ => {}
    }
    Err(format!("`{text}` is not a !!{name}"))
}

/// Tells whether a scalar with this tag and text is the merge key.
pub fn is_merge_key(tag: &str, text: &str) -> bool {
    text == "<<" && (tag == "!" || tag.strip_prefix(CORE_TAGS) == Some("merge"))
}

/// Tells whether `text` is a date, alone or with a time of day.
pub fn is_timestamp(text: &str) -> bool {
    let Ok((_, time)) = chrono::NaiveDate::parse_and_remainder(text, "%Y-%m-%d") else {
        return false;
    };
    let after = time
        .get(1..)
        .and_then(|clock| chrono::NaiveTime::parse_and_remainder(clock, "%H:%M:%S%.f").ok());
    match (time.chars().next(), after) {
        (None, _) | (Some(' '), Some((_, ""))) => true,
        (Some('T' | 't'), Some((_, zone))) => {
            zone == "Z" || (zone.len() == 6 && zone.starts_with(['+', '-']))
        }
        _ => false,
    }
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(Value::Float(f64::NAN));
    }
    // A quantity such as `250m` ends in a letter that no number has.
    if !text.ends_with(|character: char| {
        character.is_ascii_hexdigit() || character == '.' || character == '_'
    }) {
        return None;
    }
    let joined;
    let digits = if text.contains('_') {
        joined = text.replace('_', "");
        &joined
    } else {
        text
    };
    // Rust also parses the words `inf` and `nan`. Asking for a finite number rules out both, and an
    // overflow too.
    integer(digits).or_else(|| {
        digits
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map(Value::number)
    })
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    let number = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    Some(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_go() {
        for (text, expected) in [
            ("010", 8),
            ("08", 8),
            ("0x1F", 31),
            ("-0b11", -3),
            ("1_000", 1000),
            ("1e3", 1000),
        ] {
            assert!(
                matches!(resolve_plain(text), Some(Value::Int(number)) if number == expected),
                "{text}"
            );
        }
    }

    #[test]
    fn lookalikes_stay_strings() {
        for text in [
            "1:30",
            "1.2.3",
            "12e999",
            "oFF",
            "+inf",
            "2025-03-01",
            "0x",
            "-",
            "++1",
            "500m",
        ] {
            assert!(resolve_plain(text).is_none(), "{text}");
        }
    }
}
