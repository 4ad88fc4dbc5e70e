//! Lists the quick fixes of findings: their own fixes, their suggestions, and ways to silence them.

mod action;
mod entry;
mod files;
mod mistake;
mod relocation;
mod silence;
mod suggestion;
mod turn_off;

use std::path::Path;

use gen_lsp_types as lsp;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::convert::{self, UriOf};
use crate::finding::Finding;
use crate::load::Store;
use action::Action;
use files::Files;

pub use turn_off::ConfigFile;

/// Takes each finding with its diagnostic in `file`. The actions that mend come before those that
/// silence.
pub fn of_findings(
    store: &Store,
    file: &Path,
    config: &ConfigFile,
    findings: &[(&Finding, lsp::Diagnostic)],
    uri_of: UriOf,
) -> Vec<Value> {
    let files = Files::new(store);
    let mut fixes = Vec::new();
    let mut suggestions = Vec::new();
    let mut silences = Vec::new();
    let mut overrides = Vec::new();
    for (finding, diagnostic) in findings {
        let answering = |action: Action| (action, diagnostic);
        fixes.extend(finding.fix.as_ref().map(Action::of_fix).map(answering));
        if files.is_editable(&finding.location) {
            let suggested = suggestion::actions(&files, finding);
            suggestions.extend(suggested.into_iter().map(answering));
            silences.extend(silence::action(&files, finding).map(answering));
        }
        overrides.extend(config.action(finding).map(answering));
    }
    let mut seen = FxHashSet::default();
    let mut listed = Vec::new();
    for (action, diagnostic) in [fixes, suggestions, silences, overrides].iter().flatten() {
        if let Some(edit) = convert::workspace_edit(&action.edits, action.creates_file, uri_of)
            && seen.insert(edit.to_string())
        {
            listed.push(json!({
                "title": action.title_in(file),
                "kind": "quickfix",
                "diagnostics": [diagnostic],
                "isPreferred": action.is_preferred,
                "edit": edit,
            }));
        }
    }
    listed
}
