//! JSON 6902 on a tree with spans.

use super::field_spec::MAX_CREATED_LEVELS;
use crate::yaml::Node;

/// A `copy` can double an object, so only values up to this many nodes are copied.
const LARGEST_COPY: usize = 10_000;

/// `None` at the first operation that fails, as kustomize would.
pub fn apply(root: &mut Node, operations: &Node) -> Option<()> {
    operations.items().iter().try_for_each(|operation| {
        let path = operation.get("path")?;
        let target = pointer(path)?;
        // The path is the text that names the field.
        let named = |value: &Node| Node { key_span: path.span, ..value.clone() };
        let value = || operation.entry("value").map(named);
        let source = || pointer(operation.get("from")?);
        match operation.str_at("op")? {
            "add" => put(root, &target, value()?, true),
            "replace" => put(root, &target, value()?, false),
            "remove" => take(root, &target).map(drop),
            "move" => take(root, &source()?).and_then(|moved| put(root, &target, named(&moved), true)),
            "copy" => {
                let copied = named(find(root, &source()?).filter(|it| is_small(it, &mut { LARGEST_COPY }))?);
                put(root, &target, copied, true)
            }
            "test" => (find(root, &target).map(|it| it.to_json()).unwrap_or_default() == value()?.to_json())
                .then_some(()),
            _ => None,
        }
    })
}

fn is_small(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0 && node.children().iter().all(|child| is_small(child, budget))
}

fn pointer(path: &Node) -> Option<Vec<String>> {
    let tokens: Vec<String> =
        path.text()?.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~")).collect();
    (tokens.len() <= MAX_CREATED_LEVELS).then_some(tokens)
}

/// A negative index counts from the end.
fn index(token: &str, length: usize) -> Option<usize> {
    let number: isize = token.parse().ok()?;
    (if number < 0 { length.checked_add_signed(number) } else { Some(number as usize) })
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

/// In a map, `replace` also adds.
fn put(root: &mut Node, tokens: &[String], value: Node, inserts: bool) -> Option<()> {
    let (last, parents) = tokens.split_last()?;
    let parent = find(root, parents).filter(|parent| parent.is_collection())?;
    let length = parent.children().len();
    if parent.is_map() {
        parent.set(value.under(last));
    } else if inserts {
        let at = if last == "-" { length } else { index(last, length + 1)? };
        parent.edit_children(|items| items.insert(at, value.under("")));
    } else {
        parent.children_mut()[index(last, length)?] = value.under("");
    }
    Some(())
}
