//! Finds the field under the cursor, and the object that the field is in.

use std::ops::Range;

use super::outline;
use super::patch::{Patch, PatchPart};
use crate::model::{Object, kinds_with_schemas};
use crate::query::{DocumentInstance, Navigator};
use crate::source::FileId;
use crate::yaml::{Node, Step, Style};

pub struct Cursor {
    /// The object, as far as it is written. A known kind has its usual `apiVersion` until another
    /// is typed.
    pub object: Object,
    /// The nodes from the object's root down to the entry or the item under the cursor.
    pub nodes: Vec<Node>,
    /// The nodes of the document above the object.
    pub outer: Vec<Node>,
    /// The patch that the cursor is in. The object is then the one that it describes.
    pub patch: Option<Patch>,
    pub is_on_key: bool,
    /// The bytes of the word under the cursor, with its quotes.
    pub range: Range<usize>,
    pub is_json: bool,
}

impl Cursor {
    /// Places a cursor on the word at `offset`. Gives `None` if no word is there.
    pub fn on_word(navigator: Option<&Navigator>, text: &str, offset: usize) -> Option<Cursor> {
        Cursor::read(navigator, text, offset, false)
    }

    /// Places a cursor on the word that is being typed, which may still be empty.
    pub fn typing(navigator: Option<&Navigator>, text: &str, offset: usize) -> Option<Cursor> {
        Cursor::read(navigator, text, offset, true)
    }

    fn read(
        navigator: Option<&Navigator>,
        text: &str,
        offset: usize,
        is_typing: bool,
    ) -> Option<Cursor> {
        let file = navigator.map_or(FileId::default(), |navigator| navigator.file);
        let root = outline::read(file, text, offset, is_typing);
        // Only the kustomization that lists a JSON patch says what the patch is for.
        let of_list = navigator.filter(|_| root.is_list());
        Cursor::in_outline(&root, offset, of_list.and_then(Navigator::patch_target))
    }

    /// Places a cursor on a field of a rendered object. It stands for the word at `range`, which
    /// ends up in that field.
    pub fn in_rendered(
        object: Object,
        path: &[Step],
        is_on_key: bool,
        range: Range<usize>,
    ) -> Option<Cursor> {
        let mut nodes = vec![object.node.clone()];
        for step in path {
            let child = nodes.last()?.child(step)?.clone();
            nodes.push(child);
        }
        Some(Cursor {
            object: match object.node.str_at("apiVersion") {
                Some(_) => object,
                None => with_default_api_version(object.node),
            },
            nodes,
            outer: Vec::new(),
            patch: None,
            is_on_key,
            range,
            is_json: false,
        })
    }

    /// Places a cursor in a document that is read already. With a `target`, the whole document is
    /// a JSON patch.
    pub fn in_outline(root: &Node, offset: usize, target: Option<Node>) -> Option<Cursor> {
        let mut nodes = vec![root];
        let is_on_key = descend(&mut nodes, offset)?;
        let last = nodes.last()?;
        let range = if is_on_key { last.key_span } else { last.span }.range();
        let mut nodes: Vec<Node> = nodes.into_iter().cloned().collect();
        let patch = match target {
            Some(_) => Some(Patch::of(target, &mut nodes, is_on_key)),
            None => Patch::enter(&mut nodes, is_on_key),
        };
        // A list, a kro graph or a chart's values can hold whole objects.
        let is_object = |node: &Node| {
            node.get("kind").is_some()
                && ["metadata", "spec"]
                    .iter()
                    .any(|key| node.entry(key).is_some())
        };
        let (_, ancestors) = nodes.split_last()?;
        let start = ancestors.iter().rposition(is_object).unwrap_or(0);
        let outer = nodes.drain(..start).collect();
        let mut object = nodes[0].clone();
        let mut is_in_pointer = false;
        if let Some(patch) = &patch {
            patch.add_type(&mut object);
            is_in_pointer = matches!(patch.part, PatchPart::Pointer(_));
        }
        Some(Cursor {
            object: with_default_api_version(object),
            nodes,
            outer,
            patch,
            is_on_key: is_on_key || is_in_pointer,
            range,
            is_json: root.style == Style::Delimited,
        })
    }

    /// Gives what each unit makes of the object. In a patch with a target, these are the objects
    /// that the target selects.
    pub fn instances<'a>(&self, navigator: &Navigator<'a>) -> Vec<DocumentInstance<'a>> {
        if let Some(target) = self.patch.as_ref().and_then(|patch| patch.target.as_ref()) {
            let mut selected = navigator.selected(target);
            selected.retain(|instance| instance.object.kind_name() == self.object.kind_name());
            if !selected.is_empty() {
                return selected;
            }
        }
        navigator.instances(&self.object)
    }

    /// Gives the `target` of a patch, if the cursor is on one of its entries.
    pub fn patch_target(&self) -> Option<&Node> {
        let is_inside = matches!(
            self.keys()[..],
            [.., "patches" | "patchesJson6902", "target", _]
        ) || (self.node().key.is_empty()
            && matches!(
                self.keys()[..],
                [.., "patches" | "patchesJson6902", "target"]
            ));
        is_inside.then(|| self.ancestor(1))
    }

    /// Tells whether a key may be typed here. After a dash, a word may be a value or the first key.
    pub fn may_be_on_key(&self) -> bool {
        self.is_on_key || (self.ancestor(1).is_list() && self.ancestor(1).style == Style::Plain)
    }

    /// Tells whether the word is an item of a list, or a key of such an item.
    pub fn is_in_item(&self) -> bool {
        self.ancestor(usize::from(self.is_on_key)).key.is_empty()
    }

    /// Tells whether another entry of the cursor's map has this key.
    pub fn has_sibling(&self, key: &str) -> bool {
        let mut entries = self.ancestor(1).children().iter();
        entries.any(|entry| entry.key == key && entry.key_span != self.node().key_span)
    }

    pub fn node(&self) -> &Node {
        self.ancestor(0)
    }

    /// Gives the node that is `distance` levels above the cursor, or the root if there are not that
    /// many levels.
    pub fn ancestor(&self, distance: usize) -> &Node {
        &self.nodes[self.nodes.len().saturating_sub(distance + 1)]
    }

    /// Lists the keys from the object's root down to the cursor. A list item adds no key.
    pub fn keys(&self) -> Vec<&str> {
        self.nodes[1..]
            .iter()
            .map(|node| node.key.as_str())
            .filter(|key| !key.is_empty())
            .collect()
    }

    /// Joins the keys with dots, as in `spec.targetRef.name`.
    pub fn path(&self) -> String {
        self.keys().join(".")
    }

    /// Finds the nearest enclosing node with that key. If that node is a list, gives the item that
    /// the cursor is in.
    pub fn enclosing(&self, key: &str) -> Option<&Node> {
        let at = self.nodes.iter().rposition(|node| node.key == key)?;
        self.nodes.get(at + usize::from(self.nodes[at].is_list()))
    }
}

/// Extends `nodes` down to the word at `offset`, and tells whether that word is a key. Gives `None`
/// if no word is there.
fn descend(nodes: &mut Vec<&Node>, offset: usize) -> Option<bool> {
    let parent = *nodes.last()?;
    let touches = |range: Range<usize>| range.start <= offset && offset <= range.end;
    for child in parent.children() {
        nodes.push(child);
        let found = if child.text().is_some() && touches(child.span.range()) {
            Some(false)
        } else if parent.is_map() && touches(child.key_span.range()) {
            Some(true)
        } else {
            descend(nodes, offset)
        };
        if found.is_some() {
            return found;
        }
        nodes.pop();
    }
    None
}

fn with_default_api_version(mut node: Node) -> Object {
    let is_unstated = node
        .str_at("apiVersion")
        .is_none_or(|version| version.is_empty() || version.contains("{{"));
    if is_unstated
        && let Some(known) =
            kinds_with_schemas().find(|known| node.str_at("kind") == Some(known.name))
    {
        node.set(Node::string(known.api_version, node.span).under("apiVersion"));
    }
    Object::new(node)
}
