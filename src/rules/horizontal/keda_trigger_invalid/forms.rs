//! Describes the forms of text that several scalers ask for.

use crate::go::url::Url;
use crate::go::{GoPattern, is_request_uri, parse_bool, parse_duration};

pub struct Form {
    /// Completes the words "must be".
    pub what: &'static str,
    pub example: &'static str,
    pub accepts: fn(&str) -> bool,
}

pub const INTEGER: Form = Form {
    what: "a whole number",
    example: "10",
    accepts: |text| serde_json::from_str::<i64>(text).is_ok(),
};

pub const NUMBER: Form = Form {
    what: "a plain number",
    example: "0.5",
    accepts: |text| serde_json::from_str::<f64>(text).is_ok(),
};

pub const BOOLEAN: Form = Form {
    what: "a boolean",
    example: "true",
    accepts: |text| parse_bool(text).is_some(),
};

/// A bare number counts milliseconds.
pub const DURATION: Form = Form {
    what: "a duration",
    example: "30s",
    accepts: |text| match parse_duration(text) {
        Some(seconds) => seconds >= 0.0,
        None => text.parse().is_ok_and(|count: i64| count >= 0),
    },
};

pub const PAIRS: Form = Form {
    what: "pairs with one `=` each, separated by commas",
    example: "name=value,other=value",
    accepts: |text| text.split(',').all(|pair| pair.matches('=').count() == 1),
};

pub const URL: Form = Form {
    what: "a URL with its scheme",
    example: "https://example.com",
    accepts: |text| is_request_uri(text) && Url::parse(text).is_some(),
};

pub const PATTERN: Form = Form {
    what: "a regular expression",
    example: "orders-.*",
    accepts: |text| GoPattern::of(text).is_ok(),
};

pub const JSON_OBJECT: Form = Form {
    what: "a JSON object",
    example: "{}",
    accepts: |text| json_object(text).is_some(),
};

pub fn json_object(text: &str) -> Option<serde_json::Map<String, serde_json::Value>> {
    serde_json::from_str(text).ok()
}
