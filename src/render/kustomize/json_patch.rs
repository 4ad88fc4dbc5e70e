//! Applies a JSON 6902 patch to a tree, and keeps each value's place in the source.

use super::field_spec::MAX_CREATED_LEVELS;
use crate::yaml::Node;

/// A `copy` can double an object, so only values up to this many nodes are copied.
const LARGEST_COPY: usize = 10_000;

/// Applies the operations in order. Like kustomize, it stops at the first one that fails, and then
/// gives `None`.
pub fn apply(root: &mut Node, operations: &Node) -> Option<()> {
    // A collection is copied when it grows, so additions to one are made together.
    let together = |one: &Node, next: &Node| {
        extended_path(one).is_some_and(|path| extended_path(next) == Some(path))
    };
    for run in operations.items().chunk_by(together) {
        match run {
            [operation] => apply_one(root, operation)?,
            additions => add_all(root, additions)?,
        }
    }
    Some(())
}

/// Gives the path of the collection that an `add` operation adds to.
fn extended_path(operation: &Node) -> Option<&str> {
    let path = operation
        .str_at("path")
        .filter(|_| operation.str_at("op") == Some("add"))?;
    Some(path.rsplit_once('/')?.0)
}

fn add_all(root: &mut Node, additions: &[Node]) -> Option<()> {
    let entry = |operation: &Node| {
        let path = operation.get("path")?;
        Some(named_by_path(operation.entry("value")?, path).under(pointer(path)?.last()?))
    };
    let entries: Vec<Node> = additions.iter().map(entry).collect::<Option<_>>()?;
    let target = pointer(additions.first()?.get("path")?)?;
    put_all(root, target.split_last()?.1, entries)
}

fn apply_one(root: &mut Node, operation: &Node) -> Option<()> {
    let path = operation.get("path")?;
    let target = pointer(path)?;
    let value = || Some(named_by_path(operation.entry("value")?, path));
    let source = || pointer(operation.get("from")?);
    match operation.str_at("op")? {
        "add" => put(root, &target, value()?),
        "replace" => replace(root, &target, value()?),
        "remove" => {
            take(root, &target)?;
            Some(())
        }
        "move" => {
            take(root, &source()?).and_then(|moved| put(root, &target, named_by_path(&moved, path)))
        }
        "copy" => {
            let copied = named_by_path(
                find(root, &source()?).filter(|node| is_small(node, &mut { LARGEST_COPY }))?,
                path,
            );
            put(root, &target, copied)
        }
        "test" => {
            let actual = find(root, &target)
                .map(|node| node.to_json())
                .unwrap_or_default();
            (actual == value()?.to_json()).then_some(())
        }
        _ => None,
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
    put_all(root, parents, vec![value.under(last)])
}

/// Adds `entries` to the collection at `parents`. Each entry's key is the last token of its path.
fn put_all(root: &mut Node, parents: &[String], entries: Vec<Node>) -> Option<()> {
    let parent = find(root, parents).filter(|parent| parent.is_collection())?;
    if parent.is_map() {
        parent.set_all(&entries);
        return Some(());
    }
    let mut outcome = Some(());
    parent.edit_children(|items| outcome = insert_all(items, entries));
    outcome
}

/// Inserts each entry at the index that its key gives, where `-` is the end of the list.
fn insert_all(items: &mut Vec<Node>, entries: Vec<Node>) -> Option<()> {
    for entry in entries {
        let at = if entry.key == "-" {
            items.len()
        } else {
            index(&entry.key, items.len() + 1)?
        };
        items.insert(at, entry.under(""));
    }
    Some(())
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
