//! Answers which objects are deployed together with a given one.
//!
//! Every search goes through one [`index::Index`], and `neighbourhood.rs` says what "together"
//! means. The rules ask with [`ObjectLookup`], the editor with [`Nearby`], and the planning of
//! releases with [`References`]. These three differ in how much of the workspace they need to
//! render.

mod bounds;
mod cluster_objects;
mod custom_kinds;
mod deployed_crds;
mod filling;
mod index;
mod keys;
mod kind_holders;
mod name_uses;
mod nearby;
mod needs;
mod neighbourhood;
mod object_lookup;
mod partition;
mod references;
mod samples;
mod spelling;
mod value_holders;
mod variants;
mod vicinity;

pub use bounds::{CutSearch, Search};
pub use cluster_objects::{ClusterObjects, Namesake, Wanted};
pub use deployed_crds::{DeployedCrd, DeployedCrds, GroupAndKind};
pub use keys::is_custom_resource;
pub use kind_holders::KindHolders;
pub use nearby::{Nearby, Sought};
pub use object_lookup::ObjectLookup;
pub use references::References;
pub use samples::is_folder_of_samples;
pub use variants::Variants;
pub use vicinity::Vicinity;
