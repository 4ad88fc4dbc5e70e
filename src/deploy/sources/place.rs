//! Finds the directory that a Flux Kustomization or an Argo CD Application names by its path.

pub mod located_chart;

use std::path::{Path, PathBuf};

use super::chart_finder::ChartFinder;
use crate::load::{FileTree, Store};
use crate::model::{Kind, Object};
use crate::render::{Cause, Unrendered};
use crate::source::{Untracked, paths, why_untracked};
use crate::yaml::Node;

/// A directory, with the top of its repository.
pub struct Place {
    pub directory: PathBuf,
    pub top: PathBuf,
}

/// Tells why a declaration's path gives no unit. Gives `None` if nothing is lost by that: the
/// directory is checked anyway, has no manifests, or is a chart that the declaration makes a
/// release of.
pub fn why_absent(
    finder: ChartFinder,
    tree: &FileTree,
    declaration: &Object,
    path: Option<&Node>,
    takes_charts: bool,
) -> Option<Unrendered> {
    let named_at = path.unwrap_or(declaration.name_node()).head();
    let Some(written) = path.map_or(Some(""), Node::as_str) else {
        return Some(Unrendered::new(Cause::Placeholder, named_at));
    };
    if takes_charts
        && path.is_some_and(|path| !matches!(finder.at_path(declaration, path), Ok(None)))
    {
        return None;
    }
    let tops = finder.tops(declaration);
    let mut directories = tops
        .iter()
        .map(|top| paths::resolve(top, written.trim_start_matches('/')));
    let cause = if written.trim_matches(['.', '/']).is_empty() {
        // Every repository has a top. This one is probably meant if it has manifests there.
        let top = tree
            .folders
            .first()
            .filter(|folder| folder.path == tree.root);
        let has_manifests = top.is_some_and(|folder| {
            let objects = || {
                folder
                    .files
                    .iter()
                    .flat_map(|&id| &finder.store.file(id).content().objects)
            };
            folder.kustomization.is_some() || objects().any(|object| object.kind == Kind::Workload)
        });
        (!has_manifests).then_some(Cause::OtherRepository)?
    } else {
        let declared_in = finder.store.path(declaration.origin().file);
        let system = finder.store.file_system();
        match directories.find(|directory| system.has_directory(directory)) {
            Some(directory) if !finder.store.may_read(&directory, declared_in) => Cause::Outside,
            Some(directory)
                if system
                    .real_path(&directory)
                    .is_some_and(|real| real.starts_with(&tree.root)) =>
            {
                let is_empty = system
                    .list(&directory)
                    .is_ok_and(|entries| entries.is_empty());
                let untracked = why_untracked(system, &directory, declared_in);
                (is_empty && untracked == Some(Untracked::InSubmodule))
                    .then_some(Cause::Submodule)?
            }
            Some(_) => Cause::NotGiven,
            None => Cause::OtherRepository,
        }
    };
    Some(Unrendered::new(cause, named_at))
}

/// Finds the directory in the input. A path counts from the top of its repository. That is taken to
/// be the outermost ancestor of the declaring file, within its checkout, below which the path
/// exists.
pub fn locate(store: &Store, tree: &FileTree, declaring_file: &Path, path: &str) -> Option<Place> {
    let place = |top: PathBuf| Place {
        directory: paths::resolve(&top, path.trim_start_matches('/')),
        top,
    };
    let mut candidates = store.tops_above(declaring_file).into_iter().map(place);
    candidates.find(|candidate| {
        paths::below(&candidate.directory, &tree.root).is_some()
            && !tree.subtree(&candidate.directory).is_empty()
    })
}
