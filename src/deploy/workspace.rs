//! The units of one directory tree or stream, each rendered only when something asks for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart_finder::ChartFinder;
use super::charts::ReleasePlanner;
use super::evidence::{Evidence, Proof};
use super::gitops_source::GitOpsSource;
use super::object_finder::ObjectFinder;
use super::release::DeployedRelease;
use super::unit::Source;
use super::{
    Applier, FileTree, Unit, UnitKind, application_set, gitops, installs, keda_installs, other_tools, plan,
};
use crate::config::{Config, Version};
use crate::model::{CheckScope, Detail, Install, KindRole, Mentions, Object, Store, declarations};
use crate::render::helm::{ChartLibrary, Release};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{Cause, FilesRead, Unrendered, helm};
use crate::source::{FileId, Span};
use crate::yaml::Threads;

/// How many times Flux and Argo CD objects may deploy or change further ones.
const GITOPS_ROUNDS: usize = 16;
/// Smaller batches are not worth handing to another thread.
const FOLDERS_PER_JOB: usize = 256;

#[derive(Default)]
pub struct Workspace {
    pub units: Vec<Unit>,
    /// What is declared or written in the tree, and gives no unit.
    pub unread: Vec<Unrendered>,
    /// For each release of a chart that is not in sight, the file that declares it.
    pub remote_releases: Vec<FileId>,
    /// The charts that the user names and that could not be rendered, each with the reason.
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
        workspace.plan(finder, scope, tree, &config.clusters, planner.as_mut());
        workspace.unread.extend(other_tools::unread(store, tree.files()));
        workspace.unread.extend(tree.unfollowed.iter().filter_map(|link| why_unfollowed(store, tree, link)));
        if let Some(planner) = planner {
            workspace.unread.extend(planner.unread_charts);
            (workspace.remote_releases, workspace.failures) = (planner.remote, planner.failures);
        }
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
        clusters: &[Vec<PathBuf>],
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
        for round in 1..=GITOPS_ROUNDS {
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
            let (mut unread, mut declarations) = (Vec::new(), Vec::new());
            for &unit in declaring.iter().filter(|unit| unit.is_deployed()) {
                let own = application_set::declarations(finder, unit.objects(), &mut unread);
                declarations.extend(own.into_iter().map(|declaration| (unit, declaration)));
            }
            let found = gitops::declared_in(finder, tree, &declaring, &declarations, &mut unread);
            let render_where = |is_wanted: &dyn Fn(&Unit) -> bool| self.render_where(store, is_wanted);
            let objects = ObjectFinder::new(store, &render_where, &declaring, clusters);
            let find =
                |unit: &Unit, from: &Object, kind: &str, name: &str| objects.find(unit, from, kind, name);
            let in_use: Vec<&Release> = self.graph.releases().collect();
            let new_releases =
                planner.as_mut().map(|it| it.releases(&declarations, &find, &in_use, &mut unread));
            let addresses = |all: &Option<Vec<Arc<DeployedRelease>>>| {
                all.iter().flatten().map(Arc::as_ptr).collect::<Vec<_>>()
            };
            let has_same_sources = found.iter().map(|it| it.key).eq(sources.iter().map(|(it, _)| it.key));
            let is_settled = has_same_sources && addresses(&new_releases) == addresses(&releases);
            if round == GITOPS_ROUNDS && !is_settled {
                unread.extend(past_last_round(
                    &found,
                    &sources,
                    new_releases.iter().flatten(),
                    releases.iter().flatten(),
                ));
            }
            self.unread = unread;
            if is_settled || round == GITOPS_ROUNDS {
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

    /// What shows that an object which lacks the field at `path` is a part of some object, and no mistake.
    pub fn fragment_proof(&self, store: &Store, unit: &Unit, object: &Object, path: &str) -> Option<Proof> {
        (!unit.is_applied()).then(|| self.evidence.fragment_proof(store, object, unit.is_left_out(), path))?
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

    /// The files of the charts that kustomizations render.
    pub fn embedded_chart_files(&self) -> impl Iterator<Item = FileId> {
        self.graph.releases().flat_map(Release::file_ids)
    }

    /// Every file that a unit reads, or that it seems to list where its text has a fault.
    pub fn files_behind(&self, store: &Store, unit: &Unit) -> Vec<FileId> {
        match &unit.source {
            Source::Kustomization(index) => self.graph.files_behind(store, *index),
            Source::Files(plain) => plain.files.clone(),
            Source::Release(release) => release.release.file_ids().collect(),
        }
    }

    /// Whether a rendered unit has an autoscaler, or would have if it could be built.
    pub fn has_or_names_autoscaler(&self, store: &Store, unit: &Unit) -> bool {
        let names_one = |id: FileId| {
            let file = store.file(id);
            file.mentions().intersects(Mentions::AUTOSCALER | Mentions::STACK)
                && declarations::names_autoscaler_kind(&file.source.text)
        };
        unit.objects().iter().any(|object| object.kind.scales_pods_or_nodes())
            || self.files_behind(store, unit).into_iter().any(names_one)
    }

    /// For each unit, whether it reads one of `files`. With `as_instructions`, only as a
    /// kustomization, a patch or the like. What shapes a unit also shapes those that its objects declare.
    pub fn readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let mut readers = self.direct_readers(files, true);
        self.add_declared_units(&mut readers);
        if !as_instructions {
            for (reads, directly) in readers.iter_mut().zip(self.direct_readers(files, false)) {
                *reads |= directly;
            }
        }
        readers
    }

    fn direct_readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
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

    /// Marks the units that the marked ones declare, and so on down.
    fn add_declared_units(&self, is_marked: &mut [bool]) {
        let declares = |unit: &&Unit| is_marked[unit.position] && unit.mentions.contains(Mentions::GITOPS);
        let mut pending: Vec<&Unit> = self.units.iter().filter(declares).collect();
        if pending.is_empty() {
            return;
        }
        // A release is known by the directory of its declaring unit too, since overlays share a HelmRelease's text.
        let mut by_declaration: FxHashMap<(Span, Option<&Path>), Vec<&Unit>> = FxHashMap::default();
        for unit in &self.units {
            if let Some(Applier(declaration)) = Applier::of(unit) {
                let directory = unit.release().map(|_| unit.directory.as_path());
                by_declaration.entry((declaration.origin(), directory)).or_default().push(unit);
            }
        }
        while let Some(parent) = pending.pop() {
            for object in parent.objects().iter().filter(|it| it.kind.role() == Some(KindRole::GitOps)) {
                for directory in [None, Some(parent.directory.as_path())] {
                    for unit in by_declaration.remove(&(object.origin(), directory)).unwrap_or_default() {
                        if !std::mem::replace(&mut is_marked[unit.position], true) {
                            pending.push(unit);
                        }
                    }
                }
            }
        }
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

/// The declarations that the last round found for the first time.
fn past_last_round<'a>(
    sources: &[GitOpsSource],
    known_sources: &[(Arc<GitOpsSource>, usize)],
    releases: impl Iterator<Item = &'a Arc<DeployedRelease>>,
    known_releases: impl Iterator<Item = &'a Arc<DeployedRelease>>,
) -> Vec<Unrendered> {
    let known_sources: FxHashSet<u64> = known_sources.iter().map(|(source, _)| source.key).collect();
    let known_releases: FxHashSet<_> = known_releases.map(Arc::as_ptr).collect();
    let sources = sources.iter().filter(|it| !known_sources.contains(&it.key)).map(|it| &it.declared_by);
    let releases = releases.filter(|it| !known_releases.contains(&Arc::as_ptr(it)));
    let unread = |declaration: &Object| {
        Unrendered::new(Cause::PastBound, declaration.name_node().head())
            .because("Flux and Argo CD objects deploy each other more than 15 levels deep")
    };
    let mut all: Vec<Unrendered> = sources.map(unread).collect();
    all.extend(releases.filter_map(|it| it.declared_by.as_ref()).map(unread));
    all
}

/// `None` if a kustomization or a chart has read through the link.
fn why_unfollowed(store: &Store, tree: &FileTree, link: &Path) -> Option<Unrendered> {
    let target = store.file_system().real_path(link)?;
    if store.files().any(|file| file.source.path.starts_with(&target) || file.source.path.starts_with(link)) {
        return None;
    }
    let cause = if store.may_read(link, &tree.root) { Cause::NotGiven } else { Cause::Outside };
    Some(Unrendered::new(cause, Span::new(store.add_unfollowed_link(link), 0..0)))
}
