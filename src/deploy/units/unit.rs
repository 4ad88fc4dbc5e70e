//! Defines a unit: a set of objects that reaches a cluster in one piece.
//!
//! A unit is rendered only when something asks for it. Until then, the accessors for its output
//! give nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use thin_vec::ThinVec;

use super::gitops_root::GitOpsRoot;
use super::release::DeployedRelease;
use crate::load::{CheckScope, Detail, Mentions, PassedOver, Placement, Store};
use crate::model::Object;
use crate::render::helm::RenderedRelease;
use crate::render::helm::without_marks;
use crate::render::kustomize::{self, BuildError, KustomizationGraph};
use crate::render::{PlainFiles, Rendered, Renderer, Unrendered};
use crate::source::{FileId, Span, paths};
use crate::yaml::Node;

pub struct Unit {
    pub directory: PathBuf,
    pub kind: UnitKind,
    /// What the words of the unit's files say that it may hold. This is known without rendering.
    pub mentions: Mentions,
    /// The unit's index among the workspace's units, which are sorted by directory.
    pub position: usize,
    /// The sorted positions of the unit's clusters. Planning fills them in only if the config names
    /// a cluster, so [`ClusterPaths`](super::ClusterPaths) is the one to ask.
    pub clusters: Vec<usize>,
    pub input: UnitInput,
    pub(super) output: OnceLock<Output>,
}

#[derive(Clone)]
pub enum UnitKind {
    /// A kustomization that no other includes.
    Root,
    /// What a Flux Kustomization or an Argo CD Application deploys.
    GitOps(Arc<GitOpsRoot>),
    /// The files of one directory that has no kustomization.
    Loose,
    /// A file that is not deployed with those beside it, because they are listed somewhere and it
    /// is not, or because it belongs to a test.
    LeftOut {
        siblings: Arc<[FileId]>,
        kustomization: Option<FileId>,
    },
    /// A kustomize Component that nothing in sight uses.
    Component,
    /// All that came in on standard input.
    Stream,
    /// A local chart as it is written. It has no objects, and may install the VPA as a dependency.
    Chart(FileId),
    Release(Arc<DeployedRelease>),
    /// The templates of a kro ResourceGraphDefinition.
    Graph,
}

/// What the unit's objects are rendered from.
pub enum UnitInput {
    /// An index into the workspace's graph of kustomizations.
    Kustomization(usize),
    Files(PlainFiles),
    Release(Arc<DeployedRelease>),
}

#[derive(Default)]
pub(super) struct Output {
    pub rendered: Rendered,
    pub passed_over: ThinVec<PassedOver>,
    /// One unit for each object that holds the templates of further objects, as a kro graph does.
    pub templated: ThinVec<Unit>,
    /// The autoscalers that a patch deleted, as a unit of their own.
    pub deleted: Option<Box<Unit>>,
}

impl Unit {
    pub fn new(directory: &Path, kind: UnitKind, input: UnitInput, mentions: Mentions) -> Unit {
        Unit {
            directory: directory.into(),
            kind,
            mentions,
            position: 0,
            clusters: Vec::new(),
            input,
            output: OnceLock::new(),
        }
    }

    pub fn of_files(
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
        let detail = if abridges {
            Detail::Abridged
        } else {
            Detail::Whole
        };
        Unit::new(
            directory,
            kind,
            UnitInput::Files(PlainFiles {
                files,
                parses_all,
                detail,
            }),
            mentions,
        )
    }

    pub fn with_renderer<T>(
        &self,
        graph: &KustomizationGraph,
        run: impl FnOnce(&dyn Renderer) -> T,
    ) -> T {
        match &self.input {
            &UnitInput::Kustomization(index) => run(&kustomize::Root { graph, index }),
            UnitInput::Files(files) => run(files),
            UnitInput::Release(release) => run(&**release),
        }
    }

    /// Gives the files that declare the unit. For a release, these include the chart and its
    /// values.
    pub fn declaring_files(&self) -> impl Iterator<Item = FileId> {
        let (chart, root) = match &self.kind {
            UnitKind::Chart(chart) => (Some(*chart), None),
            UnitKind::GitOps(root) => (None, Some(root)),
            _ => (None, None),
        };
        chart
            .into_iter()
            .chain(root.into_iter().flat_map(|root| root.declaring_files()))
            .chain(self.release().into_iter().flat_map(DeployedRelease::files))
    }

    pub fn detail(&self) -> Detail {
        if let UnitInput::Files(plain) = &self.input {
            plain.detail
        } else {
            Detail::Whole
        }
    }

    /// Drops the unit's output, so that it is rendered again when next needed.
    pub fn reset(&mut self) {
        self.output.take();
    }

    pub(super) fn rendered(&self) -> Option<&Rendered> {
        self.output.get().map(|output| &output.rendered)
    }

    pub fn releases(&self) -> &[Arc<RenderedRelease>] {
        self.rendered().map_or(&[], |rendered| &rendered.releases)
    }

    pub fn build_errors(&self) -> &[BuildError] {
        self.rendered()
            .map_or(&[], |rendered| &rendered.build_errors)
    }

    /// Gives the documents that were left out because they are not meant for a cluster.
    pub fn passed_over(&self) -> &[PassedOver] {
        self.output.get().map_or(&[], |output| &output.passed_over)
    }

    /// Tells whether a tool or a pipe takes the unit's objects to a cluster, so that none can be
    /// test data or a patch.
    pub fn is_applied(&self) -> bool {
        !matches!(self.kind, UnitKind::Loose | UnitKind::LeftOut { .. })
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.kind, UnitKind::LeftOut { .. })
    }

    /// Gives the `configMapGenerator` and `secretGenerator` entries of the unit's kustomizations.
    pub fn generators(&self) -> &[Node] {
        self.rendered().map_or(&[], |rendered| &rendered.generators)
    }

    /// Gives the ConfigMaps and the Secrets that those entries make.
    pub fn generated(&self) -> &[Object] {
        self.rendered().map_or(&[], |rendered| &rendered.generated)
    }

    pub fn release(&self) -> Option<&DeployedRelease> {
        if let UnitKind::Release(release) = &self.kind {
            Some(release)
        } else {
            None
        }
    }

    /// Tells whether both units are releases of one chart.
    pub fn has_chart_of(&self, other: &Unit) -> bool {
        self.release()
            .zip(other.release())
            .is_some_and(|(own, theirs)| Arc::ptr_eq(&own.release.chart, &theirs.release.chart))
    }

    /// Tells whether the unit was made up to check a template that no real release renders.
    pub fn is_explored(&self) -> bool {
        self.release()
            .is_some_and(|release| release.explored_templates().is_some())
    }

    /// Tells whether the unit's text comes out of a pipe or out of `helm`, so that all of it is
    /// meant for a cluster.
    pub fn is_stream(&self) -> bool {
        matches!(self.kind, UnitKind::Stream)
            || self
                .release()
                .is_some_and(|release| release.helm_output.is_some())
    }

    pub fn helm_charts(&self) -> &[Node] {
        self.rendered()
            .map_or(&[], |rendered| &rendered.helm_charts)
    }

    /// Parses the files that rendering put off, and gives their objects.
    pub fn deferred_objects<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Object> {
        self.rendered()
            .into_iter()
            .flat_map(|rendered| &rendered.deferred)
            .flat_map(|&id| &store.file(id).content().objects)
    }

    pub fn placement(&self, object: &Object, has_crd: bool) -> Placement {
        Placement {
            is_in_stream: self.is_stream(),
            is_background: self
                .release()
                .and_then(DeployedRelease::explored_templates)
                .is_some_and(|templates| !templates.contains_key(&object.origin().file)),
            is_in_unused_component: matches!(self.kind, UnitKind::Component),
            has_crd,
        }
    }

    pub fn is_rendered(&self) -> bool {
        self.output.get().is_some()
    }

    /// Gives the rendered objects. There are none until the unit is rendered.
    pub fn objects(&self) -> &[Object] {
        self.rendered().map_or(&[], |rendered| &rendered.objects)
    }

    /// Gives the start of the unit's first file, for a finding that has no better position.
    pub fn start(&self) -> Span {
        let first = if let UnitInput::Files(plain) = &self.input {
            plain.files.first().copied()
        } else {
            None
        };
        Span::new(first.unwrap_or_default(), 0..0)
    }

    pub fn unrendered(&self) -> &[Unrendered] {
        self.rendered().map_or(&[], |rendered| &rendered.unrendered)
    }

    /// Gives the autoscalers that the unit's patches delete, as a unit of their own.
    pub fn deleted(&self) -> Option<&Unit> {
        self.output.get()?.deleted.as_deref()
    }

    /// Gives this unit, and then the units that its objects hold the templates of.
    pub fn with_templated(&self) -> impl Iterator<Item = &Unit> {
        std::iter::once(self).chain(
            self.output
                .get()
                .into_iter()
                .flat_map(|output| &output.templated),
        )
    }

    /// Tells whether the unit's objects can be together with those of another unit.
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

    /// Tells whether a finding lists this unit among the roots in which it holds.
    pub fn is_root(&self) -> bool {
        matches!(
            self.kind,
            UnitKind::Root | UnitKind::GitOps(_) | UnitKind::Release(_)
        )
    }

    /// Names the unit by where it is declared. Unlike its title, this tells the overlays of one
    /// HelmRelease apart, and stays the same when a fetched chart's version changes.
    pub fn place(&self, base: &Path) -> String {
        match self.release() {
            Some(deployed) if !deployed.title.is_empty() => {
                let directory = paths::display(&self.directory, base);
                format!("{directory} ({})", without_marks(&deployed.title))
            }
            _ => self.title(base),
        }
    }

    pub fn title(&self, base: &Path) -> String {
        let directory = paths::display(&self.directory, base);
        match &self.kind {
            UnitKind::GitOps(root) => format!("{directory} ({})", without_marks(&root.title)),
            UnitKind::Release(deployed) => {
                let chart = paths::display(&deployed.release.chart.files.directory, base);
                if deployed.title.is_empty() {
                    chart
                } else {
                    format!("{chart} ({})", without_marks(&deployed.title))
                }
            }
            _ => directory,
        }
    }
}
