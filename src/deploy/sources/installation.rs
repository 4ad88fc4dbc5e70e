//! Declares a release that a command line or a Terraform resource installs. Both name a chart as
//! `helm install` does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::declarations::Declarations;
use super::source::Repository;
use crate::deploy::units::DeployedRelease;
use crate::render::helm::{Chart, Layer, ReleaseBasis, UNKNOWN_MARK};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, RemoteChart, Span, paths};
use crate::yaml::{Node, Value};

/// Any of the texts may hold the mark of an unknown value.
pub struct Installation {
    pub declared_at: Span,
    pub title: String,
    pub name: String,
    pub namespace: Option<String>,
    pub chart: ChartReference,
    pub layers: Vec<Layer>,
    /// The files that shape the release, besides the one that declares it and its values files.
    pub other_files: Vec<FileId>,
    /// Releases of different variants, such as two entries of a matrix, are never in one cluster.
    pub variant: Option<String>,
    /// The text that names a program which changes the rendered objects.
    pub post_renderer: Option<Span>,
    pub skips_schema_validation: bool,
    pub skips_crds: bool,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// The release is only printed, so it may lack values that a real one has.
    pub is_preview: bool,
}

pub struct ChartReference {
    pub span: Span,
    /// A path, a URL, or a name in `repository`.
    pub text: String,
    /// Where the chart is if the text is a path, and if that path is known.
    pub path: Option<PathBuf>,
    /// The URL of a Helm repository or of a registry.
    pub repository: Option<String>,
    pub version: Option<String>,
}

impl Installation {
    pub fn declare(self, repository: &Repository, declarations: &mut Declarations) {
        let store = repository.store;
        let values_files = self.layers.iter().filter_map(|layer| match layer {
            Layer::File(id) => Some(store.path(*id)),
            _ => None,
        });
        let values_files: Vec<&Path> = values_files.collect();
        let given = values_files.iter().map(PathBuf::from);
        declarations.given_values.extend(given);
        let located = self.chart.locate(repository);
        if let Ok(Located::Remote(remote)) = &located {
            declarations.installed_charts.insert(remote.name().into());
        }
        let values: Vec<_> = self.layers.iter().map(Layer::file).collect();
        declarations.add_installed(self.declared_at, &self.title.clone(), &values, || {
            let chart = match located? {
                Located::Local(chart) => chart,
                Located::Remote(remote) => repository.finder.remote(&remote, self.chart.span)?,
            };
            let mut deployed = self.deployed(repository, chart);
            // The last values file is the most specific one, so its directory tells which
            // environment this is.
            let nearest = values_files.last().copied();
            let declaring = store.path(deployed.declared_at.unwrap_or_default().file);
            if nearest.is_some() || !deployed.directory.starts_with(&repository.tree.root) {
                deployed.directory = paths::directory_of(nearest.unwrap_or(declaring)).into();
            }
            Ok(deployed)
        });
    }

    fn deployed(self, repository: &Repository, chart: Arc<Chart>) -> DeployedRelease {
        let chart_file = chart.metadata.span.file;
        let finder = repository.finder;
        let mut release = finder.release(chart, self.name, self.namespace.as_deref());
        release.layers = self.layers;
        release.skips_schema_validation = self.skips_schema_validation;
        release.skips_crds = self.skips_crds;
        if let Some(version) = &self.kube_version {
            release.state_kube_version(version);
        }
        // A list that is partly unknown may name the VPA, so the cluster's own list stays.
        if !self.api_versions.concat().contains(UNKNOWN_MARK) {
            release.stated_api_versions = self.api_versions;
        }
        let mut deployed = DeployedRelease::new(release, self.title);
        deployed.declared_at = Some(self.declared_at);
        deployed.is_scripted = true;
        deployed.declaring_files = self.other_files;
        deployed.destination = self.variant;
        let post_renderer = self.post_renderer.map(unknown_transformer);
        deployed.post_renderers.extend(post_renderer);
        if self.is_preview {
            let other_files = Arc::default();
            deployed.release.basis = ReleaseBasis::Guessed { other_files };
            deployed.guesses = vec![(chart_file, Some(self.declared_at.file))];
        }
        deployed
    }
}

/// Gives a kustomization with a plugin. Like a post-renderer, that may change any object.
fn unknown_transformer(span: Span) -> Node {
    let plugin = Node::string("apiVersion: helm.sh/v1\nkind: PostRenderer\n", span);
    let mut kustomization = Node::empty_map(span);
    kustomization.set(Node::derived(Value::List([plugin].into()), span).under("transformers"));
    kustomization
}

enum Located {
    Local(Arc<Chart>),
    Remote(RemoteChart),
}

impl ChartReference {
    fn locate(&self, repository: &Repository) -> Result<Located, Unrendered> {
        let is_url = self.text.contains("://");
        let is_path = self.text.starts_with(['.', '/']);
        if (self.repository.is_none() || is_path)
            && !is_url
            && let Some(path) = &self.path
        {
            let library = repository.finder.library;
            if let Some(chart) = library.load(repository.store, path, self.span)? {
                return Ok(Located::Local(chart));
            }
            if let Some(packed) = self.yet_to_be_packed(repository, path)? {
                return Ok(packed);
            }
        }
        let is_known = |text: &str| !text.contains(UNKNOWN_MARK);
        let name = self.text.trim_end_matches('/').rsplit('/').next();
        let name = name.unwrap_or_default();
        if name.is_empty() || !is_known(name) {
            return Err(not_followed(self.span, "its chart is not known"));
        }
        if is_path {
            return Err(not_followed(self.span, "no chart is at its path"));
        }
        let url = self.repository.as_deref();
        let version = self.version.as_deref();
        let mut parts = url.into_iter().chain(version).chain([&*self.text]);
        // Without all of its address, only `--chart-dir` can say which chart is meant.
        Ok(Located::Remote(if parts.all(is_known) {
            RemoteChart::new(url, &self.text, version)
        } else {
            RemoteChart::new(None, name, version.filter(|version| is_known(version)))
        }))
    }

    /// Finds what `helm dependency build` or `helm package` will put at the path of an archive.
    fn yet_to_be_packed(
        &self,
        repository: &Repository,
        path: &Path,
    ) -> Result<Option<Located>, Unrendered> {
        let file_name = String::from_utf8_lossy(paths::name_of(path));
        let Some(stem) = file_name.strip_suffix(".tgz") else {
            return Ok(None);
        };
        let version_after = |name: &str| {
            let version = stem.strip_prefix(name)?.strip_prefix('-')?;
            let digits = version.trim_start_matches('v');
            (digits.starts_with(char::is_numeric) || digits.starts_with(UNKNOWN_MARK))
                .then_some(version)
        };
        let folder = paths::directory_of(path);
        let library = repository.finder.library;
        if folder.ends_with("charts")
            && let Some(parent) =
                library.load(repository.store, paths::directory_of(folder), self.span)?
        {
            for dependency in parent.metadata.items_at("dependencies") {
                let name = dependency.str_at("name").unwrap_or_default();
                if let Some(version) = version_after(name) {
                    let version = Some(version).filter(|text| !text.contains(UNKNOWN_MARK));
                    let version = version.or(dependency.str_at("version"));
                    let remote = RemoteChart::new(dependency.str_at("repository"), name, version);
                    return Ok(Some(Located::Remote(remote)));
                }
            }
        }
        let charts = repository.charts.installable.iter();
        let mut fitting = charts.filter(|local| version_after(local.chart.name()).is_some());
        Ok(match (fitting.next(), fitting.next()) {
            (Some(only), None) => Some(Located::Local(only.chart.clone())),
            _ => None,
        })
    }
}

/// Says that the text at `span` installs a release which vpalint cannot make.
pub fn not_followed(span: Span, why: &str) -> Unrendered {
    Unrendered::new(Cause::OtherInstaller, span).because(why)
}
