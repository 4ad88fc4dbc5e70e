//! The units of one directory tree or stream, each rendered only when something asks for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart_finder::ChartFinder;
use super::charts::ReleasePlanner;
use super::evidence::Evidence;
use super::gitops_source::GitOpsSource;
use super::object_finder::ObjectFinder;
use super::release::DeployedRelease;
use super::unit::Source;
use super::{FileTree, Unit, UnitKind, gitops, installs, keda_installs, plan};
use crate::config::{Config, Version};
use crate::model::{CheckScope, Detail, Install, Mentions, Object, Store};
use crate::render::helm::{ChartLibrary, Release};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{FilesRead, helm};
use crate::source::{FileId, Span};
use crate::yaml::Threads;

/// How many times Flux and Argo CD objects may deploy or change further ones.
const GITOPS_ROUNDS: usize = 10;
/// Smaller batches are not worth handing to another thread.
const FOLDERS_PER_JOB: usize = 256;

#[derive(Default)]
pub struct Workspace {
    pub units: Vec<Unit>,
    /// Where each release of a chart that is not in sight is declared.
    pub remote_releases: Vec<Span>,
    /// The charts that `--helm` did not render, and why.
    pub failures: BTreeMap<PathBuf, String>,
    /// The files whose words may state a setting of the cluster, whether they hold an object or not.
    pub with_settings: Vec<FileId>,
    graph: KustomizationGraph,
    evidence: Evidence,
    releases_by_file: OnceLock<FxHashMap<FileId, Vec<Arc<DeployedRelease>>>>,
}

impl Workspace {
    pub fn of_stream(store: &Store, scope: &CheckScope, name: &str, bytes: &[u8]) -> Workspace {
        let files = helm::output::split(store, name, bytes, PathBuf::from);
        let with_settings = with_settings(store, files.iter().copied());
        let unit = Unit::of_files(store, scope, name.as_ref(), UnitKind::Stream, files);
        Workspace { units: vec![unit], with_settings, ..Workspace::default() }
    }

    pub fn of_tree(store: &Store, scope: &CheckScope, tree: &FileTree, config: &Config) -> Workspace {
        let kustomizations: Vec<FileId> = tree.folders.iter().filter_map(|it| it.kustomization).collect();
        let library = Arc::new(ChartLibrary::new(config.chart_directories.clone()));
        let charts = (!config.no_charts).then(|| (library.clone(), config.kubernetes_version));
        let finder = ChartFinder { store, library: &library, kubernetes: config.kubernetes_version };
        let mut planner = charts.is_some().then(|| ReleasePlanner::new(finder, tree, config));
        let mut workspace = Workspace {
            graph: KustomizationGraph::new(store, &kustomizations, charts),
            evidence: Evidence::new(tree),
            with_settings: with_settings(store, tree.files()),
            ..Workspace::default()
        };
        workspace.plan(finder, scope, tree, planner.as_mut());
        (workspace.remote_releases, workspace.failures) =
            planner.map(|it| (it.remote, it.failures)).unwrap_or_default();
        workspace
    }

    /// The releases that are made from a file.
    pub fn releases_reading(&self, file: FileId) -> &[Arc<DeployedRelease>] {
        let by_file = self.releases_by_file.get_or_init(|| {
            let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for unit in &self.units {
                if let UnitKind::Release(release) = &unit.kind {
                    release.files().for_each(|id| by_file.entry(id).or_default().push(release.clone()));
                }
            }
            by_file
        });
        by_file.get(&file).map_or(&[], Vec::as_slice)
    }

    /// Flux and Argo CD objects define units, and are themselves rendered as part of units.
    fn plan(
        &mut self,
        finder: ChartFinder,
        scope: &CheckScope,
        tree: &FileTree,
        mut planner: Option<&mut ReleasePlanner>,
    ) {
        let (store, mut excluded) = (finder.store, FxHashSet::default());
        let fixtures = tree
            .folders
            .par_iter()
            .with_min_len(FOLDERS_PER_JOB)
            .filter(|it| self.evidence.holds_fixtures(store, it));
        let fixtures: FxHashSet<FileId> = fixtures.flat_map_iter(|it| it.files.iter().copied()).collect();
        let stands_apart = |excluded: &FxHashSet<FileId>| excluded | &fixtures;
        let mut sources: Vec<(Arc<GitOpsSource>, usize)> = Vec::new();
        let mut releases = planner.as_ref().map(|_| Vec::new());
        for _ in 0..GITOPS_ROUNDS {
            self.units = plan::units(
                store,
                scope,
                tree,
                &self.graph,
                &sources,
                &stands_apart(&excluded),
                releases.as_deref(),
            );
            let declaring = self.render_where(store, |unit| unit.mentions.contains(Mentions::GITOPS));
            let found = gitops::declared_in(finder, tree, &declaring);
            let render_where = |is_wanted: &dyn Fn(&Unit) -> bool| self.render_where(store, is_wanted);
            let objects = ObjectFinder::new(store, &render_where, &declaring);
            let find =
                |unit: &Unit, from: &Object, kind: &str, name: &str| objects.find(unit, from, kind, name);
            let in_use: Vec<&Release> = self.graph.releases().collect();
            let new_releases = planner.as_mut().map(|it| it.releases(&declaring, &find, &in_use));
            let addresses = |all: &Option<Vec<Arc<DeployedRelease>>>| {
                all.iter().flatten().map(Arc::as_ptr).collect::<Vec<_>>()
            };
            let has_same_sources = found.iter().map(|it| it.key).eq(sources.iter().map(|(it, _)| it.key));
            if has_same_sources && addresses(&new_releases) == addresses(&releases) {
                break;
            }
            releases = new_releases;
            if !has_same_sources {
                let (drafts, left_out): (_, Vec<_>) =
                    found.iter().map(|it| it.kustomization(store, tree)).unzip();
                excluded = left_out.into_iter().flatten().collect();
                sources = found.into_iter().map(Arc::new).zip(self.graph.add(store, drafts)).collect();
            }
        }
        let Some((planner, mut releases)) = planner.zip(releases) else { return };
        let explored = planner.explored(&releases, &self.graph.releases().collect::<Vec<_>>());
        if !explored.is_empty() {
            releases.extend(explored);
            self.units = plan::units(
                store,
                scope,
                tree,
                &self.graph,
                &sources,
                &stands_apart(&excluded),
                Some(&releases),
            );
        }
    }

    /// Renders on this thread.
    pub fn render(&self, store: &Store, unit: &Unit) {
        unit.render(store, &self.graph, &self.evidence);
    }

    /// Whether an object that lacks the field at `path` is a part of some object, and no mistake.
    pub fn is_fragment(&self, store: &Store, unit: &Unit, object: &Object, path: &str) -> bool {
        !unit.is_applied() && self.evidence.is_fragment(store, object, unit.is_left_out(), path)
    }

    /// Whether a test only compares with the file.
    pub fn is_expectation(&self, store: &Store, file: FileId) -> bool {
        self.evidence.is_expectation(store, file)
    }

    /// Renders on all threads; not to be called from a parallel loop.
    pub fn render_where(&self, store: &Store, is_wanted: impl Fn(&Unit) -> bool) -> Vec<&Unit> {
        let wanted: Vec<&Unit> = self.units.iter().filter(|unit| is_wanted(unit)).collect();
        let pending: Vec<&Unit> = wanted.iter().copied().filter(|unit| !unit.is_rendered()).collect();
        for detail in [Detail::Whole, Detail::Abridged] {
            let units: Vec<&Unit> = pending.iter().copied().filter(|unit| unit.detail() == detail).collect();
            let files = self.files_of(store, &units).into_iter().map(|id| store.file(id));
            let (large, small): (Vec<_>, Vec<_>) = files.partition(|file| file.is_large());
            large.iter().for_each(|file| _ = file.content_in(detail, Threads::All));
            small.par_iter().with_min_len(8).for_each(|file| _ = file.content_in(detail, Threads::One));
        }
        let are_cheap = pending.iter().all(|unit| unit.release().is_none());
        pending
            .par_iter()
            .with_min_len(if are_cheap { 4 } else { 1 })
            .for_each(|unit| self.render(store, unit));
        wanted
    }

    /// Each file that rendering these units reads, once.
    pub fn files_of(&self, store: &Store, units: &[&Unit]) -> Vec<FileId> {
        let mut files = FilesRead::default();
        units.iter().for_each(|unit| unit.with_renderer(&self.graph, |it| it.add_files(store, &mut files)));
        files.ids
    }

    /// Every file that shapes a unit, as a kustomization, a patch or a chart does.
    pub fn instructions(&self) -> FxHashSet<FileId> {
        self.graph.instructions().chain(self.units.iter().flat_map(Unit::declaring_files)).collect()
    }

    /// For each unit, whether it reads one of `files`. With `as_instructions`, only as a
    /// kustomization, a patch or the like.
    pub fn readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let is_read = self.graph.reading(files, as_instructions);
        let reads = |unit: &Unit| {
            unit.declaring_files().any(|id| files.contains(&id))
                || match &unit.source {
                    Source::Kustomization(kustomization) => is_read[*kustomization],
                    Source::Release(_) => false,
                    Source::Files(own) => !as_instructions && own.files.iter().any(|id| files.contains(id)),
                }
        };
        self.units.iter().map(reads).collect()
    }

    /// Drops what was rendered from a file whose text has changed. False if the change may alter
    /// the units themselves, so that the workspace must be made anew.
    pub fn forget(&mut self, store: &Store, file: FileId) -> bool {
        let files = FxHashSet::from_iter([file]);
        let readers = self.readers(&files, false);
        // A chart is loaded and parsed once, so a change to one needs a new workspace.
        if self.graph.releases().flat_map(Release::file_ids).any(|id| id == file) {
            return false;
        }
        if self.evidence.depends_on(store, file) {
            return false;
        }
        self.graph.forget(&files);
        let affected = self.units.iter_mut().zip(readers).filter_map(|(unit, reads)| reads.then_some(unit));
        affected.fold(true, |is_settled, unit| {
            unit.reset();
            is_settled && unit.release().is_none() && !unit.mentions.contains(Mentions::GITOPS)
        })
    }

    /// The release of KEDA that all its installs agree on.
    pub fn keda_version(&self, store: &Store) -> Option<Version> {
        keda_installs::version(store, &self.units_with_installs(store))
    }

    fn units_with_installs(&self, store: &Store) -> Vec<&Unit> {
        self.render_where(store, |unit| unit.mentions.intersects(Mentions::GITOPS | Mentions::INSTALL))
    }

    /// Every VPA install, with the unit that holds it.
    pub fn installs(&self, store: &Store) -> Vec<(&Unit, Install)> {
        installs::find(store, &self.units_with_installs(store))
    }
}

fn with_settings(store: &Store, files: impl Iterator<Item = FileId>) -> Vec<FileId> {
    files.filter(|&id| store.file(id).mentions().contains(Mentions::INSTALL)).collect()
}
