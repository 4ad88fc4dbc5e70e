//! Withholds a fix whose old text a patch may depend on.
//!
//! A patch finds its object by `apiVersion`, and a JSON patch can test any value. Changing only the
//! base would break the build, or leave the patch unapplied without a word.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Case;
use crate::deploy::{File, Store, Unit, World};
use crate::source::{FileId, Span};

pub fn withhold_pinned(store: &Store, world: &World, cases: &mut [Case]) {
    let with_tests = std::cell::LazyCell::new(|| files_where(store, has_test));
    let mut pinned_by_word: FxHashMap<&str, FxHashSet<FileId>> = FxHashMap::default();
    let mut is_pinned = |span: Span| {
        let old = store.text(span).trim_matches(['"', '\'']);
        let (is_api_version, word) =
            old.rsplit_once('/').map_or((false, old), |(_, version)| (true, version));
        let pinned = pinned_by_word.entry(word).or_insert_with(|| {
            let patches = match is_api_version {
                true => files_where(store, |text| has_word(text, word)),
                false => with_tests
                    .iter()
                    .copied()
                    .filter(|&id| has_word(&store.file(id).source.text, word))
                    .collect(),
            };
            files_shaped_by(store, world, &patches)
        });
        pinned.contains(&span.file)
    };
    for hit in cases.iter_mut().flat_map(|case| &mut case.hits) {
        hit.draft
            .repair
            .take_if(|repair| repair.edits.iter().any(|&(span, _)| span.start < span.end && is_pinned(span)));
    }
}

fn files_where(store: &Store, holds: impl Fn(&str) -> bool + Sync) -> FxHashSet<FileId> {
    store.par_files().filter(|file: &&File| holds(&file.source.text)).map(|file| file.id).collect()
}

/// Those of the units that read one of `patches` as an instruction.
fn files_shaped_by(store: &Store, world: &World, patches: &FxHashSet<FileId>) -> FxHashSet<FileId> {
    if patches.is_empty() {
        return FxHashSet::default();
    }
    let is_shaped = world.readers(patches, true);
    let units: Vec<&Unit> = world.units.iter().filter(|unit| is_shaped[unit.position]).collect();
    world.files_of(store, &units).into_iter().collect()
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
