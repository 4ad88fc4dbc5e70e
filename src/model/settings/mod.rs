//! Describes the cluster: the versions, flags and feature gates that its autoscalers run with.

mod cluster;
mod component;
mod feature;
mod flags;
mod install;
mod vpa_chart;

pub use cluster::{Cluster, NEWEST_VPA, OLDEST_VPA, Setting};
pub use component::{Component, ComponentRole, Flag, is_switch};
pub use feature::{Feature, GATES, Gate, SCALE_TO_ZERO_GATE, gates_of, parse_gates};
pub use flags::{flag_added_in, flags_of};
pub use install::Install;
pub use vpa_chart::{VpaChart, VpaRelease};
