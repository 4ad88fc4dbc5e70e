//! Defines the error that says why a run could not start.

use std::fmt;

/// A run that could not start, or a command that could not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl Error {
    /// Makes an error that reads `what: cause`.
    pub(crate) fn about(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Error(format!("{what}: {cause}"))
    }
}
