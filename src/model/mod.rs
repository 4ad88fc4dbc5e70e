//! Gives read-only views of Kubernetes objects, so that a rule needs to know no field paths.

pub mod argo_application;
mod autoscalers;
mod crd;
mod deprecations;
pub mod formats;
mod kinds;
mod limit_range;
pub mod names;
mod object;
mod quantity;
mod selector;
mod settings;
mod workload;

pub use autoscalers::HttpScaler;
pub use autoscalers::{
    Authentication, Bound, ContainerPolicy, Metric, Parameter, ParameterSource, Recommendation,
    Resource, Scaler, ScalerType, Supplier, Target, Trigger, UpdateMode, ValueType, Vpa,
    VpaCondition, VpaStatus, is_resource_trigger, newest_keda,
};
pub use crd::Crd;
pub use deprecations::deprecations_in;
pub use kinds::{
    ApiLifetime, BuiltIn, KNOWN_KINDS, Kind, KindRole, KnownKind, Releases, SERVED_APIS, Software,
    autoscaler_kinds, built_in_workloads, group_of, has_cluster_prefix, is_built_in_group,
    kinds_with_schemas, served_kinds, validated_kinds,
};
pub use limit_range::container_limits;
pub use names::{
    LABEL_SYNTAX, LETTERED_LABEL_SYNTAX, MOST_ANNOTATION_BYTES, SUBDOMAIN_SYNTAX, VALUE_SYNTAX,
    is_dns_label, is_dns_subdomain, is_label_value, is_lettered_label, is_name_prefix,
    is_path_segment, is_qualified_name,
};
pub use object::{Affix, Object};
pub use quantity::Quantity;
pub use selector::Selector;
pub use settings::{
    Cluster, Component, ComponentRole, Feature, Flag, GATES, Gate, Install, NEWEST_VPA, OLDEST_VPA,
    SCALE_TO_ZERO_GATE, Setting, VpaChart, VpaRelease, flag_added_in, flags_of, gates_of,
    is_switch, parse_gates,
};
pub use workload::{Container, Workload};
