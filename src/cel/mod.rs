//! Evaluates the Common Expression Language (CEL), with the functions that Kubernetes adds.

mod ast;
mod budget;
mod library;
mod network;
mod opaque;
mod quantity;
mod rule;
mod syntax;
mod usage;

pub use budget::refill as refill_budget;
pub use rule::{Objection, Rule};
pub use syntax::{RESERVED, compile, escape, free_names, static_error};
pub use usage::{fields_read, newest_addition};
