//! A bound on the work of one object's rules. The `cel` crate has none, so calls that count it are
//! put into each expression.

use std::cell::Cell;

use cel::common::ast::{CallExpr, Expr};
use cel::{ExecutionError, IdedExpr, Value};

use super::ast::rewrite;

pub const SPEND: &str = "@spend";
/// In loop steps, and in items or tens of bytes built.
const PER_OBJECT: usize = 500_000;
const GROWING: [&str; 6] = ["_+_", "replace", "join", "range", "flatten", "format"];

thread_local!(static LEFT: Cell<usize> = const { Cell::new(0) });

pub fn refill() {
    LEFT.set(PER_OBJECT);
}

pub fn is_spent() -> bool {
    LEFT.get() == 0
}

pub fn charge(cost: usize) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().saturating_sub(cost));
    if is_spent() {
        Err(ExecutionError::function_error(SPEND, "over budget"))
    } else {
        Ok(())
    }
}

pub fn spend(value: Value) -> Result<Value, ExecutionError> {
    charge(size(&value)).map(|()| value)
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 10,
        Value::Bytes(bytes) => bytes.len() / 10,
        Value::List(items) => items.iter().map(size).sum(),
        Value::Map(map) => map.map.values().map(size).sum(),
        _ => 0,
    }
}

pub fn meter(expression: &mut IdedExpr) {
    let wrap = |it: &mut IdedExpr| {
        let inner = IdedExpr {
            id: it.id,
            expr: std::mem::take(&mut it.expr),
        };
        it.expr = Expr::Call(CallExpr {
            func_name: SPEND.into(),
            target: None,
            args: vec![inner],
        });
    };
    let is_accumulator =
        |it: &IdedExpr| matches!(&it.expr, Expr::Ident(name) if name.starts_with(['@', '_']));
    rewrite(expression, &|it| match &mut it.expr {
        Expr::Comprehension(comprehension) => {
            wrap(&mut comprehension.loop_cond);
            wrap(it);
        }
        Expr::Call(call)
            if GROWING.contains(&call.func_name.as_str())
                && !call.args.first().is_some_and(is_accumulator) =>
        {
            wrap(it)
        }
        _ => {}
    });
}
