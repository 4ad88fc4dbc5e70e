//! The paths that a run leaves out.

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
        let patterns = Some(&config.ignore_filename_patterns).filter(|it| !it.is_empty());
        let names = patterns.map(RegexSet::new).transpose();
        let names = names.map_err(|error| Error::about("--ignore-filename-pattern", error))?;
        Ok(Self {
            base: base.into(),
            paths: config.exclude.clone(),
            names,
        })
    }

    pub fn covers(&self, path: &Path, is_directory: bool) -> bool {
        let is_named = |names: &RegexSet| names.is_match(&paths::display(path, &self.base));
        self.paths
            .iter()
            .any(|patterns| patterns.contains(path, is_directory))
            || (!is_directory && self.names.as_ref().is_some_and(is_named))
    }
}
