//! Applies a patch to the objects that it selects.

use thin_vec::ThinVec;

use super::accumulation::Accumulation;
use super::documents::is_blank;
use super::keyed_list::directive;
use super::merge::Merger;
use super::merge_keys::{has_schema, is_in_schema};
use super::object_index::SearchKey;
use super::open_merge::OpenMerger;
use super::open_node::OpenNode;
use super::scalars::{Quotes, stringify_metadata};
use super::selection::Selection;
use super::{BuildError, BuildProblem, identity, json_patch};
use crate::model::Object;
use crate::render::{Cause, Unrendered};
use crate::source::Span;
use crate::yaml::{MapKey, Node};

/// The field of a kustomization under which a patch is listed.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The field `patches` takes both kinds of patch.
    Either,
    StrategicMerge,
    Json6902,
}

pub struct Patch {
    /// Holds either strategic-merge fragments, or one list of JSON 6902 operations.
    pub documents: Vec<Node>,
    pub target: Option<Selection>,
    pub form: Form,
    /// What kustomize refuses in the patch, whichever objects there are.
    pub errors: Vec<BuildError>,
    pub may_rename: bool,
    pub may_change_kind: bool,
    /// The kustomization has an `openapi` field, which may give merge keys to custom resources.
    pub has_own_schema: bool,
}

impl Patch {
    pub fn apply(&self, all: &mut Accumulation) {
        all.errors.extend_from_slice(&self.errors);
        if self
            .target
            .as_ref()
            .is_some_and(Selection::reads_annotations)
        {
            all.close_objects();
        }
        for document in &self.documents {
            let selected = match &self.target {
                Some(target) => all.select(|| target.search_key(), |object| target.matches(object)),
                None => select_by_id(all, document),
            };
            let mut is_applied = self.target.is_some() || !selected.is_empty();
            for position in selected {
                add_removals(document, &mut all.objects[position].removals);
                if document.is_map() {
                    self.merge(all, position, document);
                } else {
                    is_applied &= self.apply_operations(all, position, document);
                }
            }
            if !is_applied {
                all.unrendered
                    .push(Unrendered::new(Cause::Unapplied, document.head()));
            }
        }
    }

    fn merge(&self, all: &mut Accumulation, position: usize, fragment: &Node) {
        // kustomize works out the replacement of a whole object, and then does not use it.
        if directive(fragment) == Some("replace") {
            return;
        }
        if self.merge_while_open(all, position, fragment) {
            return;
        }
        all.close_object(position);
        let object = &all.objects[position];
        let mut merger = Merger::new(Some(Quotes::of(object)));
        // Where kustomize has no schema for the object's kind, it tries the kind of the patch.
        let kind = fragment.str_at("kind").unwrap_or_default();
        let with_keys = is_in_schema(object.api_version(), kind);
        let merged = merger.value(Some(&object.node), fragment, with_keys);
        all.errors
            .extend(merger.error.filter(|_| !object.uncertain));
        match merged {
            Some(merged) => all.edit(position, |object| self.update(object, merged, fragment)),
            None => {
                all.deleted.insert(position);
            }
        }
    }

    /// Gives false, and changes nothing, if the object is not to be open for this patch.
    fn merge_while_open(&self, all: &mut Accumulation, position: usize, fragment: &Node) -> bool {
        let object = &all.objects[position];
        if self.may_rename || self.may_change_kind || self.has_own_schema {
            return false;
        }
        let Some(open) = all.open.for_patch(position, object, fragment) else {
            return false;
        };
        let OpenMerger { merger, is_indexed } = open.merge(object, fragment);
        all.errors
            .extend(merger.error.filter(|_| !object.uncertain));
        if !is_indexed {
            all.close_object(position);
        }
        true
    }

    /// Gives `object` the content `merged`, except for the parts of its id that may not change.
    fn update(&self, object: &mut Object, merged: Node, fragment: &Node) {
        if self.may_rename || self.may_change_kind {
            object.remember_id(fragment.head(), None);
        } else if drops_annotations(fragment) {
            // kustomize keeps an object's former ids in annotations.
            object.former_ids.clear();
        }
        let before = std::mem::replace(&mut object.node, merged);
        object.uncertain |= self.has_own_schema && !has_schema(&before);
        let restore = |parent: &mut Node, from: &Node, key| match from.entry(key) {
            Some(kept) => parent.set(kept.clone()),
            None => parent.remove(key),
        };
        restore(&mut object.node, &before, "apiVersion");
        if !self.may_change_kind {
            restore(&mut object.node, &before, "kind");
        }
        if let Some(metadata) = object.node.map_under("metadata", before.span)
            && let Some(from) = before.get("metadata")
        {
            restore(metadata, from, "namespace");
            if !self.may_rename {
                restore(metadata, from, "name");
            }
        }
        stringify_metadata(&mut object.node, "annotations");
        object.identify();
    }

    /// Applies JSON 6902 operations to the object at `position`. Gives false if an operation fails.
    fn apply_operations(&self, all: &mut Accumulation, position: usize, operations: &Node) -> bool {
        let object = &mut all.objects[position];
        // After a rename under `patchesJson6902`, nothing finds the object by its old name.
        if self.form != Form::Json6902 {
            object.remember_id(operations.head(), None);
        }
        object.is_reformatted = true;
        let outcome = match all.open.for_patch(position, object, operations) {
            Some(open) => json_patch::apply(&mut open.content, operations),
            None => {
                all.close_object(position);
                all.edit(position, |object| with_own_annotations(object, operations))
            }
        };
        let Err(failed) = outcome else {
            return true;
        };
        all.close_object(position);
        let object = &mut all.objects[position];
        if !object.uncertain && !json_patch::rests_on_unknown(&object.node, failed) {
            let path = failed.get("path").unwrap_or(failed);
            all.errors
                .push(BuildProblem::PatchFails(object.describe()).at(path.head()));
        }
        object.uncertain = true;
        false
    }
}

/// Applies `operations` to an object that may have kustomize's own annotations. Because of these,
/// `/metadata/annotations` exists even where the source has none.
fn with_own_annotations<'a>(object: &mut Object, operations: &'a Node) -> Result<(), &'a Node> {
    let is_annotated = !object.former_ids.is_empty() || object.is_generated || object.is_from_chart;
    let reaches_annotations = operations.items().iter().any(|operation| {
        let path = operation.get("path").and_then(Node::text);
        path.is_some_and(|path| path.starts_with("/metadata/annotations"))
    });
    if is_annotated
        && reaches_annotations
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.map_under("annotations", operations.head());
    }
    let mut content = OpenNode::new(object.node.clone());
    let outcome = json_patch::apply(&mut content, operations);
    object.node = content.close();
    if object.node.at("metadata.annotations").is_some_and(is_blank)
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.remove("annotations");
    }
    stringify_metadata(&mut object.node, "annotations");
    object.identify();
    outcome
}

fn drops_annotations(fragment: &Node) -> bool {
    let metadata = fragment.entry("metadata");
    metadata
        .and_then(|metadata| metadata.entry("annotations"))
        .is_some_and(|annotations| {
            annotations.is_null() || matches!(directive(annotations), Some("delete" | "replace"))
        })
}

/// Finds the object that a patch without a `target` names, by any id that the object has had.
fn select_by_id(all: &mut Accumulation, document: &Node) -> Vec<usize> {
    let fragment = Object::new(document.clone());
    if fragment.kind_name().is_empty() || fragment.name().is_empty() {
        return Vec::new();
    }
    let namespace = fragment
        .namespace()
        .filter(|_| !identity::is_cluster_scoped(&fragment));
    let selected = all.select(
        || Some(SearchKey::id(fragment.name(), namespace)),
        |object| identity::has_id_of(object, &fragment),
    );
    let name = fragment.name_node();
    if selected.is_empty() && !name.unknown && all.is_certain() {
        all.errors
            .push(BuildProblem::NoTarget(fragment.describe()).at(name.head()));
    } else if selected.len() > 1 && all.is_certain() {
        all.errors.push(BuildError::misfit(
            name.head(),
            format!("several objects are or were {}", fragment.describe()),
            "use the name that one of them has by now, or patch them all with a `target`",
        ));
    }
    selected
}

/// Records the keys that a merge patch sets to null, or that JSON operations remove.
fn add_removals(patch: &Node, removals: &mut ThinVec<(MapKey, Span)>) {
    for child in patch.children() {
        match patch
            .is_list()
            .then(|| json_patch::removed_key(child))
            .flatten()
        {
            Some((key, path)) => removals.push((key.as_str().into(), path.span)),
            None if child.is_null() => removals.push((child.key, child.key_span)),
            None => add_removals(child, removals),
        }
    }
}
