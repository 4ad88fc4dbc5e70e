//! A LimitRange.

use super::object::Object;
use crate::yaml::Node;

/// The entries that apply to each container, or that might.
pub fn container_limits(limit_range: &Object) -> impl Iterator<Item = &Node> {
    limit_range
        .node
        .items_at("spec.limits")
        .iter()
        .filter(|entry| entry.unknown || entry.str_at("type") == Some("Container"))
}
