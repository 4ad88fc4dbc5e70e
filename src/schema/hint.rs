//! Works out what an unknown field was meant to be.

use std::collections::VecDeque;

use super::fault::{Fault, Hint, Problem, joined};
use super::shape::{Shape, Shapes};
use crate::suggest::nearest;
use crate::yaml::{Node, Step};

/// Pairs of a written name and the name that was meant. The written one is right in another kind or
/// release, and is too different to be found as a typo.
const LOOKALIKES: [(&str, &str); 8] = [
    ("scaleTargetRef", "targetRef"),
    ("targetRef", "scaleTargetRef"),
    ("deploymentName", "name"),
    ("name", "containerName"),
    ("minReplicas", "minReplicaCount"),
    ("maxReplicas", "maxReplicaCount"),
    ("mode", "updateMode"),
    ("updateMode", "mode"),
];
/// The search for a field's right place looks at no more shapes than this.
const SEARCHED_SHAPES: usize = 400;
/// This stands for the items of a list in a path of keys.
const ITEMS: &str = "[]";

/// Gives one fault for the unknown keys that follow an empty map and would fit into it, and the
/// count of those keys. `rest` starts with the first of them, and `path` leads to their present
/// parent.
pub fn unindented(
    shapes: &Shapes,
    path: &[Step],
    parent: &Shape,
    empty: &Node,
    rest: &[Node],
) -> Option<(Fault, usize)> {
    let inner = shapes
        .child(parent, empty.key)
        .filter(|_| empty.is_null() && empty.span.start == empty.span.end)?;
    let fits = |entry: &&Node| {
        // A map takes any key, so a misspelt field must not pass for one of its entries.
        let is_entry = |values: usize| {
            let is_nested = matches!(shapes[values].type_name.as_str(), "object" | "array");
            is_nested == entry.is_collection()
                && nearest(
                    &entry.key,
                    parent.properties.keys().map(|name| name.as_str()),
                )
                .is_none()
        };
        !parent.properties.contains_key(&entry.key)
            && entry.key_span.file == empty.key_span.file
            && (inner.properties.contains_key(&entry.key) || inner.values.is_some_and(is_entry))
    };
    let keys: Vec<String> = rest
        .iter()
        .take_while(fits)
        .map(|entry| entry.key.to_string())
        .collect();
    let first = joined(path, keys.first()?);
    let count = keys.len();
    let implied = keys
        .iter()
        .chain([&empty.key.to_string()])
        .map(|key| joined(path, key))
        .collect();
    let problem = Problem::UnknownField(Hint::Indent {
        parent: empty.clone(),
        keys,
    });
    Some((
        Fault {
            implied,
            ..Fault::new(&first, &rest[0], problem)
        },
        count,
    ))
}

/// Gives the fault for an unknown key. Its hint is the name that was meant, or else the parent that
/// has such a field, or else the fields that are allowed here.
pub fn unknown_field(
    shapes: &Shapes,
    root: &Node,
    path: &[Step],
    entry: &Node,
    parent: &Shape,
) -> Fault {
    let key = entry.key.as_str();
    let parent_path = &path[..path.len() - 1];
    let lookalike = || {
        LOOKALIKES
            .iter()
            .find(|(written, meant)| {
                *written == key && parent.properties.contains_key(&(*meant).into())
            })
            .map(|&(_, meant)| meant)
    };
    let known = || parent.properties.keys().map(|name| name.as_str());
    let own_keys: Vec<&str> = parent_path
        .iter()
        .map(|step| {
            if let Step::Key(key) = step {
                key.as_str()
            } else {
                ITEMS
            }
        })
        .collect();
    let home = || {
        find_home(shapes, parent, own_keys.clone(), key)
            .or_else(|| find_home(shapes, shapes.root(), Vec::new(), key))
    };
    let mut implied = Vec::new();
    let hint = if let Some(meant) = nearest(key.trim(), known()).or_else(lookalike) {
        let is_taken = root
            .descend(parent_path)
            .is_some_and(|parent| parent.get(meant).is_some());
        if !is_taken {
            implied.push(joined(parent_path, meant));
        }
        Hint::Typo(meant.into())
    } else if let Some(keys) = home() {
        absent_places(
            root,
            &[&keys[..], &[key]].concat(),
            &mut Vec::new(),
            &mut implied,
        );
        Hint::Under(keys.join(".").replace(".[]", ITEMS))
    } else {
        let mut names: Vec<String> = known().map(String::from).collect();
        names.sort();
        Hint::Among(names)
    };
    Fault {
        implied,
        ..Fault::new(path, entry, Problem::UnknownField(hint))
    }
}

/// Finds the nearest parent of a field named `key`, and gives the keys that lead to that parent.
fn find_home<'a>(
    shapes: &'a Shapes,
    start: &'a Shape,
    keys: Vec<&'a str>,
    key: &str,
) -> Option<Vec<&'a str>> {
    let mut queue = VecDeque::from([(start, keys)]);
    for _ in 0..SEARCHED_SHAPES {
        let (shape, keys) = queue.pop_front()?;
        if shape.properties.contains_key(&key.into()) {
            return Some(keys);
        }
        let mut children: Vec<_> = shape
            .properties
            .iter()
            .map(|(name, &index)| (name.as_str(), index))
            .chain(shape.items.map(|index| (ITEMS, index)))
            .collect();
        children.retain(|(name, _)| !matches!(*name, "status" | "ownerReferences"));
        children.sort();
        queue.extend(
            children
                .into_iter()
                .map(|(name, index)| (&shapes[index], [&keys[..], &[name]].concat())),
        );
    }
    None
}

/// Collects the paths at which the object lacks the field at `keys`. Each path ends at its first
/// step that is absent.
fn absent_places(node: &Node, keys: &[&str], path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    let Some((&key, rest)) = keys.split_first() else {
        return;
    };
    let steps = if key == ITEMS {
        (0..node.children().len().min(64))
            .map(Step::Index)
            .collect()
    } else {
        vec![Step::Key(key.into())]
    };
    for step in steps {
        let child = node.child(&step);
        path.push(step);
        match child {
            Some(child) => absent_places(child, rest, path, found),
            None => found.push(path.clone()),
        }
        path.pop();
    }
}
