//! Merges state values as helmfile does.
//!
//! A layer that is out of sight is an unknown node. It may replace every value below it, and a map
//! that is put over it may have more keys than it shows.

use rustc_hash::FxHashMap;

use crate::render::helmfile::{is_open, open_map};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// A null replaces a value. The files of one `values` list are merged so.
    Replace,
    /// A null leaves a value as it is, in a list too. An environment is put over the defaults so,
    /// and over what an earlier part has set.
    Keep,
}

pub fn merged(lower: &Node, upper: &Node, nulls: Nulls) -> Node {
    let keeps = nulls == Nulls::Keep;
    let mut result = upper.clone();
    if keeps && upper.is_null() {
        return lower.clone();
    }
    if upper.is_map() && lower.is_map() {
        result.edit_children(|entries| merge_entries(lower, entries, is_open(upper), nulls));
    } else if upper.is_map() && lower.unknown {
        open_all(&mut result);
    } else if keeps && upper.is_list() && upper.children().iter().any(Node::is_null) {
        result.edit_children(|items| merge_items(lower, items));
    }
    result
}

fn merge_entries(lower: &Node, entries: &mut Vec<Node>, may_have_more: bool, nulls: Nulls) {
    let keys = entries.iter().map(|entry| entry.key);
    let positions: FxHashMap<_, usize> = keys.zip(0..).collect();
    for below in lower.children() {
        match positions.get(&below.key) {
            Some(&position) => entries[position] = merged(below, &entries[position], nulls),
            // One of the keys that are out of sight may replace this entry.
            None if may_have_more => {
                entries.push(Node::unknown_at(below.head()).under(&below.key));
            }
            None => entries.push(below.clone()),
        }
    }
}

fn merge_items(lower: &Node, items: &mut Vec<Node>) {
    if !lower.is_list() {
        return;
    }
    for (index, below) in lower.children().iter().enumerate() {
        match items.get_mut(index) {
            Some(item) => *item = merged(below, item, Nulls::Keep),
            None => items.push(below.clone()),
        }
    }
}

fn open_all(node: &mut Node) {
    if node.is_map() {
        for child in node.children_mut() {
            open_all(child);
        }
        open_map(node);
    }
}
