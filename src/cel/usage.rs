//! Finds what an expression uses: the fields of a variable, and functions that older API servers
//! lack.

use cel::IdedExpr;
use cel::common::ast::Expr;

use super::ast::operands;

/// Functions by the minor number of the first Kubernetes release that takes them in a new
/// expression. That is one release after their library was added, so that a cluster can roll back.
/// A function that only the result of one of these has needs no row.
const ADDED_IN: &[(u32, &[&str])] = &[
    (30, &["sets.contains", "sets.equivalent", "sets.intersects"]),
    (31, &["ip", "isIP", "cidr", "isCIDR", "isCanonical"]),
    (
        32,
        &["validate", "format.named", "fieldSelector", "labelSelector"],
    ),
    (33, &["transformList", "transformMap", "transformMapEntry"]),
    (34, &["semver", "isSemver"]),
    (
        35,
        &[
            "distinct",
            "flatten",
            "reverse",
            "slice",
            "sort",
            "sortBy",
            "lists.range",
        ],
    ),
];
/// The first release in which `all` and `exists` take an index or a key beside the value.
const TWO_VARIABLES: u32 = 33;

/// A function that not every supported release has.
pub struct Addition {
    pub function: String,
    pub minor: u32,
}

/// Gives the function in the expression that Kubernetes added last.
pub fn newest_addition(expression: &IdedExpr) -> Option<Addition> {
    operands(expression)
        .into_iter()
        .filter_map(newest_addition)
        .chain(own_addition(expression))
        .max_by_key(|addition| addition.minor)
}

fn own_addition(expression: &IdedExpr) -> Option<Addition> {
    let Expr::Call(call) = &expression.expr else {
        return None;
    };
    let name = call.func_name.as_str();
    if matches!(name, "all" | "exists" | "existsOne" | "exists_one") && call.args.len() == 3 {
        return Some(Addition {
            function: format!("{name}(key, value, test)"),
            minor: TWO_VARIABLES,
        });
    }
    let qualified = match call.target.as_ref().map(|target| &target.expr) {
        Some(Expr::Ident(namespace)) => format!("{namespace}.{name}"),
        _ => String::new(),
    };
    for &(minor, functions) in ADDED_IN {
        if let Some(function) = functions
            .iter()
            .find(|function| **function == name || **function == qualified)
        {
            let function = function.to_string();
            return Some(Addition { function, minor });
        }
    }
    None
}

/// Gives each field that the expression selects from a variable, as `most` in `variables.most`.
pub fn fields_read<'a>(expression: &'a IdedExpr, variable: &str) -> Vec<&'a str> {
    if let Expr::Select(select) = &expression.expr
        && matches!(&select.operand.expr, Expr::Ident(name) if name == variable)
    {
        return vec![&select.field];
    }
    operands(expression)
        .into_iter()
        .flat_map(|operand| fields_read(operand, variable))
        .collect()
}
