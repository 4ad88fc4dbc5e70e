//! Finds the directories that Flux and Argo CD objects deploy.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::gitops_source::GitOpsSource;
use super::{FileTree, Unit, argo, flux};
use crate::model::{Kind, Store};
use crate::source::paths;
use crate::yaml::Node;

/// The sources that `units` declare, where their directory is part of the tree.
pub(super) fn declared_in(store: &Store, tree: &FileTree, units: &[&Unit]) -> Vec<GitOpsSource> {
    let mut sources = Vec::new();
    for object in units.iter().filter(|unit| unit.is_deployed()).flat_map(|unit| unit.objects()) {
        let (tool, all_settings) = match object.kind {
            Kind::FluxKustomization => ("Flux Kustomization", flux::settings(object).into_iter().collect()),
            Kind::ArgoApplication => ("Argo CD Application", argo::settings(object)),
            _ => continue,
        };
        for settings in all_settings {
            let Some(directory) = locate(store, tree, store.path(object.origin().file), &settings.path)
            else {
                continue;
            };
            let is_chart = tree
                .subtree(&directory)
                .first()
                .is_some_and(|it| it.path == directory && it.chart.is_some() && it.kustomization.is_none());
            if is_chart && object.kind == Kind::ArgoApplication {
                continue;
            }
            let spec = object.node.get("spec").map(Node::to_json).unwrap_or_default().to_string();
            let key = FxBuildHasher.hash_one((&directory, spec, store.path(object.origin().file)));
            let title = format!("{tool} {}", object.qualified_name());
            sources.push(GitOpsSource { title, declared_by: object.clone(), directory, key, settings });
        }
    }
    let mut seen = FxHashSet::default();
    sources.retain(|source| seen.insert(source.key));
    sources.sort_by(|a, b| (&a.directory, &a.title, a.key).cmp(&(&b.directory, &b.title, b.key)));
    sources
}

/// A path counts from the top of its repository, which is the outermost ancestor of the declaring
/// file, within its checkout, below which that path exists.
fn locate(store: &Store, tree: &FileTree, declaring_file: &Path, path: &str) -> Option<PathBuf> {
    let start = paths::directory_of(declaring_file);
    let top = store.file_system().checkout_root(start);
    let depth = top.map_or(usize::MAX, |top| start.ancestors().take_while(|it| it.starts_with(top)).count());
    let candidates =
        start.ancestors().take(depth).map(|ancestor| paths::resolve(ancestor, path.trim_start_matches('/')));
    candidates
        .filter(|directory| directory.starts_with(&tree.root) && !tree.subtree(directory).is_empty())
        .last()
}
