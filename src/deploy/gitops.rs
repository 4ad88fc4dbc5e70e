//! Finds the directories that Flux and Argo CD objects deploy.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::chart_finder::ChartFinder;
use super::gitops_source::{GitOpsSource, Settings};
use super::{FileTree, Unit, UnitKind, application_set, argo, flux};
use crate::model::{Kind, Mentions, Object, Store};
use crate::source::paths;
use crate::yaml::Node;

/// A directory, with the top of its repository.
struct Place {
    directory: PathBuf,
    top: PathBuf,
}

/// The sources that `units` declare, where their directory is part of the tree.
pub(super) fn declared_in(finder: ChartFinder, tree: &FileTree, units: &[&Unit]) -> Vec<GitOpsSource> {
    let store = finder.store;
    let units = || units.iter().filter(|unit| unit.is_deployed());
    let repositories = LazyCell::new(|| flux::ignored_by_repository(units().flat_map(|unit| unit.objects())));
    // A parent's patch often adds variables to all its children.
    let may_be_patched = LazyCell::new(|| {
        let mut files = store.files().filter(|it| it.mentions().contains(Mentions::GITOPS));
        files.any(|it| it.source.text.contains("substituteFrom") && it.source.text.contains("patch"))
    });
    let mut sources = Vec::new();
    for unit in units() {
        let sets = unit.objects().iter().filter(|it| it.kind == Kind::ArgoApplicationSet);
        let generated: Vec<Object> = sets.flat_map(|it| application_set::applications(finder, it)).collect();
        for object in unit.objects().iter().chain(&generated) {
            let locate = |path: &str| locate(store, tree, store.path(object.origin().file), path);
            let (tool, found): (_, Vec<(Place, Settings)>) = match object.kind {
                Kind::FluxKustomization => {
                    let found = flux::path(object).and_then(locate).map(|place| {
                        let is_in_sight = place.top.starts_with(&tree.root)
                            && !object.uncertain
                            && (matches!(unit.kind, UnitKind::GitOps(_)) || !*may_be_patched);
                        let settings = flux::settings(store, object, &place.directory, &repositories);
                        (place, Settings { has_all_variables: is_in_sight, ..settings })
                    });
                    ("Flux Kustomization", found.into_iter().collect())
                }
                Kind::ArgoApplication => {
                    let of_source = |source| {
                        let place = locate(argo::path(source)?)?;
                        argo::settings(store, object, source, &place.directory).map(|it| (place, it))
                    };
                    ("Argo CD Application", argo::sources(object).filter_map(of_source).collect())
                }
                _ => continue,
            };
            for (Place { directory, top }, settings) in found {
                let spec = object.node.get("spec").map(Node::to_json).unwrap_or_default().to_string();
                let destination = unit.destination_of(object);
                let variant = (&settings.overrides, settings.has_all_variables, &destination);
                let key =
                    FxBuildHasher.hash_one((&directory, spec, store.path(object.origin().file), variant));
                let (title, declared_by) = (format!("{tool} {}", object.qualified_name()), object.clone());
                sources.push(GitOpsSource { title, declared_by, directory, top, destination, key, settings });
            }
        }
    }
    let mut seen = FxHashSet::default();
    sources.retain(|source| seen.insert(source.key));
    sources.sort_by(|a, b| (&a.directory, &a.title, a.key).cmp(&(&b.directory, &b.title, b.key)));
    sources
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
