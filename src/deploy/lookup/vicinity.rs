//! Tells which releases can have an object in the same cluster and namespace as some given objects.
//!
//! A check of named files renders no other release unless it can. The tests go from cheap to dear:
//! the release's declaration, the words of its files, and a preview of a few of its templates.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::spelling::Spelling;
use crate::deploy::units::{IndexScope, Unit, UnitObject, Workspace};
use crate::load::Store;
use crate::model::Object;

/// Past this many pairs of a namespace and a cluster, every release counts as near. Comparing each
/// with all of them would take quadratic time.
const MOST_PLACES: usize = 128;

pub struct Vicinity<'a> {
    store: &'a Store,
    /// This is `None` if the objects are in too many places.
    namespaces: Option<Vec<Namespace<'a>>>,
}

struct Namespace<'a> {
    name: Option<&'a str>,
    spelling: Spelling,
    /// One unit for each cluster in which the objects are in this namespace.
    units: Vec<&'a Unit>,
}

impl<'a> Vicinity<'a> {
    pub fn of(store: &'a Store, objects: impl Iterator<Item = UnitObject<'a>>) -> Self {
        let mut places = FxHashSet::default();
        let mut by_name = IndexMap::<_, Vec<&Unit>, FxBuildHasher>::default();
        for placed in objects.filter(|placed| !placed.object.is_cluster_scoped()) {
            let unit = placed.unit;
            let guesses = unit.release().map(|release| &release.guesses);
            if let Some(IndexScope::Namespace(name)) = placed.shared_scope()
                && places.insert((name, unit.destination(), guesses))
            {
                by_name.entry(name).or_default().push(unit);
            }
        }
        let namespace = |(name, units): (Option<&'a str>, _)| Namespace {
            name,
            spelling: Spelling::of(name.unwrap_or_default()),
            units,
        };
        let namespaces = || by_name.into_iter().map(namespace).collect();
        Vicinity {
            store,
            namespaces: (places.len() <= MOST_PLACES).then(namespaces),
        }
    }

    /// Tells whether the unit may have any object in the vicinity. It renders nothing.
    pub fn may_include(&self, unit: &Unit) -> bool {
        self.namespaces_open_to(unit)
            .is_none_or(|names| !names.is_empty())
    }

    /// Tells for each unit whether it is a candidate, and may have a wanted object in the vicinity.
    /// That object must be of a kind that a preview shows.
    pub fn units_with(
        &self,
        workspace: &Workspace,
        is_candidate: impl Fn(&Unit) -> bool + Sync,
        is_wanted: impl Fn(&Object) -> bool + Sync,
    ) -> Vec<bool> {
        let units = workspace.units.par_iter();
        units
            .map(|unit| is_candidate(unit) && self.may_have(unit, &is_wanted))
            .collect()
    }

    fn may_have(&self, unit: &Unit, is_wanted: impl Fn(&Object) -> bool) -> bool {
        let Some((names, deployed)) = self.namespaces_open_to(unit).zip(unit.release()) else {
            return true;
        };
        let is_near = |object: &Object| {
            let default = deployed.release.namespace.as_deref();
            names.contains(&object.namespace().or(default))
        };
        !names.is_empty()
            && deployed.preview(self.store).is_none_or(|objects| {
                objects
                    .iter()
                    .any(|object| is_wanted(object) && is_near(object))
            })
    }

    /// Gives the namespaces of the vicinity that a release may put an object in. Gives `None` if
    /// only rendering the unit can tell.
    fn namespaces_open_to(&self, unit: &Unit) -> Option<Vec<Option<&'a str>>> {
        let namespaces = self.namespaces.as_ref()?;
        if namespaces.is_empty() {
            return Some(Vec::new());
        }
        let deployed = unit.release().filter(|deployed| deployed.is_plain())?;
        let release = &deployed.release;
        let is_open = |namespace: &&Namespace| {
            let may_be_in = || match namespace.name {
                None | Some("default") if deployed.is_unplaced() => false,
                None => release.namespace.is_none(),
                Some(_) => namespace.spelling.may_come_from(self.store, release),
            };
            namespace.units.iter().any(|own| !own.is_apart_from(unit)) && may_be_in()
        };
        let open = namespaces.iter().filter(is_open);
        Some(open.map(|namespace| namespace.name).collect())
    }
}
