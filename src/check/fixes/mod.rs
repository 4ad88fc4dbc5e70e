//! Tries each fix in memory, and withholds those that would change more than they should.

mod changes;
mod edits;
mod intent;
pub mod proof;
mod trial;
