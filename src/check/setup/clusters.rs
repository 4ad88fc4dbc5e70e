//! Works out the cluster settings that hold for each unit, from the config and from what the
//! repository installs.

use crate::config::Config;
use crate::deploy::{
    ClusterPaths, Unit, UnitKind, Workspace, enables_scale_to_zero, keda_version, vpa_installs,
};
use crate::load::Store;
use crate::model::{Cluster, Install};

pub struct Clusters<'a> {
    paths: ClusterPaths<'a>,
    pub installs: Vec<(&'a Unit, Install)>,
    /// The settings of each configured cluster. The last entry is for the units that are in no
    /// cluster.
    settings: Vec<Cluster>,
}

impl<'a> Clusters<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace, config: &'a Config) -> Self {
        let paths = ClusterPaths::new(store, config);
        let installs = vpa_installs(store, workspace);
        let keda = keda_version(store, workspace);
        let scales_to_zero = enables_scale_to_zero(store, workspace).then_some(true);
        let settings = |(position, installs): (usize, &Vec<&Install>)| {
            let named = config.named_clusters.get(position);
            let stated = named.map_or(config, |cluster| &cluster.settings);
            let mut cluster = Cluster::new(stated, installs);
            cluster.keda = cluster.keda.or(keda);
            cluster.scales_to_zero = cluster.scales_to_zero.or(scales_to_zero);
            cluster
        };
        let settings = installs_by_cluster(&installs, &paths, config.cluster_paths().count())
            .iter()
            .enumerate()
            .map(settings)
            .collect();
        Clusters {
            paths,
            installs,
            settings,
        }
    }

    pub fn of(&self, unit: &Unit) -> &Cluster {
        &self.settings[self.index_of(unit)]
    }

    /// Calls `visit` with each install of the VPA, and with the installs that run in the same
    /// cluster.
    pub fn visit_installs(&self, mut visit: impl FnMut(&'a Unit, &Install, &[&Install])) {
        let running = installs_by_cluster(&self.installs, &self.paths, self.settings.len() - 1);
        for (unit, install) in &self.installs {
            visit(unit, install, &running[self.index_of(unit)]);
        }
    }

    fn index_of(&self, unit: &Unit) -> usize {
        self.paths
            .clusters_of(unit)
            .first()
            .copied()
            .unwrap_or(self.settings.len() - 1)
    }
}

/// Lists the installs that run in each of `count` clusters. One more list at the end holds the
/// installs that run anywhere.
fn installs_by_cluster<'a>(
    installs: &'a [(&Unit, Install)],
    paths: &ClusterPaths,
    count: usize,
) -> Vec<Vec<&'a Install>> {
    let mut running = vec![Vec::new(); count + 1];
    for (unit, install) in installs {
        if unit.is_deployed() || matches!(unit.kind, UnitKind::Stream) {
            for cluster in paths.clusters_of(unit) {
                running[cluster].push(install);
            }
            running[count].push(install);
        }
    }
    running
}
