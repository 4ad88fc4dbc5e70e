//! Works out which value of which chart the cursor is on, and what the chart says about it.

mod manual;
mod reference;
mod value;

pub use manual::Manual;
pub use reference::open_action;
pub use value::ValueAtCursor;
