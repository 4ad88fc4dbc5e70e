//! Parses booleans and URIs as Go's standard library does.

use super::url::is_scheme;

/// Parses a boolean as Go's `strconv.ParseBool` does.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Tells whether Go's `url.ParseRequestURI` accepts `text`.
pub fn is_request_uri(text: &str) -> bool {
    !text.contains(|character: char| character.is_ascii_control())
        && (text == "*"
            || text.starts_with('/')
            || text
                .split_once(':')
                .is_some_and(|(scheme, _)| is_scheme(scheme)))
}
