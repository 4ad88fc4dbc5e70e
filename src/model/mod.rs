//! Read-only views that hide each kind's field paths.

mod abridge;
mod authentication;
mod built_in;
mod cluster;
mod component;
mod crd;
mod cron;
pub mod declarations;
mod feature;
mod flags;
mod go_pattern;
pub mod go_regex;
mod go_syntax;
mod install;
mod keda_scalers;
mod kind;
mod limit_range;
mod mentions;
pub mod names;
mod object;
mod quantity;
mod scaler;
mod scope;
pub mod secret_text;
mod selector;
mod stand_in;
mod store;
mod target;
mod template;
mod trigger;
mod vpa;
mod vpa_chart;
mod workload;

pub use authentication::Authentication;
pub use built_in::BuiltIn;
pub use cluster::{Cluster, KUBERNETES, NEWEST_VPA, OLDEST_VPA, Setting};
pub use component::{Component, Flag, Role, is_switch};
pub use crd::Crd;
pub use cron::{CRON_COLUMNS, is_cron_schedule, is_time_zone};
pub use feature::{Feature, GATES, Gate, SCALE_TO_ZERO_GATE, gates_of, parse_gates};
pub use flags::{flag_added_in, flags_of};
pub use go_pattern::GoPattern;
pub use go_syntax::{is_request_uri, parse_bool, parse_duration};
pub use install::Install;
pub use keda_scalers::{Parameter, ScalerType, ValueType, newest_keda};
pub use kind::{
    KNOWN_KINDS, Kind, KindRole, KnownKind, autoscaler_kinds, built_in_workloads, group_of,
    is_built_in_group, kinds_with_schemas,
};
pub use limit_range::container_limits;
pub use mentions::Mentions;
pub use object::Object;
pub use quantity::Quantity;
pub use scaler::{Metric, Scaler, is_resource_trigger};
pub use scope::{CheckScope, Placement, ValidationLevel, templated_autoscalers};
pub use selector::Selector;
pub use store::{Detail, File, Store};
pub use target::Target;
pub use trigger::Trigger;
pub use vpa::{Bound, Mode, Policy, Resource, Vpa};
pub use vpa_chart::{VpaChart, VpaRelease};
pub use workload::{Container, Workload};
