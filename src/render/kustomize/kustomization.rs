//! One kustomization, with the paths in it resolved.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::accumulation::Accumulation;
use super::build_error::{BuildError, BuildProblem, names_autoscaler};
use super::steps::Step;
use super::{generator, keys};
use crate::model::{Mentions, Store};
use crate::render::helm::Release;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span, paths};
use crate::yaml::Node;

pub struct Kustomization {
    pub directory: PathBuf,
    /// What the kustomization and all that it includes may hold.
    pub mentions: Mentions,
    /// Argo CD applies the listed files as they are, without kustomize.
    pub is_plain: bool,
    /// Masked if the file does not parse.
    pub(super) node: Node,
    pub(super) resources: Vec<Entry>,
    pub(super) components: Vec<Entry>,
    /// The entries of `transformers`, `generators` and `validators` that are no files.
    pub(super) plugins: Vec<Entry>,
    file: Option<FileId>,
    /// The kustomization itself, its patches and the like.
    pub instructions: Vec<FileId>,
    /// One for each entry of `helmCharts`, and `None` where the chart is not in sight.
    pub(super) releases: Vec<Option<Release>>,
    pub(super) steps: OnceLock<Vec<Step>>,
    pub(super) accumulated: OnceLock<Box<Accumulation>>,
}

pub(super) enum Entry {
    File(FileId),
    Kustomization(usize, Span),
    /// A path that is no loaded file, until it is linked.
    Unlinked(PathBuf, Span),
    Missing(PathBuf, Span),
    Unrendered(Unrendered),
}

pub fn read_kustomization(store: &Store, id: FileId) -> Node {
    let (file, start) = (store.file(id), Span::new(id, 0..0));
    match Unrendered::of_file(file) {
        Some(unrendered) => Node::masked(unrendered.span),
        None => {
            let mut node =
                file.root().filter(|root| root.is_map()).cloned().unwrap_or(Node::empty_map(start));
            keys::normalize(&mut node);
            node
        }
    }
}

impl Kustomization {
    pub fn new(store: &Store, directory: PathBuf, file: Option<FileId>, node: Node) -> Kustomization {
        let (mut resources, mut components, mut instructions) =
            (Vec::new(), Vec::new(), Vec::from_iter(file));
        let mut plugins = Vec::new();
        let mut mentions = Mentions::empty();
        // Nothing else tells that a kustomization which does not parse matters.
        let is_unread = |&id: &FileId| node.unknown && names_autoscaler(&store.file(id).source.text);
        mentions.set(Mentions::AUTOSCALER, file.as_ref().is_some_and(is_unread));
        let entry = |path: &Node| Entry::new(store, &directory, path);
        let load = |path: &Node| {
            store.load(&paths::resolve(&directory, path.as_str().filter(|it| !it.contains('\n'))?))
        };
        // `bases` is the old name of `resources`, and comes after it.
        for key in ["resources", "bases"] {
            resources.extend(node.items_at(key).iter().filter(|_| !node.unknown).map(entry));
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
                    instructions.extend(items.filter_map(|item| load(item.get("path").unwrap_or(item))));
                }
                "transformers" | "generators" | "validators" => {
                    for item in items.filter(|it| it.text().is_some_and(|it| !it.contains(['\n', '{']))) {
                        let Some(id) = load(item) else {
                            plugins.push(entry(item));
                            continue;
                        };
                        let configs = store.file(id).content().objects.iter().map(|it| &it.node);
                        let patches =
                            configs.flat_map(|it| it.items_at("paths").iter().chain(it.get("path")));
                        instructions.extend(patches.filter_map(load).chain([id]));
                    }
                }
                "helmCharts" => {
                    mentions |= Mentions::INSTALL;
                    let values = items.flat_map(|chart| {
                        chart.get("valuesFile").into_iter().chain(chart.items_at("additionalValuesFiles"))
                    });
                    instructions.extend(values.filter_map(load));
                }
                // A manifest that is packed into a ConfigMap is only text.
                "configMapGenerator" | "secretGenerator" => {
                    let files =
                        items.clone().flat_map(|it| it.items_at("files")).filter_map(generator::file_source);
                    instructions
                        .extend(files.filter_map(|(_, path)| store.find(&paths::resolve(&directory, path))));
                    let of_config_maps = items.filter(|_| field.key == "configMapGenerator");
                    instructions.extend(of_config_maps.flat_map(generator::env_files).filter_map(load));
                }
                _ => {}
            }
        }
        let (steps, accumulated) = (OnceLock::new(), OnceLock::new());
        Kustomization {
            directory,
            mentions,
            is_plain: false,
            node,
            resources,
            components,
            plugins,
            file,
            instructions,
            releases: Vec::new(),
            steps,
            accumulated,
        }
    }

    /// Adds a file or a directory that a tool lists by itself. `cause` is the text that asks for it.
    pub fn list(&mut self, store: &Store, path: &Path, cause: Span) {
        self.resources
            .push(store.find(path).map_or_else(|| Entry::Unlinked(path.into(), cause), Entry::File));
    }

    /// What is wrong with its own text and paths.
    pub(super) fn errors(&self, store: &Store) -> Vec<BuildError> {
        let mut errors = Vec::new();
        for entry in self.entries() {
            match entry {
                Entry::Missing(path, span) => errors.push(BuildProblem::Missing(path.clone()).at(*span)),
                Entry::Unrendered(it) if it.cause == Cause::Cycle => {
                    errors.push(BuildProblem::Cycle.at(it.span))
                }
                _ => {}
            }
        }
        let misspelt =
            |field: &Node| Some(BuildProblem::UnknownKey(keys::misspelt(&field.key)?).at(field.key_span));
        errors.extend(self.node.entries().filter_map(misspelt));
        if let Some(content) = self.file.map(|id| store.file(id).content()) {
            errors.extend(content.errors.first().map(|it| BuildProblem::Syntax.at(it.span)));
            let later = content.objects.iter().skip(1).filter(|it| it.is_manifest());
            errors.extend(later.filter_map(|it| Some(BuildProblem::Dropped.at(it.node.get("kind")?.span))));
        }
        errors
    }

    pub fn is_component(&self) -> bool {
        self.node.str_at("kind") == Some("Component")
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.resources.iter().chain(&self.components).chain(&self.plugins)
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.resources.iter_mut().chain(&mut self.components).chain(&mut self.plugins)
    }

    /// The kustomizations that it names directly.
    pub fn includes(&self) -> impl Iterator<Item = usize> {
        self.entries()
            .filter_map(|entry| if let Entry::Kustomization(index, _) = entry { Some(*index) } else { None })
    }

    /// The files that it names directly, and its own.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let resources =
            self.entries().filter_map(|entry| if let Entry::File(id) = entry { Some(*id) } else { None });
        resources.chain(self.instructions.iter().copied())
    }
}

impl Entry {
    pub(super) fn unrendered(&self) -> Option<Unrendered> {
        match self {
            Entry::Missing(_, span) => Some(Unrendered::new(Cause::Missing, *span)),
            Entry::Unrendered(unrendered) => Some(*unrendered),
            _ => None,
        }
    }

    fn new(store: &Store, directory: &Path, written: &Node) -> Entry {
        match written.as_str() {
            None => Entry::Unrendered(Unrendered::new(Cause::Template, written.span)),
            Some(path) if is_remote(path) && !store.file_system().exists(&directory.join(path)) => {
                Entry::Unrendered(Unrendered::new(Cause::Remote, written.span))
            }
            Some(path) => {
                let path = paths::resolve(directory, path);
                store.find(&path).map_or(Entry::Unlinked(path, written.span), Entry::File)
            }
        }
    }
}

/// A URL, an scp-style address, or a path that starts with a host.
fn is_remote(path: &str) -> bool {
    let starts_with_host =
        path.split_once('/').is_some_and(|(first, _)| first.contains('.') && !first.starts_with('.'));
    starts_with_host || path.contains("://") || path.starts_with("git@")
}
