//! Walks over an expression's tree.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};

macro_rules! operands {
    ($expression:expr, $iter:ident, $($borrow:tt)+) => {
        match $($borrow)+ $expression.expr {
            Expr::Call(call) => call.target.$iter().map(|it| $($borrow)+ **it).chain(call.args.$iter()).collect(),
            Expr::Select(select) => vec![$($borrow)+ *select.operand],
            Expr::List(list) => list.elements.$iter().collect(),
            Expr::Map(map) => (map.entries.$iter())
                .flat_map(|entry| match $($borrow)+ entry.expr {
                    EntryExpr::MapEntry(entry) => vec![$($borrow)+ entry.key, $($borrow)+ entry.value],
                    EntryExpr::StructField(field) => vec![$($borrow)+ field.value],
                })
                .collect(),
            Expr::Comprehension(it) => {
                vec![$($borrow)+ it.iter_range, $($borrow)+ it.accu_init, $($borrow)+ it.loop_cond, $($borrow)+ it.loop_step, $($borrow)+ it.result]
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
    inner
        .into_iter()
        .for_each(|operand| rewrite(operand, change));
    change(expression);
}
