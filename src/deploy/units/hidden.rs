//! Tells whether a unit may hold more than vpalint could render.
//!
//! A rule that reports a missing object asks this first, because the object may be in the part that is out of sight.

use super::unit::Unit;
use crate::load::Store;
use crate::render::{Cause, Unrendered};

impl Unit {
    /// Whether something that was not rendered may stand for any object of the unit.
    pub fn may_hide_objects(&self, store: &Store) -> bool {
        let mut deferred = self.rendered().into_iter().flat_map(|it| &it.deferred);
        self.unrendered().iter().any(Unrendered::hides_objects)
            || deferred.any(|&id| Unrendered::of_file(store.file(id)).is_some())
    }

    /// Like `may_hide_objects`, for one name. A missing dependency makes nothing that is named after its parent.
    pub fn may_hide_workload(&self, store: &Store, name: &str) -> bool {
        let is_named_after_chart = self.release().is_some_and(|it| {
            name.strip_prefix(&it.release.name)
                .and_then(|it| it.strip_prefix('-'))
                == Some(it.release.chart.name())
        });
        let mut hiding = self.unrendered().iter().filter(|it| it.hides_objects());
        self.may_hide_objects(store)
            && !(is_named_after_chart
                && hiding.all(|it| matches!(it.cause, Cause::Dependency | Cause::UnknownSubchart)))
    }

    /// Whether a chart was rendered without some values or a dependency, which explains what it leaves unknown.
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
