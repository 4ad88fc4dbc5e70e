//! Defines an action: edits that the editor offers under one title.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::finding::Fix;
use crate::lsp::convert::Replacement;
use crate::source::SourceFile;

/// The text to put in place of a range of a file.
pub type Change = (Range<usize>, String);

pub struct Action {
    pub title: String,
    pub edits: Vec<Replacement>,
    /// The editor may apply the action without showing the others.
    pub is_preferred: bool,
    /// The file of the edits does not exist yet.
    pub creates_file: bool,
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
            creates_file: false,
        }
    }

    /// Gives the title to show in `file`. It names the file that is changed, if that is another.
    pub fn title_in(&self, file: &Path) -> String {
        let mut changed = self.edits.iter().map(|edit| &edit.source.path);
        match changed
            .find(|path| *path != file)
            .and_then(|path| path.file_name())
        {
            Some(name) => format!("{}, in {}", self.title, name.display()),
            None => self.title.clone(),
        }
    }

    pub fn in_file(source: &Arc<SourceFile>, title: String, changes: Vec<Change>) -> Action {
        let edit = |(range, text)| Replacement {
            source: Arc::clone(source),
            range,
            text,
        };
        Action {
            title,
            edits: changes.into_iter().map(edit).collect(),
            is_preferred: false,
            creates_file: false,
        }
    }
}
