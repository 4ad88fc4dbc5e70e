//! Go's `text/template` with Helm's and Sprig's functions. Every piece of output keeps its source.

mod execute;
mod failure;
mod functions;
mod heap;
mod parse;
mod print;
mod text;
mod value;
mod yaml_reader;
mod yaml_writer;

pub use execute::{Definition, Executor};
pub use failure::{Failure, FailureKind, Outcome};
pub use functions::version::{parse as parse_version, satisfies};
pub use functions::{ChartFile, Host};
pub use heap::Heap;
pub use parse::{Parsed, action_span};
pub use print::{JsonStyle, to_json};
pub use text::{Origin, Text, UNKNOWN_MARK};
pub use value::{Data, Map, Object, Value};
pub use yaml_reader::{Documents, ValueOrigin, from_node};
