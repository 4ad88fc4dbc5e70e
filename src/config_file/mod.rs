//! Turns `.vpalint.yaml` and the command line into the settings of a run.

mod assign;
mod clusters;
mod options;
mod settings;
mod values;

pub use options::Options;
pub use settings::Settings;
