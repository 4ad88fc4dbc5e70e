//! Applies a JSON 6902 patch to a tree, and keeps each value's place in the source.

use super::field_spec::MAX_CREATED_LEVELS;
use crate::yaml::{Node, Value};

/// A `copy` can double an object, so a value with more nodes than this is copied as unknown.
const LARGEST_COPY: usize = 10_000;

/// Applies the operations in order. Like kustomize, it stops at the first one that fails, which it
/// gives as the error.
pub fn apply<'a>(root: &mut Node, operations: &'a Node) -> Result<(), &'a Node> {
    // A collection is copied when it grows, so additions to one are made together.
    let together = |one: &Node, next: &Node| {
        extended_path(one).is_some_and(|path| extended_path(next) == Some(path))
    };
    for run in operations.items().chunk_by(together) {
        match run {
            [operation] => apply_one(root, operation).ok_or(operation)?,
            additions => add_all(root, additions).map_err(|failed| &additions[failed])?,
        }
    }
    Ok(())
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

/// Gives the path of the collection that an `add` operation adds to.
fn extended_path(operation: &Node) -> Option<&str> {
    let path = operation
        .str_at("path")
        .filter(|_| operation.str_at("op") == Some("add"))?;
    Some(path.rsplit_once('/')?.0)
}

/// Applies `add` operations that extend one collection. The error is the index of the one that
/// fails.
fn add_all(root: &mut Node, additions: &[Node]) -> Result<(), usize> {
    let mut parents = Vec::new();
    let mut entries = Vec::new();
    for (index, operation) in additions.iter().enumerate() {
        let path = operation.get("path").ok_or(index)?;
        parents = pointer(path).ok_or(index)?;
        let key = parents.pop().ok_or(index)?;
        entries.push(value_of(operation, path).under(&key));
    }
    put_all(root, &parents, entries)
}

/// Gives the operation's value, which is null if it has none.
fn value_of(operation: &Node, path: &Node) -> Node {
    match operation.entry("value") {
        Some(value) => named_by_path(value, path),
        None => Node::derived(Value::Null, path.span),
    }
}

fn apply_one(root: &mut Node, operation: &Node) -> Option<()> {
    let path = operation.get("path")?;
    let target = pointer(path)?;
    let is_root = path.text() == Some("");
    let value = || value_of(operation, path);
    let source = || pointer(operation.get("from")?);
    match operation.str_at("op")? {
        "add" => put(root, &target, value()),
        // The object keeps its place in the source, which tells it from other objects.
        "replace" if is_root => value().is_map().then(|| root.value = value().value),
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
        "test" if is_root => (root.to_json() == value().to_json()).then_some(()),
        "test" => (read(root, &target)?.to_json() == value().to_json()).then_some(()),
        _ => None,
    }
}

/// Gives the value at `tokens`. A key that a map lacks gives null.
fn read(root: &mut Node, tokens: &[String]) -> Option<Node> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    match child_position(parent, last) {
        Some(position) => Some(parent.children()[position].clone()),
        None => parent
            .is_map()
            .then(|| Node::derived(Value::Null, parent.head())),
    }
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

/// Reads `token` as an index into a list of `length` items. A negative index counts from the end.
fn index(token: &str, length: usize) -> Option<usize> {
    let number: isize = token.parse().ok()?;
    let index = if number < 0 {
        length.checked_add_signed(number)?
    } else {
        number as usize
    };
    (index < length).then_some(index)
}

fn child_position(parent: &Node, token: &str) -> Option<usize> {
    if parent.is_list() {
        index(token, parent.children().len())
    } else {
        parent
            .children()
            .iter()
            .position(|entry| entry.key == token)
    }
}

fn find<'a>(root: &'a mut Node, tokens: &[String]) -> Option<&'a mut Node> {
    tokens.iter().try_fold(root, |node, token| {
        let at = child_position(node, token)?;
        node.children_mut().get_mut(at)
    })
}

fn take(root: &mut Node, tokens: &[String]) -> Option<Node> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    let at = child_position(parent, last)?;
    let mut taken = None;
    parent.edit_children(|children| taken = Some(children.remove(at)));
    taken
}

fn put(root: &mut Node, tokens: &[String], value: Node) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    put_all(root, parents, vec![value.under(last)]).ok()
}

/// Adds `entries` to the collection at `parents`. Each entry's key is the last token of its path.
/// The error is the index of the entry that cannot be added.
fn put_all(root: &mut Node, parents: &[String], entries: Vec<Node>) -> Result<(), usize> {
    let Some(parent) = find(root, parents).filter(|parent| parent.is_collection()) else {
        return Err(0);
    };
    if parent.is_map() {
        parent.set_all(&entries);
        return Ok(());
    }
    let mut outcome = Ok(());
    parent.edit_children(|items| outcome = insert_all(items, entries));
    outcome
}

/// Inserts each entry at the index that its key gives, where `-` is the end of the list.
fn insert_all(items: &mut Vec<Node>, entries: Vec<Node>) -> Result<(), usize> {
    for (number, entry) in entries.into_iter().enumerate() {
        let at = if entry.key == "-" {
            items.len()
        } else {
            index(&entry.key, items.len() + 1).ok_or(number)?
        };
        items.insert(at, entry.under(""));
    }
    Ok(())
}

/// Replaces the value at `tokens`. In a map, a missing key is added.
fn replace(root: &mut Node, tokens: &[String], value: Node) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents).filter(|parent| parent.is_collection())?;
    if parent.is_map() {
        parent.set(value.under(last));
    } else {
        let at = index(last, parent.children().len())?;
        parent.children_mut()[at] = value.under("");
    }
    Some(())
}
