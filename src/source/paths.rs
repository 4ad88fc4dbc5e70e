//! Operations on paths that do not look at the disk.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

pub const CONFIG_FILE: &str = ".vpalint.yaml";

/// [`Path::join`] in one allocation.
pub fn join(base: &Path, name: &OsStr) -> PathBuf {
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + name.len() + 1);
    joined.extend([base.as_os_str(), name]);
    joined
}

/// Joins and removes `.` and `..` without asking the disk, so that one file has one spelling.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let mut resolved = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    resolved.push(base);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// The order of [`Path`], for resolved paths, at a fraction of its cost.
pub fn compare(a: &Path, b: &Path) -> Ordering {
    let (a, b) = (
        a.as_os_str().as_encoded_bytes(),
        b.as_os_str().as_encoded_bytes(),
    );
    let rank = |byte: u8| {
        if std::path::is_separator(byte.into()) {
            0
        } else {
            byte
        }
    };
    a.iter()
        .zip(b)
        .find(|(a, b)| a != b)
        .map_or(a.len().cmp(&b.len()), |(&a, &b)| rank(a).cmp(&rank(b)))
}

/// The bytes of `path` after `base`, if it is that or lies below it. For resolved paths, at a fraction of the cost of
/// [`Path::strip_prefix`].
pub fn below<'a>(path: &'a Path, base: &Path) -> Option<&'a [u8]> {
    let base = base.as_os_str().as_encoded_bytes();
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(base)?;
    let is_separator =
        |byte: Option<&u8>| byte.is_none_or(|&it| std::path::is_separator(it.into()));
    (is_separator(rest.first()) || is_separator(base.last())).then_some(rest)
}

/// The name in reports: relative to `base` where it lies below it, with forward slashes.
pub fn display(path: &Path, base: &Path) -> String {
    let name = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
    if name.is_empty() {
        ".".into()
    } else {
        name.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// Whether it names an open stream, as a shell's `<(...)` does.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/null", "/dev/stdin", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|prefix| path.starts_with(prefix))
}

/// The bytes after the last separator.
pub fn name_of(path: &Path) -> &[u8] {
    path.as_os_str()
        .as_encoded_bytes()
        .rsplit(|&it| std::path::is_separator(it.into()))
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
        for (a, b) in paths.iter().flat_map(|a| paths.map(|b| (*a, b))) {
            assert_eq!(compare(a, b), a.cmp(b), "{a:?} and {b:?}");
            assert_eq!(below(a, b).is_some(), a.starts_with(b), "{a:?} and {b:?}");
        }
    }
}
