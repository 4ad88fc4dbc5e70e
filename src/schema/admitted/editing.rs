//! Fills defaults into a tree, and marks what is not known of it.

use serde_json::Value as Json;

use crate::yaml::Node;

/// Stands in a default for a value that the server chooses.
pub const ASSIGNED: &str = "${ASSIGNED}";
/// Stands in a default for a value that the server may add, or may not.
pub const OPTIONAL: &str = "${OPTIONAL}";

/// Adds all the defaults of one kind to an object.
pub type AddDefaults = fn(&mut Node);

/// Calls `change` on each known map at `path`, whose keys are joined by dots. A list stands for
/// each of its items, and the empty path for the node itself.
pub fn each_at(node: &mut Node, path: &str, change: &mut dyn FnMut(&mut Node)) {
    if node.is_list() {
        for item in node.children_mut() {
            each_at(item, path, change);
        }
    } else if node.unknown || !node.is_map() {
        // There is nothing to fill in.
    } else if path.is_empty() {
        change(node);
    } else {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        if let Some(child) = node.entry_mut(key) {
            each_at(child, rest, change);
        }
    }
}

/// Gives each map at `path` the fields of `defaults` that it lacks, at any depth.
pub fn fill_at(node: &mut Node, path: &str, defaults: &Json) {
    each_at(node, path, &mut |map| {
        for (key, default) in defaults.as_object().into_iter().flatten() {
            if map.get(key).is_none() {
                map.set(default_node(default, map).under(key));
            } else if default.is_object() {
                fill_at(map, key, default);
            }
        }
    });
}

fn default_node(default: &Json, parent: &Node) -> Node {
    let node = Node::from_json(default, parent.head());
    let marked = node.rewrite(&mut |scalar| match scalar.text()? {
        OPTIONAL => Some(Node::unknown_at(scalar.span)),
        ASSIGNED => Some(Node {
            unknown: true,
            ..scalar.clone()
        }),
        _ => None,
    });
    marked.unwrap_or(node)
}

/// Gives the field `to` the value of the field `from`, unless it has one.
pub fn copy_if_absent(map: &mut Node, from: &str, to: &str) {
    if let Some(value) = map.at(from).filter(|_| map.get(to).is_none()).cloned() {
        map.set(value.under(to));
    }
}

/// Makes the value under `key` unknown, and also whether there is one.
pub fn forget(map: &mut Node, key: &str) {
    map.set(Node::unknown_at(map.head()).under(key));
}

/// Lets the list under `key` have further items. If there is no list, there may be one.
pub fn allow_more_items(map: &mut Node, key: &str) {
    match map.entry_mut(key) {
        Some(list) if list.is_list() => {
            let gap = Node::unknown_at(list.head());
            list.edit_children(|items| items.push(gap));
        }
        _ => forget(map, key),
    }
}

/// Lets a map have further keys. A key that is a placeholder may stand for any.
pub fn open(map: &mut Node) {
    forget(map, OPTIONAL);
}

/// Lets each map in the tree have further keys.
pub fn open_all(node: &mut Node) {
    for child in node.children_mut() {
        open_all(child);
    }
    open(node);
}
