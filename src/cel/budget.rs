//! Limits the work that the CEL rules of one object may do.
//!
//! The `cel` crate has no such limit, so calls that count the work are put into each expression.

use std::cell::Cell;

use cel::common::ast::{CallExpr, Expr};
use cel::{ExecutionError, IdedExpr, Value};

use super::ast::rewrite;

pub const SPEND: &str = "@spend";
/// The budget of one object. A loop step, a built item and ten built bytes each cost one.
const PER_OBJECT: usize = 500_000;
/// The functions whose results are charged to the budget by their size.
const GROWING_FUNCTIONS: [&str; 6] = ["_+_", "replace", "join", "range", "flatten", "format"];

thread_local!(static REMAINING: Cell<usize> = const { Cell::new(0) });

pub fn refill() {
    REMAINING.set(PER_OBJECT);
}

pub fn is_spent() -> bool {
    REMAINING.get() == 0
}

pub fn charge(cost: usize) -> Result<(), ExecutionError> {
    REMAINING.set(REMAINING.get().saturating_sub(cost));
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

/// Wraps each loop, its condition, and each call of a growing function in a call of `spend`.
pub fn meter(expression: &mut IdedExpr) {
    let wrap = |outer: &mut IdedExpr| {
        let inner = IdedExpr {
            id: outer.id,
            expr: std::mem::take(&mut outer.expr),
        };
        outer.expr = Expr::Call(CallExpr {
            func_name: SPEND.into(),
            target: None,
            args: vec![inner],
        });
    };
    let is_accumulator = |argument: &IdedExpr| matches!(&argument.expr, Expr::Ident(name) if name.starts_with(['@', '_']));
    rewrite(expression, &|subexpression| match &mut subexpression.expr {
        Expr::Comprehension(comprehension) => {
            wrap(&mut comprehension.loop_cond);
            wrap(subexpression);
        }
        Expr::Call(call)
            if GROWING_FUNCTIONS.contains(&call.func_name.as_str())
                && !call.args.first().is_some_and(is_accumulator) =>
        {
            wrap(subexpression)
        }
        _ => {}
    });
}
