//! Finds where the lines of a text start, and how they end.

/// Gives the line end that a text uses, going by its first line.
pub fn line_end(text: &str) -> &'static str {
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    if first_line.ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    }
}

/// Gives the offset at which the line around `offset` starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}
