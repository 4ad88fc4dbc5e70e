//! Finds the clusters that a unit is in, where the config file's `clusters` lists the paths of
//! each.

use std::path::Path;

use rustc_hash::FxHashMap;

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

    /// Gives the positions of the clusters whose paths hold the unit, the object that deploys it,
    /// or its values. They are sorted.
    pub fn clusters_of(&self, unit: &Unit) -> Vec<usize> {
        if self.clusters.is_empty() {
            return Vec::new();
        }
        let values = unit
            .release()
            .into_iter()
            .flat_map(|deployed| &deployed.release.layers)
            .map(|layer| layer.file());
        let declaration = if let UnitKind::GitOps(root) = &unit.kind {
            Some(root.span().file)
        } else {
            None
        };
        let paths = values
            .chain(declaration)
            .map(|id| self.store.path(id))
            .chain([unit.directory.as_path()]);
        let listed = paths
            .flat_map(Path::ancestors)
            .filter_map(|path| self.clusters.get(path));
        let mut positions: Vec<usize> = listed.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
