//! Works out what an unknown field, or a value of the wrong type, was meant to be.

mod fit;
mod home;
mod known_slips;
mod search;
mod wrong_type;

pub use wrong_type::explain;

use super::fault::{Fault, Hint, Problem, joined};
use super::shape::{Shape, Shapes};
use crate::suggest::nearest;
use crate::suggest::words::are_opposites;
use crate::yaml::{Node, Step};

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

/// Gives the fault for an unknown key. Its hint is the name that was meant, or else the way to the
/// field that was meant, or else the fields that are allowed here.
pub fn unknown_field(
    shapes: &Shapes,
    root: &Node,
    path: &[Step],
    entry: &Node,
    parent: &Shape,
) -> Fault {
    let key = entry.key.as_str();
    let parent_path = &path[..path.len() - 1];
    let fault = |hint, implied| Fault {
        implied,
        ..Fault::new(path, entry, Problem::UnknownField(hint))
    };
    if let Some(advice) = known_slips::advice(shapes, parent, key) {
        return fault(Hint::Advice(advice.into()), Vec::new());
    }
    let mut names: Vec<&str> = parent.properties.keys().map(|name| name.as_str()).collect();
    let spellings = names.iter().copied();
    let spellings = spellings.filter(|name| !are_opposites(key, name));
    if let Some(meant) = nearest(key.trim(), spellings) {
        let meant_path = joined(parent_path, meant);
        let is_absent = root.descend(&meant_path).is_none();
        let implied = Vec::from_iter(is_absent.then_some(meant_path));
        return fault(Hint::Typo(meant.into()), implied);
    }
    let known = known_slips::homes(shapes, parent, &home::keys_of(parent_path), entry);
    if let Some(advice) = home::advice(path, &known) {
        return fault(Hint::Advice(advice), home::absent_places(root, &known));
    }
    let mut found = search::find_homes(shapes, root, path, entry);
    if let Some(advice) = home::advice(path, &found) {
        // A like name is only a guess, so a required field of that name still counts as missing.
        found.retain(|home| home.field == key);
        return fault(Hint::Advice(advice), home::absent_places(root, &found));
    }
    names.sort_unstable();
    let names = names.into_iter().map(String::from).collect();
    fault(Hint::Among(names), Vec::new())
}
