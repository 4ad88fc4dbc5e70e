//! Works out what a repository deploys, and which objects end up in one cluster.
//!
//! Each folder imports only those before it: `units`, `lookup`, `sources`, `releases`, `installs`.

mod installs;
mod lookup;
mod releases;
mod sources;
mod units;

pub use installs::{
    AddOns, ReplicaDrift, files_enabling_scale_to_zero, keda_installs, vpa_installs,
};
pub use lookup::{
    ClusterObjects, CutSearch, DeployedCrd, DeployedCrds, GroupAndKind, KindHolders, Namesake,
    Nearby, ObjectLookup, Search, Sought, Vicinity, Wanted, is_custom_resource,
    is_folder_of_samples,
};
pub use releases::{PlanningMemory, has_same_values, plan_with_memory, plan_workspace};
pub use sources::is_read_by_source;
pub use units::{
    Applier, ClusterPaths, DeployedRelease, ObjectId, Unit, UnitInput, UnitKind, UnitObject,
    Workspace,
};
