//! Tries each fix in memory, and withholds those that would change more than they should.

pub mod proof;
mod trial;
