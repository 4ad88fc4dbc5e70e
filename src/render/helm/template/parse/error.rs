//! Describes why a template does not parse.

#[derive(Debug)]
pub struct SyntaxError {
    /// The byte offset of the action that is at fault.
    pub offset: usize,
    pub message: String,
    /// Go may well parse the template, which is past one of vpalint's limits.
    pub is_limit: bool,
}

impl SyntaxError {
    pub fn new(offset: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError {
            offset,
            message: message.into(),
            is_limit: false,
        }
    }

    pub(super) fn limit(offset: usize, message: &str) -> SyntaxError {
        SyntaxError {
            is_limit: true,
            ..SyntaxError::new(offset, message)
        }
    }
}
