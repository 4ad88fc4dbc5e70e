//! Defines the tree that a document is parsed into, and the ways to read it.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use compact_str::CompactString;

use super::key::{Digest, MapKey};
use crate::source::Span;

/// A value with the key it stands under. Every node has its own file and span, so an object put
/// together from a base and patches still points at the text that set each value.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The key under which the value stands. It is empty for list items and roots.
    pub key: MapKey,
    /// The span of the key. For list items and roots, it is the span of the text that opens them.
    pub key_span: Span,
    pub value: Value,
    pub span: Span,
    pub style: Style,
    /// The value is a placeholder, or nothing may be concluded from it. All that lies below it is
    /// unknown too, so `get` and `items` on an unknown node give the node itself.
    pub unknown: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// A boolean keeps its spelling, since kustomize reads `Off` or `yes` as a string.
    Bool(bool, &'static str),
    Int(i64),
    Float(f64),
    Str(CompactString),
    List(Arc<[Node]>),
    Map(Arc<[Node]>),
}

/// How a value is written in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// An untagged scalar without quotes, or an indented collection.
    Plain,
    /// A scalar in quotes, folded or tagged, or a collection in brackets.
    Delimited,
    /// A `|` block, whose lines are those of the source.
    Literal,
    /// The value is computed. The text at its span is the cause of the value, and not the value
    /// itself.
    #[default]
    Derived,
    /// The node stands for an entry that `load/abridge.rs` has dropped. Only debug builds keep such
    /// nodes, to catch any code that reads one.
    Dropped,
}

/// One step of a path from a node down to a descendant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(MapKey),
    Index(usize),
}

/// Writes a path in the form `spec.containers[0].name`.
pub fn path_text(steps: &[Step]) -> String {
    let mut text = String::new();
    for step in steps {
        match step {
            Step::Key(key) => {
                if !text.is_empty() {
                    text.push('.');
                }
                text.push_str(key);
            }
            Step::Index(index) => {
                write!(text, "[{index}]").expect("writing to a string cannot fail")
            }
        }
    }
    text
}

/// Writes a path in the form `/spec/containers/0/name`.
pub fn json_pointer(steps: &[Step]) -> String {
    let segment = |step: &Step| match step {
        Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        Step::Index(index) => format!("/{index}"),
    };
    steps.iter().map(segment).collect()
}

impl Node {
    /// Gives the value under `key`. A null counts as absent, as it is after `kubectl apply`.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&Node> {
        if self.unknown {
            return Some(self);
        }
        self.entry(key).filter(|node| !node.is_null())
    }

    /// Does what `get` does, for a key that is already interned.
    #[inline]
    pub fn field(&self, key: MapKey) -> Option<&Node> {
        match &self.value {
            _ if self.unknown => Some(self),
            Value::Map(entries) => entries
                .iter()
                .find(|entry| entry.key == key)
                .inspect(|entry| entry.assert_not_dropped())
                .filter(|entry| !entry.is_null()),
            _ => None,
        }
    }

    /// Gives the entry under `key`. Unlike `get`, it also gives a null, since that means something
    /// in a patch.
    #[inline(always)]
    pub fn entry(&self, key: &str) -> Option<&Node> {
        self.entry_by_digest(key, MapKey::digest(key))
    }

    /// This is not inlined, since it has a thousand callers. They work out the digest at compile
    /// time.
    fn entry_by_digest(&self, key: &str, digest: Digest) -> Option<&Node> {
        let Value::Map(entries) = &self.value else {
            return None;
        };
        entries
            .iter()
            .find(|entry| entry.key.is(key, digest))
            .inspect(|entry| entry.assert_not_dropped())
    }

    fn assert_not_dropped(&self) {
        debug_assert!(
            self.style != Style::Dropped,
            "`{}` was dropped by abridging; read it from `Store::whole`",
            self.key
        );
    }

    /// Calls `get` for each key of `path`, in which the keys are joined by dots.
    // Inlining lets the compiler split a literal path at compile time.
    #[inline(always)]
    pub fn at(&self, path: &str) -> Option<&Node> {
        let mut node = self;
        let mut rest = path;
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            node = node.get(&rest[..dot])?;
            rest = &rest[dot + 1..];
        }
        node.get(rest)
    }

    #[inline(always)]
    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    #[inline(always)]
    pub fn int_at(&self, path: &str) -> Option<i64> {
        self.at(path)?.as_int()
    }

    pub fn is_true_at(&self, path: &str) -> bool {
        self.at(path).and_then(Node::as_bool) == Some(true)
    }

    #[inline(always)]
    pub fn items_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    pub fn entries_at<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.at(path).into_iter().flat_map(Node::entries)
    }

    /// Tells whether a string field is missing or empty. Go cannot tell the two apart.
    #[inline(always)]
    pub fn is_blank_at(&self, path: &str) -> bool {
        self.at(path).is_none_or(|node| node.as_str() == Some(""))
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.field(*key),
            Step::Index(index) => self.items().get(*index),
        }
    }

    pub fn descend(&self, path: &[Step]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    /// Gives the node's address in memory, which tells it from an equal node elsewhere in the tree.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Gives the entries of a map, without the null ones.
    pub fn entries(&self) -> impl Iterator<Item = &Node> + Clone {
        let entries = if self.is_map() { self.children() } else { &[] };
        entries.iter().filter(|entry| !entry.is_null())
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            _ if self.unknown => std::slice::from_ref(self),
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn children(&self) -> &[Node] {
        match &self.value {
            Value::List(children) | Value::Map(children) => children,
            _ => &[],
        }
    }

    /// Gives the value if it is a string and is known.
    pub fn as_str(&self) -> Option<&str> {
        self.text().filter(|_| !self.unknown)
    }

    /// Gives the value if it is a string. Unlike `as_str`, it also gives a placeholder's own text.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Str(text) if !self.is_masked() => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.value {
            Value::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(truth, _) => Some(truth),
            _ => None,
        }
    }

    /// Gives any scalar but null as text.
    pub fn scalar_text(&self) -> Option<Cow<'_, str>> {
        match &self.value {
            Value::Bool(_, spelling) => Some(Cow::Borrowed(spelling)),
            Value::Int(number) => Some(number.to_string().into()),
            Value::Float(number) => Some(number.to_string().into()),
            _ => self.text().map(Cow::Borrowed),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_collection(&self) -> bool {
        self.is_map() || self.is_list()
    }

    /// Tells whether the value is unknown, and lacks even a placeholder's text that could equal
    /// another's.
    pub fn is_masked(&self) -> bool {
        self.unknown && matches!(&self.value, Value::Str(text) if text.is_empty())
    }

    pub fn holds_unknown(&self) -> bool {
        self.unknown || self.children().iter().any(Node::holds_unknown)
    }

    /// Gives the short stretch of text that stands for this node in a finding.
    pub fn head(&self) -> Span {
        if self.is_collection() || self.span.start == self.span.end {
            self.key_span
        } else {
            self.span
        }
    }

    /// Gives the value's type with its article, for messages.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(..) => "a boolean",
            Value::Int(_) => "an integer",
            Value::Float(_) => "a number",
            Value::Str(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(truth, _) => (*truth).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) => (*number).into(),
            Value::Str(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(_) => self
                .entries()
                .map(|entry| (entry.key.as_str(), entry.to_json()))
                .collect(),
        }
    }

    /// Visits this node and all below it, each with its path.
    pub fn visit<'a>(&'a self, path: &mut Vec<Step>, visitor: &mut impl FnMut(&'a Node, &[Step])) {
        visitor(self, path);
        for (index, child) in self.children().iter().enumerate() {
            path.push(if self.is_map() {
                Step::Key(child.key)
            } else {
                Step::Index(index)
            });
            child.visit(path, visitor);
            path.pop();
        }
    }
}
