//! Works out what a batch of fixes is meant to change, so that a trial can tell any other change
//! from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Edits, EditsByFile, Links, edits_in};
use crate::check::hits::{Hit, ObjectHits};
use crate::deploy::{Unit, UnitKind};
use crate::finding::Severity;
use crate::model::Object;
use crate::source::Span;
use crate::yaml::Step;

/// The finding that a fix is for, in one unit.
pub struct Purpose<'h> {
    hit: &'h Hit,
    is_safe: bool,
    /// This is set if the fix corrects a key, whose value no rule has seen yet.
    renames_key: bool,
}

/// What a batch of fixes is meant to change.
#[derive(Default)]
pub struct Intent<'h> {
    /// The purposes of the fixes. The key is the position of a unit, with the kind, namespace and
    /// name of the object that the findings are about.
    pub purposes: FxHashMap<(usize, String), Vec<Purpose<'h>>>,
    /// The addresses of the other objects that an edit is meant to be written in, such as the
    /// workload of a scaler.
    pub other_objects: FxHashSet<usize>,
}

impl<'h> Intent<'h> {
    /// Works out what the batch is meant to change, from the hits that its fixes are for. `readers`
    /// are the units that read an edited file.
    pub fn new(
        earlier_hits: &'h [ObjectHits],
        links: &Links,
        batch: &[&Edits],
        readers: &[&Unit],
        by_file: &EditsByFile,
    ) -> Self {
        let positions: FxHashMap<&Edits, usize> = batch.iter().copied().zip(0..).collect();
        let mut intent = Intent::default();
        // For each fix that may change an object other than that of its finding, this lists the
        // units in which the finding holds.
        let mut holds_in: FxHashMap<usize, FxHashSet<usize>> = FxHashMap::default();
        for ObjectHits {
            unit, object, hits, ..
        } in earlier_hits
        {
            let Some((unit, object)) = unit.zip(*object) else {
                continue;
            };
            for hit in hits {
                let Some(repair) = &hit.draft.repair else {
                    continue;
                };
                let Some(&position) = positions.get(&links.under_every_name(&repair.edits)) else {
                    continue;
                };
                let renames_key = object
                    .node
                    .descend(&hit.path)
                    .is_some_and(|node| node.key_span == repair.edits[0].0);
                let purpose = Purpose {
                    hit,
                    is_safe: repair.is_safe,
                    renames_key,
                };
                intent
                    .purposes
                    .entry((unit.position, object.describe()))
                    .or_default()
                    .push(purpose);
                if !repair.is_safe || matches!(unit.kind, UnitKind::Graph) {
                    holds_in.entry(position).or_default().insert(unit.position);
                }
            }
        }
        intent.add_declarations(readers);
        let mut holders: FxHashMap<usize, Vec<(&Unit, &Object)>> = FxHashMap::default();
        if holds_in.is_empty() {
            return intent;
        }
        for &unit in readers {
            for object in unit.objects() {
                for edit in edits_in(object, by_file) {
                    holders.entry(edit.fix).or_default().push((unit, object));
                }
            }
        }
        for (position, units) in &holds_in {
            let holders = holders.get(position).map_or(&[][..], Vec::as_slice);
            // If a scaler's workload is in another unit, the fix is meant to change it only if no
            // other object holds the edit.
            let meant = holders
                .iter()
                .filter(|(unit, _)| holders.len() == 1 || units.contains(&unit.position));
            intent
                .other_objects
                .extend(meant.map(|(_, object)| object.node.address()));
        }
        intent
    }

    /// A value that is written in a HelmRelease or an Application is a part of that object, so a fix
    /// for its release is meant to change that object too.
    fn add_declarations(&mut self, readers: &[&Unit]) {
        let fixed: FxHashSet<usize> = self.purposes.keys().map(|(unit, _)| *unit).collect();
        let declarations: FxHashSet<Span> = readers
            .iter()
            .filter(|unit| fixed.contains(&unit.position))
            .filter_map(|unit| Some(unit.release()?.declared_by.as_ref()?.origin()))
            .collect();
        for object in readers.iter().flat_map(|unit| unit.objects()) {
            if declarations.contains(&object.origin()) {
                self.other_objects.insert(object.node.address());
            }
        }
    }
}

impl Purpose<'_> {
    /// Tells whether the fix is meant to change the value at `path`. A key in another letter case
    /// counts as the same field.
    pub fn covers(&self, path: &[Step]) -> bool {
        let is_same = |(meant, step): (&Step, &Step)| match (meant, step) {
            (Step::Key(meant), Step::Key(key)) => meant.eq_ignore_ascii_case(key),
            _ => meant == step,
        };
        !self.is_safe
            || (path.len() >= self.hit.path.len() && self.hit.path.iter().zip(path).all(is_same))
    }
}

/// Tells whether a new hit is a mistake that was there all along, hidden behind the one that is
/// fixed. A value that is still wrong after its own fix does not count as such.
pub fn is_revealed(hit: &Hit, purposes: &[Purpose]) -> bool {
    let is_failed_fix = |purpose: &Purpose| {
        purpose.is_safe
            && !purpose.renames_key
            && purpose.hit.path == hit.path
            && hit.severity() == Severity::Error
    };
    let masks_others = |purpose: &Purpose| !purpose.is_safe || purpose.hit.masks_value();
    purposes.iter().any(masks_others) && !purposes.iter().any(is_failed_fix)
}
