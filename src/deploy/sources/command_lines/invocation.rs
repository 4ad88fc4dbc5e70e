//! Describes one call of `helm` that makes a release, with all that the shell knew at that point.

use std::collections::BTreeMap;

use super::helm_command::{Argument, HelmCommand};
use super::places::absolute;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::{FileId, Span};

#[derive(Clone)]
pub struct Invocation {
    /// The word that names the program.
    pub span: Span,
    /// The calls of functions that lead to the command. With `span`, they find the same command in
    /// another reading.
    pub callers: Vec<Span>,
    pub arguments: Vec<Argument>,
    pub command: HelmCommand,
    pub directory: TracedText,
    /// The folder of the workspace that a workflow checks the repository out into.
    pub checkout: Option<String>,
    /// The text of each file that the script has written so far and that the command reads, by its
    /// absolute path. Standard input is the file `-`.
    pub written: BTreeMap<String, TracedText>,
    /// The absolute paths of the files named `values.yaml` that the script has changed.
    pub changed_defaults: Vec<(String, Span)>,
    /// The files that the reading has taken variables or functions from.
    pub sources: Vec<FileId>,
    /// The command is in a function or a job that nothing in its own file calls.
    pub is_uncalled: bool,
    /// The variable for the stage, if that decides whether the command runs. A fallback for a stage
    /// without a values file may run for no stage at all.
    pub open_stage: Option<String>,
}

impl Invocation {
    pub fn absolute(&self, path: &str) -> String {
        // With helm-secrets, the keys of a file are plain and its values are placeholders.
        let path = path.strip_prefix("secrets://").unwrap_or(path);
        if matches!(path, "-" | "/dev/stdin") {
            return "-".into();
        }
        let path = absolute(self.directory.as_str(), path);
        match &self.checkout {
            Some(folder) if format!("{path}/").starts_with(&format!("{folder}/")) => {
                format!("{}{}", super::places::TOP, &path[folder.len()..])
            }
            _ => path,
        }
    }
}
