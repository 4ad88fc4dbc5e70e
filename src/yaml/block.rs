//! A fast scanner for the plain block YAML that nearly all manifests are.
//!
//! It gives the same tree and spans as libyaml, or gives up. libyaml then reads the document, and is the
//! only source of syntax errors. Anchors, tags, tabs, escapes and scalars that span lines are left to it.

use std::ops::Range;

use compact_str::CompactString;

use super::builder::Builder;
use super::scalar::resolve_plain;
use super::{Style, Value};

/// libyaml takes no longer key without a `?`.
const LONGEST_KEY: usize = 1000;

struct Scanner<'a> {
    builder: &'a mut Builder,
    /// The text up to the end of the document.
    text: &'a str,
    at: usize,
    /// The column of `at` after `next_line`; `None` at the end of the document.
    indent: Option<usize>,
}

/// A scalar on one line, which may be a key.
struct Scalar {
    range: Range<usize>,
    is_quoted: bool,
}

/// `None` if it is not sure of the document. The builder is then of no use.
pub fn read_document(builder: &mut Builder, text: &str, range: Range<usize>) -> Option<()> {
    let body = &text[range.clone()];
    let is_special = |it: char| {
        (it.is_control() && it != '\n' && it != '\r')
            || matches!(it, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    // Without a branch, the compiler checks many bytes at a time.
    let has_unusual =
        body.bytes().fold(false, |found, byte| found | ((byte < b' ') & (byte != b'\n')) | (byte > b'~'));
    if has_unusual
        && (body.contains(is_special) || body.matches('\r').count() != body.matches("\r\n").count())
    {
        return None;
    }
    let mut scanner = Scanner { builder, text: &text[..range.end], at: range.start, indent: None };
    scanner.skip_blank_lines();
    if let Some(indent) = scanner.indent {
        scanner.collection(indent)?;
    }
    scanner.indent.is_none().then_some(())
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r')
}

impl Scanner<'_> {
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

    fn map(&mut self, indent: usize, mut key: Scalar) -> Option<()> {
        self.builder.open(true, Style::Plain, key.range.start..key.range.start, None).ok()?;
        loop {
            if self.byte(self.at) != b':'
                || !is_blank(self.byte(self.at + 1))
                || key.range.len() > LONGEST_KEY
            {
                return None;
            }
            self.add_key(&key)?;
            self.at += 1;
            self.value(indent, None)?;
            match self.indent {
                Some(next) if next == indent => key = self.scalar(false)?,
                Some(next) if next > indent => return None,
                _ => return self.builder.close(self.at).ok(),
            }
        }
    }

    fn list(&mut self, indent: usize) -> Option<()> {
        self.builder.open(false, Style::Plain, self.at..self.at, None).ok()?;
        while self.indent == Some(indent) && self.is_at_item() {
            let line_start = self.at - indent;
            self.at += 1;
            self.value(indent, Some(line_start))?;
        }
        if self.indent > Some(indent) { None } else { self.builder.close(self.at).ok() }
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
                _ => self.builder.scalar(Value::Null, Style::Plain, end..end, None).ok(),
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
    #[inline]
    fn scalar(&mut self, in_flow: bool) -> Option<Scalar> {
        let start = self.at;
        match self.byte(start) {
            quote @ (b'"' | b'\'') => {
                let stop = if quote == b'"' { b'\\' } else { quote };
                let length = memchr::memchr3(quote, stop, b'\n', &self.text.as_bytes()[start + 1..])?;
                self.at = start + length + 2;
                return (self.byte(self.at - 1) == quote)
                    .then_some(Scalar { range: start..self.at, is_quoted: true });
            }
            b'-' if !is_blank(self.byte(start + 1)) && !self.text[start..].starts_with("---") => {}
            b'.' if !self.text[start..].starts_with("...") => {}
            b'-' | b'.' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!'
            | b'|' | b'>' | b'%' | b'@' | b'`' | b'\n' | b'\r' => return None,
            _ => {}
        }
        let mut end = start;
        loop {
            let rest = self.text.as_bytes().get(end..).unwrap_or_default();
            end += rest.iter().position(|&byte| MAY_END_SCALAR[usize::from(byte)]).unwrap_or(rest.len());
            match self.byte(end) {
                b'\n' | b'\r' => break,
                b':' if is_blank(self.byte(end + 1)) => break,
                b'#' if self.byte(end - 1) == b' ' => break,
                b',' | b']' | b'}' if in_flow => break,
                b':' | b'?' | b'[' | b'{' if in_flow => return None,
                _ => end += 1,
            }
        }
        self.at = start + self.text[start..end].trim_end_matches(' ').len();
        Some(Scalar { range: start..self.at, is_quoted: false })
    }

    #[inline]
    fn add(&mut self, scalar: &Scalar) -> Option<()> {
        let written = &self.text[scalar.range.clone()];
        let (value, style) = match scalar.is_quoted {
            true => (Value::Str(written[1..written.len() - 1].into()), Style::Delimited),
            false => (resolve_plain(written).unwrap_or_else(|| Value::Str(written.into())), Style::Plain),
        };
        self.builder.scalar(value, style, scalar.range.clone(), None).ok()
    }

    #[inline]
    fn add_key(&mut self, key: &Scalar) -> Option<()> {
        let written = &self.text[key.range.clone()];
        if key.is_quoted || resolve_plain(written).is_some() {
            return self.add(key);
        }
        self.builder.key(written, Style::Plain, key.range.clone());
        Some(())
    }

    /// A collection in brackets, on one line.
    fn flow(&mut self) -> Option<()> {
        let is_map = self.byte(self.at) == b'{';
        let closer = if is_map { b'}' } else { b']' };
        self.builder.open(is_map, Style::Delimited, self.at..self.at + 1, None).ok()?;
        self.at = self.after_spaces(self.at + 1);
        while self.byte(self.at) != closer {
            if is_map {
                let key = self.scalar(true).filter(|it| it.range.len() <= LONGEST_KEY)?;
                self.text[self.at..].starts_with(": ").then(|| self.add_key(&key))??;
                self.at = self.after_spaces(self.at + 1);
            }
            if matches!(self.byte(self.at), b'[' | b'{') {
                self.flow()?
            } else {
                self.scalar(true).and_then(|it| self.add(&it))?
            }
            self.at = self.after_spaces(self.at);
            match self.byte(self.at) {
                b',' => self.at = self.after_spaces(self.at + 1),
                byte if byte == closer => {}
                _ => return None,
            }
        }
        self.at += 1;
        self.builder.close(self.at).ok()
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
        self.builder.scalar(Value::Str(value), Style::Literal, start..self.at, None).ok()?;
        self.skip_blank_lines();
        Some(())
    }
}

static MAY_END_SCALAR: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b"\n\r:#,[]{}?".as_slice());
    while let [byte, later @ ..] = rest {
        (table[*byte as usize], rest) = (true, later);
    }
    table
};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::yaml::events;

    /// Whether the scanner took the text. It panics if libyaml reads it differently.
    fn agrees(text: &str) -> bool {
        let [mut ours, mut theirs] = [(); 2].map(|()| Builder::new(Default::default(), true));
        let is_taken = read_document(&mut ours, text, 0..text.len()).is_some();
        if is_taken {
            let expected = events::read_document(&mut theirs, text, 0..text.len()).map(|()| theirs.finish());
            assert_eq!(format!("{:?}", Ok::<_, ()>(ours.finish())), format!("{expected:?}"), "{text:?}");
        }
        is_taken
    }

    /// `YAML_CORPUS=DIR` compares another directory.
    #[test]
    fn it_agrees_with_libyaml_on_the_test_data() {
        let root =
            std::env::var("YAML_CORPUS").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata").into());
        let files = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
        let is_yaml =
            |it: &ignore::DirEntry| it.path().extension().is_some_and(|it| it == "yaml" || it == "yml");
        let texts = files.filter(is_yaml).filter_map(|it| std::fs::read_to_string(it.path()).ok());
        let (mut taken, mut all) = (0, 0);
        for text in texts {
            let documents = || text.trim_start_matches("---\n").split("\n---\n");
            let is_fast = documents().filter(|it| !agrees(it)).count() == 0;
            documents().for_each(|it| _ = agrees(&it.replace('\n', "\r\n")));
            let is_template = text.contains("{{");
            (taken, all) = (taken + usize::from(is_fast && !is_template), all + usize::from(!is_template));
        }
        println!("{taken} of {all} files without `{{{{` take the fast path");
        assert!(taken * 2 > all);
    }

    fn documents() -> impl Strategy<Value = String> {
        let starts = [
            "a:", "b: ", "a: ", "- ", "- ", "-", "- c: ", "- c:", "", "'q': ", "<<: ", "é: ", "1: ", "# c",
            "k : ",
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
