//! Go's durations.

/// `time.ParseDuration`, in seconds.
pub fn parse_duration(text: &str) -> Option<f64> {
    let is_numeric = |it: char| it.is_ascii_digit() || it == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut total = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|it| !is_numeric(it))?);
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
