//! The graph of kustomizations. Cycles and excess are cut here, so that rendering always ends.

use std::ffi::OsString;
use std::ops::{Index, Range};
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::recipe::{Entry, Recipe, read_kustomization};
use crate::deploy::{Cause, Gap, Mentions, Store, Survey};
use crate::source::{FileId, KUSTOMIZATION_NAMES, MAX_FILE_BYTES};

const MAX_LEVELS: usize = 64;
/// What each inclusion of a file counts for besides its text, for the objects that it costs.
const INCLUSION_BYTES: u64 = 1024;

#[derive(Default)]
pub struct Recipes {
    all: Vec<Recipe>,
    by_directory: FxHashMap<OsString, usize>,
    /// Those that a kustomization file defines, as against a delivery.
    written: Vec<usize>,
    extents: Vec<Extent>,
    /// Each recipe comes after all that it includes.
    bottom_up: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Extent {
    Unmeasured,
    Measuring,
    Measured { levels: usize, bytes: u64 },
}

impl Index<usize> for Recipes {
    type Output = Recipe;

    fn index(&self, index: usize) -> &Recipe {
        &self.all[index]
    }
}

impl Recipes {
    pub fn of_survey(store: &Store, survey: &Survey) -> Recipes {
        let read = |directory: &PathBuf, id| {
            Recipe::new(store, directory.clone(), Some(id), read_kustomization(store, id))
        };
        let folders = survey.folders.par_iter().with_min_len(16);
        let drafts: Vec<Recipe> =
            folders.filter_map(|folder| Some(read(&folder.path, folder.kustomization?))).collect();
        let by_directory =
            drafts.iter().enumerate().map(|(index, it)| (it.directory.clone().into(), index)).collect();
        let mut recipes =
            Recipes { by_directory, written: (0..drafts.len()).collect(), ..Recipes::default() };
        recipes.add(store, drafts);
        recipes
    }

    /// Also loads the bases that they include from outside the survey.
    pub fn add(&mut self, store: &Store, drafts: Vec<Recipe>) -> Range<usize> {
        let added = self.all.len()..self.all.len() + drafts.len();
        if self.all.is_empty() {
            self.all = drafts
        } else {
            self.all.extend(drafts)
        }
        let mut next = added.start;
        while next < self.all.len() {
            self.link(store, next);
            next += 1;
        }
        self.extents.resize(self.all.len(), Extent::Unmeasured);
        (added.start..self.all.len()).for_each(|index| _ = self.measure(store, index));
        added
    }

    fn link(&mut self, store: &Store, index: usize) {
        let recipe = &mut self.all[index];
        let (mut resources, mut components) =
            (std::mem::take(&mut recipe.resources), std::mem::take(&mut recipe.components));
        for entry in resources.iter_mut().chain(&mut components) {
            if let Entry::Unlinked(path, span) = entry {
                let known = self.by_directory.get(path.as_os_str()).map(|&base| Entry::Recipe(base, *span));
                let found = known
                    .or_else(|| store.load(path).map(Entry::File))
                    .or_else(|| Some(Entry::Recipe(self.load_base(store, path)?, *span)));
                *entry = found.unwrap_or(Entry::Gap(Gap::new(Cause::Missing, *span)));
            }
        }
        (self.all[index].resources, self.all[index].components) = (resources, components);
    }

    /// Links are resolved, as kustomize does, so that a loop of them is seen as a cycle.
    fn load_base(&mut self, store: &Store, path: &PathBuf) -> Option<usize> {
        let directory = dunce::canonicalize(path).ok()?;
        if let Some(&index) = self.by_directory.get(directory.as_os_str()) {
            return Some(index);
        }
        let id = KUSTOMIZATION_NAMES.iter().find_map(|name| store.load(&directory.join(name)))?;
        let index = self.all.len();
        self.by_directory.insert(directory.clone().into(), index);
        self.written.push(index);
        self.all.push(Recipe::new(store, directory, Some(id), read_kustomization(store, id)));
        Some(index)
    }

    fn measure(&mut self, store: &Store, index: usize) -> Extent {
        let Extent::Unmeasured = self.extents[index] else {
            return self.extents[index];
        };
        self.extents[index] = Extent::Measuring;
        let bases: Vec<usize> = self.all[index].includes().collect();
        let bases: Vec<_> =
            bases.into_iter().map(|base| (self.measure(store, base), self.all[base].mentions)).collect();
        let recipe = &mut self.all[index];
        let (mut height, mut size, mut kept_size, mut mentions) = (1, 0_u64, 0_u64, recipe.mentions);
        for file in recipe.files().map(|id| store.file(id)) {
            size += file.source.text.len() as u64 + INCLUSION_BYTES;
            mentions |= file.mentions;
        }
        let included = recipe
            .entries_mut()
            .filter_map(|entry| if let Entry::Recipe(_, span) = *entry { Some((entry, span)) } else { None });
        for ((entry, span), (extent, base_mentions)) in included.zip(bases) {
            let cut = match extent {
                Extent::Measured { levels, .. } if levels >= MAX_LEVELS => Cause::TooDeep,
                Extent::Measured { levels, bytes } => {
                    // The size counts even when cut, so that what includes this is cut too.
                    size = size.saturating_add(bytes);
                    if kept_size.saturating_add(bytes) <= MAX_FILE_BYTES {
                        (height, kept_size, mentions) =
                            (height.max(levels + 1), kept_size + bytes, mentions | base_mentions);
                        continue;
                    }
                    Cause::TooLarge
                }
                _ => Cause::Cycle,
            };
            mentions |= Mentions::DEMANDED;
            *entry = Entry::Gap(Gap::new(cut, span));
        }
        recipe.mentions = mentions;
        self.bottom_up.push(index);
        self.extents[index] = Extent::Measured { levels: height, bytes: size };
        self.extents[index]
    }

    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.written.iter().copied()
    }

    /// `roots` and all that they include, each once.
    pub fn reachable(&self, mut roots: Vec<usize>) -> Vec<usize> {
        let (mut is_seen, mut found) = (vec![false; self.all.len()], Vec::new());
        while let Some(index) = roots.pop() {
            if !std::mem::replace(&mut is_seen[index], true) {
                found.push(index);
                roots.extend(self.all[index].includes());
            }
        }
        found
    }

    /// For each recipe, whether it or one that it includes reads one of `files`.
    pub fn reading(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let mut reads = vec![false; self.all.len()];
        for &index in &self.bottom_up {
            let recipe = &self.all[index];
            let is_named = |id: FileId| files.contains(&id);
            let directly = if as_instructions {
                recipe.instructions.iter().copied().any(is_named)
            } else {
                recipe.files().any(is_named)
            };
            reads[index] = directly || recipe.includes().any(|base| reads[base]);
        }
        reads
    }

    pub fn forget(&mut self, files: &FxHashSet<FileId>) {
        let reads = self.reading(files, false);
        for (recipe, _) in self.all.iter_mut().zip(reads).filter(|(_, reads)| *reads) {
            (recipe.steps, recipe.accumulated) = Default::default();
        }
    }
}
