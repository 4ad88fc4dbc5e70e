//! Implements the functions that compare values.

use std::cmp::Ordering;

use super::call::Call;
use super::function::Function;
use super::function::Parameter::Any;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::text::Origin;
use crate::render::helm::template::value::{Data, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("eq", &[Any, Any], |call| equality(call, true)).variadic(Any),
    Function::new("ne", &[Any, Any], |call| equality(call, false)),
    Function::new("lt", &[Any, Any], |call| Ok(order(call)?.is_lt().into())),
    Function::new("le", &[Any, Any], |call| Ok(order(call)?.is_le().into())),
    Function::new("gt", &[Any, Any], |call| Ok(order(call)?.is_gt().into())),
    Function::new("ge", &[Any, Any], |call| Ok(order(call)?.is_ge().into())),
    Function::new("deepEqual", &[Any, Any], |call| {
        call.boolean(deep_equal(call.heap, call.value(0)?, call.value(1)?, 0)?)
    }),
];

/// Tells whether the first argument equals any other. The result is true if that is as `wanted`.
fn equality<'a>(call: &Call<'_, 'a>, wanted: bool) -> Outcome<Value<'a>> {
    let first = call.value(0)?;
    let second = call.value(1)?;
    let mut is_equal = false;
    for other in &call.arguments[1..] {
        is_equal = match (first.data, other.data) {
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::Nil, _) | (_, Data::Nil) => is_any_nil(first) && is_any_nil(*other),
            (Data::List(_), Data::List(_)) | (Data::Map(_), Data::Map(_))
                if is_any_nil(first) || is_any_nil(*other) =>
            {
                is_any_nil(first) && is_any_nil(*other)
            }
            // Go compares these by their addresses.
            (Data::Object(_), Data::Object(_)) => return call.unknown(),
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
        data: Data::Bool(is_equal == wanted),
        origin,
    })
}

fn is_any_nil(value: Value) -> bool {
    value.is_nil() || value.is_nil_collection()
}

fn order(call: &Call) -> Outcome<Ordering> {
    compare(call, call.value(0)?, call.value(1)?)
}

fn compare(call: &Call, left: Value, right: Value) -> Outcome<Ordering> {
    match (left.data, right.data) {
        (Data::Int(left, _), Data::Int(right, _)) => Ok(left.cmp(&right)),
        // Go takes what is neither less nor equal for greater, and so it does with NaN.
        (Data::Float(left), Data::Float(right)) => {
            Ok(left.partial_cmp(&right).unwrap_or(Ordering::Greater))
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

/// Compares two values as Go's `reflect.DeepEqual` does, which also compares their types. Gives
/// `None` if the answer is unknown.
pub fn deep_equal<'a>(
    heap: &Heap,
    left: Value<'a>,
    right: Value<'a>,
    depth: usize,
) -> Outcome<Option<bool>> {
    let depth = heap.descend(depth)?;
    let pairs: Vec<(Value, Value)> = match (left.data, right.data) {
        _ if left.is_unknown() || right.is_unknown() => return Ok(None),
        _ if left.type_name() != right.type_name() => return Ok(Some(false)),
        (Data::Nil, Data::Nil) => return Ok(Some(true)),
        (Data::Bool(left), Data::Bool(right)) => return Ok(Some(left == right)),
        (Data::Int(left, _), Data::Int(right, _)) => return Ok(Some(left == right)),
        (Data::Float(left), Data::Float(right)) => return Ok(Some(left == right)),
        (Data::Text(left), Data::Text(right)) => {
            heap.spend_steps(left.str.len() >> 10)?;
            return Ok(Some(left.str == right.str));
        }
        (Data::Object(Object::Version(left)), Data::Object(Object::Version(right))) => {
            return Ok(Some(left.original == right.original));
        }
        (Data::Object(_), _) => return Ok(None),
        _ if left.is_nil_collection() != right.is_nil_collection() => return Ok(Some(false)),
        (Data::List(left), Data::List(right)) if left.len() == right.len() => {
            left.iter().copied().zip(right.iter().copied()).collect()
        }
        (Data::Map(left), Data::Map(right)) if left.is_same(right) => return Ok(Some(true)),
        (Data::Map(left), Data::Map(right)) if left.is_open.get() || right.is_open.get() => {
            return Ok(None);
        }
        (Data::Map(left), Data::Map(right)) if left.len() == right.len() => {
            heap.spend_steps(left.len() >> 4)?;
            let pair = |(key, value)| Some((value, right.get(key)?));
            let Some(pairs) = left.entries().into_iter().map(pair).collect() else {
                return Ok(Some(false));
            };
            pairs
        }
        _ => return Ok(Some(false)),
    };
    heap.spend_steps(pairs.len() >> 4)?;
    let mut all_equal = Some(true);
    for (left, right) in pairs {
        match deep_equal(heap, left, right, depth)? {
            Some(false) => return Ok(Some(false)),
            equal => all_equal = all_equal.and(equal),
        }
    }
    Ok(all_equal)
}
