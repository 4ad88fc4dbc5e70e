//! Finds objects that hold for a whole cluster, such as admission policies and Namespaces, from
//! whichever unit deploys them there.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kind_holders::KindHolders;
use super::neighbourhood::Neighbourhood;
use super::samples::is_sample_for;
use super::variants::Variants;
use crate::config::Config;
use crate::deploy::units::{IndexScope, Unit, UnitObject, Workspace};
use crate::load::Store;
use crate::model::{Crd, Object};
use crate::render::helm::ReleaseBasis;

/// What a search asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wanted<'a> {
    pub kind: &'a str,
    /// `None` finds the objects that name no namespace.
    pub namespace: Option<&'a str>,
    /// `None` finds objects of any name. A CRD goes by the kind that it defines.
    pub name: Option<&'a str>,
}

/// One of the objects of a name that may be in a cluster.
#[derive(Clone, Copy)]
pub struct Namesake<'a> {
    pub object: &'a Object,
    /// This is `None` for an object that the user says every cluster has.
    pub unit: Option<&'a Unit>,
}

pub struct ClusterObjects<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    /// The positions of the units that objects were added from.
    sources: BTreeSet<usize>,
    deployed: Neighbourhood<'a, Wanted<'a>>,
    given: FxHashMap<Wanted<'a>, Vec<&'a Object>>,
}

impl<'a> ClusterObjects<'a> {
    /// Starts with only the `given` objects, which every cluster has.
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        config: &'a Config,
        given: impl Iterator<Item = &'a Object>,
    ) -> Self {
        let mut by_search: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for object in given {
            for wanted in searches_for(object) {
                by_search.entry(wanted).or_default().push(object);
            }
        }
        ClusterObjects {
            store,
            workspace,
            sources: BTreeSet::new(),
            deployed: Neighbourhood::new(Variants::new(store, workspace, config)),
            given: by_search,
        }
    }

    /// Adds the objects of these kinds from the units for which `is_near` holds.
    /// Only the units with a file that names one of the kinds are rendered. It must not be called
    /// from a parallel loop.
    pub fn add(
        &mut self,
        kinds: &FxHashSet<&str>,
        holders: &KindHolders<'a>,
        is_near: impl Fn(&Unit) -> bool,
    ) {
        let store = self.store;
        let units = holders.of(kinds.iter().copied(), is_near);
        self.workspace.render_all(store, &units);
        self.sources.extend(units.iter().map(|unit| unit.position));
        let mut entries = Vec::new();
        for unit in units {
            for placed in UnitObject::all_in(unit).chain(UnitObject::deferred_in(unit, store)) {
                if !kinds.contains(placed.object.kind_name()) {
                    continue;
                }
                for wanted in searches_for(placed.object) {
                    entries.push((placed.own_scope(), wanted, placed));
                    if unit.is_deployed() {
                        entries.push((IndexScope::Workspace, wanted, placed));
                    }
                }
            }
        }
        self.deployed.index.add(entries);
    }

    /// Gives the wanted objects of every cluster.
    pub fn anywhere(&self, wanted: Wanted<'a>) -> Vec<&'a Object> {
        let mut objects = self.given.get(&wanted).cloned().unwrap_or_default();
        for &position in &self.sources {
            let unit = &self.workspace.units[position];
            let scope = IndexScope::Unit(std::ptr::from_ref(unit).addr());
            let found = self.deployed.index.get(Some(scope), wanted);
            objects.extend(found.iter().map(|placed| placed.object));
        }
        objects
    }

    /// Gives the wanted objects in the cluster of `from`, by name. A given object hides its
    /// namesakes, and so does one in the unit of `from`. If several are left, nothing tells which
    /// of them the cluster has.
    pub fn find(
        &self,
        from: UnitObject<'a>,
        wanted: Wanted<'a>,
    ) -> IndexMap<&'a str, Vec<Namesake<'a>>> {
        let deployed = |placed: UnitObject<'a>| Namesake {
            object: self.store.whole(placed.object),
            unit: Some(placed.unit),
        };
        let given = self.given.get(&wanted).into_iter().flatten();
        let own = self.deployed.index.get(Some(from.own_scope()), wanted);
        let shared = from.unit.is_deployed().then_some(IndexScope::Workspace);
        let others = self
            .deployed
            .candidates(from, shared, wanted)
            .filter(|other| !is_sample_for(other.unit, from.unit))
            .filter(|other| !is_alternative_to(other.unit, from))
            .filter(|other| self.deployed.meets_across_units(from, *other));
        let from_nearest: [Vec<Namesake>; 3] = [
            given
                .map(|&object| Namesake { object, unit: None })
                .collect(),
            own.iter().copied().map(deployed).collect(),
            others.map(deployed).collect(),
        ];
        let mut by_name: IndexMap<&str, Vec<Namesake>> = IndexMap::new();
        for namesakes in from_nearest {
            let nearer_count = by_name.len();
            for namesake in namesakes {
                let entry = by_name.entry(namesake.object.name());
                if entry.index() >= nearer_count {
                    entry.or_default().push(namesake);
                }
            }
        }
        by_name
    }
}

/// Tells whether `holder` is a guessed release with its own copy of a cluster-wide object. Helm
/// gives an object to one release only, so the two charts are alternatives, as two that ship the
/// same CRD are.
fn is_alternative_to(holder: &Unit, from: UnitObject) -> bool {
    let is_guess = holder
        .release()
        .is_some_and(|deployed| !matches!(deployed.release.basis, ReleaseBasis::Declared));
    let is_copy = |object: &Object| {
        object.name() == from.object.name() && object.kind_name() == from.object.kind_name()
    };
    is_guess && from.object.is_cluster_scoped() && holder.objects().iter().any(is_copy)
}

/// Gives the searches that find the object: one with its name, and one without.
fn searches_for(object: &Object) -> [Wanted<'_>; 2] {
    let name = Crd::of(object).map_or(object.name(), |crd| crd.kind());
    [Some(name), None].map(|name| Wanted {
        kind: object.kind_name(),
        namespace: object.namespace().filter(|_| !object.is_cluster_scoped()),
        name,
    })
}
