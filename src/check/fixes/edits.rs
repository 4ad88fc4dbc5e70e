//! Arranges the edits of fixes by file, and applies them to a text.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::load::Store;
use crate::model::Object;
use crate::source::{self, FileId, Span};

/// The edits of one fix: each is a span with the text that replaces it.
pub type Edits = Vec<(Span, String)>;

/// One edit of a batch of fixes.
pub struct BatchEdit<'a> {
    span: Span,
    replacement: &'a str,
    /// The position in the batch of the fix that the edit belongs to.
    pub fix: usize,
}

/// The edits of a batch to each file, in the order of the text.
pub type EditsByFile<'a> = FxHashMap<FileId, Vec<BatchEdit<'a>>>;

pub fn edits_by_file<'a>(batch: &[&'a Edits]) -> EditsByFile<'a> {
    let mut by_file = EditsByFile::default();
    for (fix, &edits) in batch.iter().enumerate() {
        for (span, replacement) in edits {
            by_file.entry(span.file).or_default().push(BatchEdit {
                span: *span,
                replacement,
                fix,
            });
        }
    }
    for edits in by_file.values_mut() {
        edits.sort_by_key(|edit| edit.span.start);
    }
    by_file
}

/// Gives the edits to the object's own text.
pub fn edits_in<'e>(object: &Object, by_file: &'e EditsByFile) -> &'e [BatchEdit<'e>] {
    let origin = object.origin();
    let edits = by_file.get(&origin.file).map_or(&[][..], Vec::as_slice);
    let later = &edits[edits.partition_point(|edit| edit.span.start < origin.start)..];
    &later[..later.partition_point(|edit| edit.span.start < origin.end)]
}

pub fn apply_edits(text: &str, edits: &[BatchEdit]) -> String {
    let replacements = edits
        .iter()
        .map(|edit| (edit.span.range(), edit.replacement));
    source::apply_edits(text, replacements)
}

/// All the names of each edited file that the store has under several names, as with symbolic
/// links. An edit under one name is an edit under each.
pub struct Links(FxHashMap<FileId, Vec<FileId>>);

impl Links {
    pub fn new(store: &Store, fixes: &[Edits]) -> Links {
        let edited: FxHashSet<FileId> = fixes.iter().flatten().map(|(span, _)| span.file).collect();
        // Only files with the same text can be links to each other, so the file system is asked
        // only about those.
        let mut by_text: FxHashMap<&str, Vec<FileId>> = edited
            .iter()
            .map(|&id| (store.file(id).source.text.as_str(), Vec::new()))
            .collect();
        let lengths: FxHashSet<usize> = by_text.keys().map(|text| text.len()).collect();
        for file in store
            .files()
            .filter(|file| lengths.contains(&file.source.text.len()))
        {
            if let Some(files) = by_text.get_mut(file.source.text.as_str()) {
                files.push(file.id);
            }
        }
        let mut by_target: FxHashMap<_, Vec<FileId>> = FxHashMap::default();
        for id in by_text
            .into_values()
            .filter(|files| files.len() > 1)
            .flatten()
        {
            if let Some(target) = store.file_system().real_path(store.path(id)) {
                by_target.entry(target).or_default().push(id);
            }
        }
        let mut links = FxHashMap::default();
        for names in by_target.values().filter(|names| names.len() > 1) {
            for &id in names {
                if edited.contains(&id) {
                    links.insert(id, names.clone());
                }
            }
        }
        Links(links)
    }

    /// Repeats each edit for every name of its file.
    pub fn under_every_name(&self, edits: &Edits) -> Edits {
        let mut all = Vec::new();
        for (span, text) in edits {
            let names = self
                .0
                .get(&span.file)
                .map_or(std::slice::from_ref(&span.file), Vec::as_slice);
            all.extend(
                names
                    .iter()
                    .map(|&file| (Span { file, ..*span }, text.clone())),
            );
        }
        all
    }
}
