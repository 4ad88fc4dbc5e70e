//! Lowers the refusals that come only from a value which a guessed release has not been given.
//!
//! Many charts leave a default blank, or write a word such as `set_me`, for each user to replace.
//! No cluster gets the chart with those defaults. An autoscaler's findings stay as they are, since
//! a default that switches one on is meant to work. The release's name is made up as well, so no
//! object is refused only because that name is long.

use super::hit::Hit;
use crate::finding::Severity;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::{Release, ReleaseBasis};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, is_placeholder};

/// A default that starts with one of these, leaving out case and punctuation, asks to be replaced.
const REQUESTS_TO_FILL_IN: [&str; 15] = [
    "changeme",
    "changethis",
    "definedin",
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

/// The characters that join the parts of a name, a host or a URL.
const JOINTS: [char; 3] = ['-', '.', '/'];

pub fn lower_unfilled(store: &Store, release: &Release, object: &Object, hits: &mut [Hit]) {
    if hits.is_empty() || !matches!(release.basis, ReleaseBasis::Guessed { .. }) {
        return;
    }
    let charts = release.chart.tree().into_iter();
    let guess = Guess {
        store,
        defaults: charts.filter_map(|chart| chart.values).collect(),
    };
    for hit in hits {
        if hit.draft.refuser.is_none()
            || hit.severity() != Severity::Error
            || hit.rule.id == "unknown-field"
        {
            continue;
        }
        let (node, _) = deepest(&object.node, &hit.path);
        let excuse = if fits_with_shorter_name(object, node) {
            " (the release is a guess, and a shorter name for it would fit)"
        } else if !object.kind.is_validated() && guess.lacks_value(object, hit) {
            " (the release is a guess, and may lack the value that fills this in)"
        } else {
            continue;
        };
        hit.draft.severity = Some(Severity::Info);
        hit.draft.help += excuse;
    }
}

struct Guess<'a> {
    store: &'a Store,
    /// The `values.yaml` of the chart and of each subchart.
    defaults: Vec<FileId>,
}

impl Guess<'_> {
    fn lacks_value(&self, object: &Object, hit: &Hit) -> bool {
        let (node, absent_key) = deepest(&object.node, &hit.path);
        let is_open = match absent_key {
            Some(key) => is_conditional(self.store, node, key),
            // A finding about a map may be about what one of its fields lacks.
            None => node.children().iter().any(|child| self.is_left_open(child)),
        };
        // A Secret's type asks for certain keys in its `data`.
        let data = object.node.get("data").map_or(&[][..], Node::children);
        let is_named_and_open = |entry: &Node| {
            self.is_left_open(entry) && hit.draft.message.contains(&format!("`{}`", entry.key))
        };
        is_open
            || self.is_left_open(node)
            || hit.spans().any(|span| self.is_unfilled_default(span))
            || has_gap(self.store, node)
            || self.holds_unfilled_default(node)
            || data.iter().any(is_named_and_open)
    }

    fn is_unfilled_default(&self, span: Span) -> bool {
        self.defaults.contains(&span.file)
            && (is_unfilled(self.store.text(span)) || repeats_key(self.store, span))
    }

    fn is_left_open(&self, node: &Node) -> bool {
        is_blank(node)
            && (self.is_unfilled_default(node.span) || is_set_by_action(self.store, node))
    }

    /// Tells whether a template has built the text from a default that asks to be replaced.
    fn holds_unfilled_default(&self, node: &Node) -> bool {
        let Some(text) = node.as_str() else {
            return false;
        };
        let is_part = |default: &str| {
            default.contains(char::is_alphabetic) && text.contains(default) && is_unfilled(default)
        };
        let mut is_found = false;
        for root in self
            .defaults
            .iter()
            .filter_map(|&id| self.store.file(id).root())
        {
            root.visit(&mut Vec::new(), &mut |default, _| {
                is_found |= default.as_str().is_some_and(is_part);
            });
        }
        is_found
    }
}

/// Tells whether the text is a well-formed name that only the made-up name of the release makes too
/// long.
fn fits_with_shorter_name(object: &Object, node: &Node) -> bool {
    let Some(text) = node.as_str() else {
        return false;
    };
    // Each Job of a CronJob adds 11 characters to its name.
    let limit = if object.kind_name() == "CronJob" {
        52
    } else {
        63
    };
    let is_of_name = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-');
    text.len() > limit
        && text.replace(Release::DEFAULT_NAME, "a").len() <= limit
        && text.chars().all(is_of_name)
}

/// Tells whether an action has printed nothing where a part of the text belongs, as in `web..` from
/// `web.{{ .Values.region }}.{{ .Values.domain }}`. A node's span leaves out an empty action at
/// either end.
fn has_gap(store: &Store, node: &Node) -> bool {
    let Some(text) = node.as_str() else {
        return false;
    };
    let source = &store.file(node.span.file).source.text;
    let before = source.get(..node.span.start as usize).unwrap_or_default();
    let after = source.get(node.span.end as usize..).unwrap_or_default();
    let written = store.text(node.span).trim_matches(['"', '\'']);
    let starts_with_action = before.ends_with("}}") || written.starts_with("{{");
    let ends_with_action = after.starts_with("{{") || written.ends_with("}}");
    let is_joined_by_action = |pair: &&str| text.contains(pair) && !written.contains(pair);
    let has_two_joints = ["..", ".-", "-."].iter().any(is_joined_by_action);
    (starts_with_action && text.starts_with(JOINTS))
        || (ends_with_action && text.ends_with(JOINTS))
        || (has_two_joints && written.contains("{{"))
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

/// Tells whether the text of a default is blank, or asks to be replaced. A phrase in capitals, such
/// as `SET-BY-THE-PIPELINE`, is such a request.
fn is_unfilled(written: &str) -> bool {
    let mut letters = written.to_ascii_lowercase();
    letters.retain(|letter| letter.is_alphanumeric());
    let is_word = |part: &&str| part.len() > 1 && part.chars().all(char::is_alphabetic);
    let is_shouted = !written.contains(char::is_lowercase)
        && written.split(['-', '_', '"', '\'']).filter(is_word).count() > 2;
    matches!(letters.as_str(), "" | "null")
        || is_shouted
        || is_placeholder(written.trim_matches(['"', '\'']))
        || REQUESTS_TO_FILL_IN
            .iter()
            .any(|request| letters.starts_with(request))
}

/// Tells whether a default only repeats the end of its key, as in `metricsPort: port`.
fn repeats_key(store: &Store, value: Span) -> bool {
    let source = &store.file(value.file).source.text;
    let before = source.get(..value.start as usize).unwrap_or_default();
    let line = before.rsplit('\n').next().unwrap_or_default();
    let word = store.text(value).trim_matches(['"', '\'']).to_lowercase();
    let key = line.trim_end().strip_suffix(':');
    word.len() > 2 && key.is_some_and(|key| key.to_lowercase().ends_with(&word))
}

/// Gives the template's text from the node's key on.
fn text_from<'a>(store: &'a Store, node: &Node) -> &'a str {
    let source = &store.file(node.key_span.file).source.text;
    source
        .get(node.key_span.start as usize..)
        .unwrap_or_default()
}

/// Tells whether an action would print the node's value. It follows the key, or it prints the key
/// as well.
fn is_set_by_action(store: &Store, node: &Node) -> bool {
    let text = text_from(store, node);
    let rest = text.strip_prefix(node.key.as_str()).unwrap_or(text);
    let mut lines = rest
        .lines()
        .map(|line| line.trim_start_matches([':', ' ', '"', '\'']));
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.starts_with("{{"))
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
