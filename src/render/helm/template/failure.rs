//! Describes why a template stopped before its end.

use crate::source::Span;

pub type Outcome<T> = Result<T, Box<Failure>>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The actions that were running, the innermost first. Each span is empty and lies inside its
    /// action.
    pub stack: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The template has a mistake, such as a value of the wrong type.
    Mistake,
    /// A field was read below this key, which is not set.
    NilPointer(String),
    /// A function was given a value that is not set, and that a user may be meant to supply.
    NotSet,
    /// The chart's author stops it with `required` or `fail`.
    Deliberate,
    /// The template is past one of vpalint's limits.
    Limit,
}

impl Failure {
    pub fn of<T>(kind: FailureKind, message: impl Into<String>) -> Outcome<T> {
        Err(Box::new(Failure {
            kind,
            message: message.into(),
            stack: Vec::new(),
        }))
    }
}

pub fn mistake<T>(message: impl Into<String>) -> Outcome<T> {
    Failure::of(FailureKind::Mistake, message)
}
