//! Names unknown values after what they are made from, so that equal inputs give equal names.
//!
//! A name may reach a report, so it must be the same on every run. A `FileId` is not, since it
//! depends on the order of threads. That is why inputs have a trait of their own in place of `Hash`.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHasher};

use crate::source::{FileId, Span};

/// The prefix of the text that stands for an unknown value. YAML reads that text as a plain scalar,
/// and vpalint takes it for a placeholder.
pub const UNKNOWN_MARK: &str = "__unknown_";

/// A mark is the prefix, eight digits and two underscores.
const MARK_BYTES: usize = UNKNOWN_MARK.len() + 10;

/// Gives the place of each mark in the text.
pub fn marks_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(UNKNOWN_MARK)
        .map(|(start, _)| start..start + MARK_BYTES)
        .filter(|range| {
            text.get(range.clone())
                .is_some_and(|mark| mark.ends_with("__"))
        })
        .scan(0, |end, range| {
            let overlaps = range.start < *end;
            *end = range.end;
            Some((!overlaps).then_some(range))
        })
        .flatten()
}

/// Writes the text for a reader, with `<unknown>` in the place of each mark.
pub fn without_marks(text: &str) -> String {
    let mut shown = String::new();
    let mut copied = 0;
    for mark in marks_in(text) {
        shown.extend([&text[copied..mark.start], "<unknown>"]);
        copied = mark.end;
    }
    shown + &text[copied..]
}

/// Makes the names for one release.
#[derive(Default)]
pub struct UnknownNames {
    /// The files that names were made from, numbered in the order in which the release used them.
    file_numbers: RefCell<FxHashMap<FileId, usize>>,
}

impl UnknownNames {
    pub fn swap(&self, other: &UnknownNames) {
        self.file_numbers.swap(&other.file_numbers);
    }

    pub fn name(&self, inputs: impl UnknownInput) -> String {
        let mut hasher = FxHasher::default();
        inputs.feed(self, &mut hasher);
        format!("{UNKNOWN_MARK}{:08x}__", hasher.finish() as u32)
    }
}

/// Names an unknown value after a text alone.
pub fn unknown_name(text: &str) -> String {
    UnknownNames::default().name(text)
}

/// Something that tells one unknown value from another.
pub trait UnknownInput {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher);
}

impl UnknownInput for Span {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher) {
        let mut numbers = names.file_numbers.borrow_mut();
        let next = numbers.len();
        (
            *numbers.entry(self.file).or_insert(next),
            self.start,
            self.end,
        )
            .hash(hasher);
    }
}

macro_rules! hashed_as_they_are {
    ($($type:ty),*) => {
        $(impl UnknownInput for $type {
            fn feed(&self, _: &UnknownNames, hasher: &mut FxHasher) {
                self.hash(hasher);
            }
        })*
    };
}

hashed_as_they_are!(str, String, CompactString, char, bool, usize, i64);

impl<T: UnknownInput + ?Sized> UnknownInput for &T {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher) {
        T::feed(self, names, hasher);
    }
}

impl<T: UnknownInput> UnknownInput for Option<T> {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher) {
        self.is_some().hash(hasher);
        if let Some(input) = self {
            input.feed(names, hasher);
        }
    }
}

impl<T: UnknownInput> UnknownInput for Vec<T> {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher) {
        self.len().hash(hasher);
        for input in self {
            input.feed(names, hasher);
        }
    }
}

impl<A: UnknownInput, B: UnknownInput> UnknownInput for (A, B) {
    fn feed(&self, names: &UnknownNames, hasher: &mut FxHasher) {
        self.0.feed(names, hasher);
        self.1.feed(names, hasher);
    }
}
