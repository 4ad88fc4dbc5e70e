//! Implements the functions on lists, and those that treat lists as sets.

use std::cmp::Ordering;

use crate::cel::operators::{calculate, compare, contains, equal};
use crate::cel::value::{Answer, Stop, Value, error};

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let (items, rest) = match arguments {
        [Value::List(list), rest @ ..] => (&list.items[..], rest),
        [Value::Int(count)] if function == "lists.range" => {
            return Ok(Some((0..*count).map(Value::Int).collect()));
        }
        _ => return Ok(None),
    };
    Ok(Some(match (function, rest) {
        ("isSorted", []) => {
            let is_in_order =
                |one: &Value, next: &Value| compare(one, next).ok() != Some(Ordering::Greater);
            items
                .iter()
                .is_sorted_by(|one, next| is_in_order(one, next))
                .into()
        }
        ("sum", []) => {
            let mut sum = Value::Int(0);
            for item in items {
                sum = calculate("+", &sum, item)?;
            }
            sum
        }
        ("min", []) => extreme(items, Ordering::Less)?,
        ("max", []) => extreme(items, Ordering::Greater)?,
        ("indexOf", [wanted]) => index_of(items.iter().enumerate(), wanted)?,
        ("lastIndexOf", [wanted]) => index_of(items.iter().enumerate().rev(), wanted)?,
        ("sets.contains", [Value::List(other)]) => covers(items, &other.items)?.into(),
        ("sets.equivalent", [Value::List(other)]) => {
            (covers(items, &other.items)? && covers(&other.items, items)?).into()
        }
        ("sets.intersects", [Value::List(other)]) => (count_in(items, &other.items)? > 0).into(),
        ("slice", [Value::Int(start), Value::Int(end)]) => {
            let range = usize::try_from(*start).ok().zip(usize::try_from(*end).ok());
            let part = range.and_then(|(start, end)| items.get(start..end));
            let part = part.ok_or_else(|| error("a slice lies outside its list"))?;
            part.iter().cloned().collect()
        }
        ("flatten", []) => Value::from_iter(flattened(items, 1)),
        ("flatten", [Value::Int(..0)]) => return Err(error("`flatten` takes no negative depth")),
        ("flatten", [Value::Int(depth)]) => Value::from_iter(flattened(items, *depth)),
        ("distinct", []) => {
            let mut distinct = Vec::new();
            for item in items {
                if !contains(&distinct, item)? {
                    distinct.push(item.clone());
                }
            }
            Value::from_iter(distinct)
        }
        ("reverse", []) => items.iter().rev().cloned().collect(),
        ("sort", []) => sorted_by(items, items)?,
        _ => return Ok(None),
    }))
}

fn extreme(items: &[Value], wanted: Ordering) -> Answer {
    let mut best = items
        .first()
        .ok_or_else(|| error("an empty list has no least or greatest item"))?;
    for item in items {
        if compare(item, best).ok() == Some(wanted) {
            best = item;
        }
    }
    Ok(best.clone())
}

fn index_of<'a>(items: impl Iterator<Item = (usize, &'a Value)>, wanted: &Value) -> Answer {
    for (index, item) in items {
        if equal(item, wanted)? {
            return Ok(Value::Int(index as i64));
        }
    }
    Ok(Value::Int(-1))
}

/// Counts those of `some` that are among `all`.
fn count_in(all: &[Value], some: &[Value]) -> Result<usize, Stop> {
    some.iter()
        .map(|item| contains(all, item).map(usize::from))
        .sum()
}

fn covers(all: &[Value], some: &[Value]) -> Result<bool, Stop> {
    Ok(count_in(all, some)? == some.len())
}

fn flattened(items: &[Value], depth: i64) -> Vec<Value> {
    let mut flat = Vec::new();
    for item in items {
        match item {
            Value::List(inner) if depth > 0 => flat.extend(flattened(&inner.items, depth - 1)),
            _ => flat.push(item.clone()),
        }
    }
    flat
}

/// Sorts items by their keys, which must all have one type that has an order.
pub fn sorted_by(items: &[Value], keys: &[Value]) -> Answer {
    for key in keys {
        compare(key, key)?;
        if key.type_name() != keys[0].type_name() {
            return Err(error("the items to sort have several types"));
        }
    }
    let mut pairs: Vec<(&Value, &Value)> = keys.iter().zip(items).collect();
    pairs.sort_by(|(one, _), (other, _)| compare(one, other).unwrap_or(Ordering::Equal));
    Ok(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}
