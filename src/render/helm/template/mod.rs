//! Implements Go's `text/template`, with the functions that Helm and Sprig add.
//!
//! Every piece of output remembers the template text or the value that it came from.

mod execute;
mod failure;
mod from_yaml;
mod functions;
mod go_types;
mod heap;
mod json_writer;
mod origins;
mod parse;
mod places;
mod print;
mod printf;
mod text;
mod toml_writer;
mod transfer;
mod unknown;
mod value;
mod yaml_reader;
mod yaml_scalar;
mod yaml_writer;

pub use execute::{Definition, Executor};
pub use failure::{Failure, FailureKind, Outcome, mistake};
pub use from_yaml::from_node;
pub use functions::version::{parse as parse_version, satisfies};
pub use functions::{Call, ChartFile, Function, FunctionSet, Host, Parameter};
pub use heap::Heap;
pub use json_writer::{JsonStyle, to_json};
pub use origins::{FieldId, ValueOrigin, ValueOrigins};
pub use parse::{Parsed, SyntaxError, action_span, tree};
pub use text::{Origin, Source, Text, TextBuilder, UNKNOWN_MARK};
pub use unknown::{marks_in, without_marks};
pub use value::{Data, IntType, Map, MapType, Object, Value};
pub use yaml_reader::Documents;
