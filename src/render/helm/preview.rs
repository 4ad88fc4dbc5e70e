//! Runs only those templates of a release that may write some kinds of object.
//!
//! A check of one file must know whether other releases have an autoscaler or a disruption budget
//! near its objects. Few have, and their other templates take most of the time.

use memchr::memmem;

use super::chart::Template;
use super::engine::{Engine, ReleaseHost};
use super::helm_version::HelmVersion;
use super::layer::{Layer, why_no_values};
use super::manifests::read_manifests;
use super::release::Release;
use super::template::Heap;
use super::values;
use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::source::Span;

/// An action that starts with one of these prints nothing itself.
const SILENT_STARTS: [&str; 7] = ["if ", "else", "end", "range ", "with ", "define ", "/*"];
/// The functions that change a map in place, in lower case and without `must`.
const MUTATORS: [&str; 3] = ["set ", "merge ", "mergeoverwrite "];

/// Gives at least those objects of the release whose kinds have one of the `wanted` mentions. An
/// object has a namespace only if its template writes one. Gives `None` if a file of the release is
/// broken, which only a whole rendering reports.
pub fn preview(store: &Store, release: &Release, wanted: Mentions) -> Option<Vec<Object>> {
    if !is_readable(store, release) {
        return None;
    }
    let heap = Heap::default();
    let resolved = values::resolve(&heap, store, release, HelmVersion::Four).ok()?;
    let host = ReleaseHost::new(store, release);
    let mut engine = Engine::new(&heap, &host, release, &resolved).ok()?;
    let mut objects = Vec::new();
    for index in 0..engine.jobs.len() {
        let template = engine.jobs[index].template;
        template.parsed(store).as_ref().ok()?;
        if !may_write(store, template, wanted) {
            continue;
        }
        // A template that stops gives no objects in a whole rendering either.
        if let Ok(output) = engine.run(index)?
            && Mentions::of(output.str).intersects(wanted)
        {
            let start = Span::new(template.file, 0..0);
            for document in read_manifests(&heap, store, output, start).documents {
                Object::expand(&document.root, &mut objects);
            }
        }
    }
    Some(objects)
}

fn is_readable(store: &Store, release: &Release) -> bool {
    let charts = release.chart.tree();
    let defaults = charts.iter().filter_map(|chart| chart.values);
    let layers = release.layers.iter();
    let files = layers.filter(|layer| matches!(layer, Layer::File(_)));
    charts.iter().all(|chart| chart.unread.is_none())
        && !release.hidden_layers().any(|why| why.is_broken())
        && defaults
            .chain(files.map(Layer::file))
            .all(|id| why_no_values(store, id).is_none())
}

fn may_write(store: &Store, template: &Template, wanted: Mentions) -> bool {
    if template.is_partial() || template.is_notes() {
        return false;
    }
    let text = template.text(store);
    let Some(kinds) = stated_kinds(text) else {
        return true;
    };
    kinds
        .iter()
        .any(|line| Mentions::of(line).intersects(wanted))
        || memmem::find_iter(text.as_bytes(), "{{").any(|at| reaches_further(text, at))
}

/// Gives the `kind` and `apiVersion` lines at the top of the template's documents. Gives `None` if
/// they do not tell what it writes.
fn stated_kinds(text: &str) -> Option<Vec<&str>> {
    let lines_with = |key: &'static str| {
        memmem::find_iter(text.as_bytes(), key)
            .filter(|&at| at == 0 || text[..at].ends_with(['\n', '}']))
            .filter_map(|at| text[at..].lines().next())
    };
    let mut lines: Vec<&str> = lines_with("kind:").collect();
    let is_plain = |line: &&str| !line.contains('{') && !line.contains("List");
    if lines.is_empty() || !lines.iter().all(is_plain) {
        return None;
    }
    lines.extend(lines_with("apiVersion:"));
    Some(lines)
}

/// Tells whether the action at `at` may write a document of its own, or change the values that
/// other templates see.
fn reaches_further(text: &str, at: usize) -> bool {
    let rest = &text[at + "{{".len()..];
    let action = rest.split("}}").next().unwrap_or(rest);
    let code = action.trim_start_matches('-').trim_start();
    let lowered = code.to_ascii_lowercase();
    let changes_values = |function: &&str| {
        lowered.split(*function).skip(1).any(|arguments| {
            let target = arguments.trim_start_matches(['(', '$']);
            target.starts_with(".values") || arguments.starts_with("$ ") || target.starts_with(". ")
        })
    };
    if MUTATORS.iter().any(changes_values) {
        return true;
    }
    let before = text[..at].trim_end_matches(' ');
    let starts_line = (before.is_empty() || before.ends_with('\n') || before.ends_with("-}}"))
        && (before.len() == at || action.starts_with('-'));
    let is_silent = SILENT_STARTS.iter().any(|start| code.starts_with(start))
        || (code.starts_with('$') && code.contains("= "));
    let is_indented = code.contains("indent ") && !code.contains("indent 0");
    starts_line && !is_silent && !is_indented
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_that_can_write_a_document_or_change_values_reaches_further() {
        let reaches = |text: &str| reaches_further(text, text.rfind("{{").unwrap());
        for text in [
            "a: b\n{{ include \"hpa\" . }}",
            "a: b\n  {{- tpl .Values.extra . }}",
            "a: b\n{{- include \"hpa\" . | nindent 0 }}",
            "{{- $_ := set .Values.hpa \"enabled\" true }}",
            "{{- $_ := mustMergeOverwrite $.Values $profile }}",
            "{{- $_ := set $ \"Values\" $merged }}",
        ] {
            assert!(reaches(text), "{text}");
        }
        for text in [
            "a: {{ .Values.a }}",
            "a:\n  {{- toYaml .Values.a | nindent 2 }}",
            "{{- if .Values.a }}",
            "{{- $labels := merge (dict) .Values.labels }}",
        ] {
            assert!(!reaches(text), "{text}");
        }
    }

    #[test]
    fn a_kind_that_is_computed_or_nested_is_not_stated() {
        assert_eq!(stated_kinds("kind: Service\n"), Some(vec!["kind: Service"]));
        for text in ["kind: {{ .Values.kind }}", "kind: List", "  kind: Service"] {
            assert_eq!(stated_kinds(text), None);
        }
    }
}
