//! Converts the scalars that kustomize reads or writes differently from kubectl.

use super::field_spec::{in_place_of, rewrite_children};
use crate::model::Object;
use crate::yaml::{Node, Style, Value, is_timestamp, resolve_plain};

/// Gives a copy of `node` in which booleans such as `Off` or `yes` are strings, or `None` if it has
/// none. kustomize reads YAML 1.2, where these words are strings, and quotes them on output.
pub fn with_words_as_strings(node: &Node) -> Option<Node> {
    node.rewrite(&mut word_as_string)
}

pub fn word_as_string(scalar: &Node) -> Option<Node> {
    let Value::Bool(_, word) = scalar.value else {
        return None;
    };
    (!word.eq_ignore_ascii_case("true") && !word.eq_ignore_ascii_case("false")).then(|| Node {
        value: Value::Str(word.into()),
        ..scalar.clone()
    })
}

/// Gives a date without quotes as kustomize prints it, which is with a time and a time zone.
pub fn date_as_time(scalar: &Node) -> Option<Node> {
    let text = scalar.text().filter(|text| {
        scalar.style == Style::Plain && text.as_bytes().get(4) == Some(&b'-') && is_timestamp(text)
    })?;
    let printed = match text.split_once(' ') {
        Some((date, time)) => format!("{date}T{time}Z"),
        None if text.contains(':') => return None,
        None => format!("{text}T00:00:00Z"),
    };
    Some(Node::string(printed, scalar.span))
}

/// Tells whether `scalar` is a number such as `1.10`, whose spelling the tree has lost.
pub fn has_lost_spelling(scalar: &Node) -> bool {
    matches!(scalar.value, Value::Int(_) | Value::Float(_))
        && scalar.style == Style::Plain
        && scalar
            .scalar_text()
            .is_some_and(|text| text.len() != scalar.span.range().len())
}

/// Gives a number, a boolean or a null as the string that spells it. Gives `None` for any other
/// value.
pub fn as_string(scalar: &Node) -> Option<Node> {
    let text = match &scalar.value {
        Value::Str(_) | Value::List(_) | Value::Map(_) => return None,
        // The tree does not keep the spelling of a null, but the length of its text gives it away.
        Value::Null => match scalar.span.range().len() {
            0 => "".into(),
            1 => "~".into(),
            _ => "null".into(),
        },
        _ if has_lost_spelling(scalar) => {
            return Some(in_place_of(scalar, Node::unknown_at(scalar.span)));
        }
        _ => scalar.scalar_text()?,
    };
    Some(in_place_of(scalar, Node::string(text, scalar.span)))
}

/// Turns each value of the object's `labels` or `annotations` into a string.
pub fn stringify_metadata(object: &mut Node, key: &str) {
    let written = object
        .entry("metadata")
        .and_then(|metadata| metadata.entry(key));
    if let Some(strings) = written.and_then(|map| rewrite_children(map, as_string))
        && let Some(metadata) = object.entry_mut("metadata")
    {
        metadata.set(strings);
    }
}

/// What is known of the quotes in the text that kustomize holds for an object. They matter because
/// a value that is written over a quoted one gets the quotes, so `7` over `"5"` is a string.
#[derive(Clone, Copy)]
pub enum Quotes {
    AsWritten,
    /// Only the strings that would otherwise have another type are sure to have quotes.
    WhereNeeded,
}

impl Quotes {
    pub fn of(object: &Object) -> Quotes {
        if object.is_from_chart || object.is_reformatted {
            Quotes::WhereNeeded
        } else {
            Quotes::AsWritten
        }
    }

    /// Gives the value that a field has once the scalar `new` is written over `old`.
    pub fn overwrite(self, old: &Node, new: &Node) -> Node {
        let needs_quotes = |text| resolve_plain(text).is_some();
        let has_quotes = matches!(
            (self, old.style),
            (Quotes::AsWritten, Style::Delimited | Style::Literal)
        );
        let is_quoted = old
            .text()
            .is_some_and(|text| has_quotes || needs_quotes(text));
        let mut result = new.clone();
        match new.text() {
            None if is_quoted => return as_string(new).unwrap_or(result),
            // The style is handed on, since a later step may write over this value in turn.
            Some(text) if !needs_quotes(text) => match new.style {
                Style::Plain if is_quoted => result.style = Style::Delimited,
                Style::Delimited if !is_quoted => result.style = Style::Plain,
                _ => {}
            },
            _ => {}
        }
        result
    }
}

/// Writes `node` as Go's JSON encoder does: with sorted keys, and with HTML's characters escaped.
pub fn go_json(node: &Node, is_indented: bool) -> String {
    let mut value = with_nulls(node);
    value.sort_all_objects();
    let mut text = if is_indented {
        format!("{value:#}")
    } else {
        value.to_string()
    };
    for character in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        text = text.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    text
}

fn with_nulls(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::List(items) => items.iter().map(with_nulls).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|entry| (entry.key.as_str(), with_nulls(entry)))
            .collect(),
        _ => node.to_json(),
    }
}
