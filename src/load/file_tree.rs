//! Walks one input, and lists the files that may hold manifests by directory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::scope::CheckScope;
use super::store::Store;
use crate::model::SCALE_TO_ZERO_GATE;
use crate::source::{FileId, FileType, Listing, ProgressCallback, Walk, is_kustomization, paths};

#[derive(Default)]
pub struct FileTree {
    pub root: PathBuf,
    /// The folders are sorted by path, so each subtree is one range. A directory without manifests
    /// is left out.
    pub folders: Vec<Folder>,
    /// The programs, templates and helmfiles that are not manifests. Each may make an autoscaler,
    /// or state a setting.
    others: Vec<FileId>,
    /// The files that a deploying tool may read, sorted by path, whether they hold manifests or
    /// not. A source looks only at these.
    pub tool_files: Vec<FileId>,
    /// The links to directories that lead out of the tree.
    pub unfollowed: Vec<PathBuf>,
    /// The packed chart, if the input is one and not a directory.
    pub archive: Option<PathBuf>,
    /// The paths that could not be read, each with the reason.
    pub failures: BTreeMap<PathBuf, String>,
}

pub struct Folder {
    pub path: PathBuf,
    pub kustomization: Option<FileId>,
    pub chart: Option<FileId>,
    /// The other files that may hold manifests, sorted by name.
    pub files: Vec<FileId>,
}

/// Smaller batches are not worth handing to another thread.
const FILES_PER_JOB: usize = 32;

impl FileTree {
    /// Makes the tree for a packed chart that the user names.
    pub fn of_archive(path: PathBuf) -> FileTree {
        FileTree {
            root: path.clone(),
            archive: Some(path),
            ..FileTree::default()
        }
    }

    /// Loads the files below `root` that may hold a manifest. `is_read_by_source` gets the path and
    /// the text of each file, and keeps those that a deploying tool reads, such as a
    /// helmfile.
    pub fn walk(
        store: &Store,
        root: &Path,
        use_gitignore: bool,
        is_excluded: &(dyn Fn(&Path, bool) -> bool + Sync),
        is_read_by_source: fn(&Path, &str) -> bool,
        on_read: ProgressCallback,
    ) -> FileTree {
        let tree = Mutex::new(FileTree {
            root: root.to_path_buf(),
            ..FileTree::default()
        });
        let lock = || tree.lock().unwrap_or_else(PoisonError::into_inner);
        let fail = |path: &Path, error: io::Error| {
            lock().failures.insert(path.into(), error.to_string());
        };
        let visit = |path: PathBuf, listing: io::Result<Listing>| {
            let Listing {
                directory,
                files: paths,
                linked_files,
                linked_directories,
            } = match listing {
                Ok(listing) => listing,
                Err(error) => return fail(&path, error),
            };
            for link in linked_files
                .iter()
                .filter(|link| !store.may_read(link, &path))
            {
                store.add_unfollowed_link(link);
            }
            let leaves_tree = |link: &PathBuf| {
                !store
                    .file_system()
                    .real_path(link)
                    .is_some_and(|target| target.starts_with(root))
            };
            for link in linked_directories.into_iter().filter(leaves_tree) {
                lock().unfollowed.push(link);
            }
            let load = |path: &PathBuf| {
                if !linked_files.is_empty()
                    && let Some(id) = store.find(path)
                {
                    return Some(id);
                }
                let is_manifest = Cell::new(true);
                let is_tool_file = Cell::new(false);
                let is_wanted = |text: &str| {
                    is_manifest.set(may_hold_manifest(path, text));
                    is_tool_file.set(is_read_by_source(path, text));
                    // Any kind of file may set the API server's feature gates.
                    is_manifest.get() || is_tool_file.get() || text.contains(SCALE_TO_ZERO_GATE)
                };
                let id = match store.load_if(&directory, path, is_wanted) {
                    Ok(loaded) => loaded?,
                    Err(error) => {
                        fail(path, error);
                        return None;
                    }
                };
                if is_tool_file.get() || store.file(id).is_named {
                    lock().tool_files.push(id);
                }
                let file_type = FileType::of_file(path, &store.file(id).source.text);
                let is_program = matches!(file_type, Some(FileType::Program(_)));
                // A file that the user names belongs to its folder, whatever words it has.
                if is_program || !(is_manifest.get() || store.file(id).is_named) {
                    lock().others.push(id);
                    return None;
                }
                Some(id)
            };
            on_read(paths.len(), 0);
            let files: Vec<FileId> = if paths.len() > FILES_PER_JOB {
                paths
                    .par_iter()
                    .with_min_len(FILES_PER_JOB)
                    .filter_map(load)
                    .collect()
            } else {
                paths.iter().filter_map(load).collect()
            };
            let sizes = files.iter().map(|&id| store.file(id).source.text.len());
            on_read(0, sizes.sum());
            if !files.is_empty() {
                let mut folder = Folder::new(path);
                for id in files {
                    folder.add(store, id);
                }
                lock().folders.push(folder);
            }
        };
        Walk {
            file_system: store.file_system(),
            use_gitignore,
            is_excluded,
            visit: &visit,
        }
        .run(root);
        let mut tree = tree.into_inner().unwrap_or_else(PoisonError::into_inner);
        tree.folders
            .par_sort_unstable_by(|left, right| paths::compare(&left.path, &right.path));
        tree.tool_files
            .sort_unstable_by(|&left, &right| paths::compare(store.path(left), store.path(right)));
        tree
    }

    /// Adds a file that the walk may have passed over.
    pub fn include(&mut self, store: &Store, id: FileId) {
        let by_path = |&other: &FileId| paths::compare(store.path(other), store.path(id));
        if let Err(place) = self.tool_files.binary_search_by(by_path) {
            self.tool_files.insert(place, id);
        }
        let source = &store.file(id).source;
        if let Some(FileType::Program(_)) = FileType::of_file(&source.path, &source.text) {
            self.others.push(id);
            return;
        }
        let directory = paths::directory_of(store.path(id));
        let index = match self.position(directory) {
            Ok(index) => index,
            Err(index) => {
                self.folders.insert(index, Folder::new(directory.into()));
                index
            }
        };
        let folder = &mut self.folders[index];
        let place = folder
            .files
            .binary_search_by_key(&store.path(id).as_os_str(), |&other| {
                store.path(other).as_os_str()
            });
        if let Err(place) = place
            && ![folder.kustomization, folder.chart].contains(&Some(id))
        {
            let count = folder.files.len();
            folder.add(store, id);
            let added = folder.files.len() - count;
            folder.files[place..].rotate_right(added);
        }
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.folders
            .iter()
            .flat_map(Folder::all_files)
            .chain(self.others.iter().copied())
    }

    fn position(&self, directory: &Path) -> Result<usize, usize> {
        self.folders
            .binary_search_by(|folder| paths::compare(&folder.path, directory))
    }

    /// Gives the folders at and below `directory`.
    pub fn subtree(&self, directory: &Path) -> &[Folder] {
        let rest = &self.folders[self.position(directory).unwrap_or_else(|index| index)..];
        &rest[..rest.partition_point(|folder| paths::below(&folder.path, directory).is_some())]
    }
}

fn may_hold_manifest(path: &Path, text: &str) -> bool {
    match FileType::of_file(path, text) {
        Some(FileType::Manifest) => {
            CheckScope::may_hold_manifest(text)
                || is_kustomization(path)
                || path.ends_with("Chart.yaml")
        }
        // Most templates are of other things, such as web pages.
        Some(FileType::Template) => {
            text.contains("kind") && (text.contains("apiVersion") || text.contains("metadata"))
        }
        Some(FileType::Program(_)) | None => false,
    }
}

impl Folder {
    fn new(path: PathBuf) -> Folder {
        Folder {
            path,
            kustomization: None,
            chart: None,
            files: Vec::new(),
        }
    }

    fn add(&mut self, store: &Store, id: FileId) {
        match store.path(id) {
            path if is_kustomization(path) => self.kustomization = self.kustomization.or(Some(id)),
            path if paths::name_of(path) == b"Chart.yaml" => self.chart = Some(id),
            _ => self.files.push(id),
        }
    }

    fn all_files(&self) -> impl Iterator<Item = FileId> {
        self.files
            .iter()
            .copied()
            .chain(self.kustomization)
            .chain(self.chart)
    }
}
