//! The pipeline: inputs to units, units to hits, and hits to a report.

mod charts;
mod checker;
mod clusters;
mod comparison;
mod context;
mod counted;
mod exclusion;
mod finalize;
mod fix_proof;
mod fix_trial;
mod gaps;
mod given_crds;
mod hit;
mod inputs;
mod inventory;
mod merge;
mod navigation;
mod notes;
mod overlay;
mod pass;
#[cfg(test)]
mod prefilter_test;
mod raw_results;
mod relevance;
mod secrets;
mod selection;
mod severities;
mod silence;
mod stages;
mod summary;
mod texts;
mod unread;
mod unrecognised;
mod variables;

pub use checker::{Checker, check};
pub use comparison::{Snapshot, has_worsened, keep_findings, pair_findings};
pub use inputs::Texts;
pub use inventory::{Horizontal, Row, Vertical};
pub use merge::merge_reports;
pub use navigation::{Instance, Navigator};
pub use secrets::Secrets;
