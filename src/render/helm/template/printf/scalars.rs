//! Formats numbers and bytes for a directive. Each function gives `None` if the verb does not fit.

use super::directive::Directive;
use crate::go::number::format_float;
use crate::go::unicode::is_printable;
use crate::render::helm::template::go_types::IntType;
use crate::render::helm::template::print::escape;

/// No float has more decimals than this, and Rust's own formatting has a limit.
pub const MOST_DECIMALS: usize = 1100;

pub fn integer(directive: Directive, number: i64, int_type: IntType) -> Option<String> {
    let size = number.unsigned_abs();
    let is_unsigned = matches!(int_type, IntType::Uint8 | IntType::Uint64);
    let valid = u32::try_from(number).ok().and_then(char::from_u32);
    let character = valid.unwrap_or(char::REPLACEMENT_CHARACTER);
    let if_sharp = |prefix: &'static str| if directive.sharp { prefix } else { "" };
    let (prefix, digits) = match directive.verb {
        'v' if directive.is_go_syntax && is_unsigned => ("0x", format!("{size:x}")),
        'v' | 'd' => ("", size.to_string()),
        'b' => (if_sharp("0b"), format!("{size:b}")),
        'o' => ("", format!("{size:o}")),
        'O' => ("0o", format!("{size:o}")),
        'x' => (if_sharp("0x"), format!("{size:x}")),
        'X' => (if_sharp("0X"), format!("{size:X}")),
        'c' => return Some(character.to_string()),
        'q' => {
            let escaped = escape(character, '\'', directive.plus);
            return Some(format!("'{}'", escaped.unwrap_or(character.to_string())));
        }
        'U' => {
            let least = directive.precision.unwrap_or(0).max(4);
            let code = with_zeros(&format!("{number:X}"), least);
            return Some(
                match valid.filter(|shown| directive.sharp && is_printable(*shown)) {
                    Some(shown) => format!("U+{code} '{shown}'"),
                    None => format!("U+{code}"),
                },
            );
        }
        _ => return None,
    };
    let sign = directive.sign(number < 0);
    let least = match directive.precision {
        Some(0) if number == 0 => return Some(String::new()),
        Some(precision) => precision,
        None if directive.pads_with_zeros() => directive.width.saturating_sub(sign.len()),
        None => 0,
    };
    let mut digits = with_zeros(&digits, least);
    if directive.sharp && matches!(directive.verb, 'o' | 'O') && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    Some(format!("{sign}{prefix}{digits}"))
}

pub fn float(directive: Directive, number: f64) -> Option<String> {
    let (format, precision) = match directive.verb {
        'v' | 'g' | 'G' => ('g', directive.precision),
        'e' | 'E' => ('e', directive.precision.or(Some(6))),
        'f' | 'F' => ('f', directive.precision.or(Some(6))),
        'x' | 'X' => ('x', directive.precision),
        'b' => ('b', None),
        _ => return None,
    };
    let sign = directive.sign(number.is_sign_negative() && !number.is_nan());
    if number.is_nan() {
        return Some(format!("{sign}NaN"));
    }
    if number.is_infinite() {
        return Some(format!("{}Inf", if sign.is_empty() { "+" } else { sign }));
    }
    let mut digits = format_float(number.abs(), format, precision.map(|count| count as u16));
    if directive.sharp && format != 'b' {
        let keeps_zeros = format == 'g' || directive.verb == 'x';
        digits = with_point(
            &digits,
            if keeps_zeros {
                precision.unwrap_or(6)
            } else {
                0
            },
        );
    }
    if directive.verb.is_ascii_uppercase() {
        digits.make_ascii_uppercase();
    }
    if directive.pads_with_zeros() {
        digits = with_zeros(&digits, directive.width.saturating_sub(sign.len()));
    }
    Some(format!("{sign}{digits}"))
}

/// Gives a number a decimal point, and zeros after it until it has so many significant digits.
fn with_point(number: &str, significant: usize) -> String {
    let exponent = number.find('p').or(number.find('e'));
    let (mantissa, exponent) = number.split_at(exponent.unwrap_or(number.len()));
    let present = match mantissa {
        "0" => 1,
        _ => mantissa.replace('.', "").trim_start_matches('0').len(),
    };
    let point = if mantissa.contains('.') { "" } else { "." };
    let zeros = "0".repeat(significant.saturating_sub(present));
    format!("{mantissa}{point}{zeros}{exponent}")
}

fn with_zeros(digits: &str, least: usize) -> String {
    "0".repeat(least.saturating_sub(digits.len())) + digits
}

pub fn hexadecimal(directive: Directive, bytes: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes.iter().take(directive.precision.unwrap_or(usize::MAX)) {
        let is_first = text.is_empty();
        if directive.space && !is_first {
            text.push(' ');
        }
        if directive.sharp && (directive.space || is_first) {
            text += "0x";
        }
        text += &format!("{byte:02x}");
    }
    if directive.verb == 'X' {
        text.make_ascii_uppercase();
    }
    text
}
