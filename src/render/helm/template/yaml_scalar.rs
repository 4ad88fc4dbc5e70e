//! Writes one string as a YAML scalar, with the quotes, escapes and line breaks that Go gives it.

use crate::yaml::{is_timestamp, resolve_plain};

/// A line is folded at the first single space past this column.
const FOLD_COLUMN: usize = 80;
/// A longer key is written after a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Plain,
    Single,
    Double,
    Literal,
}

/// Appends strings to a text whose last line already has `column` characters.
pub struct ScalarWriter<'o> {
    pub out: &'o mut String,
    pub column: usize,
    /// The indentation of every further line.
    pub indent: usize,
    pub may_fold: bool,
}

/// Tells whether the text may stand before a `:` on one line.
pub fn is_simple_key(text: &str) -> bool {
    text.len() <= LONGEST_SIMPLE_KEY && !text.contains(is_break)
}

impl ScalarWriter<'_> {
    pub fn write(&mut self, text: &str) {
        let quoting = choose_quoting(text);
        match quoting {
            Quoting::Plain if !self.may_fold || self.column + text.len() <= FOLD_COLUMN => {
                self.push_str(text);
            }
            Quoting::Plain => self.write_folded(text, quoting),
            Quoting::Single | Quoting::Double => {
                let quote = if quoting == Quoting::Single {
                    "'"
                } else {
                    "\""
                };
                self.push_str(quote);
                self.write_folded(text, quoting);
                self.indent_new_line();
                self.push_str(quote);
            }
            Quoting::Literal => self.write_literal(text),
        }
    }

    fn push_str(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    fn push(&mut self, character: char) {
        self.out.push(character);
        self.column = if is_break(character) {
            0
        } else {
            self.column + 1
        };
    }

    fn indent_new_line(&mut self) {
        if self.column == 0 {
            self.out.extend(std::iter::repeat_n(' ', self.indent));
            self.column = self.indent;
        }
    }

    fn write_folded(&mut self, text: &str, quoting: Quoting) {
        for (at, character) in text.char_indices() {
            let before = &text[..at];
            let after = &text[at + character.len_utf8()..];
            if before.ends_with(is_break) && !is_break(character) {
                self.indent_new_line();
            }
            // Only an escape can keep a space at the start of a line.
            let is_fold = character == ' '
                && self.may_fold
                && self.column > FOLD_COLUMN
                && !(before.is_empty() || before.ends_with(' ') || after.is_empty())
                && (quoting == Quoting::Double || !after.starts_with(' '));
            match quoting {
                _ if is_fold => {
                    self.push('\n');
                    self.indent_new_line();
                    if after.starts_with(' ') {
                        self.push('\\');
                    }
                }
                Quoting::Single if character == '\'' => self.push_str("''"),
                Quoting::Double => self.push_escaped(character),
                _ => self.push(character),
            }
        }
    }

    fn push_escaped(&mut self, character: char) {
        let code = u32::from(character);
        let letter = match character {
            '"' | '\\' => character,
            '\0' => '0',
            '\x07'..='\r' => char::from(b"abtnvfr"[code as usize - 7]),
            '\x1b' => 'e',
            '\u{85}' => 'N',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ if is_printable(character) => return self.push(character),
            ..='\u{ff}' => return self.push_str(&format!("\\x{code:02X}")),
            ..='\u{ffff}' => return self.push_str(&format!("\\u{code:04X}")),
            _ => return self.push_str(&format!("\\U{code:08X}")),
        };
        self.push('\\');
        self.push(letter);
    }

    fn write_literal(&mut self, text: &str) {
        self.push('|');
        if text.starts_with(|first: char| first == ' ' || is_break(first)) {
            self.push('2');
        }
        match text.strip_suffix(is_break) {
            None => self.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.push('+'),
            Some(_) => {}
        }
        self.push('\n');
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.indent_new_line();
            }
            self.push_str(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
    }
}

fn choose_quoting(text: &str) -> Quoting {
    let mut has_break = false;
    let mut has_indented_line = false;
    let mut has_indicator = starts_with_indicator(text) || text.ends_with([' ', ':']);
    let mut previous = '\0';
    for character in text.chars() {
        match character {
            ' ' => {
                has_indicator |= previous == ':';
                has_indented_line |= is_break(previous);
            }
            '#' => has_indicator |= previous == ' ',
            '!'..='~' => {}
            _ if !is_printable(character) => return Quoting::Double,
            _ if is_break(character) && previous == ' ' => return Quoting::Double,
            _ => has_break |= is_break(character),
        }
        previous = character;
    }
    if has_break && text.contains('\n') {
        return if previous == ' ' {
            Quoting::Double
        } else {
            Quoting::Literal
        };
    }
    if has_indented_line || resolve_plain(text).is_some() || is_timestamp(text) || is_base_60(text)
    {
        Quoting::Double
    } else if has_break || has_indicator {
        Quoting::Single
    } else {
        Quoting::Plain
    }
}

fn starts_with_indicator(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Go escapes all other characters, and so also each one of four bytes, such as an emoji.
fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

/// Tells whether the text is like `12:30`, which YAML 1.1 reads as a number in base 60.
fn is_base_60(text: &str) -> bool {
    let mut parts = text
        .trim_start_matches(['+', '-'])
        .split('.')
        .next()
        .unwrap_or(text)
        .split(':');
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_minutes =
        |part: &str| is_number(part) && (part.len() == 1 || (part.len() == 2 && part < "60"));
    text.contains(':')
        && parts.next().is_some_and(is_number)
        && parts.clone().next().is_some()
        && parts.all(is_minutes)
}
