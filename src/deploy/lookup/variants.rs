//! Decides whether two units go to the same cluster, or are variants such as staging and prod.
//!
//! A stated destination or the config file's `clusters` settles it. Otherwise it is guessed: two
//! parts of the directory tree that both render the same object cannot be meant for one cluster.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use crate::config::Config;
use crate::deploy::units::{ClusterPaths, Unit, Workspace};
use crate::load::Store;
use crate::model::{Object, has_cluster_prefix};
use crate::source::paths;

/// What tells one object of a cluster from all others. Two units that both render one identity
/// would overwrite each other, so they must go to different clusters.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    name: CompactString,
    kind: CompactString,
    namespace: Option<CompactString>,
}

/// Holds the positions of the first and the last unit that render each identity.
type IdentityIndex = FxHashMap<Identity, (usize, usize)>;

pub struct Variants<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    pub clusters: ClusterPaths<'a>,
    identities_by_unit: Vec<OnceLock<Vec<Identity>>>,
    subtrees: Mutex<FxHashMap<Range<usize>, Arc<OnceLock<IdentityIndex>>>>,
    /// The answers of `subtrees_collide`. A subtree is the range of the positions of its units.
    verdicts: Mutex<FxHashMap<[Range<usize>; 2], bool>>,
}

impl<'a> Variants<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace, config: &'a Config) -> Self {
        let identities_by_unit = workspace.units.iter().map(|_| OnceLock::new()).collect();
        let clusters = ClusterPaths::new(store, config);
        Self {
            store,
            workspace,
            clusters,
            identities_by_unit,
            subtrees: Mutex::default(),
            verdicts: Mutex::default(),
        }
    }

    pub fn unit(&self, position: usize) -> &'a Unit {
        &self.workspace.units[position]
    }

    pub fn share_cluster(&self, one: &Unit, other: &Unit) -> bool {
        if one
            .release()
            .zip(other.release())
            .is_some_and(|(own, theirs)| own.excludes(theirs))
            || one
                .destination()
                .zip(other.destination())
                .is_some_and(|(own, theirs)| own != theirs)
        {
            return false;
        }
        let [of_one, of_other] = [one, other].map(|unit| self.clusters.clusters_of(unit));
        if !(of_one.is_empty() && of_other.is_empty()) {
            return of_one
                .iter()
                .any(|cluster| of_other.binary_search(cluster).is_ok());
        }
        let mut by_size = [one, other].map(|unit| self.identities(unit));
        by_size.sort_by_key(|identities| identities.len());
        let render_the_same = by_size[0]
            .iter()
            .any(|identity| by_size[1].binary_search(identity).is_ok());
        !render_the_same
            && (one.directory == other.directory
                || !self.subtrees_collide(&one.directory, &other.directory))
    }

    /// Takes the two subtrees where the paths part, and tells whether both render some same object.
    fn subtrees_collide(&self, one: &Path, other: &Path) -> bool {
        let shared = one
            .components()
            .zip(other.components())
            .take_while(|(own, theirs)| own == theirs)
            .count();
        let mut sides = [one, other]
            .map(|path| self.subtree(&path.components().take(shared + 1).collect::<PathBuf>()));
        sides.sort_by_key(|side| (side.len(), side.start));
        let verdicts = || self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = verdicts().get(&sides) {
            return known;
        }
        // The larger side may contain the smaller one, whose units then do not count for it.
        let [small, large] = &sides;
        let small_index = self.identity_index(small);
        let large_index = self.identity_index(large);
        let is_outside =
            |(first, last): &(usize, usize)| !small.contains(first) || !small.contains(last);
        let collide = small_index
            .wait()
            .keys()
            .any(|identity| large_index.wait().get(identity).is_some_and(is_outside));
        verdicts().insert(sides, collide);
        collide
    }

    fn subtree(&self, directory: &Path) -> Range<usize> {
        let units = &self.workspace.units;
        let is_before = |unit: &Unit| paths::compare(&unit.directory, directory).is_lt();
        let is_inside = |unit: &Unit| paths::below(&unit.directory, directory).is_some();
        let start = units.partition_point(is_before);
        start..start + units[start..].partition_point(is_inside)
    }

    fn identity_index(&self, units: &Range<usize>) -> Arc<OnceLock<IdentityIndex>> {
        let cell = self
            .subtrees
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(units.clone())
            .or_default()
            .clone();
        cell.get_or_init(|| {
            let mut identity_index = IdentityIndex::default();
            for unit in self.workspace.units[units.clone()].iter().filter(|unit| {
                unit.is_deployed() && !unit.release().is_some_and(|release| release.is_unplaced())
            }) {
                for identity in self.identities(unit) {
                    identity_index
                        .entry(identity.clone())
                        .or_insert((unit.position, 0))
                        .1 = unit.position;
                }
            }
            identity_index
        });
        cell
    }

    /// Gives the positions of the units in the child directory of `parent` that holds `unit`, or
    /// `None` if no child does.
    pub fn subtree_below(&self, parent: &Path, unit: &Unit) -> Option<Range<usize>> {
        let child = unit.directory.strip_prefix(parent).ok()?.iter().next()?;
        Some(self.subtree(&parent.join(child)))
    }

    pub fn identities_in(&self, subtree: &Range<usize>) -> Vec<Identity> {
        self.identity_index(subtree)
            .wait()
            .keys()
            .cloned()
            .collect()
    }

    pub fn subtree_renders(&self, subtree: &Range<usize>, identity: &Identity) -> bool {
        self.identity_index(subtree).wait().contains_key(identity)
    }

    pub fn renders(&self, unit: &Unit, identity: &Identity) -> bool {
        self.identities(unit).binary_search(identity).is_ok()
    }

    /// Gives the identity of each namespaced object of the unit, sorted.
    pub fn identities(&self, unit: &Unit) -> &[Identity] {
        self.identities_by_unit[unit.position].get_or_init(|| {
            self.workspace.render(self.store, unit);
            let is_namespaced = |object: &&Object| {
                !object.name().is_empty()
                    && !object.is_cluster_scoped()
                    && !has_cluster_prefix(object.kind_name())
            };
            let identity = |object: &Object| Identity {
                name: object.name().into(),
                kind: object.kind_name().into(),
                namespace: object.namespace().map(Into::into),
            };
            let mut identities: Vec<Identity> = unit
                .objects()
                .iter()
                .chain(unit.deferred_objects(self.store))
                .filter(is_namespaced)
                .map(identity)
                .collect();
            identities.sort_unstable();
            identities.dedup();
            identities
        })
    }
}
