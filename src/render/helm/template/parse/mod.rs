//! Parses template text into a syntax tree with the `gotmpl` crate.
//!
//! That crate takes much that Go refuses, and misreads a little that Go takes. So `grammar` first
//! checks the text by Go's rules, and `workarounds` makes up for the rest.

mod constants;
mod error;
mod grammar;
mod lexer;
mod workarounds;

use gotmpl::parse::{DefineNode, ListNode, Parser};
use rustc_hash::FxHashSet;

pub use error::SyntaxError;
pub use lexer::SPACES;
pub use workarounds::UNKNOWN_CONSTANT;

use crate::source::Span;

pub struct Parsed {
    pub body: ListNode,
    pub definitions: Vec<DefineNode>,
}

impl Parsed {
    pub fn new(text: &str) -> Result<Parsed, SyntaxError> {
        let workarounds = grammar::check(text)?;
        // The text is sound by Go's rules, so an error here is no fault of the template.
        let (mut body, mut definitions) = Parser::new(&workarounds.adapted, "{{", "}}")
            .and_then(Parser::parse)
            .map_err(|error| SyntaxError::limit(0, &error.to_string()))?;
        workarounds.restore(&mut body);
        let mut names = FxHashSet::default();
        for helper in &mut definitions {
            workarounds.restore(&mut helper.body);
            if !helper.body.is_empty_tree() && !names.insert(helper.name.clone()) {
                let message = format!("`{}` is defined twice in this file", helper.name);
                return Err(SyntaxError::new(helper.pos.offset, message));
            }
        }
        Ok(Parsed { body, definitions })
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
