//! Describes the place where a stray key belongs, and words the advice to put it there.

use crate::suggest::listed;
use crate::yaml::{Node, Step};

/// This stands for the items of a list in a path of keys.
pub const ITEMS: &str = "[]";
/// The most places that one piece of advice offers.
const MOST_OFFERED: usize = 3;
/// A field is looked for in no more items of a list than this.
const MOST_ITEMS: usize = 64;

/// A field that a stray key may have been meant for.
pub struct Home<'a> {
    /// The keys that lead from the top of the object to the field's parent.
    pub parent: Vec<&'a str>,
    pub field: &'a str,
    /// The object sets this field already.
    pub is_taken: bool,
}

/// Gives the keys of a path, with [`ITEMS`] for each index.
pub fn keys_of(path: &[Step]) -> Vec<&str> {
    path.iter()
        .map(|step| match step {
            Step::Key(key) => key.as_str(),
            Step::Index(_) => ITEMS,
        })
        .collect()
}

/// Says how to bring the key at the end of `path` to one of its homes. Gives `None` if it has none.
pub fn advice(path: &[Step], homes: &[Home]) -> Option<String> {
    let keys = keys_of(path);
    let (&key, own_parent) = keys.split_last()?;
    let first = homes.first()?;
    let offered = homes.iter().take(MOST_OFFERED);
    let place = match &first.parent[..] {
        [] => "at the top of the object".into(),
        parent => format!("under `{}`", dotted(parent)),
    };
    Some(if first.parent == own_parent {
        let siblings = offered.filter(|home| home.parent == own_parent);
        let names = listed(siblings.map(|home| home.field), "or");
        format!("did you mean {names}?")
    } else if first.field != key {
        format!("write it as `{}` {place}", first.field)
    } else if first.is_taken {
        format!("it belongs {place}, where it is set already, so merge the two")
    } else if first.parent.is_empty() {
        "move it up, to the top of the object".into()
    } else if own_parent.starts_with(&first.parent) {
        format!("move it up, {place}")
    } else {
        let namesakes = offered.filter(|home| home.field == key && !home.parent.is_empty());
        let parents = listed(namesakes.map(|home| dotted(&home.parent)), "or");
        format!("move it under {parents}")
    })
}

fn dotted(keys: &[&str]) -> String {
    keys.join(".").replace(".[]", ITEMS)
}

/// Gives the paths at which the object lacks one of these fields. Each path ends at its first step
/// that is absent.
pub fn absent_places(root: &Node, homes: &[Home]) -> Vec<Vec<Step>> {
    let mut found = Vec::new();
    for home in homes.iter().take(MOST_OFFERED) {
        let keys = [&home.parent[..], &[home.field]].concat();
        add_absent_places(root, &keys, &mut Vec::new(), &mut found);
    }
    found
}

fn add_absent_places(node: &Node, keys: &[&str], path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    let Some((&key, rest)) = keys.split_first() else {
        return;
    };
    let steps = if key == ITEMS {
        (0..node.children().len().min(MOST_ITEMS))
            .map(Step::Index)
            .collect()
    } else {
        vec![Step::Key(key.into())]
    };
    for step in steps {
        let child = node.child(&step);
        path.push(step);
        match child {
            Some(child) => add_absent_places(child, rest, path, found),
            None => found.push(path.clone()),
        }
        path.pop();
    }
}
