//! Parses booleans and URIs as Go's standard library does.

use super::url::{Url, is_scheme};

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
    let before_query = text.split('?').next().unwrap_or_default();
    let after_scheme = match before_query.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => rest.to_string(),
        // Without a scheme, two slashes start a path and not a host.
        _ if text.starts_with('/') => format!("/.{before_query}"),
        _ => return text == "*",
    };
    // Such a URL has no fragment, so `#` is like a space: fine in a path, and not in a host. The
    // scheme is left out of it, since the API server's Go has no special rules for `http`.
    !text.contains(|character: char| character.is_ascii_control())
        && Url::parse(&format!("any:{}", after_scheme.replace('#', " "))).is_some()
}
