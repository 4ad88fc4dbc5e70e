//! A directory that a Flux Kustomization or an Argo CD Application deploys, with the tool's own settings.

use std::path::{Path, PathBuf};

use super::FileTree;
use crate::model::{Mentions, Object, Store};
use crate::render::kustomize::{self, Kustomization};
use crate::render::substitute;
use crate::source::{Span, paths};
use crate::yaml::Node;

pub struct GitOpsSource {
    /// `Flux Kustomization flux-system/web`
    pub title: String,
    pub(super) declared_by: Object,
    pub(super) directory: PathBuf,
    /// Equal for sources that render the same.
    pub(super) key: u64,
    pub(super) settings: Settings,
}

/// What a tool's object asks for.
#[derive(Default)]
pub(super) struct Settings {
    pub path: String,
    /// Fields that the tool writes into the directory's kustomization: lists are appended.
    pub kustomization: Vec<Node>,
    /// Without a kustomization, subdirectories are deployed too.
    pub recurses: bool,
    /// Without a kustomization, the tool writes one.
    pub always_kustomizes: bool,
    /// Globs for the files to take, and to leave.
    pub include: Option<String>,
    pub exclude: Option<String>,
    /// For objects that name none.
    pub default_namespace: Option<Node>,
    pub post_build: Option<Node>,
    /// The same object also deploys a chart.
    pub has_chart: bool,
}

impl GitOpsSource {
    /// Where it is declared.
    pub fn span(&self) -> Span {
        self.declared_by.origin()
    }

    pub(super) fn has_chart(&self) -> bool {
        self.settings.has_chart
    }

    pub(super) fn kustomization(&self, store: &Store, tree: &FileTree) -> Kustomization {
        let own = tree.subtree(&self.directory).first().filter(|folder| folder.path == self.directory);
        let file = own.and_then(|folder| folder.kustomization);
        let written = file.map(|id| kustomize::read_kustomization(store, id));
        let mut node = written.unwrap_or_else(|| self.list_resources(store, tree));
        for field in &self.settings.kustomization {
            match node.entry_mut(&field.key).filter(|existing| existing.is_list()) {
                Some(list) => list.edit_children(|items| items.extend_from_slice(field.children())),
                None => node.set(field.clone()),
            }
        }
        let mut kustomization = Kustomization::new(store, self.directory.clone(), file, node);
        kustomization.is_plain = file.is_none() && !self.settings.always_kustomizes;
        // The declaring object can patch the directory, or fill in its variables.
        kustomization.mentions |=
            store.file(self.span().file).mentions() - Mentions::GITOPS - Mentions::ALWAYS_CHECKED;
        kustomization
    }

    /// A kustomization of the manifests below the directory, and of the kustomizations there.
    fn list_resources(&self, store: &Store, tree: &FileTree) -> Node {
        let mut resources: Vec<&Path> = Vec::new();
        for folder in tree.subtree(&self.directory) {
            let is_covered = resources.last().is_some_and(|last| folder.path.starts_with(last));
            if is_covered || (!self.settings.recurses && folder.path != self.directory) {
                continue;
            }
            match folder.kustomization {
                Some(_) => resources.push(&folder.path),
                None => resources.extend(folder.files.iter().map(|&id| store.path(id))),
            }
        }
        let names = resources.into_iter().map(|path| paths::display(path, &self.directory));
        let is_taken = |name: &String| {
            let matches = |glob: &String| {
                globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name))
            };
            self.settings.include.as_ref().is_none_or(matches)
                && !self.settings.exclude.as_ref().is_some_and(matches)
        };
        let mut list = Node::empty_list(self.span()).under("resources");
        list.edit_children(|items| {
            items.extend(names.filter(is_taken).map(|name| Node::string(name, self.span())))
        });
        let mut kustomization = Node::empty_map(self.span());
        kustomization.set(list);
        kustomization
    }

    /// What the tool does to kustomize's output.
    pub(super) fn finish(&self, objects: &mut [Object]) {
        for object in objects {
            if let Some(post_build) = &self.settings.post_build {
                substitute::apply(object, post_build);
            }
            if let Some(namespace) = &self.settings.default_namespace
                && object.namespace().is_none()
            {
                kustomize::set_namespace(object, namespace);
            }
        }
    }
}
