//! Decides which hits are silenced, and which are only counted.

mod counted;
mod silence;

pub use counted::are_only_counted;
pub use silence::{ANNOTATION, Silences};
