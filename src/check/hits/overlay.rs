//! Moves a finding from a base that is right as written to the overlay that made it wrong.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hit::Hit;
use crate::deploy::{Unit, UnitKind};
use crate::load::Store;
use crate::model::Object;
use crate::source::Span;
use crate::yaml::{Node, Step};

/// Moves each hit that the base alone does not have to the change that causes it. `examine` is
/// called with the object as its own file has it, and gives that object's hits.
pub fn blame(
    store: &Store,
    unit: &Unit,
    object: &Object,
    hits: &mut [Hit],
    examine: impl Fn(&Object) -> Vec<Hit>,
) {
    let base = object.origin().file;
    let is_in_base = |hit: &Hit| hit.draft.span.file == base;
    if object.is_from_chart
        || !matches!(unit.kind, UnitKind::Root | UnitKind::GitOps(_))
        || !hits.iter().any(is_in_base)
    {
        return;
    }
    let mut changes = FxHashMap::default();
    object.node.visit(&mut Vec::new(), &mut |node, path| {
        if node.head().file != base {
            changes.insert(node.head(), path.to_vec());
        }
    });
    let objects = &store.file(base).content().objects;
    let written =
        objects.binary_search_by_key(&object.origin().start, |candidate| candidate.origin().start);
    let is_changed = !(changes.is_empty()
        && object.removals.is_empty()
        && object.name() == object.original_name());
    let Some(written) = written.ok().filter(|_| is_changed) else {
        return;
    };
    let base_hits: FxHashSet<_> = examine(&objects[written])
        .iter()
        .map(|hit| (hit.rule.id, hit.draft.span))
        .collect();
    for hit in hits {
        if !is_in_base(hit) || base_hits.contains(&(hit.rule.id, hit.draft.span)) {
            continue;
        }
        let draft = &mut hit.draft;
        let former = (draft.span, hit.path.clone());
        if let Some(related) = draft
            .related
            .iter_mut()
            .find(|(span, _)| changes.contains_key(span))
        {
            hit.path = changes[&related.0].clone();
            let label = if draft.label.is_empty() {
                "the base's value".into()
            } else {
                std::mem::take(&mut draft.label)
            };
            (draft.span, draft.label) = std::mem::replace(related, (draft.span, label));
        } else if let Some((span, label)) = causing_change(object, &hit.path) {
            draft
                .related
                .push((draft.span, "the base is right as it is written".into()));
            draft.span = span;
            draft.label = label.into();
        } else {
            continue;
        }
        draft.in_base = Some(former);
        draft.repair = None;
    }
}

/// Finds the change to blame for a hit at `path`, with its label. That is the removal of the field,
/// the step that renamed the object, or a change beside the field.
fn causing_change(object: &Object, path: &[Step]) -> Option<(Span, &'static str)> {
    let (Step::Key(key), parent) = path.split_last()? else {
        return None;
    };
    if object.node.descend(path).is_none()
        && let Some((_, span)) = object.removals.iter().rfind(|(removed, _)| removed == key)
    {
        return Some((*span, "this removes it"));
    }
    if *parent == [Step::Key("metadata".into())] {
        let renaming = object
            .former_ids
            .iter()
            .rfind(|former| key == "name" && former.name != object.name())?;
        return Some((renaming.changed_at, "this changes the name"));
    }
    let is_changed =
        |node: &&Node| !node.is_collection() && node.head().file != object.origin().file;
    let sibling = object.node.descend(parent)?.entries().find(is_changed)?;
    Some((sibling.head(), "this is added or changed beside it"))
}
