//! Splits the actions of a template that may be half typed into words, strings and signs.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a function, a number, a variable or a chain of keys.
    Word,
    /// The text between two quotes.
    Text,
    /// A bracket, `|`, `,`, `=` or `:=`.
    Sign,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The offset of the text in the template.
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_sign(&self, sign: &str) -> bool {
        self.kind == TokenKind::Sign && self.text == sign
    }
}

/// Gives the start of the action that `offset` is in.
pub fn open_action(text: &str, offset: usize) -> Option<usize> {
    let start = text[..offset].rfind("{{")?;
    (!text[start..offset].contains("}}")).then_some(start)
}

/// Gives the tokens of each action that is no comment. An action that is still open ends with its
/// line.
pub fn actions(text: &str) -> impl Iterator<Item = Vec<Token<'_>>> {
    text.split("{{").skip(1).filter_map(move |piece| {
        let end = piece.find("}}").or_else(|| piece.find(['\n', '\r']));
        let inside = piece[..end.unwrap_or(piece.len())].trim_matches('-');
        let start = inside.as_ptr().addr() - text.as_ptr().addr();
        (!inside.trim_start().starts_with("/*")).then(|| tokens(inside, start))
    })
}

fn tokens(action: &str, action_start: usize) -> Vec<Token<'_>> {
    let ends_word = |letter: char| letter.is_whitespace() || "()|,:=\"`".contains(letter);
    let mut tokens = Vec::new();
    let mut rest = action.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_quote = matches!(first, '"' | '`');
        rest = &rest[usize::from(is_quote)..];
        let (kind, length) = match first {
            _ if is_quote => (TokenKind::Text, text_length(rest, first)),
            ':' if rest.starts_with(":=") => (TokenKind::Sign, 2),
            _ if ends_word(first) => (TokenKind::Sign, 1),
            _ => (TokenKind::Word, rest.find(ends_word).unwrap_or(rest.len())),
        };
        tokens.push(Token {
            kind,
            text: &rest[..length],
            start: action_start + action.len() - rest.len(),
        });
        rest = &rest[length..];
        if is_quote {
            rest = rest.strip_prefix(first).unwrap_or(rest);
        }
        rest = rest.trim_start();
    }
    tokens
}

/// Measures a string up to its closing quote. A string that has none yet ends at a space.
fn text_length(rest: &str, quote: char) -> usize {
    let mut quotes = rest.match_indices(quote).map(|(at, _)| at);
    let closing = quotes.find(|&at| quote == '`' || !rest[..at].ends_with('\\'));
    closing
        .or_else(|| rest.find(char::is_whitespace))
        .unwrap_or(rest.len())
}
