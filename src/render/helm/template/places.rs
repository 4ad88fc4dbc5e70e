//! Traces a stretch of a template's output back to the template text or the value that made it.

use std::ops::Range;

use super::origins::ValueOrigin;
use super::text::{Actions, Source, Text};
use crate::source::Span;
use crate::yaml::Style;

/// Where a stretch of output came from.
#[derive(Default)]
pub struct Place {
    pub span: Span,
    /// The style of the text at `span`, if that text is the value and not only its cause.
    pub style: Option<Style>,
    pub is_literal: bool,
    pub second: Option<ValueOrigin>,
    pub actions: Actions,
    pub is_unknown: bool,
    /// This is `Some` if the stretch starts under an unknown condition. It holds true if the other
    /// branch has output too.
    pub guard: Option<bool>,
}

/// Looks up where parts of one template's output came from.
pub struct PlaceFinder<'a> {
    pub output: Text<'a>,
    /// The span to use for text that has no place of its own.
    pub fallback: Span,
}

impl PlaceFinder<'_> {
    /// Finds where a key came from. A key belongs to the innermost template that writes it.
    pub fn key_place(&self, key: Span) -> Place {
        self.place_of(key.range(), None)
    }

    pub fn place(&self, range: Range<usize>, key_actions: &[Span]) -> Place {
        self.place_of(range, Some(key_actions))
    }

    /// Finds where a stretch of output came from. A value belongs to the template that writes its
    /// key, so a name that a helper gives points at the `include`.
    fn place_of(&self, range: Range<usize>, key_actions: Option<&[Span]>) -> Place {
        let mut place = Place {
            span: self.fallback,
            ..Place::default()
        };
        // These are the first and the last leaf that count. The last is `None` if only one does.
        let mut ends: [Option<(Source, Actions)>; 2] = [None, None];
        let mut input = None;
        self.output.visit(range.clone(), &mut |leaf| {
            place.is_unknown |= leaf.guard.is_some() || matches!(leaf.source, Source::Unknown);
            if leaf.range.start == 0 {
                place.guard = leaf.guard;
            }
            let text = self
                .output
                .str
                .get(range.start + leaf.range.start..range.start + leaf.range.end)
                .unwrap_or_default();
            let is_syntax = matches!(leaf.source, Source::Syntax)
                || text
                    .bytes()
                    .all(|byte| matches!(byte, b'"' | b'\'' | b' ' | b'\n'));
            if let Source::Value(origin)
            | Source::Encoded(origin)
            | Source::Computed(Some(origin)) = leaf.source
            {
                input = input.or(Some(origin.value));
            }
            if !is_syntax
                || leaf.range.len() == range.len()
                || (leaf.range.end == range.len() && ends[0].is_none())
            {
                ends[usize::from(ends[0].is_some())] =
                    Some((leaf.source, Actions::from_slice(leaf.actions)));
            }
        });
        let [Some((first, actions)), last] = ends else {
            return place;
        };
        let shared = |other: &[Span]| {
            actions
                .iter()
                .zip(other)
                .take_while(|(left, right)| left == right)
                .count()
        };
        let depth = key_actions.map_or(actions.len(), shared).min(
            last.as_ref()
                .map_or(usize::MAX, |(_, last_actions)| shared(last_actions)),
        );
        let at_depth = |source: Source, actions: &[Span]| match (actions.get(depth), source) {
            (None, Source::Literal(span)) => span,
            (action, _) => *action.or(actions.last()).unwrap_or(&self.fallback),
        };
        place.span = at_depth(first, &actions);
        let action = place.span;
        match (first, last) {
            (Source::Value(origin) | Source::Encoded(origin), None) => {
                place.span = origin.value;
                place.style = Some(origin.style);
                place.second = Some(ValueOrigin::RenderedAt {
                    action,
                    is_bare: matches!(first, Source::Value(_)),
                    identity: std::ptr::from_ref(origin).addr(),
                });
            }
            (Source::Key(origin), None) => {
                place.span = origin.key;
                place.second = Some(ValueOrigin::RenderedAt {
                    action,
                    is_bare: false,
                    identity: std::ptr::from_ref(origin).addr(),
                });
            }
            (Source::Literal(_), None) if depth == actions.len() => place.is_literal = true,
            (Source::Literal(span), None) => place.second = Some(ValueOrigin::MadeFrom(span)),
            (_, last) => {
                let end = last.map(|(source, actions)| at_depth(source, &actions));
                let is_close = |end: &Span| {
                    end.file == action.file
                        && (action.end..action.end + LONGEST_LABEL).contains(&end.end)
                };
                place.span.end = end.filter(is_close).map_or(action.end, |end| end.end);
                place.second = input.map(ValueOrigin::MadeFrom);
            }
        }
        Place { actions, ..place }
    }
}

/// A value from several actions gets one label for all of them if they are this close, in bytes.
const LONGEST_LABEL: u32 = 200;
