//! Keeps an object open while it gets many patches, so that none of them copies its lists.
//!
//! The node of an open object is out of date until the object is closed. Patches can still select
//! it, because a patch that may change its id or its labels closes it first.

use rustc_hash::FxHashMap;

use super::documents::is_blank;
use super::json_patch;
use super::keyed_list::DIRECTIVE;
use super::merge::Merger;
use super::merge_keys::{has_schema, is_in_schema};
use super::open_merge::OpenMerger;
use super::open_node::OpenNode;
use super::scalars::Quotes;
use crate::model::Object;
use crate::yaml::Node;

/// This many patches on one object are faster if it stays closed.
const FEW_PATCHES: usize = 8;

/// The fields that make up an object's id, and that hold its labels.
const HEAD: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Both maps go by the position of the object.
#[derive(Clone, Default)]
pub struct OpenObjects {
    patch_counts: FxHashMap<usize, usize>,
    open: FxHashMap<usize, OpenObject>,
}

#[derive(Clone)]
pub struct OpenObject {
    pub content: OpenNode,
    /// A JSON patch may leave lists that are not indexed.
    is_indexed: bool,
}

impl OpenObjects {
    /// Counts a patch. Gives the object in its open form, if it has had many and this one allows it.
    pub fn for_patch(
        &mut self,
        position: usize,
        object: &Object,
        document: &Node,
    ) -> Option<&mut OpenObject> {
        let count = self.patch_counts.entry(position).or_default();
        *count += 1;
        if *count <= FEW_PATCHES || !spares_head(object, document) {
            return None;
        }
        let open = self.open.entry(position).or_insert_with(|| OpenObject {
            content: OpenNode::new(object.node.clone()),
            is_indexed: false,
        });
        open.is_indexed = document.is_map() && (open.is_indexed || open.content.index_lists(None));
        (open.is_indexed || document.is_list()).then_some(open)
    }

    /// Gives the content of the object, if it was open.
    pub fn close(&mut self, position: usize) -> Option<Node> {
        Some(self.open.remove(&position)?.content.close())
    }

    /// Gives the position and the content of each object that was open.
    pub fn close_all(&mut self) -> Vec<(usize, Node)> {
        let open = std::mem::take(&mut self.open).into_iter();
        open.map(|(position, open)| (position, open.content.close()))
            .collect()
    }
}

impl OpenObject {
    /// Merges a strategic-merge patch into the content of `object`.
    pub fn merge(&mut self, object: &Object, fragment: &Node) -> OpenMerger {
        let mut merger = OpenMerger {
            merger: Merger::new(Some(Quotes::of(object))),
            is_indexed: true,
        };
        let kind = fragment.str_at("kind").unwrap_or_default();
        let with_keys = is_in_schema(object.api_version(), kind) || has_schema(&object.node);
        if let Some(annotations) = fragment.at("metadata.annotations")
            && let Some(metadata) = self.content.child("metadata")
        {
            merger.field(metadata, annotations, with_keys);
        }
        for change in fragment.children() {
            if !HEAD.contains(&change.key.as_str()) {
                merger.field(&mut self.content, change, with_keys);
            }
        }
        merger
    }
}

/// Tells whether a patch leaves the head of the object alone. It may add strings to annotations that
/// are there already, which needs none of the tidying that follows other patches.
fn spares_head(object: &Object, document: &Node) -> bool {
    let is_map = |node: &Node| node.is_map() && !node.unknown;
    let Some(metadata) = object.node.entry("metadata").filter(|node| is_map(node)) else {
        return false;
    };
    let annotations = metadata.entry("annotations");
    let is_annotated = annotations.is_some_and(is_map);
    if object.node.unknown || document.unknown || annotations.is_some_and(is_blank) {
        return false;
    }
    if document.is_list() {
        return document.items().iter().all(|operation| {
            json_patch::spares(operation, &HEAD)
                || (is_annotated && json_patch::adds_annotation(operation))
        });
    }
    let is_string = |entry: &Node| entry.key != DIRECTIVE && entry.text().is_some();
    let is_spared = |field: &Node| match field.key.as_str() {
        "name" | "namespace" => !field.is_collection(),
        "annotations" => is_annotated && is_map(field) && field.children().iter().all(is_string),
        _ => false,
    };
    document
        .children()
        .iter()
        .all(|field| match field.key.as_str() {
            DIRECTIVE => false,
            "apiVersion" | "kind" => !field.is_collection(),
            "metadata" => is_map(field) && field.children().iter().all(is_spared),
            _ => true,
        })
}
