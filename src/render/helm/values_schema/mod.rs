//! Validates a chart's values against its `values.schema.json`, as Helm does.
//!
//! The `jsonschema` crate judges only whether the schema itself is sound. It answers yes or no, and
//! values need a third answer: where one is unknown, `not`, `oneOf` and `if` must stay undecided.

mod assertions;
mod chart_value;
mod dialect;
mod formats;
mod references;
mod schema;
mod validator;

pub use chart_value::{ChartValue, Content};
pub use schema::{SchemaError, ValuesSchema};
pub use validator::{SchemaGap, Violation, validate};
