//! Answers questions about the paths that the user names on the command line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::source::{Disk, FileSystem, paths};

/// Tells whether the path names standard input or a pipe, which can be read only once.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || paths::is_descriptor(path)
}

/// Follows symbolic links. A path that does not exist stays as it is.
pub fn real_path(path: &Path) -> PathBuf {
    Disk.real_path(path).unwrap_or_else(|| path.into())
}

/// Tells whether the path leads to one of `given`, or below it. Those must be real paths.
pub fn is_within(given: &BTreeSet<PathBuf>, path: &Path) -> bool {
    real_path(path)
        .ancestors()
        .any(|ancestor| given.contains(ancestor))
}
