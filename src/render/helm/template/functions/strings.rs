//! Implements the functions on strings and on file paths.

use heck::{ToKebabCase, ToSnakeCase, ToUpperCamelCase};

use super::call::Call;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::print::{print, printf, to_text, write_quoted};
use crate::render::helm::template::text::{Text, TextBuilder};
use crate::render::helm::template::value::{Data, Value};

/// Runs the functions that arrange text. Each part of their result keeps its source, whether it is
/// known or not.
pub fn layout<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let heap = call.heap;
    let mut out = TextBuilder::new(call.heap);
    match call.name {
        "printf" => {
            return Ok(Some(
                printf(heap, call.text(0)?, &call.arguments[1..])?.into(),
            ));
        }
        "print" => out = print(heap, call.arguments, false)?,
        "println" => {
            out = print(heap, call.arguments, true)?;
            out.push_syntax("\n")?;
        }
        "toString" if matches!(call.value(0)?.data, Data::Unknown(_)) => {
            return call.value(0).map(Some);
        }
        "toString" => {
            return Ok(Some(Value {
                data: Data::Text(to_text(heap, call.value(0)?)?),
                ..call.value(0)?
            }));
        }
        "quote" | "squote" | "cat" => {
            for (index, value) in call
                .arguments
                .iter()
                .filter(|argument| !argument.is_nil())
                .enumerate()
            {
                out.push_syntax(if index > 0 { " " } else { "" })?;
                let text = to_text(heap, *value)?;
                let quote = if call.name == "squote" { "'" } else { "" };
                out.push_syntax(quote)?;
                if call.name == "quote" {
                    write_quoted(heap, &mut out, text)?
                } else {
                    out.push(text)?
                }
                out.push_syntax(quote)?;
            }
        }
        "indent" | "nindent" if !call.value(0)?.is_unknown() => {
            let width = call.int(0)?;
            let text = call.text(1)?;
            let Ok(width) = usize::try_from(width) else {
                return mistake("the indentation is negative");
            };
            heap.spend_bytes(width)?;
            let padding = format!("\n{}", " ".repeat(width));
            for (index, line) in text.str.split('\n').enumerate() {
                out.push_syntax(&padding[usize::from(index == 0 && call.name == "indent")..])?;
                out.push(text.part(heap, line))?;
            }
        }
        "trim" => return part(call, 0, str::trim),
        "trimAll" | "trimall" => {
            return call.str(0).and_then(|set| {
                part(call, 1, |text| {
                    text.trim_matches(|letter| set.contains(letter))
                })
            });
        }
        "trimPrefix" => {
            return call.str(0).and_then(|prefix| {
                part(call, 1, |text| text.strip_prefix(prefix).unwrap_or(text))
            });
        }
        "trimSuffix" => {
            return call.str(0).and_then(|suffix| {
                part(call, 1, |text| text.strip_suffix(suffix).unwrap_or(text))
            });
        }
        // An unknown name stays as it is, so that it still matches its other uses after it is cut
        // to a length.
        "trunc" if call.value(1)?.is_unknown() => return call.value(1).map(Some),
        "join" => {
            let separator = call.text(0)?;
            for (index, item) in strings(call, call.value(1)?)?.into_iter().enumerate() {
                out.push(if index > 0 {
                    separator
                } else {
                    Text::computed("")
                })?;
                out.push(item)?;
            }
        }
        "toStrings" if !call.has_unknown() => {
            return call
                .items(strings(call, call.value(0)?)?.into_iter().map(Value::from))
                .map(Some);
        }
        _ => return Ok(None),
    }
    Ok(Some(out.finish().into()))
}

fn part<'a>(
    call: &Call<'_, 'a>,
    index: usize,
    cut: impl Fn(&'a str) -> &'a str,
) -> Outcome<Option<Value<'a>>> {
    let text = call.text(index)?;
    Ok(Some(match cut(text.str) {
        _ if call.arguments[..index].iter().any(Value::is_unknown) => call.unknown()?,
        same if same.len() == text.str.len() => call.value(index)?,
        shorter => text.part(call.heap, shorter).into(),
    }))
}

/// Gives the items as text and leaves out the nil ones, as Sprig's `strslice` does.
fn strings<'a>(call: &Call<'_, 'a>, value: Value<'a>) -> Outcome<Vec<Text<'a>>> {
    let items = if let Data::List(items) = value.data {
        items.items
    } else {
        &[value]
    };
    items
        .iter()
        .filter(|item| !item.is_nil())
        .map(|item| to_text(call.heap, *item))
        .collect()
}

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let computed = match call.name {
        "contains" => return Ok(Some(call.str(1)?.contains(call.str(0)?).into())),
        "hasPrefix" => return Ok(Some(call.str(1)?.starts_with(call.str(0)?).into())),
        "hasSuffix" => return Ok(Some(call.str(1)?.ends_with(call.str(0)?).into())),
        "isAbs" | "osIsAbs" => return Ok(Some(call.str(0)?.starts_with('/').into())),
        "splitList" | "split" | "splitn" => return split(call).map(Some),
        "sortAlpha" => {
            let mut texts = strings(call, call.value(0)?)?;
            texts.sort_by_key(|text| text.str);
            return call.items(texts.into_iter().map(Value::from)).map(Some);
        }
        "upper" => call.str(0)?.to_uppercase(),
        "lower" => call.str(0)?.to_lowercase(),
        "title" => first_letters(
            call.str(0)?,
            |character| !(character.is_alphanumeric() || character == '_'),
            char::to_ascii_uppercase,
        ),
        "untitle" => first_letters(call.str(0)?, char::is_whitespace, char::to_ascii_lowercase),
        // Sprig has rules of its own for digits and for runs of capitals.
        "snakecase" | "kebabcase" | "camelcase" if !is_plain_words(call.name, call.str(0)?) => {
            return Ok(None);
        }
        "snakecase" => call.str(0)?.to_snake_case(),
        "kebabcase" => call.str(0)?.to_kebab_case(),
        "camelcase" => call.str(0)?.to_upper_camel_case(),
        "nospace" => call.str(0)?.split_whitespace().collect(),
        "initials" => call
            .str(0)?
            .split_whitespace()
            .filter_map(|word| word.chars().next())
            .collect(),
        "plural" => call.str(usize::from(call.int(2)? != 1))?.into(),
        "repeat" => {
            let count = call.int(0)?;
            let text = call.str(1)?;
            let Ok(count) = usize::try_from(count) else {
                return mistake("`repeat` needs a count that is not negative");
            };
            call.heap.spend_bytes(count.saturating_mul(text.len()))?;
            text.repeat(count)
        }
        "replace" => {
            let old = call.str(0)?;
            let new = call.str(1)?;
            let text = call.str(2)?;
            call.heap
                .spend_bytes(text.matches(old).count().saturating_mul(new.len()))?;
            text.replace(old, new)
        }
        "trunc" => match (call.int(0)?, call.str(1)?) {
            (count @ 0.., text) => bytes_between(text, 0, count),
            (count, text) => bytes_between(text, text.len() as i64 + count, -1),
        },
        "substr" => bytes_between(call.str(2)?, call.int(0)?, call.int(1)?),
        "abbrev" => match (call.int(0)?, call.str(1)?) {
            (width @ 4.., text) if text.len() as i64 > width => {
                bytes_between(text, 0, width - 3) + "..."
            }
            (_, text) => text.into(),
        },
        "base" | "osBase" => match call.str(0)? {
            "" => ".".into(),
            path => path
                .rsplit('/')
                .find(|step| !step.is_empty())
                .unwrap_or("/")
                .into(),
        },
        "dir" | "osDir" => clean_path(
            call.str(0)
                .map(|path| &path[..path.rfind('/').map_or(0, |at| at + 1)])?,
        ),
        "clean" | "osClean" => clean_path(call.str(0)?),
        "ext" | "osExt" => call
            .str(0)
            .map(|path| path.rfind(['.', '/']).map_or("", |at| &path[at..]))?
            .split('/')
            .next()
            .unwrap_or_default()
            .into(),
        _ => return Ok(None),
    };
    call.string(&computed).map(Some)
}

/// Cuts the text between two byte offsets. A negative `end` means the end of the text.
fn bytes_between(text: &str, start: i64, end: i64) -> String {
    let end = usize::try_from(end).map_or(text.len(), |end| end.min(text.len()));
    String::from_utf8_lossy(&text.as_bytes()[usize::try_from(start).unwrap_or(0).min(end)..end])
        .into()
}

fn first_letters(text: &str, ends_word: fn(char) -> bool, change: fn(&char) -> char) -> String {
    let before = std::iter::once(' ').chain(text.chars());
    before
        .zip(text.chars())
        .map(|(before, character)| {
            if ends_word(before) {
                change(&character)
            } else {
                character
            }
        })
        .collect()
}

fn is_plain_words(function: &str, text: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.split(['-', '_', ' ']).all(is_word)
        && (function != "camelcase"
            || !text.contains(|character: char| character.is_ascii_uppercase()))
}

/// Simplifies a path as Go's `path.Clean` does.
pub fn clean_path(path: &str) -> String {
    let mut steps = Vec::new();
    let root = if path.starts_with('/') { "/" } else { "" };
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        match step {
            ".." if steps.last().is_some_and(|step| *step != "..") => {
                steps.pop();
            }
            ".." if !root.is_empty() => {}
            step => steps.push(step),
        }
    }
    if steps.is_empty() && root.is_empty() {
        ".".into()
    } else {
        format!("{root}{}", steps.join("/"))
    }
}

fn split<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let separator = call.str(0)?;
    let text = call.text(if call.name == "splitn" { 2 } else { 1 })?;
    let most = if call.name == "splitn" {
        usize::try_from(call.int(1)?).unwrap_or(usize::MAX)
    } else {
        usize::MAX
    };
    let parts = text
        .str
        .splitn(most, separator)
        .filter(|piece| !(separator.is_empty() && piece.is_empty()));
    let list = call.items(parts.map(|piece| text.part(call.heap, piece).into()))?;
    if call.name == "splitList" {
        return Ok(list);
    }
    let Data::List(items) = list.data else {
        return Ok(list);
    };
    let entries = items
        .iter()
        .enumerate()
        .map(|(index, item)| Ok((call.heap.str(&format!("_{index}"))?, *item)));
    call.dict(entries.collect::<Outcome<Vec<_>>>()?)
}
