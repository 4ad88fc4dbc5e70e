//! Lists the files or the directories that a pattern matches. Argo CD has three kinds of pattern.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use dashmap::DashMap;
use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxBuildHasher;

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

/// The paths that a walk has found, or which directory it cannot list.
type Found = Result<Vec<String>, String>;

/// Searches one file system. A tree that patterns of any depth search is walked only once, since a
/// repository may have hundreds of them.
pub struct FileSearch<'a> {
    system: &'a dyn FileSystem,
    /// All files below a directory, by the top that their paths start from and that directory. They
    /// are sorted by their endings.
    trees: DashMap<(PathBuf, PathBuf), Found, FxBuildHasher>,
}

impl<'a> FileSearch<'a> {
    pub fn new(system: &'a dyn FileSystem) -> Self {
        FileSearch {
            system,
            trees: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        }
    }

    /// Gives the matching paths from `top`. The files of a directory come before those of its
    /// subdirectories.
    pub fn matching(&self, top: &Path, pattern: &str, kind: PatternKind) -> Found {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let Some(glob) = compile(pattern, kind) else {
            return Ok(Vec::new());
        };
        let wildcard = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        let fixed = &pattern[..pattern[..wildcard].rfind('/').unwrap_or(0)];
        let start = paths::resolve(top, fixed);
        // The walk follows no link, so only its start can lead outside.
        let real_top = self.system.real_path(top).unwrap_or(top.into());
        let is_outside = |real: PathBuf| !real.starts_with(&real_top);
        if !start.starts_with(top) || self.system.real_path(&start).is_some_and(is_outside) {
            return Ok(Vec::new());
        }
        let has_any_depth = match kind {
            PatternKind::Directories => false,
            PatternKind::GitFiles => wildcard < pattern.len(),
            PatternKind::DoubleStarFiles => pattern.contains("**"),
        };
        let is_in_named =
            |path: &str| kind == PatternKind::GitFiles && Path::new(path).starts_with(pattern);
        let mut found = if has_any_depth {
            let ending = pattern
                .rsplit(['*', '?', ']', '}', '\\'])
                .next()
                .unwrap_or_default();
            // `**/` may stand for no directory at all.
            self.files_ending_in(top, start, ending.trim_start_matches('/'))?
        } else {
            let is_shallow = |path: &str| path.matches('/').count() < pattern.matches('/').count();
            let wants_directories = kind == PatternKind::Directories;
            self.walk(top, start, wants_directories, |path| {
                is_in_named(path) || is_shallow(path)
            })?
        };
        found.retain(|path| is_in_named(path) || glob.is_match(path));
        found.sort_by(|one, other| {
            let by_directory = Path::new(one).parent().cmp(&Path::new(other).parent());
            by_directory.then(one.cmp(other))
        });
        Ok(found)
    }

    fn files_ending_in(&self, top: &Path, start: PathBuf, ending: &str) -> Found {
        let files = self
            .trees
            .entry((top.into(), start.clone()))
            .or_insert_with(|| {
                let mut files = self.walk(top, start, false, |_| true)?;
                files.sort_by(|one, other| compare_endings(one, other));
                Ok(files)
            });
        let files = files.as_ref().map_err(String::clone)?;
        let rest = &files[files.partition_point(|file| compare_endings(file, ending).is_lt())..];
        Ok(rest[..rest.partition_point(|file| file.ends_with(ending))].to_vec())
    }

    /// Lists the files or the directories below `start`, within the directories that `enters` takes.
    fn walk(
        &self,
        top: &Path,
        start: PathBuf,
        wants_directories: bool,
        enters: impl Fn(&str) -> bool,
    ) -> Found {
        let mut found = Vec::new();
        let mut pending = vec![start];
        while let Some(directory) = pending.pop() {
            let entries = match self.system.list(&directory).map_err(LoadError::from) {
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
                if is_directory && enters(&relative) {
                    pending.push(path);
                }
                if is_directory == wants_directories {
                    found.push(relative);
                }
            }
        }
        Ok(found)
    }
}

fn compare_endings(one: &str, other: &str) -> Ordering {
    one.bytes().rev().cmp(other.bytes().rev())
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
