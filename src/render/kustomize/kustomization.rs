//! One kustomization, with the paths in it resolved.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::accumulation::Accumulation;
use super::steps::Step;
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
    /// The kustomization itself, its patches and the like.
    pub(super) instructions: Vec<FileId>,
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
    Unrendered(Unrendered),
}

pub fn read_kustomization(store: &Store, id: FileId) -> Node {
    let (file, start) = (store.file(id), Span::new(id, 0..0));
    match Unrendered::of_file(file) {
        Some(unrendered) => Node::masked(unrendered.span),
        None => file.root().filter(|root| root.is_map()).cloned().unwrap_or_else(|| Node::empty_map(start)),
    }
}

impl Kustomization {
    pub fn new(store: &Store, directory: PathBuf, file: Option<FileId>, node: Node) -> Kustomization {
        let (mut resources, mut components, mut instructions) =
            (Vec::new(), Vec::new(), Vec::from_iter(file));
        let mut mentions = Mentions::empty();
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
                | "transformers"
                | "generators"
                | "validators"
                | "crds" => {
                    instructions.extend(items.filter_map(|item| load(item.get("path").unwrap_or(item))));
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
                    let sources =
                        items.flat_map(|generator| generator.items_at("files")).filter_map(Node::as_str);
                    instructions.extend(sources.filter_map(|source| {
                        store.find(&paths::resolve(&directory, source.rsplit('=').next()?))
                    }));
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
            instructions,
            releases: Vec::new(),
            steps,
            accumulated,
        }
    }

    pub fn is_component(&self) -> bool {
        self.node.str_at("kind") == Some("Component")
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.resources.iter().chain(&self.components)
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.resources.iter_mut().chain(&mut self.components)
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
