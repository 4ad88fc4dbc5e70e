//! Refuses a CEL expression in the Kubernetes releases that lack one of its functions.

use super::validator::Field;
use crate::cel::{Expression, newest_addition};

/// `expression` is what the text of `field` compiles to.
pub fn check_functions(field: Field, expression: &Expression) {
    if let Some(addition) = newest_addition(expression) {
        let minor = addition.minor;
        field.through(minor - 1).refuse(
            format!("the API server has no CEL function `{}`", addition.function),
            format!("do without it, or use Kubernetes 1.{minor} or later"),
        );
    }
}
