//! A fast scanner for the plain block YAML that nearly all manifests are.
//!
//! It gives the same tree and spans as libyaml, or gives up. libyaml then reads the document, and is the
//! only source of syntax errors. Anchors, tags, tabs, escapes, scalars that span lines, and keys that are repeated,
//! merged or no strings are left to it.

use std::ops::Range;

use compact_str::CompactString;

use super::builder::{MAX_DEPTH, repeats_key};
use super::placeholder::byte_set;
use super::scalar::resolve_plain;
use super::{Key, Node, Style, Value, is_placeholder};
use crate::source::{FileId, Span};

/// libyaml takes no longer key without a `?`.
const LONGEST_KEY: usize = 1000;

struct Scanner<'a> {
    file: FileId,
    placeholders: bool,
    /// The text up to the end of the document.
    text: &'a str,
    at: usize,
    /// The column of `at` after `next_line`; `None` at the end of the document.
    indent: Option<usize>,
    /// The finished children of all open collections, innermost last.
    nodes: Vec<Node>,
    depth: usize,
}

/// A scalar on one line, which may be a key.
struct Scalar {
    range: Range<usize>,
    is_quoted: bool,
}

/// `None` if it is not sure of the document. An empty one is null.
pub fn read_document(
    file: FileId,
    text: &str,
    range: Range<usize>,
    placeholders: bool,
) -> Option<Node> {
    let body = &text[range.clone()];
    let is_special = |it: char| {
        (it.is_control() && it != '\n' && it != '\r')
            || matches!(
                it,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            )
    };
    // Without a branch, the compiler checks many bytes at a time.
    let has_unusual = body.bytes().fold(false, |found, byte| {
        found | ((byte < b' ') & (byte != b'\n')) | (byte > b'~')
    });
    if has_unusual
        && (body.contains(is_special) || body.matches('\r').count() != body.matches("\r\n").count())
    {
        return None;
    }
    let (text, nodes) = (&text[..range.end], Vec::with_capacity(18));
    let mut scanner = Scanner {
        file,
        placeholders,
        text,
        at: range.start,
        indent: None,
        nodes,
        depth: 0,
    };
    scanner.skip_blank_lines();
    if let Some(indent) = scanner.indent {
        scanner.collection(indent)?;
    }
    scanner
        .indent
        .is_none()
        .then(|| scanner.nodes.pop().unwrap_or_default())
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r')
}

impl<'a> Scanner<'a> {
    /// The end of the document reads as a line end.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn after_spaces(&self, mut at: usize) -> usize {
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    fn after_line(&self, at: usize) -> usize {
        let rest = self.text.as_bytes().get(at..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.text.len(), |length| at + length + 1)
    }

    /// From the start of a line to the next text that is no comment.
    fn skip_blank_lines(&mut self) {
        while self.at < self.text.len() {
            let content = self.after_spaces(self.at);
            if !matches!(self.byte(content), b'\n' | b'\r' | b'#') {
                (self.indent, self.at) = (Some(content - self.at), content);
                return;
            }
            self.at = self.after_line(content);
        }
        self.indent = None;
    }

    fn is_at_line_end(&self) -> bool {
        let next = self.after_spaces(self.at);
        matches!(self.byte(next), b'\n' | b'\r') || (self.byte(next) == b'#' && next > self.at)
    }

    /// Only a comment may be left on this line.
    fn next_line(&mut self) -> Option<()> {
        self.at = if self.byte(self.at) == b'\n' {
            self.at + 1
        } else {
            self.is_at_line_end().then(|| self.after_line(self.at))?
        };
        self.skip_blank_lines();
        Some(())
    }

    fn is_at_item(&self) -> bool {
        self.byte(self.at) == b'-' && is_blank(self.byte(self.at + 1))
    }

    fn collection(&mut self, indent: usize) -> Option<()> {
        if self.is_at_item() {
            return self.list(indent);
        }
        let key = self.scalar(false)?;
        self.map(indent, key)
    }

    /// Gives the place of its first child.
    #[inline]
    fn open(&mut self) -> Option<usize> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(self.nodes.len())
    }

    fn close(&mut self, first: usize, is_map: bool, style: Style, start: usize) -> Option<()> {
        self.depth -= 1;
        let children = &self.nodes[first..];
        if is_map && repeats_key(children) {
            return None;
        }
        // An indented collection ends with its last value.
        let last = children.last().filter(|_| style == Style::Plain);
        let span = Span::new(
            self.file,
            start..last.map_or(self.at, |it| it.span.end as usize),
        );
        let key_span = children.first().map_or(span, |first| first.key_span);
        let children = self.nodes.drain(first..).collect();
        let value = if is_map {
            Value::Map(children)
        } else {
            Value::List(children)
        };
        self.nodes.push(Node {
            key: Key::default(),
            key_span,
            value,
            span,
            style,
            unknown: false,
        });
        Some(())
    }

    fn map(&mut self, indent: usize, mut key: Scalar) -> Option<()> {
        let (first, start) = (self.open()?, key.range.start);
        loop {
            if self.byte(self.at) != b':' || !is_blank(self.byte(self.at + 1)) {
                return None;
            }
            self.at += 1;
            self.value(indent, None)?;
            self.name_last(&key)?;
            match self.indent {
                Some(next) if next == indent => key = self.scalar(false)?,
                Some(next) if next > indent => return None,
                _ => return self.close(first, true, Style::Plain, start),
            }
        }
    }

    fn list(&mut self, indent: usize) -> Option<()> {
        let (first, start) = (self.open()?, self.at);
        while self.indent == Some(indent) && self.is_at_item() {
            let line_start = self.at - indent;
            self.at += 1;
            self.value(indent, Some(line_start))?;
        }
        if self.indent > Some(indent) {
            None
        } else {
            self.close(first, false, Style::Plain, start)
        }
    }

    /// What follows a `:` or a `-`. A list item has its `line_start`, since a collection may start on its line.
    fn value(&mut self, indent: usize, line_start: Option<usize>) -> Option<()> {
        if self.is_at_line_end() {
            let end = self.at;
            self.next_line()?;
            return match self.indent {
                Some(next) if next > indent => self.collection(next),
                Some(next) if next == indent && line_start.is_none() && self.is_at_item() => {
                    self.list(indent)
                }
                _ => self.push(Value::Null, Style::Plain, end..end, false),
            };
        }
        self.at = self.after_spaces(self.at);
        match self.byte(self.at) {
            b'|' => return self.literal(indent),
            b'[' | b'{' => self.flow()?,
            _ => {
                let scalar = self.scalar(false)?;
                match line_start {
                    Some(start) if self.byte(self.at) == b':' => {
                        return self.map(scalar.range.start - start, scalar);
                    }
                    _ => self.add(&scalar)?,
                }
            }
        }
        self.next_line()
    }

    /// Leaves `at` at the scalar's end.
    #[inline(always)]
    fn scalar(&mut self, in_flow: bool) -> Option<Scalar> {
        let start = self.at;
        match self.byte(start) {
            quote @ (b'"' | b'\'') => {
                let stop = if quote == b'"' { b'\\' } else { quote };
                let length =
                    memchr::memchr3(quote, stop, b'\n', &self.text.as_bytes()[start + 1..])?;
                self.at = start + length + 2;
                return (self.byte(self.at - 1) == quote).then_some(Scalar {
                    range: start..self.at,
                    is_quoted: true,
                });
            }
            b'-' if !is_blank(self.byte(start + 1)) && !self.text[start..].starts_with("---") => {}
            b'.' if !self.text[start..].starts_with("...") => {}
            b'-' | b'.' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*'
            | b'!' | b'|' | b'>' | b'%' | b'@' | b'`' | b'\n' | b'\r' => return None,
            _ => {}
        }
        let mut end = start;
        loop {
            let rest = self.text.as_bytes().get(end..).unwrap_or_default();
            end += rest
                .iter()
                .position(|&byte| MAY_END_SCALAR[usize::from(byte)])
                .unwrap_or(rest.len());
            match self.byte(end) {
                b'\n' | b'\r' => break,
                b':' if is_blank(self.byte(end + 1)) => break,
                b'#' if self.byte(end - 1) == b' ' => break,
                b',' | b']' | b'}' if in_flow => break,
                b':' | b'?' | b'[' | b'{' if in_flow => return None,
                _ => end += 1,
            }
        }
        while end > start && self.byte(end - 1) == b' ' {
            end -= 1;
        }
        self.at = end;
        Some(Scalar {
            range: start..self.at,
            is_quoted: false,
        })
    }

    #[inline(always)]
    fn push(
        &mut self,
        value: Value,
        style: Style,
        range: Range<usize>,
        unknown: bool,
    ) -> Option<()> {
        let span = Span::new(self.file, range);
        self.nodes.push(Node {
            key: Key::default(),
            key_span: span,
            value,
            span,
            style,
            unknown,
        });
        Some(())
    }

    #[inline(always)]
    fn content(&self, scalar: &Scalar) -> &'a str {
        let quote = usize::from(scalar.is_quoted);
        &self.text[scalar.range.start + quote..scalar.range.end - quote]
    }

    #[inline]
    fn add(&mut self, scalar: &Scalar) -> Option<()> {
        let (text, range) = (self.content(scalar), scalar.range.clone());
        let style = if scalar.is_quoted {
            Style::Delimited
        } else {
            Style::Plain
        };
        match if scalar.is_quoted {
            None
        } else {
            resolve_plain(text)
        } {
            Some(Value::Float(number)) if !number.is_finite() => None,
            Some(value) => self.push(value, style, range, false),
            None => self.push(
                Value::Str(text.into()),
                style,
                range,
                self.placeholders && is_placeholder(text),
            ),
        }
    }

    /// Puts the value that was just read under its key.
    #[inline(always)]
    fn name_last(&mut self, key: &Scalar) -> Option<()> {
        let text = self.content(key);
        if key.range.len() > LONGEST_KEY
            || text == "<<"
            || (!key.is_quoted && resolve_plain(text).is_some())
        {
            return None;
        }
        let node = self.nodes.last_mut()?;
        (node.key, node.key_span) = (text.into(), Span::new(self.file, key.range.clone()));
        Some(())
    }

    /// A collection in brackets, on one line.
    fn flow(&mut self) -> Option<()> {
        let is_map = self.byte(self.at) == b'{';
        let closer = if is_map { b'}' } else { b']' };
        let (first, start) = (self.open()?, self.at);
        self.at = self.after_spaces(self.at + 1);
        while self.byte(self.at) != closer {
            let key = if is_map {
                Some(self.scalar(true)?)
            } else {
                None
            };
            if is_map {
                self.at = self.text[self.at..]
                    .starts_with(": ")
                    .then(|| self.after_spaces(self.at + 1))?;
            }
            if matches!(self.byte(self.at), b'[' | b'{') {
                self.flow()?
            } else {
                self.scalar(true).and_then(|it| self.add(&it))?
            }
            key.iter().try_for_each(|key| self.name_last(key))?;
            self.at = self.after_spaces(self.at);
            match self.byte(self.at) {
                b',' => self.at = self.after_spaces(self.at + 1),
                byte if byte == closer => {}
                _ => return None,
            }
        }
        self.at += 1;
        self.close(first, is_map, Style::Delimited, start)
    }

    /// `|` or `|-`, with text on its first line.
    fn literal(&mut self, parent: usize) -> Option<()> {
        let (start, strips) = (self.at, self.byte(self.at + 1) == b'-');
        self.at += 1 + usize::from(strips);
        self.at = self.is_at_line_end().then(|| self.after_line(self.at))?;
        let indent = Some(self.after_spaces(self.at) - self.at)
            .filter(|&it| it > parent && !is_blank(self.byte(self.at + it)))?;
        let mut value = CompactString::default();
        while self.at < self.text.len() {
            let (content, end) = (self.after_spaces(self.at), self.after_line(self.at));
            if content - self.at >= indent {
                value.push_str(self.text[self.at + indent..end].trim_end_matches(['\r', '\n']));
            } else if !is_blank(self.byte(content)) {
                break;
            }
            value.push('\n');
            self.at = end;
        }
        value.truncate(value.trim_end_matches('\n').len() + usize::from(!strips));
        let unknown = self.placeholders && is_placeholder(&value);
        self.push(Value::Str(value), Style::Literal, start..self.at, unknown)?;
        self.skip_blank_lines();
        Some(())
    }
}

static MAY_END_SCALAR: [bool; 256] = byte_set(b"\n\r:#,[]{}?");

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::yaml::compare_parsers as agrees;

    /// `YAML_CORPUS=DIR` compares another directory.
    #[test]
    fn it_agrees_with_libyaml_on_the_test_data() {
        let root = std::env::var("YAML_CORPUS")
            .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata").into());
        let files = ignore::WalkBuilder::new(root)
            .standard_filters(false)
            .build()
            .flatten();
        let is_yaml = |it: &ignore::DirEntry| {
            it.path()
                .extension()
                .is_some_and(|it| it == "yaml" || it == "yml")
        };
        let texts = files
            .filter(is_yaml)
            .filter_map(|it| std::fs::read_to_string(it.path()).ok());
        let (mut taken, mut all) = (0, 0);
        for text in texts {
            let documents = || text.trim_start_matches("---\n").split("\n---\n");
            let is_fast = documents().filter(|it| !agrees(it)).count() == 0;
            documents().for_each(|it| _ = agrees(&it.replace('\n', "\r\n")));
            let is_template = text.contains("{{");
            (taken, all) = (
                taken + usize::from(is_fast && !is_template),
                all + usize::from(!is_template),
            );
        }
        println!("{taken} of {all} files without `{{{{` take the fast path");
        assert!(taken * 2 > all);
    }

    fn documents() -> impl Strategy<Value = String> {
        let starts = [
            "a:", "b: ", "a: ", "- ", "- ", "-", "- c: ", "- c:", "", "'q': ", "<<: ", "é: ",
            "1: ", "# c", "k : ",
        ];
        let values = [
            "",
            "",
            "",
            "",
            "x",
            "1",
            "Off",
            "~",
            "x y ",
            "\"s\"",
            "'s'",
            "''",
            "|",
            "|-",
            "|+",
            ">",
            "[a, b]",
            "{a: 1, b: [c]}",
            "[]",
            "{}",
            "[a,]",
            "[",
            "]",
            "{a}",
            "a:b",
            "a#b",
            " # c",
            "#",
            ":",
            ": ",
            ",",
            "-",
            "-1",
            "- x",
            "?",
            "&a",
            "*a",
            "!t",
            "\"",
            "'",
            "\\",
            "\r",
            "\t",
            " ",
            "...",
            ".5",
            "%",
            "é",
            "\u{85}",
        ];
        let line = (
            select(vec![0, 0, 0, 1, 2, 2, 2, 4]),
            select(starts.to_vec()),
            prop::collection::vec(select(values.to_vec()), 0..3),
        );
        let text = |lines: Vec<(usize, &str, Vec<&str>)>| {
            lines
                .iter()
                .map(|(indent, start, rest)| " ".repeat(*indent) + start + &rest.concat())
                .collect::<Vec<_>>()
                .join("\n")
        };
        prop::collection::vec(line, 1..6).prop_map(text)
    }

    proptest! {
        #![proptest_config(crate::seeded(std::env::var("YAML_CASES").map_or(20_000, |it| it.parse().unwrap())))]
        #[test]
        fn it_agrees_with_libyaml_or_gives_up(text in documents()) {
            agrees(&text);
        }
    }
}
