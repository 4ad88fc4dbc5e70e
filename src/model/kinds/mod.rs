//! Lists the kinds that vpalint knows, and the Kubernetes releases that serve each API.

mod api_lifetime;
mod built_in;
mod kind;
mod releases;
mod scope;

pub use api_lifetime::{ApiLifetime, SERVED_APIS, Software, served_kinds};
pub use built_in::BuiltIn;
pub use kind::{
    KNOWN_KINDS, Kind, KindRole, KnownKind, autoscaler_kinds, built_in_workloads, group_of,
    is_built_in_group, kinds_with_schemas, misspelt_kind, validated_kinds,
};
pub use releases::Releases;
pub use scope::{has_cluster_prefix, is_cluster_scoped};
