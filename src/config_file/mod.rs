//! `.vpalint.yaml` and the command line, to settings.

mod assign;
mod options;
mod settings;
mod values;

pub use options::Options;
pub use settings::Settings;
