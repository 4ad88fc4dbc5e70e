//! Applies the fixes of a report to the text of the files, in memory, and saves the result.

mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use save::{create, save, write_atomically};

use crate::check::TextOverrides;
use crate::config::Error;
use crate::finding::{Edit, Location, Report};
use crate::source::{Origin, SourceFile, apply_edits};

/// The most rounds of fixing and checking again. One fix can bring the next mistake to light: once
/// a field's name is right, its value is checked.
const MOST_ROUNDS: usize = 10;

/// What the fixes would make of the files. Nothing is written yet.
#[derive(Default)]
pub struct FixedFiles {
    /// The edited files as they were read, each with its name in the report.
    originals: BTreeMap<PathBuf, (String, Arc<SourceFile>)>,
    /// The edited files that hold a Secret, with the Secret's values masked.
    masked: BTreeMap<PathBuf, Arc<SourceFile>>,
    /// The new text of each edited file.
    pub texts: TextOverrides,
    /// The number of fixes that were applied.
    pub count: usize,
}

/// Says which fixes may be applied, and to which files.
pub struct FixPolicy<'a> {
    pub takes_unsafe: bool,
    pub may_edit: &'a dyn Fn(&Path) -> bool,
}

/// The edits of one round to one file. Each start offset maps to the end offset and the new text.
type FileEdits<'a> = BTreeMap<usize, (usize, &'a str)>;

/// Applies the fixes and checks again, until no fix is left or `MOST_ROUNDS` is reached.
pub fn fixed_files(
    report: &Report,
    policy: &FixPolicy,
    recheck: impl Fn(&TextOverrides) -> Result<Report, Error>,
) -> Result<FixedFiles, Error> {
    let mut fixed = FixedFiles::default();
    let mut latest_report = None;
    for _ in 0..MOST_ROUNDS {
        if !fixed.apply(latest_report.as_ref().unwrap_or(report), policy) {
            break;
        }
        latest_report = Some(recheck(&fixed.texts)?);
    }
    Ok(fixed)
}

impl FixedFiles {
    /// Applies edits that do not overlap. Two insertions at one offset keep their order.
    pub fn of_edits(edits: &[Edit]) -> FixedFiles {
        let mut edited = FixedFiles::default();
        let mut by_file: BTreeMap<&PathBuf, Vec<&Edit>> = BTreeMap::new();
        for edit in edits {
            edited.keep_original(&edit.location);
            let own = by_file.entry(&edit.location.source.path).or_default();
            own.push(edit);
        }
        for (path, mut own) in by_file {
            own.sort_by_key(|edit| edit.location.range.start);
            let replacements = own
                .iter()
                .map(|edit| (edit.location.range.clone(), edit.text.as_str()));
            let text = apply_edits(&own[0].location.source.text, replacements);
            edited.texts.insert(path.clone(), text);
        }
        edited
    }

    /// Remembers the file of an edit as it was first read.
    fn keep_original(&mut self, location: &Location) {
        let path = &location.source.path;
        let original = || (location.file.clone(), location.source.clone());
        self.originals.entry(path.clone()).or_insert_with(original);
        if let Some(masked) = &location.masked {
            self.masked.entry(path.clone()).or_insert(masked.clone());
        }
    }

    /// Applies one round of fixes, and tells whether there was any to apply. A fix that touches
    /// another one waits for the next round.
    fn apply(&mut self, report: &Report, policy: &FixPolicy) -> bool {
        let fixes = report
            .findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .filter(|fix| fix.safe || policy.takes_unsafe);
        let is_allowed = |edit: &Edit| {
            edit.location.source.origin == Origin::Repository
                && (policy.may_edit)(&edit.location.source.path)
        };
        let mut round: BTreeMap<&PathBuf, (&SourceFile, FileEdits)> = BTreeMap::new();
        for fix in fixes.filter(|fix| fix.edits.iter().all(is_allowed)) {
            let is_free = |edit: &Edit| {
                round
                    .get(&edit.location.source.path)
                    .is_none_or(|(_, edits)| !touches(edits, &edit.location.range))
            };
            let starts: BTreeSet<_> = fix
                .edits
                .iter()
                .map(|edit| (&edit.location.source.path, edit.location.range.start))
                .collect();
            if starts.len() < fix.edits.len() || !fix.edits.iter().all(is_free) {
                continue;
            }
            self.count += 1;
            for Edit { location, text } in &fix.edits {
                self.keep_original(location);
                let (_, edits) = round
                    .entry(&location.source.path)
                    .or_insert((&location.source, FileEdits::new()));
                edits.insert(location.range.start, (location.range.end, text));
            }
        }
        for (&path, (source, edits)) in &round {
            let replacements = edits
                .iter()
                .map(|(&start, &(end, text))| (start..end, text));
            self.texts
                .insert(path.clone(), apply_edits(&source.text, replacements));
        }
        !round.is_empty()
    }

    /// Gives a file's original text as it may be shown, with the values of Secrets masked.
    pub fn shown<'a>(&'a self, original: &'a SourceFile) -> &'a str {
        self.masked
            .get(&original.path)
            .map_or(&original.text, |masked| &masked.text)
    }

    /// Lists each edited file with its name, its original source and its new text.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &SourceFile, &str)> {
        self.originals
            .values()
            .map(|(name, source)| (name.as_str(), &**source, self.texts[&source.path].as_str()))
    }
}

fn touches(edits: &FileEdits, range: &Range<usize>) -> bool {
    edits
        .range(..=range.end)
        .next_back()
        .is_some_and(|(_, &(end, _))| end >= range.start)
}
