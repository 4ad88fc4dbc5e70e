//! Parses durations, booleans and URIs as Go's standard library does.

/// Parses a duration as Go's `time.ParseDuration` does, and gives it in seconds.
pub fn parse_duration(text: &str) -> Option<f64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut total = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let seconds = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        total += number.parse::<f64>().ok()? * seconds;
        rest = after;
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
    }
}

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
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    !text.contains(|character: char| character.is_ascii_control())
        && (text == "*"
            || text.starts_with('/')
            || text
                .split_once(':')
                .is_some_and(|(scheme, _)| is_scheme(scheme)))
}
