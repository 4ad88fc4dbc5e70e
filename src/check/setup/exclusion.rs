//! Decides which paths a run leaves out, from `exclude` and `--ignore-filename-pattern`.

use std::path::{Path, PathBuf};

use regex::RegexSet;

use crate::config::{Config, Error, PathPatterns};
use crate::source::paths;

pub struct Exclusion {
    base: PathBuf,
    paths: Vec<PathPatterns>,
    names: Option<RegexSet>,
}

impl Exclusion {
    pub fn new(config: &Config, base: &Path) -> Result<Self, Error> {
        let patterns = &config.ignore_filename_patterns;
        let names = if patterns.is_empty() {
            None
        } else {
            let names = RegexSet::new(patterns)
                .map_err(|error| Error::about("--ignore-filename-pattern", error))?;
            Some(names)
        };
        Ok(Self {
            base: base.into(),
            paths: config.exclude.clone(),
            names,
        })
    }

    pub fn covers(&self, path: &Path, is_directory: bool) -> bool {
        let matches_name = |names: &RegexSet| names.is_match(&paths::display(path, &self.base));
        let matches = self
            .paths
            .iter()
            .any(|patterns| patterns.contains(path, is_directory))
            || (!is_directory && self.names.as_ref().is_some_and(matches_name));
        // A pattern that covers the cache's folder is not meant to hide the releases of its charts.
        matches && paths::cache_entry_of(path).is_none()
    }
}
