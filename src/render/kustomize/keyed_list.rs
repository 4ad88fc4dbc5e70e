//! Merges two lists whose items are told apart by merge keys.
//!
//! Where each item has a key of its own, the result is what one would expect. Where an item lacks a
//! key or shares it, kustomize loses items and changes without a word, and this does the same.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::yaml::Node;

pub const DIRECTIVE: &str = "$patch";

/// Following kustomize step by step takes quadratic time, so longer lists are merged by key alone.
const LONGEST_IRREGULAR_LIST: usize = 256;

/// Merges an item of the patch into an item of the object, either of which may be missing. Gives
/// `None` if the patch deletes the item.
pub type MergeItem<'a> = &'a mut dyn FnMut(Option<&Node>, Option<&Node>) -> Option<Node>;

pub fn directive(node: &Node) -> Option<&str> {
    node.entry(DIRECTIVE)?.as_str()
}

/// Gives the text of an item's key, or `None` if the item lacks that field.
pub fn key_text<'a>(item: &'a Node, key: &str) -> Option<Cow<'a, str>> {
    Some(item.entry(key)?.scalar_text().unwrap_or_default())
}

/// Tells whether each item has the field `key`, with a value that no other item has.
pub fn is_regular(items: &[Node], key: &str) -> bool {
    let mut seen = FxHashSet::default();
    items.iter().all(|item| {
        key_text(item, key)
            .is_some_and(|text| !text.is_empty() && (items.len() == 1 || seen.insert(text)))
    })
}

/// Merges `changes` into `old`, which is `None` if the list comes from the patch alone.
pub fn merge(
    old: Option<&[Node]>,
    changes: &[Node],
    keys: &[&str],
    merge_item: MergeItem,
) -> Vec<Node> {
    let old_items = old.unwrap_or_default();
    let has_unknown_key = old_items.iter().chain(changes).any(|item| {
        item.unknown
            || keys
                .iter()
                .any(|key| item.entry(key).is_some_and(Node::is_masked))
    });
    match keys {
        [] => merge_as_set(old_items, changes),
        [key] if is_regular(old_items, key) && is_regular(changes, key) => {
            merge_by_key(old_items, changes, keys, merge_item)
        }
        _ if has_unknown_key || old_items.len() + changes.len() > LONGEST_IRREGULAR_LIST => {
            merge_by_key(old_items, changes, keys, merge_item)
        }
        _ => merge_step_by_step(old, changes, keys, merge_item),
    }
}

fn merge_as_set(old: &[Node], changes: &[Node]) -> Vec<Node> {
    let mut seen = FxHashSet::default();
    let items = changes.iter().chain(old);
    items
        .filter(|item| item.scalar_text().is_none_or(|text| seen.insert(text)))
        .cloned()
        .collect()
}

/// Gives the patch's items first, and then the items that the patch leaves alone.
fn merge_by_key(old: &[Node], changes: &[Node], keys: &[&str], merge_item: MergeItem) -> Vec<Node> {
    let by_key: FxHashMap<_, usize> = old
        .iter()
        .enumerate()
        .filter_map(|(index, item)| Some((known_key(item, keys)?, index)))
        .collect();
    let mut untouched: Vec<Option<&Node>> = old.iter().map(Some).collect();
    let mut result = Vec::new();
    for change in changes {
        let index = known_key(change, keys).and_then(|key| by_key.get(&key));
        let item = index.and_then(|&index| untouched[index].take());
        // kustomize works out the replacement of an item, and then writes the old item over it.
        if item.is_some() && directive(change) == Some("replace") {
            result.extend(item.cloned());
        } else {
            result.extend(merge_item(item, Some(change)));
        }
    }
    for item in untouched.into_iter().flatten() {
        result.extend(merge_item(Some(item), None));
    }
    result
}

/// Gives the values of an item's first and second key, or `None` if the first is not known.
fn known_key<'a>(item: &'a Node, keys: &[&str]) -> Option<(Cow<'a, str>, Option<Cow<'a, str>>)> {
    let first = item.entry(keys.first()?)?.scalar_text()?;
    Some((first, keys.get(1).and_then(|key| key_text(item, key))))
}

/// Follows kustomize's own steps. It looks up each combination of key values in both lists, gathers
/// the merged items in a new list, and then writes what is left of the old list over that.
fn merge_step_by_step(
    old: Option<&[Node]>,
    changes: &[Node],
    keys: &[&str],
    merge_item: MergeItem,
) -> Vec<Node> {
    // Without an old list, kustomize uses the patch's list as both.
    let mut list = old.unwrap_or(changes).to_vec();
    let mut changes = old.map(|_| changes.to_vec());
    let (keys, combinations) = key_values(changes.iter().flatten().chain(&list), keys);
    let mut result = Vec::new();
    for values in &combinations {
        let position = find(&list, &keys, values);
        let merged = match &mut changes {
            Some(changes) => {
                let change = find(changes, &keys, values).map(|index| &mut changes[index]);
                let is_replaced = change.as_deref().and_then(directive) == Some("replace");
                let merged = merge_item(position.map(|index| &list[index]), change.as_deref());
                if let (Some(index), Some(merged), false) = (position, &merged, is_replaced) {
                    list[index] = merged.clone();
                }
                if let Some(change) = change {
                    change.remove(DIRECTIVE);
                }
                merged
            }
            None => position.and_then(|index| {
                let merged = merge_item(None, Some(&list[index]));
                list[index].remove(DIRECTIVE);
                merged.inspect(|merged| list[index] = merged.clone())
            }),
        };
        match merged {
            Some(merged) => set(&mut result, &keys, values, Some(&merged)),
            None => set(&mut list, &keys, values, None),
        }
    }
    for item in &list {
        let mut values = Vec::new();
        for key in &keys {
            match key_text(item, key) {
                Some(text) => values.push(text.into_owned()),
                None => result.push(item.clone()),
            }
        }
        if keys.len() > 1 {
            set(&mut result, &keys, &values, None);
        }
        set(&mut result, &keys, &values, Some(item));
    }
    result
}

/// Gives the keys that any item has, and each combination of their values. A missing value is
/// empty, unless an item that agrees on another key has it.
fn key_values<'a, 'k>(
    items: impl Iterator<Item = &'a Node> + Clone,
    keys: &[&'k str],
) -> (Vec<&'k str>, Vec<Vec<String>>) {
    let text = |item, key| key_text(item, key).unwrap_or_default().into_owned();
    let mut combinations: Vec<Vec<String>> = Vec::new();
    for item in items {
        let values = keys.iter().map(|key| text(item, key)).collect();
        if !combinations.contains(&values) {
            combinations.push(values);
        }
    }
    for index in 0..combinations.len() {
        let own = combinations[index].clone();
        for other in 0..combinations.len() {
            if let Some(completed) = complete(&own, &combinations[other]) {
                combinations[index] = completed.clone();
                combinations[other] = completed;
            }
        }
    }
    let mut used: Vec<usize> = (0..keys.len())
        .filter(|&index| combinations.iter().any(|values| !values[index].is_empty()))
        .collect();
    if used.is_empty() {
        used.extend(0..keys.len());
    }
    for values in &mut combinations {
        *values = used.iter().map(|&index| values[index].clone()).collect();
    }
    (
        used.iter().map(|&index| keys[index]).collect(),
        combinations,
    )
}

/// Joins two combinations that share a value, and that differ only where one of them is empty.
fn complete(one: &[String], other: &[String]) -> Option<Vec<String>> {
    let pairs = || one.iter().zip(other);
    let is_same_item = pairs().any(|(left, right)| left == right)
        && pairs().all(|(left, right)| left == right || left.is_empty() || right.is_empty());
    is_same_item.then(|| {
        pairs()
            .map(|(left, right)| left.max(right).clone())
            .collect()
    })
}

/// Finds the first item that has all the values that are not empty.
fn find(items: &[Node], keys: &[&str], values: &[String]) -> Option<usize> {
    let has_any = values.iter().any(|value| !value.is_empty());
    items.iter().position(|item| {
        keys.iter().zip(values).all(|(key, value)| {
            (has_any && value.is_empty()) || key_text(item, key).as_deref() == Some(value.as_str())
        })
    })
}

/// Replaces the items that have `values` by `new`, or removes them. An empty value matches any item
/// that has the key, which is how one item without a name removes all those with one.
fn set(items: &mut Vec<Node>, keys: &[&str], values: &[String], new: Option<&Node>) {
    let mut is_found = false;
    for item in std::mem::take(items) {
        if values.is_empty() || item.children().is_empty() {
            continue;
        }
        let matches = keys.iter().zip(values).all(|(key, value)| {
            key_text(&item, key).is_some_and(|text| value.is_empty() || text == value.as_str())
        });
        is_found |= matches;
        items.extend(if matches { new.cloned() } else { Some(item) });
    }
    if !is_found {
        items.extend(new.cloned());
    }
}
