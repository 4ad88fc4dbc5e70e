//! Sets of paths.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Error;
use crate::source::{Disk, FileSystem};

/// Patterns in `.gitignore` syntax, below one directory.
#[derive(Clone, Debug)]
pub struct PathPatterns(Gitignore);

impl PathPatterns {
    /// `root` must be absolute.
    pub fn new(root: &Path, patterns: &[String]) -> Result<Self, Error> {
        let invalid = |error: ignore::Error| Error(error.to_string());
        let mut builder = GitignoreBuilder::new(Disk.locate(root, ".".as_ref()));
        for pattern in patterns {
            builder
                .add_line(None, pattern.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(pattern))
                .map_err(invalid)?;
        }
        builder.build().map(Self).map_err(invalid)
    }

    pub(crate) fn contains(&self, path: &Path, is_directory: bool) -> bool {
        path.starts_with(self.0.path()) && self.0.matched_path_or_any_parents(path, is_directory).is_ignore()
    }
}
