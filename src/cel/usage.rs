//! Finds what an expression uses: the fields of a variable, and functions that older API servers
//! lack.

use super::expression::{Expression, MacroKind};
use super::library::{self, LISTS_RELEASE};
use crate::model::Releases;

/// The first release whose new expressions may use a macro with two variables.
const TWO_VARIABLES_RELEASE: u32 = 33;

/// A function that not every supported release has.
pub struct Addition {
    pub function: String,
    pub minor: u32,
}

/// Gives the function in the expression that Kubernetes added last.
pub fn newest_addition(expression: &Expression) -> Option<Addition> {
    let inner = expression
        .operands()
        .into_iter()
        .filter_map(newest_addition);
    inner
        .chain(own_addition(expression))
        .max_by_key(|addition| addition.minor)
}

fn own_addition(expression: &Expression) -> Option<Addition> {
    let (function, minor) = match expression {
        Expression::Call { function, .. } => (function.clone(), library::first_release(function)?),
        Expression::Macro(call) if call.kind == MacroKind::SortBy => {
            (call.name.clone(), LISTS_RELEASE)
        }
        Expression::Macro(call) if call.variables.len() == 2 => (
            format!("{}(key, value, ...)", call.name),
            TWO_VARIABLES_RELEASE,
        ),
        _ => return None,
    };
    (minor > Releases::KNOWN.first).then_some(Addition { function, minor })
}

/// Gives a function in the expression that no known release has.
pub fn unknown_function(expression: &Expression) -> Option<&str> {
    match expression {
        Expression::Call { function, .. } if library::first_release(function).is_none() => {
            Some(function)
        }
        Expression::Macro(call) if call.kind == MacroKind::Bind => Some(&call.name),
        _ => expression.operands().into_iter().find_map(unknown_function),
    }
}

/// Gives each field that the expression selects from a variable, as `most` in `variables.most`.
pub fn fields_read<'a>(expression: &'a Expression, variable: &str) -> Vec<&'a str> {
    if let Some((Expression::Name(name), field)) = expression.as_field()
        && &**name == variable
    {
        return vec![field];
    }
    let operands = expression.operands().into_iter();
    operands
        .flat_map(|operand| fields_read(operand, variable))
        .collect()
}
