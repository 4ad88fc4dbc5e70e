//! Leaves out each object that a later source of the same Argo CD Application renders too, since
//! Argo CD applies only the last copy.

use rustc_hash::{FxHashMap, FxHashSet};

use super::applier::Applier;
use super::workspace::Workspace;
use crate::load::{CheckScope, Mentions, Store};
use crate::model::Object;
use crate::yaml::ContentKey;

impl Workspace {
    /// Keeps only the last copy of an object that several sources of one Application render.
    pub fn drop_replaced_objects(&mut self, store: &Store, scope: &CheckScope) {
        let mut applications = self.units_by_application();
        let is_checked = |position: &usize| {
            scope.validates_every_kind
                || self.units[*position]
                    .mentions
                    .intersects(Mentions::REPORTED | Mentions::WORKLOAD)
        };
        applications.retain(|units| units.len() > 1 && units.iter().any(is_checked));
        if applications.is_empty() {
            return;
        }
        let wanted: FxHashSet<usize> = applications.iter().flatten().copied().collect();
        self.render_where(store, |unit| wanted.contains(&unit.position));
        for mut positions in applications {
            positions.sort_by_key(|&position| self.units[position].source_position());
            let mut later = FxHashSet::default();
            for position in positions.into_iter().rev() {
                let Some(output) = self.units[position].output.get_mut() else {
                    continue;
                };
                let objects = &mut output.rendered.objects;
                objects.retain(|object| !later.contains(&identity(object)));
                let named = objects.iter().filter(|object| !object.name().is_empty());
                later.extend(named.map(identity));
            }
        }
    }

    /// Gives the positions of the units of each Application that has several sources.
    fn units_by_application(&self) -> Vec<Vec<usize>> {
        let mut applications: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for unit in &self.units {
            if unit.source_position().is_some()
                && let Some(Applier(application)) = Applier::of(unit)
            {
                // Overlays and ApplicationSets make several Applications of one text.
                let key = (application.origin(), ContentKey(application.node.clone()));
                applications.entry(key).or_default().push(unit.position);
            }
        }
        applications.into_values().collect()
    }
}

fn identity(object: &Object) -> [String; 4] {
    let namespace = object.namespace().unwrap_or_default();
    [object.group(), object.kind_name(), namespace, object.name()].map(String::from)
}
