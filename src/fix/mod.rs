//! Findings to edits.

mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use save::{save, write_atomically};

use crate::check::Texts;
use crate::config::Error;
use crate::finding::{Edit, Report};
use crate::source::{Origin, SourceFile};

/// One fix can bring the next mistake to light, as a field's name does its value.
const MOST_ROUNDS: usize = 10;

/// What the fixes would make of the files. Nothing is written yet.
pub struct Mended {
    /// As they were read, each with its name in the report.
    originals: BTreeMap<PathBuf, (String, Arc<SourceFile>)>,
    /// Those of them that hold a Secret, with its values masked.
    masked: BTreeMap<PathBuf, Arc<SourceFile>>,
    pub texts: Texts,
    pub count: usize,
}

pub struct Policy<'a> {
    pub takes_unsafe: bool,
    pub may_edit: &'a dyn Fn(&Path) -> bool,
}

/// The edits of one round to one file: for each start, the end and the new text.
type Edits<'a> = BTreeMap<usize, (usize, &'a str)>;

/// Applies fixes and checks again until none is left.
pub fn mend(
    report: &Report,
    policy: &Policy,
    recheck: impl Fn(&Texts) -> Result<Report, Error>,
) -> Result<Mended, Error> {
    let mut mended = Mended {
        originals: BTreeMap::new(),
        masked: BTreeMap::new(),
        texts: Texts::new(),
        count: 0,
    };
    let mut later = None;
    for _ in 0..MOST_ROUNDS {
        if !mended.apply(later.as_ref().unwrap_or(report), policy) {
            break;
        }
        later = Some(recheck(&mended.texts)?);
    }
    Ok(mended)
}

impl Mended {
    /// False if there was nothing to apply. A fix that touches another one waits for the next round.
    fn apply(&mut self, report: &Report, policy: &Policy) -> bool {
        let fixes = report
            .findings
            .iter()
            .filter_map(|it| it.fix.as_ref())
            .filter(|it| it.safe || policy.takes_unsafe);
        let is_allowed = |edit: &Edit| {
            edit.location.source.origin == Origin::Repository
                && (policy.may_edit)(&edit.location.source.path)
        };
        let mut round: BTreeMap<&PathBuf, (&SourceFile, Edits)> = BTreeMap::new();
        for fix in fixes.filter(|fix| fix.edits.iter().all(is_allowed)) {
            let is_free = |edit: &Edit| {
                round
                    .get(&edit.location.source.path)
                    .is_none_or(|(_, edits)| !touches(edits, &edit.location.range))
            };
            let starts: BTreeSet<_> = fix
                .edits
                .iter()
                .map(|it| (&it.location.source.path, it.location.range.start))
                .collect();
            if starts.len() < fix.edits.len() || !fix.edits.iter().all(is_free) {
                continue;
            }
            self.count += 1;
            for Edit { location, text } in &fix.edits {
                let original = || (location.file.clone(), location.source.clone());
                self.originals
                    .entry(location.source.path.clone())
                    .or_insert_with(original);
                if let Some(masked) = &location.masked {
                    self.masked
                        .entry(location.source.path.clone())
                        .or_insert(masked.clone());
                }
                let (_, edits) = round
                    .entry(&location.source.path)
                    .or_insert((&location.source, Edits::new()));
                edits.insert(location.range.start, (location.range.end, text));
            }
        }
        self.texts.extend(
            round
                .iter()
                .map(|(&path, (source, edits))| (path.clone(), edited(&source.text, edits))),
        );
        !round.is_empty()
    }

    /// A file's original text as it may be shown.
    pub fn shown<'a>(&'a self, original: &'a SourceFile) -> &'a str {
        self.masked
            .get(&original.path)
            .map_or(&original.text, |masked| &masked.text)
    }

    /// Each file's name, what it was and what it becomes.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &SourceFile, &str)> {
        self.originals
            .values()
            .map(|(name, source)| (name.as_str(), &**source, self.texts[&source.path].as_str()))
    }
}

fn touches(edits: &Edits, range: &Range<usize>) -> bool {
    edits
        .range(..=range.end)
        .next_back()
        .is_some_and(|(_, &(end, _))| end >= range.start)
}

fn edited(text: &str, edits: &Edits) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (&start, &(end, replacement)) in edits {
        result.extend([&text[copied..start], replacement]);
        copied = end;
    }
    result + &text[copied..]
}
