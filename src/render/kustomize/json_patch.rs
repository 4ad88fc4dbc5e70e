//! Applies a JSON 6902 patch to a tree, and keeps each value's place in the source.

use super::field_spec::MAX_CREATED_LEVELS;
use super::open_node::{OpenNode, list_index};
use crate::yaml::{MapKey, Node, Value};

/// A `copy` can double an object, so a value with more nodes than this is copied as unknown.
const LARGEST_COPY: usize = 10_000;

/// Applies the operations in order. Like kustomize, it stops at the first one that fails, which it
/// gives as the error.
pub fn apply<'a>(root: &mut OpenNode, operations: &'a Node) -> Result<(), &'a Node> {
    for operation in operations.items() {
        apply_one(root, operation).ok_or(operation)?;
    }
    Ok(())
}

/// Tells whether the operation neither reads nor changes any of these fields of the object.
pub fn spares(operation: &Node, fields: &[&str]) -> bool {
    let is_elsewhere = |path: &Node| {
        let first = path.text().and_then(|text| text.split('/').nth(1));
        first.is_some_and(|field| !fields.contains(&field))
    };
    operation.get("path").is_some_and(is_elsewhere)
        && operation.get("from").is_none_or(is_elsewhere)
}

/// Tells whether the operation sets one of the object's annotations to a string.
pub fn adds_annotation(operation: &Node) -> bool {
    let path = operation.str_at("path").unwrap_or_default();
    operation.str_at("op") == Some("add")
        && operation.str_at("value").is_some()
        && path.starts_with("/metadata/annotations/")
}

/// Tells whether an operation that failed on `root` might succeed once unknown values are known.
pub fn rests_on_unknown(root: &Node, operation: &Node) -> bool {
    let is_test = operation.str_at("op") == Some("test");
    let reaches_unknown = |path: &Node| {
        let Some(tokens) = pointer(path).filter(|_| !path.unknown) else {
            return path.text().is_some() || path.unknown;
        };
        let mut node = root;
        for token in &tokens {
            match child_position(node, token) {
                Some(position) => node = &node.children()[position],
                None => return node.unknown,
            }
        }
        node.unknown || (is_test && node.holds_unknown())
    };
    let mut paths = ["path", "from"]
        .into_iter()
        .filter_map(|key| operation.get(key));
    (is_test && operation.holds_unknown())
        || operation.get("op").is_some_and(|name| name.unknown)
        || paths.any(reaches_unknown)
}

/// Gives the key that a `remove` operation removes, with the operation's path.
pub fn removed_key(operation: &Node) -> Option<(String, &Node)> {
    let path = operation
        .get("path")
        .filter(|_| operation.str_at("op") == Some("remove"))?;
    Some((pointer(path)?.pop()?, path))
}

/// Gives the operation's value, which is null if it has none.
fn value_of(operation: &Node, path: &Node) -> Node {
    match operation.entry("value") {
        Some(value) => named_by_path(value, path),
        None => Node::derived(Value::Null, path.span),
    }
}

fn apply_one(root: &mut OpenNode, operation: &Node) -> Option<()> {
    let path = operation.get("path")?;
    let target = pointer(path)?;
    let is_root = path.text() == Some("");
    let value = || value_of(operation, path);
    let source = || pointer(operation.get("from")?);
    match operation.str_at("op")? {
        "add" => put(root, &target, value()),
        // The object keeps its place in the source, which tells it from other objects.
        "replace" if is_root => value().is_map().then(|| root.set_value(value().value)),
        "replace" => replace(root, &target, value()),
        "remove" => {
            take(root, &target)?;
            Some(())
        }
        "move" => {
            take(root, &source()?).and_then(|moved| put(root, &target, named_by_path(&moved, path)))
        }
        "copy" => {
            let mut copied = read(root, &source()?)?;
            if !is_small(&copied, &mut { LARGEST_COPY }) {
                copied = Node::unknown_at(path.span);
            }
            put(root, &target, named_by_path(&copied, path))
        }
        "test" if is_root => (root.clone().close().to_json() == value().to_json()).then_some(()),
        "test" => (read(root, &target)?.to_json() == value().to_json()).then_some(()),
        _ => None,
    }
}

/// Gives the value at `tokens`. A key that a map lacks gives null.
fn read(root: &mut OpenNode, tokens: &[String]) -> Option<Node> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    if let Some(child) = parent.child(last) {
        return Some(child.clone().close());
    }
    let parent = parent.unopened();
    parent
        .is_map()
        .then(|| Node::derived(Value::Null, parent.head()))
}

/// Gives a copy of `value` whose key span is the operation's `path`, since that is the text that
/// names the field.
fn named_by_path(value: &Node, path: &Node) -> Node {
    Node {
        key_span: path.span,
        ..value.clone()
    }
}

fn is_small(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0 && node.children().iter().all(|child| is_small(child, budget))
}

/// Splits a JSON pointer into its unescaped tokens. Gives `None` if there are too many of them.
fn pointer(path: &Node) -> Option<Vec<String>> {
    let tokens: Vec<String> = path
        .text()?
        .split('/')
        .skip(1)
        .map(|token| token.replace("~1", "/").replace("~0", "~"))
        .collect();
    (tokens.len() <= MAX_CREATED_LEVELS).then_some(tokens)
}

fn child_position(parent: &Node, token: &str) -> Option<usize> {
    if parent.is_list() {
        list_index(token, parent.children().len())
    } else {
        parent
            .children()
            .iter()
            .position(|entry| entry.key == token)
    }
}

fn find<'a>(root: &'a mut OpenNode, tokens: &[String]) -> Option<&'a mut OpenNode> {
    tokens
        .iter()
        .try_fold(root, |node, token| node.child(token))
}

fn take(root: &mut OpenNode, tokens: &[String]) -> Option<Node> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    let taken = match parent.items() {
        Some(items) => items.remove(list_index(last, items.len())?),
        None => parent.entries()?.shift_remove(&MapKey::from(last.as_str())),
    };
    taken.map(OpenNode::close)
}

/// Adds `value` at `tokens`. In a list, the token `-` stands for the end.
fn put(root: &mut OpenNode, tokens: &[String], value: Node) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    if let Some(entries) = parent.entries() {
        let entry = value.under(last);
        entries.insert(entry.key, OpenNode::new(entry));
        return Some(());
    }
    let item = OpenNode::new(value.under(""));
    if last == "-" {
        return parent.push(item);
    }
    let items = parent.items()?;
    items.insert(list_index(last, items.len() + 1)?, item);
    Some(())
}

/// Replaces the value at `tokens`. In a map, a missing key is added.
fn replace(root: &mut OpenNode, tokens: &[String], value: Node) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    if parent.unopened().is_map() {
        return put(parent, std::slice::from_ref(last), value);
    }
    *parent.child(last)? = OpenNode::new(value.under(""));
    Some(())
}
