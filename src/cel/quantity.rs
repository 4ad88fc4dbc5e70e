//! Implements Kubernetes' CEL functions for quantities, such as `500m` or `2Gi`.

use std::sync::Arc;

use cel::Value;
use cel::objects::Opaque;

use super::opaque::{Outcome, opaque};
use crate::model::Quantity;

pub const NAMES: [&str; 11] = [
    "quantity",
    "isQuantity",
    "sign",
    "isInteger",
    "asInteger",
    "asApproximateFloat",
    "isLessThan",
    "isGreaterThan",
    "compareTo",
    "add",
    "sub",
];

impl Opaque for Quantity {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

fn wrap(quantity: Quantity) -> Value {
    Value::Opaque(Arc::new(quantity))
}

pub fn call(name: &str, arguments: &[Value]) -> Outcome {
    match (name, arguments) {
        ("isQuantity", [Value::String(text)]) => {
            return Some(Ok(Quantity::parse(text).is_some().into()));
        }
        ("quantity", [Value::String(text)]) => {
            return Some(
                Quantity::parse(text)
                    .map(wrap)
                    .ok_or(format!("`{text}` is no quantity")),
            );
        }
        _ => {}
    }
    let this: &Quantity = opaque(arguments.first()?)?;
    let other = || match arguments.get(1)? {
        Value::Int(number) => Some(Quantity::from(*number)),
        value => opaque::<Quantity>(value).cloned(),
    };
    let integer = || {
        i64::try_from(this.scaled(0)?)
            .ok()
            .filter(|_| this.is_multiple_of_ten_to(0))
    };
    let of_nanos = |nanos: i128| Quantity::parse(&format!("{nanos}n")).map(wrap);
    Some(Ok(match name {
        "sign" => Value::Int(this.cmp(&Quantity::from(0)) as i64),
        "isInteger" => integer().is_some().into(),
        "asInteger" => Value::Int(integer()?),
        "asApproximateFloat" => Value::Float(this.scaled(-9)? as f64 / 1e9),
        "isLessThan" => (*this < other()?).into(),
        "isGreaterThan" => (*this > other()?).into(),
        "compareTo" => Value::Int(this.cmp(&other()?) as i64),
        "add" => of_nanos(this.scaled(-9)?.checked_add(other()?.scaled(-9)?)?)?,
        "sub" => of_nanos(this.scaled(-9)?.checked_sub(other()?.scaled(-9)?)?)?,
        _ => return None,
    }))
}
