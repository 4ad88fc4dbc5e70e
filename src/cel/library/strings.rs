//! Implements the functions on strings. Their positions count characters, and not bytes.

use std::sync::Arc;

use crate::cel::value::{Answer, Stop, Value, error};
use crate::go::GoPattern;

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    use Value::{Int, String as Text};
    let (text, rest): (&str, _) = match arguments {
        [Text(text), rest @ ..] => (text, rest),
        [Value::List(list)] if function == "join" => return join(&list.items, "").map(Some),
        [Value::List(list), Text(separator)] if function == "join" => {
            return join(&list.items, separator).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some(match (function, rest) {
        ("contains", [Text(part)]) => text.contains(&**part).into(),
        ("startsWith", [Text(part)]) => text.starts_with(&**part).into(),
        ("endsWith", [Text(part)]) => text.ends_with(&**part).into(),
        ("lowerAscii", []) => text.to_ascii_lowercase().into(),
        ("upperAscii", []) => text.to_ascii_uppercase().into(),
        ("trim", []) => text.trim().into(),
        ("charAt", [Int(index)]) => {
            let first = text[offset_of(text, *index)?..].chars().next();
            String::from_iter(first).into()
        }
        ("substring", [Int(start)]) => text[offset_of(text, *start)?..].into(),
        ("substring", [Int(start), Int(end)]) => {
            let part = text.get(offset_of(text, *start)?..offset_of(text, *end)?);
            part.ok_or_else(out_of_range)?.into()
        }
        ("indexOf", [Text(part)]) => index_of(text, part, 0)?,
        ("indexOf", [Text(part), Int(from)]) => index_of(text, part, *from)?,
        ("lastIndexOf", [Text(part)]) => index_at(text, text.rfind(&**part)),
        ("lastIndexOf", [Text(part), Int(from)]) => last_index_of(text, part, *from)?,
        ("replace", [Text(old), Text(new)]) => text.replace(&**old, new).into(),
        ("replace", [Text(old), Text(new), Int(count)]) => {
            text.replacen(&**old, new, limit(*count)).into()
        }
        ("split", [Text(separator)]) => split(text, separator, usize::MAX),
        ("split", [Text(separator), Int(count)]) => split(text, separator, limit(*count)),
        ("matches", [Text(pattern)]) => {
            let is_match = compile(pattern)?.is_match(text);
            is_match.ok_or_else(too_large)?.into()
        }
        ("find", [Text(pattern)]) => {
            let first = find_all(text, pattern, 1)?.pop();
            first.unwrap_or_else(|| "".into())
        }
        ("findAll", [Text(pattern)]) => Value::from_iter(find_all(text, pattern, usize::MAX)?),
        ("findAll", [Text(pattern), Int(count)]) => {
            Value::from_iter(find_all(text, pattern, limit(*count))?)
        }
        _ => return Ok(None),
    }))
}

/// A negative count means that there is no limit.
fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

fn out_of_range() -> Stop {
    error("a position lies outside its string")
}

/// Gives the byte at which the character at `index` starts. The end of the text counts as one.
fn offset_of(text: &str, index: i64) -> Result<usize, Stop> {
    let starts = text.char_indices().map(|(offset, _)| offset);
    let offset = starts.chain([text.len()]).nth(limit(index));
    offset.ok_or_else(out_of_range)
}

fn index_at(text: &str, offset: Option<usize>) -> Value {
    Value::Int(offset.map_or(-1, |offset| text[..offset].chars().count() as i64))
}

fn index_of(text: &str, part: &str, from: i64) -> Answer {
    match offset_of(text, from) {
        _ if part.is_empty() => Ok(Value::Int(from)),
        Ok(start) => Ok(index_at(
            text,
            text[start..].find(part).map(|at| start + at),
        )),
        Err(stop) if from < 0 => Err(stop),
        Err(_) => Ok(Value::Int(-1)),
    }
}

fn last_index_of(text: &str, part: &str, from: i64) -> Answer {
    match offset_of(text, from) {
        _ if part.is_empty() => Ok(Value::Int(from)),
        Ok(start) if start < text.len() => {
            let end = text.floor_char_boundary(start + part.len());
            Ok(index_at(text, text[..end].rfind(part)))
        }
        Err(stop) if from < 0 => Err(stop),
        _ => Ok(Value::Int(-1)),
    }
}

/// Splits the text into at most `most` parts. An empty separator stands between all characters.
fn split(text: &str, separator: &str, most: usize) -> Value {
    if !separator.is_empty() {
        return text.splitn(most, separator).map(Value::from).collect();
    }
    let mut parts: Vec<Value> = Vec::new();
    for (offset, character) in text.char_indices().take(most) {
        let is_last = parts.len() + 1 == most;
        let end = if is_last {
            text.len()
        } else {
            offset + character.len_utf8()
        };
        parts.push(text[offset..end].into());
    }
    Value::from_iter(parts)
}

fn join(items: &[Value], separator: &str) -> Answer {
    let mut parts: Vec<&str> = Vec::new();
    for item in items {
        let Value::String(text) = item else {
            return Err(error("`join` takes only strings"));
        };
        parts.push(text);
    }
    Ok(parts.join(separator).into())
}

fn compile(pattern: &str) -> Result<Arc<GoPattern>, Stop> {
    GoPattern::of(pattern).map_err(|_| error("a regular expression is not valid"))
}

fn too_large() -> Stop {
    Stop::Unsupported("a regular expression is too large".into())
}

fn find_all(text: &str, pattern: &str, most: usize) -> Result<Vec<Value>, Stop> {
    let pattern = compile(pattern)?;
    let found = pattern.regex().ok_or_else(too_large)?.find_iter(text);
    Ok(found
        .take(most)
        .map(|found| found.as_str().into())
        .collect())
}
