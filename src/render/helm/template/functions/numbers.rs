//! Implements Sprig's conversions of numbers, its integer arithmetic and its sequences.
//!
//! Sprig treats anything that it cannot convert as 0.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Any, Int, Str};
use crate::go::number::{parse_float, parse_int};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::{IntType, ListType};
use crate::render::helm::template::print::to_text;
use crate::render::helm::template::value::{Data, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("int", &[Any], |call| {
        converted(call, Data::Int(to_int(&call.value(0)?), IntType::Int))
    }),
    Function::new("int64", &[Any], |call| {
        converted(call, Data::Int(to_int(&call.value(0)?), IntType::Int64))
    }),
    Function::new("float64", &[Any], |call| {
        converted(call, Data::Float(to_float(&call.value(0)?)))
    }),
    Function::new("atoi", &[Str], |call| {
        converted(call, Data::Int(parse_decimal(call.str(0)?), IntType::Int))
    }),
    Function::new("toDecimal", &[Any], |call| {
        let octal = to_text(call.heap, call.value(0)?)?.str;
        Ok(int64(i64::from_str_radix(octal, 8).unwrap_or(0)))
    }),
    Function::new("add", &[], |call| Ok(fold(call, i64::wrapping_add))).variadic(Any),
    Function::new("add1", &[Any], |call| {
        Ok(int64(to_int(&call.value(0)?).wrapping_add(1)))
    }),
    Function::new("sub", &[Any, Any], |call| Ok(fold(call, i64::wrapping_sub))),
    Function::new("mul", &[Any], |call| Ok(fold(call, i64::wrapping_mul))).variadic(Any),
    Function::new("div", &[Any, Any], |call| divide(call, i64::wrapping_div)),
    Function::new("mod", &[Any, Any], |call| divide(call, i64::wrapping_rem)),
    Function::new("max", &[Any], |call| Ok(fold(call, i64::max)))
        .variadic(Any)
        .also(&["biggest"]),
    Function::new("min", &[Any], |call| Ok(fold(call, i64::min))).variadic(Any),
    Function::new("until", &[Int], |call| {
        sequence(call, 0, call.int(0)?, call.int(0)?.signum())
    }),
    Function::new("untilStep", &[Int, Int, Int], |call| {
        sequence(call, call.int(0)?, call.int(1)?, call.int(2)?)
    }),
    Function::new("seq", &[], seq).variadic(Int),
];

pub fn int64<'a>(number: i64) -> Value<'a> {
    Data::Int(number, IntType::Int64).into()
}

/// Gives the first argument as other data. It keeps its origin, and so still points to where it is
/// written.
fn converted<'a>(call: &Call<'_, 'a>, data: Data<'a>) -> Outcome<Value<'a>> {
    Ok(Value {
        data,
        ..call.value(0)?
    })
}

fn fold<'a>(call: &Call<'_, 'a>, operation: fn(i64, i64) -> i64) -> Value<'a> {
    int64(
        call.arguments
            .iter()
            .map(to_int)
            .reduce(operation)
            .unwrap_or(0),
    )
}

fn divide<'a>(call: &Call<'_, 'a>, operation: fn(i64, i64) -> i64) -> Outcome<Value<'a>> {
    if to_int(&call.value(1)?) == 0 {
        return mistake(format!("`{}` divides by zero", call.name));
    }
    Ok(fold(call, operation))
}

/// Lists the numbers from `start` on that lie before `end`.
fn sequence<'a>(call: &Call<'_, 'a>, start: i64, end: i64, step: i64) -> Outcome<Value<'a>> {
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step))
        .take_while(|number| (step > 0 && *number < end) || (step < 0 && *number > end));
    call.typed_items(ListType::Ints, numbers.map(Value::from))
}

/// Counts as the shell's `seq` does, up to and with the last argument.
fn seq<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let numbers: Vec<i64> = call.arguments.iter().map(to_int).collect();
    let (start, step, last) = match numbers[..] {
        [last] => (1, None, last),
        [start, last] => (start, None, last),
        [start, step, last] => (start, Some(step), last),
        _ => return Ok("".into()),
    };
    let direction = if last < start { -1 } else { 1 };
    let list = sequence(
        call,
        start,
        last.wrapping_add(direction),
        step.unwrap_or(direction),
    )?;
    call.string(to_text(call.heap, list)?.str.trim_matches(['[', ']']))
}

/// Parses a number in base 10 as Go does when its error is ignored. A number that is too large
/// gives the nearest that fits, and other text gives 0.
pub fn parse_decimal(text: &str) -> i64 {
    text.parse::<i64>()
        .unwrap_or_else(|error| match error.kind() {
            std::num::IntErrorKind::PosOverflow => i64::MAX,
            std::num::IntErrorKind::NegOverflow => i64::MIN,
            _ => 0,
        })
}

pub fn to_int(value: &Value) -> i64 {
    match value.data {
        Data::Int(number, _) => number,
        Data::Text(text) => {
            // A fraction is allowed if it has digits, and all of them are zeros.
            let whole = text.str.trim_end_matches('0').strip_suffix('.');
            parse_int(
                whole
                    .filter(|_| text.str.ends_with('0'))
                    .unwrap_or(text.str),
            )
            .unwrap_or(0)
        }
        _ => match to_float(value) {
            number if number < i64::MAX as f64 => number as i64,
            // This is what Go gives on x86 for a float that no integer holds.
            _ => i64::MIN,
        },
    }
}

pub fn to_float(value: &Value) -> f64 {
    match value.data {
        Data::Int(number, _) => number as f64,
        Data::Float(number) => number,
        Data::Bool(truth) => f64::from(u8::from(truth)),
        Data::Text(text) => parse_float(text.str).unwrap_or(0.0),
        _ => 0.0,
    }
}
