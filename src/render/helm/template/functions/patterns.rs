//! Implements the functions for regular expressions, which are written in Go's syntax.

use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::{NoExpand, Regex, RegexBuilder};

use super::call::Call;
use crate::go::regexp;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::Value;

const MOST_CACHED: usize = 512;
const LARGEST_PROGRAM: usize = 1 << 20;
/// How many steps the compiling of a pattern counts for.
const COMPILE_STEPS: usize = 2000;

/// The patterns that are already compiled. Charts use a few patterns many times, and compiling one
/// costs more than running a template.
static COMPILED: LazyLock<DashMap<String, Option<Arc<Regex>>>> =
    LazyLock::new(|| DashMap::with_shard_amount(4));

/// Compiles the first argument. The inner error says why the pattern is not valid in Go. `None`
/// means that it is valid, but could not be compiled here.
fn compile(call: &mut Call<'_, '_>) -> Outcome<Result<Option<Arc<Regex>>, String>> {
    let pattern = call.str(0)?;
    // The steps are counted for each template, so that the outcome does not depend on what another
    // template has cached.
    if call.observed.patterns.insert(pattern) {
        call.heap.spend_steps(COMPILE_STEPS + pattern.len())?;
    }
    if let Some(known) = COMPILED.get(pattern) {
        return Ok(Ok(known.clone()));
    }
    Ok(regexp::translate(pattern).map(|translated| {
        let regex = RegexBuilder::new(&translated)
            .size_limit(LARGEST_PROGRAM)
            .build()
            .ok()
            .map(Arc::new);
        if COMPILED.len() < MOST_CACHED {
            COMPILED.insert(pattern.into(), regex.clone());
        }
        regex
    }))
}

/// Handles a `regexReplaceAll` whose replacement is unknown. If the pattern does not match, the
/// text stays as it is, and so stays known.
pub fn replace_nothing<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let unknown = call.arguments.iter().map(Value::is_unknown);
    if !call.name.starts_with("regexReplaceAll") || !unknown.eq([false, false, true]) {
        return Ok(None);
    }
    let Ok(Some(regex)) = compile(call)? else {
        return Ok(None);
    };
    let text = call.text(1)?;
    call.heap.spend_steps(text.str.len() >> 5)?;
    if text.has_unknown || regex.is_match(text.str) {
        return Ok(None);
    }
    call.value(1).map(Some)
}

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    if call.name == "regexQuoteMeta" {
        let mut escaped = String::new();
        for character in call.str(0)?.chars() {
            if r"\.+*?()|[]{}^$".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        return call.string(&escaped).map(Some);
    }
    if !call.name.starts_with("regex") {
        return Ok(None);
    }
    let regex = match compile(call)? {
        Ok(Some(regex)) => regex,
        Ok(None) => return Ok(None),
        Err(_) if call.name == "regexMatch" => return Ok(Some(false.into())),
        Err(why) => {
            return mistake(format!(
                "the pattern for `{}` is not valid: {why}",
                call.name
            ));
        }
    };
    let text = call.text(1)?;
    call.heap.spend_steps(text.str.len() >> 5)?;
    let most = || {
        call.int(2)
            .map(|count| usize::try_from(count).unwrap_or(usize::MAX))
    };
    let part = |part| Value::from(text.part(call.heap, part));
    Ok(Some(match call.name {
        "regexMatch" => regex.is_match(text.str).into(),
        "regexFind" => regex
            .find(text.str)
            .map_or("".into(), |found| part(found.as_str())),
        "regexFindAll" => call.items(
            regex
                .find_iter(text.str)
                .take(most()?)
                .map(|found| part(found.as_str())),
        )?,
        "regexSplit" => call.items(regex.splitn(text.str, most()?).map(part))?,
        "regexReplaceAll" | "regexReplaceAllLiteral" => {
            let new = call.str(2)?;
            // Each `$` may copy the whole match.
            let growth = regex.find_iter(text.str).count().saturating_mul(new.len());
            call.heap.spend_bytes(
                growth.saturating_add(new.matches('$').count().saturating_mul(text.str.len())),
            )?;
            let replaced = if call.name == "regexReplaceAll" {
                regex.replace_all(text.str, new)
            } else {
                regex.replace_all(text.str, NoExpand(new))
            };
            match replaced {
                same if same == text.str => call.value(1)?,
                changed => call.heap.str(&changed)?.into(),
            }
        }
        _ => return Ok(None),
    }))
}
