//! Withholds a fix whose old text a patch may depend on.
//!
//! A patch finds its object by `apiVersion`, and a JSON patch can test any value. Changing only the
//! base would break the build, or leave the patch unapplied without a word.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::raw_results::ObjectHits;
use crate::deploy::{Unit, Workspace};
use crate::model::Store;
use crate::source::{FileId, Span};

pub fn withhold_fixes(store: &Store, workspace: &Workspace, hits: &mut [ObjectHits]) {
    let files = LazyCell::new(|| workspace.instructions());
    let with_tests = LazyCell::new(|| files_where(store, &files, has_test));
    let mut patched_by_word: FxHashMap<&str, FxHashSet<FileId>> = FxHashMap::default();
    let mut is_depended_on = |span: Span| {
        let old = store.text(span).trim_matches(['"', '\'']);
        let (is_api_version, word) =
            old.rsplit_once('/').map_or((false, old), |(_, version)| (true, version));
        let patched = patched_by_word.entry(word).or_insert_with(|| {
            let patches = match is_api_version {
                true => files_where(store, &files, |text| has_word(text, word)),
                false => with_tests
                    .iter()
                    .copied()
                    .filter(|&id| has_word(&store.file(id).source.text, word))
                    .collect(),
            };
            files_shaped_by(store, workspace, &patches)
        });
        patched.contains(&span.file)
    };
    for hit in hits.iter_mut().flat_map(|group| &mut group.hits) {
        hit.draft.repair.take_if(|repair| {
            repair.edits.iter().any(|&(span, _)| span.start < span.end && is_depended_on(span))
        });
    }
}

fn files_where(store: &Store, files: &FxHashSet<FileId>, holds: impl Fn(&str) -> bool) -> FxHashSet<FileId> {
    files.iter().copied().filter(|&id| holds(&store.file(id).source.text)).collect()
}

/// The files of every unit that one of `patches` changes.
fn files_shaped_by(store: &Store, workspace: &Workspace, patches: &FxHashSet<FileId>) -> FxHashSet<FileId> {
    if patches.is_empty() {
        return FxHashSet::default();
    }
    let is_shaped = workspace.readers(patches, true);
    let units: Vec<&Unit> = workspace.units.iter().filter(|unit| is_shaped[unit.position]).collect();
    workspace.files_of(store, &units).into_iter().collect()
}

/// `op: test`, in any quoting.
fn has_test(text: &str) -> bool {
    let follows_op = |at: usize| text[..at].trim_end_matches([' ', '"', '\'', ':']).ends_with("op");
    memchr::memmem::find_iter(text.as_bytes(), "test").any(follows_op)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_whole = |(at, _): (usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(word).any(is_whole)
}
