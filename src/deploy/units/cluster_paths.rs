//! Finds the clusters that a unit is in, where the config file's `clusters` lists the paths of
//! each. A cluster is known by its position in [`Config::cluster_paths`].

use std::path::Path;

use rustc_hash::FxHashMap;

use super::release::DeployedRelease;
use super::unit::{Unit, UnitKind};
use crate::config::{Config, NamedCluster};
use crate::load::Store;

pub struct ClusterPaths<'a> {
    store: &'a Store,
    named: &'a [NamedCluster],
    /// The positions of the clusters that list each path.
    clusters: FxHashMap<&'a Path, Vec<usize>>,
}

impl<'a> ClusterPaths<'a> {
    pub fn new(store: &'a Store, config: &'a Config) -> Self {
        let mut clusters: FxHashMap<&Path, Vec<usize>> = FxHashMap::default();
        for (position, paths) in config.cluster_paths().enumerate() {
            for path in paths {
                clusters.entry(path).or_default().push(position);
            }
        }
        ClusterPaths {
            store,
            named: &config.named_clusters,
            clusters,
        }
    }

    /// Gives the names of the unit's clusters, in the order of the config file. A cluster that is
    /// only a list of paths has none.
    pub fn names_of(&self, unit: &Unit) -> Vec<&'a str> {
        let positions = self.clusters_of(unit).into_iter();
        let named = positions.filter_map(|position| self.named.get(position));
        named.map(|cluster| cluster.name.as_str()).collect()
    }

    /// Gives the positions of the unit's clusters, sorted. Unless planning has placed the unit,
    /// they are those whose paths hold the unit, the object that deploys it, or its values.
    pub fn clusters_of(&self, unit: &Unit) -> Vec<usize> {
        if self.clusters.is_empty() || !unit.clusters.is_empty() {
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
        let listed = ancestors.filter_map(|path| self.clusters.get(path));
        let mut positions: Vec<usize> = listed.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
