//! Applies a strategic-merge patch to an open tree, in time that depends on the patch alone.
//!
//! It only finds the way through maps and indexed lists. Each value and each directive is left to
//! the [`Merger`], which knows kustomize's quirks.

use super::keyed_list::{DIRECTIVE, directive, is_regular};
use super::merge::Merger;
use super::merge_keys::merge_keys;
use super::open_node::{KeyedItems, OpenNode};
use crate::yaml::Node;

pub struct OpenMerger {
    pub merger: Merger,
    /// This turns false once a list has an item that lacks its key or shares it.
    pub is_indexed: bool,
}

impl OpenMerger {
    /// Merges one field of a patch into the map `base`, whose lists are indexed.
    pub fn field(&mut self, base: &mut OpenNode, change: &Node, with_keys: bool) {
        let list_keys = merge_keys(base.unopened(), &change.key);
        let keys = list_keys.filter(|_| with_keys);
        let Some(entries) = base.entries() else {
            return;
        };
        if let Some(entry) = entries.get_mut(&change.key)
            && (self.map(entry, change, with_keys) || (with_keys && self.list(entry, change)))
        {
            return;
        }
        let old = entries.get(&change.key).cloned().map(OpenNode::close);
        match self.merger.field(old.as_ref(), change, keys, with_keys) {
            Some(merged) => {
                let mut merged = OpenNode::new(merged);
                self.is_indexed &= merged.index_lists(list_keys);
                entries.insert(change.key, merged);
            }
            None => {
                entries.shift_remove(&change.key);
            }
        }
    }

    /// Gives false, and changes nothing, unless this is a plain merge of two maps.
    fn map(&mut self, base: &mut OpenNode, patch: &Node, with_keys: bool) -> bool {
        // Inside a custom resource, a map that has a `kind` may be merged by that kind's keys.
        let is_plain = base.unopened().is_map()
            && !base.unopened().unknown
            && patch.is_map()
            && patch.entry(DIRECTIVE).is_none()
            && (with_keys || base.child("kind").is_none());
        if is_plain {
            for change in patch.children() {
                self.field(base, change, with_keys);
            }
        }
        is_plain
    }

    /// Gives false, and changes nothing, unless each item of both lists has a key of its own.
    fn list(&mut self, base: &mut OpenNode, patch: &Node) -> bool {
        let fits = |items: &&mut KeyedItems| {
            patch.is_list() && !items.is_empty() && is_regular(patch.children(), items.key)
        };
        let Some(items) = base.keyed_items().filter(fits) else {
            return false;
        };
        let mut merged = Vec::new();
        for change in patch.children() {
            merged.extend(self.item(items.take(change), change));
        }
        for item in merged.into_iter().rev() {
            self.is_indexed &= items.push_front(item);
        }
        true
    }

    fn item(&mut self, mut old: Option<OpenNode>, change: &Node) -> Option<OpenNode> {
        // kustomize works out the replacement of an item, and then writes the old item over it.
        if let Some(item) = &mut old
            && (directive(change) == Some("replace") || self.map(item, change, true))
        {
            return old;
        }
        let old = old.map(OpenNode::close);
        let merged = self.merger.value(old.as_ref(), change, true);
        merged.map(OpenNode::new)
    }
}
