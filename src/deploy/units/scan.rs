//! Lists the files that Flux and Argo CD take from a directory that has no kustomization.

use std::path::Path;

use ignore::gitignore::Gitignore;

use crate::go::glob::Glob;
use crate::load::{FileTree, Store};
use crate::source::{FileId, FileType, ignore_rules, paths};

const ARGO_SKIP_MARKER: &str = "+argocd:skip-file-rendering";
const FLUX_IGNORE_FILE: &str = ".sourceignore";
/// The folders and YAML files that Flux leaves out of a source that has no `ignore` of its own.
const FLUX_IGNORED: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\n\
    cloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

#[derive(Clone)]
pub enum Scan {
    /// Flux takes every YAML file below the directory. Where a folder has a kustomization, it takes
    /// that in place of the folder's files.
    Flux { ignored: Option<String> },
    /// Argo CD takes plain files, even those that lie beside a kustomization.
    Argo {
        recurses: bool,
        takes_any_extension: bool,
        include: Option<String>,
        exclude: Option<String>,
    },
}

#[derive(Default)]
pub struct Scanned<'a> {
    /// The files that are taken, and the directories whose kustomization is.
    pub taken: Vec<&'a Path>,
    pub excluded: Vec<FileId>,
}

impl Default for Scan {
    fn default() -> Scan {
        Scan::Argo {
            recurses: false,
            takes_any_extension: false,
            include: None,
            exclude: None,
        }
    }
}

impl Scan {
    pub fn run<'a>(
        &self,
        store: &'a Store,
        tree: &'a FileTree,
        top: &Path,
        directory: &Path,
    ) -> Scanned<'a> {
        let mut scanned = Scanned::default();
        match self {
            Scan::Flux { ignored } => {
                let mut ignores = FluxIgnores::new(store, top, ignored.as_deref());
                for folder in tree.subtree(directory) {
                    if scanned
                        .taken
                        .last()
                        .is_some_and(|last| folder.path.starts_with(last))
                    {
                        continue;
                    }
                    ignores.enter(&folder.path);
                    let is_taken = |id: FileId| {
                        let path = store.path(id);
                        (Some(id) == folder.kustomization || has_extension(path, &["yaml", "yml"]))
                            && !ignores.cover(path)
                    };
                    match folder.kustomization.filter(|&id| is_taken(id)) {
                        Some(_) => scanned.taken.push(&folder.path),
                        None => scanned.add(store, &folder.files, is_taken),
                    }
                }
            }
            Scan::Argo {
                recurses,
                takes_any_extension,
                include,
                exclude,
            } => {
                let compiled = |pattern: &String| Glob::new(pattern, None).ok();
                let include = include.as_ref().map(compiled);
                let exclude = exclude.as_ref().map(compiled);
                let is_taken = |id: FileId| {
                    let name = paths::display(store.path(id), directory);
                    let matches = |glob: &Option<Glob>| {
                        glob.as_ref().is_some_and(|matcher| matcher.is_match(&name))
                    };
                    (*takes_any_extension
                        || has_extension(store.path(id), &["yaml", "yml", "json"]))
                        && include.as_ref().is_none_or(matches)
                        && !exclude.as_ref().is_some_and(matches)
                        && !store.file(id).source.text.contains(ARGO_SKIP_MARKER)
                };
                let folders = tree
                    .subtree(directory)
                    .iter()
                    .take_while(|folder| *recurses || folder.path == directory);
                for folder in folders {
                    scanned.add(store, &folder.files, is_taken);
                }
            }
        }
        scanned
    }
}

/// Both tools compare extensions in lower case only.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| own == *extension)
}

impl<'a> Scanned<'a> {
    fn add(&mut self, store: &'a Store, files: &[FileId], is_taken: impl Fn(FileId) -> bool) {
        for &id in files {
            // Neither tool takes a template.
            if FileType::of(store.path(id)) == Some(FileType::Template) {
                continue;
            }
            if is_taken(id) {
                self.taken.push(store.path(id))
            } else {
                self.excluded.push(id)
            }
        }
    }
}

/// The ignore rules that hold in one directory.
struct FluxIgnores<'a> {
    store: &'a Store,
    top: &'a Path,
    of_source: Gitignore,
    has_own_rules: bool,
    /// Each directory from the top down, with its ignore file.
    files: Vec<(&'a Path, Option<Gitignore>)>,
}

impl<'a> FluxIgnores<'a> {
    fn new(store: &'a Store, top: &'a Path, ignored: Option<&str>) -> Self {
        static DEFAULT: std::sync::LazyLock<Gitignore> =
            std::sync::LazyLock::new(|| ignore_rules(".".as_ref(), FLUX_IGNORED));
        let of_source =
            ignored.map_or_else(|| DEFAULT.clone(), |text| ignore_rules(".".as_ref(), text));
        FluxIgnores {
            store,
            top,
            of_source,
            has_own_rules: ignored.is_some(),
            files: Vec::new(),
        }
    }

    fn enter(&mut self, directory: &'a Path) {
        self.files
            .retain(|(entered, _)| directory.starts_with(entered));
        let known = self.files.last().map(|(entered, _)| *entered);
        let new: Vec<_> = directory
            .ancestors()
            .take_while(|ancestor| ancestor.starts_with(self.top) && Some(*ancestor) != known)
            .collect();
        for directory in new.into_iter().rev() {
            let text = self
                .store
                .file_system()
                .read_text(&directory.join(FLUX_IGNORE_FILE))
                .ok();
            self.files.push((
                directory,
                text.map(|patterns| ignore_rules(directory, &patterns)),
            ));
        }
    }

    /// Tells whether Flux ignores the file. The source's own rules win over `.sourceignore` files,
    /// and those win over Flux's defaults.
    fn cover(&self, file: &Path) -> bool {
        let of_source = self
            .of_source
            .matched_path_or_any_parents(file.strip_prefix(self.top).unwrap_or(file), false);
        let rules = self
            .files
            .iter()
            .rev()
            .filter_map(|(_, rules)| rules.as_ref());
        let of_files = rules
            .map(|patterns| patterns.matched_path_or_any_parents(file, false))
            .find(|verdict| !verdict.is_none());
        of_files
            .filter(|_| of_source.is_none() || !self.has_own_rules)
            .unwrap_or(of_source)
            .is_ignore()
    }
}
