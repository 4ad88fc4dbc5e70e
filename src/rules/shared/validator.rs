//! The helpers with which rules repeat the validation of the API server and of admission webhooks.
//!
//! A rule creates a [`Validator`], which collects its findings and records who refuses the object.
//! The rule can then read the object in two ways:
//!
//! - As YAML nodes, where an absent field is `None`: `validator.within(spec.get("port"), PORTS)`.
//! - As [`Field`]s, where an absent field has Go's zero value: `spec.get("port").within(PORTS)`.
//!   [`Validator::check_fields`] gives this view, which the checks of the built-in kinds use.
//!
//! Both ways test values with the functions in `constraints.rs`, and both are quiet on a value
//! that vpalint does not know.

mod constraints;
mod field;
mod field_checks;
mod field_releases;
mod field_reports;
mod node_checks;
mod reports;

pub use constraints::{Syntax, syntax};
pub use field::Field;
pub use field_checks::{distinct, distinct_by};
pub use reports::Validator;
