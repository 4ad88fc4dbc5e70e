//! Implements Sprig's list functions.

use super::call::Call;
use super::numbers::to_int;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::{Data, Value};

/// Runs the functions that rearrange a list. They work even if some items are unknown.
pub fn structure<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let list = |index| call.list(index).map(|items| items.iter().copied());
    let has_unknown_list = match call.name {
        "list" | "tuple" => false,
        "append" | "push" | "prepend" => call.value(0)?.is_unknown(),
        _ => call.has_unknown(),
    };
    Ok(Some(match call.name {
        _ if has_unknown_list => return Ok(None),
        "list" | "tuple" => call.heap.slice(call.arguments)?.into(),
        "append" | "push" => call.items(list(0)?.chain([call.value(1)?]))?,
        "prepend" => call.items([call.value(1)?].into_iter().chain(list(0)?))?,
        "concat" => call.items(
            (0..call.arguments.len())
                .map(list)
                .collect::<Outcome<Vec<_>>>()?
                .into_iter()
                .flatten(),
        )?,
        "first" => list(0)?.next().unwrap_or_default(),
        "last" => list(0)?.next_back().unwrap_or_default(),
        "rest" => call
            .list(0)?
            .split_first()
            .map_or(&[][..], |(_, others)| others)
            .into(),
        "initial" => call
            .list(0)?
            .split_last()
            .map_or(&[][..], |(_, others)| others)
            .into(),
        "reverse" => call.items(list(0)?.rev())?,
        "chunk" => call.items(
            call.list(1)?
                .chunks(usize::try_from(call.int(0)?).unwrap_or(1).max(1))
                .map(Value::from),
        )?,
        "slice" => {
            let items = call.list(0)?;
            let bound = |index, default| {
                call.arguments
                    .get(index)
                    .map_or(default, |argument| to_int(argument) as usize)
            };
            match items.get(bound(1, 0)..bound(2, items.len())) {
                Some(part) => part.into(),
                None if items.is_empty() => Value::default(),
                None => return mistake("`slice` reaches past the end of the list"),
            }
        }
        // An unknown item is taken to be neither empty nor a repeat.
        "compact" => call.items(list(0)?.filter(|item| item.truth() != Some(false)))?,
        "uniq" => {
            let mut kept = Vec::new();
            for item in list(0)? {
                if !contains(call, &kept, item)? {
                    kept.push(item);
                }
            }
            call.items(kept)?
        }
        _ => return Ok(None),
    }))
}

/// Runs the functions that look for a value in a list.
pub fn search<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    Ok(Some(match call.name {
        "has" if matches!(call.value(1)?.data, Data::Nil) => false.into(),
        "has" => contains(call, call.list(1)?, call.value(0)?)?.into(),
        "without" => {
            let kept = call
                .list(0)?
                .iter()
                .map(|&item| Ok((!contains(call, &call.arguments[1..], item)?).then_some(item)));
            call.items(kept.collect::<Outcome<Vec<_>>>()?.into_iter().flatten())?
        }
        _ => return Ok(None),
    }))
}

fn contains<'a>(call: &Call<'_, 'a>, items: &[Value<'a>], wanted: Value<'a>) -> Outcome<bool> {
    for item in items {
        if item.deep_equal(&wanted, call.heap, 0)? == Some(true) {
            return Ok(true);
        }
    }
    Ok(false)
}
