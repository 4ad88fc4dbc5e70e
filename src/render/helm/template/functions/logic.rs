//! Implements the functions for conditions, comparisons, defaults and types.

use std::cmp::Ordering;

use super::call::{Call, ReplacedZero};
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::text::Origin;
use crate::render::helm::template::value::{Data, Object, Value};

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let known = |call: &Call<'_, 'a>, truth: Option<bool>| {
        truth.map_or_else(|| call.unknown(), |truth| Ok(truth.into()))
    };
    Ok(Some(match call.name {
        // The result keeps the operand's origin, so that exploring can find the value behind a
        // condition.
        "not" | "empty" => Value {
            origin: call.value(0)?.origin.filter(|origin| origin.path.is_some()),
            ..known(call, call.value(0)?.truth().map(|truth| !truth))?
        },
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "typeOf" | "kindOf" | "typeIs" | "typeIsLike"
        | "kindIs" | "len"
            if call
                .arguments
                .iter()
                .any(|argument| matches!(argument.data, Data::Unknown(_))) =>
        {
            call.unknown()?
        }
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "len" | "ternary"
            if call.arguments.last().is_some_and(Value::is_unknown) =>
        {
            call.unknown()?
        }
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" if call.has_unknown() => call.unknown()?,
        "eq" | "ne" => equality(call)?,
        "lt" => order(call)?.is_lt().into(),
        "le" => order(call)?.is_le().into(),
        "gt" => order(call)?.is_gt().into(),
        "ge" => order(call)?.is_ge().into(),
        "deepEqual" => known(
            call,
            call.value(0)?.deep_equal(&call.value(1)?, call.heap, 0)?,
        )?,
        "default" => default(call)?,
        "coalesce" => match call
            .arguments
            .iter()
            .find(|argument| argument.truth() != Some(false))
        {
            Some(value) if value.truth().is_none() => call.unknown()?,
            value => value.copied().unwrap_or_default(),
        },
        "all" | "any" => {
            let decides = call.name == "any";
            let is_decided = call
                .arguments
                .iter()
                .any(|argument| argument.truth() == Some(decides));
            known(
                call,
                (is_decided || !call.has_unknown()).then_some(is_decided == decides),
            )?
        }
        "ternary" => match call.value(2)?.data {
            Data::Bool(truth) => call.value(usize::from(!truth))?,
            _ => return call.wrong_type(call.value(2)?, "a boolean"),
        },
        "required" if call.value(1)?.is_nil() || call.value(1)?.as_str() == Some("") => {
            return stop(call);
        }
        "required" => call.value(1)?,
        "fail" => return stop(call),
        "len" => match call.value(0)?.data {
            Data::Text(text) => (text.str.len() as i64).into(),
            Data::List(items) => (items.len() as i64).into(),
            Data::Map(map) if !map.is_open.get() => (map.len() as i64).into(),
            Data::Object(Object::Files(_, Some(names))) => (names.len() as i64).into(),
            Data::Map(_) | Data::Object(_) => call.unknown()?,
            _ => return call.wrong_type(call.value(0)?, "a string, a list or a map"),
        },
        "typeOf" => call.value(0)?.type_name().into(),
        "kindOf" => kind(call.value(0)?).into(),
        "typeIs" | "typeIsLike" => is_named(call.str(0)?, call.value(1)?.type_name()).into(),
        "kindIs" => is_named(call.str(0)?, kind(call.value(1)?)).into(),
        _ => return Ok(None),
    }))
}

fn stop<T>(call: &Call) -> Outcome<T> {
    Failure::of(
        FailureKind::Deliberate,
        call.printed(call.value(0)?)?.trim(),
    )
}

fn kind(value: Value) -> &'static str {
    match value.type_name() {
        "<nil>" => "invalid",
        "[]interface {}" => "slice",
        "map[string]interface {}" => "map",
        "*semver.Version" => "ptr",
        name => name,
    }
}

/// Tells whether `asked` names the type. vpalint does not tell Go's `int` from its `int64`.
fn is_named(asked: &str, name: &str) -> bool {
    asked == name || (asked == "int64" && name == "int")
}

fn default<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let fallback = call.value(0)?;
    let given = call.arguments.get(1).copied().unwrap_or_default();
    if matches!(given.data, Data::Float(0.0) | Data::Int(0, _))
        && let Some(origin) = given.origin
        && !origin.value.is_nowhere()
        && fallback.truth() == Some(true)
    {
        let replacement = call.printed(fallback)?.to_string();
        if replacement != "0" {
            call.observed.replaced_zeros.push(ReplacedZero {
                value: origin.value,
                replacement,
                action: None,
            });
        }
    }
    match given.truth() {
        // Text with an unknown part is kept, since it still describes the result best.
        None | Some(true) => Ok(given),
        Some(false)
            if fallback.truth() == Some(false)
                && given.origin.is_some_and(|origin| origin.path.is_some()) =>
        {
            Ok(Value {
                origin: given.origin,
                ..fallback
            })
        }
        Some(false) => Ok(fallback),
    }
}

fn equality<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let first = call.value(0)?;
    let second = call.value(1)?;
    let mut is_equal = false;
    for other in &call.arguments[1..] {
        is_equal = match (first.data, other.data) {
            (Data::Nil, _) | (_, Data::Nil) => first.is_nil() && other.is_nil(),
            (Data::Bool(left), Data::Bool(right)) => left == right,
            _ => compare(call, first, *other)?.is_eq(),
        };
        if is_equal {
            break;
        }
    }
    let is_switch = |operand: &Value| operand.origin.is_some_and(|origin| origin.path.is_some());
    let (switch, constant) = if is_switch(&first) {
        (first, second)
    } else {
        (second, first)
    };
    let origin = switch.origin.filter(|_| is_switch(&switch));
    let origin = origin.map(|origin| {
        call.heap.keep(Origin {
            compared_with: constant.as_str().filter(|_| !is_equal),
            ..*origin
        })
    });
    Ok(Value {
        data: Data::Bool(is_equal == (call.name == "eq")),
        origin,
    })
}

fn order(call: &Call) -> Outcome<Ordering> {
    compare(call, call.value(0)?, call.value(1)?)
}

fn compare(call: &Call, left: Value, right: Value) -> Outcome<Ordering> {
    match (left.data, right.data) {
        (Data::Int(left, _), Data::Int(right, _)) => Ok(left.cmp(&right)),
        (Data::Float(left), Data::Float(right)) => {
            Ok(left.partial_cmp(&right).unwrap_or(Ordering::Less))
        }
        (Data::Text(left), Data::Text(right)) => Ok(left.str.cmp(right.str)),
        (Data::Nil, _) | (_, Data::Nil) => {
            call.wrong_type(Value::default(), "two values to compare")
        }
        _ => mistake(format!(
            "`{}` cannot compare a value that is {} with one that is {}",
            call.name,
            left.describe(),
            right.describe()
        )),
    }
}
