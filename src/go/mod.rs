//! Repeats what Go's libraries do, where a verdict depends on it.
//!
//! Kubernetes, KEDA and Helm are written in Go. They accept a regular expression, a duration or a
//! schedule exactly when Go does, and Rust's libraries draw those lines elsewhere.

mod cron;
pub mod duration;
pub mod glob;
pub mod number;
mod pattern;
pub mod regexp;
mod syntax;
pub mod time;
pub mod unicode;
pub mod url;

pub use cron::{CRON_COLUMNS, CRON_NICKNAMES, is_cron_schedule};
pub use duration::parse_duration;
pub use pattern::GoPattern;
pub use syntax::{is_request_uri, parse_bool};
pub use time::is_time_zone;
