//! Formats and parses times as Go's `time` package does.
//!
//! A layout is the time `Mon Jan 2 15:04:05 MST 2006`, written as the result should look.

mod format;
mod layout;
mod parse;
mod zone;

pub use format::Time;
pub use parse::parse;
pub use zone::{is_time_zone, time_zone_names, zone_rule};
