//! Defines the unit: a set of objects that reaches a cluster in one piece, such as a kustomize root
//! or a Helm release.

mod applier;
mod cluster_paths;
mod destination;
mod gitops_root;
mod hidden;
mod later_sources;
mod readers;
mod release;
mod rendering;
mod scan;
mod unit;
mod unit_key;
mod unit_object;
mod workspace;

pub use applier::Applier;
pub use cluster_paths::ClusterPaths;
pub use gitops_root::{GitOpsRoot, RootKey, RootSettings};
pub use release::{DeployedRelease, ReleaseKey};
pub use scan::Scan;
pub use unit::{Unit, UnitInput, UnitKind};
pub use unit_key::UnitKey;
pub use unit_object::{IndexScope, ObjectId, UnitObject};
pub use workspace::Workspace;
