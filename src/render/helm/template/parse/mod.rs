//! Parses template text into a syntax tree, by Go's rules.
//!
//! The `lexer` reads one action at a time, `grammar` checks it, and the `builder` adds it to the
//! tree.

mod builder;
mod constants;
mod error;
mod grammar;
mod lexer;
pub mod tree;

use builder::TreeBuilder;
use grammar::Checker;
use lexer::{Delimiters, SPACES, read_action};
use rustc_hash::FxHashSet;

pub use error::SyntaxError;
pub use tree::Parsed;

use crate::source::Span;

impl Parsed {
    pub fn new(text: &str) -> Result<Parsed, SyntaxError> {
        let mut checker = Checker::default();
        let mut builder = TreeBuilder::default();
        let opening = memchr::memmem::Finder::new("{{");
        let mut tokens = Vec::new();
        let mut previous = Delimiters::default();
        loop {
            let mut rest = &text[previous.end..];
            if previous.trims_after {
                rest = rest.trim_start_matches(SPACES);
            }
            let offset = text.len() - rest.len();
            let Some(length) = opening.find(rest.as_bytes()) else {
                builder.add_text(offset, rest);
                break;
            };
            let start = offset + length;
            let at_action = |why: String| SyntaxError::new(start, why);
            tokens.clear();
            let action = read_action(text, start, &mut tokens).map_err(at_action)?;
            let mut literal = &rest[..length];
            if action.trims_before {
                literal = literal.trim_end_matches(SPACES);
            }
            builder.add_text(offset, literal);
            if !action.is_comment {
                checker.check(start, &tokens)?;
                builder
                    .add_action(start..action.end, &tokens)
                    .map_err(at_action)?;
            }
            previous = action;
        }
        checker.finish()?;
        let parsed = builder.finish();
        let mut names = FxHashSet::default();
        for helper in &parsed.definitions {
            if !helper.body.is_blank() && !names.insert(helper.name.clone()) {
                let message = format!("`{}` is defined twice in this file", helper.name);
                return Err(SyntaxError::new(helper.offset, message));
            }
        }
        Ok(parsed)
    }
}

/// Widens a position inside an action to the action, from its `{{` to its `}}`. An action that is
/// not closed is taken to end with its first line.
pub fn action_span(text: &str, inside: Span) -> Span {
    let at = text.floor_char_boundary(inside.start as usize);
    let start = text[..text.ceil_char_boundary(at + 2)]
        .rfind("{{")
        .unwrap_or(at);
    let rest = &text[start..];
    let first_line = || rest.lines().next().unwrap_or_default().len();
    let length = lexer::action_length(rest.as_bytes()).unwrap_or_else(first_line);
    Span::new(inside.file, start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_ends_outside_its_strings() {
        let text = "é: {{ printf \"}}\" | quote }} {{ b }}";
        let span = action_span(text, Span::new(Default::default(), 7..7));
        assert_eq!(&text[span.range()], "{{ printf \"}}\" | quote }}");
    }
}
