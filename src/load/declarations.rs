//! The objects that a text declares, told from its lines because it does not parse or is no YAML.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem;

use crate::model::{KindRole, KnownKind, group_of, kinds_with_schemas};
use crate::source::Language;

/// How far from a `kind` its `metadata` or `spec` is looked for. Without a limit, the search would be quadratic.
const SIBLING_BYTES: usize = 4096;

/// The kinds that scale something, or serve one that does.
fn autoscaling_kinds() -> impl Iterator<Item = &'static KnownKind> {
    kinds_with_schemas().filter(|known| known.role != KindRole::Definition)
}

/// Where the text names the kind of each autoscaler that it declares. A mere reference to one has no `metadata`
/// or `spec` beside it.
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

/// Like [`autoscalers`], for any one kind.
pub fn of_kind<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    kind_values(text, kind).filter(|value| has_body(text, value.start))
}

/// Whether the text declares an autoscaler or refers to one by its kind, as a patch does.
pub fn names_autoscaler_kind(text: &str) -> bool {
    autoscaling_kinds()
        .any(|known| known.role.is_validated() && kind_values(text, known.name).next().is_some())
        || !autoscalers(text).is_empty()
}

/// Like [`autoscalers`], with the forms that only one language has.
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
        Language::Shell => &["kubectl autoscale "],
        Language::Starlark => &[],
    };
    let mut found = autoscalers(text);
    for constructor in constructors {
        found.extend(uncommented(text, constructor));
    }
    found
}

/// Each place of `needle` that is on no comment line.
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
    // Only at the start of a line, since a glob in a string has the same characters.
    let opens_line = move |at: &usize| text[line_start(text, *at)..*at].trim().is_empty();
    let block_comments: LazyCell<Vec<Range<usize>>, _> = LazyCell::new(move || {
        let starts = memmem::find_iter(text.as_bytes(), "/*").filter(opens_line);
        let mut end = 0;
        starts
            .filter_map(|start| {
                (start >= end).then_some(())?;
                end = text[start..]
                    .find("*/")
                    .map_or(text.len(), |length| start + length);
                Some(start..end)
            })
            .collect()
    });
    let is_in_block_comment = move |at: usize| {
        block_comments
            .get(block_comments.partition_point(|comment| comment.end <= at))
            .is_some_and(|it| it.contains(&at))
    };
    memmem::find_iter(text.as_bytes(), needle)
        .filter(move |&at| !is_in_block_comment(at))
        .map(|at| at..at + needle.len())
        .filter(move |found| {
            !is_comment(text[line_start(text, found.start)..found.end].trim_start())
        })
}

/// Each place where `kind` is the value of a key called `kind`.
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
    let from = text.floor_char_boundary(at.saturating_sub(SIBLING_BYTES));
    text[from..at]
        .rfind(['\n', '\r'])
        .map_or(from, |line_end| from + line_end + 1)
}

/// A line's indentation, and its text from the first key on. The dash of a list item counts as indentation.
pub fn split_indentation(line: &str) -> (usize, &str) {
    let entry = line.trim_start_matches([' ', '\t', '-']);
    (line.len() - entry.len(), entry)
}

/// Whether the line has no key of its own, so that its indentation says nothing.
pub fn is_aside(entry: &str) -> bool {
    entry.trim().is_empty()
        || ["#", "//", "{{", "{%", "<%", "%{", "${"]
            .iter()
            .any(|opener| entry.starts_with(opener))
}

/// Whether the map that holds the key at `at` also has a `metadata` or a `spec`. Kyverno's policies call it `data`.
fn has_body(text: &str, at: usize) -> bool {
    let start = line_start(text, at);
    let mut later = text[start..text.floor_char_boundary(at + SIBLING_BYTES)].lines();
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
    let earlier = text[text.floor_char_boundary(start.saturating_sub(SIBLING_BYTES))..start]
        .lines()
        .rev();
    let opens_next_item = |line: &&str| is_item(line) && split_indentation(line).0 == indentation;
    ["metadata", "spec"].iter().any(|key| own_line.contains(key) && own_line.contains('{'))
        || later.take_while(|line| is_inside(line) && !opens_next_item(line)).any(is_body)
        || (!is_item(own_line) && earlier.take_while(is_inside).any(is_body))
        // A helper may print all the rest of a document.
        || (indentation == 0 && own_line.starts_with("kind"))
}

/// The `kind` and `apiVersion` values at the top of the documents of a text that does not parse.
pub struct Headers<'a> {
    pub kinds: Vec<&'a str>,
    pub api_versions: Vec<&'a str>,
}

impl<'a> Headers<'a> {
    pub fn of(text: &'a str) -> Headers<'a> {
        Headers {
            kinds: top_level_values(text, "kind"),
            api_versions: top_level_values(text, "apiVersion"),
        }
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kinds.binary_search(&kind).is_ok()
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.api_versions
            .iter()
            .any(|api_version| group_of(api_version) == group)
    }

    /// A slip of indentation can hide the `apiVersion`, and the kind then has to do.
    pub fn declares(&self, known: &KnownKind) -> bool {
        self.has_kind(known.name)
            && (self.api_versions.len() < self.kinds.len() || self.has_group(known.group()))
    }

    /// Whether the text is a manifest of any kind.
    pub fn is_manifest(&self) -> bool {
        !self.kinds.is_empty() && !self.api_versions.is_empty()
    }
}

/// Sorted, and each once. A kind that is only referred to stands deeper. One stray space does not make it a reference.
fn top_level_values<'a>(source: &'a str, key: &str) -> Vec<&'a str> {
    let is_content = |line: &&str| {
        !line.trim().is_empty()
            && !line.trim_start().starts_with(['#', '%'])
            && !line.starts_with("---")
    };
    let lines = || source.split(['\n', '\r']).filter(is_content);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = lines().map(indent).min().unwrap_or(0);
    let opens_json = |line: &str| line.starts_with('{') && !line[1..].starts_with(['{', '%', '#']);
    let is_json = lines().any(|line| indent(line) == top && opens_json(line.trim_start()));
    let is_nested = is_json
        || lines().any(|line| line.starts_with("kind:") && line.trim_end().ends_with("List"));
    let mut values = Vec::new();
    // A line that follows a scalar cannot be nested in it, however far it is indented.
    let mut may_be_nested = false;
    for line in source.split(['\n', '\r']) {
        may_be_nested &= !line.starts_with("---");
        let line = line.strip_prefix("---").map_or(line, str::trim_start);
        if !is_content(&line) {
            continue;
        }
        if is_nested || indent(line) == top || !may_be_nested {
            let entries = line
                .split('#')
                .next()
                .unwrap_or_default()
                .split([',', '{', '}']);
            values.extend(entries.filter_map(|entry| damaged_value(entry, key)));
            may_be_nested = ["apiVersion", "kind"]
                .iter()
                .all(|header| damaged_value(line, header).is_none());
        }
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// The first word after the key that opens `entry`. The slip may be on this very line, so stray characters before the
/// key and a lost colon do not hide it.
fn damaged_value<'a>(entry: &'a str, key: &str) -> Option<&'a str> {
    let (before, after) = entry.split_once(key)?;
    // A terminal's colour code ends in one letter.
    let has_other_word = before
        .chars()
        .filter(|letter| letter.is_alphabetic())
        .count()
        > usize::from(before.contains('\u{1b}'));
    let value = after
        .strip_prefix([':', ' ', '"', '\''])?
        .trim_start_matches([':', ' ', '\t', '"', '\'', '[']);
    let word = value
        .split([':', ' ', '\t', '"', '\'', ']'])
        .next()
        .filter(|word| !word.is_empty());
    word.filter(|_| !has_other_word)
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

    #[test]
    fn a_stray_indentation_hides_no_header() {
        let headers = Headers::of(
            "  apiVersion: apps/v1\n kind: Deployment\nspec:\n  ref:\n    kind: Other\n",
        );
        assert_eq!(
            (headers.kinds, headers.api_versions),
            (vec!["Deployment"], vec!["apps/v1"])
        );
    }
}
