//! One way in which an object breaks its schema.

use crate::yaml::{Node, Step};

/// For each of the two passes over an object. A fault is looked up in its map, so more would be quadratic.
pub const MOST_FAULTS: usize = 1000;

pub struct Fault {
    pub path: Vec<Step>,
    /// The value at `path`.
    pub node: Node,
    pub problem: Problem,
    /// Fields that are absent because of this fault, so that their absence means nothing.
    pub implied: Vec<Vec<Step>>,
    /// The schema is one of those inside the binary.
    pub is_bundled: bool,
}

pub enum Problem {
    UnknownField(Hint),
    /// With articles: `a string`, `an integer`.
    Type(Vec<&'static str>),
    /// A quantity that a CRD takes only as an integer or a string.
    FractionalQuantity,
    Enum(Vec<String>),
    Missing(String),
    /// What the value must be, or do: `be at least 1`.
    Must(String),
    /// The schema takes it, and decoding it into its Go type fails.
    Undecodable(String),
    CelFailed {
        rule: String,
        message: Option<String>,
    },
    PatternSkipped {
        pattern: String,
        why: &'static str,
    },
    CelSkipped {
        rule: String,
        why: String,
    },
}

pub enum Hint {
    Typo(String),
    /// These keys follow an empty map that could hold them, and lack only indentation.
    Indent {
        parent: Node,
        keys: Vec<String>,
    },
    /// The parent that has such a field.
    Under(String),
    /// The fields that the parent has.
    Among(Vec<String>),
}

impl Fault {
    pub(super) fn new(path: &[Step], node: &Node, problem: Problem) -> Fault {
        Fault {
            path: path.to_vec(),
            node: node.clone(),
            problem,
            implied: Vec::new(),
            is_bundled: false,
        }
    }

    /// The field's own name; for a list item, the list's.
    pub fn field(&self) -> &str {
        let key = self.path.iter().rev().find_map(|step| {
            if let Step::Key(key) = step {
                Some(key.as_str())
            } else {
                None
            }
        });
        key.unwrap_or("the object")
    }
}

pub(super) fn joined(path: &[Step], key: &str) -> Vec<Step> {
    path.iter()
        .cloned()
        .chain([Step::Key(key.into())])
        .collect()
}
