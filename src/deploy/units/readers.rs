//! Finds the units that a file has a part in.
//!
//! A pre-commit hook checks only the units that read the changed files, and an editor renders only
//! those again.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::applier::Applier;
use super::unit::{Unit, UnitInput};
use super::workspace::Workspace;
use crate::load::{Mentions, Store};
use crate::model::KindRole;
use crate::render::helm::Release;
use crate::source::{FileId, Span};

impl Workspace {
    /// Tells for each unit whether it reads one of `files`. With `as_instructions`, a file counts
    /// only if the unit reads it as a kustomization, a patch or the like. A file that shapes a unit
    /// also shapes the units that this one declares.
    pub fn readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let mut readers = self.direct_readers(files, true);
        self.add_declared_units(&mut readers);
        if !as_instructions {
            for (reads, directly) in readers.iter_mut().zip(self.direct_readers(files, false)) {
                *reads |= directly;
            }
        }
        readers
    }

    fn direct_readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let is_read = self.graph.reading(files, as_instructions);
        let reads = |unit: &Unit| {
            unit.declaring_files().any(|id| files.contains(&id))
                || match &unit.input {
                    UnitInput::Kustomization(kustomization) => is_read[*kustomization],
                    UnitInput::Release(_) => false,
                    UnitInput::Files(own) => {
                        !as_instructions && own.files.iter().any(|id| files.contains(id))
                    }
                }
        };
        self.units.iter().map(reads).collect()
    }

    /// Marks the units that the marked ones declare, and so on down.
    fn add_declared_units(&self, is_marked: &mut [bool]) {
        let declares =
            |unit: &&Unit| is_marked[unit.position] && unit.mentions.contains(Mentions::GITOPS);
        let mut pending: Vec<&Unit> = self.units.iter().filter(declares).collect();
        if pending.is_empty() {
            return;
        }
        // A release is known by the directory of its declaring unit too, since overlays share a
        // HelmRelease's text.
        let mut by_declaration: FxHashMap<(Span, Option<&Path>), Vec<&Unit>> = FxHashMap::default();
        for unit in &self.units {
            if let Some(Applier(declaration)) = Applier::of(unit) {
                let directory = unit.release().map(|_| unit.directory.as_path());
                by_declaration
                    .entry((declaration.origin(), directory))
                    .or_default()
                    .push(unit);
            }
        }
        while let Some(parent) = pending.pop() {
            for object in parent
                .objects()
                .iter()
                .filter(|object| object.kind.role() == Some(KindRole::GitOps))
            {
                for directory in [None, Some(parent.directory.as_path())] {
                    for unit in by_declaration
                        .remove(&(object.origin(), directory))
                        .unwrap_or_default()
                    {
                        if !std::mem::replace(&mut is_marked[unit.position], true) {
                            pending.push(unit);
                        }
                    }
                }
            }
        }
    }

    /// Drops what was rendered from a file whose text has changed. Gives false if the change may
    /// alter the units themselves, so that the workspace must be made anew.
    pub fn forget(&mut self, store: &Store, file: FileId) -> bool {
        let files = FxHashSet::from_iter([file]);
        let readers = self.readers(&files, false);
        // A chart is loaded and parsed once, so a change to one needs a new workspace.
        if self
            .graph
            .releases()
            .flat_map(Release::file_ids)
            .any(|id| id == file)
        {
            return false;
        }
        if self.files_of_tools.contains(&file)
            || self.evidence.depends_on(store, file)
            || self.graph.has_generator(store, file)
        {
            return false;
        }
        self.graph.forget(&files);
        let mut keeps_units = true;
        for (unit, reads_file) in self.units.iter_mut().zip(readers) {
            if reads_file {
                unit.reset();
                keeps_units &= unit.release().is_none()
                    && !unit.mentions.contains(Mentions::GITOPS)
                    && unit.source_position().is_none()
                    && unit.declaring_files().all(|id| id != file);
            }
        }
        keeps_units
    }
}
