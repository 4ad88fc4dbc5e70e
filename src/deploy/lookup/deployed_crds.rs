//! Finds the CRDs that are deployed to the cluster of a unit, whichever unit or chart brings them.
//!
//! Only a run of every kind asks, and only for the kinds that a unit uses and does not define.

use std::path::Path;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::samples::is_sample_for;
use super::variants::Variants;
use crate::config::Config;
use crate::deploy::units::{Unit, UnitInput, UnitKind, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Crd, Object};
use crate::source::{FileId, paths};

pub type GroupAndKind<'a> = (&'a str, &'a str);

/// A CRD with the unit that deploys it.
#[derive(Clone, Copy)]
pub struct DeployedCrd<'a> {
    /// Of several CRDs that say the same, this is the first, so that its schemas are compiled once.
    pub crd: Crd<'a>,
    /// The file of the unit's own copy.
    pub file: FileId,
    unit: &'a Unit,
}

/// The CRDs of one kind.
#[derive(Default)]
struct Definitions<'a> {
    /// They are in the order of their units, which is that of their directories.
    all: Vec<DeployedCrd<'a>>,
    /// The first CRD with each content, by the text of its versions and whether it is uncertain.
    by_content: FxHashMap<(String, bool), Crd<'a>>,
    /// The answers of `by_content` by the address of the versions, which overlays share.
    by_address: FxHashMap<(usize, bool), Crd<'a>>,
}

pub struct DeployedCrds<'a> {
    store: &'a Store,
    variants: Variants<'a>,
    by_kind: FxHashMap<GroupAndKind<'a>, Definitions<'a>>,
}

impl<'a> DeployedCrds<'a> {
    /// Renders the units that may hold a CRD, and keeps the CRDs of the wanted kinds.
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        config: &'a Config,
        wanted: &FxHashSet<GroupAndKind>,
    ) -> Self {
        let units = units_with_crds(store, workspace);
        let chart_files = parsed_chart_files(store, &units, wanted);
        let mut by_kind: FxHashMap<GroupAndKind, Definitions> = FxHashMap::default();
        for unit in units {
            let of_charts = installing_charts(unit)
                .flat_map(|chart| &chart_files[&chart])
                .flat_map(|&id| &store.file(id).content().objects);
            for crd in unit.objects().iter().chain(of_charts).filter_map(Crd::of) {
                let kind = (crd.group(), crd.kind());
                if wanted.contains(&kind) {
                    by_kind.entry(kind).or_default().add(unit, crd);
                }
            }
        }
        DeployedCrds {
            store,
            variants: Variants::new(store, workspace, config),
            by_kind,
        }
    }

    /// Gives, for each cluster of the unit, the different CRDs of which it may have one. A cluster
    /// has several only if nothing tells which of them goes there. Of the configured clusters, only
    /// those count whose position `is_checked` accepts.
    pub fn by_cluster(
        &self,
        unit: &Unit,
        kind: GroupAndKind<'a>,
        is_checked: impl Fn(usize) -> bool,
    ) -> Vec<Vec<DeployedCrd<'a>>> {
        let Some(definitions) = self.by_kind.get(&kind) else {
            return Vec::new();
        };
        let clusters = self.variants.clusters.clusters_of(unit);
        if clusters.len() < 2 {
            return vec![self.nearest(definitions, unit, |_| true)];
        }
        let of_cluster = |cluster: &usize| {
            self.nearest(definitions, unit, |other| {
                self.variants.clusters.clusters_of(other).contains(cluster)
            })
        };
        let checked = clusters.iter().filter(|cluster| is_checked(**cluster));
        checked.map(of_cluster).collect()
    }

    /// Gives the CRDs that are most surely in the unit's cluster: its own, or else those that Flux
    /// or Argo CD is told to deploy from the same folder, or else the nearest in the directory
    /// tree.
    fn nearest(
        &self,
        definitions: &Definitions<'a>,
        unit: &Unit,
        is_in_cluster: impl Fn(&Unit) -> bool,
    ) -> Vec<DeployedCrd<'a>> {
        let all = &definitions.all;
        let own = definitions.distinct(of_unit(all, unit), |_| true);
        if !own.is_empty() {
            return own;
        }
        let is_together = |other: &Unit| {
            is_in_cluster(other)
                && !is_sample_for(other, unit)
                && self.variants.share_cluster(unit, other)
        };
        if let Some(folder) = self.declaring_folder(unit)
            && definitions.by_content.len() > 1
        {
            let declared_beside = definitions.distinct(all, |other| {
                self.declaring_folder(other) == Some(folder) && is_together(other)
            });
            if !declared_beside.is_empty() {
                return declared_beside;
            }
        }
        let mut searched = 0;
        for directory in unit.directory.ancestors() {
            let candidates = below(all, directory);
            if candidates.len() > searched {
                searched = candidates.len();
                let found = definitions.distinct(candidates, is_together);
                if !found.is_empty() {
                    return found;
                }
            }
        }
        Vec::new()
    }

    /// Gives the folder of the Flux Kustomization or the Application that deploys a directory.
    fn declaring_folder(&self, unit: &Unit) -> Option<&'a Path> {
        let UnitKind::GitOps(root) = &unit.kind else {
            return None;
        };
        Some(paths::directory_of(self.store.path(root.span().file)))
    }
}

impl<'a> Definitions<'a> {
    fn add(&mut self, unit: &'a Unit, crd: Crd<'a>) {
        let Object {
            node, uncertain, ..
        } = crd.object;
        let address = crd.versions().as_ptr().addr();
        let first = self
            .by_address
            .entry((address, *uncertain))
            .or_insert_with(|| {
                let versions = node.at("spec.versions");
                let text = versions.map(|versions| versions.to_json().to_string());
                let content = (text.unwrap_or_default(), *uncertain);
                *self.by_content.entry(content).or_insert(crd)
            });
        self.all.push(DeployedCrd {
            crd: *first,
            file: crd.object.origin().file,
            unit,
        });
    }

    /// Gives one of each content among the candidates whose units are wanted.
    fn distinct(
        &self,
        candidates: &[DeployedCrd<'a>],
        is_wanted: impl Fn(&Unit) -> bool,
    ) -> Vec<DeployedCrd<'a>> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        for candidate in candidates {
            let content = std::ptr::from_ref(candidate.crd.object);
            if !seen.contains(&content) && is_wanted(candidate.unit) {
                seen.insert(content);
                found.push(*candidate);
            }
            if found.len() == self.by_content.len() {
                break;
            }
        }
        found
    }
}

fn of_unit<'l, 'a>(all: &'l [DeployedCrd<'a>], unit: &Unit) -> &'l [DeployedCrd<'a>] {
    let rest = &all[all.partition_point(|crd| crd.unit.position < unit.position)..];
    &rest[..rest.partition_point(|crd| crd.unit.position == unit.position)]
}

fn below<'l, 'a>(all: &'l [DeployedCrd<'a>], directory: &Path) -> &'l [DeployedCrd<'a>] {
    let rest = &all[all.partition_point(|crd| crd.unit.directory.as_path() < directory)..];
    &rest[..rest.partition_point(|crd| crd.unit.directory.starts_with(directory))]
}

fn units_with_crds<'a>(store: &Store, workspace: &'a Workspace) -> Vec<&'a Unit> {
    // Which kustomization renders which chart is known only once it is rendered.
    let mut embedded = workspace.graph.releases();
    let embeds_crds = embedded.any(|release| release.chart.has_crd_folder(store));
    workspace.render_where(store, |unit| {
        let has_crd_folder = || match &unit.input {
            UnitInput::Kustomization(_) => embeds_crds,
            UnitInput::Release(deployed) => deployed.release.chart.has_crd_folder(store),
            UnitInput::Files(_) => false,
        };
        unit.is_deployed() && (unit.mentions.contains(Mentions::CRD) || has_crd_folder())
    })
}

/// Gives the `Chart.yaml` of each chart whose `crds` folder the unit installs.
fn installing_charts(unit: &Unit) -> impl Iterator<Item = FileId> {
    let releases = unit.releases().iter();
    let charts = releases.flat_map(|rendered| rendered.charts_installing_crds());
    charts.map(|chart| chart.metadata.span.file)
}

/// Gives the files of each chart's `crds` folder, by its `Chart.yaml`. These files are large, so
/// only those that name a wanted group are kept and parsed.
fn parsed_chart_files(
    store: &Store,
    units: &[&Unit],
    wanted: &FxHashSet<GroupAndKind>,
) -> FxHashMap<FileId, Vec<FileId>> {
    let groups = AhoCorasick::new(wanted.iter().map(|(group, _)| group)).ok();
    let names_group = |id: &FileId| {
        let text = store.file(*id).source.text.as_str();
        groups.as_ref().is_none_or(|groups| groups.is_match(text))
    };
    let mut by_chart: FxHashMap<FileId, Vec<FileId>> = FxHashMap::default();
    for rendered in units.iter().flat_map(|unit| unit.releases()) {
        for chart in rendered.charts_installing_crds() {
            by_chart.entry(chart.metadata.span.file).or_insert_with(|| {
                chart
                    .crd_files(store)
                    .into_iter()
                    .filter(names_group)
                    .collect()
            });
        }
    }
    let files: Vec<FileId> = by_chart.values().flatten().copied().collect();
    files.par_iter().for_each(|&id| {
        store.file(id).content();
    });
    by_chart
}
