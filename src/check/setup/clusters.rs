//! Works out the cluster settings that hold for each unit, from the config and from what the
//! repository installs.

use crate::config::{Config, Version};
use crate::deploy::{
    ClusterPaths, Unit, UnitKind, Workspace, files_enabling_scale_to_zero, keda_installs,
    vpa_installs,
};
use crate::load::Store;
use crate::model::{Cluster, Install};

/// The clusters that are being checked.
///
/// Each named cluster is checked by itself, because a unit that several deploy has other settings
/// and other neighbours in each.
#[derive(Clone, Copy)]
pub enum Focus {
    /// All units at once, each with the settings of its first cluster.
    Every,
    /// The units of the named cluster at this position.
    Named(usize),
    /// The units that are in a cluster without a name, or in none.
    Unnamed,
}

pub struct Clusters<'a> {
    pub focus: Focus,
    config: &'a Config,
    paths: ClusterPaths<'a>,
    pub installs: Vec<(&'a Unit, Install)>,
    /// The settings of each configured cluster. The last entry is for the units that are in no
    /// cluster.
    settings: Vec<Cluster>,
    /// For each entry of `settings`, the indices of the installs that run there.
    running: Vec<Vec<usize>>,
}

impl<'a> Clusters<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace, config: &'a Config) -> Self {
        let paths = ClusterPaths::new(store, config);
        let installs = vpa_installs(store, workspace);
        let running = installs_by_cluster(&installs, &paths, config.cluster_paths().count());
        let mut keda = Vec::new();
        for (unit, version) in keda_installs(store, workspace) {
            keda.push((paths.clusters_of(unit), version));
        }
        let mut scaling_to_zero = Vec::new();
        for file in files_enabling_scale_to_zero(store, workspace) {
            scaling_to_zero.push((paths.listing([store.path(file)]), true));
        }
        let mut settings = Vec::with_capacity(running.len());
        for (position, indices) in running.iter().enumerate() {
            let named = (position < config.named_clusters.len()).then_some(position);
            let own: Vec<&Install> = indices.iter().map(|&index| &installs[index].1).collect();
            let mut cluster = Cluster::new(config.settings_of(position), &own);
            cluster.keda = cluster.keda.or(agreed(&stated_for(named, &keda)));
            let is_enabled = stated_for(named, &scaling_to_zero).pop();
            cluster.scales_to_zero = cluster.scales_to_zero.or(is_enabled);
            settings.push(cluster);
        }
        Clusters {
            focus: Focus::Every,
            config,
            paths,
            installs,
            settings,
            running,
        }
    }

    /// Lists the parts in which a check goes through the clusters.
    pub fn every_focus(&self) -> Vec<Focus> {
        match self.named_count() {
            0 => vec![Focus::Every],
            count => (0..count)
                .map(Focus::Named)
                .chain([Focus::Unnamed])
                .collect(),
        }
    }

    pub fn of(&self, unit: &Unit) -> &Cluster {
        &self.settings[self.index_of(unit)]
    }

    /// Gives the settings of the named clusters, and then those of all others.
    pub fn named_and_others(&self) -> (&[Cluster], &[Cluster]) {
        self.settings.split_at(self.named_count())
    }

    /// Tells whether the unit is in a cluster that is being checked.
    pub fn is_in_focus(&self, unit: &Unit) -> bool {
        match self.focus {
            Focus::Every => true,
            Focus::Named(position) => unit.clusters.binary_search(&position).is_ok(),
            Focus::Unnamed => unit
                .clusters
                .last()
                .is_none_or(|&last| last >= self.named_count()),
        }
    }

    /// Tells whether only other clusters than the named one in focus deploy the unit.
    pub fn is_elsewhere(&self, unit: &Unit) -> bool {
        matches!(self.focus, Focus::Named(_))
            && !unit.clusters.is_empty()
            && !self.is_in_focus(unit)
    }

    /// Gives the positions of the named clusters in which a hit on the unit holds.
    pub fn named_in_focus(&self, unit: &Unit) -> Vec<usize> {
        match self.focus {
            Focus::Every => {
                let clusters = unit.clusters.iter().copied();
                clusters
                    .filter(|&position| position < self.named_count())
                    .collect()
            }
            Focus::Named(position) => vec![position],
            Focus::Unnamed => Vec::new(),
        }
    }

    /// Calls `visit` with each install of the VPA that is in focus, and with the installs that run
    /// in the same cluster.
    pub fn visit_installs(&self, mut visit: impl FnMut(&'a Unit, &Install, &[&Install])) {
        for (unit, install) in &self.installs {
            if !self.is_in_focus(unit) {
                continue;
            }
            let position = self.index_of(unit);
            let running = self.running[position].iter();
            let siblings: Vec<&Install> = running.map(|&index| &self.installs[index].1).collect();
            match self.config.settings_of(position).assumed_vpa {
                Some(version) => visit(unit, &install.on_release(version), &siblings),
                None => visit(unit, install, &siblings),
            }
        }
    }

    fn named_count(&self) -> usize {
        self.config.named_clusters.len()
    }

    fn index_of(&self, unit: &Unit) -> usize {
        let first = match self.focus {
            Focus::Every => 0,
            Focus::Named(position) => return position,
            Focus::Unnamed => self.named_count(),
        };
        let mut clusters = self.paths.clusters_of(unit).into_iter();
        clusters
            .find(|&position| position >= first)
            .unwrap_or(self.settings.len() - 1)
    }
}

/// Lists the installs that run in each of `count` clusters. One more list at the end holds the
/// installs that run anywhere.
fn installs_by_cluster(
    installs: &[(&Unit, Install)],
    paths: &ClusterPaths,
    count: usize,
) -> Vec<Vec<usize>> {
    let mut running = vec![Vec::new(); count + 1];
    for (index, (unit, _)) in installs.iter().enumerate() {
        if unit.is_deployed() || matches!(unit.kind, UnitKind::Stream) {
            for cluster in paths.clusters_of(unit) {
                running[cluster].push(index);
            }
            running[count].push(index);
        }
    }
    running
}

/// Picks from the values that the repository states, each with the clusters of its place. A named
/// cluster takes its own, or else those that are in no cluster. Any other takes them all.
fn stated_for<T: Copy>(named: Option<usize>, stated: &[(Vec<usize>, T)]) -> Vec<T> {
    let values_where = |is_wanted: &dyn Fn(&[usize]) -> bool| -> Vec<T> {
        let wanted = stated.iter().filter(|(clusters, _)| is_wanted(clusters));
        wanted.map(|(_, value)| *value).collect()
    };
    let Some(position) = named else {
        return values_where(&|_| true);
    };
    let own = values_where(&|clusters| clusters.binary_search(&position).is_ok());
    if own.is_empty() {
        values_where(&|clusters| clusters.is_empty())
    } else {
        own
    }
}

/// Gives the release that all installs agree on. It is `None` if there is no install, if two
/// differ, or if one is unknown.
fn agreed(versions: &[Option<Version>]) -> Option<Version> {
    let first = *versions.first()?;
    first.filter(|_| versions.iter().all(|version| *version == first))
}
