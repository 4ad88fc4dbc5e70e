//! JSON 6902 on a tree with spans.

use super::field_spec::MAX_CREATED_LEVELS;
use crate::yaml::Node;

/// A `copy` can double an object, so only values up to this many nodes are copied.
const LARGEST_COPY: usize = 10_000;

/// `None` at the first operation that fails, as kustomize would.
pub fn apply(root: &mut Node, operations: &Node) -> Option<()> {
    // A collection is copied when it grows, so additions to one are made together.
    let together =
        |a: &Node, b: &Node| extended_path(a).is_some_and(|it| extended_path(b) == Some(it));
    operations
        .items()
        .chunk_by(together)
        .try_for_each(|run| match run {
            [operation] => apply_one(root, operation),
            additions => add_all(root, additions),
        })
}

/// The path of the collection that the operation adds to.
fn extended_path(operation: &Node) -> Option<&str> {
    let path = operation
        .str_at("path")
        .filter(|_| operation.str_at("op") == Some("add"))?;
    Some(path.rsplit_once('/')?.0)
}

fn add_all(root: &mut Node, additions: &[Node]) -> Option<()> {
    let entry = |operation: &Node| {
        let path = operation.get("path")?;
        Some(named(operation.entry("value")?, path).under(pointer(path)?.last()?))
    };
    let entries: Vec<Node> = additions.iter().map(entry).collect::<Option<_>>()?;
    let target = pointer(additions.first()?.get("path")?)?;
    put_all(root, target.split_last()?.1, entries)
}

fn apply_one(root: &mut Node, operation: &Node) -> Option<()> {
    let path = operation.get("path")?;
    let target = pointer(path)?;
    let value = || Some(named(operation.entry("value")?, path));
    let source = || pointer(operation.get("from")?);
    match operation.str_at("op")? {
        "add" => put(root, &target, value()?),
        "replace" => replace(root, &target, value()?),
        "remove" => take(root, &target).map(drop),
        "move" => take(root, &source()?).and_then(|moved| put(root, &target, named(&moved, path))),
        "copy" => {
            let copied = named(
                find(root, &source()?).filter(|it| is_small(it, &mut { LARGEST_COPY }))?,
                path,
            );
            put(root, &target, copied)
        }
        "test" => (find(root, &target)
            .map(|it| it.to_json())
            .unwrap_or_default()
            == value()?.to_json())
        .then_some(()),
        _ => None,
    }
}

/// The path is the text that names the field.
fn named(value: &Node, path: &Node) -> Node {
    Node {
        key_span: path.span,
        ..value.clone()
    }
}

fn is_small(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0 && node.children().iter().all(|child| is_small(child, budget))
}

fn pointer(path: &Node) -> Option<Vec<String>> {
    let tokens: Vec<String> = path
        .text()?
        .split('/')
        .skip(1)
        .map(|token| token.replace("~1", "/").replace("~0", "~"))
        .collect();
    (tokens.len() <= MAX_CREATED_LEVELS).then_some(tokens)
}

/// A negative index counts from the end.
fn index(token: &str, length: usize) -> Option<usize> {
    let number: isize = token.parse().ok()?;
    (if number < 0 {
        length.checked_add_signed(number)
    } else {
        Some(number as usize)
    })
    .filter(|&index| index < length)
}

fn place(parent: &Node, token: &str) -> Option<usize> {
    if parent.is_list() {
        index(token, parent.children().len())
    } else {
        parent.children().iter().position(|it| it.key == token)
    }
}

fn find<'a>(root: &'a mut Node, tokens: &[String]) -> Option<&'a mut Node> {
    tokens.iter().try_fold(root, |node, token| {
        let at = place(node, token)?;
        node.children_mut().get_mut(at)
    })
}

fn take(root: &mut Node, tokens: &[String]) -> Option<Node> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents)?;
    let (at, mut taken) = (place(parent, last)?, None);
    parent.edit_children(|children| taken = Some(children.remove(at)));
    taken
}

fn put(root: &mut Node, tokens: &[String], value: Node) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    put_all(root, parents, vec![value.under(last)])
}

/// Each entry's key is the last token of its path.
fn put_all(root: &mut Node, parents: &[String], entries: Vec<Node>) -> Option<()> {
    let parent = find(root, parents).filter(|parent| parent.is_collection())?;
    let mut outcome = Some(());
    if parent.is_map() {
        parent.set_all(&entries);
    } else {
        parent.edit_children(|items| {
            outcome = entries.into_iter().try_for_each(|entry| {
                let at = if entry.key == "-" {
                    items.len()
                } else {
                    index(&entry.key, items.len() + 1)?
                };
                items.insert(at, entry.under(""));
                Some(())
            });
        });
    }
    outcome
}

/// In a map, it also adds.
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
