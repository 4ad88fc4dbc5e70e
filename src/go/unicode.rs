//! Classifies characters and changes their case as Go's `unicode` package does.
//!
//! Go goes by a character's general category, and maps one character to one character. Rust's own
//! methods do neither.

use std::sync::LazyLock;

use regex::Regex;

fn class(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the class is valid")
}

fn is_in(class: &Regex, character: char) -> bool {
    class.is_match(character.encode_utf8(&mut [0; 4]))
}

/// Tells whether `%q` writes the character without an escape.
pub fn is_printable(character: char) -> bool {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| class(r"[^\pC\pZ]"));
    matches!(character, ' '..='~') || (!character.is_ascii() && is_in(&CLASS, character))
}

pub fn is_letter(character: char) -> bool {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| class(r"\pL"));
    character.is_ascii_alphabetic() || (!character.is_ascii() && is_in(&CLASS, character))
}

/// Tells whether the character is punctuation. Symbols such as `+` and `$` are not.
pub fn is_punctuation(character: char) -> bool {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| class(r"\pP"));
    if character.is_ascii() {
        return character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character);
    }
    is_in(&CLASS, character)
}

/// Gives the capital letter. A letter such as `ß`, whose capital is two letters, stays as it is.
pub fn to_upper(character: char) -> char {
    let mut capitals = character.to_uppercase();
    match (capitals.next(), capitals.next()) {
        (Some(capital), None) => capital,
        _ => character,
    }
}

pub fn to_lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Gives the form that starts a word. It differs from the capital for digraphs and for Georgian.
pub fn to_title(character: char) -> char {
    match character {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => character,
        _ => to_upper(character),
    }
}
