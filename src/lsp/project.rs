//! The open files of one repository, and their findings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::check::{Checker, Texts};
use crate::config::{Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Severity};

/// The settings that hold in a directory.
pub type Configure<'a> = &'a dyn Fn(&Path) -> Result<Settings, Error>;

#[derive(Default)]
pub struct Project {
    buffers: Texts,
    /// With the least severity to show. `None` when the disk must be read again.
    loaded: Option<(Checker, Severity)>,
    edited: BTreeSet<PathBuf>,
    is_stale: bool,
    findings: Vec<Finding>,
}

impl Project {
    pub fn write(&mut self, path: &Path, text: String) {
        if self.buffers.insert(path.into(), text).is_none() {
            self.reread();
        }
        self.edited.insert(path.into());
        self.is_stale = true;
    }

    pub fn close(&mut self, path: &Path) {
        self.buffers.remove(path);
        self.reread();
    }

    pub fn reread(&mut self) {
        self.loaded = None;
        self.is_stale = true;
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    pub fn text(&self, path: &Path) -> Option<&str> {
        self.buffers.get(path).map(String::as_str)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter()
    }

    /// After an error or a panic it has no findings, and starts afresh at the next change.
    pub fn check(&mut self, settings: impl FnOnce() -> Result<Settings, Error>) -> Result<(), Error> {
        self.is_stale = false;
        self.findings.clear();
        let edited = std::mem::take(&mut self.edited);
        let (checker, least) = match self.loaded.take() {
            _ if self.buffers.is_empty() => return Ok(()),
            Some((mut checker, least)) => {
                edited.iter().for_each(|path| checker.edit(path, &self.buffers[path]));
                (checker, least)
            }
            None => {
                let settings = settings()?;
                let least = settings.least_shown();
                let inputs: Vec<Input> = self.buffers.keys().cloned().map(Input::Path).collect();
                (Checker::load(&settings.into_config()?, &inputs, &self.buffers, &|_| {})?, least)
            }
        };
        self.findings = checker.report().findings;
        // Helm's output has other lines than the template in the editor.
        self.findings.retain(|finding| finding.severity >= least && !finding.location.rendered);
        self.loaded = Some((checker, least));
        Ok(())
    }
}
