//! Turns a rule off in the config file. This silences a finding wherever it is, even in a packed
//! chart or in text that can have no comment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::action::{Action, Change};
use super::entry::{self, Entry};
use crate::finding::Finding;
use crate::lsp::outline;
use crate::source::{FileId, Origin, SourceFile, paths};
use crate::yaml::Node;

const OFF: &str = "\"off\"";

/// The config file of a project, as the editor has it.
pub struct ConfigFile {
    source: Arc<SourceFile>,
    root: Node,
    exists: bool,
}

impl ConfigFile {
    /// `text` is `None` if there is no such file yet.
    pub fn new(path: PathBuf, text: Option<String>) -> ConfigFile {
        let exists = text.is_some();
        let text = text.unwrap_or_default();
        ConfigFile {
            root: outline::read(FileId::default(), &text, text.len(), false),
            source: SourceFile::new(path, text, Origin::Repository).into(),
            exists,
        }
    }

    /// Turns the rule off for the finding's file. No pattern reaches a file outside the config
    /// file's directory, so for such a file the rule is turned off everywhere.
    pub fn action(&self, finding: &Finding) -> Option<Action> {
        let rule = finding.rule;
        let config = &self.source.path;
        let file = &finding.location.source.path;
        let (place, change) = match file.strip_prefix(paths::directory_of(config)) {
            Ok(below) => {
                let covered = outside_archives(below);
                let place = format!("for `{}`", covered.last()?);
                (place, self.for_path(rule, &covered)?)
            }
            Err(_) => ("everywhere".into(), self.everywhere(rule)?),
        };
        let title = format!("Turn `{rule}` off {place}");
        Some(Action {
            creates_file: !self.exists,
            ..Action::in_file(&self.source, title, vec![change])
        })
    }

    /// Adds an entry at the end of `overrides`, where it wins over the others.
    fn for_path(&self, rule: &str, components: &[String]) -> Option<Change> {
        let source = &self.source;
        let mut pattern = String::new();
        for letter in format!("/{}", components.join("/")).chars() {
            if "*?[]{}\\".contains(letter) {
                pattern.push('\\');
            }
            pattern.push(letter);
        }
        let fields = [
            Entry::new(source, "paths", &format!("[{}]", Json::from(pattern))),
            Entry::new(source, "rules", &format!("{{{rule}: {OFF}}}")),
        ];
        match self.root.entry("overrides") {
            Some(overrides) => entry::item_addition(source, overrides, &fields),
            None => {
                let overrides = Entry::with_item(source, "overrides", &fields);
                entry::addition(source, &self.root, &[overrides])
            }
        }
    }

    fn everywhere(&self, rule: &str) -> Option<Change> {
        let source = &self.source;
        let off = Entry::new(source, rule, OFF);
        let Some(rules) = self.root.entry("rules") else {
            return entry::addition(source, &self.root, &[off.under(source, "rules")]);
        };
        match rules.entry(rule) {
            Some(severity) => entry::replacement(source, rules, severity, &off),
            None => entry::addition(source, rules, &[off]),
        }
    }
}

/// Gives the components of a path. A path into a chart's archive ends at that archive.
fn outside_archives(path: &Path) -> Vec<String> {
    let mut components = Vec::new();
    for component in path {
        components.push(component.to_string_lossy().into_owned());
        if component.as_encoded_bytes().ends_with(b".tgz") {
            break;
        }
    }
    components
}
