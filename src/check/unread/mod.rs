//! Reports what vpalint could not read, so that a pass means that everything was checked.

pub mod answers;
mod fetchable;
pub mod gaps;
mod operators;
mod relevance;
pub mod unrecognised;
