//! Places each unit in its clusters, if the config names any.
//!
//! A chart renders differently on each release of Kubernetes. So a unit with a chart becomes one
//! unit for each release that its clusters run.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::config::{Config, Version};
use crate::deploy::units::{ClusterPaths, DeployedRelease, GitOpsRoot, Unit, UnitInput, UnitKind};
use crate::load::Store;
use crate::render::kustomize::KustomizationGraph;

/// A cluster is known here by its position in [`Config::cluster_paths`].
pub struct Fleet<'a> {
    config: &'a Config,
    paths: ClusterPaths<'a>,
}

impl<'a> Fleet<'a> {
    /// Gives `None` if no cluster has a name.
    pub fn of(store: &'a Store, config: &'a Config) -> Option<Self> {
        (!config.named_clusters.is_empty()).then(|| Fleet {
            config,
            paths: ClusterPaths::new(store, config),
        })
    }

    /// Joins the roots that differ only in the clusters that declare them.
    pub fn join_roots(roots: Vec<GitOpsRoot>) -> Vec<GitOpsRoot> {
        let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
        for mut root in roots {
            let clusters = std::mem::take(&mut root.clusters);
            let joined = distinct.entry(root.key()).or_insert(root);
            add_clusters(&mut joined.clusters, clusters);
        }
        distinct.into_values().collect()
    }

    /// Gives each release once for each Kubernetes release that its clusters run.
    pub fn place_releases(&self, declared: Vec<DeployedRelease>) -> Vec<DeployedRelease> {
        let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
        for mut release in declared {
            let declaring = std::mem::take(&mut release.clusters);
            let clusters = self
                .named_by(release.destination.as_deref())
                .unwrap_or_else(|| narrowed(self.paths.listing_release(&release), &declaring));
            let joined = distinct.entry(release.key()).or_insert(release);
            add_clusters(&mut joined.clusters, clusters);
        }
        let mut placed = Vec::with_capacity(distinct.len());
        for release in distinct.into_values() {
            for (kubernetes, clusters) in self.by_kubernetes(&release.clusters) {
                placed.push(release.in_clusters(clusters, kubernetes));
            }
        }
        placed
    }

    /// Gives each unit its clusters. The units must be sorted by directory, and their releases
    /// placed.
    pub fn place_units(&self, mut units: Vec<Unit>, graph: &mut KustomizationGraph) -> Vec<Unit> {
        for unit in &mut units {
            unit.clusters = self.clusters_of(unit);
        }
        for same_directory in units.chunk_by_mut(|one, other| one.directory == other.directory) {
            self.add_undeclared_clusters(same_directory);
        }
        let mut placed = Vec::with_capacity(units.len());
        for unit in units {
            match unit.input {
                UnitInput::Kustomization(index) => {
                    placed.extend(self.divide_root(&unit, index, graph));
                }
                _ => placed.push(unit),
            }
        }
        for (position, unit) in placed.iter_mut().enumerate() {
            unit.position = position;
        }
        placed
    }

    fn clusters_of(&self, unit: &Unit) -> Vec<usize> {
        match &unit.kind {
            UnitKind::Release(release) => release.clusters.clone(),
            UnitKind::GitOps(root) => self
                .named_by(unit.destination())
                .unwrap_or_else(|| narrowed(self.paths.clusters_of(unit), &root.clusters)),
            _ => self.paths.clusters_of(unit),
        }
    }

    /// A cluster may list a directory that only other clusters are seen to deploy. That directory
    /// has no unit but theirs, so it is checked in the way that they deploy it.
    fn add_undeclared_clusters(&self, same_directory: &mut [Unit]) {
        let reached: BTreeSet<usize> = same_directory
            .iter()
            .filter(|unit| matches!(unit.kind, UnitKind::GitOps(_)))
            .flat_map(|unit| unit.clusters.iter().copied())
            .collect();
        for unit in same_directory {
            if matches!(unit.kind, UnitKind::GitOps(_))
                && self.named_by(unit.destination()).is_none()
            {
                let mut undeclared = self.paths.listing([unit.directory.as_path()]);
                undeclared.retain(|cluster| !reached.contains(cluster));
                add_clusters(&mut unit.clusters, undeclared);
            }
        }
    }

    /// Gives the unit of a kustomization once, or once for each Kubernetes release if it has
    /// `helmCharts`.
    fn divide_root(&self, unit: &Unit, index: usize, graph: &mut KustomizationGraph) -> Vec<Unit> {
        let mut by_kustomization: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (kubernetes, clusters) in self.by_kubernetes(&unit.clusters) {
            let kustomization = graph.on_kubernetes(index, kubernetes);
            add_clusters(by_kustomization.entry(kustomization).or_default(), clusters);
        }
        let mut parts = Vec::with_capacity(by_kustomization.len());
        for (kustomization, clusters) in by_kustomization {
            let input = UnitInput::Kustomization(kustomization);
            let mut part = Unit::new(&unit.directory, unit.kind.clone(), input, unit.mentions);
            part.clusters = clusters;
            parts.push(part);
        }
        parts
    }

    /// Finds the cluster whose name is the destination that a declaration states.
    fn named_by(&self, destination: Option<&str>) -> Option<Vec<usize>> {
        let destination = destination?;
        let mut named = self.config.named_clusters.iter();
        Some(vec![named.position(|cluster| cluster.name == destination)?])
    }

    /// Groups clusters by their Kubernetes release. No cluster at all gives one empty group, with
    /// the release that is stated for the whole run.
    fn by_kubernetes(&self, clusters: &[usize]) -> BTreeMap<Option<Version>, Vec<usize>> {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &cluster in clusters {
            let kubernetes = self.config.settings_of(cluster).kubernetes_version;
            groups.entry(kubernetes).or_default().push(cluster);
        }
        if groups.is_empty() {
            groups.insert(self.config.kubernetes_version, Vec::new());
        }
        groups
    }
}

/// Chooses between the clusters that list a unit's paths, and those in which Flux or Argo CD
/// declares it. Two clusters may list one directory, and each deploy it with patches of its own.
fn narrowed(listing: Vec<usize>, declaring: &[usize]) -> Vec<usize> {
    if listing.is_empty() {
        return declaring.to_vec();
    }
    let mut both = listing.clone();
    both.retain(|cluster| declaring.binary_search(cluster).is_ok());
    if both.is_empty() { listing } else { both }
}

fn add_clusters(sorted: &mut Vec<usize>, more: Vec<usize>) {
    sorted.extend(more);
    sorted.sort();
    sorted.dedup();
}
