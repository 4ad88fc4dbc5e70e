//! Finds the clusters that a unit is in, where the config file's `clusters` lists the paths of
//! each.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::unit::{Unit, UnitKind};
use crate::load::Store;

pub struct ClusterPaths<'a> {
    store: &'a Store,
    /// The positions of the clusters that list each path.
    clusters: FxHashMap<&'a Path, Vec<usize>>,
}

impl<'a> ClusterPaths<'a> {
    pub fn new(store: &'a Store, configured: &'a [Vec<PathBuf>]) -> Self {
        let mut clusters: FxHashMap<&Path, Vec<usize>> = FxHashMap::default();
        for (position, paths) in configured.iter().enumerate() {
            for path in paths {
                clusters.entry(path).or_default().push(position);
            }
        }
        ClusterPaths { store, clusters }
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
