//! Converts between a path and the nodes along it, which is the form that a cursor has.

use crate::source::Span;
use crate::yaml::{Node, Step, Value};

/// The longest path that is followed, and its highest index.
pub const MOST_STEPS: usize = 128;

/// Makes up the maps and lists that hold `leaf` at `path`. Gives them from the root down, and ends
/// with the leaf.
pub fn nodes_down_to(leaf: Node, path: &[Step], span: Span) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut child = leaf;
    for step in path.iter().rev() {
        let holder = match step {
            Step::Key(key) => {
                child = child.under(key);
                Value::Map(vec![child.clone()].into())
            }
            Step::Index(index) => {
                child = child.under("");
                let mut items = vec![Node::default(); MOST_STEPS.min(*index)];
                items.push(child.clone());
                Value::List(items.into())
            }
        };
        nodes.push(child);
        child = Node::derived(holder, span);
    }
    nodes.push(child);
    nodes.reverse();
    nodes
}

/// Gives the path that leads through the nodes, each of which is a child of the one before it.
pub fn path_through(nodes: &[Node]) -> Vec<Step> {
    let mut path = Vec::new();
    for (parent, child) in nodes.iter().zip(nodes.iter().skip(1)) {
        path.push(if parent.is_list() {
            let mut items = parent.children().iter();
            let index = items.position(|item| item.key_span == child.key_span);
            Step::Index(index.unwrap_or_default())
        } else {
            Step::Key(child.key)
        });
    }
    path
}

/// Lists the keys of a path. A list item adds no key.
pub fn keys_of(path: &[Step]) -> Vec<&'static str> {
    let key_of = |step: &Step| match step {
        Step::Key(key) => Some(key.as_str()),
        Step::Index(_) => None,
    };
    path.iter().filter_map(key_of).collect()
}
