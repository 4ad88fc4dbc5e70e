//! Tells whether a unit may hold more than vpalint could render.
//!
//! A rule that reports a missing object asks this first, because the object may be in the part that
//! is out of sight.

use super::unit::Unit;
use crate::load::Store;
use crate::render::{Cause, Unrendered};

impl Unit {
    /// Tells whether some part that was not rendered could hold any object at all.
    pub fn may_hide_objects(&self, store: &Store) -> bool {
        let mut deferred = self
            .rendered()
            .into_iter()
            .flat_map(|rendered| &rendered.deferred);
        self.unrendered().iter().any(Unrendered::hides_objects)
            || deferred.any(|&id| Unrendered::of_file(store.file(id)).is_some())
    }

    /// Tells whether such a part could hold a workload of this name. A missing dependency is not
    /// expected to make a workload that is named after its parent chart.
    pub fn may_hide_workload(&self, store: &Store, name: &str) -> bool {
        let is_named_after_chart = self.release().is_some_and(|deployed| {
            name.strip_prefix(&deployed.release.name)
                .and_then(|rest| rest.strip_prefix('-'))
                == Some(deployed.release.chart.name())
        });
        let mut hiding = self
            .unrendered()
            .iter()
            .filter(|unrendered| unrendered.hides_objects());
        self.may_hide_objects(store)
            && !(is_named_after_chart
                && hiding.all(|unrendered| {
                    matches!(unrendered.cause, Cause::Dependency | Cause::UnknownSubchart)
                }))
    }

    /// Tells whether a chart was rendered without some values or a dependency, which explains why
    /// its output has unknown parts.
    pub fn lacks_values_or_dependency(&self) -> bool {
        self.releases()
            .iter()
            .any(|rendered| rendered.release.has_hidden_values())
            || self
                .unrendered()
                .iter()
                .any(|unrendered| unrendered.cause == Cause::Dependency)
    }
}
