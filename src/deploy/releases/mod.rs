//! Turns what the sources declare into the units of a workspace.

mod cache;
mod clusters;
mod explore;
mod layout;
mod planning;

pub use planning::plan_workspace;
