//! Defines the values of Terraform's expressions, each with the place that it comes from.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;
use crate::yaml::{self, Node};

/// A collection past either bound is unknown. A few locals could double one without end.
const MOST_SIZE: usize = 1 << 20;
const MOST_DEPTH: usize = 100;

#[derive(Clone)]
pub struct Value {
    pub kind: Kind,
    pub span: Span,
    /// The place of the key, if the value is an entry of a map.
    pub key_span: Span,
    /// The number of values and of bytes of text in it.
    pub size: usize,
    depth: usize,
}

#[derive(Clone)]
pub enum Kind {
    Unknown,
    /// The expression certainly fails, which `try` and `can` ask about. To all else it is unknown.
    Failed,
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<TracedText>),
    List(Rc<[Value]>),
    Set(Rc<[Value]>),
    Map(Rc<BTreeMap<String, Value>>),
    /// The text that `file` gives. It stays a path, so that findings can point into the file.
    File(Rc<Path>),
    /// The text that `yamlencode` gives. It stays a tree, so that each value keeps its place.
    Yaml(Rc<Value>),
    Json(Rc<Value>),
}

impl Value {
    pub fn new(kind: Kind, span: Span) -> Value {
        let children: Vec<&Value> = match &kind {
            Kind::List(items) | Kind::Set(items) => items.iter().collect(),
            Kind::Map(entries) => entries.values().collect(),
            Kind::Yaml(inner) | Kind::Json(inner) => vec![inner],
            _ => Vec::new(),
        };
        let own_size = if let Kind::Text(text) = &kind {
            text.len()
        } else {
            0
        };
        let size = 1 + own_size + children.iter().map(|child| child.size).sum::<usize>();
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        if size > MOST_SIZE || depth > MOST_DEPTH {
            return Value::new(Kind::Unknown, span);
        }
        Value {
            kind,
            span,
            key_span: span,
            size,
            depth,
        }
    }

    pub fn unknown(span: Span) -> Value {
        Value::new(Kind::Unknown, span)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown | Kind::Failed)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// Gives the value as text if it is a scalar that is wholly known.
    pub fn known_text(&self) -> Option<String> {
        match &self.kind {
            Kind::Text(text) => text.known().map(String::from),
            Kind::Bool(truth) => Some(truth.to_string()),
            Kind::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.known_text()?.parse().ok()
    }

    pub fn as_number(&self) -> Option<f64> {
        self.known_text()?
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    pub fn items(&self) -> Option<&[Value]> {
        match &self.kind {
            Kind::List(items) | Kind::Set(items) => Some(items),
            _ => None,
        }
    }

    pub fn entries(&self) -> Option<&BTreeMap<String, Value>> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// Gives the keys and the values that `for` and `for_each` go through.
    pub fn pairs(&self) -> Option<Vec<(Value, Value)>> {
        let number = |index: usize| Value::new(Kind::Number(index as f64), self.span);
        Some(match &self.kind {
            Kind::List(items) => (0..).map(number).zip(items.iter().cloned()).collect(),
            Kind::Set(items) => items
                .iter()
                .map(|item| (item.clone(), item.clone()))
                .collect(),
            Kind::Map(entries) => {
                let pair = |(key, value): (&String, &Value)| {
                    (
                        Value::new(Kind::string(key, value.key_span), value.key_span),
                        value.clone(),
                    )
                };
                entries.iter().map(pair).collect()
            }
            _ => return None,
        })
    }

    /// Gives `None` if an unknown part may decide.
    pub fn equals(&self, other: &Value) -> Option<bool> {
        match (&self.kind, &other.kind) {
            _ if self.is_unknown() || other.is_unknown() => None,
            (Kind::Null, _) | (_, Kind::Null) => Some(self.is_null() && other.is_null()),
            _ => {
                let is_same_type =
                    std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind);
                Some(self.known_text()? == other.known_text()? && is_same_type)
            }
        }
    }

    /// Takes what `yamldecode` gives.
    pub fn of_node(node: &Node) -> Value {
        let kind = match &node.value {
            _ if node.unknown => Kind::Unknown,
            yaml::Value::Null => Kind::Null,
            yaml::Value::Bool(truth, _) => Kind::Bool(*truth),
            yaml::Value::Int(number) => Kind::Number(*number as f64),
            yaml::Value::Float(number) => Kind::Number(*number),
            yaml::Value::Str(text) => Kind::string(text, node.span),
            yaml::Value::List(items) => Kind::List(items.iter().map(Value::of_node).collect()),
            yaml::Value::Map(entries) => Kind::map(
                entries
                    .iter()
                    .map(|entry| (entry.key.to_string(), Value::of_node(entry))),
            ),
        };
        Value {
            key_span: node.key_span,
            ..Value::new(kind, node.span)
        }
    }
}

impl Kind {
    pub fn text(text: TracedText) -> Kind {
        Kind::Text(Rc::new(text))
    }

    pub fn string(text: &str, cause: Span) -> Kind {
        Kind::text(TracedText::computed(text, cause))
    }

    /// Sorts the items, and drops those that repeat. Gives `None` unless each is a known scalar.
    pub fn set(items: &[Value]) -> Option<Kind> {
        let mut by_text = BTreeMap::new();
        for item in items {
            by_text.insert(item.known_text()?, item.clone());
        }
        Some(Kind::Set(by_text.into_values().collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Value)>) -> Kind {
        Kind::Map(Rc::new(entries.into_iter().collect()))
    }
}
