//! What Flux and Argo CD have in common: they deploy a directory, with settings of their own.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::kustomize::{self, Recipe};
use super::{Store, Survey, Unit, argo, flux, substitute};
use crate::model::{Kind, Object};
use crate::source::{Span, paths};
use crate::yaml::Node;

pub struct Delivery {
    /// `Flux Kustomization flux-system/web`
    pub title: String,
    /// Where it is declared.
    pub span: Span,
    pub(super) directory: PathBuf,
    /// Equal for deliveries that render the same.
    pub(super) key: u64,
    settings: Settings,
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

/// The deliveries in `units` whose directory is part of the survey.
pub(super) fn declared_in(store: &Store, survey: &Survey, units: &[&Unit]) -> Vec<Delivery> {
    let mut deliveries = Vec::new();
    for object in units.iter().filter(|unit| unit.is_deployed()).flat_map(|unit| unit.objects()) {
        let (tool, all_settings) = match object.kind {
            Kind::FluxKustomization => ("Flux Kustomization", flux::settings(object).into_iter().collect()),
            Kind::ArgoApplication => ("Argo CD Application", argo::settings(object)),
            _ => continue,
        };
        for settings in all_settings {
            let Some(directory) = locate(survey, store.path(object.origin().file), &settings.path) else {
                continue;
            };
            let spec = object.node.get("spec").map(Node::to_json).unwrap_or_default().to_string();
            let key = FxBuildHasher.hash_one((&directory, spec, store.path(object.origin().file)));
            let title = format!("{tool} {}", object.qualified_name());
            deliveries.push(Delivery { title, span: object.origin(), directory, key, settings });
        }
    }
    let mut seen = FxHashSet::default();
    deliveries.retain(|delivery| seen.insert(delivery.key));
    deliveries.sort_by(|a, b| (&a.directory, &a.title, a.key).cmp(&(&b.directory, &b.title, b.key)));
    deliveries
}

/// A path counts from the top of its repository, which is the outermost ancestor of the declaring
/// file, within its checkout, below which that path exists.
fn locate(survey: &Survey, declaring_file: &Path, path: &str) -> Option<PathBuf> {
    let start = paths::directory_of(declaring_file);
    let top = paths::checkout_root(start);
    let depth = top.map_or(usize::MAX, |top| start.ancestors().take_while(|it| it.starts_with(top)).count());
    let candidates =
        start.ancestors().take(depth).map(|ancestor| paths::resolve(ancestor, path.trim_start_matches('/')));
    candidates
        .filter(|directory| directory.starts_with(&survey.root) && !survey.subtree(directory).is_empty())
        .last()
}

impl Delivery {
    pub(super) fn has_chart(&self) -> bool {
        self.settings.has_chart
    }

    pub(super) fn recipe(&self, store: &Store, survey: &Survey) -> Recipe {
        let own = survey.subtree(&self.directory).first().filter(|folder| folder.path == self.directory);
        let file = own.and_then(|folder| folder.kustomization);
        let written = file.map(|id| kustomize::read_kustomization(store, id));
        let mut node = written.unwrap_or_else(|| self.list_resources(store, survey));
        for field in &self.settings.kustomization {
            match node.entry_mut(&field.key).filter(|existing| existing.is_list()) {
                Some(list) => list.edit_children(|items| items.extend_from_slice(field.children())),
                None => node.set(field.clone()),
            }
        }
        let mut recipe = Recipe::new(store, self.directory.clone(), file, node);
        recipe.is_plain = file.is_none() && !self.settings.always_kustomizes;
        recipe
    }

    /// A kustomization of the manifests below the directory, and of the kustomizations there.
    fn list_resources(&self, store: &Store, survey: &Survey) -> Node {
        let mut resources: Vec<&Path> = Vec::new();
        for folder in survey.subtree(&self.directory) {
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
        let mut list = Node::empty_list(self.span).under("resources");
        list.edit_children(|items| {
            items.extend(names.filter(is_taken).map(|name| Node::string(name, self.span)))
        });
        let mut kustomization = Node::empty_map(self.span);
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
