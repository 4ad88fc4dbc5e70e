//! Withholds a fix whose old text a patch may depend on.
//!
//! A patch finds its object by `apiVersion`, and a JSON patch can test any value. Changing only the
//! base would break the build, or leave the patch unapplied without a word.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::raw_results::ObjectHits;
use crate::deploy::{Unit, Workspace};
use crate::model::{File, Store};
use crate::source::{FileId, Span};

pub fn withhold_fixes(store: &Store, workspace: &Workspace, hits: &mut [ObjectHits]) {
    let with_tests = std::cell::LazyCell::new(|| files_where(store, has_test));
    let mut patched_by_word: FxHashMap<&str, FxHashSet<FileId>> = FxHashMap::default();
    let mut is_depended_on = |span: Span| {
        let old = store.text(span).trim_matches(['"', '\'']);
        let (is_api_version, word) =
            old.rsplit_once('/').map_or((false, old), |(_, version)| (true, version));
        let patched = patched_by_word.entry(word).or_insert_with(|| {
            let patches = match is_api_version {
                true => files_where(store, |text| has_word(text, word)),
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

fn files_where(store: &Store, holds: impl Fn(&str) -> bool + Sync) -> FxHashSet<FileId> {
    store.par_files().filter(|file: &&File| holds(&file.source.text)).map(|file| file.id).collect()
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
