//! Implements the functions that search, cut and split strings.
//!
//! Sprig counts in bytes. A result that would end inside a character is not text, and is unknown.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Int, Str};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::{ListType, MapType};
use crate::render::helm::template::value::{Map, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("hello", &[], |_| Ok("Hello!".into())),
    Function::new("contains", &[Str, Str], |call| {
        Ok(call.str(1)?.contains(call.str(0)?).into())
    }),
    Function::new("hasPrefix", &[Str, Str], |call| {
        Ok(call.str(1)?.starts_with(call.str(0)?).into())
    }),
    Function::new("hasSuffix", &[Str, Str], |call| {
        Ok(call.str(1)?.ends_with(call.str(0)?).into())
    }),
    Function::new("plural", &[Str, Str, Int], |call| {
        call.value(usize::from(call.int(2)? != 1))
    }),
    Function::new("repeat", &[Int, Str], repeat),
    Function::new("replace", &[Str, Str, Str], replace),
    Function::new("nospace", &[Str], without_spaces),
    Function::new("initials", &[Str], initials),
    Function::new("trunc", &[Int, Str], truncate).taking_unknowns(),
    Function::new("substr", &[Int, Int, Str], substring),
    Function::new("abbrev", &[Int, Str], |call| {
        call.bytes(&abbreviate(call.str(1)?.as_bytes(), 0, call.int(0)?))
    }),
    Function::new("abbrevboth", &[Int, Int, Str], |call| {
        call.bytes(&abbreviate(
            call.str(2)?.as_bytes(),
            call.int(0)?,
            call.int(1)?,
        ))
    }),
    Function::new("wrap", &[Int, Str], |call| {
        wrap(call, "\n", call.str(1)?, false)
    }),
    Function::new("wrapWith", &[Int, Str, Str], |call| match call.str(1)? {
        "" => wrap(call, "\n", call.str(2)?, true),
        line_break => wrap(call, line_break, call.str(2)?, true),
    }),
    Function::new("splitList", &[Str, Str], |call| split(call, -1)),
    Function::new("split", &[Str, Str], |call| {
        numbered(call, split(call, -1)?)
    }),
    Function::new("splitn", &[Str, Int, Str], |call| {
        numbered(call, split(call, call.int(1)?)?)
    }),
];

const ELLIPSIS: &[u8] = b"...";

fn repeat<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let Ok(count) = usize::try_from(call.int(0)?) else {
        return mistake("`repeat` needs a count that is not negative");
    };
    let text = call.str(1)?;
    call.heap.spend_bytes(count.saturating_mul(text.len()))?;
    call.string(&text.repeat(count))
}

fn replace<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let old = call.str(0)?;
    let new = call.str(1)?;
    let text = call.str(2)?;
    call.heap
        .spend_bytes(text.matches(old).count().saturating_mul(new.len()))?;
    call.string(&text.replace(old, new))
}

/// Sprig takes each byte for a character here, which garbles text that is not ASCII.
fn without_spaces<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let characters = call.str(0)?.bytes().map(char::from);
    if !characters.clone().any(char::is_whitespace) {
        return call.value(0);
    }
    call.string(
        &characters
            .filter(|character| !character.is_whitespace())
            .collect::<String>(),
    )
}

/// Sprig takes each byte for a character here too.
fn initials<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let text: String = call.str(0)?.bytes().map(char::from).collect();
    let letters = text
        .split_whitespace()
        .filter_map(|word| word.chars().next());
    call.string(&letters.collect::<String>())
}

fn truncate<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    // An unknown name stays as it is, so that it still matches its other uses.
    if call.value(1)?.is_unknown() {
        return call.value(1);
    }
    if call.has_unknown() {
        return call.unknown();
    }
    let count = call.int(0)?;
    let text = call.str(1)?.as_bytes();
    let length = count.unsigned_abs().min(text.len() as u64) as usize;
    call.bytes(if count < 0 {
        &text[text.len() - length..]
    } else {
        &text[..length]
    })
}

fn substring<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let start = call.int(0)?;
    let end = call.int(1)?;
    let text = call.str(2)?.as_bytes();
    let part = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) => text.get(start..end.min(text.len())),
        (Ok(start), Err(_)) => text.get(start..),
        (Err(_), Ok(end)) => text.get(..end),
        (Err(_), Err(_)) => None,
    };
    match part {
        Some(part) => call.bytes(part),
        None => mistake(format!(
            "`substr` cannot take {start} to {end} of {} bytes",
            text.len()
        )),
    }
}

/// Shortens the text to `width`, keeps what is at `offset`, and marks each cut with an ellipsis.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    let narrowest = if offset > 0 { 7 } else { 4 };
    if width < narrowest || text.len() as i64 <= width {
        return text.to_vec();
    }
    let kept = width as usize - ELLIPSIS.len();
    let offset = (offset.max(0) as usize).min(text.len() - kept);
    if offset <= 4 {
        return [&text[..kept], ELLIPSIS].concat();
    }
    [ELLIPSIS, &abbreviate(&text[offset..], 0, kept as i64)[..]].concat()
}

/// Breaks the text into lines at spaces. A word that is longer than a line is cut if `cuts_words`.
fn wrap<'a>(
    call: &Call<'_, 'a>,
    line_break: &str,
    text: &str,
    cuts_words: bool,
) -> Outcome<Value<'a>> {
    let width = call.int(0)?.max(1) as usize;
    let mut rest = text.as_bytes();
    let mut wrapped = Vec::new();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        call.heap.spend_bytes(line_break.len())?;
        wrapped.extend_from_slice(&rest[..end]);
        wrapped.extend_from_slice(line_break.as_bytes());
        rest = &rest[next..];
    }
    wrapped.extend_from_slice(rest);
    call.bytes(&wrapped)
}

/// Splits the last argument at the first, into at most `most` parts unless that is negative.
fn split<'a>(call: &Call<'_, 'a>, most: i64) -> Outcome<Value<'a>> {
    let separator = call.str(0)?;
    let text = call.text(call.arguments.len() - 1)?;
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    // At an empty separator, Rust also gives an empty part at each end.
    let has_empty_ends = separator.is_empty() && most > 0;
    let parts = text
        .str
        .splitn(most.saturating_add(usize::from(has_empty_ends)), separator)
        .filter(|part| !(has_empty_ends && part.is_empty()));
    call.typed_items(
        ListType::Strings,
        parts.map(|part| text.part(call.heap, part).into()),
    )
}

/// Makes a map of a list's items, under the keys `_0`, `_1` and so on.
fn numbered<'a>(call: &Call<'_, 'a>, list: Value<'a>) -> Outcome<Value<'a>> {
    let mut entries = Vec::new();
    for (index, item) in list.items().iter().enumerate() {
        entries.push((call.heap.str(&format!("_{index}"))?, *item));
    }
    Ok(Map::of(call.heap, entries)?
        .typed(call.heap, MapType::Strings)
        .into())
}
