//! Reads the scalars whose value is not the text as it stands: those with escapes, those that span
//! lines, and `|` and `>` blocks.

use std::iter::repeat_n;
use std::ops::Range;

use compact_str::CompactString;

use super::{Scanner, is_blank};
use crate::yaml::{Style, Value, is_placeholder};

/// The next line with text on it.
struct NextLine {
    content: usize,
    column: usize,
    /// How many empty lines were passed on the way.
    empty_lines: usize,
}

impl NextLine {
    /// Writes what the line breaks before this line stand for: one is a space, and each further one
    /// is a line break.
    fn fold_into(&self, value: &mut CompactString) {
        if self.empty_lines == 0 {
            value.push(' ');
        }
        value.extend(repeat_n('\n', self.empty_lines));
    }
}

impl Scanner<'_> {
    /// Finds the first text after the line of `at`, or gives `None` at the end of the document.
    fn line_after(&self, mut at: usize) -> Option<NextLine> {
        let mut empty_lines = 0;
        loop {
            let start = self.after_line(at);
            at = self.after_spaces(start);
            if at >= self.text.len() {
                return None;
            }
            if !is_blank(self.byte(at)) {
                return Some(NextLine {
                    content: at,
                    column: at - start,
                    empty_lines,
                });
            }
            empty_lines += 1;
        }
    }

    fn push_text(&mut self, value: CompactString, style: Style, start: usize) -> Option<()> {
        let unknown = self.placeholders && is_placeholder(&value);
        self.push(Value::Str(value), style, start..self.at, unknown)
    }

    /// Reads an unquoted scalar that goes on in the lines indented more than `parent`.
    pub(super) fn folded_plain(&mut self, first_line: Range<usize>, parent: usize) -> Option<()> {
        let mut value = CompactString::from(&self.text[first_line.clone()]);
        self.at = first_line.end;
        while is_blank(self.byte(self.after_spaces(self.at)))
            && let Some(line) = self.line_after(self.at)
            && line.column > parent
            && self.byte(line.content) != b'#'
        {
            self.at = self.plain_end(line.content, false)?;
            line.fold_into(&mut value);
            value.push_str(&self.text[line.content..self.at]);
        }
        self.push_text(value, Style::Plain, first_line.start)
    }

    /// Reads a quoted scalar of any length, with the common escapes.
    pub(super) fn quoted(&mut self) -> Option<()> {
        let start = self.at;
        let quote = self.byte(start);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut value = CompactString::default();
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let length = memchr::memchr3(quote, escape, b'\n', rest.as_bytes())?;
            let run = &rest[..length];
            let stop = self.at + length;
            let meant = match (self.byte(stop), self.byte(stop + 1)) {
                (b'\n', _) => {
                    value.push_str(run.trim_end_matches([' ', '\r']));
                    self.go_on_in_quotes(stop)?.fold_into(&mut value);
                    continue;
                }
                (b'\\', b'\n' | b'\r') => {
                    value.push_str(run);
                    value.extend(repeat_n('\n', self.go_on_in_quotes(stop)?.empty_lines));
                    continue;
                }
                (b'\\', b'n') => '\n',
                (b'\\', b'r') => '\r',
                (b'\\', b't') => '\t',
                (b'\\', same @ (b'"' | b'\\' | b' ')) | (b'\'', same @ b'\'') => same.into(),
                (b'\\', _) => return None,
                _ => {
                    value.push_str(run);
                    self.at = stop + 1;
                    return self.push_text(value, Style::Delimited, start);
                }
            };
            value.push_str(run);
            value.push(meant);
            self.at = stop + 2;
        }
    }

    /// Moves to the next line of a quoted scalar. A document marker there is a syntax error.
    fn go_on_in_quotes(&mut self, line_end: usize) -> Option<NextLine> {
        let line = self.line_after(line_end)?;
        self.at = line.content;
        (line.column > 0 || !matches!(self.byte(self.at), b'-' | b'.')).then_some(line)
    }

    /// Reads a `|` or `>` block, unless it states its indentation with a digit.
    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<()> {
        let start = self.at;
        let folds = self.byte(start) == b'>';
        let strips = self.byte(start + 1) == b'-';
        let keeps = self.byte(start + 1) == b'+';
        self.at += 1 + usize::from(strips || keeps);
        self.at = self.is_at_line_end().then(|| self.after_line(self.at))?;
        let indent = self.block_indent().max(parent + 1);
        let mut value = CompactString::default();
        let mut previous: Option<&str> = None;
        let mut empty_lines = 0;
        while self.at < self.text.len() {
            let content = self.after_spaces(self.at).min(self.at + indent);
            if content < self.at + indent && !is_blank(self.byte(content)) {
                break;
            }
            self.at = self.after_line(content);
            let line = self.text[content..self.at].trim_end_matches(['\r', '\n']);
            if line.is_empty() {
                empty_lines += 1;
                continue;
            }
            if let Some(previous) = previous {
                // A `>` block keeps the line breaks around a line that is indented further.
                if !folds || previous.starts_with(' ') || line.starts_with(' ') {
                    value.push('\n');
                } else if empty_lines == 0 {
                    value.push(' ');
                }
            }
            value.extend(repeat_n('\n', empty_lines));
            value.push_str(line);
            previous = Some(line);
            empty_lines = 0;
        }
        if previous.is_some() && !strips {
            value.push('\n');
        }
        if keeps {
            value.extend(repeat_n('\n', empty_lines));
        }
        let style = if folds {
            Style::Delimited
        } else {
            Style::Literal
        };
        self.push_text(value, style, start)?;
        self.skip_blank_lines();
        Some(())
    }

    /// Gives the deepest indentation among a block's first line of text and the empty lines before
    /// it.
    fn block_indent(&self) -> usize {
        let mut deepest = 0;
        let mut line = self.at;
        while line < self.text.len() {
            let content = self.after_spaces(line);
            deepest = deepest.max(content - line);
            if !is_blank(self.byte(content)) {
                break;
            }
            line = self.after_line(content);
        }
        deepest
    }
}
