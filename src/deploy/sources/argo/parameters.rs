//! Holds the parameters that an ApplicationSet's generator gives for one Application.
//!
//! With `goTemplate` they are a tree. Without it they are one map of strings, whose keys join the
//! steps of a path with dots.

use crate::model::Selector;
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Clone)]
pub struct Parameters {
    pub values: Node,
    /// There may be more parameters, because the generator asks the cluster or a service.
    pub has_unknown: bool,
    pub files: Vec<FileId>,
}

impl Parameters {
    pub fn known(values: Node) -> Parameters {
        Parameters {
            values,
            has_unknown: false,
            files: Vec::new(),
        }
    }

    pub fn unknown(at: Span) -> Parameters {
        Parameters {
            has_unknown: true,
            ..Parameters::known(Node::empty_map(at))
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_unknown && self.values.children().is_empty()
    }

    /// Gives these parameters with `upper` written over them.
    pub fn below(&self, upper: &Parameters) -> Parameters {
        Parameters {
            values: overlaid(&self.values, &upper.values),
            has_unknown: self.has_unknown || upper.has_unknown,
            files: [&self.files[..], &upper.files].concat(),
        }
    }

    /// Tells whether a generator's `selector` may keep these parameters. A condition on an unknown
    /// parameter may hold.
    pub fn may_match(&self, selector: &Node) -> bool {
        let flat = flattened(&self.values);
        let is_known = |key: &str| {
            flat.get(key)
                .map_or(!self.has_unknown, |node| !node.unknown)
        };
        let mut decided = selector.clone();
        if let Some(labels) = decided.entry_mut("matchLabels") {
            labels.edit_children(|labels| {
                labels.retain(|label| !label.unknown && is_known(&label.key));
            });
        }
        if let Some(expressions) = decided.entry_mut("matchExpressions") {
            expressions.edit_children(|expressions| {
                expressions.retain(|expression| expression.str_at("key").is_some_and(is_known));
            });
        }
        Selector::from_spec(&decided).is_none_or(|selector| selector.matches(Some(&flat)))
    }
}

/// Writes `upper` over `lower`. Two maps are merged, and any other value is replaced.
pub fn overlaid(lower: &Node, upper: &Node) -> Node {
    if !lower.is_map() || !upper.is_map() {
        return upper.clone();
    }
    let merge = |entry: &Node| match lower.entry(&entry.key) {
        Some(below) => overlaid(below, entry),
        None => entry.clone(),
    };
    let entries: Vec<Node> = upper.children().iter().map(merge).collect();
    let mut merged = lower.clone();
    merged.set_all(&entries);
    merged
}

/// Turns a tree into one map of its scalars, under keys such as `cluster.zones.0`.
pub fn flattened(tree: &Node) -> Node {
    let mut scalars = Vec::new();
    add_scalars(tree, "", &mut scalars);
    let mut flat = Node::empty_map(tree.span);
    flat.set_all(&scalars);
    flat
}

fn add_scalars(collection: &Node, prefix: &str, scalars: &mut Vec<Node>) {
    for (index, child) in collection.children().iter().enumerate() {
        let key = if collection.is_map() {
            format!("{prefix}{}", child.key)
        } else {
            format!("{prefix}{index}")
        };
        match child.as_bool() {
            _ if child.is_collection() => add_scalars(child, &format!("{key}."), scalars),
            Some(truth) => scalars.push(Node::string(truth.to_string(), child.span).under(&key)),
            None => scalars.push(child.clone().under(&key)),
        }
    }
}
