//! Works out which value of which chart the cursor is on, and what the chart says about it.

mod action;
mod declaration;
mod manual;
mod reference;
mod value;

pub use action::open_action;
pub use manual::Manual;
pub use value::{Usage, ValueAtCursor, named_in_templates};
