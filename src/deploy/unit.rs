//! Objects that reach a cluster in one piece.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::argo;
use super::evidence::{Evidence, PassedOver};
use super::gitops_source::GitOpsSource;
use super::release::DeployedRelease;
use crate::model::{CheckScope, Detail, Kind, Mentions, Object, Placement, Store};
use crate::render::helm::RenderedRelease;
use crate::render::kustomize::{self, BuildError, KustomizationGraph};
use crate::render::{Cause, PlainFiles, Rendered, Renderer, Unrendered, kro};
use crate::source::{FileId, Span, paths};
use crate::yaml::Node;

pub struct Unit {
    pub directory: PathBuf,
    pub kind: UnitKind,
    pub mentions: Mentions,
    /// Its place among the workspace's units, which are sorted by directory.
    pub position: usize,
    pub(super) source: Source,
    output: OnceLock<Output>,
}

pub enum UnitKind {
    /// A kustomization that no other includes.
    Root,
    /// What a Flux Kustomization or an Argo CD Application deploys.
    GitOps(Arc<GitOpsSource>),
    Loose,
    /// A file that is not deployed with those beside it: nothing lists it though they are listed, or it is a test's.
    LeftOut {
        siblings: Arc<[FileId]>,
        kustomization: Option<FileId>,
    },
    /// A kustomize Component that nothing in sight uses.
    Component,
    Stream,
    /// A local chart as it is written. It has no objects, and may install the VPA as a dependency.
    Chart(FileId),
    Release(Arc<DeployedRelease>),
    /// The templates of a kro ResourceGraphDefinition.
    Graph,
}

pub(super) enum Source {
    /// An index into the workspace's graph of kustomizations.
    Kustomization(usize),
    Files(PlainFiles),
    Release(Arc<DeployedRelease>),
}

#[derive(Default)]
struct Output {
    rendered: Rendered,
    passed_over: Vec<PassedOver>,
    /// One unit for each kro graph among the objects.
    graphs: Vec<Unit>,
    /// The autoscalers that a patch deleted, as a unit of their own.
    deleted: Option<Box<Unit>>,
}

impl Unit {
    pub(super) fn new(directory: &Path, kind: UnitKind, source: Source, mentions: Mentions) -> Unit {
        Unit { directory: directory.into(), kind, mentions, position: 0, source, output: OnceLock::new() }
    }

    pub(super) fn of_files(
        store: &Store,
        scope: &CheckScope,
        directory: &Path,
        kind: UnitKind,
        files: Vec<FileId>,
    ) -> Unit {
        let mentions: Mentions = files.iter().map(|&id| store.file(id).mentions()).collect();
        // A CRD makes its kind a checked one, and no word tells which file holds that kind.
        let parses_all = scope.parses_every_file() || mentions.contains(Mentions::CRD);
        let abridges = scope.abridges && !parses_all && matches!(kind, UnitKind::Loose);
        let detail = if abridges { Detail::Abridged } else { Detail::Whole };
        Unit::new(directory, kind, Source::Files(PlainFiles { files, parses_all, detail }), mentions)
    }

    pub(super) fn with_renderer<T>(
        &self,
        graph: &KustomizationGraph,
        run: impl FnOnce(&dyn Renderer) -> T,
    ) -> T {
        match &self.source {
            &Source::Kustomization(index) => run(&kustomize::Root { graph, index }),
            Source::Files(files) => run(files),
            Source::Release(release) => run(&**release),
        }
    }

    /// The files that declare it, or its chart and its values.
    pub fn declaring_files(&self) -> impl Iterator<Item = FileId> {
        let own = match &self.kind {
            UnitKind::GitOps(source) => Some(source.span().file),
            UnitKind::Chart(chart) => Some(*chart),
            _ => None,
        };
        let overrides =
            if let UnitKind::GitOps(source) = &self.kind { &source.settings.overrides[..] } else { &[] };
        own.into_iter()
            .chain(overrides.iter().copied())
            .chain(self.release().into_iter().flat_map(DeployedRelease::files))
    }

    pub(super) fn detail(&self) -> Detail {
        if let Source::Files(plain) = &self.source { plain.detail } else { Detail::Whole }
    }

    /// Drops what was rendered.
    pub(super) fn reset(&mut self) {
        self.output.take();
    }

    fn rendered(&self) -> Option<&Rendered> {
        self.output.get().map(|it| &it.rendered)
    }

    pub fn releases(&self) -> &[Arc<RenderedRelease>] {
        self.rendered().map_or(&[], |it| &it.releases)
    }

    pub fn build_errors(&self) -> &[BuildError] {
        self.rendered().map_or(&[], |it| &it.build_errors)
    }

    /// The documents that are no objects for a cluster.
    pub fn passed_over(&self) -> &[PassedOver] {
        self.output.get().map_or(&[], |it| &it.passed_over)
    }

    /// Whether a tool or a pipe takes its objects to a cluster, so that none can be anything else.
    pub fn is_applied(&self) -> bool {
        !matches!(self.kind, UnitKind::Loose | UnitKind::LeftOut { .. })
    }

    pub(super) fn is_left_out(&self) -> bool {
        matches!(self.kind, UnitKind::LeftOut { .. })
    }

    pub fn generators(&self) -> &[Node] {
        self.rendered().map_or(&[], |it| &it.generators)
    }

    pub(super) fn release(&self) -> Option<&DeployedRelease> {
        if let UnitKind::Release(release) = &self.kind { Some(release) } else { None }
    }

    /// Whether both are releases of one chart.
    pub fn has_chart_of(&self, other: &Unit) -> bool {
        self.release()
            .zip(other.release())
            .is_some_and(|(a, b)| Arc::ptr_eq(&a.release.chart, &b.release.chart))
    }

    /// Whether it was made up to check a template that no release renders.
    pub fn is_explored(&self) -> bool {
        self.release().is_some_and(|it| it.explored_template().is_some())
    }

    /// Whether its text comes out of a pipe or out of `helm`, so that all of it is meant for a cluster.
    pub fn is_stream(&self) -> bool {
        matches!(self.kind, UnitKind::Stream) || self.release().is_some_and(|it| it.helm_output.is_some())
    }

    pub fn helm_charts(&self) -> &[Node] {
        self.rendered().map_or(&[], |it| &it.helm_charts)
    }

    /// Parses the files that rendering put off, and gives their objects.
    pub fn deferred_objects<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Object> {
        self.rendered()
            .into_iter()
            .flat_map(|it| &it.deferred)
            .flat_map(|&id| &store.file(id).content().objects)
    }

    /// Whether something that was not rendered may stand for any object of the unit.
    pub fn may_hide_objects(&self, store: &Store) -> bool {
        let mut deferred = self.rendered().into_iter().flat_map(|it| &it.deferred);
        self.unrendered().iter().any(Unrendered::hides_objects)
            || deferred.any(|&id| Unrendered::of_file(store.file(id)).is_some())
    }

    /// Like `may_hide_objects`, for one name. A missing dependency makes nothing that is named after its parent.
    pub fn may_hide_workload(&self, store: &Store, name: &str) -> bool {
        let is_named_after_chart = self.release().is_some_and(|it| {
            name.strip_prefix(&it.release.name).and_then(|it| it.strip_prefix('-'))
                == Some(it.release.chart.name())
        });
        let mut hiding = self.unrendered().iter().filter(|it| it.hides_objects());
        self.may_hide_objects(store)
            && !(is_named_after_chart
                && hiding.all(|it| matches!(it.cause, Cause::Dependency | Cause::UnknownSubchart)))
    }

    /// Whether a chart was rendered without some values or a dependency, which explains what it leaves unknown.
    pub fn lacks_values_or_dependency(&self) -> bool {
        self.releases().iter().any(|rendered| rendered.release.has_hidden_values())
            || self.unrendered().iter().any(|unrendered| unrendered.cause == Cause::Dependency)
    }

    pub fn placement(&self, object: &Object, has_crd: bool) -> Placement {
        Placement {
            is_in_stream: self.is_stream(),
            is_background: self
                .release()
                .and_then(DeployedRelease::explored_template)
                .is_some_and(|it| it != object.origin().file),
            is_in_unused_component: matches!(self.kind, UnitKind::Component),
            has_crd,
        }
    }

    pub fn is_rendered(&self) -> bool {
        self.output.get().is_some()
    }

    /// Empty until the unit is rendered.
    pub fn objects(&self) -> &[Object] {
        self.rendered().map_or(&[], |it| &it.objects)
    }

    /// The start of its first loose file.
    pub fn start(&self) -> Span {
        let first = if let Source::Files(plain) = &self.source { plain.files.first().copied() } else { None };
        Span::new(first.unwrap_or_default(), 0..0)
    }

    pub fn unrendered(&self) -> &[Unrendered] {
        self.rendered().map_or(&[], |it| &it.unrendered)
    }

    /// The autoscalers that the unit's patches delete.
    pub fn deleted(&self) -> Option<&Unit> {
        self.output.get()?.deleted.as_deref()
    }

    pub fn with_graphs(&self) -> impl Iterator<Item = &Unit> {
        std::iter::once(self).chain(self.output.get().into_iter().flat_map(|it| it.graphs.iter()))
    }

    /// Whether the unit's objects can meet those of another unit.
    pub fn is_deployed(&self) -> bool {
        matches!(
            self.kind,
            UnitKind::Root
                | UnitKind::GitOps(_)
                | UnitKind::Loose
                | UnitKind::Chart(_)
                | UnitKind::Release(_)
        ) && !self.is_explored()
    }

    /// Whether a finding names it among the roots in which it holds.
    pub fn is_root(&self) -> bool {
        matches!(self.kind, UnitKind::Root | UnitKind::GitOps(_) | UnitKind::Release(_))
    }

    pub fn title(&self, base: &Path) -> String {
        let directory = paths::display(&self.directory, base);
        match &self.kind {
            UnitKind::GitOps(source) => format!("{directory} ({})", source.title),
            UnitKind::Release(it) => {
                let chart = paths::display(&it.release.chart.files.directory, base);
                if it.title.is_empty() { chart } else { format!("{chart} ({})", it.title) }
            }
            _ => directory,
        }
    }

    pub(super) fn render(&self, store: &Store, graph: &KustomizationGraph, evidence: &Evidence) {
        self.output.get_or_init(|| {
            let mut passed_over = Vec::new();
            let mut rendered = self.with_renderer(graph, |renderer| renderer.render(store));
            match &self.kind {
                UnitKind::GitOps(source) => source.finish(&mut rendered.objects),
                UnitKind::Component => rendered.objects.iter_mut().for_each(|object| object.uncertain = true),
                UnitKind::LeftOut { .. } | UnitKind::Loose => rendered.objects.retain(|object| {
                    let passed = evidence.passed_over(store, object, self.is_left_out());
                    let is_kept = passed.is_none();
                    passed_over.extend(passed);
                    is_kept
                }),
                _ => {}
            }
            rendered
                .unrendered
                .extend(self.enclosing_chart(store).map(|span| Unrendered::new(Cause::BesideChart, span)));
            let charts = rendered.objects.iter().filter(|object| installs_chart(object));
            rendered
                .unrendered
                .extend(charts.map(|release| Unrendered::new(Cause::InstallsChart, release.node.head())));
            let graphs = rendered.objects.iter().filter(|object| object.kind == Kind::ResourceGraph);
            Output {
                graphs: graphs
                    .map(|graph| self.part(UnitKind::Graph, kro::Graph(graph).render(store)))
                    .collect(),
                deleted: self.of_deleted(std::mem::take(&mut rendered.deleted)),
                rendered,
                passed_over,
            }
        });
    }

    /// The chart that is deployed with it: another source of its Application, or the one that it is part of.
    fn enclosing_chart(&self, store: &Store) -> Option<Span> {
        match &self.kind {
            UnitKind::GitOps(source) => source.has_chart().then_some(source.span()),
            UnitKind::Loose => {
                let templates = self.directory.ancestors().find(|it| it.ends_with("templates"))?;
                Some(Span::new(store.find(&templates.with_file_name("Chart.yaml"))?, 0..0))
            }
            _ => None,
        }
    }

    /// An overlay that deletes an object may leave it without the patches that would complete it. So it is checked
    /// like a file that is left out, and never against its neighbours.
    fn of_deleted(&self, mut objects: Vec<Object>) -> Option<Box<Unit>> {
        for object in &mut objects {
            object.uncertain = true;
        }
        let kind = || UnitKind::LeftOut { siblings: [].into(), kustomization: None };
        (!objects.is_empty()).then(|| self.part(kind(), Rendered { objects, ..Rendered::default() }).into())
    }

    /// A unit for objects that lie within this one, and that are not applied with it.
    fn part(&self, kind: UnitKind, rendered: Rendered) -> Unit {
        let source = Source::Files(PlainFiles { files: Vec::new(), parses_all: true, detail: Detail::Whole });
        let output = Output { rendered, ..Output::default() }.into();
        Unit { position: self.position, output, ..Unit::new(&self.directory, kind, source, self.mentions) }
    }
}

fn installs_chart(object: &Object) -> bool {
    object.kind == Kind::HelmRelease || (object.kind == Kind::ArgoApplication && argo::has_chart(object))
}
