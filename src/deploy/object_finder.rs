//! Finds the objects that a HelmRelease refers to, while the units are still being planned.

use std::cell::OnceCell;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::{ClusterPaths, Unit};
use crate::model::{Object, Store};

type ByKindAndName<'a, Scope> = FxHashMap<(Scope, &'a str, &'a str), Vec<(&'a Unit, &'a Object)>>;

/// Renders the units that a test takes, and gives them.
type RenderWhere<'a> = &'a dyn Fn(&dyn Fn(&Unit) -> bool) -> Vec<&'a Unit>;

pub struct ObjectFinder<'a> {
    store: &'a Store,
    render_where: RenderWhere<'a>,
    declaring: &'a [&'a Unit],
    by_unit: OnceCell<ByKindAndName<'a, usize>>,
    /// Among the units that are rendered already, and among all. The scope is a configured cluster and a namespace.
    by_namespace: [OnceCell<ByKindAndName<'a, (Option<usize>, Option<&'a str>)>>; 2],
    clusters: ClusterPaths<'a>,
}

impl<'a> ObjectFinder<'a> {
    pub fn new(
        store: &'a Store,
        render_where: RenderWhere<'a>,
        declaring: &'a [&'a Unit],
        clusters: &'a [Vec<PathBuf>],
    ) -> Self {
        ObjectFinder {
            store,
            render_where,
            declaring,
            by_unit: OnceCell::new(),
            by_namespace: Default::default(),
            clusters: ClusterPaths::new(store, clusters),
        }
    }

    /// The one in the unit of `from`, or else the one in its cluster and its namespace.
    pub fn find(&self, own: &Unit, from: &Object, kind: &str, name: &str) -> Option<Object> {
        let by_unit =
            self.by_unit.get_or_init(|| self.index(self.declaring, true, |unit, _| vec![unit.position]));
        let may_meet = |it: &&Object| it.namespace().zip(from.namespace()).is_none_or(|(a, b)| a == b);
        let in_unit = by_unit.get(&(own.position, kind, name)).into_iter().flatten();
        if let Some(found) = in_unit.map(|(_, object)| *object).find(may_meet) {
            return Some(found.clone());
        }
        // A source of a remote chart is of use only with `--chart-dir`, and its unit is rendered already.
        let is_values = matches!(kind, "ConfigMap" | "Secret");
        let by_namespace = self.by_namespace[usize::from(is_values)].get_or_init(|| {
            let is_wanted = |unit: &Unit| {
                unit.is_deployed() && unit.release().is_none() && (is_values || unit.is_rendered())
            };
            let scopes = |unit: &Unit, object: &'a Object| {
                self.clusters_of(unit).into_iter().map(|cluster| (cluster, object.namespace())).collect()
            };
            self.index(&(self.render_where)(&is_wanted), is_values, scopes)
        });
        let in_cluster =
            |cluster| nearest(own, by_namespace.get(&((cluster, from.namespace()), kind, name))?);
        // A unit that several clusters share gets an object only if they all have the same one.
        let mut found = self.clusters_of(own).into_iter().map(in_cluster);
        let first = found.next()??;
        found.all(|other| other.is_some_and(|it| it.origin() == first.origin())).then(|| first.clone())
    }

    /// `None` stands for the units that the config file puts in no cluster.
    fn clusters_of(&self, unit: &Unit) -> Vec<Option<usize>> {
        let clusters = self.clusters.clusters_of(unit);
        if clusters.is_empty() { vec![None] } else { clusters.into_iter().map(Some).collect() }
    }

    fn index<Scope: std::hash::Hash + Eq>(
        &self,
        units: &[&'a Unit],
        with_deferred: bool,
        scopes: impl Fn(&Unit, &'a Object) -> Vec<Scope>,
    ) -> ByKindAndName<'a, Scope> {
        let mut index = ByKindAndName::default();
        for &unit in units {
            let deferred = with_deferred.then(|| unit.deferred_objects(self.store));
            for object in unit.objects().iter().chain(deferred.into_iter().flatten()) {
                for scope in scopes(unit, object) {
                    index.entry((scope, object.kind_name(), object.name())).or_default().push((unit, object));
                }
            }
        }
        index
    }
}

/// The object in the smallest directory around `own` that has any, if there is only one. So with a folder for each
/// cluster, each gets its own. `candidates` are sorted by the directories of their units.
fn nearest<'a>(own: &Unit, candidates: &[(&Unit, &'a Object)]) -> Option<&'a Object> {
    let inside = own.directory.ancestors().find_map(|directory| {
        let rest =
            &candidates[candidates.partition_point(|(unit, _)| unit.directory.as_path() < directory)..];
        let inside = &rest[..rest.partition_point(|(unit, _)| unit.directory.starts_with(directory))];
        (!inside.is_empty()).then_some(inside)
    })?;
    let (_, first) = inside[0];
    inside.iter().all(|(_, other)| other.origin() == first.origin()).then_some(first)
}
