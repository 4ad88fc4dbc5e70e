//! Turns what the sources declare into the units of a workspace.

mod cache;
mod clusters;
mod explore;
mod layout;
mod planning;
mod reuse;

pub use planning::{PlanningMemory, plan_with_memory, plan_workspace};
pub use reuse::has_same_values;
