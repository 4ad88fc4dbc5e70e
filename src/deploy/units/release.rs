//! Describes a release of a chart together with who deploys it, and where.

use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::gitops_root::add_common_metadata;
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::render::helm::{Layer, Release, ReleaseBasis, preview};
use crate::render::{FilesRead, Rendered, Renderer, kustomize};
use crate::source::{FileId, Span};
use crate::yaml::{ContentKey, Node, Step, is_placeholder, json_pointer};

#[derive(Clone)]
pub struct DeployedRelease {
    pub release: Release,
    /// What tells this release from the chart's others, such as `HelmRelease shop/web` or
    /// `values-prod.yaml`.
    pub title: String,
    /// The HelmRelease or the Application.
    pub declared_by: Option<Object>,
    /// The text that declares the release, whether that is an object's name, an entry of a
    /// helmfile or a command line. A guess has none.
    pub declared_at: Option<Span>,
    /// A command line or Terraform installs the release. Such a call is often one of several, and the
    /// others lie out of sight.
    pub is_scripted: bool,
    /// The other files that shape its declaration, such as the one that a git generator read.
    pub declaring_files: Vec<FileId>,
    /// The directory of the unit that declares the release, or else that of the chart.
    pub directory: PathBuf,
    /// The cluster that its declaration names.
    pub destination: Option<String>,
    /// The configured clusters that it goes to, by position. A source gives those in which it is
    /// declared, and planning settles them.
    pub clusters: Vec<usize>,
    /// The guesses that the release rests on. Each is a chart's `Chart.yaml` with the values file
    /// that was guessed for it.
    pub guesses: Vec<(FileId, Option<FileId>)>,
    /// Flux's `postRenderers`, each a kustomization.
    pub post_renderers: Vec<Node>,
    /// Flux's labels and annotations for each object's own metadata.
    pub common_metadata: Option<Node>,
    /// The release's place among the sources of an Application that has several.
    pub source_position: Option<usize>,
    /// What the `helm` program printed for each template, if `--helm` was given.
    pub helm_output: Option<Vec<FileId>>,
    /// The output is kept here, because units are made anew in each round of planning.
    rendered: OnceLock<Rendered>,
    preview: OnceLock<Option<Vec<Object>>>,
}

/// Two releases with equal keys render the same objects, and are deployed with the same others.
#[derive(PartialEq, Eq, Hash)]
pub struct ReleaseKey {
    chart: PathBuf,
    name: String,
    namespace: Option<String>,
    inputs: Vec<InputKey>,
    capabilities: (Option<Version>, Vec<String>),
    skips_schema_validation: bool,
    source_position: Option<usize>,
    title: String,
    directory: PathBuf,
    destination: Option<String>,
    clusters: Vec<usize>,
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
        content: ContentKey,
        /// The keys that a `--set` puts the value under.
        path: String,
    },
}

impl DeployedRelease {
    pub fn new(release: Release, title: String) -> DeployedRelease {
        DeployedRelease {
            directory: release.chart.files.directory.clone(),
            release,
            title,
            declared_by: None,
            declared_at: None,
            is_scripted: false,
            declaring_files: Vec::new(),
            destination: None,
            clusters: Vec::new(),
            guesses: Vec::new(),
            post_renderers: Vec::new(),
            common_metadata: None,
            source_position: None,
            helm_output: None,
            rendered: OnceLock::new(),
            preview: OnceLock::new(),
        }
    }

    /// Copies the release for clusters that all run one release of Kubernetes.
    pub fn in_clusters(&self, clusters: Vec<usize>, kubernetes: Option<Version>) -> Self {
        let mut copy = self.clone();
        copy.clusters = clusters;
        if copy.release.kubernetes != kubernetes {
            copy.release.kubernetes = kubernetes;
            copy.rendered = OnceLock::new();
            copy.preview = OnceLock::new();
        }
        copy
    }

    pub fn key(&self) -> ReleaseKey {
        let at_path = |path: &[Step], node: &Node| InputKey::Inline {
            span: node.span,
            content: ContentKey(node.clone()),
            path: json_pointer(path),
        };
        let of_node = |node: &Node| at_path(&[], node);
        let of_layer = |layer: &Layer| match layer {
            Layer::Values(node) => of_node(node),
            Layer::Set(path, node) => at_path(path, node),
            _ => InputKey::File(layer.file()),
        };
        let layers = self.release.layers.iter().map(of_layer);
        ReleaseKey {
            chart: self.release.chart.files.directory.clone(),
            name: self.release.name.clone(),
            namespace: self.release.namespace.clone(),
            inputs: layers
                .chain(self.post_renderers.iter().map(of_node))
                .chain(self.common_metadata.iter().map(of_node))
                .collect(),
            source_position: self.source_position,
            capabilities: (
                self.release.stated_kube_version,
                self.release.stated_api_versions.clone(),
            ),
            skips_schema_validation: self.release.skips_schema_validation,
            title: self.title.clone(),
            directory: self.directory.clone(),
            destination: self.destination.clone(),
            clusters: self.clusters.clone(),
            guesses: self.guesses.clone(),
            declaring_files: self.declaring_files.clone(),
        }
    }

    /// Gives the templates that this release was made up to switch on, each with its switches.
    /// Gives `None` for a real release.
    pub fn explored_templates(&self) -> Option<&FxHashMap<FileId, String>> {
        match &self.release.basis {
            ReleaseBasis::Explored { switches } => Some(switches),
            ReleaseBasis::Declared | ReleaseBasis::Guessed { .. } => None,
        }
    }

    /// Tells whether nothing says which namespace or cluster the release goes to.
    pub fn is_unplaced(&self) -> bool {
        self.declared_by.is_none() && self.destination.is_none() && self.release.namespace.is_none()
    }

    /// Tells whether the two releases rest on different guesses about one chart, so that they are
    /// never in one cluster.
    pub fn excludes(&self, other: &DeployedRelease) -> bool {
        let is_other_guess = |(chart, values): &_| {
            other
                .guesses
                .iter()
                .any(|(their_chart, theirs)| their_chart == chart && theirs != values)
        };
        self.guesses.iter().any(is_other_guess)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let declaration = self
            .declared_by
            .iter()
            .map(|declaration| declaration.origin().file)
            .chain(self.declared_at.map(|span| span.file));
        self.release
            .file_ids()
            .chain(declaration)
            .chain(self.declaring_files.iter().copied())
    }

    pub fn mentions(&self, store: &Store) -> Mentions {
        let declaration = self
            .declared_by
            .iter()
            .map(|declaration| declaration.origin().file)
            .chain(self.declaring_files.iter().copied())
            .map(|id| store.file(id).mentions())
            .collect::<Mentions>();
        self.release.mentions(store) | (declaration - Mentions::GITOPS)
    }

    /// Tells whether the release's objects are just what our own run of its templates gives.
    pub fn is_plain(&self) -> bool {
        self.post_renderers.is_empty() && self.helm_output.is_none()
    }

    /// Gives at least the autoscalers and the constraints of a plain release, for less than it
    /// takes to render it. Gives `None` if the release is broken.
    pub fn preview(&self, store: &Store) -> Option<&[Object]> {
        let wanted = Mentions::AUTOSCALER | Mentions::CONSTRAINT;
        let objects = self
            .preview
            .get_or_init(|| preview(store, &self.release, wanted));
        objects.as_deref()
    }

    /// Tells whether the release is rendered, and a template has stopped or given no YAML.
    pub fn has_faults(&self) -> bool {
        let mut releases = self
            .rendered
            .get()
            .into_iter()
            .flat_map(|own| &own.releases);
        releases.any(|rendered| !rendered.report.faults.is_empty())
    }

    /// Takes the output of a release that renders the same.
    pub fn take_output_of(&mut self, other: &DeployedRelease) {
        self.rendered = other.rendered.clone();
        self.preview = other.preview.clone();
    }

    /// Runs Flux's post-renderers. They get the text that Helm rendered, in which an object has a
    /// namespace only if its template wrote one.
    fn post_render(&self, store: &Store, mut rendered: Rendered) -> Rendered {
        for metadata in rendered.objects.iter_mut().filter_map(metadata_of) {
            // The release's own namespace is the one that points at the key `metadata`.
            let namespace = metadata.get("namespace");
            if namespace.is_some_and(|namespace| namespace.span == metadata.key_span) {
                metadata.remove("namespace");
            }
        }
        for post_renderer in &self.post_renderers {
            rendered = kustomize::post_render(store, post_renderer, rendered);
        }
        for object in rendered.objects.iter_mut().chain(&mut rendered.deleted) {
            if let Some(namespace) = &self.release.namespace
                && object.namespace().is_none()
                && let Some(at) = metadata_of(object).map(|metadata| metadata.key_span)
            {
                let node = Node {
                    unknown: is_placeholder(namespace),
                    ..Node::string(namespace.as_str(), at)
                };
                kustomize::set_namespace(object, &node);
            }
        }
        rendered
    }
}

fn metadata_of(object: &mut Object) -> Option<&mut Node> {
    object.node.entry_mut("metadata")
}

impl Renderer for DeployedRelease {
    fn render(&self, store: &Store) -> Rendered {
        let render = || {
            let mut rendered = self.release.render(store);
            if !self.post_renderers.is_empty() {
                rendered = self.post_render(store, rendered);
            }
            if let Some(common_metadata) = &self.common_metadata {
                for object in &mut rendered.objects {
                    add_common_metadata(object, common_metadata);
                }
            }
            rendered
        };
        self.rendered.get_or_init(render).clone()
    }

    fn add_files(&self, store: &Store, files: &mut FilesRead) {
        self.release.add_files(store, files);
    }
}
