//! Implements `--upgrade-to`: checks the inputs under today's releases and under the given ones, so
//! that only what the upgrade brings is reported.

mod notes;
mod plan;
mod targets;

pub use plan::{Upgrade, widen};
pub use targets::Targets;
