use std::cell::LazyCell;

use crate::load::ValidationLevel;
use crate::model::{KNOWN_KINDS, KindRole, KnownKind};
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    severity: Error,
    summary: "A map has the same key twice",
    why: "kubectl keeps the last value and drops the first without a word; kustomize and Flux refuse the \
          file. A key that overrides one from a `<<` merge is fine.",
    example: &[
        VPA,
        r#"
   updatePolicy:
     updateMode: "Off"
-    updateMode: Recreate"#,
    ],
    checks: &[Check::Text(check), Check::Unit(in_charts)],
};

fn check(text: &Text, out: &mut Drafts) {
    let (content, source) = (text.file.parsed(), &text.file.source.text);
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
        // A template may keep only one of the two.
        let next_action = actions.get(actions.partition_point(|&at| at < first.end as usize));
        let is_conditional =
            !text.is_stream() && next_action.is_some_and(|&at| at < repeat.start as usize);
        let Some(object) = content.objects[..before].last().filter(|_| !is_conditional) else {
            continue;
        };
        if text.validates(object) {
            out.push(draft(&source[repeat.range()], first, repeat));
        } else {
            out.extend(swallowed(source, object, first, repeat));
        }
    }
}

fn in_charts(view: &UnitView, out: &mut Drafts) {
    for &(origin, first, repeat) in view
        .unit
        .releases()
        .iter()
        .flat_map(|it| &it.report.repeated_keys)
    {
        let is_validated = |it: &&Object| {
            view.scope.level(it, view.unit.placement(it, false)) == ValidationLevel::Schema
        };
        let mut objects = view
            .unit
            .objects()
            .iter()
            .filter(|it| it.origin() == origin);
        let (object, found) = match objects.clone().find(is_validated) {
            Some(object) => (object, Some(draft(view.store.text(repeat), first, repeat))),
            None => match objects.next() {
                Some(object) => (
                    object,
                    swallowed(
                        &view.store.file(first.file).source.text,
                        object,
                        first,
                        repeat,
                    ),
                ),
                None => continue,
            },
        };
        out.extend(found.map(|draft| Draft {
            unit_object: Some(view.position_of(object)),
            ..draft
        }));
    }
}

/// Without a `---` between them, the next object takes the place of an autoscaler, or of what deploys one.
fn swallowed(source: &str, object: &Object, first: Span, repeat: Span) -> Option<Draft> {
    object
        .node
        .entry("kind")
        .filter(|kind| kind.key_span == repeat || kind.key_span == first)?;
    let value = source
        .get(first.end as usize..)?
        .trim_start_matches([':', ' ', '"', '\'']);
    let lost = value
        .split(|letter: char| !letter.is_alphanumeric())
        .next()?;
    let matters = |known: &KnownKind| {
        known.role.is_validated() || known.role.is_stack() || known.role == KindRole::GitOps
    };
    KNOWN_KINDS
        .iter()
        .find(|known| known.name == lost && matters(known) && source.contains(known.group()))?;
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
