//! Defines strings that know where each of their parts came from, so that rendered YAML can be
//! traced back to a template or a values file.

use std::ops::Range;

use smallvec::SmallVec;

use super::failure::Outcome;
use super::heap::Heap;
pub use super::unknown::UNKNOWN_MARK;
use super::unknown::UnknownInput;
use crate::source::Span;
use crate::yaml::Style;

/// Where a value is written: in a values file, or in template output that `fromYaml` read.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub value: Span,
    pub key: Span,
    pub style: Style,
    /// The keys that lead to the value from the top of the release's values. This is set only while
    /// exploring, which is the search for the values that switch on an autoscaler.
    pub path: Option<&'a [&'a str]>,
    /// What the value was compared with. This is set only while exploring, on the result of a
    /// comparison.
    pub compared_with: Option<&'a str>,
}

impl Origin<'_> {
    pub const NOWHERE: Origin<'static> = Origin {
        value: Span::NOWHERE,
        key: Span::NOWHERE,
        style: Style::Derived,
        path: None,
        compared_with: None,
    };
}

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub str: &'a str,
    pub source: &'a Source<'a>,
    /// Some part is unknown, so nothing may be computed from the whole.
    pub has_unknown: bool,
}

/// Where a string came from. Sources form a tree, so that passing a string on costs the same
/// however many parts it has.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Template text, which starts at this span.
    Literal(Span),
    /// A value as an action prints it.
    Value(&'a Origin<'a>),
    /// A value as `toYaml` or `toJson` writes it, with the quotes that it needs.
    Encoded(&'a Origin<'a>),
    Key(&'a Origin<'a>),
    /// The result of a function, with a value that went into it.
    Computed(Option<&'a Origin<'a>>),
    /// Indentation, quotes or punctuation that a function added.
    Syntax,
    Unknown,
    /// The output of the action that has this span.
    Action(Span, &'a Source<'a>),
    /// Output under a condition that is unknown. The flag says that the other branch has output
    /// too.
    Guarded(&'a Source<'a>, bool),
    /// A part of another string, from this offset on.
    Part(&'a Source<'a>, u32),
    /// Several strings joined together. Each part comes with the offset at which it starts.
    Joined(&'a [(u32, Source<'a>)]),
}

/// One stretch of a string that has a single source.
pub struct Leaf<'s, 'a> {
    /// The source of the stretch. For template text, the span is narrowed to the stretch.
    pub source: Source<'a>,
    /// The actions that the stretch came through, the outermost first.
    pub actions: &'s [Span],
    /// This is `Some` if the stretch was written under an unknown condition, and then holds the
    /// flag of [`Source::Guarded`].
    pub guard: Option<bool>,
    /// Where the stretch lies, counted from the start of the range that is visited.
    pub range: Range<usize>,
}

impl<'a> Text<'a> {
    pub fn computed(str: &'a str) -> Text<'a> {
        Text {
            str,
            source: &Source::Computed(None),
            has_unknown: false,
        }
    }

    /// Makes the placeholder for unknown text. Equal `inputs` give equal text, so that two uses of
    /// one unknown name still match.
    pub fn unknown(heap: &'a Heap, inputs: impl UnknownInput) -> Text<'a> {
        let str = heap.arena.alloc_str(&heap.unknown_names.name(inputs));
        Text {
            str,
            source: &Source::Unknown,
            has_unknown: true,
        }
    }

    /// Narrows the text to `part`, which must be a slice of this very string.
    pub fn part(self, heap: &'a Heap, part: &'a str) -> Text<'a> {
        let offset = (part.as_ptr().addr() - self.str.as_ptr().addr()) as u32;
        Text {
            str: part,
            source: if offset == 0 {
                self.source
            } else {
                heap.keep(Source::Part(self.source, offset))
            },
            ..self
        }
    }

    /// Tells whether the text is not empty. Gives `None` if that depends on its unknown parts.
    pub fn is_filled(&self) -> Option<bool> {
        if !self.has_unknown {
            return Some(!self.str.is_empty());
        }
        let mut has_known_word = false;
        self.visit_within(
            0..self.str.len(),
            MOST_VISITS_FOR_TRUTH,
            Source::Unknown,
            &mut |leaf| {
                let is_known = leaf.guard.is_none() && !matches!(leaf.source, Source::Unknown);
                // Spaces and punctuation prove nothing, since the real text may have been trimmed of
                // them.
                let is_word = |part: &str| {
                    let start = &part[..part.floor_char_boundary(64)];
                    start.contains(char::is_alphanumeric) && !start.contains(UNKNOWN_MARK)
                };
                has_known_word |= is_known && self.str.get(leaf.range).is_some_and(is_word);
            },
        );
        has_known_word.then_some(true)
    }

    /// Calls `visitor` on each leaf that overlaps `range`, in order.
    pub fn visit(&self, range: Range<usize>, visitor: &mut impl FnMut(Leaf<'_, 'a>)) {
        self.visit_within(range, MOST_VISITS, Source::Computed(None), visitor);
    }

    /// Visits the leaves in at most `budget` steps, after which the source counts as `unreached`.
    fn visit_within(
        &self,
        range: Range<usize>,
        mut budget: usize,
        unreached: Source<'a>,
        visitor: &mut impl FnMut(Leaf<'_, 'a>),
    ) {
        // A loop can nest a string in itself without limit, so the walk keeps its own stack. Most
        // ranges lie in one leaf, and put nothing on it.
        let mut pending = Vec::new();
        let mut actions = Actions::new();
        let mut stretch = Stretch {
            source: self.source,
            range,
            position: 0,
            depth: 0,
            guard: None,
        };
        loop {
            budget = budget.saturating_sub(1);
            let source = match *stretch.source {
                _ if budget == 0 => Some(unreached),
                Source::Action(at, inner) => {
                    actions.push(at);
                    stretch.source = inner;
                    stretch.depth += 1;
                    continue;
                }
                Source::Guarded(inner, has_other) => {
                    stretch.source = inner;
                    stretch.guard = stretch.guard.max(Some(has_other));
                    continue;
                }
                Source::Part(inner, offset) => {
                    stretch.source = inner;
                    stretch.range.start += offset as usize;
                    stretch.range.end += offset as usize;
                    continue;
                }
                Source::Joined(parts) => {
                    if let Some(first) = stretch.split(parts, budget, &mut pending) {
                        stretch = first;
                        continue;
                    }
                    None
                }
                _ => Some(stretch.leaf_source()),
            };
            if let Some(source) = source {
                visitor(Leaf {
                    source,
                    actions: &actions,
                    guard: stretch.guard,
                    range: stretch.position..stretch.position + stretch.range.len(),
                });
            }
            let Some(next) = pending.pop() else { return };
            stretch = next;
            actions.truncate(stretch.depth);
        }
    }
}

/// The actions that some text came through, the outermost first.
pub type Actions = SmallVec<[Span; 4]>;

/// A range of one source, on the way from a text down to its leaves.
struct Stretch<'a> {
    source: &'a Source<'a>,
    range: Range<usize>,
    /// Where the stretch starts, counted from the start of the range that is visited.
    position: usize,
    /// How many actions it came through.
    depth: usize,
    guard: Option<bool>,
}

impl<'a> Stretch<'a> {
    /// Divides the stretch among the parts that it overlaps. Gives the first piece, and puts at
    /// most `budget` later ones on the stack.
    fn split(
        &self,
        parts: &'a [(u32, Source<'a>)],
        budget: usize,
        pending: &mut Vec<Stretch<'a>>,
    ) -> Option<Stretch<'a>> {
        let range = &self.range;
        let first = parts
            .partition_point(|(start, _)| *start as usize <= range.start)
            .saturating_sub(1);
        let count = parts[first..]
            .iter()
            // The last part that is taken stands for all the rest.
            .take(budget + 1)
            .take_while(|(start, _)| (*start as usize) < range.end)
            .count();
        let mut end = range.end;
        let mut piece = None;
        for (start, source) in parts[first..first + count].iter().rev() {
            let start = *start as usize;
            let from = range.start.max(start);
            pending.extend(piece.replace(Stretch {
                source,
                range: from - start..end - start,
                position: self.position + from - range.start,
                ..*self
            }));
            end = from;
        }
        piece
    }

    /// Gives the source as a [`Leaf`] holds it.
    fn leaf_source(&self) -> Source<'a> {
        match *self.source {
            Source::Literal(at) => {
                let start = at.start as usize;
                Source::Literal(Span::new(
                    at.file,
                    start + self.range.start..start + self.range.end,
                ))
            }
            Source::Value(origin) | Source::Encoded(origin) | Source::Computed(Some(origin))
                if origin.value.is_nowhere() =>
            {
                Source::Computed(None)
            }
            Source::Key(origin) if origin.key.is_nowhere() => Source::Computed(None),
            leaf => leaf,
        }
    }
}

/// Past this many steps for one range, the rest of it counts as computed.
const MOST_VISITS: usize = 10_000;
/// A condition counts as one step of its template, so it may look only at the start of a text.
const MOST_VISITS_FOR_TRUTH: usize = 64;

pub struct TextBuilder<'a> {
    heap: &'a Heap,
    text: String,
    parts: Vec<(u32, Source<'a>)>,
    has_unknown: bool,
}

impl<'a> TextBuilder<'a> {
    pub fn new(heap: &'a Heap) -> Self {
        TextBuilder {
            heap,
            text: String::with_capacity(128),
            parts: Vec::with_capacity(8),
            has_unknown: false,
        }
    }

    pub fn push_from(&mut self, text: &str, source: Source<'a>) -> Outcome<()> {
        if !text.is_empty() {
            self.heap.spend_bytes(text.len() + size_of::<Source>())?;
            self.parts.push((self.text.len() as u32, source));
            self.text.push_str(text);
            self.has_unknown |= matches!(source, Source::Unknown);
        }
        Ok(())
    }

    pub fn push(&mut self, text: Text<'a>) -> Outcome<()> {
        self.has_unknown |= text.has_unknown;
        self.push_from(text.str, *text.source)
    }

    pub fn push_syntax(&mut self, text: &str) -> Outcome<()> {
        self.push_from(text, Source::Syntax)
    }

    /// Gives the finished text. This cannot exceed the memory limit, since the bytes were counted
    /// as they were pushed.
    pub fn finish(self) -> Text<'a> {
        let source = match self.parts[..] {
            [(_, only)] => only,
            _ => Source::Joined(self.heap.arena.alloc_slice_copy(&self.parts)),
        };
        Text {
            str: self.heap.arena.alloc_str(&self.text),
            source: self.heap.keep(source),
            has_unknown: self.has_unknown,
        }
    }
}
