//! Describes a directory that a Flux Kustomization or an Argo CD Application deploys.
//!
//! Both tools add settings of their own, such as patches and a namespace. These are written into
//! the directory's kustomization, or applied to its output, as the tool would do it.

use std::path::{Path, PathBuf};

use super::scan::Scan;
use crate::load::{FileTree, Mentions, Store};
use crate::model::Object;
use crate::render::kustomize::{self, Kustomization};
use crate::render::substitute::{self, Variables};
use crate::render::{Rendered, Unrendered};
use crate::source::{FileId, Span, paths};
use crate::yaml::{ContentKey, Node};

#[derive(Clone)]
pub struct GitOpsRoot {
    /// The name that findings give it, such as `Flux Kustomization flux-system/web`.
    pub title: String,
    pub declared_by: Object,
    pub directory: PathBuf,
    /// The top directory of the repository that holds it.
    pub top: PathBuf,
    pub destination: Option<String>,
    /// The configured clusters in which it is declared, by position.
    pub clusters: Vec<usize>,
    pub settings: RootSettings,
}

/// Two roots with equal keys render the same objects for the same cluster.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RootKey {
    directory: PathBuf,
    declared_in: FileId,
    /// The declaring object's `spec`.
    spec: Option<ContentKey>,
    overrides: Vec<FileId>,
    variables: Option<String>,
    source_position: Option<usize>,
    destination: Option<String>,
    clusters: Vec<usize>,
}

/// What a Flux Kustomization or an Argo CD Application asks for, besides the directory.
#[derive(Clone, Default)]
pub struct RootSettings {
    /// Fields that the tool writes into the directory's kustomization.
    pub kustomization: Vec<Node>,
    /// Which files the tool takes from a directory that has no kustomization.
    pub scan: Scan,
    /// The tool scans the directory even if it has a kustomization.
    pub ignores_kustomization: bool,
    /// The other files that shape these settings: Argo CD's overrides, and those that a generator
    /// read.
    pub overrides: Vec<FileId>,
    /// Why one of the override files could not be read.
    pub unread: Vec<Unrendered>,
    /// The namespace for objects that name none.
    pub default_namespace: Option<Node>,
    /// What Flux substitutes after the build.
    pub variables: Option<Variables>,
    /// The directory's place among the sources of an Application that has several.
    pub source_position: Option<usize>,
    /// Labels and annotations for each object's own metadata.
    pub common_metadata: Option<Node>,
    /// The same object also deploys a chart.
    pub has_chart: bool,
}

impl RootSettings {
    /// Drops the components that do not exist, if `ignoreMissingComponents` is set. Both tools have
    /// that option.
    pub fn without_missing_components(
        mut self,
        store: &Store,
        directory: &Path,
        options: &Node,
    ) -> RootSettings {
        let is_there = |component: &Node| {
            component
                .as_str()
                .is_none_or(|path| store.file_system().exists(&paths::resolve(directory, path)))
        };
        if options.is_true_at("ignoreMissingComponents") {
            let lists = self
                .kustomization
                .iter_mut()
                .filter(|field| field.key == "components");
            for list in lists {
                list.edit_children(|items| items.retain(is_there));
            }
        }
        self
    }
}

impl GitOpsRoot {
    pub fn key(&self) -> RootKey {
        RootKey {
            directory: self.directory.clone(),
            declared_in: self.span().file,
            spec: self.declared_by.node.get("spec").cloned().map(ContentKey),
            overrides: self.settings.overrides.clone(),
            variables: self.settings.variables.as_ref().map(Variables::key),
            source_position: self.settings.source_position,
            destination: self.destination.clone(),
            clusters: self.clusters.clone(),
        }
    }

    /// Gives the position of the object that declares it.
    pub fn span(&self) -> Span {
        self.declared_by.origin()
    }

    pub fn post_build(&self) -> Option<&Node> {
        Some(&self.settings.variables.as_ref()?.post_build)
    }

    /// Gives the files that hold the declaration, its overrides and its variables.
    pub fn declaring_files(&self) -> impl Iterator<Item = FileId> {
        let variables = self.settings.variables.iter();
        let sources = variables.flat_map(|variables| &variables.sources);
        let values = sources.flat_map(Node::children);
        std::iter::once(self.span().file)
            .chain(self.settings.overrides.iter().copied())
            .chain(values.map(|value| value.span.file))
    }

    pub fn has_chart(&self) -> bool {
        self.settings.has_chart
    }

    /// Gives the kustomization that the tool builds, and the files that its scan of the directory
    /// leaves out.
    pub fn kustomization(&self, store: &Store, tree: &FileTree) -> (Kustomization, Vec<FileId>) {
        let RootSettings {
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
            for field in &self.settings.kustomization {
                add_field(&mut node, field);
            }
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
        for path in &scanned.taken {
            kustomization.list(store, path, cause);
        }
        kustomization.is_plain = file.is_none() && matches!(scan, Scan::Argo { .. });
        kustomization.instructions.extend(overrides);
        // The declaring object can patch the directory, or fill in its variables.
        kustomization.mentions |=
            store.file(self.span().file).mentions() - Mentions::GITOPS - Mentions::ALWAYS_CHECKED;
        (kustomization, scanned.excluded)
    }

    /// Does to kustomize's output what the tool does: fills in variables, and adds common metadata
    /// and a namespace.
    pub fn finish(&self, rendered: &mut Rendered) {
        for object in &mut rendered.objects {
            if let Some(variables) = &self.settings.variables {
                let undefined = substitute::apply(object, variables);
                rendered.build_errors.extend(undefined);
            }
            if let Some(common_metadata) = &self.settings.common_metadata {
                add_common_metadata(object, common_metadata);
            }
            if let Some(namespace) = &self.settings.default_namespace
                && object.namespace().is_none()
            {
                kustomize::set_namespace(object, namespace);
            }
        }
    }
}

/// Adds Flux's `commonMetadata` to the object's own labels and annotations. Unlike kustomize's
/// `commonLabels`, it changes no selector and no pod template.
pub fn add_common_metadata(object: &mut Object, common_metadata: &Node) {
    for common in common_metadata.entries() {
        let own = object
            .node
            .entry_mut("metadata")
            .and_then(|metadata| metadata.map_under(&common.key, common.head()));
        if let Some(own) = own {
            copy_entries(common, own);
        }
    }
}

/// Writes one of the tool's settings into a kustomization. A list or a map that is there already is
/// added to.
fn add_field(kustomization: &mut Node, field: &Node) {
    let existing = kustomization
        .entry_mut(&field.key)
        .filter(|existing| existing.is_collection());
    match existing {
        _ if field.text() == Some("") => {}
        Some(map) if map.is_map() => copy_entries(field, map),
        Some(images) if field.key == "images" => images.edit_children(|images| {
            for image in field.children() {
                add_image(images, image);
            }
        }),
        Some(list) => list.edit_children(|items| items.extend(field.children().iter().cloned())),
        None => kustomization.set(field.clone()),
    }
}

/// Changes the entry with the same image name if there is one.
fn add_image(images: &mut Vec<Node>, new: &Node) {
    let Some(old) = images
        .iter_mut()
        .find(|image| image.str_at("name") == new.str_at("name"))
    else {
        images.push(new.clone());
        return;
    };
    // A tag and a digest both choose the version, so either replaces both. Argo CD's entries have a
    // null for a part that they clear.
    let is_set = |field: &Node| field.text() != Some("");
    if ["newTag", "digest"]
        .iter()
        .any(|key| new.entry(key).is_some_and(is_set))
    {
        old.remove("newTag");
        old.remove("digest");
    }
    for field in new.entries().filter(|field| is_set(field)) {
        old.set(field.clone());
    }
}

fn copy_entries(from: &Node, to: &mut Node) {
    for entry in from.entries() {
        to.set(entry.clone());
    }
}
