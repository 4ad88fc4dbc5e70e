//! Finds the units that may hold objects of a kind, from the words of their files.

use std::sync::{Mutex, PoisonError};

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::deploy::units::{Unit, Workspace};
use crate::load::{File, Store};

/// Each named cluster asks for the same kinds, and a search reads every file, so the answers are
/// kept.
pub struct KindHolders<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    /// The positions of the units, by the kind that they may hold.
    by_kind: Mutex<FxHashMap<String, Vec<usize>>>,
}

impl<'a> KindHolders<'a> {
    pub fn new(store: &'a Store, workspace: &'a Workspace) -> Self {
        KindHolders {
            store,
            workspace,
            by_kind: Mutex::default(),
        }
    }

    /// Gives the units with a file that names one of the kinds, in their order, as far as `is_near`
    /// holds for them. It must not be called from a parallel loop.
    pub fn of<'k>(
        &self,
        kinds: impl Iterator<Item = &'k str>,
        is_near: impl Fn(&Unit) -> bool,
    ) -> Vec<&'a Unit> {
        let mut units = Vec::new();
        let mut by_kind = self.by_kind.lock().unwrap_or_else(PoisonError::into_inner);
        for kind in kinds {
            let positions = by_kind
                .entry(kind.into())
                .or_insert_with(|| self.search(kind));
            let holders = positions
                .iter()
                .map(|&position| &self.workspace.units[position]);
            units.extend(holders.filter(|unit| is_near(unit)));
        }
        units.sort_by_key(|unit| unit.position);
        units.dedup_by_key(|unit| unit.position);
        units
    }

    fn search(&self, kind: &str) -> Vec<usize> {
        let finder = Finder::new(kind);
        let names_kind = |file: &&File| finder.find(file.source.text.as_bytes()).is_some();
        let files = self
            .store
            .par_files()
            .filter(names_kind)
            .map(|file| file.id);
        let is_reader = self.workspace.readers(&files.collect(), false);
        (0..is_reader.len())
            .filter(|&position| is_reader[position])
            .collect()
    }
}
