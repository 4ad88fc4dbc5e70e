//! Reports a map that has the same key twice, in a file or in the output of a chart.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::load::ValidationLevel;
use crate::model::{KNOWN_KINDS, KindRole};
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    severity: Error,
    summary: "A map has the same key twice",
    why: "kubectl keeps the last value and silently drops the first, while kustomize and Flux \
          refuse the file. Two objects without a `---` between them repeat several keys, and are \
          one finding. A key that overrides one from a `<<` merge is not reported.",
    example: &[
        VPA,
        r#"
   updatePolicy:
     updateMode: "Off"
-    updateMode: Recreate"#,
    ],
    checks: &[Check::Text(check), Check::Unit(check_charts)],
};

/// The span of a key that is overwritten, and the span of its repeat.
type Repeat = (Span, Span);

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
    let position_of = |&(_, repeat): &Repeat| {
        content
            .objects
            .partition_point(|object| object.origin().start <= repeat.start)
    };
    // If a template action lies between the two keys, the template may render only one of them.
    let is_conditional = |&(first, repeat): &Repeat| {
        let next_action = actions.get(actions.partition_point(|&at| at < first.end as usize));
        !text.is_stream() && next_action.is_some_and(|&at| at < repeat.start as usize)
    };
    let by_object = content
        .repeated_keys
        .chunk_by(|one, next| position_of(one) == position_of(next));
    for repeats in by_object {
        let Some(object) = content.objects[..position_of(&repeats[0])].last() else {
            continue;
        };
        let mut repeats = repeats.to_vec();
        repeats.retain(|repeat| !is_conditional(repeat));
        out.extend(describe(object, text.validates(object), &repeats, &|_| {
            source
        }));
    }
}

fn check_charts(view: &UnitView, out: &mut Drafts) {
    let is_validated = |object: &Object| {
        view.scope.level(object, view.unit.placement(object, false)) == ValidationLevel::Schema
    };
    let source_of = |span: Span| view.store.file(span.file).source.text.as_str();
    for rendered in view.unit.releases() {
        let repeated_keys = &rendered.report.repeated_keys;
        for document in repeated_keys.chunk_by(|one, next| one.0 == next.0) {
            let (origin, _, _) = document[0];
            let all = view.unit.objects().iter();
            let mut objects = all.filter(|object| object.origin() == origin);
            let validated = objects.clone().find(|object| is_validated(object));
            let Some(object) = validated.or(objects.next()) else {
                continue;
            };
            let repeats: Vec<Repeat> = document
                .iter()
                .map(|&(_, first, repeat)| (first, repeat))
                .collect();
            for draft in describe(object, validated.is_some(), &repeats, &source_of) {
                out.push(Draft {
                    unit_object: Some(view.position_of(object)),
                    ..draft
                });
            }
        }
    }
}

/// Reports the repeated keys of one document. If its object is not validated, only the loss of an
/// earlier object that matters is reported.
fn describe<'a>(
    object: &Object,
    is_validated: bool,
    repeats: &[Repeat],
    source_of: &dyn Fn(Span) -> &'a str,
) -> Vec<Draft> {
    let key_at = |span: Span| source_of(span).get(span.range()).unwrap_or_default();
    let is_kind = |&&(_, repeat): &&Repeat| key_at(repeat).trim_matches(['"', '\'']) == "kind";
    let (nested, top_level) = repeats.split_at(first_at_top_level(object, repeats));
    // A second `kind` alone is a repeated line, and with other keys it is a second object.
    let kinds = top_level.iter().filter(is_kind).count();
    let lacks_separator = kinds > 0 && (top_level.len() > kinds || !is_validated);
    let mut drafts = Vec::new();
    if is_validated {
        for &(first, repeat) in if lacks_separator { nested } else { repeats } {
            drafts.push(draft(key_at(repeat), first, repeat));
        }
    }
    if !lacks_separator {
        return drafts;
    }
    let (_, opening_key) = top_level[0];
    let mut seen = FxHashSet::default();
    for &(first, repeat) in top_level.iter().filter(is_kind) {
        let lost = value_after(source_of(first), first);
        if seen.insert(repeat) && (is_validated || matters(lost, source_of(first))) {
            drafts.push(missing_separator(lost, key_at(opening_key), first, repeat));
        }
    }
    drafts
}

/// Gives the index from which the repeats are keys of the object itself. They come last, since the
/// parser notes the repeats of a map when that map ends.
fn first_at_top_level(object: &Object, repeats: &[Repeat]) -> usize {
    let entries = object.node.children().iter();
    let mut keys: FxHashSet<Span> = entries.map(|entry| entry.key_span).collect();
    for (index, &(first, repeat)) in repeats.iter().enumerate().rev() {
        if !keys.contains(&repeat) && !keys.contains(&first) {
            return index + 1;
        }
        keys.insert(first);
    }
    0
}

/// Reads the word after a key. The tree has lost it, since the repeat has replaced it.
fn value_after(source: &str, key: Span) -> &str {
    let rest = source.get(key.end as usize..).unwrap_or_default();
    let value = rest.trim_start_matches([':', ' ', '"', '\'']);
    let mut words = value.split(|letter: char| !letter.is_alphanumeric());
    words.next().unwrap_or_default()
}

/// Tells whether an object of this kind is an autoscaler or deploys one.
fn matters(kind: &str, source: &str) -> bool {
    KNOWN_KINDS.iter().any(|known| {
        let role = known.role;
        known.name == kind
            && (role.is_validated() || role.is_stack() || role == KindRole::GitOps)
            && source.contains(known.group())
    })
}

fn missing_separator(lost: &str, opening_key: &str, first: Span, repeat: Span) -> Draft {
    let lost = if lost.is_empty() { "object" } else { lost };
    let message = format!("a `---` is missing, so this object overwrites the {lost} above it");
    let mut draft = Draft::in_text(repeat, message).label("a second object in one document");
    draft.related.push((first, "this object is lost".into()));
    draft.help(format!(
        "put `---` on a line before this object's `{opening_key}`"
    ))
}

fn draft(key: &str, first: Span, repeat: Span) -> Draft {
    // A key that a template computes has the place of the action that prints it.
    let message = if key.starts_with("{{") {
        "a key that this action prints appears twice in one map".into()
    } else {
        format!("the key `{key}` appears twice in one map")
    };
    let mut draft = Draft::in_text(repeat, message);
    draft.related.push((first, "this value is dropped".into()));
    draft
        .label("this one wins")
        .help("remove one of them, or correct its indentation")
}
