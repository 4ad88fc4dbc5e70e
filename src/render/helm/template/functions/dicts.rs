//! Implements `index`, and the functions on maps, which Sprig calls dicts.
//!
//! Go lists a map's keys in a random order. Here they are sorted, so that each run is the same.

use super::call::Call;
use super::files::file_bytes;
use super::function::Function;
use super::function::Parameter::{Any, Dict, Str};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::{IntType, ListType, MapType};
use crate::render::helm::template::value::{Data, Map, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("dict", &[], dict)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("index", &[Any], index)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("get", &[Dict, Str], get),
    Function::new("dig", &[Any, Any, Any], dig)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("set", &[Dict, Str, Any], |call| {
        change(call, Some(call.value(2)?))
    })
    .taking_unknowns(),
    Function::new("unset", &[Dict, Str], |call| change(call, None)).taking_unknowns(),
    Function::new("hasKey", &[Dict, Str], |call| {
        let map = call.map(0)?;
        let is_present = map.get(call.str(1)?).is_some();
        call.boolean((is_present || !map.is_open.get()).then_some(is_present))
    }),
    Function::new("keys", &[], keys).variadic(Dict),
    Function::new("values", &[Dict], |call| match call.map(0)? {
        map if map.is_open.get() => call.unknown(),
        map => call.items(map.entries().into_iter().map(|(_, value)| value)),
    }),
    Function::new("pluck", &[Str], pluck).variadic(Dict),
    Function::new("pick", &[Dict], |call| select(call, true)).variadic(Str),
    Function::new("omit", &[Dict], |call| select(call, false)).variadic(Str),
    Function::new("deepCopy", &[Any], |call| match call.value(0)? {
        nil if nil.is_nil() => call.wrong_type(nil, "a value to copy"),
        value => value.deep_copy(call.heap, 0),
    })
    .also(&["mustDeepCopy"])
    .taking_unknowns(),
];

fn dict<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut entries = Vec::with_capacity(call.arguments.len() / 2);
    let mut has_unknown_key = false;
    for pair in call.arguments.chunks(2) {
        let key = call.stringified(pair[0])?;
        has_unknown_key |= key.has_unknown;
        entries.push((key.str, pair.get(1).copied().unwrap_or("".into())));
    }
    let map = Map::of(call.heap, entries)?;
    map.is_open.set(has_unknown_key);
    Ok(map.into())
}

fn index<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut value = call.value(0)?;
    if value.is_nil() {
        return call.wrong_type(value, "a map or a list");
    }
    for key in &call.arguments[1..] {
        value = match (value.data, key.data) {
            _ if value.is_unknown() || key.is_unknown() => return call.unknown(),
            (Data::Map(map), Data::Text(key)) => value.entry(call.heap, map, key.str),
            (Data::Object(Object::Files(chart, chosen)), Data::Text(name)) => {
                file_bytes(call, chart, chosen, name.str)?
            }
            (Data::List(list), Data::Int(at, _)) => item_at(list.items, at)?,
            (Data::Text(text), Data::Int(at, _)) => byte_at(text.str, at)?,
            (Data::Object(Object::Bytes(bytes)), Data::Int(at, _)) => byte_at(bytes, at)?,
            (Data::Object(Object::ApiVersions), Data::Int(..)) => return call.unknown(),
            (Data::Map(_), _) => return call.wrong_type(*key, "a string as the key"),
            (Data::List(_), _) => return call.wrong_type(*key, "an integer as the index"),
            _ => return call.wrong_type(value, "a map or a list"),
        };
    }
    Ok(value)
}

fn item_at<T: Copy>(items: &[T], at: i64) -> Outcome<T> {
    match usize::try_from(at).ok().and_then(|at| items.get(at)) {
        Some(item) => Ok(*item),
        None => mistake(format!(
            "`index` asks for item {at} of a list of {}",
            items.len()
        )),
    }
}

fn byte_at<'a>(text: &str, at: i64) -> Outcome<Value<'a>> {
    Ok(Data::Int(item_at(text.as_bytes(), at)?.into(), IntType::Uint8).into())
}

fn get<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let map = call.map(0)?;
    let key = call.str(1)?;
    let value = call.value(0)?.entry(call.heap, map, key);
    if value.is_nil() && map.get(key).is_none() {
        return Ok(Value {
            origin: value.origin,
            .."".into()
        });
    }
    Ok(value)
}

fn dig<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let key_count = call.arguments.len() - 2;
    let mut keys = Vec::new();
    for index in 0..key_count {
        keys.push(call.text(index)?);
    }
    let mut value = call.value(key_count + 1)?;
    for key in keys {
        let map = match value.data {
            _ if value.is_unknown() || key.has_unknown => return call.unknown(),
            Data::Map(map) if map.go_type == MapType::Values => {
                return mistake(
                    "`dig` needs a plain map, which `.Values` and `$` are not; write `.Values.AsMap`",
                );
            }
            Data::Map(map) if map.go_type != MapType::Strings => map,
            _ => return call.wrong_type(value, "a map"),
        };
        value = value.entry(call.heap, map, key.str);
        if value.is_nil() && map.get(key.str).is_none() {
            return call.value(key_count);
        }
    }
    Ok(value)
}

/// Sets a key to `new`, or removes the key if there is no new value.
fn change<'a>(call: &Call<'_, 'a>, new: Option<Value<'a>>) -> Outcome<Value<'a>> {
    let target = call.value(0)?;
    if target.is_unknown() {
        return call.unknown();
    }
    let map = call.map(0)?;
    let key = call.text(1)?;
    match new {
        Some(_) if map.go_type == MapType::Nil => {
            return call.wrong_type(Value::default(), "a map");
        }
        None if map.go_type == MapType::Nil => return Ok(target),
        _ if key.has_unknown => map.is_open.set(true),
        _ if call.is_guarded => map.set(call.heap, key.str, call.unknown()?)?,
        Some(new) => map.set(call.heap, key.str, new)?,
        None => map.remove(key.str),
    }
    Ok(Value {
        data: Data::Map(map.typed(call.heap, MapType::Any)),
        ..target
    })
}

fn keys<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let maps = call.arguments.iter().filter_map(Value::as_map);
    if maps.clone().any(|map| map.is_open.get()) {
        return call.unknown();
    }
    let keys = maps.flat_map(Map::entries).map(|(key, _)| Value::from(key));
    call.typed_items(ListType::Strings, keys)
}

fn pluck<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let key = call.str(0)?;
    let mut found = Vec::new();
    for map in call.arguments.iter().filter_map(Value::as_map) {
        match map.get(key) {
            Some(value) => found.push(value),
            None if map.is_open.get() => return call.unknown(),
            None => {}
        }
    }
    call.items(found)
}

/// Makes a map of the entries whose keys are among the arguments, or of those whose keys are not.
fn select<'a>(call: &Call<'_, 'a>, keeps_named: bool) -> Outcome<Value<'a>> {
    let source = call.map(0)?;
    let named = &call.arguments[1..];
    call.heap.spend_steps((source.len() * named.len()) >> 4)?;
    let mut entries = source.entries();
    entries.retain(|(key, _)| named.iter().any(|name| name.as_str() == Some(*key)) == keeps_named);
    let map = Map::of(call.heap, entries)?;
    map.is_open.set(source.is_open.get());
    Ok(Value {
        data: Data::Map(map),
        ..call.value(0)?
    })
}
