//! Reads a patch in any of the forms that kustomize accepts, and applies it to the objects that it
//! selects.

use std::path::Path;

use thin_vec::ThinVec;

use super::accumulation::Accumulation;
use super::object_index::SearchKey;
use super::scalars::with_words_as_strings;
use super::selection::Selection;
use super::{BuildProblem, json_patch, merge};
use crate::load::Store;
use crate::model::Object;
use crate::render::{Cause, Unrendered, load_parsed_file};
use crate::source::{Span, paths};
use crate::yaml::{MapKey, Node};

pub struct Patch {
    /// Holds either strategic-merge fragments, or one list of JSON 6902 operations.
    documents: Vec<Node>,
    target: Option<Selection>,
    may_rename: bool,
    may_change_kind: bool,
    /// The kustomization has an `openapi` field, which may give merge keys to custom resources.
    has_own_schema: bool,
}

/// Tells whether `text` names a file, as opposed to being inline YAML or a URL.
pub fn is_path(text: &str) -> bool {
    !(text.contains(['\n', '{', '[']) || text.contains(": ") || text.contains("://"))
}

/// Gives the documents of the file that `source` names, or those that are written inline in
/// `source`.
pub fn documents_at(
    store: &Store,
    directory: &Path,
    source: &Node,
) -> Result<Vec<Node>, Unrendered> {
    let documents = match source.text() {
        None if source.is_collection() => Ok(vec![source.clone()]),
        None => Err(Unrendered::new(Cause::Malformed, source.head())
            .because("a path or a patch is needed here")),
        Some(text) if text.contains("://") && !text.contains(char::is_whitespace) => {
            Err(Unrendered::new(Cause::Remote, source.span))
        }
        Some(text) if !is_path(text) => {
            store.embedded(source).map_err(|error| {
                if source.unknown {
                    // A placeholder may stand for what the text lacks.
                    Unrendered::new(Cause::Placeholder, source.span)
                } else {
                    Unrendered::from(&error)
                }
            })
        }
        Some(path) => {
            load_parsed_file(store, &paths::resolve(directory, path), source.span).map(|file| {
                file.content()
                    .objects
                    .iter()
                    .map(|object| object.node.clone())
                    .collect()
            })
        }
    };
    documents.map_err(Unrendered::into_change)
}

impl Patch {
    pub fn read(
        store: &Store,
        directory: &Path,
        entry: &Node,
        has_own_schema: bool,
    ) -> Result<Patch, Unrendered> {
        let target = entry.entry("target").map(Selection::read);
        let source = ["path", "patch", "jsonOp"]
            .iter()
            .filter_map(|key| entry.entry(key))
            .find(|field| !field.is_null() && field.text() != Some(""));
        if source.is_none() && entry.is_map() && entry.get("kind").is_none() {
            let unrendered = Unrendered::new(
                Cause::Malformed,
                entry.children().first().unwrap_or(entry).key_span,
            );
            return Err(unrendered
                .because("a patch needs `path` or `patch`")
                .into_change());
        }
        let documents = documents_at(store, directory, source.unwrap_or(entry))?;
        // JSON 6902 operations go through a YAML 1.1 reader, where `Off` stays false.
        let as_read = |document: Node| {
            with_words_as_strings(&document)
                .filter(|_| document.is_map())
                .unwrap_or(document)
        };
        Ok(Patch {
            documents: documents.into_iter().map(as_read).collect(),
            target,
            may_rename: entry.is_true_at("options.allowNameChange"),
            may_change_kind: entry.is_true_at("options.allowKindChange"),
            has_own_schema,
        })
    }

    pub fn apply(&self, all: &mut Accumulation) {
        for document in &self.documents {
            let fragment = Object::new(document.clone());
            let selected = match &self.target {
                Some(target) => all.select(|| target.search_key(), |object| target.matches(object)),
                None => all.select(
                    || Some(clue_of(&fragment)),
                    |object| is_named_by(object, &fragment),
                ),
            };
            let is_used = self.target.is_some() || !selected.is_empty();
            let mut has_failed = false;
            for position in selected {
                add_removals(document, &mut all.objects[position].removals);
                if !document.is_map() {
                    has_failed |= !apply_operations(all, position, document);
                } else if !all.edit(position, |object| self.merge(object, document)) {
                    all.deleted.insert(position);
                }
            }
            if !is_used && fragment.is_manifest() && !fragment.name_node().unknown {
                all.errors.push(
                    BuildProblem::NoTarget(fragment.describe()).at(fragment.name_node().head()),
                );
            }
            let has_identity = ["kind", "metadata.name"]
                .iter()
                .all(|path| document.at(path).is_some());
            if self.target.is_none() && !has_identity {
                let first_field = document.children().first().unwrap_or(document);
                all.errors
                    .push(BuildProblem::NoSelector.at(first_field.key_span));
            }
            if !is_used || has_failed {
                all.unrendered
                    .push(Unrendered::new(Cause::Unapplied, document.head()));
            }
        }
    }

    /// Merges `fragment` into `object`. Gives false if the patch deletes the object.
    fn merge(&self, object: &mut Object, fragment: &Node) -> bool {
        let before = object.node.clone();
        let knows_merge_keys = merge::knows_merge_keys(object);
        let Some(merged) = merge::merged(Some(&before), fragment, knows_merge_keys) else {
            return false;
        };
        if self.may_rename {
            object.remember_id(fragment.head());
        }
        object.node = Node {
            span: before.span,
            key_span: before.key_span,
            ..merged
        };
        object.uncertain |= self.has_own_schema && !knows_merge_keys;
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
        object.identify();
        true
    }
}

/// Applies JSON 6902 operations to the object at `position`. Gives false if an operation fails.
fn apply_operations(all: &mut Accumulation, position: usize, operations: &Node) -> bool {
    let is_applied = all.edit(position, |object| {
        object.remember_id(operations.head());
        let is_applied = json_patch::apply(&mut object.node, operations).is_some();
        object.identify();
        is_applied
    });
    let object = &mut all.objects[position];
    if !is_applied
        && !object.uncertain
        && !object.node.holds_unknown()
        && !operations.holds_unknown()
    {
        all.errors
            .push(BuildProblem::PatchFails(object.describe()).at(first_operation_span(operations)));
    }
    object.uncertain |= !is_applied;
    is_applied
}

fn first_operation_span(operations: &Node) -> Span {
    operations
        .items()
        .first()
        .and_then(|operation| operation.get("path"))
        .unwrap_or(operations)
        .head()
}

/// Records the keys that a merge patch sets to null, or that JSON operations remove.
fn add_removals(patch: &Node, removals: &mut ThinVec<(MapKey, Span)>) {
    for child in patch.children() {
        match child
            .get("path")
            .filter(|_| patch.is_list() && child.str_at("op") == Some("remove"))
        {
            Some(path) => {
                if let Some(key) = path.text().and_then(|pointer| pointer.rsplit('/').next()) {
                    removals.push((key.into(), path.span));
                }
            }
            None if child.is_null() => removals.push((child.key, child.key_span)),
            None => add_removals(child, removals),
        }
    }
}

fn clue_of(fragment: &Object) -> SearchKey {
    SearchKey::id(
        fragment.name(),
        fragment
            .namespace()
            .filter(|_| !fragment.is_cluster_scoped()),
    )
}

/// Tells whether `fragment`, a patch without a `target`, names `object` by any name that the object
/// has had.
fn is_named_by(object: &Object, fragment: &Object) -> bool {
    let namespace = fragment.namespace().unwrap_or("default");
    object.kind_name() == fragment.kind_name()
        && object.ids().any(|(name, known_namespace)| {
            name == fragment.name()
                && (known_namespace.unwrap_or("default") == namespace || object.is_cluster_scoped())
        })
        && object.api_version() == fragment.api_version()
}
