//! Holds a chart's merged values in the form that its schema is checked against.

use std::collections::BTreeMap;

use crate::source::Span;
use crate::yaml::{Node, Value as Yaml};

pub struct ChartValue {
    pub content: Content,
    /// Where the value is written. This is nowhere for a map that Helm adds, such as `global`.
    pub span: Span,
    pub key_span: Span,
    /// The map or the list may have more entries than those in sight.
    pub is_open: bool,
}

#[derive(PartialEq)]
pub enum Content {
    Unknown,
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<ChartValue>),
    Map(BTreeMap<String, ChartValue>),
}

/// Two values are equal wherever they are written.
impl PartialEq for ChartValue {
    fn eq(&self, other: &ChartValue) -> bool {
        self.content == other.content
    }
}

impl ChartValue {
    pub fn children(&self) -> Vec<&ChartValue> {
        match &self.content {
            Content::List(items) => items.iter().collect(),
            Content::Map(entries) => entries.values().collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_wholly_known(&self) -> bool {
        !self.is_open
            && self.content != Content::Unknown
            && self.children().into_iter().all(ChartValue::is_wholly_known)
    }

    /// Tells whether the value says nothing, as a default such as `resources: {}` does.
    pub fn is_blank(&self) -> bool {
        match &self.content {
            Content::Null => true,
            Content::Text(text) => text.is_empty(),
            Content::List(items) => items.is_empty(),
            Content::Map(entries) => entries.is_empty(),
            Content::Unknown | Content::Bool(_) | Content::Number(_) => false,
        }
    }

    /// Compares what is in sight with a constant of the schema.
    pub fn equals(&self, constant: &Node) -> bool {
        let children = constant.children();
        match (&self.content, &constant.value) {
            (Content::Null, Yaml::Null) => true,
            (Content::Bool(truth), Yaml::Bool(other, _)) => truth == other,
            (Content::Number(number), _) => Some(*number) == number_of(constant),
            (Content::Text(text), Yaml::Str(other)) => text == other.as_str(),
            (Content::List(items), Yaml::List(_)) => {
                let mut pairs = items.iter().zip(children);
                items.len() == children.len() && pairs.all(|(item, other)| item.equals(other))
            }
            (Content::Map(entries), Yaml::Map(_)) => {
                let is_entry = |other: &Node| {
                    let entry = entries.get(other.key.as_str());
                    entry.is_some_and(|entry| entry.equals(other))
                };
                entries.len() == children.len() && children.iter().all(is_entry)
            }
            _ => false,
        }
    }

    /// Writes the value so that equal values, and only those, give equal text.
    pub fn identity(&self) -> String {
        match &self.content {
            Content::Unknown => "?".into(),
            Content::Null => "null".into(),
            Content::Bool(truth) => truth.to_string(),
            Content::Number(number) => number.to_string(),
            Content::Text(text) => format!("{text:?}"),
            Content::List(items) => {
                let items: Vec<_> = items.iter().map(ChartValue::identity).collect();
                format!("[{}]", items.join(","))
            }
            Content::Map(entries) => {
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| format!("{key:?}:{}", value.identity()))
                    .collect();
                format!("{{{}}}", entries.join(","))
            }
        }
    }
}

pub fn number_of(node: &Node) -> Option<f64> {
    match node.value {
        Yaml::Int(number) => Some(number as f64),
        Yaml::Float(number) => Some(number),
        _ => None,
    }
}
