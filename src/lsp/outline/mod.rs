//! Reads a document that is half typed, or is a Helm template, by its indentation and its brackets.
//!
//! Unlike the YAML parser, this reader never fails. Every scalar is a string, and a word without
//! its colon is a key without a value.

mod lines;
mod scanner;

use std::ops::Range;

use crate::source::{FileId, Span};
use crate::yaml::Node;
use scanner::{CURSOR_MARK, Scanner};

pub use lines::{block_at, column_of, lines_of};

/// Reads the document that contains `offset`. With `is_typing`, an empty word starts at the offset
/// if no word is there.
pub fn read(file: FileId, text: &str, offset: usize, is_typing: bool) -> Node {
    let document = document_around(text, offset);
    let mut marked = text[document.clone()].replace(CURSOR_MARK, " ");
    let mark = (is_typing && document.start <= offset).then(|| offset - document.start);
    if let Some(at) = mark {
        marked.insert(at, CURSOR_MARK);
    }
    let mut scanner = Scanner::for_document(file, &marked, document.start, mark);
    Node {
        span: Span::new(file, document),
        ..scanner.document()
    }
}

/// Finds the value that is written after a key, without reading the rest of the text.
pub fn value_after(text: &str, key: Span) -> Option<Span> {
    let mut scanner = Scanner::after_key(text, key);
    if !scanner.take_colon() {
        return None;
    }
    scanner.skip_spaces();
    Some(scanner.scalar(true)?.span)
}

/// Gives the text between the `---` separators on either side of `offset`.
fn document_around(text: &str, offset: usize) -> Range<usize> {
    let is_separator = |&at: &usize| {
        (at == 0 || text[..at].ends_with(['\n', '\r']))
            && text[at + 3..]
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
    };
    let before = memchr::memmem::rfind_iter(&text.as_bytes()[..offset], "---").find(is_separator);
    let mut after =
        memchr::memmem::find_iter(&text.as_bytes()[offset..], "---").map(|at| offset + at);
    before.map_or(0, |at| at + 3)..after.find(is_separator).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn outline(text: &str) -> serde_json::Value {
        read(FileId::default(), text, text.len(), false).to_json()
    }

    #[test]
    fn whole_documents_give_what_the_parser_gives() {
        for text in [
            "a: b # c\nd:\n- e\n- f: 'g: h'\n  i: [j, {k: \"l\"}]\n-\n  m: p#q\nr:\n    - - s\n",
            "skipped: x\n---\na: &anchor\n  b: {c: d,\n    e: f}\n\n# g: h\n  i: http://j:80/k\r\nl:\r\n  m: p",
            "{\n\"a\": {\"b\":\"c\", \"d\": [\n\"e\"]},\n\"f\": \"g\"\n}",
        ] {
            let last = text.rsplit("---").next().unwrap();
            assert_eq!(outline(text), crate::yaml::node(last).to_json(), "{text}");
        }
    }

    #[test]
    fn open_brackets_actions_and_block_scalars_end_with_their_blocks() {
        let text = "a: {b: [c\n{{- if .d }}\ne: {{ f \"g: #\" }}-h\n{{- /* i:\nj: */}}\nk: |\n  l: m\n\n  p: q\nr: \"s\nt: u";
        assert_eq!(
            outline(text),
            json!({"a": {"b": ["c"]}, "e": "{{ f \"g: #\" }}-h", "r": "s", "t": "u"})
        );
    }

    #[test]
    fn deep_nesting_ends() {
        for piece in ["[", "- ", "{a: "] {
            assert!(
                outline(&piece.repeat(100_000))
                    .to_string()
                    .matches(['[', '{'])
                    .count()
                    > 100
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn every_span_lies_in_the_text(text in r#"([-:#|&\[\]{}"'\\, é\n\r\x00a]|\{\{|\}\}|---|: |- ){0,24}"#, at: usize) {
            let offset = text.floor_char_boundary(at % (text.len() + 1));
            read(FileId::default(), &text, offset, true).visit(&mut Vec::new(), &mut |node, _| {
                assert!(text.get(node.span.range()).and(text.get(node.key_span.range())).is_some(), "{node:?}");
            });
        }
    }
}
