//! Formats and parses times as Go's `time` package does.
//!
//! A layout is the time `Mon Jan 2 15:04:05 MST 2006`, written as the result should look.

mod format;
mod layout;
mod parse;

pub use format::Time;
pub use parse::parse;
