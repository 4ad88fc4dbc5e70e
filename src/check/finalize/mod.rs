//! Turns the hits of all inputs into one report.

mod findings;
mod merge;
mod passwords;
mod secret_values;
mod secrets;
mod summary;

pub use findings::finalize_findings;
pub use merge::{merge_reports, recount};
pub use secrets::Secrets;
pub use summary::{status_for, summarize};
