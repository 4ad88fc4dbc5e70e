//! Implements Sprig's functions on floats. It computes in decimals, so that 0.1 and 0.2 make 0.3.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Any, Float, Int};
use super::numbers::to_float;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::Value;

pub const FUNCTIONS: &[Function] = &[
    Function::new("addf", &[], |call| compute(call, call.arguments, add)).variadic(Any),
    Function::new("add1f", &[Any], |call| {
        compute(call, &[call.value(0)?, Value::from(1.0)], add)
    }),
    Function::new("subf", &[Any], |call| {
        compute(call, call.arguments, |left, right| Ok(left - right))
    })
    .variadic(Any),
    Function::new("mulf", &[Any], |call| {
        compute(call, call.arguments, |left, right| Ok(left * right))
    })
    .variadic(Any),
    Function::new("divf", &[Any], |call| compute(call, call.arguments, divide)).variadic(Any),
    Function::new("maxf", &[Any], |call| Ok(extreme(call, 1.0).into())).variadic(Any),
    Function::new("minf", &[Any], |call| Ok(extreme(call, -1.0).into())).variadic(Any),
    Function::new("floor", &[Any], |call| {
        Ok(to_float(&call.value(0)?).floor().into())
    }),
    Function::new("ceil", &[Any], |call| {
        Ok(to_float(&call.value(0)?).ceil().into())
    }),
    Function::new("round", &[Any, Int], round).variadic(Float),
];

/// A quotient is rounded to this many decimals.
const QUOTIENT_DECIMALS: i64 = 16;

type Operation = fn(BigDecimal, BigDecimal) -> Outcome<BigDecimal>;

fn compute<'a>(
    call: &Call<'_, 'a>,
    operands: &[Value<'a>],
    operation: Operation,
) -> Outcome<Value<'a>> {
    let mut result: Option<BigDecimal> = None;
    for operand in operands {
        // A float counts as the shortest decimal that reads back as that float.
        let Ok(decimal) = format!("{:e}", to_float(operand)).parse::<BigDecimal>() else {
            return mistake(format!("`{}` needs finite numbers", call.name));
        };
        let next = match result {
            Some(earlier) => operation(earlier, decimal)?,
            None => decimal,
        };
        call.heap.spend_steps(next.digits() as usize >> 3)?;
        result = Some(next);
    }
    let (digits, scale) = result.unwrap_or_default().into_bigint_and_scale();
    Ok(format!("{digits}e{}", -scale)
        .parse::<f64>()
        .unwrap_or(0.0)
        .into())
}

fn add(left: BigDecimal, right: BigDecimal) -> Outcome<BigDecimal> {
    Ok(left + right)
}

fn divide(dividend: BigDecimal, divisor: BigDecimal) -> Outcome<BigDecimal> {
    if divisor.is_zero() {
        return mistake("`divf` divides by zero");
    }
    // A division of integers gives one decimal more than is kept, which decides the rounding.
    let decimals = QUOTIENT_DECIMALS + 1;
    let (divisor, scale) = divisor.into_bigint_and_scale();
    let (dividend, _) = dividend
        .with_scale(decimals + scale)
        .into_bigint_and_scale();
    Ok(BigDecimal::new(dividend / divisor, decimals)
        .with_scale_round(QUOTIENT_DECIMALS, RoundingMode::HalfUp))
}

/// Gives the argument that lies furthest in the `direction` of 1 or -1. As in Go, only an infinity
/// outdoes a NaN.
fn extreme(call: &Call, direction: f64) -> f64 {
    let numbers = call
        .arguments
        .iter()
        .map(|argument| to_float(argument) * direction);
    let furthest = numbers
        .clone()
        .filter(|number| !number.is_nan())
        .max_by(f64::total_cmp);
    match furthest {
        Some(number) if number == f64::INFINITY || !numbers.clone().any(f64::is_nan) => {
            number * direction
        }
        _ => f64::NAN,
    }
}

fn round<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let scale = 10_f64.powi(call.int(1)?.clamp(-400, 400) as i32);
    let scaled = to_float(&call.value(0)?) * scale;
    let threshold = call.arguments.get(2).map_or(0.5, to_float);
    let rounded = if scaled.fract() >= threshold {
        scaled.ceil()
    } else {
        scaled.floor()
    };
    Ok((rounded / scale).into())
}
