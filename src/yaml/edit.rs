//! Makes and changes nodes.
//!
//! Collections are shared between trees, and are copied only along the path that changes.

use std::sync::Arc;

use compact_str::CompactString;

use super::{Node, Step, Value};
use crate::source::Span;

impl Node {
    /// Makes a node for a computed value, which the text at `span` is responsible for.
    pub fn derived(value: Value, span: Span) -> Node {
        Node {
            value,
            span,
            key_span: span,
            ..Node::default()
        }
    }

    pub fn string(text: impl Into<CompactString>, span: Span) -> Node {
        Node::derived(Value::Str(text.into()), span)
    }

    pub fn empty_map(span: Span) -> Node {
        Node::derived(Value::Map(Arc::new([])), span)
    }

    pub fn empty_list(span: Span) -> Node {
        Node::derived(Value::List(Arc::new([])), span)
    }

    /// Makes a node whose value is unknown, and that has no placeholder text either.
    pub fn unknown_at(span: Span) -> Node {
        Node {
            unknown: true,
            ..Node::string("", span)
        }
    }

    pub fn from_json(json: &serde_json::Value, span: Span) -> Node {
        use serde_json::Value as Json;
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::boolean(*truth),
            Json::Number(number) => number
                .as_i64()
                .map_or(Value::number(number.as_f64().unwrap_or(0.0)), Value::Int),
            Json::String(text) => Value::Str(text.into()),
            Json::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| Node::from_json(item, span))
                    .collect(),
            ),
            Json::Object(map) => Value::Map(
                map.iter()
                    .map(|(key, value)| Node::from_json(value, span).under(key))
                    .collect(),
            ),
        };
        Node::derived(value, span)
    }

    /// Gives this node with `key` as its key.
    pub fn under(self, key: &str) -> Node {
        Node {
            key: key.into(),
            ..self
        }
    }

    /// Takes another node's value and place in the source, and keeps its own key.
    pub fn assign(&mut self, other: Node) {
        *self = Node {
            key: self.key,
            ..other
        };
    }

    pub fn children_mut(&mut self) -> &mut [Node] {
        match &mut self.value {
            Value::List(children) | Value::Map(children) => Arc::make_mut(children),
            _ => &mut [],
        }
    }

    pub fn entry_mut(&mut self, key: &str) -> Option<&mut Node> {
        let index = self
            .children()
            .iter()
            .position(|entry| entry.key == key)
            .filter(|_| self.is_map())?;
        self.children_mut().get_mut(index)
    }

    pub fn child_mut(&mut self, step: &Step) -> Option<&mut Node> {
        match step {
            Step::Key(key) => self.entry_mut(key),
            Step::Index(index) if self.is_list() => self.children_mut().get_mut(*index),
            Step::Index(_) => None,
        }
    }

    /// Lets `edit` add children to a collection or remove them. A scalar stays as it is.
    pub fn edit_children(&mut self, edit: impl FnOnce(&mut Vec<Node>)) {
        if let Value::List(children) | Value::Map(children) = &mut self.value {
            let mut edited = children.to_vec();
            edit(&mut edited);
            *children = edited.into();
        }
    }

    /// Puts `entry` into a map under its own key.
    pub fn set(&mut self, entry: Node) {
        if let Some(existing) = self.entry_mut(&entry.key) {
            *existing = entry;
        } else if self.is_map() {
            self.edit_children(|entries| entries.push(entry));
        }
    }

    /// Does what `set` does for each of `added`, in one pass.
    pub fn set_all(&mut self, added: &[Node]) {
        if !self.is_map() {
            return;
        }
        self.edit_children(|entries| {
            let keys = entries
                .iter()
                .enumerate()
                .rev()
                .map(|(position, entry)| (entry.key, position));
            let mut positions: rustc_hash::FxHashMap<_, _> = keys.collect();
            for entry in added {
                let position = *positions.entry(entry.key).or_insert(entries.len());
                match entries.get_mut(position) {
                    Some(existing) => *existing = entry.clone(),
                    None => entries.push(entry.clone()),
                }
            }
        });
    }

    pub fn remove(&mut self, key: &str) {
        if self.entry(key).is_some() {
            self.edit_children(|entries| entries.retain(|entry| entry.key != key));
        }
    }

    /// Gives the entry under `key`. A missing or null entry is first made an empty map.
    pub fn map_under(&mut self, key: &str, cause: Span) -> Option<&mut Node> {
        if self.get(key).is_none() {
            self.set(Node::empty_map(cause).under(key));
        }
        self.entry_mut(key)
    }

    /// Makes the value at `path` unknown, creating the keys that lead to it.
    pub fn mask(&mut self, path: &[Step]) {
        let head = self.head();
        let Some((step, rest)) = path.split_first() else {
            return self.assign(Node {
                key_span: self.key_span,
                ..Node::unknown_at(head)
            });
        };
        let child = match step {
            Step::Key(key) => self.map_under(key, head),
            Step::Index(_) => self.child_mut(step),
        };
        if let Some(child) = child {
            child.mask(rest);
        }
    }

    /// Gives a copy in which each scalar is replaced by what `change` gives for it, if anything.
    /// Gives `None` if no scalar is replaced.
    pub fn rewrite(&self, change: &mut impl FnMut(&Node) -> Option<Node>) -> Option<Node> {
        if !self.is_collection() {
            return change(self).map(|new| Node {
                key: self.key,
                key_span: self.key_span,
                ..new
            });
        }
        let mut copy = None;
        for (index, child) in self.children().iter().enumerate() {
            if let Some(new) = child.rewrite(change) {
                copy.get_or_insert_with(|| self.clone()).children_mut()[index] = new;
            }
        }
        copy
    }

    /// Gives a copy in which each key of a map is replaced by what `change` gives for it, if
    /// anything. Gives `None` if no key is replaced.
    pub fn rewrite_keys(&self, change: &mut impl FnMut(&str) -> Option<String>) -> Option<Node> {
        let mut copy = None;
        for (index, child) in self.children().iter().enumerate() {
            let mut new = child.rewrite_keys(change);
            if let Some(key) = change(&child.key) {
                new = Some(new.unwrap_or_else(|| child.clone()).under(&key));
            }
            if let Some(new) = new {
                copy.get_or_insert_with(|| self.clone()).children_mut()[index] = new;
            }
        }
        copy
    }
}

impl Value {
    pub fn boolean(truth: bool) -> Value {
        Value::Bool(truth, if truth { "true" } else { "false" })
    }

    /// kubectl sends a whole float such as `2.0` as an integer.
    pub fn number(number: f64) -> Value {
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        if is_whole {
            Value::Int(number as i64)
        } else {
            Value::Float(number)
        }
    }
}
