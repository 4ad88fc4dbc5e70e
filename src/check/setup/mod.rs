//! Prepares a run: resolves the config, reads the inputs, and selects the units to check.

mod clusters;
mod context;
mod exclusion;
mod given_crds;
mod given_policies;
mod inputs;
mod reach;
mod selection;
mod severities;
mod values_folder;

pub use clusters::{Clusters, Focus};
pub use context::Context;
pub use inputs::{InputView, LoadedInput, Loader, TextOverrides};
pub use selection::Selection;
