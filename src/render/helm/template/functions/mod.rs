//! Implements the template functions of Go, Sprig and Helm, with a file for each family.
//!
//! None of them reads the environment, the network or a file outside the chart.

mod call;
mod comparisons;
mod conditions;
mod dates;
mod decimals;
mod dicts;
mod encoding;
mod files;
mod formats;
mod function;
mod layout;
mod letter_case;
mod lists;
mod merge;
mod methods;
mod numbers;
mod passwords;
mod paths;
mod patterns;
mod set;
mod strings;
mod tools;
mod types;
mod urls;
pub mod version;

pub use call::{Call, ChartFile, Host, Observations, Switch, Written};
pub use files::file_entries;
pub use function::{Function, Parameter};
pub use methods::{is_method, method};
pub use set::FunctionSet;
