//! Finds the ConfigMap, the Secret or the chart source that a HelmRelease names.
//!
//! This is asked while the units are still being planned, when it is not yet known which units are
//! variants of each other. So where the unit itself lacks the object, the nearest one in the
//! directory tree is taken.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use crate::config::Config;
use crate::deploy::units::{ClusterPaths, IndexScope, Unit, UnitKind, UnitObject, Workspace};
use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::yaml::Node;

const VALUE_KINDS: [&str; 2] = ["ConfigMap", "Secret"];

/// The kind and the name of an object.
type KindAndName<'a> = (&'a str, &'a str);

/// A reference within one unit. As its namespace, `None` stands for any, and the empty text for an
/// object that names none.
type NamespacedReference<'a> = (Option<&'a str>, KindAndName<'a>);

/// A reference with the configured cluster and the namespace in which it holds.
type PlacedReference<'a> = (Option<usize>, Option<&'a str>, KindAndName<'a>);

/// The positions of a unit's generators, by the name that they generate.
type GeneratorsByName = FxHashMap<String, Vec<usize>>;

pub struct References<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    clusters: ClusterPaths<'a>,
    /// The units that hold the HelmReleases.
    declaring: &'a [&'a Unit],
    in_declaring_units: OnceCell<Index<'a, NamespacedReference<'a>>>,
    chart_sources: OnceCell<Index<'a, PlacedReference<'a>>>,
    value_holders: OnceCell<Index<'a, PlacedReference<'a>>>,
    /// The answers of `agreed`, by the address and the length of a list of candidates. Thousands of
    /// releases can name one source.
    agreements: RefCell<FxHashMap<(usize, usize), bool>>,
    /// The generators of each unit, by the unit's address.
    generators: RefCell<FxHashMap<usize, GeneratorsByName>>,
}

impl<'a> References<'a> {
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        declaring: &'a [&'a Unit],
        config: &'a Config,
    ) -> Self {
        References {
            store,
            workspace,
            clusters: ClusterPaths::new(store, config),
            declaring,
            in_declaring_units: OnceCell::new(),
            chart_sources: OnceCell::new(),
            value_holders: OnceCell::new(),
            agreements: RefCell::default(),
            generators: RefCell::default(),
        }
    }

    /// Finds the object in `unit`, or else in that unit's cluster. `namespace` is `None` if the
    /// object that names it has none.
    pub fn find(
        &self,
        unit: &Unit,
        namespace: Option<&str>,
        kind: &str,
        name: &str,
    ) -> Option<Object> {
        let own_units = self
            .in_declaring_units
            .get_or_init(|| self.index_declaring_units());
        let own_scope = Some(IndexScope::Unit(std::ptr::from_ref(unit).addr()));
        let in_own_unit = |namespace| own_units.get(own_scope, (namespace, (kind, name))).first();
        if let Some(found) = in_own_unit(namespace).or_else(|| in_own_unit(Some(""))) {
            return Some(found.object.clone());
        }
        // A chart source is a Flux object, so its unit is rendered already. Values may lie in any
        // unit.
        let is_values = VALUE_KINDS.contains(&kind);
        let index = if is_values {
            self.value_holders.get_or_init(|| self.index_values())
        } else {
            self.chart_sources.get_or_init(|| self.index_sources())
        };
        let in_cluster = |cluster| {
            let listed = |cluster, namespace| {
                index.get(
                    Some(IndexScope::Workspace),
                    (cluster, namespace, (kind, name)),
                )
            };
            let mut candidates = listed(cluster, namespace);
            // A source that names no namespace gets one from whatever applies it.
            if candidates.is_empty() && !is_values {
                candidates = listed(cluster, None);
            }
            // A unit can be in a cluster without being listed, and its source applied by hand.
            if candidates.is_empty() && !is_values && !unit.clusters.is_empty() {
                candidates = listed(None, namespace);
            }
            self.agreed(nearest(unit, candidates))
        };
        // A unit that several clusters share gets an object only if they all have the same one.
        let mut found = self.clusters_of(unit).into_iter().map(in_cluster);
        let first = found.next()??;
        found
            .all(|other| other.is_some_and(|other| says_the_same(first, other)))
            .then(|| first.clone())
    }

    /// Gives the entries of `configMapGenerator` or `secretGenerator` that make the object in
    /// `unit`, in the order in which they run.
    pub fn generators<'u>(&self, unit: &'u Unit, kind: &str, name: &str) -> Vec<&'u Node> {
        let all = unit.generators();
        let mut by_unit = self.generators.borrow_mut();
        let by_name = by_unit.entry(std::ptr::from_ref(unit).addr());
        let by_name = by_name.or_insert_with(|| generators_by_name(all));
        let key = format!("{kind}Generator");
        let positions = by_name.get(name).into_iter().flatten();
        positions
            .map(|&position| &all[position])
            .filter(|generator| generator.key.eq_ignore_ascii_case(&key))
            .collect()
    }

    /// Renders and gives the units that Flux or Argo CD deploys from one of these directories,
    /// apart from the declaring units.
    pub fn render_further_roots(&self, directories: &FxHashSet<&Path>) -> Vec<&'a Unit> {
        self.workspace.render_where(self.store, |unit| {
            matches!(unit.kind, UnitKind::GitOps(_))
                && !unit.mentions.contains(Mentions::GITOPS)
                && directories.contains(unit.directory.as_path())
        })
    }

    /// Gives the first of the candidates, if they all say the same.
    fn agreed<'o>(&self, candidates: &[UnitObject<'o>]) -> Option<&'o Object> {
        let (first, others) = candidates.split_first()?;
        let mut agreements = self.agreements.borrow_mut();
        let agree = agreements
            .entry((candidates.as_ptr().addr(), candidates.len()))
            .or_insert_with(|| {
                others
                    .iter()
                    .all(|other| says_the_same(first.object, other.object))
            });
        agree.then_some(first.object)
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

    fn index_declaring_units(&self) -> Index<'a, NamespacedReference<'a>> {
        let mut entries = Vec::new();
        for unit in self.declaring {
            for placed in UnitObject::all_in(unit).chain(UnitObject::deferred_in(unit, self.store))
            {
                if is_chart_source(placed.object) || holds_values(placed.object) {
                    let own = placed.object.namespace().unwrap_or_default();
                    for namespace in [Some(own), None] {
                        entries.push((placed.own_scope(), (namespace, placed.identity()), placed));
                    }
                }
            }
        }
        let mut index = Index::default();
        index.add(entries);
        index
    }

    fn index_sources(&self) -> Index<'a, PlacedReference<'a>> {
        let objects = self
            .declaring
            .iter()
            .flat_map(|unit| UnitObject::all_in(unit));
        self.index_by_place(objects.filter(|placed| is_chart_source(placed.object)))
    }

    fn index_values(&self) -> Index<'a, PlacedReference<'a>> {
        let units = self.workspace.render_where(self.store, |unit| {
            unit.is_deployed() && unit.release().is_none()
        });
        let objects = units.into_iter().flat_map(|unit| {
            UnitObject::all_in(unit).chain(UnitObject::deferred_in(unit, self.store))
        });
        self.index_by_place(objects.filter(|placed| holds_values(placed.object)))
    }

    fn index_by_place(
        &self,
        objects: impl Iterator<Item = UnitObject<'a>>,
    ) -> Index<'a, PlacedReference<'a>> {
        let mut entries = Vec::new();
        for placed in objects {
            for cluster in self.clusters_of(placed.unit) {
                let key = (cluster, placed.object.namespace(), placed.identity());
                entries.push((IndexScope::Workspace, key, placed));
            }
        }
        let mut index = Index::default();
        index.add(entries);
        index
    }
}

fn generators_by_name(generators: &[Node]) -> GeneratorsByName {
    let mut by_name = GeneratorsByName::default();
    for (position, generator) in generators.iter().enumerate() {
        if let Some(name) = generator.str_at("name") {
            by_name.entry(name.into()).or_default().push(position);
        }
    }
    by_name
}

fn is_chart_source(object: &Object) -> bool {
    object.group() == "source.toolkit.fluxcd.io"
}

fn holds_values(object: &Object) -> bool {
    VALUE_KINDS.contains(&object.kind_name())
}

/// Tells whether it makes no difference which of the two objects a reference means. The place is
/// no proof of that, since overlays can patch one text in different ways.
fn says_the_same(one: &Object, other: &Object) -> bool {
    let paths: &[&str] = match one.kind_name() {
        "HelmChart" => &["spec"],
        _ if is_chart_source(one) => &["spec.url", "spec.ref"],
        _ => &["data", "stringData"],
    };
    let content = |object: &Object, path: &str| object.node.at(path).map(Node::to_json);
    paths
        .iter()
        .all(|path| content(one, path) == content(other, path))
}

/// Gives the candidates in the smallest directory around `own` that has any. So with a folder for
/// each cluster, each gets its own. `candidates` are sorted by the directories of their units.
fn nearest<'l, 'o>(own: &Unit, candidates: &'l [UnitObject<'o>]) -> &'l [UnitObject<'o>] {
    for directory in own.directory.ancestors() {
        let start =
            candidates.partition_point(|placed| placed.unit.directory.as_path() < directory);
        let rest = &candidates[start..];
        let count = rest.partition_point(|placed| placed.unit.directory.starts_with(directory));
        if count > 0 {
            return &rest[..count];
        }
    }
    &[]
}
