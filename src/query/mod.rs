//! Answers the questions other than a check: what scales what, what a unit renders, and what a
//! change made worse.

mod comparison;
mod inventory;
mod navigation;
mod rendered;

pub use comparison::{Snapshot, has_worsened, keep_findings, pair_findings};
pub use inventory::{Horizontal, InventoryRow, Vertical, inventory};
pub use navigation::{DocumentInstance, Navigator};
pub use rendered::rendered_units;
