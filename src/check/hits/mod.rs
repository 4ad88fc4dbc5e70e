//! Defines the hit: what one rule found in one unit, before silences and severities apply.

pub mod charts;
mod guessed;
mod hit;
pub mod overlay;
mod raw_results;
pub mod stand_ins;
pub mod variables;

pub use hit::{Hit, HitKey, checks, drop_duplicates, find_paths, keys_of};
pub use raw_results::{ObjectHits, RawResults};
