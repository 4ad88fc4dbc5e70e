//! A directory that a Flux Kustomization or an Argo CD Application deploys, with the tool's own settings.

use std::path::{Path, PathBuf};

use super::scan::Scan;
use crate::load::{FileTree, Mentions, Store};
use crate::model::Object;
use crate::render::kustomize::{self, Kustomization};
use crate::render::{Unrendered, substitute};
use crate::source::{FileId, Span, paths};
use crate::yaml::Node;

#[derive(Clone)]
pub struct GitOpsRoot {
    /// `Flux Kustomization flux-system/web`
    pub title: String,
    pub declared_by: Object,
    pub directory: PathBuf,
    /// The top of its repository.
    pub top: PathBuf,
    pub destination: Option<String>,
    pub settings: Settings,
}

/// Two roots with equal keys render the same objects for the same cluster.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RootKey {
    directory: PathBuf,
    declared_in: FileId,
    /// The declaring object's `spec`, as JSON.
    spec: String,
    overrides: Vec<FileId>,
    has_all_variables: bool,
    destination: Option<String>,
}

/// What a tool's object asks for.
#[derive(Clone, Default)]
pub struct Settings {
    /// Fields that the tool writes into the directory's kustomization.
    pub kustomization: Vec<Node>,
    /// What it takes from a directory without a kustomization.
    pub scan: Scan,
    /// It scans the directory even if that has a kustomization.
    pub ignores_kustomization: bool,
    /// The other files that shape these settings: Argo CD's overrides, and those that a generator read.
    pub overrides: Vec<FileId>,
    /// Why an override was not read.
    pub unread: Vec<Unrendered>,
    /// For objects that name none.
    pub default_namespace: Option<Node>,
    pub post_build: Option<Node>,
    /// Nothing out of sight may add to `post_build`.
    pub has_all_variables: bool,
    /// Labels and annotations for each object's own metadata.
    pub common_metadata: Option<Node>,
    /// The same object also deploys a chart.
    pub has_chart: bool,
}

impl Settings {
    /// Both tools have this option, under the same name.
    pub fn without_missing_components(
        mut self,
        store: &Store,
        directory: &Path,
        options: &Node,
    ) -> Settings {
        let is_there = |it: &Node| {
            it.as_str()
                .is_none_or(|path| store.file_system().exists(&paths::resolve(directory, path)))
        };
        if options.is_true_at("ignoreMissingComponents") {
            let lists = self
                .kustomization
                .iter_mut()
                .filter(|it| it.key == "components");
            lists.for_each(|list| list.edit_children(|items| items.retain(is_there)));
        }
        self
    }
}

impl GitOpsRoot {
    pub fn key(&self) -> RootKey {
        RootKey {
            directory: self.directory.clone(),
            declared_in: self.span().file,
            spec: self
                .declared_by
                .node
                .get("spec")
                .map(Node::to_json)
                .unwrap_or_default()
                .to_string(),
            overrides: self.settings.overrides.clone(),
            has_all_variables: self.settings.has_all_variables,
            destination: self.destination.clone(),
        }
    }

    /// Where it is declared.
    pub fn span(&self) -> Span {
        self.declared_by.origin()
    }

    pub fn post_build(&self) -> Option<&Node> {
        self.settings.post_build.as_ref()
    }

    pub fn has_chart(&self) -> bool {
        self.settings.has_chart
    }

    /// The kustomization that the tool builds, and the files that its scan leaves out.
    pub fn kustomization(&self, store: &Store, tree: &FileTree) -> (Kustomization, Vec<FileId>) {
        let Settings {
            scan,
            ignores_kustomization,
            overrides,
            ..
        } = &self.settings;
        let own = tree
            .subtree(&self.directory)
            .first()
            .filter(|folder| folder.path == self.directory);
        let file = own
            .and_then(|folder| folder.kustomization)
            .filter(|_| !ignores_kustomization);
        let mut node = file.map_or(Node::empty_map(self.span()), |id| {
            kustomize::read_kustomization(store, id)
        });
        if !node.unknown {
            self.settings
                .kustomization
                .iter()
                .for_each(|field| add_field(&mut node, field));
        }
        let mut kustomization = Kustomization::new(store, self.directory.clone(), file, node);
        let scanned = if file.is_none() {
            scan.run(store, tree, &self.top, &self.directory)
        } else {
            Default::default()
        };
        let cause = self
            .declared_by
            .node
            .at("spec.path")
            .map_or(self.span(), Node::head);
        scanned
            .taken
            .iter()
            .for_each(|path| kustomization.list(store, path, cause));
        kustomization.is_plain = file.is_none() && matches!(scan, Scan::Argo { .. });
        kustomization.instructions.extend(overrides);
        // The declaring object can patch the directory, or fill in its variables.
        kustomization.mentions |=
            store.file(self.span().file).mentions() - Mentions::GITOPS - Mentions::ALWAYS_CHECKED;
        (kustomization, scanned.excluded)
    }

    /// What the tool does to kustomize's output.
    pub fn finish(&self, objects: &mut [Object]) {
        for object in objects {
            if let Some(post_build) = &self.settings.post_build {
                substitute::apply(object, post_build, self.settings.has_all_variables);
            }
            for common in self.settings.common_metadata.iter().flat_map(Node::entries) {
                let own = object
                    .node
                    .entry_mut("metadata")
                    .and_then(|it| it.map_under(&common.key, common.head()));
                own.into_iter()
                    .for_each(|own| common.entries().for_each(|it| own.set(it.clone())));
            }
            if let Some(namespace) = &self.settings.default_namespace
                && object.namespace().is_none()
            {
                kustomize::set_namespace(object, namespace);
            }
        }
    }
}

/// Lists and maps are added to, and an image that is there already is changed.
fn add_field(kustomization: &mut Node, field: &Node) {
    match kustomization
        .entry_mut(&field.key)
        .filter(|it| it.is_collection())
    {
        _ if field.text() == Some("") => {}
        Some(map) if map.is_map() => field.entries().for_each(|it| map.set(it.clone())),
        Some(list) => list.edit_children(|items| {
            for new in field.children() {
                let is_same = |it: &&mut Node| it.str_at("name") == new.str_at("name");
                match items
                    .iter_mut()
                    .take_while(|_| field.key == "images")
                    .find(is_same)
                {
                    Some(old) => {
                        if new.get("newTag").or(new.get("digest")).is_some() {
                            ["newTag", "digest"].iter().for_each(|key| old.remove(key));
                        }
                        new.entries().for_each(|it| old.set(it.clone()));
                    }
                    None => items.push(new.clone()),
                }
            }
        }),
        None => kustomization.set(field.clone()),
    }
}
