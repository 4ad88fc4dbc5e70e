//! Implements CEL's operators: equality, order, membership and arithmetic.

use std::cmp::Ordering;

use chrono::{DateTime, Datelike, FixedOffset, TimeDelta};
use rustc_hash::FxHashMap;

use super::place::Key;
use super::value::{Answer, List, ListType, Map, Stop, Value, error, wrong_types};

pub fn call(operator: &str, operands: &[Value]) -> Result<Option<Value>, Stop> {
    Ok(Some(match (operator, operands) {
        ("!", [Value::Bool(truth)]) => (!truth).into(),
        ("-", [Value::Int(number)]) => Value::Int(number.checked_neg().ok_or_else(overflow)?),
        ("-", [Value::Double(number)]) => Value::Double(-number),
        ("==", [left, right]) => equal(left, right)?.into(),
        ("!=", [left, right]) => (!equal(left, right)?).into(),
        ("<", [left, right]) => compare(left, right)?.is_lt().into(),
        ("<=", [left, right]) => compare(left, right)?.is_le().into(),
        (">", [left, right]) => compare(left, right)?.is_gt().into(),
        (">=", [left, right]) => compare(left, right)?.is_ge().into(),
        ("in", [wanted, Value::List(list)]) => contains(&list.items, wanted)?.into(),
        ("in", [wanted, Value::Map(map)]) => match wanted.as_key() {
            Some(key) => map.get(&key)?.is_some().into(),
            None => false.into(),
        },
        ("+" | "-" | "*" | "/" | "%", [left, right]) => calculate(operator, left, right)?,
        _ => return Ok(None),
    }))
}

fn overflow() -> Stop {
    error("the result is out of range")
}

/// Tells whether any of the answers is `wanted`. One that is decides, whatever the others are.
fn is_any(answers: impl Iterator<Item = Result<bool, Stop>>, wanted: bool) -> Result<bool, Stop> {
    let mut otherwise = Ok(false);
    for answer in answers {
        match answer {
            Ok(truth) if truth == wanted => return Ok(true),
            Ok(_) => {}
            Err(stop) => otherwise = Err(stop),
        }
    }
    otherwise
}

pub fn contains(items: &[Value], wanted: &Value) -> Result<bool, Stop> {
    is_any(items.iter().map(|item| equal(wanted, item)), true)
}

pub fn equal(left: &Value, right: &Value) -> Result<bool, Stop> {
    Ok(match (left, right) {
        (Value::Unknown | Value::Gap, _) | (_, Value::Unknown | Value::Gap) => {
            return Err(Stop::Unknown);
        }
        (Value::Null, Value::Null) => true,
        (Value::List(left), Value::List(right)) => equal_lists(left, right)?,
        (Value::Map(left), Value::Map(right)) => equal_maps(left, right)?,
        (Value::Optional(Some(left)), Value::Optional(Some(right))) => equal(left, right)?,
        (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Type(left), Value::Type(right)) => left == right,
        (Value::Format(left), Value::Format(right)) => left == right,
        (Value::Quantity(left), Value::Quantity(right)) => left.quantity == right.quantity,
        (Value::Url(left), Value::Url(right)) => left == right,
        (Value::Ip(left), Value::Ip(right)) => left == right,
        (Value::Cidr(left), Value::Cidr(right)) => left == right,
        (Value::Semver(left), Value::Semver(right)) => left.cmp_precedence(right).is_eq(),
        _ => order(left, right) == Some(Ordering::Equal),
    })
}

/// Compares two lists. The left one alone decides whether the order of the items counts.
fn equal_lists(left: &List, right: &List) -> Result<bool, Stop> {
    if left.has_gaps || right.has_gaps {
        let fewest = |list: &List| {
            let is_certain = |item: &&Value| !matches!(item, Value::Gap);
            list.items.iter().filter(is_certain).count()
        };
        let is_longer = |one: &List, other: &List| !other.has_gaps && fewest(one) > fewest(other);
        let differ = is_longer(left, right) || is_longer(right, left);
        return if differ {
            Ok(false)
        } else {
            Err(Stop::Unknown)
        };
    }
    if left.items.len() != right.items.len() {
        return Ok(false);
    }
    if !is_unordered(left) {
        let pairs = left.items.iter().zip(&right.items);
        return Ok(!is_any(pairs.map(|(own, other)| equal(own, other)), false)?);
    }
    let positions = positions_by_identity(left)?;
    let has_equal = |item: &Value| match positions.get(&identity(item, &left.list_type)?) {
        Some(&position) => equal(&left.items[position], item),
        None => Ok(false),
    };
    Ok(!is_any(right.items.iter().map(has_equal), false)?)
}

fn equal_maps(left: &Map, right: &Map) -> Result<bool, Stop> {
    let has_equal = |(key, value): (&Key, &Value)| match right.get(key)? {
        Some(other) => equal(value, other),
        None if matches!(value, Value::Gap) => Err(Stop::Unknown),
        None => Ok(false),
    };
    if is_any(left.entries.iter().map(has_equal), false)? {
        Ok(false)
    } else if left.has_gaps || right.has_gaps {
        Err(Stop::Unknown)
    } else {
        Ok(left.entries.len() == right.entries.len())
    }
}

fn is_unordered(list: &List) -> bool {
    matches!(list.list_type, ListType::Set | ListType::Map(_))
}

/// What tells an item of a set or of a map list from the others.
type Identity = Vec<Option<Key>>;

fn identity(item: &Value, list_type: &ListType) -> Result<Identity, Stop> {
    let key_of = |value: &Value| match value.known()? {
        Value::Double(number) => Ok(Key::Uint(number.to_bits())),
        known => known
            .as_key()
            .ok_or_else(|| Stop::Unsupported(format!("it compares sets of {}", known.type_name()))),
    };
    let (ListType::Map(fields), Value::Map(map)) = (list_type, item) else {
        return Ok(vec![Some(key_of(item)?)]);
    };
    let mut identity = Identity::new();
    for field in fields.iter() {
        let value = map.get(&Key::String(field.as_str().into()))?;
        identity.push(value.map(key_of).transpose()?);
    }
    Ok(identity)
}

fn positions_by_identity(list: &List) -> Result<FxHashMap<Identity, usize>, Stop> {
    let mut positions = FxHashMap::default();
    for (position, item) in list.items.iter().enumerate() {
        positions.insert(identity(item, &list.list_type)?, position);
    }
    Ok(positions)
}

/// Joins two lists. In a set or a map list, an item takes the place of its namesake.
fn concatenate(left: &List, right: &List) -> Answer {
    let mut items = left.items.clone();
    if is_unordered(left) {
        let mut positions = positions_by_identity(left)?;
        for item in &right.items {
            let identity = identity(item, &left.list_type)?;
            let position = *positions.entry(identity).or_insert(items.len());
            match items.get_mut(position) {
                Some(namesake) => *namesake = item.clone(),
                None => items.push(item.clone()),
            }
        }
    } else {
        items.extend_from_slice(&right.items);
    }
    Ok(List::new(items, left.list_type.clone()).into())
}

pub fn compare(left: &Value, right: &Value) -> Result<Ordering, Stop> {
    order(left, right).ok_or_else(|| {
        let types = [left, right].map(Value::type_name);
        error(format!("{} cannot be compared with {}", types[0], types[1]))
    })
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let as_double = |value: &Value| match value {
        Value::Int(number) => Some(*number as f64),
        Value::Uint(number) => Some(*number as f64),
        Value::Double(number) => Some(*number),
        _ => None,
    };
    Some(match (&typed_zero(left, right), &typed_zero(right, left)) {
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        (Value::Duration(left), Value::Duration(right)) => left.cmp(right),
        (Value::Uint(left), Value::Uint(right)) => left.cmp(right),
        (Value::Int(left), Value::Uint(right)) => i128::from(*left).cmp(&i128::from(*right)),
        (Value::Uint(left), Value::Int(right)) => i128::from(*left).cmp(&i128::from(*right)),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
        (Value::Timestamp(left), Value::Timestamp(right)) => left.cmp(right),
        (left, right) => as_double(left)?.partial_cmp(&as_double(right)?)?,
    })
}

/// Gives a zero the type of the other operand. The sum of an empty list has the type that the
/// server's type check found for its items, and here it is always an int.
fn typed_zero(value: &Value, other: &Value) -> Value {
    match (value, other) {
        (Value::Int(0), Value::Uint(_)) => Value::Uint(0),
        (Value::Int(0), Value::Double(_)) => Value::Double(0.0),
        (Value::Int(0), Value::Duration(_) | Value::Timestamp(_)) => Value::Duration(0),
        _ => value.clone(),
    }
}

/// Applies one of the five operators of arithmetic.
pub fn calculate(operator: &str, left: &Value, right: &Value) -> Answer {
    let operands = [typed_zero(left, right), typed_zero(right, left)];
    Ok(match (operator, &operands) {
        ("%", [Value::Int(i64::MIN), Value::Int(-1)]) => return Err(overflow()),
        (_, [Value::Int(left), Value::Int(right)]) => Value::Int(whole(operator, *left, *right)?),
        (_, [Value::Uint(left), Value::Uint(right)]) => {
            Value::Uint(whole(operator, *left, *right)?)
        }
        ("+", [Value::Double(left), Value::Double(right)]) => Value::Double(left + right),
        ("-", [Value::Double(left), Value::Double(right)]) => Value::Double(left - right),
        ("*", [Value::Double(left), Value::Double(right)]) => Value::Double(left * right),
        ("/", [Value::Double(left), Value::Double(right)]) => Value::Double(left / right),
        ("+", [Value::String(left), Value::String(right)]) => format!("{left}{right}").into(),
        ("+", [Value::Bytes(left), Value::Bytes(right)]) => {
            Value::Bytes([&left[..], &right[..]].concat().into())
        }
        ("+", [Value::List(left), Value::List(right)]) => concatenate(left, right)?,
        ("+" | "-", [Value::Duration(left), Value::Duration(right)]) => {
            Value::Duration(whole(operator, *left, *right)?)
        }
        ("+", [Value::Timestamp(time), Value::Duration(span)])
        | ("+", [Value::Duration(span), Value::Timestamp(time)]) => {
            timestamp(time.checked_add_signed(TimeDelta::nanoseconds(*span)))?
        }
        ("-", [Value::Timestamp(time), Value::Duration(span)]) => {
            timestamp(time.checked_sub_signed(TimeDelta::nanoseconds(*span)))?
        }
        ("-", [Value::Timestamp(left), Value::Timestamp(right)]) => {
            Value::Duration((*left - *right).num_nanoseconds().ok_or_else(overflow)?)
        }
        _ => return Err(wrong_types(operator, &operands)),
    })
}

fn whole<Number>(operator: &str, left: Number, right: Number) -> Result<Number, Stop>
where
    Number: Into<i128> + TryFrom<i128>,
{
    let left: i128 = left.into();
    let right: i128 = right.into();
    let result = match operator {
        "+" => Some(left + right),
        "-" => Some(left - right),
        "*" => left.checked_mul(right),
        _ if right == 0 => return Err(error("it divides by zero")),
        "/" => Some(left / right),
        _ => Some(left % right),
    };
    let narrowed = result.and_then(|number| Number::try_from(number).ok());
    narrowed.ok_or_else(overflow)
}

/// Makes a timestamp, which must lie in the years 1 to 9999.
pub fn timestamp(time: Option<DateTime<FixedOffset>>) -> Answer {
    let in_range = time.filter(|time| (1..=9999).contains(&time.to_utc().year()));
    in_range.map(Value::Timestamp).ok_or_else(overflow)
}
