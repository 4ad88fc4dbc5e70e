//! Implements Sprig's number conversions and arithmetic. Sprig treats anything that it cannot
//! convert as 0.

use super::call::Call;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::{Data, Value};

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let ints = || call.arguments.iter().map(to_int);
    let floats = || call.arguments.iter().map(to_float);
    let int = |index| call.value(index).map(|value| to_int(&value));
    let float = |index| call.value(index).map(|value| to_float(&value));
    // A converted value keeps its origin, so it still points to where it is written.
    let converted = |data| {
        Ok(Some(Value {
            data,
            ..call.value(0)?
        }))
    };
    // Sprig computes these in decimals, so that 0.1 and 0.2 make 0.3.
    let decimal = |result: Option<f64>| {
        Value::from(
            result
                .and_then(|number| format!("{number:.14e}").parse::<f64>().ok())
                .unwrap_or(0.0),
        )
    };
    Ok(Some(match call.name {
        "int" | "int64" => return converted(Value::from(int(0)?).data),
        "float64" => return converted(Data::Float(float(0)?)),
        "atoi" => return converted(Value::from(call.str(0)?.parse().unwrap_or(0_i64)).data),
        "toDecimal" => i64::from_str_radix(call.printed(call.value(0)?)?, 8)
            .unwrap_or(0)
            .into(),
        "add" => ints().fold(0, i64::wrapping_add).into(),
        "add1" => int(0)?.wrapping_add(1).into(),
        "sub" => int(0)?.wrapping_sub(int(1)?).into(),
        "mul" => ints().fold(1, i64::wrapping_mul).into(),
        "div" | "mod" if int(1)? == 0 => {
            return mistake(format!("`{}` divides by zero", call.name));
        }
        "div" => int(0)?.wrapping_div(int(1)?).into(),
        "mod" => int(0)?.wrapping_rem(int(1)?).into(),
        "max" | "biggest" => ints().fold(int(0)?, i64::max).into(),
        "min" => ints().fold(int(0)?, i64::min).into(),
        "addf" => decimal(Some(floats().sum())),
        "add1f" => decimal(Some(float(0)? + 1.0)),
        "subf" => decimal(floats().reduce(|left, right| left - right)),
        "mulf" => decimal(Some(floats().product())),
        "divf" if floats().skip(1).any(|divisor| divisor == 0.0) => {
            return mistake("`divf` divides by zero");
        }
        "divf" => floats()
            .reduce(|left, right| left / right)
            .unwrap_or(0.0)
            .into(),
        "maxf" => floats().fold(float(0)?, f64::max).into(),
        "minf" => floats().fold(float(0)?, f64::min).into(),
        "floor" => float(0)?.floor().into(),
        "ceil" => float(0)?.ceil().into(),
        "round" => {
            let scale = 10_f64.powi(call.int(1)?.clamp(-300, 300) as i32);
            let scaled = float(0)? * scale;
            let rounded = if scaled.fract() >= float(2).unwrap_or(0.5) {
                scaled.ceil()
            } else {
                scaled.floor()
            };
            (rounded / scale).into()
        }
        "until" => call.int(0).and_then(|end| {
            call.items(sequence(0, end, if end < 0 { -1 } else { 1 }).map(Value::from))
        })?,
        "untilStep" => {
            call.items(sequence(call.int(0)?, call.int(1)?, call.int(2)?).map(Value::from))?
        }
        "seq" => {
            let last = call.arguments.len().saturating_sub(1);
            let start = if last == 0 { 1 } else { call.int(0)? };
            let end = call.int(last)?;
            let direction = if end < start { -1 } else { 1 };
            let numbers = sequence(
                start,
                end.saturating_add(direction),
                if last == 2 { call.int(1)? } else { direction },
            );
            let texts = numbers.map(|number| {
                call.heap
                    .spend_bytes(size_of::<Value>())
                    .map(|()| number.to_string())
            });
            call.string(&texts.collect::<Outcome<Vec<_>>>()?.join(" "))?
        }
        _ => return Ok(None),
    }))
}

fn sequence(start: i64, end: i64, step: i64) -> impl Iterator<Item = i64> {
    let is_before_end =
        move |number: &i64| (step > 0 && *number < end) || (step < 0 && *number > end);
    std::iter::successors(Some(start), move |number| number.checked_add(step))
        .take_while(is_before_end)
}

pub fn to_int(value: &Value) -> i64 {
    match value.data {
        Data::Int(number, _) => number,
        Data::Text(text) => {
            let whole = text
                .str
                .split_once('.')
                .filter(|(_, zeros)| zeros.bytes().all(|byte| byte == b'0'))
                .map_or(text.str, |(whole, _)| whole);
            match crate::yaml::resolve_plain(whole) {
                Some(crate::yaml::Value::Int(number))
                    if !whole.contains(['.', 'e', 'E']) || whole.starts_with("0x") =>
                {
                    number
                }
                _ => 0,
            }
        }
        _ => to_float(value) as i64,
    }
}

fn to_float(value: &Value) -> f64 {
    match value.data {
        Data::Int(number, _) => number as f64,
        Data::Float(number) => number,
        Data::Bool(truth) => f64::from(u8::from(truth)),
        Data::Text(text) => text.str.parse().unwrap_or(0.0),
        _ => 0.0,
    }
}
