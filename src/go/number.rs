//! Parses and formats numbers as Go's `strconv` package does.

/// Parses an integer as `strconv.ParseInt` does with base 0, where a prefix such as `0x` or a
/// leading zero gives the base.
pub fn parse_int(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    // An underscore may follow the prefix.
    let digits = digits
        .strip_prefix('_')
        .filter(|_| radix != 10)
        .unwrap_or(digits);
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let magnitude = i128::from_str_radix(&without_underscores(digits, radix)?, radix).ok()?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    i64::try_from(sign * magnitude).ok()
}

/// Parses a float as `strconv.ParseFloat` does. A number that is too large is an error.
pub fn parse_float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.starts_with(|first: char| first.is_ascii_alphabetic()) {
        // These are the words for infinity, and `nan`, which takes no sign.
        let number: f64 = text.parse().ok()?;
        return (!number.is_nan() || unsigned == text).then_some(number);
    }
    let number = match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        Some(digits) if text.starts_with('-') => -parse_hexadecimal(digits)?,
        Some(digits) => parse_hexadecimal(digits)?,
        None => without_underscores(text, 10)?.parse().ok()?,
    };
    number.is_finite().then_some(number)
}

/// Parses what follows the `0x` of a float such as `0x1.8p3`.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let text = without_underscores(text.strip_prefix('_').unwrap_or(text), 16)?;
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if mantissa.contains('+') {
        return None;
    }
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    Some(digits as f64 * exponent.exp2())
}

/// Takes out the underscores, each of which must stand between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |character: char| character.is_digit(radix);
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
        .then(|| text.replace('_', ""))
}

/// Formats a float as `strconv.FormatFloat` does with the format `b`, `e`, `f`, `g` or `x`. Without
/// a precision, it has the fewest digits that tell it from other floats.
pub fn format_float(number: f64, format: char, precision: Option<u16>) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    match (format, precision.map(usize::from)) {
        ('f', None) => number.to_string(),
        ('f', Some(decimals)) => format!("{number:.decimals$}"),
        ('e', None) => with_exponent(&format!("{number:e}")),
        ('e', Some(decimals)) => with_exponent(&format!("{number:.decimals$e}")),
        ('b' | 'x', decimals) => {
            let sign = if number.is_sign_negative() { "-" } else { "" };
            format!("{sign}{}", format_binary(number.abs(), format, decimals))
        }
        (_, None) if number == 0.0 || (1e-4..1e6).contains(&number.abs()) => number.to_string(),
        (_, None) => with_exponent(&format!("{number:e}")),
        (_, Some(digits)) => format_significant(number, digits.max(1)),
    }
}

/// Rewrites Rust's exponent as Go's, which has a sign and at least two digits.
fn with_exponent(text: &str) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Rounds to so many significant digits, and uses an exponent only where the number needs one.
fn format_significant(number: f64, digits: usize) -> String {
    let without_zeros = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_string()
        } else {
            text.to_string()
        }
    };
    let scientific = format!("{number:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i64 = exponent.parse().unwrap_or(0);
    if exponent < -4 || exponent >= digits as i64 {
        return format!("{}e{exponent:+03}", without_zeros(mantissa));
    }
    let decimals = (digits as i64 - 1 - exponent) as usize;
    without_zeros(&format!("{number:.decimals$}"))
}

/// Formats a number that is not negative with a binary exponent.
fn format_binary(number: f64, format: char, decimals: Option<usize>) -> String {
    const FRACTION_BITS: i64 = 52;
    const FRACTION_DIGITS: usize = 13;
    let stored_exponent = (number.to_bits() >> FRACTION_BITS) as i64;
    let leading_one: u64 = 1 << FRACTION_BITS;
    let mut mantissa = number.to_bits() % leading_one;
    if stored_exponent > 0 {
        mantissa += leading_one;
    }
    let mut exponent = stored_exponent.max(1) - 1023;
    if format == 'b' {
        return format!("{mantissa}p{:+}", exponent - FRACTION_BITS);
    }
    if mantissa == 0 {
        exponent = 0;
    }
    while (1..leading_one).contains(&mantissa) {
        mantissa *= 2;
        exponent -= 1;
    }
    if let Some(decimals @ ..FRACTION_DIGITS) = decimals {
        let unit = 16_f64.powi((FRACTION_DIGITS - decimals) as i32);
        mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
        if mantissa >= 2 * leading_one {
            mantissa /= 2;
            exponent += 1;
        }
    }
    let fraction = format!("{:013x}", mantissa % leading_one);
    let width = decimals.unwrap_or(0);
    let fraction = format!("{:0<width$}", fraction.trim_end_matches('0'));
    let point = if fraction.is_empty() { "" } else { "." };
    format!(
        "0x{}{point}{fraction}p{exponent:+03}",
        mantissa / leading_one
    )
}
