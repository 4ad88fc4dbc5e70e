//! Answers questions about the paths that the user names on the command line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::source::{Disk, FileSystem};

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

/// Names a given path in a message.
pub fn name_of_input(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}
