//! Keeps text that is put together from several places, with the place of each part.
//!
//! A script or a Terraform module builds arguments and values from literals and variables. A
//! finding should still point at the text to change. A part that cannot be known is written as a
//! mark, which YAML and the shell read as a plain word, and rendering as an unknown value.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::load::Store;
use crate::render::helm::{UNKNOWN_MARK, marks_in};
use crate::source::Span;
use crate::yaml::{Node, Style};

/// Text that grows past either bound becomes unknown. A few lines could double it without end.
const MOST_BYTES: usize = 4 << 20;
const MOST_PARTS: usize = 1 << 16;
/// How far apart two parts may be written and still count as one stretch of the file.
const NEARBY_BYTES: usize = 256;

#[derive(Clone, Default)]
pub struct TracedText {
    text: String,
    parts: Vec<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    /// Where the part starts in the text. It ends where the next one starts.
    start: usize,
    span: Span,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The span holds these very bytes.
    Written,
    /// As with `Written`, but in a variable that may have other uses, so that no fix may change it.
    Shared,
    /// The span holds the cause of the text.
    Computed,
}

/// Makes the mark for an unknown value. Equal identities give equal marks.
pub fn mark_for(identity: impl Hash) -> String {
    let hash = FxBuildHasher.hash_one(identity) as u32;
    format!("{UNKNOWN_MARK}{hash:08x}__")
}

impl TracedText {
    /// Takes the text at `span`, with `\n` for each `\r\n`.
    pub fn written(store: &Store, span: Span) -> TracedText {
        let mut traced = TracedText::default();
        let mut start = span.start as usize;
        for (index, line) in store.text(span).split("\r\n").enumerate() {
            if index > 0 {
                traced.add(
                    "\n",
                    Span::new(span.file, start - 1..start),
                    Origin::Written,
                );
            }
            let line_span = Span::new(span.file, start..start + line.len());
            traced.add(line, line_span, Origin::Written);
            start += line.len() + 2;
        }
        traced
    }

    pub fn computed(text: &str, cause: Span) -> TracedText {
        let mut traced = TracedText::default();
        traced.add(text, cause, Origin::Computed);
        traced
    }

    /// Traces `value`, which a parser made of the text at `span` by taking out quotes, escapes or
    /// indentation. Each word is looked for just after the one before it.
    pub fn unquoted(store: &Store, value: &str, span: Span) -> TracedText {
        let source = store.text(span);
        let mut traced = TracedText::default();
        let mut cursor = 0;
        let mut rest = value;
        while let Some(first) = rest.chars().next() {
            let word_bytes = rest.find(|letter: char| !letter.is_alphanumeric());
            let length = word_bytes.unwrap_or(rest.len()).max(first.len_utf8());
            let (word, later) = rest.split_at(length);
            let reach = if first.is_whitespace() {
                0
            } else {
                NEARBY_BYTES
            };
            let window = &source[cursor..source.floor_char_boundary(cursor + length + reach)];
            let found = window.find(word);
            let start = span.start as usize + cursor + found.unwrap_or(0);
            if let Some(skipped) = found {
                let word_span = Span::new(span.file, start..start + length);
                traced.add(word, word_span, Origin::Written);
                cursor += skipped + length;
            } else {
                traced.add(word, Span::new(span.file, start..start), Origin::Computed);
            }
            rest = later;
        }
        traced
    }

    /// Traces a scalar of a YAML file. Anything else gives no text.
    pub fn of_scalar(store: &Store, node: &Node) -> TracedText {
        let mut span = node.span;
        let source = store.text(span);
        // YAML would read `1.10` as a number, and lose its last digit.
        if node.text().is_none() && node.scalar_text().is_some() && node.style == Style::Plain {
            return TracedText::written(store, span);
        }
        if source.starts_with(['|', '>']) {
            span.start += source.find('\n').unwrap_or(0) as u32;
        }
        TracedText::unquoted(store, &node.scalar_text().unwrap_or_default(), span)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Tells how much work it is to copy the text, in steps of about one statement.
    pub fn weight(&self) -> usize {
        1 + self.len() / 64 + self.parts.len() / 4
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Gives the text if no part of it is unknown.
    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(UNKNOWN_MARK)).then_some(&self.text)
    }

    /// Tells whether the text is one mark, and nothing else.
    pub fn is_mark(&self) -> bool {
        marks_in(&self.text).next() == Some(0..self.len())
    }

    pub fn marks(&self) -> impl Iterator<Item = &str> {
        marks_in(&self.text).map(|range| &self.text[range])
    }

    /// Gives the range of each part, with the span that it comes from.
    pub fn parts(&self) -> impl Iterator<Item = (Range<usize>, Span)> {
        (0..self.parts.len()).map(|index| (self.range_of(index), self.parts[index].span))
    }

    /// Marks the text as the value of a variable.
    pub fn shared(mut self) -> TracedText {
        for part in &mut self.parts {
            if part.origin == Origin::Written {
                part.origin = Origin::Shared;
            }
        }
        self
    }

    pub fn push(&mut self, other: &TracedText) {
        if self.len() + other.len() > MOST_BYTES
            || self.parts.len() + other.parts.len() > MOST_PARTS
        {
            let cause = self.span().or(other.span()).unwrap_or(Span::NOWHERE);
            *self = TracedText::computed(&mark_for(cause.start), cause);
            return;
        }
        for (index, part) in other.parts.iter().enumerate() {
            self.add(&other.text[other.range_of(index)], part.span, part.origin);
        }
    }

    /// Adds text that is written nowhere, such as a separator, at `cause`.
    pub fn push_str(&mut self, text: &str, cause: Span) {
        self.push(&TracedText::computed(text, cause));
    }

    pub fn join(texts: &[TracedText], separator: &str, cause: Span) -> TracedText {
        let mut joined = TracedText::default();
        for (index, text) in texts.iter().enumerate() {
            if index > 0 {
                joined.push_str(separator, cause);
            }
            joined.push(text);
        }
        joined
    }

    /// Gives no text for a range that is out of bounds or cuts a character.
    pub fn slice(&self, range: Range<usize>) -> TracedText {
        let mut slice = TracedText::default();
        if self.text.get(range.clone()).is_none_or(str::is_empty) {
            return slice;
        }
        for index in self.index_at(range.start)..=self.index_at(range.end - 1) {
            let whole = self.range_of(index);
            let kept = whole.start.max(range.start)..whole.end.min(range.end);
            let span = self.span_within(index, kept.clone());
            slice.add(&self.text[kept], span, self.parts[index].origin);
        }
        slice
    }

    /// Narrows the text to `inner`, which must be a slice of this very text.
    pub fn narrow(&self, inner: &str) -> TracedText {
        let start = inner.as_ptr().addr() - self.text.as_ptr().addr();
        self.slice(start..start + inner.len())
    }

    pub fn trim(&self) -> TracedText {
        self.narrow(self.text.trim())
    }

    pub fn split(&self, separator: &str) -> Vec<TracedText> {
        let pieces = self.text.split(separator);
        pieces.map(|piece| self.narrow(piece)).collect()
    }

    pub fn split_once(&self, separator: &str) -> Option<(TracedText, TracedText)> {
        let (before, after) = self.text.split_once(separator)?;
        Some((self.narrow(before), self.narrow(after)))
    }

    pub fn words(&self) -> Vec<TracedText> {
        let words = self.text.split_whitespace();
        words.map(|word| self.narrow(word)).collect()
    }

    /// Puts what `fill` gives in the place of each expression between `open` and `close`.
    pub fn fill_in(
        &self,
        [open, close]: [&str; 2],
        mut fill: impl FnMut(&TracedText, Span) -> TracedText,
    ) -> TracedText {
        let mut filled = TracedText::default();
        let mut rest = self.as_str();
        while let Some((before, opened)) = rest.split_once(open)
            && let Some((expression, after)) = opened.split_once(close)
        {
            filled.push(&self.narrow(before));
            let whole = self.narrow(&rest[before.len()..rest.len() - after.len()]);
            let span = whole.span().unwrap_or(Span::NOWHERE);
            filled.push(&fill(&self.narrow(expression.trim()), span));
            rest = after;
        }
        filled.push(&self.narrow(rest));
        filled
    }

    /// Tells where the text is written. Empty text has no place.
    pub fn span(&self) -> Option<Span> {
        Some(self.locate(0..self.len())?.0)
    }

    /// Tells where a range is written, and whether a fix may rewrite it there. A range that comes
    /// from several places is found at the first of them.
    pub fn locate(&self, range: Range<usize>) -> Option<(Span, bool)> {
        if self.is_empty() {
            return None;
        }
        let first = self.index_at(range.start);
        let last = self.index_at(range.end.saturating_sub(1).max(range.start));
        let mut span = self.span_within(first, range.clone());
        // Each level of a nested value asks for its whole range, so only a few parts are looked at.
        for index in (first + 1..=last).take(NEARBY_BYTES) {
            let next = self.span_within(index, range.clone());
            let gap = next.start.checked_sub(span.end);
            if next.file == span.file && gap.is_some_and(|gap| gap as usize <= NEARBY_BYTES) {
                span.end = next.end;
            }
        }
        let is_written = first == last && self.parts[first].origin == Origin::Written;
        Some((span, is_written))
    }

    fn add(&mut self, text: &str, span: Span, origin: Origin) {
        if text.is_empty() {
            return;
        }
        let start = self.len();
        self.text.push_str(text);
        match self.parts.last_mut() {
            Some(last)
                if origin != Origin::Computed
                    && last.origin == origin
                    && (last.span.file, last.span.end) == (span.file, span.start) =>
            {
                last.span.end = span.end;
            }
            _ => self.parts.push(Part {
                start,
                span,
                origin,
            }),
        }
    }

    fn index_at(&self, offset: usize) -> usize {
        self.parts.partition_point(|part| part.start <= offset) - 1
    }

    fn range_of(&self, index: usize) -> Range<usize> {
        let next = self.parts.get(index + 1);
        self.parts[index].start..next.map_or(self.len(), |part| part.start)
    }

    /// Gives the span of as much of `range` as lies in one part.
    fn span_within(&self, index: usize, range: Range<usize>) -> Span {
        let Part { span, origin, .. } = self.parts[index];
        if origin == Origin::Computed {
            return span;
        }
        let whole = self.range_of(index);
        let in_file = |offset: usize| {
            span.start as usize + offset.clamp(whole.start, whole.end) - whole.start
        };
        Span::new(span.file, in_file(range.start)..in_file(range.end))
    }
}
