//! Finds and compiles schemas, and validates objects against them as the API server does.

pub mod admitted;
mod bundle;
mod cel_value;
mod compiled;
mod dialect;
mod embedded;
mod fault;
mod fetched;
mod formats;
mod found;
pub mod generate;
mod hint;
mod history;
mod instance;
mod keywords;
mod location;
mod modeline;
mod pins;
mod references;
mod registry;
mod release_faults;
mod scale;
mod served;
mod shape;
mod structure;
mod translate;
mod validations;

pub use bundle::{bundled_versions, is_native};
pub use compiled::Schema;
pub use fault::{Fault, Hint, MOST_FAULTS, Problem, ReleaseCause, ReleaseScope};
pub use references::load_with as load_with_references;
#[cfg(test)]
pub use registry::newest_bundled;
pub use registry::{Lookup, Schemas};
pub use served::{KindMistake, current_version, kind_mistake, removed_in};
