//! The units of one directory tree or stream, each rendered only when something asks for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::gitops_source::GitOpsSource;
use super::plan::{self, ChartOutput};
use super::unit::Source;
use super::{FileTree, Unit, UnitKind, charts, gitops, installs};
use crate::config::Config;
use crate::model::{CheckScope, Install, Mentions, Store};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{FilesRead, helm};
use crate::source::FileId;

/// How many times Flux and Argo CD objects may deploy or change further ones.
const GITOPS_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Workspace {
    pub units: Vec<Unit>,
    /// Charts that did not render, and why.
    pub failures: BTreeMap<PathBuf, String>,
    graph: KustomizationGraph,
}

impl Workspace {
    pub fn of_stream(store: &Store, scope: &CheckScope, name: &str, bytes: &[u8]) -> Workspace {
        let files = helm::output::split(store, name, bytes, PathBuf::from);
        let unit = Unit::of_files(store, scope, name.as_ref(), UnitKind::Stream, files);
        Workspace { units: vec![unit], ..Workspace::default() }
    }

    pub fn of_tree(store: &Store, scope: &CheckScope, tree: &FileTree, config: &Config) -> Workspace {
        let kustomizations: Vec<FileId> = tree.folders.iter().filter_map(|it| it.kustomization).collect();
        let mut workspace =
            Workspace { graph: KustomizationGraph::new(store, &kustomizations), ..Workspace::default() };
        let charts = if config.helm {
            charts::render_charts(store, tree, config, &mut workspace.failures)
        } else {
            Vec::new()
        };
        workspace.plan(store, scope, tree, &charts);
        workspace
    }

    /// Flux and Argo CD objects define units, and are themselves rendered as part of units.
    fn plan(&mut self, store: &Store, scope: &CheckScope, tree: &FileTree, charts: &[ChartOutput]) {
        let mut sources: Vec<(Arc<GitOpsSource>, usize)> = Vec::new();
        for _ in 0..GITOPS_ROUNDS {
            self.units = plan::units(store, scope, tree, &self.graph, &sources, charts);
            let declaring = self.render_where(store, |unit| unit.mentions.contains(Mentions::GITOPS));
            let found = gitops::declared_in(store, tree, &declaring);
            if found.iter().map(|it| it.key).eq(sources.iter().map(|(it, _)| it.key)) {
                return;
            }
            let drafts = found.iter().map(|source| source.kustomization(store, tree)).collect();
            sources = found.into_iter().map(Arc::new).zip(self.graph.add(store, drafts)).collect();
        }
    }

    /// Renders on this thread.
    pub fn render(&self, store: &Store, unit: &Unit) {
        unit.render(store, &self.graph);
    }

    /// Renders on all threads; not to be called from a parallel loop.
    pub fn render_where(&self, store: &Store, is_wanted: impl Fn(&Unit) -> bool) -> Vec<&Unit> {
        let wanted: Vec<&Unit> = self.units.iter().filter(|unit| is_wanted(unit)).collect();
        let pending: Vec<&Unit> = wanted.iter().copied().filter(|unit| !unit.is_rendered()).collect();
        let files = self.files_of(store, &pending).into_iter().map(|id| store.file(id));
        let (large, small): (Vec<_>, Vec<_>) = files.partition(|file| file.is_large());
        large.iter().for_each(|file| file.parse_on_all_threads());
        small.par_iter().with_min_len(8).for_each(|file| _ = file.content());
        pending.par_iter().with_min_len(4).for_each(|unit| self.render(store, unit));
        wanted
    }

    /// Each file that rendering these units reads, once.
    pub fn files_of(&self, store: &Store, units: &[&Unit]) -> Vec<FileId> {
        let mut files = FilesRead::default();
        units.iter().for_each(|unit| unit.with_renderer(&self.graph, |it| it.add_files(store, &mut files)));
        files.ids
    }

    /// For each unit, whether it reads one of `files`. With `as_instructions`, only as a
    /// kustomization, a patch or the like.
    pub fn readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let is_read = self.graph.reading(files, as_instructions);
        let reads = |unit: &Unit| {
            let is_declared_there = match &unit.kind {
                UnitKind::GitOps(source) => files.contains(&source.span.file),
                UnitKind::Chart(chart) => files.contains(chart),
                _ => false,
            };
            is_declared_there
                || match &unit.source {
                    Source::Kustomization(kustomization) => is_read[*kustomization],
                    Source::Files(own) => !as_instructions && own.files.iter().any(|id| files.contains(id)),
                }
        };
        self.units.iter().map(reads).collect()
    }

    /// Drops what was rendered from a file whose text has changed. False if the change may alter
    /// the units themselves, so that the workspace must be made anew.
    pub fn forget(&mut self, file: FileId) -> bool {
        let files = FxHashSet::from_iter([file]);
        let readers = self.readers(&files, false);
        self.graph.forget(&files);
        let affected = self.units.iter_mut().zip(readers).filter_map(|(unit, reads)| reads.then_some(unit));
        affected.fold(true, |is_settled, unit| {
            unit.reset();
            is_settled && !unit.mentions.contains(Mentions::GITOPS)
        })
    }

    /// Every VPA install, with the unit that holds it.
    pub fn installs(&self, store: &Store) -> Vec<(&Unit, Install)> {
        installs::find(
            store,
            &self.render_where(store, |unit| unit.mentions.intersects(Mentions::GITOPS | Mentions::INSTALL)),
        )
    }
}
