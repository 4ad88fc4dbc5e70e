//! Implements the functions for regular expressions, which are written in Go's syntax.

use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::{Captures, Regex, RegexBuilder};

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Int, Str};
use crate::go::regexp;
use crate::render::helm::template::failure::{FailureKind, Outcome, mistake};
use crate::render::helm::template::go_types::ListType;
use crate::render::helm::template::text::Text;
use crate::render::helm::template::value::{List, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("regexMatch", &[Str, Str], |call| {
        match with_regex(call, is_match) {
            Err(failure) if failure.kind == FailureKind::Mistake => Ok(false.into()),
            result => result,
        }
    }),
    Function::new("mustRegexMatch", &[Str, Str], |call| {
        with_regex(call, is_match)
    }),
    Function::new("regexFind", &[Str, Str], |call| with_regex(call, find)).also(&["mustRegexFind"]),
    Function::new("regexFindAll", &[Str, Str, Int], |call| {
        with_regex(call, find_all)
    })
    .also(&["mustRegexFindAll"]),
    Function::new("regexSplit", &[Str, Str, Int], |call| {
        with_regex(call, split)
    })
    .also(&["mustRegexSplit"]),
    Function::new("regexReplaceAll", &[Str, Str, Str], |call| {
        with_regex(call, replace)
    })
    .also(&["mustRegexReplaceAll"])
    .taking_unknowns(),
    Function::new("regexReplaceAllLiteral", &[Str, Str, Str], |call| {
        with_regex(call, replace_literally)
    })
    .also(&["mustRegexReplaceAllLiteral"])
    .taking_unknowns(),
    Function::new("regexQuoteMeta", &[Str], quote_meta),
];

const MOST_CACHED: usize = 512;
const LARGEST_PROGRAM: usize = 1 << 20;
/// How many steps the compiling of a pattern counts for.
const COMPILE_STEPS: usize = 2000;

/// The patterns that are already compiled. Charts use a few patterns many times, and compiling one
/// costs more than running a template.
static COMPILED: LazyLock<DashMap<String, Option<Arc<Regex>>>> =
    LazyLock::new(|| DashMap::with_shard_amount(4));

type Search = for<'c, 'a> fn(&Call<'c, 'a>, &Regex, Text<'a>) -> Outcome<Value<'a>>;

/// Runs `search` with the pattern in the first argument, on the text in the second.
fn with_regex<'a>(call: &mut Call<'_, 'a>, search: Search) -> Outcome<Value<'a>> {
    if call.arguments[..2].iter().any(Value::is_unknown) {
        return call.unknown();
    }
    let Some(regex) = compile(call)? else {
        return call.unknown();
    };
    let text = call.text(1)?;
    call.heap.spend_steps(text.str.len() >> 5)?;
    search(call, &regex, text)
}

/// Compiles the first argument. Gives `None` if it is valid, but too large to compile here.
fn compile(call: &mut Call<'_, '_>) -> Outcome<Option<Arc<Regex>>> {
    let pattern = call.str(0)?;
    // The steps are counted for each template, so that the outcome does not depend on what another
    // template has cached.
    if call.observed.patterns.insert(pattern) {
        call.heap.spend_steps(COMPILE_STEPS + pattern.len())?;
    }
    if let Some(known) = COMPILED.get(pattern) {
        return Ok(known.clone());
    }
    let translated = regexp::translate(pattern).or_else(|why| {
        mistake(format!(
            "the pattern for `{}` is not valid: {why}",
            call.name
        ))
    })?;
    let regex = RegexBuilder::new(&translated)
        .size_limit(LARGEST_PROGRAM)
        .build()
        .ok()
        .map(Arc::new);
    if COMPILED.len() < MOST_CACHED {
        COMPILED.insert(pattern.into(), regex.clone());
    }
    Ok(regex)
}

fn is_match<'a>(_: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    Ok(regex.is_match(text.str).into())
}

fn find<'a>(call: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    Ok(match regex.find(text.str) {
        Some(found) => text.part(call.heap, found.as_str()).into(),
        None => "".into(),
    })
}

/// Reads the limit on the number of results. A negative number means no limit.
fn most_results(call: &Call) -> Outcome<usize> {
    Ok(usize::try_from(call.int(2)?).unwrap_or(usize::MAX))
}

fn find_all<'a>(call: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    let matches = regex.find_iter(text.str).take(most_results(call)?);
    let parts = matches.map(|found| text.part(call.heap, found.as_str()).into());
    match call.typed_items(ListType::Strings, parts)? {
        none if none.items().is_empty() => Ok(List::nil(ListType::Strings).into()),
        list => Ok(list),
    }
}

/// Splits the text at each match. An empty match at either end gives no empty part.
fn split<'a>(call: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    let most = most_results(call)?;
    if most == 0 {
        return Ok(List::nil(ListType::Strings).into());
    }
    let mut parts = Vec::new();
    let mut start = 0;
    let mut has_last_part = !(text.str.is_empty() && call.str(0)?.is_empty());
    for found in regex.find_iter(text.str).take(most) {
        if parts.len() + 1 >= most || text.str.is_empty() {
            break;
        }
        call.heap.spend_steps(1)?;
        if found.end() > 0 {
            parts.push(text.part(call.heap, &text.str[start..found.start()]));
        }
        start = found.end();
        has_last_part = found.start() < text.str.len();
    }
    if has_last_part {
        parts.push(text.part(call.heap, &text.str[start..]));
    }
    call.typed_items(ListType::Strings, parts.into_iter().map(Value::from))
}

fn replace_literally<'a>(call: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    let new = call.str(2)?;
    replace_with(call, regex, text, |_, out| {
        call.heap.spend_bytes(new.len())?;
        out.push_str(new);
        Ok(())
    })
}

fn replace<'a>(call: &Call<'_, 'a>, regex: &Regex, text: Text<'a>) -> Outcome<Value<'a>> {
    let template = call.str(2)?;
    let pattern = call.str(0)?;
    let names = if pattern.contains('<') {
        regexp::group_names(pattern)
    } else {
        Vec::new()
    };
    replace_with(call, regex, text, |groups, out| {
        call.heap.spend_bytes(template.len())?;
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let (copied, after) = match group_reference(after) {
                Some((name, after)) => (group_text(groups, &names, name), after),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            call.heap.spend_bytes(copied.len() + names.len())?;
            out.push_str(copied);
            rest = after;
        }
        out.push_str(rest);
        Ok(())
    })
}

/// Reads the name in `$name` or `${name}` from what follows the dollar. Also gives the rest.
fn group_reference(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let after = text.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
    let name = &text[..text.len() - after.len()];
    let after = if braced.is_some() {
        after.strip_prefix('}')?
    } else {
        after
    };
    (!name.is_empty()).then_some((name, after))
}

/// Gives what the group with this number or name matched. Several groups may have one name.
fn group_text<'t>(groups: &Captures<'t>, names: &[(usize, String)], name: &str) -> &'t str {
    let found = match name.parse::<usize>() {
        Ok(number) if name == "0" || !name.starts_with('0') => groups.get(number),
        _ => names
            .iter()
            .filter(|(_, known)| known == name)
            .find_map(|(number, _)| groups.get(*number)),
    };
    found.map_or("", |group| group.as_str())
}

/// Replaces each match by what `write` appends. If nothing matches, the text stays as it is, and so
/// stays known even where the replacement is not.
fn replace_with<'a>(
    call: &Call<'_, 'a>,
    regex: &Regex,
    text: Text<'a>,
    write: impl Fn(&Captures, &mut String) -> Outcome<()>,
) -> Outcome<Value<'a>> {
    let mut replaced = String::new();
    let mut copied = 0;
    for groups in regex.captures_iter(text.str) {
        if call.has_unknown() {
            return call.unknown();
        }
        let whole = groups.get_match();
        replaced += &text.str[copied..whole.start()];
        write(&groups, &mut replaced)?;
        copied = whole.end();
    }
    replaced += &text.str[copied..];
    call.string_from(call.value(1)?, &replaced)
}

fn quote_meta<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut escaped = String::new();
    for character in call.str(0)?.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    call.string(&escaped)
}
