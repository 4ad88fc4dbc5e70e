//! Turns files into objects, and decides which of them are meant for a cluster.
//!
//! Most files of a repository have nothing to do with autoscaling, so a file is parsed only when
//! something asks for it.

mod abridge;
pub mod declarations;
mod evidence;
mod file_tree;
mod headers;
mod mentions;
mod scope;
pub mod secret_text;
pub mod stand_in;
mod store;
mod template;
mod test_definitions;

pub use evidence::{Evidence, PassedOver, Proof};
pub use file_tree::{FileTree, Folder};
pub use headers::Headers;
pub use mentions::Mentions;
pub use scope::{CheckScope, Placement, ValidationLevel, templated_autoscalers};
pub use secret_text::for_each_scalar;
pub use store::{Detail, File, Store};
