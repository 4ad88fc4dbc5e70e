//! The `target` of a patch, and the `select` of a replacement.

use regex::Regex;

use crate::model::{Object, Selector};
use crate::yaml::Node;

/// The default selects everything.
#[derive(Default)]
pub struct Selection {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Option<String>,
    annotations: Option<String>,
}

/// A regular expression for the whole text. Nearly all are plain names, which need no compiling.
#[derive(Default)]
enum Pattern {
    #[default]
    Any,
    /// Letters, and dots that each stand for any one.
    Plain(String),
    Regex(Regex),
}

impl Pattern {
    fn new(text: Option<&str>) -> Pattern {
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            return Pattern::Any;
        };
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:_".contains(&byte));
        let regex = (!is_plain).then(|| Regex::new(&format!("^(?:{text})$")).ok()).flatten();
        regex.map_or_else(|| Pattern::Plain(text.into()), Pattern::Regex)
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Plain(wanted) => {
                wanted.len() == text.len()
                    && wanted.bytes().zip(text.bytes()).all(|(a, b)| a == b || a == b'.')
            }
            Pattern::Regex(regex) => regex.is_match(text),
        }
    }
}

impl Selection {
    pub fn read(node: &Node) -> Selection {
        let text = |key| node.get(key).and_then(Node::text).filter(|text| !text.is_empty());
        Selection {
            group: Pattern::new(text("group")),
            version: Pattern::new(text("version")),
            kind: Pattern::new(text("kind")),
            name: Pattern::new(text("name")),
            namespace: Pattern::new(text("namespace")),
            labels: text("labelSelector").map(String::from),
            annotations: text("annotationSelector").map(String::from),
        }
    }

    /// As for a patch: by the first or the current name.
    pub fn matches(&self, object: &Object) -> bool {
        let ends = || [object.ids().next(), object.ids().next_back()].into_iter().flatten();
        self.matches_kind(object)
            && ends().any(|(name, _)| self.name.matches(name))
            && ends().any(|(_, namespace)| self.namespace.matches(namespace.unwrap_or("default")))
            && self.matches_metadata(object)
    }

    /// As for a replacement: by any name that it has had.
    pub fn matches_any_id(&self, object: &Object) -> bool {
        self.matches_kind(object)
            && object.ids().any(|(name, namespace)| {
                self.name.matches(name) && self.namespace.matches(namespace.unwrap_or("default"))
            })
    }

    pub fn matches_metadata(&self, object: &Object) -> bool {
        let holds = |text: &Option<String>, field| {
            text.as_ref()
                .is_none_or(|text| Selector::parse(text).is_some_and(|it| it.matches(object.node.at(field))))
        };
        holds(&self.labels, "metadata.labels") && holds(&self.annotations, "metadata.annotations")
    }

    /// As a replacement's `reject`, where the id and the metadata each suffice.
    pub fn rejects(&self, object: &Object) -> bool {
        let has_id = [&self.group, &self.version, &self.kind, &self.name, &self.namespace]
            .iter()
            .any(|it| !matches!(it, Pattern::Any));
        let has_metadata = self.labels.is_some() || self.annotations.is_some();
        (has_id && self.matches_any_id(object)) || (has_metadata && self.matches_metadata(object))
    }

    fn matches_kind(&self, object: &Object) -> bool {
        self.kind.matches(object.kind_name())
            && self.group.matches(object.group())
            && self.version.matches(object.version())
    }
}
