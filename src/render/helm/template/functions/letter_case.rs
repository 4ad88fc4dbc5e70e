//! Implements the functions that change the case of letters and the style of a name.
//!
//! Sprig has rules of its own for digits, punctuation and runs of capitals, which no crate shares.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::Str;
use crate::go::unicode::{is_letter, is_punctuation, to_lower, to_title, to_upper};
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::value::Value;

pub const FUNCTIONS: &[Function] = &[
    Function::new("upper", &[Str], |call| {
        map_characters(call, |_, character| to_upper(character))
    }),
    Function::new("lower", &[Str], |call| {
        map_characters(call, |_, character| to_lower(character))
    }),
    Function::new("title", &[Str], |call| map_characters(call, title)),
    Function::new("untitle", &[Str], |call| map_characters(call, untitle)),
    Function::new("swapcase", &[Str], |call| map_characters(call, swap_case)),
    Function::new("camelcase", &[Str], |call| {
        call.string(&camel_case(call.str(0)?))
    }),
    Function::new("snakecase", &[Str], |call| {
        call.string(&join_words(call.str(0)?, '_'))
    }),
    Function::new("kebabcase", &[Str], |call| {
        call.string(&join_words(call.str(0)?, '-'))
    }),
];

/// Replaces each character by what `change` makes of the one before it and of itself.
fn map_characters<'a>(
    call: &Call<'_, 'a>,
    change: impl Fn(char, char) -> char,
) -> Outcome<Value<'a>> {
    let text = call.str(0)?;
    let mut changed = String::with_capacity(text.len());
    let mut before = ' ';
    for character in text.chars() {
        changed.push(change(before, character));
        before = character;
    }
    call.string(&changed)
}

fn title(before: char, character: char) -> char {
    let ends_word = before.is_ascii() && !before.is_ascii_alphanumeric() && before != '_';
    if ends_word || before.is_whitespace() {
        to_title(character)
    } else {
        character
    }
}

fn untitle(before: char, character: char) -> char {
    if before.is_whitespace() {
        to_lower(character)
    } else {
        character
    }
}

fn swap_case(before: char, character: char) -> char {
    if !character.is_lowercase() {
        to_lower(character)
    } else if before.is_whitespace() {
        to_title(character)
    } else {
        to_upper(character)
    }
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Starts each word with a capital, and drops the connector before it. The capitals that a word
/// already starts with become small after the first.
fn camel_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut result = text[..text.len() - words.len()].to_string();
    if words.is_empty() {
        // Sprig repeats the last character of a text that has only connectors.
        result.extend(text.chars().next_back());
    }
    let mut is_in_capitals = false;
    let mut before = None;
    for character in words.chars() {
        if is_connector(character) {
            result.push(character);
        } else if before.is_none_or(is_connector) {
            if before.is_some() {
                result.pop();
            }
            is_in_capitals = character.is_uppercase();
            result.push(to_upper(character));
        } else {
            is_in_capitals &= character.is_uppercase();
            result.push(if is_in_capitals {
                to_lower(character)
            } else {
                character
            });
        }
        before = Some(character);
    }
    result
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WordKind {
    Connector,
    Punctuation,
    Capitalised,
    Lowercase,
    Number,
    Other,
}

impl WordKind {
    fn of(character: char) -> WordKind {
        let is_ideograph = matches!(
            character,
            '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}'
        );
        match character {
            _ if is_connector(character) => WordKind::Connector,
            _ if is_punctuation(character) => WordKind::Punctuation,
            _ if character.is_numeric() => WordKind::Number,
            _ if is_ideograph || !is_letter(character) => WordKind::Other,
            _ if character.is_uppercase() => WordKind::Capitalised,
            _ => WordKind::Lowercase,
        }
    }

    fn separates(self) -> bool {
        matches!(self, WordKind::Connector | WordKind::Punctuation)
    }
}

/// Gives the kind of the word that starts the text with `first`, and its length.
fn first_word(text: &str, first: char) -> (WordKind, usize) {
    let run = |text: &str, kind: WordKind| {
        text.find(|character| WordKind::of(character) != kind)
            .unwrap_or(text.len())
    };
    let kind = WordKind::of(first);
    let length = run(text, kind);
    let small_letters = run(&text[length..], WordKind::Lowercase);
    let length = match kind {
        // After other punctuation, `-` and `_` count as punctuation too.
        WordKind::Punctuation => text
            .find(|character| !is_punctuation(character))
            .unwrap_or(text.len()),
        WordKind::Capitalised if length == first.len_utf8() => length + small_letters,
        // In `HTTPServer`, the last capital belongs to the next word.
        WordKind::Capitalised if small_letters > 0 => text.floor_char_boundary(length - 1),
        _ => length,
    };
    (kind, length)
}

/// Writes the words of a name in small letters, with `connector` between them.
fn join_words(mut text: &str, connector: char) -> String {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let (kind, length) = first_word(text, first);
        words.push((kind, &text[..length]));
        text = &text[length..];
    }
    let mut joined = String::new();
    let mut before = WordKind::Connector;
    // A number takes the small letters and the numbers after it into its word, as in `2xx`.
    let mut follows_number = false;
    for (index, &(kind, word)) in words.iter().enumerate() {
        let next = words.get(index + 1).map(|(kind, _)| *kind);
        let continues_number =
            follows_number && matches!(kind, WordKind::Lowercase | WordKind::Number);
        let is_suffix = kind == WordKind::Number && next != Some(WordKind::Lowercase);
        if !(before.separates() || kind.separates() || continues_number || is_suffix) {
            joined.push(connector);
        }
        for character in word.chars() {
            joined.push(match kind {
                WordKind::Connector => connector,
                WordKind::Capitalised => to_lower(character),
                _ => character,
            });
        }
        follows_number = continues_number || kind == WordKind::Number;
        before = kind;
    }
    joined
}
