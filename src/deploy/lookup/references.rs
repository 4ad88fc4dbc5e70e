//! Finds the ConfigMap, the Secret or the chart source that a HelmRelease names.
//!
//! This is asked while the units are still being planned, when it is not yet known which units are
//! variants of each other. So where the unit itself lacks the object, the nearest one in the
//! directory tree is taken.

use std::cell::OnceCell;
use std::path::PathBuf;

use super::index::Index;
use crate::deploy::units::{ClusterPaths, IndexScope, Unit, UnitObject, Workspace};
use crate::load::Store;
use crate::model::Object;

/// The kind and the name of an object.
type KindAndName<'a> = (&'a str, &'a str);

/// A reference with the configured cluster and the namespace in which it holds.
type PlacedReference<'a> = (Option<usize>, Option<&'a str>, KindAndName<'a>);

pub struct References<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    clusters: ClusterPaths<'a>,
    /// The units that hold the HelmReleases.
    declaring: &'a [&'a Unit],
    in_declaring_units: OnceCell<Index<'a, KindAndName<'a>>>,
    in_rendered_units: OnceCell<Index<'a, PlacedReference<'a>>>,
    in_all_units: OnceCell<Index<'a, PlacedReference<'a>>>,
}

impl<'a> References<'a> {
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        declaring: &'a [&'a Unit],
        clusters: &'a [Vec<PathBuf>],
    ) -> Self {
        References {
            store,
            workspace,
            clusters: ClusterPaths::new(store, clusters),
            declaring,
            in_declaring_units: OnceCell::new(),
            in_rendered_units: OnceCell::new(),
            in_all_units: OnceCell::new(),
        }
    }

    /// Finds the object in the unit of the HelmRelease, or else in its cluster and its namespace.
    pub fn find(
        &self,
        unit: &Unit,
        helm_release: &Object,
        kind: &str,
        name: &str,
    ) -> Option<Object> {
        let from = UnitObject {
            object: helm_release,
            unit,
            order: 0,
        };
        let own_units = self
            .in_declaring_units
            .get_or_init(|| self.index_declaring_units());
        if let Some(found) = own_units.in_unit(from, (kind, name)).next() {
            return Some(found.object.clone());
        }
        // A chart source is a Flux object, so its unit is rendered already. Values may lie in any
        // unit.
        let index = match kind {
            "ConfigMap" | "Secret" => self.in_all_units.get_or_init(|| self.index_by_place(true)),
            _ => self
                .in_rendered_units
                .get_or_init(|| self.index_by_place(false)),
        };
        let in_cluster = |cluster| {
            nearest(
                unit,
                index.get(
                    Some(IndexScope::Workspace),
                    (cluster, helm_release.namespace(), (kind, name)),
                ),
            )
        };
        // A unit that several clusters share gets an object only if they all have the same one.
        let mut found = self.clusters_of(unit).into_iter().map(in_cluster);
        let first = found.next()??;
        found
            .all(|other| other.is_some_and(|other| other.origin() == first.origin()))
            .then(|| first.clone())
    }

    /// `None` stands for the units that the config file puts in no cluster.
    fn clusters_of(&self, unit: &Unit) -> Vec<Option<usize>> {
        let clusters = self.clusters.clusters_of(unit);
        if clusters.is_empty() {
            vec![None]
        } else {
            clusters.into_iter().map(Some).collect()
        }
    }

    fn index_declaring_units(&self) -> Index<'a, KindAndName<'a>> {
        let objects = self.declaring.iter().flat_map(|unit| {
            UnitObject::all_in(unit).chain(UnitObject::deferred_in(unit, self.store))
        });
        let mut index = Index::default();
        index.add(objects.map(|placed| (placed.own_scope(), placed.identity(), placed)));
        index
    }

    fn index_by_place(&self, reads_everything: bool) -> Index<'a, PlacedReference<'a>> {
        let units = self.workspace.render_where(self.store, |unit| {
            unit.is_deployed()
                && unit.release().is_none()
                && (reads_everything || unit.is_rendered())
        });
        let mut entries = Vec::new();
        for unit in units {
            let clusters = self.clusters_of(unit);
            let deferred = reads_everything.then(|| UnitObject::deferred_in(unit, self.store));
            for placed in UnitObject::all_in(unit).chain(deferred.into_iter().flatten()) {
                for &cluster in &clusters {
                    entries.push((
                        IndexScope::Workspace,
                        (cluster, placed.object.namespace(), placed.identity()),
                        placed,
                    ));
                }
            }
        }
        let mut index = Index::default();
        index.add(entries);
        index
    }
}

/// Gives the object in the smallest directory around `own` that has any, if there is only one. So
/// with a folder for each cluster, each gets its own. `candidates` are sorted by the directories of
/// their units.
fn nearest<'a>(own: &Unit, candidates: &[UnitObject<'a>]) -> Option<&'a Object> {
    let inside = own.directory.ancestors().find_map(|directory| {
        let rest = &candidates
            [candidates.partition_point(|placed| placed.unit.directory.as_path() < directory)..];
        let inside =
            &rest[..rest.partition_point(|placed| placed.unit.directory.starts_with(directory))];
        (!inside.is_empty()).then_some(inside)
    })?;
    let first = inside[0].object;
    inside
        .iter()
        .all(|other| other.object.origin() == first.origin())
        .then_some(first)
}
