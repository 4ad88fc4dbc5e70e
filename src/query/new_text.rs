//! Writes the text that is added to a user's YAML file.

use crate::yaml::resolve_plain;

/// Writes a string in quotes that both YAML and JSON take.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Writes a string so that YAML reads it back as that string. A bare `Off` would be a boolean.
pub fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_alphanumeric() || first == '.')
        && text
            .chars()
            .all(|letter| letter.is_alphanumeric() || "-./_".contains(letter));
    // kustomize would rewrite a bare `2024-01-31` as a time.
    let may_be_date = text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('-');
    if is_word && !may_be_date && resolve_plain(text).is_none() {
        text.into()
    } else {
        quoted(text)
    }
}
