//! Reads the strings, characters and numbers that a template spells out, by Go's rules.

use super::lexer::{Token, TokenKind};
use super::tree::{Expr, Number};
use crate::go::number::{parse_float, parse_int};

/// Reads a string, a character or a number. The error says why Go refuses it.
pub fn constant(token: &Token) -> Result<Expr, String> {
    let text = token.text;
    let value = match token.kind {
        TokenKind::String if !text.bytes().any(|byte| matches!(byte, b'\\' | b'\r')) => {
            return Ok(Expr::String(text[1..text.len() - 1].into()));
        }
        TokenKind::String => {
            return Ok(match String::from_utf8(string(text)?) {
                Ok(string) => Expr::String(string.into()),
                Err(_) => Expr::Unknown(token.start),
            });
        }
        TokenKind::Character => character(text),
        _ => number(text),
    };
    match value {
        Some(value) => Ok(Expr::Number(value)),
        None if is_complex(text) => Ok(Expr::Unknown(token.start)),
        None => Err(format!("`{text}` is not a valid constant")),
    }
}

/// Gives the bytes of a quoted or raw string.
pub fn string(quoted: &str) -> Result<Vec<u8>, String> {
    unquoted(quoted)
        .ok_or_else(|| "a string has an unknown escape; write `\\\\` for a backslash".into())
}

/// Gives `None` if the string has an escape that Go lacks.
fn unquoted(quoted: &str) -> Option<Vec<u8>> {
    let mut rest = &quoted[1..quoted.len() - 1];
    if quoted.starts_with('`') {
        return Some(rest.replace('\r', "").into_bytes());
    }
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let (code, length) = escape(escaped, b'"')?;
        if escaped.starts_with(['u', 'U']) {
            bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes());
        } else {
            bytes.push(u8::try_from(code).ok()?);
        }
        rest = &escaped[length..];
    }
    bytes.extend(rest.as_bytes());
    Some(bytes)
}

/// Gives the code of a character such as `'a'`.
fn character(quoted: &str) -> Option<Number> {
    let inside = &quoted[1..quoted.len() - 1];
    let code = match inside.strip_prefix('\\') {
        Some(escaped) => {
            let (code, length) = escape(escaped, b'\'')?;
            char::from_u32(code).filter(|_| length == escaped.len())?
        }
        None => inside.parse().ok()?,
    };
    Some(Number::Int(u32::from(code).into()))
}

/// Reads what follows a backslash. Gives the code that it stands for, and its length.
fn escape(escaped: &str, quote: u8) -> Option<(u32, usize)> {
    let code = |start: usize, end: usize, radix| {
        let digits = escaped
            .get(start..end)
            .filter(|digits| !digits.starts_with('+'))?;
        Some((u32::from_str_radix(digits, radix).ok()?, end))
    };
    match *escaped.as_bytes().first()? {
        b'x' => code(1, 3, 16),
        b'u' => code(1, 5, 16),
        b'U' => code(1, 9, 16),
        b'0'..=b'3' => code(0, 3, 8),
        letter if letter == quote => Some((quote.into(), 1)),
        letter => {
            let index = b"abfnrtv\\".iter().position(|&known| known == letter)?;
            Some((b"\x07\x08\x0c\n\r\t\x0b\\"[index].into(), 1))
        }
    }
}

/// Reads an integer or a float. The spelling decides which, so `1e3` is a float.
fn number(text: &str) -> Option<Number> {
    let lower = text.to_ascii_lowercase();
    let hexadecimal = lower.strip_prefix("0x");
    if lower.contains(['.', 'p']) || (lower.contains('e') && hexadecimal.is_none()) {
        // Go takes a signed hexadecimal integer with the digit `e` for a float.
        let signed_hexadecimal = parse_int(text).map(|number| number as f64);
        return signed_hexadecimal
            .or_else(|| parse_float(text))
            .map(Number::Float);
    }
    if let Some(number) = parse_int(text) {
        return Some(Number::Int(number));
    }
    // A number that fits only an unsigned integer parses, and fails when it is used.
    let digits = hexadecimal.unwrap_or(text);
    let radix = if hexadecimal.is_some() { 16 } else { 10 };
    let unsigned = u64::from_str_radix(digits, radix).ok()?;
    (i64::try_from(unsigned).is_err() && !digits.starts_with('+')).then_some(Number::Uint(unsigned))
}

/// Tells whether the text is a complex number, such as `2i` or `1+2i`.
fn is_complex(text: &str) -> bool {
    let Some(parts) = text.strip_suffix('i') else {
        return false;
    };
    let is_float = |part| parse_float(part).is_some_and(f64::is_finite);
    let is_pair = |(at, _)| is_float(&parts[..at]) && is_float(&parts[at..]);
    // Only the first part's sign and that of its exponent can come before the second part.
    is_float(parts) || parts.match_indices(['+', '-']).take(3).any(is_pair)
}
