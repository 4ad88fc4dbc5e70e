//! Implements the functions that encode, escape or hash a string.

use base64::Engine;
use data_encoding::{BASE32, BASE32_NOPAD, HEXLOWER};
use sha2::{Digest, Sha256, Sha512};

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Any, Str};
use crate::go::unicode::is_printable;
use crate::go::url::escape_query;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::print::print;
use crate::render::helm::template::value::Value;
use crate::yaml::BASE64;

pub const FUNCTIONS: &[Function] = &[
    Function::new("b64enc", &[Str], |call| {
        call.string(&BASE64.encode(call.str(0)?))
    }),
    Function::new("b32enc", &[Str], |call| {
        call.string(&BASE32.encode(call.str(0)?.as_bytes()))
    }),
    Function::new("b64dec", &[Str], |call| {
        decoded(call, "base64", decode_base64(call.str(0)?))
    }),
    Function::new("b32dec", &[Str], |call| {
        decoded(call, "base32", decode_base32(call.str(0)?))
    }),
    Function::new("sha1sum", &[Str], |call| {
        call.string(&sha1_smol::Sha1::from(call.str(0)?).digest().to_string())
    }),
    Function::new("sha256sum", &[Str], |call| {
        call.string(&HEXLOWER.encode(&Sha256::digest(call.str(0)?)))
    }),
    Function::new("sha512sum", &[Str], |call| {
        call.string(&HEXLOWER.encode(&Sha512::digest(call.str(0)?)))
    }),
    Function::new("adler32sum", &[Str], |call| {
        call.string(&adler2::adler32_slice(call.str(0)?.as_bytes()).to_string())
    }),
    Function::new("html", &[], |call| escaped(call, escape_html)).variadic(Any),
    Function::new("js", &[], |call| escaped(call, escape_javascript)).variadic(Any),
    Function::new("urlquery", &[], |call| escaped(call, escape_query)).variadic(Any),
];

/// The decoded bytes, or the offset at which Go finds the text wrong.
type Decoded = Result<Vec<u8>, usize>;

/// Gives the decoded text. Sprig gives the message of an error as if it were the result.
fn decoded<'a>(call: &Call<'_, 'a>, encoding: &str, result: Decoded) -> Outcome<Value<'a>> {
    match result {
        Ok(bytes) => call.bytes(&bytes),
        Err(offset) => call.string(&format!("illegal {encoding} data at input byte {offset}")),
    }
}

pub fn decode_base64(text: &str) -> Decoded {
    BASE64
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| base64_error_offset(text))
}

fn base64_error_offset(text: &str) -> usize {
    let mut symbols = text
        .bytes()
        .enumerate()
        .filter(|(_, byte)| !b"\r\n".contains(byte));
    let mut in_group = 0;
    while let Some((at, byte)) = symbols.next() {
        if byte.is_ascii_alphanumeric() || b"+/".contains(&byte) {
            in_group = (in_group + 1) % 4;
            continue;
        }
        if byte != b'=' || in_group < 2 {
            return at;
        }
        if in_group == 2 {
            match symbols.next() {
                Some((_, b'=')) => {}
                Some((next, _)) => return next - 1,
                None => return text.len(),
            }
        }
        return symbols
            .next()
            .map_or(text.len(), |(after_padding, _)| after_padding);
    }
    text.len() - in_group
}

fn decode_base32(text: &str) -> Decoded {
    let text = text.replace(['\r', '\n'], "").into_bytes();
    let is_symbol = |byte: &&u8| byte.is_ascii_uppercase() || (b'2'..=b'7').contains(*byte);
    let length = text.iter().take_while(is_symbol).count();
    let in_group = length % 8;
    match &text[length..] {
        [] if in_group == 0 => {}
        [] => return Err(length - in_group),
        [b'=', after @ ..] if in_group >= 2 && after.len() < 8 => {
            let padding = after.get(..7 - in_group).ok_or(text.len())?;
            if let Some(wrong) = padding.iter().position(|byte| *byte != b'=') {
                return Err(length + wrong);
            }
        }
        _ => return Err(length),
    }
    // Go does not look at the unused bits of the last symbol.
    let mut lenient = BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    let encoding = lenient.encoding().expect("the specification is valid");
    encoding.decode(&text[..length]).map_err(|_| length)
}

/// Prints the arguments as an action would, and escapes the text.
fn escaped<'a>(call: &Call<'_, 'a>, escape: fn(&str) -> String) -> Outcome<Value<'a>> {
    let shown = |value: &Value<'a>| {
        if value.is_nil() {
            "<no value>".into()
        } else {
            *value
        }
    };
    let values: Vec<Value> = call.arguments.iter().map(shown).collect();
    let text = print(call.heap, &values, false)?.finish();
    if text.has_unknown {
        return call.unknown();
    }
    call.heap.spend_steps(text.str.len() >> 4)?;
    call.string(&escape(text.str))
}

fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&#34;")
        .replace('\'', "&#39;")
        .replace('\0', "\u{fffd}")
}

fn escape_javascript(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '\\' | '\'' | '"') {
            escaped.push('\\');
        }
        if "<>&=".contains(character) || !(is_printable(character) || character == '\x7f') {
            escaped += &format!("\\u{:04X}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
