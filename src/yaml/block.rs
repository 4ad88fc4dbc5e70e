//! Scans the plain block YAML that nearly all manifests are written in, faster than libyaml does.
//!
//! The scanner either gives the same tree and spans as libyaml, or gives up by returning `None`.
//! libyaml then reads the document, and is the only source of syntax errors. Anchors, tags, tabs,
//! escapes, scalars that span lines, and keys that are repeated, merged or not strings are all left
//! to libyaml.

use std::ops::Range;

use compact_str::CompactString;

use super::builder::{MAX_DEPTH, repeats_key};
use super::placeholder::byte_set;
use super::scalar::resolve_plain;
use super::{MapKey, Node, Style, Value, is_placeholder};
use crate::source::{FileId, Span};

/// libyaml accepts a longer key only after a `?`.
const LONGEST_KEY: usize = 1000;

struct Scanner<'a> {
    file: FileId,
    placeholders: bool,
    /// The text up to the end of the document.
    text: &'a str,
    at: usize,
    /// The column of `at` after `next_line`. It is `None` at the end of the document.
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

/// Reads the document in `range`, or gives `None` if it has to be left to libyaml. An empty
/// document is null.
pub fn read_document(
    file: FileId,
    text: &str,
    range: Range<usize>,
    placeholders: bool,
) -> Option<Node> {
    let body = &text[range.clone()];
    let is_special = |character: char| {
        (character.is_control() && character != '\n' && character != '\r')
            || matches!(
                character,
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

    let mut scanner = Scanner {
        file,
        placeholders,
        text: &text[..range.end],
        at: range.start,
        indent: None,
        nodes: Vec::with_capacity(18),
        depth: 0,
    };
    scanner.skip_blank_lines();
    if let Some(indent) = scanner.indent {
        scanner.collection(indent)?;
    }
    if scanner.indent.is_some() {
        return None;
    }
    Some(scanner.nodes.pop().unwrap_or_default())
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r')
}

impl<'a> Scanner<'a> {
    /// Gives the byte at `at`. The end of the document reads as a line end.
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

    /// Moves from the start of a line to the next text that is not a comment.
    fn skip_blank_lines(&mut self) {
        while self.at < self.text.len() {
            let content = self.after_spaces(self.at);
            if !matches!(self.byte(content), b'\n' | b'\r' | b'#') {
                self.indent = Some(content - self.at);
                self.at = content;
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

    /// Moves to the next line that has content. Gives up if more than a comment is left on this
    /// line.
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

    /// Starts a collection, and gives the index in `nodes` that its first child will have.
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
            start..last.map_or(self.at, |child| child.span.end as usize),
        );
        let key_span = children.first().map_or(span, |first| first.key_span);
        let children = self.nodes.drain(first..).collect();
        let value = if is_map {
            Value::Map(children)
        } else {
            Value::List(children)
        };
        self.nodes.push(Node {
            key: MapKey::default(),
            key_span,
            value,
            span,
            style,
            unknown: false,
        });
        Some(())
    }

    fn map(&mut self, indent: usize, mut key: Scalar) -> Option<()> {
        let first = self.open()?;
        let start = key.range.start;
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
        let first = self.open()?;
        let start = self.at;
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

    /// Reads what follows a `:` or a `-`. `line_start` is given for a list item, since a collection
    /// may start on the item's own line.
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

    /// Reads a scalar on one line, and leaves `at` at its end.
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
            key: MapKey::default(),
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
        let text = self.content(scalar);
        let range = scalar.range.clone();
        let (style, resolved) = if scalar.is_quoted {
            (Style::Delimited, None)
        } else {
            (Style::Plain, resolve_plain(text))
        };
        match resolved {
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
        node.key = text.into();
        node.key_span = Span::new(self.file, key.range.clone());
        Some(())
    }

    /// Reads a collection in brackets, which must be on one line.
    fn flow(&mut self) -> Option<()> {
        let is_map = self.byte(self.at) == b'{';
        let closer = if is_map { b'}' } else { b']' };
        let first = self.open()?;
        let start = self.at;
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
                let scalar = self.scalar(true)?;
                self.add(&scalar)?
            }
            if let Some(key) = &key {
                self.name_last(key)?;
            }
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

    /// Reads a `|` or `|-` block, which must have text on its first line.
    fn literal(&mut self, parent: usize) -> Option<()> {
        let start = self.at;
        let strips = self.byte(self.at + 1) == b'-';
        self.at += 1 + usize::from(strips);
        self.at = self.is_at_line_end().then(|| self.after_line(self.at))?;
        let indent = self.after_spaces(self.at) - self.at;
        if indent <= parent || is_blank(self.byte(self.at + indent)) {
            return None;
        }
        let mut value = CompactString::default();
        while self.at < self.text.len() {
            let content = self.after_spaces(self.at);
            let end = self.after_line(self.at);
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
