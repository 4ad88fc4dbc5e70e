//! Implements the functions on maps, which Sprig calls dicts.

use super::call::Call;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::{Data, Map, Object, Value};

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let heap = call.heap;
    let maps = |from: usize| {
        (from..call.arguments.len())
            .map(|index| call.map(index))
            .collect::<Outcome<Vec<_>>>()
    };
    let is_open = |value: &Value| value.as_map().is_some_and(|map| map.is_open.get());
    Ok(Some(match call.name {
        "dict" => {
            let entry = |pair: &[Value<'a>]| {
                Ok((
                    call.printed(pair[0])?,
                    pair.get(1).copied().unwrap_or("".into()),
                ))
            };
            let map = Map::of(
                heap,
                call.arguments
                    .chunks(2)
                    .map(entry)
                    .collect::<Outcome<Vec<_>>>()?,
            )?;
            map.is_open
                .set(call.arguments.iter().step_by(2).any(Value::is_unknown));
            map.into()
        }
        "deepCopy" => call.value(0)?.deep_copy(heap, 0)?,
        "index" => index(call)?,
        "set" | "unset" | "merge" | "mergeOverwrite" if call.value(0)?.is_unknown() => {
            call.unknown()?
        }
        "set" | "unset" => {
            let map = call.map(0)?;
            let key = call.text(1)?;
            match call.name {
                _ if key.has_unknown => map.is_open.set(true),
                _ if call.is_guarded => map.set(heap, key.str, call.unknown()?)?,
                "set" => map.set(heap, key.str, call.value(2)?)?,
                _ => map.remove(key.str),
            }
            Value {
                data: Data::Map(map),
                ..call.value(0)?
            }
        }
        "merge" | "mergeOverwrite" => {
            let map = call.map(0)?;
            for index in 1..call.arguments.len() {
                if call.value(index)?.is_unknown() {
                    absorb_unknown(call, map)?;
                } else {
                    merge(call, map, call.map(index)?, 0)?;
                }
            }
            Value {
                data: Data::Map(map),
                ..call.value(0)?
            }
        }
        "dig" => dig(call)?,
        _ if call.has_unknown() => return Ok(None),
        "get" => match call.value(0)?.entry(heap, call.map(0)?, call.str(1)?) {
            missing if missing.is_nil() && call.map(0)?.get(call.str(1)?).is_none() => Value {
                origin: missing.origin,
                .."".into()
            },
            value => value,
        },
        "hasKey" if call.map(0)?.get(call.str(1)?).is_some() => true.into(),
        "hasKey" | "keys" | "values" | "pluck" if call.arguments.iter().any(is_open) => {
            call.unknown()?
        }
        "hasKey" => false.into(),
        "keys" => call.items(
            maps(0)?
                .iter()
                .flat_map(|map| map.entries())
                .map(|(key, _)| key.into()),
        )?,
        "values" => call.items(call.map(0)?.entries().into_iter().map(|(_, value)| value))?,
        "pluck" => call
            .str(0)
            .and_then(|key| call.items(maps(1)?.iter().filter_map(|map| map.get(key))))?,
        "pick" | "omit" => {
            let keys = (1..call.arguments.len())
                .map(|index| call.str(index))
                .collect::<Outcome<Vec<_>>>()?;
            heap.spend_steps((call.map(0)?.len() * keys.len()) >> 4)?;
            let entries = call.map(0)?.entries().into_iter();
            let map = Map::of(
                heap,
                entries.filter(|(key, _)| keys.contains(key) == (call.name == "pick")),
            )?;
            map.is_open.set(is_open(&call.value(0)?));
            Value {
                data: Data::Map(map),
                ..call.value(0)?
            }
        }
        _ => return Ok(None),
    }))
}

fn index<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut value = call.value(0)?;
    for key in &call.arguments[1..] {
        value = match (value.data, key.data) {
            _ if value.is_unknown() || key.is_unknown() => return call.unknown(),
            (Data::Map(map), Data::Text(key)) => value.entry(call.heap, map, key.str),
            (Data::List(items), Data::Int(at, _)) => {
                match usize::try_from(at).ok().and_then(|at| items.get(at)) {
                    Some(item) => *item,
                    None => {
                        return mistake(format!(
                            "`index` asks for item {at} of a list of {}",
                            items.len()
                        ));
                    }
                }
            }
            (Data::Map(_), _) => return call.wrong_type(*key, "a string as the key"),
            (Data::List(_), _) => return call.wrong_type(*key, "an integer as the index"),
            (Data::Text(_) | Data::Object(Object::Files(..)), _) => return call.unknown(),
            _ => return call.wrong_type(value, "a map or a list"),
        };
    }
    Ok(value)
}

fn dig<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let [keys @ .., default, start] = call.arguments else {
        return mistake("`dig` is given too few arguments");
    };
    let mut value = *start;
    for (index, key) in keys.iter().enumerate() {
        let map = match value.data {
            _ if value.is_unknown() || key.is_unknown() => return call.unknown(),
            Data::Map(map) => map,
            _ => return call.wrong_type(value, "a map"),
        };
        value = value.entry(call.heap, map, call.str(index)?);
        if value.is_nil() && map.get(call.str(index)?).is_none() {
            return Ok(*default);
        }
    }
    Ok(value)
}

/// Merges an unknown map into `map`. It may add any key, and may replace each value that the call
/// is allowed to replace.
fn absorb_unknown<'a>(call: &Call<'_, 'a>, map: &Map<'a>) -> Outcome<()> {
    map.is_open.set(true);
    let replaced = map
        .entries()
        .into_iter()
        .filter(|(_, value)| call.name == "mergeOverwrite" || value.truth() != Some(true));
    for (key, _) in replaced {
        map.set(call.heap, key, Value::unknown(call.heap, key))?;
    }
    Ok(())
}

/// Merges `source` into `target` as Go's `mergo` package does. Unless the call is `mergeOverwrite`,
/// only a value that is absent or empty is replaced.
fn merge<'a>(call: &Call<'_, 'a>, target: &Map<'a>, source: &Map<'a>, depth: usize) -> Outcome<()> {
    let depth = call.heap.descend(depth)?;
    let overwrites = call.name == "mergeOverwrite";
    call.heap.spend_steps(source.len())?;
    target
        .is_open
        .set(target.is_open.get() || source.is_open.get());
    for (key, new) in source.entries() {
        let old = target.get(key);
        if let (Some(old), Some(new)) = (old.and_then(|old| old.as_map()), new.as_map()) {
            if !old.is_same(new) {
                merge(call, old, new, depth)?;
            }
        } else if overwrites || (!new.is_nil() && old.is_none_or(|old| old.truth() == Some(false)))
        {
            target.set(
                call.heap,
                key,
                if call.is_guarded {
                    Value::unknown(call.heap, key)
                } else {
                    new
                },
            )?;
        }
    }
    Ok(())
}
