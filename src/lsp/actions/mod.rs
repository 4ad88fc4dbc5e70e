//! Lists the quick fixes of findings: their own fixes, their suggestions, and ways to silence them.

mod action;
mod relocation;
mod silence;
mod suggestion;

use gen_lsp_types as lsp;

use super::convert::{self, UriOf};
use crate::finding::Finding;
use crate::load::Store;
use crate::source::Origin;
use action::Action;

/// Takes each finding with its diagnostic. The actions that mend come before those that silence.
pub fn of_findings(
    store: &Store,
    findings: &[(&Finding, lsp::Diagnostic)],
    uri_of: UriOf,
) -> Vec<lsp::CodeAction> {
    let mut fixes = Vec::new();
    let mut suggestions = Vec::new();
    let mut silences = Vec::new();
    for (finding, diagnostic) in findings {
        let converted = |action: Action| {
            convert::quick_fix(
                action.title,
                &action.edits,
                action.is_preferred,
                diagnostic.clone(),
                uri_of,
            )
        };
        fixes.extend(finding.fix.as_ref().map(Action::of_fix).and_then(converted));
        // An editor cannot change a file in a chart's archive.
        let source = &finding.location.source;
        if source.origin == Origin::Repository && store.file_system().has_file(&source.path) {
            suggestions.extend(
                suggestion::actions(finding)
                    .into_iter()
                    .filter_map(converted),
            );
            silences.extend(silence::action(store, finding).and_then(converted));
        }
    }
    let mut actions: Vec<lsp::CodeAction> = Vec::new();
    for action in fixes.into_iter().chain(suggestions).chain(silences) {
        if actions.iter().all(|listed| listed.edit != action.edit) {
            actions.push(action);
        }
    }
    actions
}
