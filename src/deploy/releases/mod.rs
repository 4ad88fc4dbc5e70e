//! Turns what the sources declare into the units of a workspace.

mod cache;
mod explore;
mod layout;
mod planning;

pub use planning::plan_workspace;
