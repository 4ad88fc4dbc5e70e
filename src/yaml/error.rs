//! Describes why a document does not parse.

use crate::source::Span;

#[derive(Debug)]
pub struct ParseError {
    pub problem: ParseProblem,
    pub span: Span,
}

#[derive(Debug)]
pub enum ParseProblem {
    Syntax(String),
    /// Text follows the end of the document. kubectl and Helm take what came before it, and drop
    /// the rest.
    EndsEarly(String),
    /// The document is nested too deeply, or its aliases expand to too much.
    Limit(String),
}

impl std::fmt::Display for ParseProblem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (ParseProblem::Syntax(why) | ParseProblem::EndsEarly(why) | ParseProblem::Limit(why)) =
            self;
        out.write_str(why)
    }
}
