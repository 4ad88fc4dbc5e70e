//! Follows a shell script without running it, to find the arguments of each call of `helm`.
//!
//! Both sides of a condition that cannot be decided are followed. A variable in which they differ
//! is unknown afterwards.

mod commands;
mod conditions;
mod loops;
mod output;
mod parameters;
mod state;
mod statements;
mod words;

pub use state::{Context, Shell};
