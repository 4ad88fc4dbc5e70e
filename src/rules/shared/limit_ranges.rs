//! Works out the requests and limits that a container has once a LimitRange has filled in its
//! defaults. The VPA's webhook and its updater see the pod only after that.

use crate::deploy::{Search, UnitObject};
use crate::model::{Container, container_limits};
use crate::rules::prelude::*;

/// The `Container` entries of the LimitRanges that are certain to apply to a VPA's target.
pub struct LimitRanges<'a> {
    pub entries: Vec<&'a Node>,
}

impl<'a> LimitRanges<'a> {
    pub fn of(neighbours: &Neighbours<'a>) -> Self {
        let placed = neighbours.placed;
        let is_certain = |limit_range: &UnitObject| {
            let namespace = limit_range.object.namespace();
            !limit_range.object.uncertain
                && namespace == placed.object.namespace()
                && (namespace.is_some() || limit_range.is_in_unit_of(&placed))
        };
        let lookup = neighbours.lookup;
        let ranges = lookup.of_kind(placed, Kind::LimitRange, is_certain);
        let entries = lookup
            .bounded(placed, Search::Constraints, ranges)
            .flat_map(|limit_range| container_limits(limit_range.object))
            .collect();
        LimitRanges { entries }
    }

    /// Gives the container's limit, or else the default. The API server takes an entry's `max` for
    /// its default if it states none.
    pub fn limit(&self, container: Container<'a>, resource: Resource) -> Option<&'a Node> {
        container
            .limit(resource)
            .or_else(|| self.default_from(&["default", "max"], resource))
    }

    /// Gives the request and the limit in thousandths, if both are known and positive.
    pub fn request_and_limit(
        &self,
        container: Container<'a>,
        resource: Resource,
    ) -> Option<(i128, i128)> {
        let request = container
            .request(resource)
            .or_else(|| self.default_from(&["defaultRequest", "default", "max"], resource));
        let millis =
            |node: Option<&Node>| Quantity::of(node?)?.millis().filter(|&millis| millis > 0);
        millis(request).zip(millis(self.limit(container, resource)))
    }

    /// Gives the value of the first of `fields` that an entry has. If several LimitRanges have one,
    /// it is not defined which applies, so none is used.
    fn default_from(&self, fields: &[&str], resource: Resource) -> Option<&'a Node> {
        let mut values = self.entries.iter().filter_map(|&entry| {
            fields
                .iter()
                .find_map(|field| entry.get(field)?.get(resource.name()))
        });
        values.next().filter(|_| values.next().is_none())
    }
}
