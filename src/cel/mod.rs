//! Evaluates the Common Expression Language (CEL), with the functions that Kubernetes adds.
//!
//! The `cel` crate only parses. The evaluation is our own, because it needs three things that the
//! crate lacks: values that are not known, Kubernetes' lists that compare as sets, and a record of
//! the field that decided the result.

mod amount;
mod collections;
mod document;
mod evaluator;
mod expression;
mod library;
mod loops;
mod names;
mod operators;
mod parse;
mod place;
mod rule;
mod static_check;
mod usage;
mod value;

pub use document::{document_value, has_unknown_keys, scalar_value};
pub use evaluator::{Evaluated, Evaluator};
pub use expression::{Expression, free_names};
pub use names::{escape, is_reserved};
pub use parse::compile;
pub use rule::{Objection, Rule};
pub use static_check::static_error;
pub use usage::{fields_read, newest_addition, unknown_function};
pub use value::{List, ListType, Map, Stop, Value};
