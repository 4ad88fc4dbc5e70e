//! Reads one kustomization, and resolves the paths in it.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::accumulation::Accumulation;
use super::step::Step;
use super::{generator, helm_chart, keys, shape};
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::render::build_error::{BuildError, BuildProblem};
use crate::render::helm::Release;
use crate::render::unrendered::{Cause, Unrendered, find_fetched};
use crate::source::{FileId, KUSTOMIZATION_NAMES, LoadError, Remote, Span, paths};
use crate::yaml::Node;

pub struct Kustomization {
    pub directory: PathBuf,
    /// What may be found in the kustomization and in all that it includes.
    pub mentions: Mentions,
    /// This is set where Argo CD applies the listed files as they are, without kustomize.
    pub is_plain: bool,
    /// The kustomization's YAML. It is masked if the file does not parse.
    pub(super) node: Node,
    pub(super) resources: Vec<ListedPath>,
    pub(super) components: Vec<ListedPath>,
    /// The entries of `transformers`, `generators` and `validators` that do not name a file.
    pub(super) plugins: Vec<ListedPath>,
    file: Option<FileId>,
    /// kustomize reads the file as it is. Flux writes the kustomization of a root anew, which drops
    /// unknown keys and mends some types.
    is_as_written: bool,
    /// The files that say how to build: the kustomization's own file, its patches and the like.
    pub instructions: Vec<FileId>,
    /// The entries of `helmCharts`, and the generators that inflate a chart.
    pub(super) charts: Vec<Node>,
    /// Holds one release for each of `charts`. It is empty if charts are not rendered.
    pub(super) releases: Vec<Result<Release, Unrendered>>,
    pub(super) steps: OnceLock<Vec<Step>>,
    pub(super) accumulated: OnceLock<Box<Accumulation>>,
}

/// What a path in `resources`, `components` or a list of plugins refers to.
#[derive(Clone)]
pub(super) enum ListedPath {
    File(FileId),
    Kustomization(usize, Span),
    /// The path names no file that is loaded. The graph replaces this when it links the
    /// kustomization.
    Unlinked(PathBuf, Span),
    /// The path names neither a file nor a kustomization.
    Absent(PathBuf, Unrendered),
    Unrendered(Unrendered),
}

/// Gives the YAML of a kustomization file, with its keys normalized. The node is masked if the file
/// cannot be read as a kustomization, and [`why_unread`] then has the reason.
pub fn read_kustomization(store: &Store, id: FileId) -> Node {
    if let Some(unrendered) = why_unread(store, id) {
        return Node::unknown_at(unrendered.span);
    }
    let mut node = store
        .file(id)
        .root()
        .cloned()
        .unwrap_or(Node::empty_map(Span::new(id, 0..0)));
    keys::normalize(&mut node, shape::KUSTOMIZATION);
    node
}

fn why_unread(store: &Store, id: FileId) -> Option<Unrendered> {
    let file = store.file(id);
    let of_shape = || {
        let (node, message) = keys::wrong_type(file.root()?)?;
        Some(Unrendered::new(Cause::Malformed, node.head()).because(message))
    };
    Unrendered::of_file(file)
        .or_else(of_shape)
        .map(Unrendered::into_change)
}

/// Tells whether a kustomization could not be read, or has a misspelt key.
fn has_fault(node: &Node) -> bool {
    node.unknown
        || node
            .entries()
            .any(|field| keys::misspelt(&field.key).is_some())
}

impl Kustomization {
    /// Reads the kustomization in the file `id`, to which no tool adds anything.
    pub(super) fn read(store: &Store, directory: PathBuf, id: FileId) -> Kustomization {
        Kustomization {
            is_as_written: true,
            ..Kustomization::new(store, directory, Some(id), read_kustomization(store, id))
        }
    }

    pub fn new(
        store: &Store,
        directory: PathBuf,
        file: Option<FileId>,
        node: Node,
    ) -> Kustomization {
        let mut resources = Vec::new();
        let mut components = Vec::new();
        let mut instructions = Vec::from_iter(file);
        let mut plugins = Vec::new();
        let mut mentions = Mentions::empty();
        let entry = |path: &Node| ListedPath::new(store, &directory, path);
        let reaches_outside = Cell::new(false);
        // The step that reads a file loads it again, and reports why it is not there.
        let load = |path: &Node| {
            let resolved = paths::resolve(
                &directory,
                path.as_str().filter(|text| !text.contains('\n'))?,
            );
            let loaded = store.load(&resolved, &directory);
            reaches_outside.set(reaches_outside.get() || matches!(loaded, Err(LoadError::Outside)));
            loaded.ok()
        };
        // `bases` is the old name of `resources`, and comes after it.
        for key in ["resources", "bases"] {
            resources.extend(
                node.items_at(key)
                    .iter()
                    .filter(|_| !node.unknown)
                    .map(entry),
            );
        }
        for field in node.entries() {
            let items = field.items().iter();
            match field.key.as_str() {
                "components" => components.extend(items.map(entry)),
                "patches"
                | "patchesStrategicMerge"
                | "patchesJson6902"
                | "replacements"
                | "configurations"
                | "crds" => {
                    instructions
                        .extend(items.filter_map(|item| load(item.get("path").unwrap_or(item))));
                }
                "transformers" | "generators" | "validators" => {
                    for item in items
                        .filter(|item| item.text().is_some_and(|text| !text.contains(['\n', '{'])))
                    {
                        let Some(id) = load(item) else {
                            plugins.push(entry(item));
                            continue;
                        };
                        let configs = store
                            .file(id)
                            .content()
                            .objects
                            .iter()
                            .map(|object| &object.node);
                        let patches = configs.flat_map(|config| {
                            let is_config_map = config.str_at("kind") == Some("ConfigMapGenerator");
                            let env_files =
                                generator::env_files(config).filter(move |_| is_config_map);
                            let replacements = config.items_at("replacements").iter();
                            config
                                .items_at("paths")
                                .iter()
                                .chain(config.get("path"))
                                .chain(config.get("targetFilePath"))
                                .chain(replacements.filter_map(|entry| entry.get("path")))
                                .chain(env_files)
                        });
                        instructions.extend(patches.filter_map(load).chain([id]));
                    }
                }
                // A manifest that is packed into a ConfigMap is only text.
                "configMapGenerator" | "secretGenerator" => {
                    let files = items
                        .clone()
                        .flat_map(|generator_entry| generator_entry.items_at("files"))
                        .filter_map(generator::file_source);
                    instructions.extend(
                        files.filter_map(|(_, path)| store.find(&paths::resolve(&directory, path))),
                    );
                    let of_config_maps = items.filter(|_| field.key == "configMapGenerator");
                    instructions.extend(
                        of_config_maps
                            .flat_map(generator::env_files)
                            .filter_map(load),
                    );
                }
                _ => {}
            }
        }
        let charts = helm_chart::entries(store, &directory, &node);
        for chart in &charts {
            if chart
                .str_at("name")
                .is_some_and(helm_chart::installs_autoscaler)
            {
                mentions |= Mentions::INSTALL;
            }
            let main = chart.get("valuesFile").into_iter();
            let values = main.chain(chart.items_at("additionalValuesFiles"));
            instructions.extend(values.filter_map(load));
        }
        let is_faulty = has_fault(&node);
        let has_unread_part = ["generators", "helmChartInflationGenerator"]
            .iter()
            .any(|key| node.get(key).is_some());
        mentions.set(
            Mentions::UNREAD,
            is_faulty || has_unread_part || reaches_outside.get(),
        );
        Kustomization {
            directory,
            mentions,
            is_plain: false,
            node,
            resources,
            components,
            plugins,
            file,
            is_as_written: false,
            instructions,
            charts,
            releases: Vec::new(),
            steps: OnceLock::new(),
            accumulated: OnceLock::new(),
        }
    }

    /// Copies the kustomization, with its own charts set to render for a release of Kubernetes.
    pub(super) fn on_kubernetes(&self, kubernetes: Option<Version>) -> Kustomization {
        let mut releases = self.releases.clone();
        for release in releases.iter_mut().flatten() {
            release.kubernetes = kubernetes;
        }
        Kustomization {
            directory: self.directory.clone(),
            node: self.node.clone(),
            resources: self.resources.clone(),
            components: self.components.clone(),
            plugins: self.plugins.clone(),
            instructions: self.instructions.clone(),
            charts: self.charts.clone(),
            releases,
            steps: OnceLock::new(),
            accumulated: OnceLock::new(),
            ..*self
        }
    }

    /// Adds a file or a directory that a tool lists by itself. `cause` is the text that asks for
    /// it.
    pub fn list(&mut self, store: &Store, path: &Path, cause: Span) {
        self.resources.push(store.find(path).map_or_else(
            || ListedPath::Unlinked(path.into(), cause),
            ListedPath::File,
        ));
    }

    /// Gives the errors in the kustomization's own text and paths.
    pub(super) fn errors(&self, store: &Store) -> Vec<BuildError> {
        let mut errors = Vec::new();
        for entry in self.entries() {
            match entry {
                ListedPath::Absent(path, why) if why.cause == Cause::Missing => {
                    errors.push(BuildProblem::Missing(path.clone()).at(why.span))
                }
                ListedPath::Unrendered(why) if why.cause == Cause::Cycle => {
                    errors.push(BuildProblem::Cycle.at(why.span))
                }
                _ => {}
            }
        }
        let misspelt = |field: &Node| {
            Some(BuildProblem::UnknownKey(keys::misspelt(&field.key)?).at(field.key_span))
        };
        errors.extend(self.node.entries().filter_map(misspelt));
        if self.is_as_written && !self.node.unknown {
            errors.extend(keys::refusals(&self.node));
            errors.extend(self.second_file_error(store));
        }
        if let Some(content) = self.file.map(|id| store.file(id).content()) {
            let later = content
                .objects
                .iter()
                .skip(1)
                .filter(|object| object.is_manifest());
            errors.extend(later.filter_map(|object| {
                Some(BuildProblem::Dropped.at(object.node.get("kind")?.span))
            }));
        }
        errors
    }

    fn second_file_error(&self, store: &Store) -> Option<BuildError> {
        let own = store.path(self.file?).file_name()?;
        let other = KUSTOMIZATION_NAMES
            .iter()
            .find(|name| own != **name && store.find(&self.directory.join(name)).is_some())?;
        Some(BuildError::invalid(
            self.node.children().first()?.key_span,
            format!("this directory also has `{other}`"),
            "keep only one kustomization",
        ))
    }

    /// Tells whether the user wrote the lists of the kustomization, and no tool did.
    pub(super) fn has_file(&self) -> bool {
        self.file.is_some()
    }

    /// Gives the reason if nothing of the kustomization can be built.
    pub(super) fn why_unread(&self, store: &Store) -> Option<Unrendered> {
        why_unread(store, self.file.filter(|_| self.node.unknown)?)
    }

    /// Gives the paths that a kustomization with a fault in its text seems to list.
    pub(super) fn presumed_paths(&self, store: &Store) -> Vec<PathBuf> {
        let is_faulty = has_fault(&self.node);
        let Some(file) = self.file.filter(|_| is_faulty) else {
            return Vec::new();
        };
        let lines = store
            .file(file)
            .source
            .text
            .lines()
            .filter_map(|line| line.split('#').next());
        let words = lines.flat_map(|line| {
            line.split(|letter: char| letter.is_whitespace() || ",[]{}\"'".contains(letter))
        });
        let paths = words.filter(|word| !word.is_empty() && !word.ends_with(':') && *word != "-");
        paths
            .map(|path| paths::resolve(&self.directory, path))
            .collect()
    }

    pub(super) fn has_only_patches(&self) -> bool {
        self.node.entries().all(|entry| {
            ["apiVersion", "kind", "metadata"].contains(&entry.key.as_str())
                || entry.key.starts_with("patches")
        })
    }

    pub fn is_component(&self) -> bool {
        self.node.str_at("kind") == Some("Component")
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &ListedPath> {
        self.resources
            .iter()
            .chain(&self.components)
            .chain(&self.plugins)
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = &mut ListedPath> {
        self.resources
            .iter_mut()
            .chain(&mut self.components)
            .chain(&mut self.plugins)
    }

    /// Gives the indices of the kustomizations that this one names directly.
    pub fn includes(&self) -> impl Iterator<Item = usize> {
        self.entries().filter_map(|entry| {
            if let ListedPath::Kustomization(index, _) = entry {
                Some(*index)
            } else {
                None
            }
        })
    }

    /// Gives the files that the kustomization names directly, and its own file.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let resources = self.entries().filter_map(|entry| {
            if let ListedPath::File(id) = entry {
                Some(*id)
            } else {
                None
            }
        });
        resources.chain(self.instructions.iter().copied())
    }
}

impl ListedPath {
    pub(super) fn unrendered(&self) -> Option<Unrendered> {
        match self {
            ListedPath::Absent(_, unrendered) | ListedPath::Unrendered(unrendered) => {
                Some(unrendered.clone())
            }
            _ => None,
        }
    }

    fn new(store: &Store, directory: &Path, written: &Node) -> ListedPath {
        match written.as_str() {
            None => ListedPath::Unrendered(Unrendered::new(Cause::Placeholder, written.span)),
            Some(path) if is_remote(path) && !store.file_system().exists(&directory.join(path)) => {
                let remote = Remote::Base(path.into());
                match find_fetched(store, remote, Cause::Remote, written.span) {
                    Ok(copy) => ListedPath::Unlinked(copy, written.span),
                    Err(why) => ListedPath::Unrendered(why),
                }
            }
            Some(path) => {
                let path = paths::resolve(directory, path);
                store
                    .find(&path)
                    .map_or(ListedPath::Unlinked(path, written.span), ListedPath::File)
            }
        }
    }
}

/// Tells whether `path` is a URL, an scp-style address, or a path that starts with a host.
fn is_remote(path: &str) -> bool {
    let starts_with_host = path
        .split_once('/')
        .is_some_and(|(first, _)| first.contains('.') && !first.starts_with('.'));
    let is_scp_style = path
        .split_once(':')
        .is_some_and(|(start, _)| start.contains('@'));
    starts_with_host || is_scp_style || path.contains("://")
}
