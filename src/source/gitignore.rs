//! Reads `.gitignore` files, and tells why a path may be absent from a checkout.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::file_system::FileSystem;

/// The rules of each `.gitignore` that applies to a directory, with the outermost first.
pub type IgnoreStack = Vec<Arc<Gitignore>>;

/// Parses the text of an ignore file. Like git, it passes over a line that is not a valid pattern.
pub fn ignore_rules(directory: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    for line in text.lines() {
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub fn read_gitignore(file_system: &dyn FileSystem, directory: &Path) -> Option<Arc<Gitignore>> {
    let text = file_system.read_text(&directory.join(".gitignore")).ok()?;
    Some(ignore_rules(directory, &text).into())
}

/// Reads the ignore files between the top of the repository and `path`.
pub fn inherited_ignores(file_system: &dyn FileSystem, path: &Path) -> IgnoreStack {
    let top = file_system.checkout_root(path).unwrap_or(path);
    let above = path
        .ancestors()
        .skip(1)
        .take_while(|directory| directory.starts_with(top));
    let mut ignores: IgnoreStack = above
        .filter_map(|directory| read_gitignore(file_system, directory))
        .collect();
    ignores.reverse();
    ignores
}

/// Why a path may be absent from a checkout, and yet exist when it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    Ignored,
    InSubmodule,
    Outside,
}

/// Tells why a path may be absent. Gives `None` if the repository that holds `named_in` would have
/// to hold the path itself.
pub fn why_untracked(
    file_system: &dyn FileSystem,
    path: &Path,
    named_in: &Path,
) -> Option<Untracked> {
    let top = file_system.checkout_root(named_in);
    let directories = || {
        path.ancestors()
            .skip(1)
            .take_while(|directory| top.is_none_or(|top| directory.starts_with(top)))
    };
    let is_ignored_in = |directory: &Path| {
        let rules = read_gitignore(file_system, directory);
        rules.is_some_and(|rules| {
            [false, true].iter().any(|&is_directory| {
                rules
                    .matched_path_or_any_parents(path, is_directory)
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

pub fn is_ignored(ignores: &IgnoreStack, path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores
        .iter()
        .rev()
        .map(|ignore| ignore.matched(path, is_directory));
    verdicts
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}
