//! Keeps the open files of one repository, and their findings.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Checker, TextOverrides};
use crate::config::{Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Severity};
use crate::load::Store;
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

    /// Gives the files that are loaded.
    pub fn store(&self) -> Option<&Store> {
        Some(&self.loaded.as_ref()?.0.context.store)
    }

    /// Gives the navigator that answers requests about a file. There is none until the edits are
    /// loaded, nor under a bad config.
    pub fn navigator(&self, path: &Path) -> Option<Navigator<'_>> {
        Navigator::of_file(&self.loaded.as_ref()?.0, path)
    }

    /// Hands the edits to the checker, and runs no rule. After an error or a panic, the next call
    /// loads the repository afresh. A `stand_in` replaces one file's text for this call alone.
    pub fn load(
        &mut self,
        stand_in: Option<(&Path, String)>,
        settings: impl FnOnce() -> Result<Settings, Error>,
    ) -> Result<(), Error> {
        let mut edited = std::mem::take(&mut self.edited);
        let mut texts = Cow::Borrowed(&self.buffers);
        if let Some((path, text)) = stand_in {
            texts.to_mut().insert(path.into(), text);
            edited.insert(path.into());
            self.edited.insert(path.into());
            self.is_stale = true;
        }
        let mut loaded = self.loaded.take().filter(|_| !texts.is_empty());
        for path in &edited {
            loaded = loaded.and_then(|(mut checker, least_shown)| {
                let was_word = is_bare_word(&checker, path);
                checker.edit(path, &texts[path]);
                // While its first key has no colon, a file is not taken for a chart's values. Only
                // loading it afresh makes it a part of a release again.
                let has_become_map = was_word && !is_bare_word(&checker, path);
                (!has_become_map).then_some((checker, least_shown))
            });
        }
        self.loaded = match loaded {
            _ if texts.is_empty() => None,
            Some(loaded) => Some(loaded),
            None => {
                let settings = settings()?;
                let least_shown = settings.least_shown();
                let files = Arc::new(WithUnsaved::new(texts.iter()));
                let inputs: Vec<Input> = self.buffers.keys().cloned().map(Input::Path).collect();
                let config = settings.into_config()?;
                let checker = Checker::load_from(files, &config, &inputs, &texts)?;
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
        self.load(None, settings)?;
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

fn is_bare_word(checker: &Checker, path: &Path) -> bool {
    let store = &checker.context.store;
    let root = store.find(path).and_then(|id| store.file(id).root());
    root.and_then(|root| root.text())
        .is_some_and(|text| !text.contains(char::is_whitespace))
}
