//! Regular expressions, in Go's syntax.

use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::{NoExpand, Regex, RegexBuilder};

use super::call::Call;
use crate::go::regexp;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::Value;

const MOST_CACHED: usize = 512;
const LARGEST_PROGRAM: usize = 1 << 20;
/// What compiling a pattern counts for.
const COMPILE_STEPS: usize = 2000;

/// Charts use a few patterns many times, and compiling one costs more than a template does.
static COMPILED: LazyLock<DashMap<String, Option<Arc<Regex>>>> =
    LazyLock::new(|| DashMap::with_shard_amount(4));

fn compile(call: &mut Call<'_, '_>) -> Outcome<Result<Option<Arc<Regex>>, String>> {
    let pattern = call.str(0)?;
    // Counted for each template, so that the outcome does not depend on what another has cached.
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

/// Where the pattern does not match, an unknown replacement changes nothing.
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
    (!text.has_unknown && !regex.is_match(text.str))
        .then(|| call.value(1))
        .transpose()
}

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    if call.name == "regexQuoteMeta" {
        let escaped = call.str(0)?.chars().flat_map(|it| {
            r"\.+*?()|[]{}^$"
                .contains(it)
                .then_some('\\')
                .into_iter()
                .chain([it])
        });
        return call.string(&escaped.collect::<String>()).map(Some);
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
            .map(|it| usize::try_from(it).unwrap_or(usize::MAX))
    };
    let part = |part| Value::from(text.part(call.heap, part));
    Ok(Some(match call.name {
        "regexMatch" => regex.is_match(text.str).into(),
        "regexFind" => regex
            .find(text.str)
            .map_or("".into(), |it| part(it.as_str())),
        "regexFindAll" => call.items(
            regex
                .find_iter(text.str)
                .take(most()?)
                .map(|it| part(it.as_str())),
        )?,
        "regexSplit" => call.items(regex.splitn(text.str, most()?).map(part))?,
        "regexReplaceAll" | "regexReplaceAllLiteral" => {
            let new = call.str(2)?;
            // Each `$` may copy the whole match.
            let growth = regex.find_iter(text.str).count().saturating_mul(new.len());
            call.heap.spend_bytes(
                growth.saturating_add(new.matches('$').count().saturating_mul(text.str.len())),
            )?;
            match if call.name == "regexReplaceAll" {
                regex.replace_all(text.str, new)
            } else {
                regex.replace_all(text.str, NoExpand(new))
            } {
                same if same == text.str => call.value(1)?,
                changed => call.heap.str(&changed)?.into(),
            }
        }
        _ => return Ok(None),
    }))
}
