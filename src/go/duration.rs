//! Parses and formats Go's `time.Duration`, which is a count of nanoseconds.

pub const SECOND: u64 = 1_000_000_000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;

/// Parses a duration as `time.ParseDuration` does, and gives it in seconds.
pub fn parse_duration(text: &str) -> Option<f64> {
    Some(parse_nanoseconds(text)? as f64 / SECOND as f64)
}

/// Parses a duration as `time.ParseDuration` does.
pub fn parse_nanoseconds(text: &str) -> Option<i64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        total += i128::from(multiply(number, unit)?);
        rest = after;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

/// Multiplies a unit by a number such as `1.5`.
fn multiply(number: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    // Further digits are far below a nanosecond.
    let fraction = &fraction[..fraction.len().min(18)];
    let scale = unit as f64 / 10_f64.powi(fraction.len() as i32);
    let part = fraction.parse::<f64>().unwrap_or(0.0) * scale;
    whole.checked_mul(unit)?.checked_add(part as u64)
}

/// Formats a duration as its `String` method does, such as `1h0m30.5s`.
pub fn format(nanoseconds: i64) -> String {
    let decimal = |amount: u64, unit: u64| {
        let digits = unit.ilog10() as usize;
        let text = format!("{}.{:0digits$}", amount / unit, amount % unit);
        text.trim_end_matches('0').trim_end_matches('.').to_string()
    };
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let size = nanoseconds.unsigned_abs();
    let seconds = decimal(size % MINUTE, SECOND);
    let minutes = size % HOUR / MINUTE;
    match size {
        0 => "0s".into(),
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", decimal(size, 1_000)),
        1_000_000..SECOND => format!("{sign}{}ms", decimal(size, 1_000_000)),
        SECOND..MINUTE => format!("{sign}{seconds}s"),
        MINUTE..HOUR => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{minutes}m{seconds}s", size / HOUR),
    }
}
