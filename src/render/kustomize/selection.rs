//! Matches objects against the `target` of a patch, or the `select` of a replacement.

use std::sync::Arc;

use super::BuildError;
use super::identity::{Id, current_id, first_id, former_ids};
use super::object_index::SearchKey;
use crate::go::GoPattern;
use crate::model::{Object, Selector};
use crate::source::Span;
use crate::yaml::Node;

/// The conditions that an object must meet to be selected. The default selects everything.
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

/// A regular expression that must match the whole text. Nearly all are plain names, which need no
/// compiling.
#[derive(Default)]
enum Pattern {
    #[default]
    Any,
    /// Holds literal characters, and dots that each stand for any one character. A placeholder is
    /// kept like this too.
    Plain(String),
    /// Holds the compiled expression, and the literal text that every match starts with.
    Regex(Arc<GoPattern>, String),
    /// Holds the place of text that is not a regular expression.
    Invalid(Span),
}

impl Pattern {
    fn new(written: Option<&Node>) -> Pattern {
        let text = written.and_then(Node::text).filter(|text| !text.is_empty());
        let Some((written, text)) = written.zip(text) else {
            return Pattern::Any;
        };
        let is_plain = text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-.:_".contains(&byte));
        if is_plain || written.unknown {
            return Pattern::Plain(text.into());
        }
        match GoPattern::of(&format!("^(?:{text})$")) {
            Ok(regex) => Pattern::Regex(regex, literal_start(text).into()),
            Err(_) => Pattern::Invalid(written.span),
        }
    }

    /// Gives the only text that the pattern matches, if the pattern is a plain name without dots.
    fn exact(&self) -> Option<&str> {
        if let Pattern::Plain(text) = self {
            Some(text.as_str()).filter(|text| !text.contains('.'))
        } else {
            None
        }
    }

    fn start(&self) -> &str {
        match self {
            Pattern::Any | Pattern::Invalid(_) => "",
            Pattern::Plain(text) => literal_start(text),
            Pattern::Regex(_, start) => start,
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Plain(wanted) => {
                wanted.len() == text.len()
                    && wanted
                        .bytes()
                        .zip(text.bytes())
                        .all(|(expected, actual)| expected == actual || expected == b'.')
            }
            Pattern::Regex(regex, _) => regex.is_match(text) == Some(true),
            Pattern::Invalid(_) => false,
        }
    }
}

/// Gives the error for text that has to be a regular expression, and is not.
pub fn pattern_error(span: Span) -> BuildError {
    BuildError::invalid(
        span,
        "this is not a regular expression",
        "write `.*` for any text, and put `\\` before a special character",
    )
}

/// Gives literal text that every match of `pattern` starts with. It may be empty.
fn literal_start(pattern: &str) -> &str {
    let end = pattern
        .find(|character: char| !character.is_ascii_alphanumeric() && character != '-')
        .unwrap_or(pattern.len());
    let is_last_optional = pattern[end..].starts_with(['?', '*', '{']);
    if pattern.contains('|') {
        ""
    } else {
        &pattern[..end.saturating_sub(is_last_optional.into())]
    }
}

impl Selection {
    pub fn read(node: &Node) -> Selection {
        let text = |key| {
            node.get(key)
                .and_then(Node::text)
                .filter(|text| !text.is_empty())
        };
        Selection {
            group: Pattern::new(node.get("group")),
            version: Pattern::new(node.get("version")),
            kind: Pattern::new(node.get("kind")),
            name: Pattern::new(node.get("name")),
            namespace: Pattern::new(node.get("namespace")),
            labels: text("labelSelector").map(String::from),
            annotations: text("annotationSelector").map(String::from),
        }
    }

    fn patterns(&self) -> [&Pattern; 5] {
        [
            &self.group,
            &self.version,
            &self.kind,
            &self.name,
            &self.namespace,
        ]
    }

    /// Gives the error if some field is not a regular expression.
    pub fn error(&self) -> Option<BuildError> {
        self.patterns()
            .into_iter()
            .find_map(|pattern| match pattern {
                Pattern::Invalid(span) => Some(pattern_error(*span)),
                _ => None,
            })
    }

    /// Gives a label or a name that every selected object has, under which the index of objects can
    /// be searched. Gives `None` if all objects must be tried.
    pub fn search_key(&self) -> Option<SearchKey> {
        let selector = self
            .labels
            .as_deref()
            .filter(|_| self.name.exact().is_none())
            .and_then(Selector::parse);
        // Any one required label narrows the search, since every candidate is matched in full
        // afterwards.
        let label = selector.and_then(|selector| {
            selector
                .required_labels()
                .last()
                .map(|(key, value)| SearchKey::label(key, value))
        });
        label.or_else(|| self.search_key_by_id())
    }

    /// Gives such a key by name and namespace only, without a look at the label selector.
    fn search_key_by_id(&self) -> Option<SearchKey> {
        let by_start = || {
            Some(self.name.start())
                .filter(|start| !start.is_empty())
                .map(SearchKey::name_prefix)
        };
        self.name
            .exact()
            .map(|name| SearchKey::id(name, self.namespace.exact()))
            .or_else(by_start)
    }

    /// Tells whether a patch selects `object`. A patch goes by the object's first or current name.
    pub fn matches(&self, object: &Object) -> bool {
        if !self.kind.matches(object.kind_name()) || !self.matches_api(object) {
            return false;
        }
        let ids = [first_id(object), current_id(object)];
        ids.iter().any(|id| self.name.matches(id.name))
            && ids.iter().any(|id| self.namespace.matches(id.namespace))
            && self.matches_metadata(object)
    }

    /// Tells whether a replacement names `object`. A replacement goes by any name that the object
    /// has had.
    pub fn matches_any_id(&self, object: &Object) -> bool {
        // kustomize does not take a missing namespace for `default` here.
        let current = Id {
            namespace: object.namespace().unwrap_or_default(),
            ..current_id(object)
        };
        self.matches_api(object)
            && former_ids(object).chain([current]).any(|id| {
                self.kind.matches(id.kind)
                    && self.name.matches(id.name)
                    && self.namespace.matches(id.namespace)
            })
    }

    pub fn reads_annotations(&self) -> bool {
        self.annotations.is_some()
    }

    pub fn matches_metadata(&self, object: &Object) -> bool {
        let holds = |text: &Option<String>, field| {
            text.as_ref().is_none_or(|text| {
                Selector::parse(text)
                    .is_some_and(|selector| selector.matches(object.node.at(field)))
            })
        };
        holds(&self.labels, "metadata.labels") && holds(&self.annotations, "metadata.annotations")
    }

    /// Tells whether this selection, as a replacement's `reject`, excludes `object`. A match of
    /// either the id or the metadata is enough.
    pub fn rejects(&self, object: &Object) -> bool {
        let has_id = self
            .patterns()
            .iter()
            .any(|pattern| !matches!(pattern, Pattern::Any));
        let has_metadata = self.labels.is_some() || self.annotations.is_some();
        (has_id && self.matches_any_id(object)) || (has_metadata && self.matches_metadata(object))
    }

    fn matches_api(&self, object: &Object) -> bool {
        self.group.matches(object.group()) && self.version.matches(object.version())
    }
}
