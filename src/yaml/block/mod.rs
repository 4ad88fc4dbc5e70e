//! Scans the plain block YAML that nearly all manifests are written in, faster than libyaml does.
//!
//! The scanner either gives the same tree and spans as libyaml, or gives up by returning `None`.
//! libyaml then reads the document, and is the only source of syntax errors. Anchors, tags, tabs,
//! rare escapes, and keys that are repeated, merged or not strings are all left to libyaml.

mod long_scalars;

use std::ops::Range;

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

    /// Moves over the `:` after a key.
    #[inline]
    fn skip_colon(&mut self) -> Option<()> {
        self.at += 1;
        (self.byte(self.at - 1) == b':' && is_blank(self.byte(self.at))).then_some(())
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
            self.skip_colon()?;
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
    fn value(&mut self, indent: usize, mut line_start: Option<usize>) -> Option<()> {
        if self.is_at_line_end() {
            let end = self.at;
            self.next_line()?;
            let is_item = self.indent.is_some() && self.is_at_item();
            match self.indent {
                Some(next) if next > indent && is_item => return self.list(next),
                Some(next) if next > indent => line_start = Some(self.at - next),
                Some(next) if next == indent && line_start.is_none() && is_item => {
                    return self.list(indent);
                }
                _ => return self.push(Value::Null, Style::Plain, end..end, false),
            }
        }
        let start = self.after_spaces(self.at);
        self.at = start;
        match self.byte(start) {
            b'|' | b'>' => return self.block_scalar(indent),
            b'[' | b'{' => self.flow()?,
            first => match (self.scalar(false), line_start) {
                (Some(key), Some(line_start)) if self.byte(self.at) == b':' => {
                    return self.map(start - line_start, key);
                }
                (Some(scalar), _) => {
                    self.add(&scalar)?;
                    self.next_line()?;
                    if scalar.is_quoted || self.indent <= Some(indent) {
                        return Some(());
                    }
                    // The next line is indented further, so this was only the scalar's first line.
                    self.nodes.pop();
                    self.folded_plain(scalar.range, indent)?;
                }
                (None, _) if matches!(first, b'"' | b'\'') => {
                    self.at = start;
                    self.quoted()?;
                }
                (None, _) => return None,
            },
        }
        self.next_line()
    }

    /// Reads a scalar on one line and without escapes, and leaves `at` at its end.
    #[inline(always)]
    fn scalar(&mut self, in_flow: bool) -> Option<Scalar> {
        let start = self.at;
        match self.byte(start) {
            quote @ (b'"' | b'\'') => {
                let stop = if quote == b'"' { b'\\' } else { quote };
                let length =
                    memchr::memchr3(quote, stop, b'\n', &self.text.as_bytes()[start + 1..])?;
                self.at = start + length + 2;
                let is_closed = self.byte(self.at - 1) == quote && self.byte(self.at) != quote;
                return is_closed.then_some(Scalar {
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
        self.at = self.plain_end(start, in_flow)?;
        Some(Scalar {
            range: start..self.at,
            is_quoted: false,
        })
    }

    /// Finds where unquoted text ends on its line.
    #[inline(always)]
    fn plain_end(&self, start: usize, in_flow: bool) -> Option<usize> {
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
                b':' if in_flow && b",]}".contains(&self.byte(end + 1)) => return None,
                b'?' | b'[' | b'{' if in_flow => return None,
                _ => end += 1,
            }
        }
        while end > start && self.byte(end - 1) == b' ' {
            end -= 1;
        }
        Some(end)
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

    /// Moves over the spaces, line ends and comments between the parts of a collection in brackets.
    fn skip_in_flow(&mut self) -> Option<()> {
        if self.is_at_line_end() {
            self.next_line()?;
            self.indent?;
        }
        self.at = self.after_spaces(self.at);
        Some(())
    }

    /// Reads a collection in brackets.
    fn flow(&mut self) -> Option<()> {
        let is_map = self.byte(self.at) == b'{';
        let closer = if is_map { b'}' } else { b']' };
        let first = self.open()?;
        let start = self.at;
        self.at += 1;
        self.skip_in_flow()?;
        while self.byte(self.at) != closer {
            let key = if is_map {
                Some(self.scalar(true)?)
            } else {
                None
            };
            if is_map {
                self.skip_colon()?;
                self.skip_in_flow()?;
            }
            match self.byte(self.at) {
                b'[' | b'{' => self.flow()?,
                b'"' | b'\'' => self.quoted()?,
                _ => {
                    let scalar = self.scalar(true)?;
                    self.add(&scalar)?;
                }
            }
            if let Some(key) = &key {
                self.name_last(key)?;
            }
            self.skip_in_flow()?;
            if self.byte(self.at) == b',' {
                self.at += 1;
                self.skip_in_flow()?;
            } else if self.byte(self.at) != closer {
                return None;
            }
        }
        self.at += 1;
        self.close(first, is_map, Style::Delimited, start)
    }
}

static MAY_END_SCALAR: [bool; 256] = byte_set(b"\n\r:#,[]{}?");
