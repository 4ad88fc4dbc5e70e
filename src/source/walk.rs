//! A parallel directory walk.
//!
//! It opens a `.gitignore` only where the listing shows one. Probing every directory for ignore
//! files, as general walkers do, is a large share of a run that parses little.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::file_system::{EntryKind, FileSystem};

/// The YAML and JSON files of one directory, sorted.
pub struct Listing {
    pub directory: PathBuf,
    pub files: io::Result<Vec<PathBuf>>,
}

pub struct Walk<'a> {
    pub file_system: &'a dyn FileSystem,
    pub use_gitignore: bool,
    pub is_excluded: &'a (dyn Fn(&Path, bool) -> bool + Sync),
    pub visit: &'a (dyn Fn(Listing) + Sync),
}

/// Outermost first.
type Ignores = Vec<Arc<Gitignore>>;

impl Walk<'_> {
    pub fn run(&self, root: &Path) {
        let ignores = if self.use_gitignore { self.inherited_ignores(root) } else { Vec::new() };
        rayon::in_place_scope(|scope| self.descend(scope, root.to_path_buf(), ignores));
    }

    fn descend<'s>(&'s self, scope: &rayon::Scope<'s>, directory: PathBuf, mut ignores: Ignores) {
        let files = self.file_system.list(&directory).map(|entries| {
            if self.use_gitignore && entries.iter().any(|(name, _)| name == ".gitignore") {
                ignores.extend(self.read_gitignore(&directory));
            }
            let mut files = Vec::new();
            for (name, kind) in entries {
                let is_directory = kind == EntryKind::Directory;
                let wanted = if is_directory { name != ".git" } else { is_input(&name) };
                if !wanted {
                    continue;
                }
                let path = directory.join(name);
                if is_ignored(&ignores, &path, is_directory) || (self.is_excluded)(&path, is_directory) {
                    continue;
                }
                // Links to directories are left alone, which ends every loop; a FIFO would block.
                if is_directory {
                    let ignores = ignores.clone();
                    scope.spawn(move |scope| self.descend(scope, path, ignores));
                } else if kind == EntryKind::File
                    || (kind == EntryKind::Link && self.file_system.has_file(&path))
                {
                    files.push(path);
                }
            }
            files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            files
        });
        (self.visit)(Listing { directory, files });
    }

    /// Like git, it passes over a line that is no valid pattern.
    fn read_gitignore(&self, directory: &Path) -> Option<Arc<Gitignore>> {
        let mut builder = GitignoreBuilder::new(directory);
        for line in self.file_system.read_text(&directory.join(".gitignore")).ok()?.lines() {
            _ = builder.add_line(None, line);
        }
        builder.build().ok().map(Arc::new)
    }

    /// The ignore files between the top of the repository and `root`.
    fn inherited_ignores(&self, root: &Path) -> Ignores {
        let top = self.file_system.checkout_root(root).unwrap_or(root);
        let above = root.ancestors().skip(1).take_while(|it| it.starts_with(top));
        let mut ignores: Ignores = above.filter_map(|it| self.read_gitignore(it)).collect();
        ignores.reverse();
        ignores
    }
}

fn is_input(name: &OsStr) -> bool {
    let known =
        |extension: &OsStr| ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    Path::new(name).extension().is_some_and(known) || name == "Kustomization"
}

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `.YAML` counts too, as it does for kustomize on a file system that ignores case.
pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| KUSTOMIZATION_NAMES.iter().any(|it| name.eq_ignore_ascii_case(it)))
}

fn is_ignored(ignores: &Ignores, path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores.iter().rev().map(|ignore| ignore.matched(path, is_directory));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
