//! Runs a parsed template.
//!
//! `executor` holds the state of a run, and each of the other files adds the methods for one part
//! of the template language.

mod blocks;
mod branches;
mod calls;
mod definition;
mod executor;
mod expressions;
mod guards;
mod items;
mod loops;
mod recursion;
mod scratch;
mod variables;

pub use definition::Definition;
pub use executor::Executor;
