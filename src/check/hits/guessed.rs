//! Lowers the refusals that come only from a value which a guessed release has not been given.
//!
//! Many charts leave a default blank, or write a word such as `set_me`, for each user to replace.
//! No cluster gets the chart with those defaults. An autoscaler's findings stay as they are, since
//! a default that switches one on is meant to work.

use super::hit::Hit;
use crate::finding::Severity;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::{Release, ReleaseBasis};
use crate::source::Span;
use crate::yaml::{Node, Step, is_placeholder};

/// A default that starts with one of these, leaving out case and punctuation, asks to be replaced.
const REQUESTS_TO_FILL_IN: [&str; 14] = [
    "changeme",
    "changethis",
    "fillin",
    "fillme",
    "fixme",
    "mustbeset",
    "overrideme",
    "placeholder",
    "replace",
    "setme",
    "tbd",
    "tobe",
    "todo",
    "your",
];

pub fn lower_unfilled(store: &Store, release: &Release, object: &Object, hits: &mut [Hit]) {
    if !matches!(release.basis, ReleaseBasis::Guessed { .. }) || object.kind.is_validated() {
        return;
    }
    let charts = release.chart.tree();
    let is_unfilled_default = |span: Span| {
        charts.iter().any(|chart| chart.values == Some(span.file)) && is_unfilled(store.text(span))
    };
    let is_left_open = |node: &Node| {
        is_blank(node) && (is_unfilled_default(node.span) || is_set_by_action(store, node))
    };
    for hit in hits {
        if hit.draft.refuser.is_none() || hit.severity() != Severity::Error {
            continue;
        }
        // A finding about a map may be about what one of its fields lacks.
        let (node, absent_key) = deepest(&object.node, &hit.path);
        let lacks_value = match absent_key {
            Some(key) => is_left_open(node) || is_conditional(store, node, key),
            None => is_left_open(node) || node.children().iter().any(is_left_open),
        };
        let is_stray_key = hit.rule.id == "unknown-field";
        if !is_stray_key && (lacks_value || hit.spans().any(is_unfilled_default)) {
            hit.draft.severity = Some(Severity::Info);
            hit.draft.help +=
                " (the release is a guess, and may lack the value that fills this in)";
        }
    }
}

/// Follows `path` as far as the object has it, and also gives the first key that is absent.
fn deepest<'a>(root: &'a Node, path: &'a [Step]) -> (&'a Node, Option<&'a str>) {
    let mut node = root;
    for step in path {
        match step {
            Step::Key(key) => match node.entry(key) {
                Some(child) => node = child,
                None => return (node, Some(key.as_str())),
            },
            Step::Index(_) => node = node.child(step).unwrap_or(node),
        }
    }
    (node, None)
}

fn is_blank(node: &Node) -> bool {
    node.is_null()
        || node.as_str() == Some("")
        || (node.is_collection() && node.children().is_empty())
}

/// Tells whether the text of a default is blank, or asks to be replaced.
fn is_unfilled(written: &str) -> bool {
    let mut letters = written.to_ascii_lowercase();
    letters.retain(|letter| letter.is_alphanumeric());
    matches!(letters.as_str(), "" | "null")
        || is_placeholder(written.trim_matches(['"', '\'']))
        || REQUESTS_TO_FILL_IN
            .iter()
            .any(|request| letters.starts_with(request))
}

/// Gives the template's text from the node's key on.
fn text_from<'a>(store: &'a Store, node: &Node) -> &'a str {
    let source = &store.file(node.key_span.file).source.text;
    source
        .get(node.key_span.start as usize..)
        .unwrap_or_default()
}

/// Tells whether an action follows the node's key, and so would print its value.
fn is_set_by_action(store: &Store, node: &Node) -> bool {
    text_from(store, node)
        .strip_prefix(node.key.as_str())
        .is_some_and(|rest| {
            rest.trim_start_matches([':', ' ', '\r', '\n', '"', '\''])
                .starts_with("{{")
        })
}

/// Tells whether the template writes `key` in this map right after an action such as `with`, which
/// has left it out.
fn is_conditional(store: &Store, map: &Node, key: &str) -> bool {
    let document = text_from(store, map).split("\n---").next();
    let mut follows_action = false;
    for line in document.unwrap_or_default().lines() {
        let line = line.trim_start_matches([' ', '-']);
        let has_key = line
            .strip_prefix(key)
            .is_some_and(|rest| rest.starts_with(':'));
        if has_key {
            return follows_action;
        }
        follows_action = line.starts_with("{{");
    }
    false
}
