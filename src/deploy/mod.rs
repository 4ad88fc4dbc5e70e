//! What is deployed where, and what is deployed together.

mod application_set;
mod applier;
mod argo;
mod argo_release;
mod chart_finder;
mod charts;
mod cluster_paths;
mod destination;
mod evidence;
mod file_tree;
mod flux;
mod flux_release;
mod gitops;
mod gitops_source;
mod index;
mod installs;
mod keda_installs;
mod linkerd;
mod lookup;
mod nearby;
mod object_finder;
mod plan;
mod release;
mod scan;
mod unit;
mod unit_object;
mod variants;
mod workspace;

pub use applier::{Applier, ReplicaDrift};
pub use cluster_paths::ClusterPaths;
pub use file_tree::FileTree;
pub use lookup::ObjectLookup;
pub use nearby::{Nearby, Sought};
pub use unit::{Unit, UnitKind};
pub use unit_object::UnitObject;
pub use workspace::Workspace;
