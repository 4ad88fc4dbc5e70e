//! Walks the syntax tree of a CEL expression.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};

macro_rules! operands {
    ($expression:expr, $iter:ident, $($borrow:tt)+) => {
        match $($borrow)+ $expression.expr {
            Expr::Call(call) => call.target.$iter().map(|target| $($borrow)+ **target).chain(call.args.$iter()).collect(),
            Expr::Select(select) => vec![$($borrow)+ *select.operand],
            Expr::List(list) => list.elements.$iter().collect(),
            Expr::Map(map) => (map.entries.$iter())
                .flat_map(|entry| match $($borrow)+ entry.expr {
                    EntryExpr::MapEntry(entry) => vec![$($borrow)+ entry.key, $($borrow)+ entry.value],
                    EntryExpr::StructField(field) => vec![$($borrow)+ field.value],
                })
                .collect(),
            Expr::Comprehension(comprehension) => {
                vec![
                    $($borrow)+ comprehension.iter_range,
                    $($borrow)+ comprehension.accu_init,
                    $($borrow)+ comprehension.loop_cond,
                    $($borrow)+ comprehension.loop_step,
                    $($borrow)+ comprehension.result,
                ]
            }
            _ => Vec::new(),
        }
    };
}

pub fn operands(expression: &IdedExpr) -> Vec<&IdedExpr> {
    operands!(expression, iter, &)
}

/// Changes the operands of an expression, and then the expression.
pub fn rewrite(expression: &mut IdedExpr, change: &impl Fn(&mut IdedExpr)) {
    let inner: Vec<&mut IdedExpr> = operands!(expression, iter_mut, &mut);
    for operand in inner {
        rewrite(operand, change);
    }
    change(expression);
}
