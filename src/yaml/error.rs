//! Describes why a document does not parse.

use crate::source::Span;

#[derive(Debug)]
pub struct ParseError {
    pub problem: Problem,
    pub span: Span,
}

#[derive(Debug)]
pub enum Problem {
    Syntax(String),
    /// Text follows the end of the document. kubectl and Helm take what came before it, and drop
    /// the rest.
    EndsEarly(String),
    /// The document is nested too deeply, or its aliases expand to too much.
    Limit(String),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Problem::Syntax(why) | Problem::EndsEarly(why) | Problem::Limit(why)) = self;
        out.write_str(why)
    }
}
