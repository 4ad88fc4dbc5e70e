//! Limits which files a repository may lead a check to read.
//!
//! A report is often posted on a pull request, and a stranger may have written the paths and links
//! in it. So a reference from inside a git repository reaches only that repository and what the
//! user has named.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{FileSystem, paths};

#[derive(Clone, Default)]
pub struct Boundary {
    /// The tops of the git repositories that hold the inputs.
    repositories: Vec<PathBuf>,
    /// The files and directories that the command line or the config file names, with their links
    /// resolved.
    named: FxHashSet<PathBuf>,
}

impl Boundary {
    /// Admits a path that the user names, with all that lies below it.
    pub fn admit(&mut self, files: &dyn FileSystem, path: &Path) {
        if let Some(real) = files.real_path(path) {
            self.named.insert(real);
        }
    }

    /// Confines the references of the repository that holds an input.
    pub fn confine(&mut self, files: &dyn FileSystem, input: &Path) {
        if self.repository_of(input).is_none()
            && let Some(top) = files.checkout_root(input)
        {
            self.repositories.push(top.into());
        }
    }

    /// Tells whether a reference in the file at `from` may cause `path` to be read. Outside git,
    /// every reference is allowed, because nothing tells where a project ends.
    pub fn allows(&self, files: &dyn FileSystem, path: &Path, from: &Path) -> bool {
        let entry = paths::cache_entry_of(from);
        let Some(repository) = entry.or(self.repository_of(from).map(PathBuf::as_path)) else {
            return true;
        };
        // A path that does not exist is judged by its directory, because that directory's listing
        // could show up in a suggestion.
        let Some(real) = path
            .ancestors()
            .find_map(|ancestor| files.real_path(ancestor))
        else {
            return false;
        };
        match real.strip_prefix(repository) {
            // Git's own folder may hold the token of a CI job.
            Ok(inside) => !inside.iter().any(|name| name == ".git"),
            // A fetched chart may render an Application that deploys a path of the repository. It
            // reaches nothing else, not even what the user has named.
            Err(_) if entry.is_some() => self
                .repository_of(&real)
                .is_some_and(|top| self.allows(files, &real, top)),
            Err(_) => real
                .ancestors()
                .any(|ancestor| self.named.contains(ancestor)),
        }
    }

    fn repository_of(&self, path: &Path) -> Option<&PathBuf> {
        self.repositories
            .iter()
            .find(|top| paths::below(path, top).is_some())
    }
}

/// Tells whether a file in a git repository is a link to something outside it.
pub fn leaves_repository(files: &dyn FileSystem, path: &Path) -> bool {
    let mut boundary = Boundary::default();
    boundary.confine(files, path);
    !boundary.allows(files, path, path)
}
