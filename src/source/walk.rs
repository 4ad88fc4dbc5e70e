//! Walks a directory tree in parallel.
//!
//! The walk opens a `.gitignore` only where the listing shows one. Probing every directory for
//! ignore files, as general walkers do, would take a large share of a run that parses little.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::directory::Directory;
use super::file::SourceFile;
use super::file_system::{EntryKind, FileSystem};
use super::file_type::{FileType, is_folder_of_scripts, starts_shell};
use super::gitignore::{IgnoreStack, inherited_ignores, is_ignored, read_gitignore};
use super::paths;

/// What one directory holds, without what is ignored or excluded.
pub struct Listing<'a> {
    pub directory: Directory<'a>,
    /// The files that have a [`FileType`], sorted.
    pub files: Vec<PathBuf>,
    /// The entries of `files` that are links.
    pub linked_files: Vec<PathBuf>,
    /// The links to directories. The walk follows none of them, so it cannot get into a loop.
    pub linked_directories: Vec<PathBuf>,
}

pub struct Walk<'a> {
    pub file_system: &'a dyn FileSystem,
    pub use_gitignore: bool,
    pub is_excluded: &'a (dyn Fn(&Path, bool) -> bool + Sync),
    pub visit: &'a (dyn Fn(PathBuf, io::Result<Listing>) + Sync),
}

/// A callback that is told of progress. It gets a number of further files, and a number of further
/// bytes.
pub type ProgressCallback<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// The files that are committed although a `.gitignore` matches them. The walk reads such files.
/// Git is asked for them only once the walk meets something that is ignored.
struct CommittedFiles<'a> {
    file_system: &'a dyn FileSystem,
    root: &'a Path,
    /// The paths of the committed files, and of the directories above them.
    paths: OnceLock<FxHashSet<PathBuf>>,
}

impl CommittedFiles<'_> {
    fn contains(&self, path: &Path) -> bool {
        let paths = self.paths.get_or_init(|| {
            let files = self.file_system.committed_despite_ignore(self.root);
            let inputs = files.iter().filter(|file| FileType::of(file).is_some());
            inputs
                .flat_map(|file| file.ancestors())
                .map(PathBuf::from)
                .collect()
        });
        paths.contains(path)
    }
}

impl Walk<'_> {
    pub fn run(&self, root: &Path) {
        let ignores = if self.use_gitignore {
            inherited_ignores(self.file_system, root)
        } else {
            Vec::new()
        };
        let committed = CommittedFiles {
            file_system: self.file_system,
            root,
            paths: OnceLock::new(),
        };
        rayon::in_place_scope(|scope| {
            self.descend(scope, root.to_path_buf(), ignores, &committed, false)
        });
    }

    /// Tells whether the file has no extension, and starts as a shell script does.
    fn is_script(&self, directory: &Path, name: &OsStr) -> bool {
        let start = || {
            let bytes = self.file_system.read_start(&directory.join(name))?;
            SourceFile::decode(&bytes).ok()
        };
        !name.as_encoded_bytes().contains(&b'.')
            && start().is_some_and(|start| starts_shell(&start))
    }

    /// Visits one directory, and spawns a job for each directory in it. `is_in_ignored` says that
    /// the walk entered an ignored directory for the sake of a committed file.
    fn descend<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        directory: PathBuf,
        mut ignores: IgnoreStack,
        committed: &'s CommittedFiles,
        is_in_ignored: bool,
    ) {
        let (opened, entries) = match Directory::open(self.file_system, &directory) {
            Ok(listed) => listed,
            Err(error) => {
                (self.visit)(directory, Err(error));
                return;
            }
        };
        if self.use_gitignore
            && entries.iter().any(|(name, _)| name == ".gitignore")
            && let Some(rules) = read_gitignore(self.file_system, &directory)
        {
            ignores.push(rules);
        }
        let mut listing = Listing {
            directory: opened,
            files: Vec::new(),
            linked_files: Vec::new(),
            linked_directories: Vec::new(),
        };
        // Opening every file without an extension would slow the walk down.
        let may_hold_scripts =
            is_folder_of_scripts(&directory) || entries.iter().any(|(name, _)| name == ".git");
        for (name, kind) in entries {
            let is_directory = kind == EntryKind::Directory;
            let is_input = match FileType::of(name.as_ref()) {
                Some(FileType::Program(_)) => FileType::of(&directory.join(&name)).is_some(),
                known => known.is_some(),
            } || (may_hold_scripts
                && kind == EntryKind::File
                && self.is_script(&directory, &name));
            let is_wanted = match kind {
                EntryKind::Directory => name != ".git" && name != paths::CACHE_FOLDER,
                EntryKind::File => is_input,
                EntryKind::Link => true,
                // Reading a FIFO would block.
                EntryKind::Special => false,
            };
            if !is_wanted {
                continue;
            }
            let path = paths::join(&directory, &name);
            let is_linked_directory =
                kind == EntryKind::Link && self.file_system.has_directory(&path);
            let holds_files = is_directory || is_linked_directory;
            let is_ignored = is_in_ignored || is_ignored(&ignores, &path, holds_files);
            if (self.is_excluded)(&path, holds_files) || (is_ignored && !committed.contains(&path))
            {
                continue;
            }
            if is_directory {
                let ignores = ignores.clone();
                scope.spawn(move |scope| self.descend(scope, path, ignores, committed, is_ignored));
            } else if is_linked_directory {
                listing.linked_directories.push(path);
            } else if kind == EntryKind::File {
                listing.files.push(path);
            } else if is_input && self.file_system.has_file(&path) {
                listing.linked_files.push(path.clone());
                listing.files.push(path);
            }
        }
        listing
            .files
            .sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        (self.visit)(directory, Ok(listing));
    }
}
