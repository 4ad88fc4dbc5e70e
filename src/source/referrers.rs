//! Remembers which text led a run into each entry of the cache.
//!
//! Nobody can edit a fetched file, so a finding in one is shown at that text.

use std::path::{Path, PathBuf};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::paths;
use super::span::{FileId, Span};

/// Holds for each entry the paths in it that were asked for, each with the text that asked.
#[derive(Clone)]
pub struct Referrers(DashMap<PathBuf, FxHashSet<(PathBuf, Span)>, FxBuildHasher>);

impl Referrers {
    pub fn new() -> Referrers {
        Referrers(DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&self, path: &Path, named_at: Span) {
        if let Some(entry) = paths::cache_entry_of(path) {
            let mut referrers = self.0.entry(entry.into()).or_default();
            referrers.insert((path.into(), named_at));
        }
    }

    /// Forgets the text of a file that has changed.
    pub fn forget(&self, file: FileId) {
        for mut referrers in self.0.iter_mut() {
            referrers.retain(|(_, span)| span.file != file);
        }
    }

    /// Tells whether the path lies in an entry that some text has led to.
    pub fn covers(&self, path: &Path) -> bool {
        paths::cache_entry_of(path).is_some_and(|entry| self.0.contains_key(entry))
    }

    /// Lists the texts that lead into the entry which holds `path`. Each comes with whether it
    /// names that very path or a folder above it.
    pub fn of(&self, path: &Path) -> Vec<(Span, bool)> {
        let Some(referrers) = paths::cache_entry_of(path).and_then(|entry| self.0.get(entry))
        else {
            return Vec::new();
        };
        referrers
            .iter()
            .map(|(named, span)| (*span, path.starts_with(named)))
            .collect()
    }
}
