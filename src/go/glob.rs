//! Matches text against the patterns of Go's `gobwas/glob` package, which Helm and Argo CD use.
//!
//! They differ from a shell's. `**` is any text wherever it stands, so `**/a` needs the slash and
//! does not match `a`. A class holds either one range or a list of characters.

use std::str::Chars;

use regex::{Regex, RegexBuilder};

/// The most bytes that a compiled pattern may take.
const LARGEST_PROGRAM: usize = 1 << 20;

pub struct Glob {
    regex: Regex,
}

#[derive(Debug, PartialEq, Eq)]
pub enum GlobError {
    /// Go refuses the pattern.
    Invalid,
    /// Go may take the pattern, but it is too large to compile here.
    TooLarge,
}

impl Glob {
    /// Compiles a pattern. `*` and `?` do not match the `separator`, if there is one.
    pub fn new(pattern: &str, separator: Option<char>) -> Result<Glob, GlobError> {
        let translated = translate(pattern, separator).ok_or(GlobError::Invalid)?;
        let regex = RegexBuilder::new(&translated)
            .size_limit(LARGEST_PROGRAM)
            .build()
            .map_err(|_| GlobError::TooLarge)?;
        Ok(Glob { regex })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}

/// Gives the pattern as a regular expression, or `None` if Go refuses it.
fn translate(pattern: &str, separator: Option<char>) -> Option<String> {
    let any_character = match separator {
        Some(separator) => format!("[^{}]", literal(separator)),
        None => ".".into(),
    };
    let mut regex = String::from("(?s)^");
    let mut open_braces = 0;
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        match character {
            '*' if eat(&mut rest, '*') => regex += ".*",
            '*' => regex += &format!("{any_character}*"),
            '?' => regex += &any_character,
            '[' => regex += &class(&mut rest)?,
            '{' => {
                open_braces += 1;
                regex += "(?:";
            }
            ',' if open_braces > 0 => regex.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex.push(')');
            }
            '\\' => regex.extend(rest.next().map(literal)),
            _ => regex += &literal(character),
        }
    }
    // The end of the pattern closes any braces that are still open.
    Some(regex + &")".repeat(open_braces) + "$")
}

/// Translates what follows a `[`.
fn class(rest: &mut Chars) -> Option<String> {
    let negation = if eat(rest, '!') { "^" } else { "" };
    if rest.clone().nth(1) == Some('-') {
        let first = rest.next()?;
        let last = rest.nth(1)?;
        return (first <= last && eat(rest, ']'))
            .then(|| format!("[{negation}{}-{}]", literal(first), literal(last)));
    }
    let mut members = String::new();
    loop {
        match rest.next()? {
            ']' => return (!members.is_empty()).then(|| format!("[{negation}{members}]")),
            '\\' => members += &literal(rest.next()?),
            member => members += &literal(member),
        }
    }
}

fn eat(rest: &mut Chars, wanted: char) -> bool {
    let is_next = rest.as_str().starts_with(wanted);
    if is_next {
        rest.next();
    }
    is_next
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}
