//! Reads the fields of a helmfile as Go decodes them, and builds the maps that templates see.

use crate::load::Store;
use crate::source::Span;
use crate::yaml::{Node, Value, resolve_plain};

/// Gives a field that is set. Go cannot tell an empty string from a missing one.
pub fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| value.as_str() != Some(""))
}

/// Gives a scalar as a string field holds it. A number keeps its spelling there, so version 1.10 is
/// not 1.1.
pub fn as_string(store: &Store, node: &Node) -> Node {
    let Some(text) = node.scalar_text().filter(|_| node.text().is_none()) else {
        return node.clone();
    };
    let written = store.text(node.span);
    let is_spelling = match (&node.value, resolve_plain(written)) {
        (Value::Int(own), Some(Value::Int(read))) => *own == read,
        (Value::Float(own), Some(Value::Float(read))) => *own == read,
        _ => false,
    };
    Node {
        value: Value::Str(if is_spelling { written } else { &text }.into()),
        ..*node
    }
}

/// Gives the value of a boolean field, which also takes `yes` and `no`. Gives `None` if it is
/// unknown, or no boolean.
pub fn as_boolean(node: &Node) -> Option<bool> {
    match node.as_str().and_then(|text| resolve_plain(text.trim())) {
        Some(Value::Bool(truth, _)) => Some(truth),
        _ => node.as_bool(),
    }
}

pub fn map_of<const N: usize>(span: Span, entries: [(&str, Node); N]) -> Node {
    let entries = entries.map(|(key, node)| node.under(key));
    Node::derived(Value::Map(entries.into()), span)
}

pub fn list_of(span: Span, items: Vec<Node>) -> Node {
    let items = items.into_iter().map(|item| item.under(""));
    Node::derived(Value::List(items.collect()), span)
}

/// Gives a string field for a template, to which one that is not set is empty.
pub fn or_empty(node: Option<&Node>) -> Node {
    node.cloned()
        .unwrap_or_else(|| Node::string("", Span::NOWHERE))
}

/// Gives a list with the items of both, under the key of the second.
pub fn joined(first: Option<&Node>, second: &Node) -> Node {
    let items = [first.map_or(&[][..], Node::items), second.items()].concat();
    Node {
        key: second.key,
        ..list_of(second.head(), items)
    }
}
