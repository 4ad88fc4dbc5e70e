//! Lists the files or the directories that a pattern matches. Argo CD has three kinds of pattern.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::source::{EntryKind, FileSystem, LoadError, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatternKind {
    /// Matches directories as Go's `path.Match` does. Neither `*` nor `**` matches a `/`.
    Directories,
    /// Matches files as `git ls-files` does. `*` also matches a `/`, and the name of a directory
    /// stands for all files below it.
    GitFiles,
    /// Matches files. `**` stands for any number of directories, and `{a,b}` for a choice.
    DoubleStarFiles,
}

/// Gives the matching paths from `top`. The files of a directory come before those of its
/// subdirectories. The error says which directory cannot be listed.
pub fn matching(
    system: &dyn FileSystem,
    top: &Path,
    pattern: &str,
    kind: PatternKind,
) -> Result<Vec<String>, String> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let Some(glob) = compile(pattern, kind) else {
        return Ok(Vec::new());
    };
    let wildcard = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
    let fixed = &pattern[..pattern[..wildcard].rfind('/').unwrap_or(0)];
    let start = paths::resolve(top, fixed);
    // The walk follows no link, so only its start can lead outside.
    let real_top = system.real_path(top).unwrap_or(top.into());
    let is_outside = |real: PathBuf| !real.starts_with(&real_top);
    if !start.starts_with(top) || system.real_path(&start).is_some_and(is_outside) {
        return Ok(Vec::new());
    }
    let wants_directories = kind == PatternKind::Directories;
    let has_any_depth = match kind {
        PatternKind::Directories => false,
        PatternKind::GitFiles => wildcard < pattern.len(),
        PatternKind::DoubleStarFiles => pattern.contains("**"),
    };
    let mut found = Vec::new();
    let mut pending = vec![start];
    while let Some(directory) = pending.pop() {
        let entries = match system.list(&directory).map_err(LoadError::from) {
            Err(LoadError::Unreadable(why)) => {
                return Err(format!("`{}`: {why}", paths::display(&directory, top)));
            }
            listed => listed.unwrap_or_default(),
        };
        for (name, entry_kind) in entries {
            let is_directory = entry_kind == EntryKind::Directory;
            let is_hidden = name.as_encoded_bytes().starts_with(b".");
            if name == ".git" || (is_hidden && wants_directories) {
                continue;
            }
            let path = directory.join(&name);
            let relative = paths::display(&path, top);
            let is_in_named =
                kind == PatternKind::GitFiles && Path::new(&relative).starts_with(pattern);
            let is_shallow = relative.matches('/').count() < pattern.matches('/').count();
            if is_directory && (has_any_depth || is_in_named || is_shallow) {
                pending.push(path);
            }
            if is_directory == wants_directories && (is_in_named || glob.is_match(&relative)) {
                found.push(relative);
            }
        }
    }
    found.sort_by(|one, other| {
        let by_directory = Path::new(one).parent().cmp(&Path::new(other).parent());
        by_directory.then(one.cmp(other))
    });
    Ok(found)
}

fn compile(pattern: &str, kind: PatternKind) -> Option<GlobMatcher> {
    let mut pattern = pattern.to_string();
    if kind != PatternKind::DoubleStarFiles {
        pattern = pattern.replace('{', "\\{").replace('}', "\\}");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
    }
    let glob = GlobBuilder::new(&pattern)
        .literal_separator(kind != PatternKind::GitFiles)
        .backslash_escape(true)
        .build();
    Some(glob.ok()?.compile_matcher())
}
