//! A parallel directory walk.
//!
//! It opens a `.gitignore` only where the listing shows one. Probing every directory for ignore
//! files, as general walkers do, is a large share of a run that parses little.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;

use super::directory::Directory;
use super::file_system::{EntryKind, FileSystem};
use super::file_type::FileType;
use super::paths;

/// What one directory holds, without what is ignored or excluded.
pub struct Listing<'a> {
    pub directory: Directory<'a>,
    /// The files that have a [`FileType`], sorted.
    pub files: Vec<PathBuf>,
    /// Those of `files` that are links.
    pub linked_files: Vec<PathBuf>,
    /// The walk follows none of these, which ends every loop.
    pub linked_directories: Vec<PathBuf>,
}

pub struct Walk<'a> {
    pub file_system: &'a dyn FileSystem,
    pub use_gitignore: bool,
    pub is_excluded: &'a (dyn Fn(&Path, bool) -> bool + Sync),
    pub visit: &'a (dyn Fn(PathBuf, io::Result<Listing>) + Sync),
}

/// Hears of more input: a count of files, and one of bytes.
pub type OnRead<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Outermost first.
type Ignores = Vec<Arc<Gitignore>>;

/// `.gitignore` does not hold for a file that is committed all the same. Git is asked once something is ignored.
struct Committed<'a> {
    file_system: &'a dyn FileSystem,
    root: &'a Path,
    /// Those files, and the directories above them.
    paths: OnceLock<FxHashSet<PathBuf>>,
}

impl Committed<'_> {
    fn holds(&self, path: &Path) -> bool {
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
        let committed = Committed {
            file_system: self.file_system,
            root,
            paths: OnceLock::new(),
        };
        rayon::in_place_scope(|scope| {
            self.descend(scope, root.to_path_buf(), ignores, &committed, false)
        });
    }

    /// `is_in_ignored` says that the walk entered an ignored directory for the sake of a committed file.
    fn descend<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        directory: PathBuf,
        mut ignores: Ignores,
        committed: &'s Committed,
        is_in_ignored: bool,
    ) {
        let listing = Directory::open(self.file_system, &directory).map(|(opened, entries)| {
            if self.use_gitignore && entries.iter().any(|(name, _)| name == ".gitignore") {
                ignores.extend(read_gitignore(self.file_system, &directory));
            }
            let mut listing = Listing {
                directory: opened,
                files: Vec::new(),
                linked_files: Vec::new(),
                linked_directories: Vec::new(),
            };
            for (name, kind) in entries {
                let is_directory = kind == EntryKind::Directory;
                let is_input = FileType::of(name.as_ref()).is_some();
                let is_wanted = match kind {
                    EntryKind::Directory => name != ".git",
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
                if (self.is_excluded)(&path, holds_files) || (is_ignored && !committed.holds(&path))
                {
                    continue;
                }
                if is_directory {
                    let ignores = ignores.clone();
                    scope.spawn(move |scope| {
                        self.descend(scope, path, ignores, committed, is_ignored)
                    });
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
                .sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            listing
        });
        (self.visit)(directory, listing);
    }
}

/// Like git, it passes over a line that is no valid pattern.
pub fn ignore_rules(directory: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    text.lines()
        .for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn read_gitignore(file_system: &dyn FileSystem, directory: &Path) -> Option<Arc<Gitignore>> {
    Some(
        ignore_rules(
            directory,
            &file_system.read_text(&directory.join(".gitignore")).ok()?,
        )
        .into(),
    )
}

/// The ignore files between the top of the repository and `path`.
fn inherited_ignores(file_system: &dyn FileSystem, path: &Path) -> Ignores {
    let top = file_system.checkout_root(path).unwrap_or(path);
    let above = path
        .ancestors()
        .skip(1)
        .take_while(|it| it.starts_with(top));
    let mut ignores: Ignores = above
        .filter_map(|it| read_gitignore(file_system, it))
        .collect();
    ignores.reverse();
    ignores
}

/// Why a path may be absent from a checkout, and there when it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    Ignored,
    InSubmodule,
    Outside,
}

/// `None` if the repository that holds `named_in` would have to hold the path itself.
pub fn why_untracked(
    file_system: &dyn FileSystem,
    path: &Path,
    named_in: &Path,
) -> Option<Untracked> {
    let top = file_system.checkout_root(named_in);
    let directories = || {
        path.ancestors()
            .skip(1)
            .take_while(|it| top.is_none_or(|top| it.starts_with(top)))
    };
    let is_ignored_in = |directory: &Path| {
        let rules = read_gitignore(file_system, directory);
        rules.is_some_and(|it| {
            [false, true].iter().any(|&is_directory| {
                it.matched_path_or_any_parents(path, is_directory)
                    .is_ignore()
            })
        })
    };
    let has_submodule = |directory: &Path| {
        let text = file_system
            .read_text(&directory.join(".gitmodules"))
            .unwrap_or_default();
        let mut settings = text.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| {
            key.trim() == "path" && path.starts_with(directory.join(value.trim()))
        })
    };
    if top.is_some_and(|top| !path.starts_with(top)) {
        Some(Untracked::Outside)
    } else if directories().any(has_submodule) {
        Some(Untracked::InSubmodule)
    } else {
        directories()
            .any(is_ignored_in)
            .then_some(Untracked::Ignored)
    }
}

fn is_ignored(ignores: &Ignores, path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores
        .iter()
        .rev()
        .map(|ignore| ignore.matched(path, is_directory));
    verdicts
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}
