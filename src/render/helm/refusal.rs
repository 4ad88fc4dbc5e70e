//! Describes a reason for which Helm refuses a release before it runs any template.

use crate::source::Span;

pub struct Refusal {
    pub span: Span,
    pub message: String,
    pub help: String,
    /// The keyword of `values.schema.json` that a value breaks.
    pub keyword: Option<Span>,
    /// The release is a guess, and a layer of values that it lacks may be all that is missing.
    pub may_lack_values: bool,
}

impl Refusal {
    pub fn new(span: Span, why: impl std::fmt::Display, help: impl Into<String>) -> Refusal {
        Refusal {
            span,
            message: format!("Helm refuses the chart: {why}"),
            help: help.into(),
            keyword: None,
            may_lack_values: false,
        }
    }
}

/// What checking a release's values against the schemas of its charts showed.
#[derive(Default)]
pub struct SchemaReport {
    pub refusals: Vec<Refusal>,
    /// The references to remote schemas that some value would have to meet.
    pub remote_references: Vec<Span>,
    /// The schemas that are too large or too involved to apply in full.
    pub past_bound: Vec<Span>,
}
