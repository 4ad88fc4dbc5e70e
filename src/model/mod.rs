//! Read-only views that hide each kind's field paths.

mod chart;
mod cluster;
mod crd;
mod duration;
mod feature;
mod flags;
mod install;
mod kind;
mod limit_range;
pub mod names;
mod object;
mod quantity;
mod scaler;
mod selector;
mod target;
mod vpa;
mod workload;

pub use chart::{Chart, Release};
pub use cluster::{Cluster, NEWEST_VPA, OLDEST_VPA, Setting};
pub use crd::Crd;
pub use duration::parse_duration;
pub use feature::{Feature, SCALE_TO_ZERO_GATE, gates_of, parse_gates};
pub use flags::flags_of;
pub use install::{Component, Flag, Install, Role, parse_bool};
pub use kind::{BUILT_IN_WORKLOADS, Kind, VALIDATED, group_of, is_built_in_group, near_miss};
pub use limit_range::container_limits;
pub use object::Object;
pub use quantity::Quantity;
pub use scaler::{Metric, Scaler, is_resource_trigger};
pub use selector::Selector;
pub use target::Target;
pub use vpa::{Bound, Mode, Policy, Resource, Vpa};
pub use workload::{Container, Workload};
