//! Joins, compares and displays paths without looking at the disk.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

pub const CONFIG_FILE: &str = ".vpalint.yaml";
/// The folder that holds the cache, within the cache directory. A new layout needs a new name.
pub const CACHE_FOLDER: &str = "vpalint-cache-v1";
pub const CACHE_CONTENTS: &str = "contents";

/// Does what [`Path::join`] does, in one allocation.
pub fn join(base: &Path, name: &OsStr) -> PathBuf {
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + name.len() + 1);
    joined.extend([base.as_os_str(), name]);
    joined
}

/// Joins two paths and removes `.` and `..` without asking the disk, so that one file has one
/// spelling.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let mut resolved = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    resolved.push(base);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    resolved
}

/// Orders resolved paths as [`Path`] does, at a fraction of the cost.
pub fn compare(left: &Path, right: &Path) -> Ordering {
    let left = left.as_os_str().as_encoded_bytes();
    let right = right.as_os_str().as_encoded_bytes();
    let rank = |byte: u8| {
        if std::path::is_separator(byte.into()) {
            0
        } else {
            byte
        }
    };
    match left.iter().zip(right).find(|(one, other)| one != other) {
        Some((&one, &other)) => rank(one).cmp(&rank(other)),
        None => left.len().cmp(&right.len()),
    }
}

/// Gives the bytes of `path` after `base`, if `path` is `base` or lies below it. Both must be
/// resolved. It takes a fraction of the time of [`Path::strip_prefix`].
pub fn below<'a>(path: &'a Path, base: &Path) -> Option<&'a [u8]> {
    let base = base.as_os_str().as_encoded_bytes();
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(base)?;
    let is_separator =
        |byte: Option<&u8>| byte.is_none_or(|&byte| std::path::is_separator(byte.into()));
    (is_separator(rest.first()) || is_separator(base.last())).then_some(rest)
}

/// Gives a path as reports show it: with forward slashes, and relative to `base` if it lies below
/// `base`. A path in the cache starts at the name of its entry, so that no report depends on where
/// the cache lies.
pub fn display(path: &Path, base: &Path) -> String {
    let relative = path.strip_prefix(base).unwrap_or(path);
    let in_entry =
        cache_entry_of(relative).and_then(|entry| relative.strip_prefix(entry.parent()?).ok());
    let name = in_entry.unwrap_or(relative).to_string_lossy();
    if name.is_empty() {
        ".".into()
    } else {
        name.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// Gives the top of the cache's entry that holds the path, as far as the path's own form tells.
pub fn cache_entry_of(path: &Path) -> Option<&Path> {
    // Few paths are in the cache, and a search for bytes is quicker than a split into steps.
    memchr::memmem::find(path.as_os_str().as_encoded_bytes(), CACHE_FOLDER.as_bytes())?;
    let contents = Path::new(CACHE_FOLDER).join(CACHE_CONTENTS);
    let is_entry = |ancestor: &&Path| {
        let above = ancestor.ancestors().nth(2);
        above.is_some_and(|above| above.ends_with(&contents))
    };
    // A fetched repository may itself hold folders of those names, so the outermost counts.
    path.ancestors().filter(is_entry).last()
}

/// Tells whether the path names standard input or a pipe, which can be read only once.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || is_descriptor(path)
}

/// Tells whether the path names an open stream, as a shell's `<(...)` does.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/null", "/dev/stdin", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|prefix| path.starts_with(prefix))
}

/// Gives the bytes after the last separator.
pub fn name_of(path: &Path) -> &[u8] {
    path.as_os_str()
        .as_encoded_bytes()
        .rsplit(|&byte| std::path::is_separator(byte.into()))
        .next()
        .unwrap_or_default()
}

pub fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subtree_sorts_before_its_longer_named_sibling() {
        let paths = [
            "/", "/a", "/a/b", "/a/é", "/a b", "/a-b", "/a.b/c", "/ab", "/é",
        ]
        .map(Path::new);
        for one in paths {
            for other in paths {
                assert_eq!(compare(one, other), one.cmp(other), "{one:?} and {other:?}");
                assert_eq!(
                    below(one, other).is_some(),
                    one.starts_with(other),
                    "{one:?} and {other:?}"
                );
            }
        }
    }
}
