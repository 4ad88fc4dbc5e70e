//! Finds the clusters that a unit is in, where the config file's `clusters` lists the paths of
//! each. A cluster is known by its position in [`Config::cluster_paths`].

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::release::DeployedRelease;
use super::unit::{Unit, UnitKind};
use crate::config::Config;
use crate::load::Store;

pub struct ClusterPaths<'a> {
    store: &'a Store,
    config: &'a Config,
    /// The positions of the clusters that list each path. Each named cluster has a pass of its own,
    /// whose units are placed already, so this is filled only if it is needed.
    by_path: OnceLock<FxHashMap<PathBuf, Vec<usize>>>,
}

impl<'a> ClusterPaths<'a> {
    pub fn new(store: &'a Store, config: &'a Config) -> Self {
        ClusterPaths {
            store,
            config,
            by_path: OnceLock::new(),
        }
    }

    fn by_path(&self) -> &FxHashMap<PathBuf, Vec<usize>> {
        self.by_path.get_or_init(|| {
            let mut by_path: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
            for (position, paths) in self.config.cluster_paths().enumerate() {
                for path in paths {
                    by_path.entry(path.clone()).or_default().push(position);
                }
            }
            by_path
        })
    }

    /// Gives the names of the unit's clusters, in the order of the config file. A cluster that is
    /// only a list of paths has none.
    pub fn names_of(&self, unit: &Unit) -> Vec<&'a str> {
        let positions = self.clusters_of(unit).into_iter();
        let named = positions.filter_map(|position| self.config.named_clusters.get(position));
        named.map(|cluster| cluster.name.as_str()).collect()
    }

    /// Gives the positions of the unit's clusters, sorted. Unless planning has placed the unit,
    /// they are those whose paths hold the unit, the object that deploys it, or its values.
    pub fn clusters_of(&self, unit: &Unit) -> Vec<usize> {
        if !unit.clusters.is_empty() || self.by_path().is_empty() {
            return unit.clusters.clone();
        }
        let directory = unit.directory.as_path();
        match &unit.kind {
            UnitKind::Release(release) => self.listing_release(release),
            UnitKind::GitOps(root) => self.listing([self.store.path(root.span().file), directory]),
            _ => self.listing([directory]),
        }
    }

    /// Gives the clusters whose paths hold the release's directory or its values.
    pub fn listing_release(&self, deployed: &DeployedRelease) -> Vec<usize> {
        let layers = deployed.release.layers.iter();
        let values = layers.map(|layer| self.store.path(layer.file()));
        self.listing(values.chain([deployed.directory.as_path()]))
    }

    /// Gives the clusters whose paths hold one of these, sorted.
    pub fn listing<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> Vec<usize> {
        let ancestors = paths.into_iter().flat_map(Path::ancestors);
        let listed = ancestors.filter_map(|path| self.by_path().get(path));
        let mut positions: Vec<usize> = listed.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
