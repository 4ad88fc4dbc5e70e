//! Reads a document that is half typed, or is a Helm template, by its indentation and its brackets.
//!
//! It never fails. Every scalar is a string, and a word without its colon is a key without a value.

use std::ops::Range;

use crate::source::{FileId, Span};
use crate::yaml::{Node, Style, Value};

/// Stands at the cursor, so that a place where nothing is typed yet has a word too.
const MARK: char = '\0';
const MOST_LEVELS: usize = 128;

/// The document around `offset`. With `is_typing`, a word starts at the offset if none is there.
pub fn read(file: FileId, text: &str, offset: usize, is_typing: bool) -> Node {
    let document = document_around(text, offset);
    let mut marked = text[document.clone()].replace(MARK, " ");
    let mark = (is_typing && document.start <= offset).then(|| offset - document.start);
    mark.into_iter().for_each(|at| marked.insert(at, MARK));
    let mut scanner = Scanner {
        file,
        text: &marked,
        at: 0,
        start: document.start,
        mark,
        open: Vec::new(),
    };
    Node {
        span: Span::new(file, document),
        ..scanner.document()
    }
}

/// The value that is written after a key. Only that much of the text is read.
pub fn value_after(text: &str, key: Span) -> Option<Span> {
    let mut scanner = Scanner {
        file: key.file,
        text,
        at: key.range().end,
        start: 0,
        mark: None,
        open: Vec::new(),
    };
    scanner.take_colon().then(|| scanner.skip_spaces())?;
    Some(scanner.scalar(true)?.span)
}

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

struct Scanner<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    /// Where the document starts in its file.
    start: usize,
    mark: Option<usize>,
    /// The entries and items that later lines may add to, outermost first.
    open: Vec<Open>,
}

struct Open {
    /// Of the key or the dash. The root has none.
    column: Option<usize>,
    is_item: bool,
    node: Node,
    children: Vec<Node>,
    has_keys: bool,
}

impl Scanner<'_> {
    fn document(&mut self) -> Node {
        self.push(None, false, Node::default());
        while self.at < self.text.len() {
            let line_start = self.at;
            self.line(line_start);
            self.at = (self.line_end() + 1).min(self.text.len());
        }
        self.close_while(|_| true);
        self.open.pop().map(finish).unwrap_or_default()
    }

    fn line(&mut self, line_start: usize) {
        self.skip_spaces();
        let mut is_after_dash = false;
        while self.rest().starts_with('-')
            && self.is_blank_at(self.at + 1)
            && self.open.len() < MOST_LEVELS
        {
            let column = Some(self.at - line_start);
            self.close_while(|it| it.column > column || (it.column == column && it.is_item));
            let dash = self.span(self.at..self.at + 1);
            self.push(
                column,
                true,
                Node {
                    key_span: dash,
                    span: dash,
                    ..Node::default()
                },
            );
            (self.at, is_after_dash) = (self.at + 1, true);
            self.skip_spaces();
        }
        if self.rest().starts_with("{{") && !is_after_dash {
            return self.skip_action();
        }
        let column = self.at - line_start;
        let Some(first) = self.value(column.saturating_sub(2), false) else {
            return;
        };
        let has_colon = !first.is_collection() && self.take_colon();
        if !has_colon && (is_after_dash || (first.is_collection() && self.open.len() == 1)) {
            return self.assign(first);
        }
        self.close_while(|it| it.column >= Some(column));
        if first.is_collection() {
            return self.assign(first);
        }
        if self.open.len() >= MOST_LEVELS {
            return;
        }
        let entry = entry_of(&first);
        // A kustomization's inline patch is a document of its own.
        let is_patch = entry.key == "patch";
        self.push(Some(column), false, entry);
        self.skip_spaces();
        if has_colon && self.rest().starts_with(['|', '>']) {
            while !is_patch && self.next_indentation().is_some_and(|it| it > column) {
                self.at = self.line_end() + 1;
            }
        } else if let Some(value) = has_colon.then(|| self.value(column, false)).flatten() {
            self.assign(value);
        }
    }

    /// A scalar, or a collection in brackets whose lines are indented past `column`.
    fn value(&mut self, column: usize, is_in_flow: bool) -> Option<Node> {
        while self.rest().starts_with(['&', '!']) {
            self.at += self
                .rest()
                .find(char::is_whitespace)
                .unwrap_or(self.rest().len());
            self.skip_spaces();
        }
        if self.rest().starts_with(['{', '[']) && !self.rest().starts_with("{{") {
            let is_whole_document = self.open.len() == 1;
            return Some(self.flow((!is_whole_document).then_some(column), 0));
        }
        self.scalar(is_in_flow)
    }

    fn flow(&mut self, column: Option<usize>, depth: usize) -> Node {
        let (start, is_map) = (self.at, self.rest().starts_with('{'));
        let mut children: Vec<Node> = Vec::new();
        let mut awaits_value = false;
        self.at += 1;
        loop {
            self.skip_spaces();
            let Some(next) = self.rest().chars().next() else {
                break;
            };
            let mut word = match next {
                // A bracket that is still open ends where its block does.
                '\n' | '\r' | '#'
                    if self.next_indentation().is_none_or(|it| Some(it) <= column) =>
                {
                    break;
                }
                '\n' | '\r' | '#' => {
                    self.at = self.line_end() + 1;
                    continue;
                }
                '}' | ']' => {
                    self.at += 1;
                    break;
                }
                '{' | '[' if !self.rest().starts_with("{{") && depth < MOST_LEVELS => {
                    self.flow(column, depth + 1)
                }
                _ => match self.scalar(true) {
                    Some(word) => word,
                    None => {
                        (self.at, awaits_value) = (self.at + next.len_utf8(), false);
                        continue;
                    }
                },
            };
            let has_colon = !word.is_collection() && self.take_colon();
            match children.last_mut() {
                Some(entry) if awaits_value && !has_colon => {
                    (entry.value, entry.span, entry.style) = (word.value, word.span, word.style)
                }
                _ if is_map => children.push(entry_of(&word)),
                _ => {
                    word.key_span = word.span;
                    children.push(word);
                }
            }
            awaits_value = has_colon;
        }
        let value = if is_map {
            Value::Map(children.into())
        } else {
            Value::List(children.into())
        };
        Node {
            value,
            span: self.span(start..self.at),
            style: Style::Delimited,
            ..Node::default()
        }
    }

    fn scalar(&mut self, is_in_flow: bool) -> Option<Node> {
        let start = self.at;
        let quote = self
            .rest()
            .chars()
            .next()
            .filter(|it| matches!(it, '"' | '\''));
        self.at += usize::from(quote.is_some());
        let (mut end, mut is_closed) = (self.at, false);
        while let Some(next) = self
            .rest()
            .chars()
            .next()
            .filter(|it| !matches!(it, '\n' | '\r'))
        {
            let is_comment = next == '#' && (self.at == start || self.at > end);
            let ends_plain = is_comment
                || (next == ':' && self.is_blank_at(self.at + 1))
                || (is_in_flow && matches!(next, ',' | '[' | ']' | '{' | '}'));
            if self.rest().starts_with("{{") {
                self.skip_action();
            } else if quote.is_none() && ends_plain {
                break;
            } else {
                let is_escape = quote == Some('"')
                    && ["\\\"", "\\\\"]
                        .iter()
                        .any(|it| self.rest().starts_with(it));
                self.at += next.len_utf8() + usize::from(is_escape);
                is_closed = Some(next) == quote;
            }
            end = if matches!(next, ' ' | '\t') {
                end
            } else {
                self.at
            };
            if is_closed {
                break;
            }
        }
        // An open quote would take the rest of the line with it.
        if let Some(mark) = self
            .mark
            .filter(|it| quote.is_some() && !is_closed && (start..end).contains(it))
        {
            (end, self.at) = (mark + 1, mark + 1);
        }
        let inner = &self.text[start + usize::from(quote.is_some())..end - usize::from(is_closed)];
        let (value, span) = (
            Value::Str(inner.replace(MARK, "").into()),
            self.span(start..end),
        );
        let style = if quote.is_some() {
            Style::Delimited
        } else {
            Style::Plain
        };
        (end > start).then(|| Node {
            value,
            span,
            style,
            ..Node::default()
        })
    }

    /// An action that is still open ends at the next one, or else with its line.
    fn skip_action(&mut self) {
        let inside = &self.rest()[2..];
        let inside = &inside[..inside.find("{{").unwrap_or(inside.len())];
        let on_this_line = || inside.find(['\n', '\r']).unwrap_or(inside.len());
        self.at += 2 + inside.find("}}").map_or_else(on_this_line, |at| at + 2);
    }

    fn take_colon(&mut self) -> bool {
        self.skip_spaces();
        let has_colon = self.rest().starts_with(':');
        self.at += usize::from(has_colon);
        has_colon
    }

    /// Of the next line, which is endless if it is blank or closes a bracket. `None` on the last line.
    fn next_indentation(&self) -> Option<usize> {
        let line = self.text.get(self.line_end() + 1..)?;
        let content = line.trim_start_matches([' ', '\t']);
        Some(if content.starts_with(['\n', '\r', '}', ']']) {
            usize::MAX
        } else {
            line.len() - content.len()
        })
    }

    fn push(&mut self, column: Option<usize>, is_item: bool, node: Node) {
        self.open.push(Open {
            column,
            is_item,
            node,
            children: Vec::new(),
            has_keys: false,
        });
    }

    fn assign(&mut self, value: Node) {
        if let Some(Open { node, .. }) = self.open.last_mut() {
            (node.value, node.span, node.style) = (value.value, value.span, value.style);
        }
    }

    fn close_while(&mut self, is_done: impl Fn(&Open) -> bool) {
        while let Some(done) = self.open.pop_if(|it| it.column.is_some() && is_done(it)) {
            if let Some(parent) = self.open.last_mut() {
                parent.has_keys |= !done.is_item;
                parent.children.push(finish(done));
            }
        }
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn line_end(&self) -> usize {
        self.at + self.rest().find(['\n', '\r']).unwrap_or(self.rest().len())
    }

    fn skip_spaces(&mut self) {
        self.at = self.text.len() - self.rest().trim_start_matches([' ', '\t']).len();
    }

    /// The cursor counts as a space, since a value may be asked for right after its colon.
    fn is_blank_at(&self, at: usize) -> bool {
        self.text[at..]
            .chars()
            .next()
            .is_none_or(|it| it.is_whitespace() || it == MARK)
    }

    fn span(&self, range: Range<usize>) -> Span {
        let in_file =
            |at: usize| self.start + at - usize::from(self.mark.is_some_and(|mark| mark < at));
        Span::new(self.file, in_file(range.start)..in_file(range.end))
    }
}

fn entry_of(word: &Node) -> Node {
    let key = word.text().unwrap_or_default().into();
    Node {
        key,
        key_span: word.span,
        span: word.span,
        ..Node::default()
    }
}

fn finish(
    Open {
        mut node,
        children,
        has_keys,
        ..
    }: Open,
) -> Node {
    if let (Some(first), Some(last), true) = (children.first(), children.last(), node.is_null()) {
        node.span = Span {
            start: first.key_span.start,
            end: last.span.end,
            ..last.span
        };
        node.style = Style::Plain;
        node.value = if has_keys {
            Value::Map(children.into())
        } else {
            Value::List(children.into())
        };
    }
    node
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
