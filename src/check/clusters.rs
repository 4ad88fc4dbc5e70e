//! The settings that hold for each unit.

use std::path::PathBuf;

use crate::config::Config;
use crate::deploy::{Unit, UnitKind, Workspace};
use crate::model::Store;
use crate::model::{Cluster, Install, SCALE_TO_ZERO_GATE};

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
        let (keda, scales_to_zero) =
            (workspace.keda_version(store), enables_scale_to_zero(store, workspace).then_some(true));
        let settings = |index| {
            let mut cluster = Cluster::new(config, &clusters.installs_in(index));
            cluster.keda = cluster.keda.or(keda);
            cluster.scales_to_zero = cluster.scales_to_zero.or(scales_to_zero);
            cluster
        };
        clusters.settings = indices.map(settings).collect();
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

/// Talos, kubeadm, kind, k3s and scripts each set the API server's gates in a file of their own, as a flag or as a map.
fn enables_scale_to_zero(store: &Store, workspace: &Workspace) -> bool {
    let enables = |line: &str| {
        let setting = line.split('#').next().and_then(|it| it.split_once(SCALE_TO_ZERO_GATE));
        setting
            .is_some_and(|(_, rest)| rest.trim_start_matches(['"', '\'', ':', '=', ' ']).starts_with("true"))
    };
    workspace.with_settings.iter().any(|&id| store.file(id).source.text.lines().any(enables))
}
