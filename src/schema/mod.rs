//! Finds and compiles schemas, and validates as the API server does.

mod bundle;
pub mod cel;
mod compiled;
mod embedded;
mod fault;
mod formats;
pub mod generate;
pub mod go_regex;
mod hint;
mod instance;
mod keywords;
mod location;
mod references;
mod registry;
mod shape;
mod structure;
mod translate;

pub use bundle::{KUBERNETES, bundled_versions, is_native};
pub use compiled::Schema;
pub use fault::{Fault, Hint, Problem};
pub use registry::{Lookup, Schemas};
