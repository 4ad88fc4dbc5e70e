//! Tries each fix in memory, and withholds those that would change more than they should.

mod changes;
mod edits;
mod intent;
pub mod proof;
mod trial;

pub use changes::{add_differences, stops_helm};
pub use edits::Links;
pub use trial::Harm;
