//! The settings that hold for each unit.

use std::path::PathBuf;

use crate::config::Config;
use crate::deploy::{Unit, UnitKind, Workspace};
use crate::model::Store;
use crate::model::{Cluster, Install};

pub struct Clusters<'a> {
    store: &'a Store,
    paths: &'a [Vec<PathBuf>],
    pub installs: Vec<(&'a Unit, Install)>,
    /// One for each entry of `paths`, and a last one for the units that are in none.
    settings: Vec<Cluster>,
}

impl<'a> Clusters<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace, config: &'a Config) -> Self {
        let mut clusters = Clusters {
            store,
            paths: &config.clusters,
            installs: workspace.installs(store),
            settings: Vec::new(),
        };
        let indices = 0..=config.clusters.len();
        clusters.settings = indices.map(|index| Cluster::new(config, &clusters.installs_in(index))).collect();
        clusters
    }

    pub fn of(&self, unit: &Unit) -> &Cluster {
        &self.settings[self.index_of(unit)]
    }

    pub fn installs_beside(&self, unit: &Unit) -> Vec<&Install> {
        self.installs_in(self.index_of(unit))
    }

    fn index_of(&self, unit: &Unit) -> usize {
        self.paths.iter().position(|paths| unit.is_in_cluster(self.store, paths)).unwrap_or(self.paths.len())
    }

    fn installs_in(&self, index: usize) -> Vec<&Install> {
        let runs_there = |unit: &Unit| {
            (unit.is_deployed() || matches!(unit.kind, UnitKind::Stream))
                && self.paths.get(index).is_none_or(|paths| unit.is_in_cluster(self.store, paths))
        };
        self.installs.iter().filter(|(unit, _)| runs_there(unit)).map(|(_, install)| install).collect()
    }
}
