//! Chooses the line end for text that is added to a user's file.

/// Gives the line end that a text uses.
pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
