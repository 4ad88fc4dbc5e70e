//! Defines a fault: one way in which an object breaks its schema.

use crate::model::{Releases, Software};
use crate::source::Span;
use crate::yaml::{Node, Step};

/// The most faults that each of the two passes over an object reports. Each fault is looked up in
/// its map, so more would take quadratic time.
pub const MOST_FAULTS: usize = 1000;

pub struct Fault {
    pub path: Vec<Step>,
    /// The value at `path`.
    pub node: Node,
    pub problem: Problem,
    /// The fields that are absent only because of this fault, so that their absence is no further
    /// mistake.
    pub implied: Vec<Vec<Step>>,
    /// What to write in place of a wrong value, if the schema shows what was meant.
    pub advice: Option<String>,
    /// The schema is one of those inside the binary.
    pub is_bundled: bool,
    /// This is set if the fault depends on the release of Kubernetes or KEDA.
    pub scope: Option<ReleaseScope>,
}

/// The releases that decide whether something is a fault.
#[derive(Clone, Copy)]
pub struct ReleaseScope {
    pub owner: Software,
    pub cause: ReleaseCause,
    pub releases: Releases,
}

#[derive(Clone, Copy)]
pub enum ReleaseCause {
    /// Only these releases have the field or the enum value, and the others refuse it.
    ExistsIn,
    /// Only these releases have the constraint that the value breaks.
    HoldsIn,
}

pub enum Problem {
    UnknownField(Hint),
    /// The API server accepts the field and then drops it, because this feature gate is off by
    /// default up to this minor release.
    Dropped {
        gate: String,
        off_through: u32,
    },
    /// The value must have one of these types. Each has its article, as in `a string` or
    /// `an integer`.
    Type(Vec<&'static str>),
    /// The value is a fraction, and a CRD takes a quantity only as an integer or a string.
    FractionalQuantity,
    Enum(Vec<String>),
    Missing(String),
    /// The value breaks a constraint. The text follows the word "must", as in `be at least 1`.
    Must(String),
    /// The item of a list is the same as an earlier one, in the fields that `by` names.
    Repeat {
        by: String,
        earlier: Span,
    },
    /// The schema accepts the value, but decoding it into its Go type fails.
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

/// What an unknown field was probably meant to be.
pub enum Hint {
    Typo(String),
    /// These keys follow an empty map that could hold them, and lack only indentation.
    Indent {
        parent: Node,
        keys: Vec<String>,
    },
    /// The key is meant for a field at another depth or with a like name. The text says what to do.
    Advice(String),
    /// Nothing better is known than the fields that the parent has.
    Among(Vec<String>),
}

impl Fault {
    pub(super) fn new(path: &[Step], node: &Node, problem: Problem) -> Fault {
        Fault {
            path: path.to_vec(),
            node: node.clone(),
            problem,
            implied: Vec::new(),
            advice: None,
            is_bundled: false,
            scope: None,
        }
    }

    /// Gives the field's own name, or the list's name for a list item.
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

/// Gives `path` with `key` added at its end.
pub(super) fn joined(path: &[Step], key: &str) -> Vec<Step> {
    path.iter()
        .cloned()
        .chain([Step::Key(key.into())])
        .collect()
}
