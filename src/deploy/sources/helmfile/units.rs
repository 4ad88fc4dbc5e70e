//! Declares a unit for each release that a helmfile deploys, and says which cluster it goes to.

use std::path::Path;
use std::sync::Arc;

use super::chart::ChartSource;
use super::entry_points::is_found_by_default;
use super::environments::Deployment;
use super::fields::map_of;
use super::release::PlannedRelease;
use crate::deploy::sources::declarations::Declarations;
use crate::deploy::sources::source::Repository;
use crate::deploy::units::{DeployedRelease, GitOpsRoot, RootSettings, Scan};
use crate::load::Mentions;
use crate::model::Object;
use crate::render::helm::{Chart, Layer, UNKNOWN_MARK};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, KUSTOMIZATION_NAMES, LoadError, paths};
use crate::yaml::Node;

/// The fields of a release's values that helmfile writes into a kustomization which is its chart.
const KUSTOMIZE_VALUES: [&str; 4] = ["images", "namePrefix", "nameSuffix", "namespace"];

/// The helmfile that a user runs.
struct Entry<'a> {
    repository: &'a Repository<'a>,
    path: &'a Path,
    has_environments: bool,
}

pub fn declare(
    repository: &Repository,
    helmfile: FileId,
    deployment: &Deployment,
    declarations: &mut Declarations,
) {
    let entry = Entry {
        repository,
        path: repository.store.path(helmfile),
        has_environments: deployment.has_environments,
    };
    declarations.unread.extend_from_slice(&deployment.unread);
    for &id in &deployment.files {
        declarations
            .given_values
            .push(repository.store.path(id).into());
    }
    declarations.files_of_tools.extend(&deployment.files);
    for planned in &deployment.releases {
        entry.declare(planned, declarations);
    }
}

impl Entry<'_> {
    fn declare(&self, planned: &PlannedRelease, declarations: &mut Declarations) {
        let store = self.repository.store;
        let mut unread = planned.unread.clone();
        if let Ok(ChartSource::Local(path)) = &planned.chart
            && store.file_system().has_directory(path)
            && !store.file_system().exists(&path.join("Chart.yaml"))
        {
            match self.root(planned, path) {
                Ok(root) => declarations.roots.push(root),
                Err(why) => unread.push(why),
            }
            declarations.unread.append(&mut unread);
            return;
        }
        if let Ok(ChartSource::Remote(chart)) = &planned.chart {
            declarations.installed_charts.insert(chart.name().into());
        }
        let mut is_rendered = false;
        let files = planned.files.iter().copied();
        let shared: Vec<_> = files.filter(|id| *id != planned.helmfile).collect();
        declarations.add_installed(planned.at, &qualified_name(planned), &shared, || {
            let deployed = self.release(planned, self.chart(planned)?);
            // A value that a template lacks matters only to a chart that can have an autoscaler.
            if !deployed.mentions(store).contains(Mentions::AUTOSCALER) {
                unread.retain(|why| why.cause != Cause::HelmfileStops);
            }
            is_rendered = true;
            Ok(deployed)
        });
        if !is_rendered {
            // A broken values file fails the release, whichever chart it has.
            unread.retain(Unrendered::is_broken);
            for layer in &planned.layers {
                if let Layer::Hidden(why) = layer
                    && why.is_broken()
                {
                    unread.push(why.clone());
                }
            }
        }
        declarations.unread.append(&mut unread);
    }

    fn chart(&self, planned: &PlannedRelease) -> Result<Arc<Chart>, Unrendered> {
        let finder = self.repository.finder;
        let at = planned.chart_at;
        match planned.chart.as_ref().map_err(Unrendered::clone)? {
            ChartSource::Remote(chart) => finder.remote(chart, at),
            ChartSource::Local(path) => {
                let chart = finder.library.load(finder.store, path, at)?;
                chart.ok_or_else(|| {
                    Unrendered::of_reference(finder.store, path, at, LoadError::Missing)
                })
            }
        }
    }

    fn release(&self, planned: &PlannedRelease, chart: Arc<Chart>) -> DeployedRelease {
        let namespace = planned.namespace.as_ref().map(text_of);
        let finder = self.repository.finder;
        let mut release = finder.release(chart, text_of(&planned.name), namespace.as_deref());
        release.layers = planned.layers.clone();
        release.skips_schema_validation = planned.skips_schema;
        let mut deployed = DeployedRelease::new(release, self.title(planned));
        deployed.directory = paths::directory_of(self.path).into();
        deployed.destination = self.destination(planned);
        deployed.declaring_files = planned.files.clone();
        deployed
            .post_renderers
            .extend(planned.post_renderer.clone());
        deployed
    }

    /// Declares a kustomization or a folder of manifests, of which helmfile makes a chart.
    fn root(&self, planned: &PlannedRelease, directory: &Path) -> Result<GitOpsRoot, Unrendered> {
        let Repository { store, tree, .. } = *self.repository;
        let system = store.file_system();
        let at = planned.chart_at;
        if !store.may_read(directory, self.path) {
            return Err(Unrendered::new(Cause::Outside, at));
        }
        if !directory.starts_with(&tree.root) {
            return Err(Unrendered::new(Cause::NotGiven, at));
        }
        if system
            .list(directory)
            .is_ok_and(|entries| entries.is_empty())
        {
            let manifest = directory.join("Chart.yaml");
            return Err(Unrendered::of_reference(
                store,
                &manifest,
                at,
                LoadError::Missing,
            ));
        }
        let mut fields = Node::empty_map(at);
        let has_kustomization = KUSTOMIZATION_NAMES
            .iter()
            .any(|name| system.has_file(&directory.join(name)));
        if has_kustomization {
            if let Some(namespace) = &planned.namespace {
                fields.set(namespace.clone());
            }
            for values in planned.layers.iter().flat_map(|layer| layer.maps(store)) {
                for entry in KUSTOMIZE_VALUES.iter().filter_map(|key| values.entry(key)) {
                    fields.set(entry.clone());
                }
            }
        }
        if let Some(steps) = &planned.post_renderer {
            fields.set_all(steps.children());
        }
        let title = self.title(planned);
        // The `spec` tells this root from the others of the same directory.
        let spec = [
            ("path", Node::string(directory.to_string_lossy(), at)),
            ("title", Node::string(title.as_str(), at)),
        ];
        let declaration = [
            ("metadata", map_of(at, [("name", planned.name.clone())])),
            ("spec", map_of(at, spec)),
        ];
        Ok(GitOpsRoot {
            title,
            declared_by: Object::new(map_of(planned.at, declaration)),
            directory: directory.into(),
            top: tree.root.clone(),
            destination: self.destination(planned),
            clusters: Vec::new(),
            settings: RootSettings {
                kustomization: fields.children().to_vec(),
                scan: Scan::Argo {
                    recurses: true,
                    include: None,
                    exclude: None,
                    takes_any_extension: false,
                },
                overrides: planned.files.clone(),
                default_namespace: planned.namespace.clone(),
                ..RootSettings::default()
            },
        })
    }

    fn title(&self, planned: &PlannedRelease) -> String {
        let helmfile = self.repository.store.path(planned.helmfile);
        let helmfile = paths::display(helmfile, &self.repository.tree.root);
        let mut title = format!("release {} of {helmfile}", qualified_name(planned));
        if self.has_environments {
            title += &format!(", environment {}", planned.environment_name);
        }
        if let Some(context) = planned.kube_context.as_ref().and_then(Node::as_str) {
            title += &format!(", context {context}");
        }
        title
    }

    /// Names the cluster by all that tells this release's from another's. Gives `None` if nothing
    /// does, so that the release can meet the objects of any tool.
    fn destination(&self, planned: &PlannedRelease) -> Option<String> {
        let mut parts = Vec::new();
        // Helmfiles that need `--file` are often alternatives, such as one for each stage.
        if !is_found_by_default(self.path) {
            parts.push(paths::display(self.path, &self.repository.tree.root));
        }
        // Releases that name no namespace share the one of their context, if they share that.
        if self.has_environments || planned.namespace.is_none() {
            parts.push(planned.environment_name.clone());
        }
        parts.extend(planned.kube_context.as_ref().map(text_of));
        // Of two releases under unknown conditions, perhaps only one is ever deployed.
        if !planned.is_certain {
            parts.push(qualified_name(planned));
        }
        (!parts.is_empty()).then(|| parts.join(" "))
    }
}

/// Gives a string, or a placeholder for one that is unknown.
fn text_of(node: &Node) -> String {
    match node.text() {
        Some(text) => text.into(),
        None => format!("{UNKNOWN_MARK}{:08x}__", node.span.start),
    }
}

fn qualified_name(planned: &PlannedRelease) -> String {
    let shown = |node: &Node| node.as_str().unwrap_or("<unknown>").to_string();
    match &planned.namespace {
        Some(namespace) => format!("{}/{}", shown(namespace), shown(&planned.name)),
        None => shown(&planned.name),
    }
}
