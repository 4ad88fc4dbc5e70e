//! Reads a patch as the object that it changes, so that its fields get the same help as
//! those of a manifest. Kustomizations and Flux's objects write their patches alike.

use super::nesting::{MOST_STEPS, nodes_down_to};
use crate::yaml::{Node, Step};

/// The patch that a cursor is in.
pub struct Patch {
    pub target: Option<Node>,
    pub part: PatchPart,
}

pub enum PatchPart {
    /// A field of the patched object.
    Field,
    /// A key of a JSON patch's operation, or the value of its `op`.
    Operation,
    /// The last key of a JSON pointer. This holds the pointer's text before that key.
    Pointer(String),
}

impl Patch {
    /// Finds the inline patch that the nodes lead into, and makes them start at the patched object.
    pub fn enter(nodes: &mut Vec<Node>, is_on_key: bool) -> Option<Patch> {
        let ancestors = &nodes[..nodes.len() - 1];
        let start = (1..ancestors.len()).rfind(|&depth| ends_in_patch(&ancestors[..=depth]))?;
        let target = nodes[start - 1].get("target").cloned();
        nodes.drain(..start);
        Some(Patch::of(target, nodes, is_on_key))
    }

    /// Takes the nodes from the top of a patch, and makes them start at the patched object.
    pub fn of(target: Option<Node>, nodes: &mut Vec<Node>, is_on_key: bool) -> Patch {
        let part = if nodes[0].is_list() {
            enter_operation(nodes, is_on_key).unwrap_or(PatchPart::Operation)
        } else {
            PatchPart::Field
        };
        Patch { target, part }
    }

    /// Gives the patch the `kind` and the `apiVersion` of its target, unless it states its own.
    pub fn add_type(&self, object: &mut Node) {
        let Some(target) = &self.target else {
            return;
        };
        let group_and_version = target.str_at("group").zip(target.str_at("version"));
        let api_version = group_and_version.map(|(group, version)| format!("{group}/{version}"));
        for (key, text) in [
            ("kind", target.str_at("kind")),
            ("apiVersion", api_version.as_deref()),
        ] {
            if let Some(text) = text
                && object.is_blank_at(key)
            {
                object.set(Node::string(text, target.span).under(key));
            }
        }
    }
}

fn ends_in_patch(nodes: &[Node]) -> bool {
    match nodes {
        [.., list, _] if list.key == "patchesStrategicMerge" => true,
        [.., list, _, patch] => {
            patch.key == "patch" && matches!(list.key.as_str(), "patches" | "patchesJson6902")
        }
        _ => false,
    }
}

/// Replaces the nodes of a JSON patch by those of the object, if they lead to a pointer or into a
/// value.
fn enter_operation(nodes: &mut Vec<Node>, is_on_key: bool) -> Option<PatchPart> {
    let [_, operation, entry, below @ ..] = nodes.as_slice() else {
        return None;
    };
    if is_on_key && below.is_empty() {
        return None;
    }
    match entry.key.as_str() {
        "path" | "from" => {
            let pointer = entry.text()?;
            let (parent, key) = pointer.rsplit_once('/').unwrap_or(("", pointer));
            let mut path = steps_of(parent);
            path.push(Step::Key(key.into()));
            let part = PatchPart::Pointer(parent.into());
            *nodes = nodes_down_to(entry.clone(), &path, entry.span);
            Some(part)
        }
        "value" => {
            let pointer = operation.get("path")?;
            let path = steps_of(pointer.text()?);
            let mut in_object = nodes_down_to(entry.clone(), &path, pointer.span);
            in_object.extend_from_slice(below);
            // An operation on the whole object has no field until its value has a key.
            (in_object.len() > 1).then(|| {
                *nodes = in_object;
                PatchPart::Field
            })
        }
        _ => None,
    }
}

/// Splits a JSON pointer. The `-` that appends to a list counts as an index.
fn steps_of(pointer: &str) -> Vec<Step> {
    let step = |segment: &str| match segment.parse() {
        Ok(index) => Step::Index(index),
        Err(_) if segment == "-" => Step::Index(0),
        Err(_) => Step::Key(segment.replace("~1", "/").replace("~0", "~").into()),
    };
    let segments = pointer.split('/').skip(1);
    segments.take(MOST_STEPS).map(step).collect()
}
