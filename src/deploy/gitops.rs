//! Finds the directories that Flux and Argo CD objects deploy.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::application_set::Declaration;
use super::chart_finder::ChartFinder;
use super::gitops_source::{GitOpsSource, Settings};
use super::{FileTree, Unit, UnitKind, argo, flux};
use crate::model::{Kind, Mentions, Object, Store};
use crate::render::{Cause, Unrendered};
use crate::source::{Untracked, paths, why_untracked};
use crate::yaml::Node;

/// A directory, with the top of its repository.
struct Place {
    directory: PathBuf,
    top: PathBuf,
}

/// The sources that `units` declare, where their directory is part of the tree. `unread` gets the reason for each
/// other one.
pub(super) fn declared_in(
    finder: ChartFinder,
    tree: &FileTree,
    units: &[&Unit],
    declarations: &[(&Unit, Declaration)],
    unread: &mut Vec<Unrendered>,
) -> Vec<GitOpsSource> {
    let store = finder.store;
    let units = || units.iter().filter(|unit| unit.is_deployed());
    let repositories = LazyCell::new(|| flux::ignored_by_repository(units().flat_map(|unit| unit.objects())));
    // A parent's patch often adds variables to all its children.
    let may_be_patched = LazyCell::new(|| {
        let mut files = store.files().filter(|it| it.mentions().contains(Mentions::GITOPS));
        files.any(|it| it.source.text.contains("substituteFrom") && it.source.text.contains("patch"))
    });
    let mut sources = Vec::new();
    for (unit, Declaration { object, files }) in declarations {
        let declared_in = store.path(object.origin().file);
        let locate = |path: &str| locate(store, tree, declared_in, path);
        let mut found = Vec::new();
        let tool = match object.kind {
            Kind::FluxKustomization => {
                if let Some(place) = flux::path(object).and_then(locate) {
                    let is_in_sight = place.top.starts_with(&tree.root)
                        && !object.uncertain
                        && (matches!(unit.kind, UnitKind::GitOps(_)) || !*may_be_patched);
                    let settings = flux::settings(store, object, &place.directory, &repositories);
                    found.push((place, Settings { has_all_variables: is_in_sight, ..settings }));
                } else {
                    let path = object.node.at("spec.path");
                    unread.extend(why_absent(finder, tree, object, path, false));
                }
                "Flux Kustomization"
            }
            Kind::ArgoApplication => {
                for source in argo::sources(object).filter(|source| source.get("chart").is_none()) {
                    let path = source.get("path");
                    if let Some(plugin) = source.get("plugin") {
                        unread.push(Unrendered::new(Cause::Plugin, plugin.key_span));
                    } else if let Some(place) = argo::path(source).and_then(locate) {
                        found.extend(
                            argo::settings(store, object, source, &place.directory).map(|it| (place, it)),
                        );
                    } else if path.is_some_and(|path| path.unknown || !argo::states(source, "helm")) {
                        unread.extend(why_absent(finder, tree, object, path, true));
                    }
                }
                "Argo CD Application"
            }
            _ => continue,
        };
        for (Place { directory, top }, mut settings) in found {
            unread.append(&mut settings.unread);
            settings.overrides.extend(files);
            let spec = object.node.get("spec").map(Node::to_json).unwrap_or_default().to_string();
            let destination = unit.destination_of(object);
            let variant = (&settings.overrides, settings.has_all_variables, &destination);
            let key = FxBuildHasher.hash_one((&directory, spec, declared_in, variant));
            let (title, declared_by) = (format!("{tool} {}", object.qualified_name()), object.clone());
            sources.push(GitOpsSource { title, declared_by, directory, top, destination, key, settings });
        }
    }
    let mut seen = FxHashSet::default();
    sources.retain(|source| seen.insert(source.key));
    sources.sort_by(|a, b| (&a.directory, &a.title, a.key).cmp(&(&b.directory, &b.title, b.key)));
    sources
}

/// Why a declaration's path gives no unit. `None` if nothing is lost: the directory is checked anyway, has no
/// manifests, or is a chart that the declaration makes a release of.
fn why_absent(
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
    if takes_charts && path.is_some_and(|path| !matches!(finder.at_path(declaration, path), Ok(None))) {
        return None;
    }
    let tops = finder.tops(declaration);
    let mut directories = tops.iter().map(|top| paths::resolve(top, written.trim_start_matches('/')));
    let cause = if written.trim_matches(['.', '/']).is_empty() {
        // Every repository has a top. This one is probably meant if it has manifests there.
        let top = tree.folders.first().filter(|folder| folder.path == tree.root);
        let has_manifests = top.is_some_and(|folder| {
            let objects = || folder.files.iter().flat_map(|&id| &finder.store.file(id).content().objects);
            folder.kustomization.is_some() || objects().any(|object| object.kind == Kind::Workload)
        });
        (!has_manifests).then_some(Cause::OtherRepository)?
    } else {
        let declared_in = finder.store.path(declaration.origin().file);
        let system = finder.store.file_system();
        match directories.find(|directory| system.has_directory(directory)) {
            Some(directory) if !finder.store.may_read(&directory, declared_in) => Cause::Outside,
            Some(directory)
                if system.real_path(&directory).is_some_and(|real| real.starts_with(&tree.root)) =>
            {
                let is_empty = system.list(&directory).is_ok_and(|entries| entries.is_empty());
                let untracked = why_untracked(system, &directory, declared_in);
                (is_empty && untracked == Some(Untracked::InSubmodule)).then_some(Cause::Submodule)?
            }
            Some(_) => Cause::NotGiven,
            None => Cause::OtherRepository,
        }
    };
    Some(Unrendered::new(cause, named_at))
}

/// A path counts from the top of its repository, which is the outermost ancestor of the declaring
/// file, within its checkout, below which that path exists.
fn locate(store: &Store, tree: &FileTree, declaring_file: &Path, path: &str) -> Option<Place> {
    let start = paths::directory_of(declaring_file);
    let top = store.file_system().checkout_root(start);
    let depth = top.map_or(usize::MAX, |top| start.ancestors().take_while(|it| it.starts_with(top)).count());
    let place =
        |top: &Path| Place { directory: paths::resolve(top, path.trim_start_matches('/')), top: top.into() };
    let candidates = start.ancestors().take(depth).map(place);
    candidates
        .filter(|it| it.directory.starts_with(&tree.root) && !tree.subtree(&it.directory).is_empty())
        .last()
}
