//! Implements Sprig's list functions. Those that only rearrange a list work on unknown items too.

use super::call::Call;
use super::comparisons::deep_equal;
use super::function::Function;
use super::function::Parameter::{Any, Int};
use super::numbers::to_int;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::ListType;
use crate::render::helm::template::value::{Data, List, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("list", &[], |call| {
        Ok(call.heap.slice(call.arguments)?.into())
    })
    .variadic(Any)
    .also(&["tuple"])
    .taking_unknowns(),
    Function::new("append", &[Any, Any], |call| {
        with_list(call, |items| {
            call.items(items.iter().copied().chain([call.value(1)?]))
        })
    })
    .also(&["mustAppend", "push", "mustPush"])
    .taking_unknowns(),
    Function::new("prepend", &[Any, Any], |call| {
        with_list(call, |items| {
            call.items([call.value(1)?].iter().chain(items).copied())
        })
    })
    .also(&["mustPrepend"])
    .taking_unknowns(),
    Function::new("first", &[Any], |call| {
        with_list(call, |items| Ok(items.first().copied().unwrap_or_default()))
    })
    .also(&["mustFirst"])
    .taking_unknowns(),
    Function::new("last", &[Any], |call| {
        with_list(call, |items| Ok(items.last().copied().unwrap_or_default()))
    })
    .also(&["mustLast"])
    .taking_unknowns(),
    Function::new("rest", &[Any], |call| {
        with_list(call, |items| Ok(others(items.split_first())))
    })
    .also(&["mustRest"])
    .taking_unknowns(),
    Function::new("initial", &[Any], |call| {
        with_list(call, |items| Ok(others(items.split_last())))
    })
    .also(&["mustInitial"])
    .taking_unknowns(),
    Function::new("reverse", &[Any], |call| {
        with_list(call, |items| call.items(items.iter().rev().copied()))
    })
    .also(&["mustReverse"])
    .taking_unknowns(),
    Function::new("compact", &[Any], compact)
        .also(&["mustCompact"])
        .taking_unknowns(),
    Function::new("uniq", &[Any], uniq)
        .also(&["mustUniq"])
        .taking_unknowns(),
    Function::new("concat", &[], concat)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("chunk", &[Int, Any], chunk)
        .also(&["mustChunk"])
        .taking_unknowns(),
    Function::new("slice", &[Any], slice)
        .variadic(Any)
        .also(&["mustSlice"])
        .taking_unknowns(),
    Function::new("has", &[Any, Any], has)
        .also(&["mustHas"])
        .taking_unknowns(),
    Function::new("without", &[Any], without)
        .variadic(Any)
        .also(&["mustWithout"]),
];

/// Runs `body` on the items of the first argument, unless the whole list is unknown.
fn with_list<'a>(
    call: &Call<'_, 'a>,
    body: impl FnOnce(&'a [Value<'a>]) -> Outcome<Value<'a>>,
) -> Outcome<Value<'a>> {
    if call.value(0)?.is_unknown() {
        return call.unknown();
    }
    body(call.list(0)?)
}

/// Gives what is left of a list without one of its ends. Of an empty list, that is a nil list.
fn others<'a>(split: Option<(&Value<'a>, &'a [Value<'a>])>) -> Value<'a> {
    match split {
        Some((_, items)) => items.into(),
        None => List::nil(ListType::Any).into(),
    }
}

/// Leaves out the empty items. An unknown item is taken not to be empty.
fn compact<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    with_list(call, |items| {
        call.items(
            items
                .iter()
                .copied()
                .filter(|item| item.truth() != Some(false)),
        )
    })
}

/// Leaves out the repeated items. An unknown item is taken not to be a repeat.
fn uniq<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    with_list(call, |items| {
        let mut kept = Vec::new();
        for &item in items {
            if contains(call, &kept, item)? != Some(true) {
                kept.push(item);
            }
        }
        call.items(kept)
    })
}

fn concat<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    if call.has_unknown() {
        return call.unknown();
    }
    let mut lists = Vec::new();
    for index in 0..call.arguments.len() {
        lists.push(call.list(index)?);
    }
    if lists.iter().all(|items| items.is_empty()) {
        return Ok(List::nil(ListType::Any).into());
    }
    call.items(lists.into_iter().flatten().copied())
}

fn chunk<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    if call.has_unknown() {
        return call.unknown();
    }
    let items = call.list(1)?;
    let size = call.int(0)?;
    if size > 0 {
        return call.typed_items(
            ListType::Lists,
            items.chunks(size as usize).map(Value::from),
        );
    }
    // Sprig does not check the size, and a negative one happens to give no chunks for a short list.
    if size < 0 && items.len() > 1 && items.len() as u64 - 1 <= size.unsigned_abs() {
        return call.typed_items(ListType::Lists, []);
    }
    mistake("`chunk` needs a size above zero")
}

fn slice<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    if call.has_unknown() {
        return call.unknown();
    }
    let items = call.list(0)?;
    let Data::List(list) = call.value(0)?.data else {
        return call.unknown();
    };
    let bound = |index: usize, default: usize| {
        call.arguments
            .get(index)
            .map_or(default, |bound| to_int(bound) as usize)
    };
    let range = bound(1, 0)..bound(2, items.len());
    // Go lets a slice reach into its spare capacity, which may be as large as the list.
    let may_fit = range.start <= range.end && range.end <= 2 * items.len();
    match items.get(range) {
        _ if items.is_empty() => Ok(Value::default()),
        Some(items) => Ok(List { items, ..list }.into()),
        None if may_fit => call.unknown(),
        None => mistake("`slice` reaches past the end of the list"),
    }
}

fn has<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let wanted = call.value(0)?;
    let list = call.value(1)?;
    if list.is_nil() {
        return Ok(false.into());
    }
    if list.is_unknown() {
        return call.unknown();
    }
    if let (Data::Object(Object::ApiVersions), Some(api)) = (list.data, wanted.as_str())
        && !wanted.is_unknown()
    {
        return Ok(call.is_served(api).into());
    }
    call.boolean(contains(call, call.list(1)?, wanted)?)
}

fn without<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut kept = Vec::new();
    for &item in call.list(0)? {
        match contains(call, &call.arguments[1..], item)? {
            Some(true) => {}
            Some(false) => kept.push(item),
            None => return call.unknown(),
        }
    }
    call.items(kept)
}

/// Tells whether an item equals `wanted`. Gives `None` if that is unknown.
fn contains<'a>(
    call: &Call<'_, 'a>,
    items: &[Value<'a>],
    wanted: Value<'a>,
) -> Outcome<Option<bool>> {
    let mut answer = Some(false);
    for &item in items {
        match deep_equal(call.heap, item, wanted, 0)? {
            Some(true) => return Ok(Some(true)),
            Some(false) => {}
            None => answer = None,
        }
    }
    Ok(answer)
}
