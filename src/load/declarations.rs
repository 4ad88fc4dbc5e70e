//! Finds the objects that a text declares by reading its lines. It is for text that does not parse,
//! or is not YAML.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem;

use crate::model::{KindRole, KnownKind, kinds_with_schemas};
use crate::source::Language;

/// The most bytes before or after a `kind` in which its `metadata` or `spec` is looked for. Without
/// a limit, the search would take quadratic time.
const SEARCH_BYTES: usize = 4096;

/// Gives the kinds that scale something, or that serve a kind that does.
fn autoscaling_kinds() -> impl Iterator<Item = &'static KnownKind> {
    kinds_with_schemas().filter(|known| known.role != KindRole::Definition)
}

/// Gives the place of the kind's name for each autoscaler that the text declares. A mere reference
/// to an autoscaler is left out, because it has no `metadata` or `spec` beside it.
pub fn autoscalers(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for known in autoscaling_kinds() {
        // Other vendors use the names of Karpenter's kinds too.
        if known.role != KindRole::NodeProvisioning || text.contains("karpenter.") {
            found.extend(of_kind(text, known.name));
        }
    }
    found.sort_by_key(|range| range.start);
    found
}

/// Works like [`autoscalers`], but for any one kind.
pub fn of_kind<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    kind_values(text, kind).filter(|value| has_body(text, value.start))
}

/// Tells whether the text declares an autoscaler, or refers to one by its kind as a patch does.
pub fn names_autoscaler_kind(text: &str) -> bool {
    autoscaling_kinds()
        .any(|known| known.role.is_validated() && kind_values(text, known.name).next().is_some())
        || !autoscalers(text).is_empty()
}

/// Works like [`autoscalers`], and also finds the forms that only this language has.
pub fn autoscalers_in_program(text: &str, language: Language) -> Vec<Range<usize>> {
    let constructors: &[&str] = match language {
        Language::Terraform => &["resource \"kubernetes_horizontal_pod_autoscaler"],
        Language::Jsonnet => &[
            "PodAutoscaler.new(",
            "hpa.new(",
            "vpa.new(",
            "caledObject.new(",
            "caledJob.new(",
        ],
        Language::Cue => &["PodAutoscaler &", "#ScaledObject &", "#ScaledJob &"],
        Language::Dhall => &["PodAutoscaler::"],
        Language::Kcl | Language::Pkl => &["PodAutoscaler {"],
        Language::Nix => &["PodAutoscalers."],
        Language::Batch
        | Language::PowerShell
        | Language::Jenkins
        | Language::Just
        | Language::Make
        | Language::Shell => &["kubectl autoscale "],
        Language::Starlark => &[],
    };
    let mut found = autoscalers(text);
    for constructor in constructors {
        found.extend(uncommented(text, constructor));
    }
    found
}

/// Gives each place where `needle` occurs outside comment lines and block comments.
pub fn uncommented<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_comment = |line: &str| {
        let is_cue_definition = line.starts_with('#')
            && line[1..].starts_with(char::is_uppercase)
            && line.contains('&');
        ["#", "//", "-- ", "{#", "{{/*", "{{- /*"]
            .iter()
            .any(|opener| line.starts_with(opener))
            && !is_cue_definition
    };
    // A `/*` opens a comment only at the start of a line, because a glob in a string has the same
    // characters.
    let opens_line = move |at: &usize| text[line_start(text, *at)..*at].trim().is_empty();
    let block_comments: LazyCell<Vec<Range<usize>>, _> = LazyCell::new(move || {
        let starts = memmem::find_iter(text.as_bytes(), "/*").filter(opens_line);
        let mut end = 0;
        let mut comments = Vec::new();
        for start in starts {
            if start < end {
                continue;
            }
            end = text[start..]
                .find("*/")
                .map_or(text.len(), |length| start + length);
            comments.push(start..end);
        }
        comments
    });
    let is_in_block_comment = move |at: usize| {
        block_comments
            .get(block_comments.partition_point(|comment| comment.end <= at))
            .is_some_and(|comment| comment.contains(&at))
    };
    memmem::find_iter(text.as_bytes(), needle)
        .filter(move |&at| !is_in_block_comment(at))
        .map(|at| at..at + needle.len())
        .filter(move |found| {
            !is_comment(text[line_start(text, found.start)..found.end].trim_start())
        })
}

/// Gives each place where the name in `kind` is the value of a key called `kind`.
fn kind_values<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    uncommented(text, kind).filter(|value| {
        let padding = [' ', '\t', '"', '\''];
        let key = text[..value.start]
            .trim_end_matches(padding)
            .strip_suffix([':', '=']);
        key.is_some_and(|key| key.trim_end_matches(padding).ends_with("kind"))
            && !text[value.end..].starts_with(char::is_alphanumeric)
    })
}

fn line_start(text: &str, at: usize) -> usize {
    let from = text.floor_char_boundary(at.saturating_sub(SEARCH_BYTES));
    text[from..at]
        .rfind(['\n', '\r'])
        .map_or(from, |line_end| from + line_end + 1)
}

/// Splits a line into the width of its indentation, and its text from the first key on. The dash of
/// a list item counts as indentation.
pub fn split_indentation(line: &str) -> (usize, &str) {
    let entry = line.trim_start_matches([' ', '\t', '-']);
    (line.len() - entry.len(), entry)
}

/// Tells whether a line has no key of its own, so that its indentation says nothing.
pub fn is_aside(entry: &str) -> bool {
    entry.trim().is_empty()
        || ["#", "//", "{{", "{%", "<%", "%{", "${"]
            .iter()
            .any(|opener| entry.starts_with(opener))
}

/// Tells whether the map that holds the key at `at` also has a `metadata` or a `spec`. Kyverno's
/// policies call the body `data`, so that key counts too.
fn has_body(text: &str, at: usize) -> bool {
    let start = line_start(text, at);
    let mut later = text[start..text.floor_char_boundary(at + SEARCH_BYTES)].lines();
    let own_line = later.next().unwrap_or_default();
    let (indentation, _) = split_indentation(own_line);
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let is_inside = |line: &&str| {
        let (other, entry) = split_indentation(line);
        !line.starts_with("---") && (other >= indentation || is_aside(entry))
    };
    let is_body = |line: &str| {
        let (other, entry) = split_indentation(line);
        let key = entry
            .trim_start_matches(['"', '\''])
            .split(|letter: char| !letter.is_alphanumeric())
            .next();
        other == indentation && matches!(key, Some("metadata" | "spec" | "data"))
    };
    let earlier = text[text.floor_char_boundary(start.saturating_sub(SEARCH_BYTES))..start]
        .lines()
        .rev();
    let opens_next_item = |line: &&str| is_item(line) && split_indentation(line).0 == indentation;
    ["metadata", "spec"].iter().any(|key| own_line.contains(key) && own_line.contains('{'))
        || later.take_while(|line| is_inside(line) && !opens_next_item(line)).any(is_body)
        || (!is_item(own_line) && earlier.take_while(is_inside).any(is_body))
        // A template's helper may print all the rest of a document.
        || (indentation == 0 && own_line.starts_with("kind"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_has_a_body_and_a_reference_has_none() {
        for text in [
            "{% if a %}\nkind: HorizontalPodAutoscaler\n{% include 'rest' %}",
            "- definition:\n    kind: ScaledObject\n    {{ x }}\n    spec: {}",
            "{\n  spec+: {},\n  kind: 'VerticalPodAutoscaler',\n}",
            "manifest = {\n  kind     = \"ScaledJob\"\n  metadata = {}\n}",
            r#"{"kind": "HorizontalPodAutoscaler", "spec": {{ x }} }"#,
        ] {
            assert_eq!(autoscalers(text).len(), 1, "{text}");
        }
        for text in [
            "spec:\n  target:\n    kind: HorizontalPodAutoscaler\n    name: web\n  metadata: {}",
            "- kind: HorizontalPodAutoscaler\n- spec: {}",
            "# kind: HorizontalPodAutoscaler\n# spec: {}",
            "kind: HorizontalPodAutoscalerList\nspec: {}",
            "apiVersion: hypershift.openshift.io/v1\nkind: NodePool\nspec: {}",
        ] {
            assert!(autoscalers(text).is_empty(), "{text}");
        }
    }
}
