//! Matches paths against patterns in `.gitignore` syntax.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Error;
use crate::source::{Disk, FileSystem};

/// Patterns in `.gitignore` syntax, below one directory.
#[derive(Clone, Debug)]
pub struct PathPatterns {
    matcher: Gitignore,
    lines: Vec<String>,
}

impl PathPatterns {
    /// Compiles patterns that are relative to `root`, which must be absolute.
    pub fn new(root: &Path, patterns: &[String]) -> Result<Self, Error> {
        let invalid = |error: ignore::Error| Error(error.to_string());
        let mut builder = GitignoreBuilder::new(Disk.locate(root, ".".as_ref()));
        let anchored = |pattern: &String| {
            pattern
                .strip_prefix('.')
                .filter(|rest| rest.starts_with('/'))
                .unwrap_or(pattern)
                .into()
        };
        let lines: Vec<String> = patterns.iter().map(anchored).collect();
        for line in &lines {
            builder.add_line(None, line).map_err(invalid)?;
        }
        Ok(Self {
            matcher: builder.build().map_err(invalid)?,
            lines,
        })
    }

    pub(crate) fn contains(&self, path: &Path, is_directory: bool) -> bool {
        path.starts_with(self.matcher.path())
            && self
                .matcher
                .matched_path_or_any_parents(path, is_directory)
                .is_ignore()
    }

    /// Gives, for each pattern that adds paths, the pieces of text that every path it matches must
    /// contain.
    pub(crate) fn literals(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        self.lines
            .iter()
            .filter(|line| !line.starts_with('!'))
            .map(|line| {
                let simple = line.split(['[', '{', '\\']).next().unwrap_or_default();
                simple
                    .split(['/', '*', '?'])
                    .map(str::trim)
                    .filter(|literal| !literal.is_empty())
            })
    }
}
