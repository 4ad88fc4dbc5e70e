//! The field under the cursor, and the object that it is in.

use std::ops::Range;

use super::outline;
use crate::model::{Object, kinds_with_schemas};
use crate::source::FileId;
use crate::yaml::{Node, Style};

pub struct Cursor {
    /// As far as it is written. A known kind has its usual `apiVersion` until another is typed.
    pub object: Object,
    /// From the object's root to the entry or the item under the cursor.
    pub nodes: Vec<Node>,
    pub is_on_key: bool,
    /// Of the word, with its quotes.
    pub range: Range<usize>,
    pub is_json: bool,
}

impl Cursor {
    /// On a word that is there.
    pub fn on_word(file: FileId, text: &str, offset: usize) -> Option<Cursor> {
        Cursor::find(&outline::read(file, text, offset, false), offset)
    }

    /// On the word that is being typed, which may still be empty.
    pub fn typing(file: FileId, text: &str, offset: usize) -> Option<Cursor> {
        Cursor::find(&outline::read(file, text, offset, true), offset)
    }

    fn find(root: &Node, offset: usize) -> Option<Cursor> {
        let mut nodes = vec![root];
        let is_on_key = descend(&mut nodes, offset)?;
        let (last, ancestors) = nodes.split_last()?;
        let range = if is_on_key { last.key_span } else { last.span }.range();
        // A list, a kro graph, a patch or a chart's values can hold whole objects.
        let is_object = |node: &&Node| {
            node.get("kind").is_some()
                && ["metadata", "spec"]
                    .iter()
                    .any(|key| node.entry(key).is_some())
        };
        let start = ancestors.iter().rposition(is_object).unwrap_or(0);
        let nodes: Vec<Node> = nodes[start..].iter().copied().cloned().collect();
        let is_json = root.style == Style::Delimited;
        Some(Cursor {
            object: identified(nodes[0].clone()),
            nodes,
            is_on_key,
            range,
            is_json,
        })
    }

    pub fn node(&self) -> &Node {
        self.ancestor(0)
    }

    /// The root for a distance past it.
    pub fn ancestor(&self, distance: usize) -> &Node {
        &self.nodes[self.nodes.len().saturating_sub(distance + 1)]
    }

    /// The keys down to the cursor. An item has none.
    pub fn keys(&self) -> Vec<&str> {
        self.nodes[1..]
            .iter()
            .map(|it| it.key.as_str())
            .filter(|key| !key.is_empty())
            .collect()
    }

    /// The keys joined by dots.
    pub fn path(&self) -> String {
        self.keys().join(".")
    }

    /// The nearest node with that key, or the item of it that the cursor is in.
    pub fn enclosing(&self, key: &str) -> Option<&Node> {
        let at = self.nodes.iter().rposition(|it| it.key == key)?;
        self.nodes.get(at + usize::from(self.nodes[at].is_list()))
    }
}

/// Extends `nodes` to the word at `offset`, and tells whether that is a key.
fn descend(nodes: &mut Vec<&Node>, offset: usize) -> Option<bool> {
    let parent = *nodes.last()?;
    let touches = |range: Range<usize>| range.start <= offset && offset <= range.end;
    for child in parent.children() {
        nodes.push(child);
        let found = match () {
            _ if child.text().is_some() && touches(child.span.range()) => Some(false),
            _ if parent.is_map() && touches(child.key_span.range()) => Some(true),
            _ => descend(nodes, offset),
        };
        if found.is_some() {
            return found;
        }
        nodes.pop();
    }
    None
}

fn identified(mut node: Node) -> Object {
    let is_unstated = node
        .str_at("apiVersion")
        .is_none_or(|it| it.is_empty() || it.contains("{{"));
    if let Some(known) =
        kinds_with_schemas().find(|it| is_unstated && node.str_at("kind") == Some(it.name))
    {
        node.set(Node::string(known.api_version, node.span).under("apiVersion"));
    }
    Object::new(node)
}
