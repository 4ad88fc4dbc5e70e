//! Holds the units of one directory tree or stream, and renders each only when something asks for
//! it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::release::DeployedRelease;
use super::unit::{Unit, UnitInput, UnitKind};
use crate::config::Version;
use crate::load::{CheckScope, Detail, Evidence, FileTree, Mentions, Proof, Store, declarations};
use crate::model::{KindRole, Object};
use crate::render::helm::{ChartLibrary, Release};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{FilesRead, Unrendered, helm};
use crate::source::FileId;
use crate::yaml::Threads;

#[derive(Default)]
pub struct Workspace {
    pub units: Vec<Unit>,
    /// Why something that is declared or written in the tree gives no unit.
    pub unread: Vec<Unrendered>,
    /// For each release of a chart that is not in sight, the file that declares it.
    pub remote_releases: Vec<FileId>,
    /// The files that a tool such as helmfile reads as its settings, as values or as patches. They
    /// are no manifests, whatever they hold.
    pub files_of_tools: FxHashSet<FileId>,
    /// The files that give values to a chart that is not in sight, each with a file that declares
    /// such a release.
    pub values_of_unseen_charts: FxHashMap<FileId, FileId>,
    /// The charts that the user names and that could not be rendered, each with the reason.
    pub failures: BTreeMap<PathBuf, String>,
    /// The files whose words may state a setting of the cluster, whether they hold an object or
    /// not.
    pub files_with_cluster_settings: Vec<FileId>,
    pub graph: KustomizationGraph,
    pub evidence: Evidence,
    releases_by_file: OnceLock<FxHashMap<FileId, Vec<Arc<DeployedRelease>>>>,
}

impl Workspace {
    pub fn of_stream(store: &Store, scope: &CheckScope, name: &str, bytes: &[u8]) -> Workspace {
        let files = helm::output::split(store, name, bytes, PathBuf::from);
        let files_with_cluster_settings = files_with_cluster_settings(store, files.iter().copied());
        let unit = Unit::of_files(store, scope, name.as_ref(), UnitKind::Stream, files);
        Workspace {
            units: vec![unit],
            files_with_cluster_settings,
            ..Workspace::default()
        }
    }

    /// Starts the workspace of a directory tree. `charts` is `None` if kustomizations must not
    /// render charts.
    pub fn without_units(
        store: &Store,
        tree: &FileTree,
        charts: Option<(Arc<ChartLibrary>, Option<Version>)>,
    ) -> Workspace {
        let kustomizations: Vec<FileId> = tree
            .folders
            .iter()
            .filter_map(|folder| folder.kustomization)
            .collect();
        Workspace {
            graph: KustomizationGraph::new(store, &kustomizations, charts),
            evidence: Evidence::new(tree),
            files_with_cluster_settings: files_with_cluster_settings(store, tree.files()),
            ..Workspace::default()
        }
    }

    /// Tells whether some unit may install a chart, whose workloads may be out of sight.
    pub fn may_install_charts(&self) -> bool {
        // Planning has rendered every unit that may hold a Flux or Argo CD object.
        let is_gitops = |object: &Object| object.kind.role() == Some(KindRole::GitOps);
        self.units.iter().any(|unit| {
            matches!(unit.kind, UnitKind::Chart(_) | UnitKind::Release(_))
                || (unit.mentions.contains(Mentions::GITOPS)
                    && unit.objects().iter().any(is_gitops))
        })
    }

    /// Gives the releases that a file is a part of, as a template, as values or as a declaration.
    pub fn releases_reading(&self, file: FileId) -> &[Arc<DeployedRelease>] {
        let by_file = self.releases_by_file.get_or_init(|| {
            let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for unit in &self.units {
                if let UnitKind::Release(release) = &unit.kind {
                    for id in release.files() {
                        by_file.entry(id).or_default().push(release.clone());
                    }
                }
            }
            by_file
        });
        by_file.get(&file).map_or(&[], Vec::as_slice)
    }

    /// Renders the units that may install the VPA or KEDA, and gives them.
    pub fn units_with_installs(&self, store: &Store) -> Vec<&Unit> {
        self.render_where(store, |unit| {
            unit.mentions
                .intersects(Mentions::GITOPS | Mentions::INSTALL)
        })
    }

    /// Renders one unit on this thread.
    pub fn render(&self, store: &Store, unit: &Unit) {
        unit.render(store, &self.graph, &self.evidence);
    }

    /// Looks for evidence that an object which lacks the field at `path` is only a patch for
    /// another object, and so is no mistake.
    pub fn fragment_proof(
        &self,
        store: &Store,
        unit: &Unit,
        object: &Object,
        path: &str,
    ) -> Option<Proof> {
        if unit.is_applied() {
            return None;
        }
        self.evidence
            .fragment_proof(store, object, unit.is_left_out(), path)
    }

    /// Tells whether the unit seems to be a pattern, which a script copies to where it is built.
    pub fn may_be_scaffold(&self, unit: &Unit) -> bool {
        matches!(unit.kind, UnitKind::Root) && self.evidence.is_scaffold(&unit.directory)
    }

    /// Tells whether a test only compares its results with the file, and never applies it.
    pub fn is_expectation(&self, store: &Store, file: FileId) -> bool {
        self.evidence.is_expectation(store, file)
    }

    /// Renders the wanted units on all threads, and gives them. It must not be called from a
    /// parallel loop.
    pub fn render_where(&self, store: &Store, is_wanted: impl Fn(&Unit) -> bool) -> Vec<&Unit> {
        let wanted: Vec<&Unit> = self.units.iter().filter(|unit| is_wanted(unit)).collect();
        self.render_all(store, &wanted);
        wanted
    }

    /// Renders the units on all threads. It must not be called from a parallel loop.
    pub fn render_all(&self, store: &Store, units: &[&Unit]) {
        let pending: Vec<&Unit> = units
            .iter()
            .copied()
            .filter(|unit| !unit.is_rendered())
            .collect();
        for detail in [Detail::Whole, Detail::Abridged] {
            let units: Vec<&Unit> = pending
                .iter()
                .copied()
                .filter(|unit| unit.detail() == detail)
                .collect();
            let files = self
                .files_of(store, &units)
                .into_iter()
                .map(|id| store.file(id));
            let (large, small): (Vec<_>, Vec<_>) = files.partition(|file| file.is_large());
            // All threads share the documents of a large file, and each small file goes to one
            // thread.
            for file in large {
                file.content_in(detail, Threads::All);
            }
            small.par_iter().with_min_len(8).for_each(|file| {
                file.content_in(detail, Threads::One);
            });
        }
        // A release takes long enough to be a job of its own.
        let are_cheap = pending.iter().all(|unit| unit.release().is_none());
        pending
            .par_iter()
            .with_min_len(if are_cheap { 4 } else { 1 })
            .for_each(|unit| self.render(store, unit));
    }

    /// Lists each file that rendering these units reads, once.
    pub fn files_of(&self, store: &Store, units: &[&Unit]) -> Vec<FileId> {
        let mut files = FilesRead::default();
        for unit in units {
            unit.with_renderer(&self.graph, |renderer| {
                renderer.add_files(store, &mut files)
            });
        }
        files.ids
    }

    /// Lists the files of the charts that kustomizations render.
    pub fn embedded_chart_files(&self) -> impl Iterator<Item = FileId> {
        self.graph.releases().flat_map(Release::file_ids)
    }

    /// Lists every file that a unit reads. For a broken kustomization, these include the files that
    /// it seems to list.
    pub fn files_behind(&self, store: &Store, unit: &Unit) -> Vec<FileId> {
        match &unit.input {
            UnitInput::Kustomization(index) => self.graph.files_behind(store, *index),
            UnitInput::Files(plain) => plain.files.clone(),
            UnitInput::Release(release) => release.release.file_ids().collect(),
        }
    }

    /// Tells whether a rendered unit has an autoscaler, or would have one if it could be built.
    pub fn has_or_names_autoscaler(&self, store: &Store, unit: &Unit) -> bool {
        let names_one = |id: FileId| {
            let file = store.file(id);
            file.mentions()
                .intersects(Mentions::AUTOSCALER | Mentions::STACK)
                && declarations::names_autoscaler_kind(&file.source.text)
        };
        unit.objects()
            .iter()
            .any(|object| object.kind.scales_pods_or_nodes())
            || self.files_behind(store, unit).into_iter().any(names_one)
    }
}

fn files_with_cluster_settings(store: &Store, files: impl Iterator<Item = FileId>) -> Vec<FileId> {
    files
        .filter(|&id| store.file(id).mentions().contains(Mentions::INSTALL))
        .collect()
}
