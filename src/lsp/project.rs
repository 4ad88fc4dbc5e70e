//! Keeps the open files of one repository, and their findings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Checker, TextOverrides};
use crate::config::{Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Severity};
use crate::query::Navigator;
use crate::source::WithUnsaved;

/// A function that gives the settings that hold in a directory.
pub type Configure<'a> = &'a dyn Fn(&Path) -> Result<Settings, Error>;

#[derive(Default)]
pub struct Project {
    buffers: TextOverrides,
    /// The loaded repository, and the least severity to show. It is `None` when the disk must be
    /// read again.
    loaded: Option<(Checker, Severity)>,
    /// The open files whose latest text the checker has not been given yet.
    edited: BTreeSet<PathBuf>,
    /// Something has changed since `findings` was computed.
    is_stale: bool,
    findings: Vec<Finding>,
}

impl Project {
    pub fn set_text(&mut self, path: &Path, text: String) {
        if self.buffers.insert(path.into(), text).is_none() {
            self.invalidate();
        }
        self.edited.insert(path.into());
        self.is_stale = true;
    }

    pub fn close(&mut self, path: &Path) {
        self.buffers.remove(path);
        self.invalidate();
    }

    /// Forgets what is loaded, so that the next check reads the disk again.
    pub fn invalidate(&mut self) {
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

    /// Gives the navigator that answers requests about a file. There is none until the edits are
    /// loaded, nor under a bad config.
    pub fn navigator(&self, path: &Path) -> Option<Navigator<'_>> {
        Navigator::of_file(&self.loaded.as_ref()?.0, path)
    }

    /// Hands the edits to the checker, and runs no rule. After an error or a panic, the next call
    /// loads the repository afresh.
    pub fn load(
        &mut self,
        settings: impl FnOnce() -> Result<Settings, Error>,
    ) -> Result<(), Error> {
        let edited = std::mem::take(&mut self.edited);
        self.loaded = match self.loaded.take() {
            _ if self.buffers.is_empty() => None,
            Some((mut checker, least_shown)) => {
                for path in &edited {
                    checker.edit(path, &self.buffers[path]);
                }
                Some((checker, least_shown))
            }
            None => {
                let settings = settings()?;
                let least_shown = settings.least_shown();
                let files = Arc::new(WithUnsaved::new(&self.buffers));
                let inputs: Vec<Input> = self.buffers.keys().cloned().map(Input::Path).collect();
                let config = settings.into_config()?;
                let checker = Checker::load_from(files, &config, &inputs, &self.buffers)?;
                Some((checker, least_shown))
            }
        };
        Ok(())
    }

    /// Loads the edits and runs the rules. After an error or a panic, the project has no findings.
    pub fn check(
        &mut self,
        settings: impl FnOnce() -> Result<Settings, Error>,
    ) -> Result<(), Error> {
        self.is_stale = false;
        self.findings.clear();
        self.load(settings)?;
        if let Some((checker, least_shown)) = self.loaded.take() {
            self.findings = checker.report().findings;
            // A position in Helm's output does not match the lines of the template in the editor.
            self.findings
                .retain(|finding| finding.severity >= least_shown && !finding.location.rendered);
            self.loaded = Some((checker, least_shown));
        }
        Ok(())
    }
}
