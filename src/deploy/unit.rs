//! Objects that reach a cluster in one piece.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::delivery::Delivery;
use super::kustomize::Recipes;
use super::{Cause, Gap, Mentions, Store, kro};
use crate::model::{Kind, Object, Release};
use crate::source::{FileId, Span, paths};

pub struct Unit {
    pub directory: PathBuf,
    pub kind: UnitKind,
    pub mentions: Mentions,
    /// Its place among the world's units, which are sorted by directory.
    pub position: usize,
    pub(super) source: Source,
    pub(super) rendered: OnceLock<Rendered>,
}

pub enum UnitKind {
    /// A kustomization that no other includes.
    Root,
    /// What a Flux Kustomization or an Argo CD Application deploys.
    Delivered(Arc<Delivery>),
    Loose,
    /// A file among others that kustomize reads.
    LeftOut {
        neighbours: Arc<[FileId]>,
        kustomization: Option<FileId>,
    },
    /// A kustomize Component that nothing in sight uses.
    Component,
    Stream,
    /// A local chart: its output with `--helm`, and the VPA that it installs as a dependency.
    Chart(FileId),
    /// The templates of a kro ResourceGraphDefinition.
    Graph,
}

pub(super) enum Source {
    Recipe(usize),
    Files(Vec<FileId>),
}

#[derive(Clone, Default)]
pub struct Rendered {
    pub objects: Vec<Object>,
    pub gaps: Vec<Gap>,
    /// VPA installs that are no object: `helmCharts` entries.
    pub releases: Vec<Release>,
    pub graphs: Arc<[Unit]>,
    /// Loose files that were not parsed, because no rule reads what they hold.
    pub unread: Vec<FileId>,
}

impl Unit {
    pub(super) fn new(directory: &Path, kind: UnitKind, source: Source, mentions: Mentions) -> Unit {
        Unit { directory: directory.into(), kind, mentions, position: 0, source, rendered: OnceLock::new() }
    }

    pub(super) fn of_files(store: &Store, directory: &Path, kind: UnitKind, files: Vec<FileId>) -> Unit {
        let mentions = files.iter().map(|&id| store.file(id).mentions).collect();
        Unit::new(directory, kind, Source::Files(files), mentions)
    }

    pub fn is_rendered(&self) -> bool {
        self.rendered.get().is_some()
    }

    /// Empty until the unit is rendered.
    pub fn objects(&self) -> &[Object] {
        self.rendered.get().map_or(&[], |it| &it.objects)
    }

    /// The start of its first loose file.
    pub fn start(&self) -> Span {
        let first = if let Source::Files(files) = &self.source { files.first().copied() } else { None };
        Span::new(first.unwrap_or_default(), 0..0)
    }

    pub fn gaps(&self) -> &[Gap] {
        self.rendered.get().map_or(&[], |it| &it.gaps)
    }

    pub fn with_graphs(&self) -> impl Iterator<Item = &Unit> {
        std::iter::once(self).chain(self.rendered.get().into_iter().flat_map(|it| it.graphs.iter()))
    }

    /// Whether it can be together with another unit.
    pub fn is_deployed(&self) -> bool {
        matches!(self.kind, UnitKind::Root | UnitKind::Delivered(_) | UnitKind::Loose | UnitKind::Chart(_))
    }

    /// Whether a finding names it among the roots in which it holds.
    pub fn is_root(&self) -> bool {
        matches!(self.kind, UnitKind::Root | UnitKind::Delivered(_))
    }

    pub fn title(&self, base: &Path) -> String {
        let directory = paths::display(&self.directory, base);
        match &self.kind {
            UnitKind::Delivered(delivery) => format!("{directory} ({})", delivery.title),
            _ => directory,
        }
    }

    /// With `every_kind`, no file is passed over for what it holds.
    pub(super) fn render(&self, store: &Store, recipes: &Recipes, every_kind: bool) -> &Rendered {
        self.rendered.get_or_init(|| {
            let mut rendered = match &self.source {
                Source::Recipe(recipe) => recipes.build(store, *recipe),
                Source::Files(files) => self.read_files(store, files, every_kind),
            };
            match &self.kind {
                UnitKind::Delivered(delivery) => delivery.finish(&mut rendered.objects),
                UnitKind::Component => rendered.objects.iter_mut().for_each(|object| object.uncertain = true),
                UnitKind::LeftOut { .. } => rendered.objects.retain(|object| !is_patch_fragment(object)),
                UnitKind::Loose => rendered.objects.retain(|object| {
                    !(is_patch_fragment(object) && is_called_patch(store.path(object.origin().file)))
                }),
                _ => {}
            }
            rendered.gaps.extend(self.chart_around(store).map(|span| Gap::new(Cause::Chart, span)));
            let charts = rendered.objects.iter().filter(|object| installs_chart(object));
            rendered.gaps.extend(charts.map(|release| Gap::new(Cause::Chart, release.node.head())));
            if self.mentions.contains(Mentions::STACK) {
                let graphs = rendered.objects.iter().filter(|object| object.kind == Kind::ResourceGraph);
                rendered.graphs = graphs.map(|graph| self.of_graph(graph)).collect();
            }
            rendered
        })
    }

    /// The chart that is deployed with it: another source of its Application, or the one that it is part of.
    fn chart_around(&self, store: &Store) -> Option<Span> {
        match &self.kind {
            UnitKind::Delivered(delivery) => delivery.has_chart().then_some(delivery.span),
            UnitKind::Loose => {
                let templates = self.directory.ancestors().find(|it| it.ends_with("templates"))?;
                Some(Span::new(store.find(&templates.with_file_name("Chart.yaml"))?, 0..0))
            }
            _ => None,
        }
    }

    /// Whether rendering parses one of its loose files.
    pub(super) fn needs(&self, mentions: Mentions, every_kind: bool) -> bool {
        every_kind
            || mentions != Mentions::MANIFEST
            || self.mentions.intersects(Mentions::CRD | Mentions::STACK)
    }

    fn read_files(&self, store: &Store, files: &[FileId], every_kind: bool) -> Rendered {
        let mut rendered = Rendered::default();
        for file in files.iter().map(|&id| store.file(id)) {
            if self.needs(file.mentions, every_kind) {
                rendered.objects.extend_from_slice(&file.content().objects);
                rendered.gaps.extend(Gap::of_file(file));
            } else {
                rendered.unread.push(file.id);
            }
        }
        rendered
    }

    fn of_graph(&self, graph: &Object) -> Unit {
        let mut unit = Unit::new(&self.directory, UnitKind::Graph, Source::Files(Vec::new()), self.mentions);
        unit.position = self.position;
        unit.rendered = Rendered { objects: kro::templates(graph), ..Rendered::default() }.into();
        unit
    }
}

fn installs_chart(object: &Object) -> bool {
    object.kind == Kind::HelmRelease
        || (object.kind == Kind::ArgoApplication && super::argo::has_chart(object))
}

/// A patch that is commented out of its kustomization is still a patch: it changes some of an
/// autoscaler's spec, and leaves the target to the base.
fn is_patch_fragment(object: &Object) -> bool {
    let is_reference = |key: &[u8]| key.last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b"ref"));
    let names_target = |spec: &crate::yaml::Node| spec.entries().any(|it| is_reference(it.key.as_bytes()));
    let is_partial =
        object.kind.is_autoscaler() && object.node.get("spec").is_some_and(|spec| !names_target(spec));
    let defines = |key| object.node.get("spec").is_some_and(|spec| spec.get(key).is_some());
    let is_partial_crd = object.kind == Kind::Crd && !["group", "names", "scope"].into_iter().any(defines);
    is_partial || is_partial_crd || object.node.entry("$patch").is_some()
}

/// Where no kustomization was read, only its name or its folder tells a patch from a mistake.
fn is_called_patch(file: &Path) -> bool {
    let is_patch = |word: &str| ["patch", "patches"].iter().any(|it| word.eq_ignore_ascii_case(it));
    file.iter().rev().take(2).any(|name| name.to_string_lossy().split(['-', '_', '.']).any(is_patch))
        || crate::source::KUSTOMIZATION_NAMES.iter().any(|name| file.with_file_name(name).exists())
}
