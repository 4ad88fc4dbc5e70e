//! Parses template text into a syntax tree with the `gotmpl` crate, and works around the places
//! where that crate differs from Go.

use std::panic::catch_unwind;

use gotmpl::TemplateError;
use gotmpl::parse::{DefineNode, ListNode, Node, Parser};

use crate::source::Span;

/// `gotmpl` accepts a block that lacks its `end`, and silently stops at an `end` too many. To catch
/// both, this action is appended to the text, and must come back as the last top-level node.
const END_MARK: &str = "{{0}}";
/// The most `else if` branches in one template. `gotmpl` recurses for each, with no limit of its
/// own.
const MOST_ELSES: usize = 1000;

pub struct Parsed {
    pub body: ListNode,
    pub definitions: Vec<DefineNode>,
}

impl Parsed {
    /// Parses the text. An error holds the byte offset of the mistake, and a message.
    pub fn new(text: &str) -> Result<Parsed, (usize, String)> {
        let is_chained =
            |&(at, _): &(usize, &str)| text[at + 4..].trim_start().starts_with(['i', 'w']);
        if let Some((at, _)) = text
            .match_indices("else")
            .filter(is_chained)
            .nth(MOST_ELSES)
        {
            return Err((
                at,
                "the template has more than 1,000 `else if` branches".into(),
            ));
        }
        let marked = without_trimming_comments(text) + END_MARK;
        let last_action = text.rfind("{{").unwrap_or(0);
        let parsed = catch_unwind(|| Parser::new(&marked, "{{", "}}")?.parse());
        let (mut body, definitions) = match parsed {
            Ok(Ok(parsed)) => parsed,
            Ok(Err(
                TemplateError::Parse {
                    line, col, message, ..
                }
                | TemplateError::Lex {
                    line, col, message, ..
                },
            )) => {
                let start: usize = text
                    .split_inclusive('\n')
                    .take(line.saturating_sub(1))
                    .map(str::len)
                    .sum();
                let column = text[start..].char_indices().nth(col.saturating_sub(1));
                return Err((column.map_or(last_action, |(at, _)| start + at), message));
            }
            Ok(Err(error)) => return Err((0, error.to_string())),
            Err(_) => return Err((last_action, "the action is not closed".into())),
        };
        match body.nodes.pop() {
            Some(Node::Action(mark)) if mark.pos.offset >= text.len() => {
                Ok(Parsed { body, definitions })
            }
            Some(Node::If(open) | Node::Range(open) | Node::With(open)) => Err((
                open.pos.offset,
                "the `end` actions do not match the blocks from here on".into(),
            )),
            _ => Err((
                last_action,
                "the `end` actions do not match the blocks".into(),
            )),
        }
    }
}

/// Works around `gotmpl` letting `{{- /* */}}` trim the space on its right too. Each such comment
/// is replaced by `""`, padded to the same length so that offsets stay valid.
fn without_trimming_comments(text: &str) -> String {
    let mut result = String::with_capacity(text.len() + END_MARK.len());
    let mut from = 0;
    while let Some(open) = text[from..].find("{{").map(|at| from + at + 2) {
        let rest = &text[open..];
        let body = rest.strip_prefix('-').unwrap_or(rest).trim_start();
        let start = text.len() - body.len();
        let end = body
            .strip_prefix("/*")
            .and_then(|comment| comment.find("*/"))
            .map_or(open, |at| start + at + 4);
        if end > open
            && rest.starts_with('-')
            && text[end..]
                .strip_prefix("}}")
                .is_some_and(|after| after.starts_with(char::is_whitespace))
        {
            result += &text[from..start];
            result += "\"\"";
            result.extend(
                text[start + 2..end]
                    .bytes()
                    .map(|byte| if byte == b'\n' { '\n' } else { ' ' }),
            );
        } else {
            result += &text[from..end];
        }
        from = end;
    }
    result + &text[from..]
}

/// Widens a position inside an action to the action, from its `{{` to its `}}`.
pub fn action_span(text: &str, inside: Span) -> Span {
    let at = text.floor_char_boundary(inside.start as usize);
    let start = text[..text.ceil_char_boundary(at + 2)]
        .rfind("{{")
        .unwrap_or(at);
    let mut quote = None;
    let mut is_escaped = false;
    let bytes = text.as_bytes();
    let close = (start..bytes.len()).find(|&index| {
        match (quote, bytes[index]) {
            _ if is_escaped => is_escaped = false,
            (Some(b'"'), b'\\') => is_escaped = true,
            (Some(open), byte) if byte == open => quote = None,
            (None, byte @ (b'"' | b'`')) => quote = Some(byte),
            _ => {}
        }
        quote.is_none() && bytes[index..].starts_with(b"}}")
    });
    Span::new(
        inside.file,
        start..close.map_or(text.ceil_char_boundary(start + 2), |close| close + 2),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_must_match_their_ends() {
        for text in [
            "",
            "a {{- if 1 }}b{{ else if 2 }}c{{ end -}} ",
            "{{ define \"a\" }}b{{ end }}",
        ] {
            assert!(Parsed::new(text).is_ok(), "{text}");
        }
        for text in [
            "{{ if 1 }}a",
            "a{{ end }}b",
            "{{ 1 }}{{ else }}",
            "{{ define \"a\" }}",
            "{{ 1",
            "é{{ ) }}",
        ] {
            assert!(Parsed::new(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_action_ends_outside_its_strings() {
        let text = "é: {{ printf \"}}\" | quote }} {{ b }}";
        let span = action_span(text, Span::new(Default::default(), 7..7));
        assert_eq!(&text[span.range()], "{{ printf \"}}\" | quote }}");
    }
}
