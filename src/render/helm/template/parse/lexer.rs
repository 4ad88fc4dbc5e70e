//! Splits one action into tokens, by the rules of Go's lexer.

use std::ops::Range;

/// The only characters that separate tokens, and that a trim marker takes away.
pub const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, `true`, `false`, `nil` or the name of a function.
    Word,
    Variable,
    Field,
    Dot,
    String,
    Character,
    Number,
    Declare,
    Assign,
    Comma,
    Pipe,
    Open,
    Close,
}

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub kind: TokenKind,
    pub text: &'t str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// How an action meets the text around it.
#[derive(Clone, Copy, Default)]
pub struct Delimiters {
    /// The offset after the closing `}}`.
    pub end: usize,
    pub trims_before: bool,
    pub trims_after: bool,
    pub is_comment: bool,
}

/// Reads the action whose `{{` is at `start`, and adds its tokens to `tokens`.
pub fn read_action<'t>(
    text: &'t str,
    start: usize,
    tokens: &mut Vec<Token<'t>>,
) -> Result<Delimiters, String> {
    let inside = &text[start + 2..];
    let after_marker = inside
        .strip_prefix('-')
        .and_then(|rest| rest.strip_prefix(SPACES));
    let mut rest = after_marker.unwrap_or(inside);
    let comment = rest.strip_prefix("/*");
    if let Some(comment) = comment {
        let length = comment.find("*/").ok_or("the comment is not closed")?;
        rest = &comment[length + 2..];
    }
    loop {
        let closing = match rest.as_bytes() {
            [b'}', b'}', ..] => Some(2),
            [b' ' | b'\t' | b'\r' | b'\n', b'-', b'}', b'}', ..] => Some(4),
            _ if comment.is_some() => return Err("`}}` must follow `*/` at once".into()),
            [b' ' | b'\t' | b'\r' | b'\n', ..] => {
                rest = &rest[1..];
                continue;
            }
            _ => None,
        };
        let start = text.len() - rest.len();
        if let Some(length) = closing {
            return Ok(Delimiters {
                end: start + length,
                trims_before: after_marker.is_some(),
                trims_after: length == 4,
                is_comment: comment.is_some(),
            });
        }
        let (kind, length) = next_token(rest)?;
        tokens.push(Token {
            kind,
            text: &rest[..length],
            start,
        });
        rest = &rest[length..];
    }
}

/// Measures the action that `bytes` starts with, which takes less time than reading its tokens.
pub fn action_length(bytes: &[u8]) -> Option<usize> {
    let mut length = 2;
    loop {
        length += match bytes.get(length..)? {
            [b'}', b'}', ..] => return Some(length + 2),
            [b'{', b'{', ..] => return None,
            quoted @ [b'"' | b'`' | b'\'', ..] => quoted_length(quoted).ok()?,
            _ => 1,
        };
    }
}

/// Gives the kind and the length of the token that `rest` starts with.
fn next_token(rest: &str) -> Result<(TokenKind, usize), String> {
    Ok(match rest.as_bytes() {
        [] | [b'{', b'{', ..] => return Err("the action is not closed".into()),
        [b':', b'=', ..] => (TokenKind::Declare, 2),
        [b'=', ..] => (TokenKind::Assign, 1),
        [b',', ..] => (TokenKind::Comma, 1),
        [b'|', ..] => (TokenKind::Pipe, 1),
        [b'(', ..] => (TokenKind::Open, 1),
        [b')', ..] => (TokenKind::Close, 1),
        [b'"' | b'`', ..] => (TokenKind::String, quoted_length(rest.as_bytes())?),
        [b'\'', ..] => (TokenKind::Character, quoted_length(rest.as_bytes())?),
        [b'+' | b'-' | b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (TokenKind::Number, number_length(rest))
        }
        [b'$', ..] => (TokenKind::Variable, name_end(rest, 1)?),
        [b'.', ..] => match name_end(rest, 1)? {
            1 => (TokenKind::Dot, 1),
            length => (TokenKind::Field, length),
        },
        [b'/', b'*', ..] => return Err("a comment must start with `{{/*` or `{{- /*`".into()),
        _ if rest.starts_with(is_in_name) => (TokenKind::Word, name_end(rest, 0)?),
        _ => return Err(unexpected_character(rest)),
    })
}

fn is_in_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn unexpected_character(rest: &str) -> String {
    let character = rest.chars().next().unwrap_or_default();
    format!("`{}` is not expected here", character.escape_debug())
}

/// Finds the end of the name that starts at `from`. Few characters may follow a name, which rules
/// out `.Values.my-key` and `$count=1`.
fn name_end(text: &str, from: usize) -> Result<usize, String> {
    let rest = text[from..].trim_start_matches(is_in_name);
    let end = text.len() - rest.len();
    match rest.as_bytes() {
        [] | [b'}', b'}', ..] => Ok(end),
        [next, ..] if b" \t\r\n.,|:()".contains(next) => Ok(end),
        [b'-', b'}', b'}', ..] => Err("`-}}` needs a space before it".into()),
        [b'-', ..] => Err("a name cannot hold `-`, so such a key needs `index`".into()),
        _ => Err(unexpected_character(rest)),
    }
}

/// Measures a string or a character with its quotes. Only a raw string may span lines.
fn quoted_length(bytes: &[u8]) -> Result<usize, String> {
    let quote = bytes[0];
    let is_raw = quote == b'`';
    let mut is_escaped = false;
    for (index, &byte) in bytes.iter().enumerate().skip(1) {
        if byte == b'\n' && !is_raw {
            break;
        }
        if byte == quote && !is_escaped {
            return Ok(index + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped && !is_raw;
    }
    Err("a quote is not closed".into())
}

/// Measures all that may belong to a number. None of it may follow a number without a space, so
/// taking too much only turns one syntax error into another.
fn number_length(text: &str) -> usize {
    let rest = text.trim_start_matches(|next| is_in_name(next) || matches!(next, '.' | '+' | '-'));
    text.len() - rest.len()
}
