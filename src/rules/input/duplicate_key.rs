//! Reports a map that has the same key twice, in a file or in the output of a chart.

use std::cell::LazyCell;

use crate::load::ValidationLevel;
use crate::model::{KNOWN_KINDS, KindRole, KnownKind};
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    severity: Error,
    summary: "A map has the same key twice",
    why: "kubectl keeps the last value and silently drops the first, while kustomize and Flux \
          refuse the file. A key that overrides one from a `<<` merge is not reported.",
    example: &[
        VPA,
        r#"
   updatePolicy:
     updateMode: "Off"
-    updateMode: Recreate"#,
    ],
    checks: &[Check::Text(check), Check::Unit(check_charts)],
};

fn check(text: &Text, out: &mut Drafts) {
    let content = text.file.parsed();
    let source = &text.file.source.text;
    let opens_action = |at: &usize| source[at + 1..].starts_with(['{', '%']);
    let actions = LazyCell::new(|| {
        source
            .match_indices('{')
            .map(|(at, _)| at)
            .filter(opens_action)
            .collect::<Vec<_>>()
    });
    for &(first, repeat) in &content.repeated_keys {
        let before = content
            .objects
            .partition_point(|object| object.origin().start <= repeat.start);
        // If a template action lies between the two keys, the template may render only one of them.
        let next_action = actions.get(actions.partition_point(|&at| at < first.end as usize));
        let is_conditional =
            !text.is_stream() && next_action.is_some_and(|&at| at < repeat.start as usize);
        let Some(object) = content.objects[..before].last().filter(|_| !is_conditional) else {
            continue;
        };
        if text.validates(object) {
            out.push(draft(&source[repeat.range()], first, repeat));
        } else {
            out.extend(missing_separator(source, object, first, repeat));
        }
    }
}

fn check_charts(view: &UnitView, out: &mut Drafts) {
    for &(origin, first, repeat) in view
        .unit
        .releases()
        .iter()
        .flat_map(|rendered| &rendered.report.repeated_keys)
    {
        let is_validated = |object: &&Object| {
            view.scope.level(object, view.unit.placement(object, false)) == ValidationLevel::Schema
        };
        let mut objects = view
            .unit
            .objects()
            .iter()
            .filter(|object| object.origin() == origin);
        let (object, draft) = if let Some(object) = objects.clone().find(is_validated) {
            (object, draft(view.store.text(repeat), first, repeat))
        } else {
            let Some(object) = objects.next() else {
                continue;
            };
            let source = &view.store.file(first.file).source.text;
            let Some(draft) = missing_separator(source, object, first, repeat) else {
                continue;
            };
            (object, draft)
        };
        out.push(Draft {
            unit_object: Some(view.position_of(object)),
            ..draft
        });
    }
}

/// Reports a repeated `kind` that comes from a missing `---` between two objects. The second object
/// then replaces the first, which matters if the first is an autoscaler or deploys one.
fn missing_separator(source: &str, object: &Object, first: Span, repeat: Span) -> Option<Draft> {
    let kind = object.node.entry("kind")?;
    if kind.key_span != repeat && kind.key_span != first {
        return None;
    }
    let value = source
        .get(first.end as usize..)?
        .trim_start_matches([':', ' ', '"', '\'']);
    let lost = value
        .split(|letter: char| !letter.is_alphanumeric())
        .next()?;
    let matters = |known: &KnownKind| {
        known.role.is_validated() || known.role.is_stack() || known.role == KindRole::GitOps
    };
    let is_lost_kind =
        |known: &KnownKind| known.name == lost && matters(known) && source.contains(known.group());
    if !KNOWN_KINDS.iter().any(is_lost_kind) {
        return None;
    }
    Some(draft("kind", first, repeat).help(format!(
        "put `---` after the {lost}, which is lost without it"
    )))
}

fn draft(key: &str, first: Span, repeat: Span) -> Draft {
    let mut draft = Draft::in_text(repeat, format!("the key `{key}` appears twice in one map"));
    draft.related.push((first, "this value is dropped".into()));
    draft
        .label("this one wins")
        .help("remove one of them, or correct its indentation")
}
