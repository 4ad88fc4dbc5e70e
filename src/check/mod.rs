//! Runs a check: inputs become units, the rules turn units into hits, and hits become a report.
//!
//! `checker.rs` drives the steps. Each folder imports only from the folders before it in this
//! order: `setup`, `hits`, `unread`, `adjust`, `run`, `fixes`, `finalize`.

mod adjust;
mod checker;
mod finalize;
mod fixes;
mod given_policies;
mod hits;
#[cfg(test)]
mod narrowing_test;
#[cfg(test)]
mod prefilter_test;
mod run;
mod setup;
mod unread;
mod wanted;

pub use adjust::ANNOTATION as SILENCE_ANNOTATION;
pub use checker::{Checker, check};
pub use finalize::{Secrets, merge_reports, recount, status_for};
pub use fixes::{Harm, Links, add_differences, stops_helm};
pub use run::{Pass, notes};
pub use setup::{Clusters, Context, TextOverrides};
