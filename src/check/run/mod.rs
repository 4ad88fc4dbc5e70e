//! Runs the rules over the objects and the files of one input.

mod crd_choice;
mod fetched;
mod hidden_policies;
mod mutating_webhooks;
pub mod notes;
mod pass;
mod policies;
mod proposed;
mod record;
mod stages;
mod supplied_charts;
mod texts;

pub use pass::Pass;
