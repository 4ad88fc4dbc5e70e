//! Finds what a patch changes, to answer "go to definition" in it.

use super::cursor::Cursor;
use super::nesting::path_through;
use crate::model::Object;
use crate::query::Navigator;
use crate::source::Span;
use crate::yaml::{Node, Step};

/// From a patch's `target`, gives the objects that it selects. From a field of a patch, gives that
/// field in each patched object, or else the nearest field above it.
pub fn definitions(navigator: &Navigator, cursor: &Cursor) -> Vec<Span> {
    let mut spans = Vec::new();
    if let Some(target) = cursor.patch_target() {
        for instance in navigator.selected(target) {
            let written = as_written(navigator, &instance.object);
            spans.push(
                written
                    .entry("kind")
                    .map_or(written.span, |kind| kind.key_span),
            );
        }
        return spans;
    }
    let document = cursor.object.origin().range();
    for instance in cursor.instances(navigator) {
        let origin = instance.object.origin();
        // A document that is an object of its own patches nothing.
        if origin.file == navigator.file && document.contains(&origin.range().start) {
            return Vec::new();
        }
        spans.extend(nearest_field(
            as_written(navigator, &instance.object),
            cursor,
        ));
    }
    spans
}

/// Gives the document that the object is made from. What a template renders has none, and stands
/// for itself.
fn as_written<'a>(navigator: &Navigator<'a>, object: &'a Object) -> &'a Node {
    let origin = object.origin();
    let mut documents = navigator.store().file(origin.file).content().objects.iter();
    let written = documents.find(|written| !object.is_from_chart && written.origin() == origin);
    &written.unwrap_or(object).node
}

/// A merge patch picks an item by its name, and a JSON patch by its index.
fn nearest_field(root: &Node, cursor: &Cursor) -> Option<Span> {
    let own_file = cursor.node().span.file;
    let mut node = root;
    let mut nearest = None;
    for (step, own) in path_through(&cursor.nodes).iter().zip(&cursor.nodes[1..]) {
        let name = ["name", "containerName"]
            .into_iter()
            .find_map(|key| Some((key, own.str_at(key)?)));
        let child = match (step, name) {
            (Step::Index(_), Some((key, name))) => {
                let mut items = node.items().iter();
                items.find(|item| item.str_at(key) == Some(name))
            }
            _ => node.child(step),
        };
        let Some(child) = child else {
            break;
        };
        node = child;
        let span = if child.key.is_empty() {
            child.head()
        } else {
            child.key_span
        };
        let is_in_patch = span.file == own_file && root.span.file != own_file;
        if !span.is_nowhere() && !is_in_patch {
            nearest = Some(span);
        }
    }
    nearest
}
