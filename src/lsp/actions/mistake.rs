//! Finds the text that a suggestion is meant to replace.
//!
//! A finding may point at more than that text, such as a whole flag, path or formula. It may also
//! point beside it, as at the value of a misspelt `--set`, or at the action that prints the value.

use std::ops::Range;
use std::sync::Arc;

use super::files::Files;
use crate::finding::{Finding, Location};
use crate::source::SourceFile;
use crate::suggest::nearest;

/// How many lines above and below a finding are searched for a word that its message quotes.
const NEARBY_LINES: usize = 3;

pub struct Mistake<'a> {
    pub source: &'a Arc<SourceFile>,
    /// Each of these has the same text, and there is at least one.
    pub ranges: Vec<Range<usize>>,
}

impl<'a> Mistake<'a> {
    pub fn find(files: &Files, finding: &'a Finding, meant: &str) -> Option<Mistake<'a>> {
        let mut quoted: Vec<&str> = finding.message.split('`').skip(1).step_by(2).collect();
        quoted.retain(|word| *word != meant && !word.starts_with("--"));
        let misspelt = nearest(meant, quoted);
        let at = &finding.location;
        let elsewhere = || {
            let word = misspelt?;
            let related = finding.related.iter().map(|related| &related.location);
            let mut editable = related.filter(|at| files.is_editable(at));
            let in_value = editable.clone().find_map(|at| Mistake::within(at, word));
            in_value
                .or_else(|| Mistake::near(at, word))
                .or_else(|| editable.find_map(|at| Mistake::near(at, word)))
        };
        misspelt
            .and_then(|word| Mistake::within(at, word))
            .or_else(|| Mistake::like(at, meant))
            .or_else(elsewhere)
            .or_else(|| Mistake::whole(finding, meant).filter(|_| misspelt.is_none()))
    }

    pub fn text(&self) -> &'a str {
        &self.source.text[self.ranges[0].clone()]
    }

    /// Finds the word where it is nearest to the location.
    pub fn near(at: &'a Location, word: &str) -> Option<Mistake<'a>> {
        let source = &at.source;
        let line = source.line_index(at.range.start);
        let start = source.line_range(line.saturating_sub(NEARBY_LINES)).start;
        let end = source.line_range(line + NEARBY_LINES).end;
        let found = occurrences(&source.text, start..end, word, is_in_name);
        // A name stands before its value, so on a tie the earlier one wins.
        let distance = |range: &Range<usize>| {
            let lines = source.line_index(range.start).abs_diff(line);
            (
                lines,
                range.start > at.range.start,
                range.start.abs_diff(at.range.start),
            )
        };
        let nearest = found.into_iter().min_by_key(distance)?;
        Some(Mistake::at(at, nearest))
    }

    fn at(at: &'a Location, range: Range<usize>) -> Mistake<'a> {
        Mistake {
            source: &at.source,
            ranges: vec![range],
        }
    }

    /// Finds each use of the word in the location's text.
    fn within(at: &'a Location, word: &str) -> Option<Mistake<'a>> {
        let source = &at.source;
        let ranges = occurrences(&source.text, at.range.clone(), word, is_in_identifier);
        (!ranges.is_empty()).then_some(Mistake { source, ranges })
    }

    /// Finds a typo of `meant` in the location's text. In an action, such a word is more likely the
    /// name of a value or a function.
    fn like(at: &'a Location, meant: &str) -> Option<Mistake<'a>> {
        let text = &at.source.text;
        let written = &text[without_quotes(text, at.range.clone())];
        if written.contains("{{") {
            return None;
        }
        let names = written.split(|letter| !is_in_name(letter));
        let mut candidates: Vec<&str> = names.map(|name| name.trim_start_matches('-')).collect();
        candidates.push(written);
        candidates.retain(|word| !word.is_empty() && *word != meant);
        let word = nearest(meant, candidates)?;
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        Some(Mistake::at(at, start..start + word.len()))
    }

    /// A word that is unlike the suggestion, as `mem` is unlike `memory`, must be the one that the
    /// finding speaks of.
    fn whole(finding: &'a Finding, meant: &str) -> Option<Mistake<'a>> {
        let at = &finding.location;
        let range = without_quotes(&at.source.text, at.range.clone());
        let written = &at.source.text[range.clone()];
        let is_named = !written.is_empty() && finding.message.contains(written);
        (is_named && written != meant && !written.contains("{{")).then(|| Mistake::at(at, range))
    }
}

pub fn without_quotes(text: &str, range: Range<usize>) -> Range<usize> {
    match text[range.clone()].as_bytes() {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => range.start + 1..range.end - 1,
        _ => range,
    }
}

/// Lists the places in `range` where `word` is not a part of a longer word.
fn occurrences(
    text: &str,
    range: Range<usize>,
    word: &str,
    is_in_word: fn(char) -> bool,
) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (offset, _) in text[range.clone()].match_indices(word) {
        let start = range.start + offset;
        let end = start + word.len();
        let is_whole = !text[..start].ends_with(is_in_word) && !text[end..].starts_with(is_in_word);
        if is_whole && !word.is_empty() {
            found.push(start..end);
        }
    }
    found
}

fn is_in_identifier(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_in_name(letter: char) -> bool {
    is_in_identifier(letter) || matches!(letter, '-' | '.')
}
