//! Defines an action: edits that the editor offers under one title.

use std::ops::Range;
use std::sync::Arc;

use crate::finding::{Finding, Fix};
use crate::lsp::convert::Replacement;

pub struct Action {
    pub title: String,
    pub edits: Vec<Replacement>,
    /// The editor may apply the action without showing the others.
    pub is_preferred: bool,
}

impl Action {
    pub fn of_fix(fix: &Fix) -> Action {
        let mut edits = Vec::new();
        for edit in &fix.edits {
            edits.push(Replacement {
                source: Arc::clone(&edit.location.source),
                range: edit.location.range.clone(),
                text: edit.text.clone(),
            });
        }
        Action {
            title: if fix.safe {
                fix.title.clone()
            } else {
                format!("{} (changes what the cluster does)", fix.title)
            },
            edits,
            is_preferred: fix.safe,
        }
    }

    /// Makes an action that replaces stretches of the file that the finding points at.
    pub fn in_file_of(
        finding: &Finding,
        title: String,
        changes: Vec<(Range<usize>, String)>,
    ) -> Action {
        let edit = |(range, text)| Replacement {
            source: Arc::clone(&finding.location.source),
            range,
            text,
        };
        Action {
            title,
            edits: changes.into_iter().map(edit).collect(),
            is_preferred: false,
        }
    }
}
