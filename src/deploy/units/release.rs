//! A release of a chart, with who deploys it and where.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::render::helm::{Basis, Layer, Release};
use crate::render::{FilesRead, Rendered, Renderer, kustomize};
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Clone)]
pub struct DeployedRelease {
    pub release: Release,
    /// What tells it from the chart's other releases: `HelmRelease shop/web` or `values-prod.yaml`.
    pub title: String,
    /// The HelmRelease or the Application.
    pub declared_by: Option<Object>,
    /// The other files that shape its declaration, such as the one that a git generator read.
    pub declaring_files: Vec<FileId>,
    /// That of the unit that declares it, or else the chart's.
    pub directory: PathBuf,
    /// The cluster that its declaration names.
    pub destination: Option<String>,
    /// The guesses that it rests on: for each chart's `Chart.yaml`, the values file that was guessed.
    pub guesses: Vec<(FileId, Option<FileId>)>,
    /// Flux's `postRenderers`, each a kustomization.
    pub post_renderers: Vec<Node>,
    /// With `--helm`: its output for each template.
    pub helm_output: Option<Vec<FileId>>,
    /// Units are planned several times, and a release is rendered once.
    rendered: OnceLock<Rendered>,
}

/// Two releases with equal keys render the same objects, and are deployed with the same others.
#[derive(PartialEq, Eq, Hash)]
pub struct ReleaseKey {
    chart: PathBuf,
    name: String,
    namespace: Option<String>,
    inputs: Vec<InputKey>,
    title: String,
    directory: PathBuf,
    destination: Option<String>,
    guesses: Vec<(FileId, Option<FileId>)>,
    declaring_files: Vec<FileId>,
}

/// Identifies a layer of values, or a post-renderer.
#[derive(PartialEq, Eq, Hash)]
enum InputKey {
    File(FileId),
    /// Overlays can patch one text in different ways, so the position alone would not do.
    Inline {
        span: Span,
        json: String,
    },
}

impl DeployedRelease {
    pub fn new(release: Release, title: String) -> DeployedRelease {
        DeployedRelease {
            directory: release.chart.files.directory.clone(),
            release,
            title,
            declared_by: None,
            declaring_files: Vec::new(),
            destination: None,
            guesses: Vec::new(),
            post_renderers: Vec::new(),
            helm_output: None,
            rendered: OnceLock::new(),
        }
    }

    pub fn key(&self) -> ReleaseKey {
        let of_node = |node: &Node| InputKey::Inline {
            span: node.span,
            json: node.to_json().to_string(),
        };
        let of_layer = |layer: &Layer| match layer {
            Layer::Values(node) | Layer::Set(_, node) => of_node(node),
            _ => InputKey::File(layer.file()),
        };
        let layers = self.release.layers.iter().map(of_layer);
        ReleaseKey {
            chart: self.release.chart.files.directory.clone(),
            name: self.release.name.clone(),
            namespace: self.release.namespace.clone(),
            inputs: layers
                .chain(self.post_renderers.iter().map(of_node))
                .collect(),
            title: self.title.clone(),
            directory: self.directory.clone(),
            destination: self.destination.clone(),
            guesses: self.guesses.clone(),
            declaring_files: self.declaring_files.clone(),
        }
    }

    /// The template that was switched on for it, if it is no real release.
    pub fn explored_template(&self) -> Option<FileId> {
        if let Basis::Explored { template, .. } = self.release.basis {
            Some(template)
        } else {
            None
        }
    }

    /// Whether no declaration says where it goes.
    pub fn is_unplaced(&self) -> bool {
        self.declared_by.is_none() && self.release.namespace.is_none()
    }

    /// Whether the two rest on different guesses about one chart, so that they are never in one cluster.
    pub fn excludes(&self, other: &DeployedRelease) -> bool {
        let is_other_guess = |(chart, values): &_| {
            other
                .guesses
                .iter()
                .any(|(it, theirs)| it == chart && theirs != values)
        };
        self.guesses.iter().any(is_other_guess)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let declaration = self.declared_by.iter().map(|it| it.origin().file);
        self.release
            .file_ids()
            .chain(declaration)
            .chain(self.declaring_files.iter().copied())
    }

    pub fn mentions(&self, store: &Store) -> Mentions {
        let declaration = self
            .declared_by
            .iter()
            .map(|it| store.file(it.origin().file).mentions())
            .collect::<Mentions>();
        self.release.mentions(store) | (declaration - Mentions::GITOPS)
    }
}

impl Renderer for DeployedRelease {
    fn render(&self, store: &Store) -> Rendered {
        let render = || {
            self.post_renderers
                .iter()
                .fold(self.release.render(store), |rendered, it| {
                    kustomize::post_render(store, it, rendered)
                })
        };
        self.rendered.get_or_init(render).clone()
    }

    fn add_files(&self, store: &Store, files: &mut FilesRead) {
        self.release.add_files(store, files);
    }
}
