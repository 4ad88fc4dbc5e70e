//! Finds the places where a file's text holds the values of a Secret.

use std::ops::Range;

use super::declarations::split_indentation;
use super::store::File;
use crate::source::Span;
use crate::yaml::Node;

/// kubectl keeps the whole object in this annotation, values included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// These keys of a Secret hold no secret value. Any other key may be a `data` that is misspelt or
/// wrongly indented.
const PUBLIC_KEYS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// Text without one of these words holds no Secret, and need not be parsed whole for them. A mere
/// reference, such as `secretKeyRef`, does not count.
fn has_secret_word(text: &str) -> bool {
    let goes_on = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    // A copy of a whole stream would be a sixth of the memory that its check takes.
    text.split("\n---").any(|document| {
        let lowered = document.to_ascii_lowercase();
        let mut after_secret = lowered.split("secret").skip(1);
        lowered.contains("stringdata")
            || after_secret.any(|rest| !rest.starts_with(goes_on) || rest.starts_with("generator"))
    })
}

/// Gives the nodes that hold the values of a Secret. Each is a scalar, or a collection of scalars.
/// Of any other document, it gives only `stringData`.
pub fn values_of(document: &Node) -> impl Iterator<Item = &Node> {
    let is_secret = document
        .str_at("kind")
        .is_some_and(|kind| kind.eq_ignore_ascii_case("Secret"))
        && ["apiVersion", "metadata", "data", "stringData"]
            .iter()
            .any(|key| document.entry(key).is_some());
    let last_applied = document
        .at("metadata.annotations")
        .and_then(|annotations| annotations.get(LAST_APPLIED));
    // A reference to a Secret, as in a patch's target, has a name beside its kind.
    let is_public = |entry: &Node| {
        PUBLIC_KEYS
            .iter()
            .chain(&["name", "namespace"])
            .any(|key| entry.key == *key)
    };
    // Only a Secret has `stringData`. That key counts in any document, so that a forgotten `---`
    // does not reveal its values.
    let values = document
        .entries()
        .filter(move |entry| entry.key == "stringData" || (is_secret && !is_public(entry)));
    values.chain(last_applied.filter(|_| is_secret))
}

/// Calls `visit` on each scalar at or below the node.
pub fn for_each_scalar<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Node)) {
    if !node.is_collection() {
        visit(node);
    }
    for child in node.children() {
        for_each_scalar(child, visit);
    }
}

/// Gives the byte ranges of the secret values in a file, in any order. Secrets are found at any
/// depth, as in a chart's values or an inline patch.
pub fn ranges_in(file: &File) -> Vec<Range<usize>> {
    let text = &file.source.text;
    if !has_secret_word(text) {
        return Vec::new();
    }
    let content = file.content();
    let mut spans = Vec::new();
    for document in &content.objects {
        add_spans(&document.node, &mut spans);
    }
    let mut ranges: Vec<_> = spans
        .into_iter()
        .filter(|span| span.file == file.id)
        .map(Span::range)
        .collect();
    let is_broken = content.is_template || !content.errors.is_empty();
    // A value that a repeated key has overwritten is in no tree, so only the text shows it.
    let mut overwritten: Vec<usize> = content
        .repeated_keys
        .iter()
        .map(|(key, _)| key.start as usize)
        .collect();
    overwritten.sort_unstable();
    if is_broken || !overwritten.is_empty() {
        let mut start = 0;
        for document in text.split_inclusive("\n---") {
            let next = overwritten.get(overwritten.partition_point(|&key| key < start));
            let has_overwritten = next.is_some_and(|&key| key < start + document.len());
            if (is_broken || has_overwritten) && declares_secret(document) {
                ranges.extend(
                    ranges_by_line(document).map(|range| start + range.start..start + range.end),
                );
            }
            start += document.len();
        }
    }
    ranges
}

fn add_spans(node: &Node, spans: &mut Vec<Span>) {
    let mut add = |values: &Node| for_each_scalar(values, &mut |scalar| spans.push(scalar.span));
    for values in values_of(node) {
        add(values);
    }
    if node.key.eq_ignore_ascii_case("secretGenerator") {
        for generator in node.children() {
            if let Some(literals) = generator.get("literals") {
                add(literals);
            }
        }
        return;
    }
    // An inline patch holds its Secret as text, or names it as the target of its operations.
    if node
        .text()
        .is_some_and(|text| text.contains("ata") && declares_secret(text))
    {
        add(node);
    } else if node.is_map()
        && node.str_at("target.kind") == Some("Secret")
        && let Some(patch) = node.get("patch")
    {
        add(patch);
    }
    for child in node.children() {
        add_spans(child, spans);
    }
}

/// Letter case is ignored, because a misspelt `kind` makes a value no less secret.
fn declares_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_kind = |(at, word): (usize, &str)| {
        text[..at]
            .trim_end_matches([' ', '"', '\'', ':'])
            .ends_with("kind")
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    text.contains("secretgenerator")
        || text.contains("stringdata:")
        || text.match_indices("secret").any(is_kind)
}

/// Finds the secret values in a document that does not parse. Indentation cannot be trusted there,
/// so everything counts from a key that holds values up to the next key of the object itself. A
/// template's actions stay readable, apart from the strings in them.
fn ranges_by_line(document: &str) -> impl Iterator<Item = Range<usize>> {
    let mut ranges = Vec::new();
    let mut values_indentation = None;
    let mut start = 0;
    for line in document.split_inclusive('\n') {
        let (indentation, entry) = split_indentation(line);
        let key = entry
            .trim_start_matches(['"', '\''])
            .split([':', '"', '\''])
            .next()
            .unwrap_or_default();
        let is_own_key = [
            "apiVersion",
            "kind",
            "metadata",
            "type",
            "immutable",
            "resources",
        ]
        .contains(&key);
        if is_own_key && values_indentation.is_some_and(|outer| indentation <= outer) {
            values_indentation = None;
        }
        let opener = ["stringData", "data", "literals", LAST_APPLIED]
            .iter()
            .find_map(|name| {
                let mut found = line
                    .match_indices(name)
                    .filter(|(at, _)| !line[..*at].ends_with(char::is_alphabetic));
                found.next().map(|(at, _)| at + name.len() + 1)
            });
        let from = match (values_indentation, opener) {
            (Some(_), _) => Some(indentation),
            (None, Some(after_key)) => Some(line.ceil_char_boundary(after_key)),
            (None, None) => None,
        };
        if values_indentation.is_none() && opener.is_some() {
            values_indentation = Some(indentation);
        }
        let end = line.trim_end().len();
        if let Some(from) = from
            && from < end
        {
            for part in outside_actions(line, from..end) {
                ranges.push(start + part.start..start + part.end);
            }
        }
        start += line.len();
    }
    ranges.into_iter()
}

/// Gives the parts of `range` that may be secret. On a line with a template's actions, those are
/// the text between the actions and the strings in them, without the line's key.
fn outside_actions(line: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let Some(first_action) = line[range.clone()].find("{{") else {
        return vec![range];
    };
    let key_end = line[range.start..range.start + first_action]
        .find(": ")
        .map_or(0, |colon| colon + 2);
    let mut parts = Vec::new();
    let mut is_in_action = false;
    let mut is_in_string = false;
    for (offset, letter) in line[range.start + key_end..range.end].char_indices() {
        let at = range.start + key_end + offset;
        if line[at..].starts_with("{{") {
            is_in_action = true;
        }
        let is_quote = is_in_action && letter == '"';
        if !is_quote && (is_in_string || (!is_in_action && !letter.is_whitespace())) {
            parts.push(at..at + letter.len_utf8());
        }
        if is_quote {
            is_in_string = !is_in_string;
        }
        if !is_in_string && line[..at + letter.len_utf8()].ends_with("}}") {
            is_in_action = false;
        }
    }
    parts
}
