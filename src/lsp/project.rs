//! The open files of one repository, and their findings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Checker, Texts};
use crate::config::{Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Severity};
use crate::query::Navigator;
use crate::source::WithUnsaved;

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

    /// What the file's requests are answered from. `None` until the edits are loaded, and under a bad config.
    pub fn navigator(&self, path: &Path) -> Option<Navigator<'_>> {
        Navigator::of_file(&self.loaded.as_ref()?.0, path)
    }

    /// Takes in the edits, and runs no rule. After an error or a panic it starts afresh at the next call.
    pub fn load(
        &mut self,
        settings: impl FnOnce() -> Result<Settings, Error>,
    ) -> Result<(), Error> {
        let edited = std::mem::take(&mut self.edited);
        self.loaded = match self.loaded.take() {
            _ if self.buffers.is_empty() => None,
            Some((mut checker, least)) => {
                edited
                    .iter()
                    .for_each(|path| checker.edit(path, &self.buffers[path]));
                Some((checker, least))
            }
            None => {
                let settings = settings()?;
                let (least, files) = (
                    settings.least_shown(),
                    Arc::new(WithUnsaved::new(&self.buffers)),
                );
                let inputs: Vec<Input> = self.buffers.keys().cloned().map(Input::Path).collect();
                Some((
                    Checker::load_from(files, &settings.into_config()?, &inputs, &self.buffers)?,
                    least,
                ))
            }
        };
        Ok(())
    }

    /// After an error or a panic it has no findings.
    pub fn check(
        &mut self,
        settings: impl FnOnce() -> Result<Settings, Error>,
    ) -> Result<(), Error> {
        self.is_stale = false;
        self.findings.clear();
        self.load(settings)?;
        if let Some((checker, least)) = self.loaded.take() {
            self.findings = checker.report().findings;
            // Helm's output has other lines than the template in the editor.
            self.findings
                .retain(|finding| finding.severity >= least && !finding.location.rendered);
            self.loaded = Some((checker, least));
        }
        Ok(())
    }
}
