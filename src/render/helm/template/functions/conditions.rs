//! Implements the functions that test a value, choose between values, or stop a template.

use super::call::{Call, ReplacedZero};
use super::function::Function;
use super::function::Parameter::{Any, Bool, Str};
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::value::{Data, Value};

pub const FUNCTIONS: &[Function] = &[
    // The executor runs these two itself, since they may leave an argument unevaluated.
    Function::unknown("and", &[Any]).variadic(Any).also(&["or"]),
    Function::new("not", &[Any], not)
        .also(&["empty"])
        .taking_unknowns(),
    Function::new("default", &[Any], default)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("coalesce", &[], coalesce)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("all", &[], |call| decided_by(call, false))
        .variadic(Any)
        .taking_unknowns(),
    Function::new("any", &[], |call| decided_by(call, true))
        .variadic(Any)
        .taking_unknowns(),
    Function::new("ternary", &[Any, Any, Bool], |call| {
        match call.value(2)?.truth() {
            Some(truth) => call.value(usize::from(!truth)),
            None => call.unknown(),
        }
    })
    .taking_unknowns(),
    Function::new("fail", &[Str], |call| stop(call)).taking_unknowns(),
    Function::new("call", &[Any], |_| {
        mistake("`call` needs a function, and no value is one")
    })
    .variadic(Any),
];

fn not<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let operand = call.value(0)?;
    // The result keeps the operand's origin, so that exploring can find the value behind a
    // condition.
    Ok(Value {
        origin: operand.origin.filter(|origin| origin.path.is_some()),
        ..call.boolean(operand.truth().map(|truth| !truth))?
    })
}

fn coalesce<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    for argument in call.arguments {
        match argument.truth() {
            Some(true) => return Ok(*argument),
            Some(false) => {}
            None => return call.unknown(),
        }
    }
    Ok(Value::default())
}

/// Runs `all` or `any`. One argument whose truth is `decisive` makes that the result.
fn decided_by<'a>(call: &Call<'_, 'a>, decisive: bool) -> Outcome<Value<'a>> {
    let mut result = Some(!decisive);
    for argument in call.arguments {
        match argument.truth() {
            Some(truth) if truth == decisive => return Ok(decisive.into()),
            Some(_) => {}
            None => result = None,
        }
    }
    call.boolean(result)
}

pub fn required<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(1)?;
    if value.is_nil() || value.as_str() == Some("") {
        return stop(call);
    }
    Ok(value)
}

fn stop<T>(call: &Call) -> Outcome<T> {
    Failure::of(FailureKind::Deliberate, call.str(0)?.trim())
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
