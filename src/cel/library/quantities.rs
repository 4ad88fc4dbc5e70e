//! Implements Kubernetes' CEL functions for quantities, such as `500m` or `2Gi`.

use crate::cel::amount::Amount;
use crate::cel::value::{Stop, Value, error};
use crate::model::Quantity;

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let too_long = || Stop::Unsupported("a quantity has too many digits".into());
    let sum = |amount: &Amount, other: &Amount| -> Result<Value, Stop> {
        let sign = if function == "sub" { -1 } else { 1 };
        let sum = amount.plus(other, sign).ok_or_else(too_long)?;
        Ok(Value::Quantity(sum.into()))
    };
    let (amount, rest) = match (function, arguments) {
        ("isQuantity", [Value::String(text)]) => {
            return Ok(Some(Amount::parse(text).is_some().into()));
        }
        ("quantity", [Value::String(text)]) => {
            let amount = Amount::parse(text).ok_or_else(|| error("a string is no quantity"))?;
            return Ok(Some(Value::Quantity(amount.into())));
        }
        (_, [Value::Quantity(amount), rest @ ..]) => (&**amount, rest),
        _ => return Ok(None),
    };
    let order = |other: &Amount| amount.quantity.cmp(&other.quantity);
    Ok(Some(match (function, rest) {
        ("sign", []) => Value::Int(amount.quantity.cmp(&Quantity::from(0)) as i64),
        ("isInteger", []) => amount.as_integer().is_some().into(),
        ("asInteger", []) => {
            let integer = amount.as_integer();
            Value::Int(integer.ok_or_else(|| error("a quantity is no integer"))?)
        }
        ("asApproximateFloat", []) => Value::Double(amount.as_float().ok_or_else(too_long)?),
        ("isLessThan", [Value::Quantity(other)]) => order(other).is_lt().into(),
        ("isGreaterThan", [Value::Quantity(other)]) => order(other).is_gt().into(),
        ("compareTo", [Value::Quantity(other)]) => Value::Int(order(other) as i64),
        ("add" | "sub", [Value::Quantity(other)]) => sum(amount, other)?,
        ("add" | "sub", [Value::Int(number)]) => sum(amount, &Amount::from(*number))?,
        _ => return Ok(None),
    }))
}
