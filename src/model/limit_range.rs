//! Reads the fields of a LimitRange.

use super::object::Object;
use crate::yaml::Node;

/// Gives the entries of `spec.limits` that apply to each container. An unknown entry is included,
/// because it might.
pub fn container_limits(limit_range: &Object) -> impl Iterator<Item = &Node> {
    limit_range
        .node
        .items_at("spec.limits")
        .iter()
        .filter(|entry| entry.unknown || entry.str_at("type") == Some("Container"))
}
