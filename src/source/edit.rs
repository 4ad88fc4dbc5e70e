//! Applies edits to a text.

use std::ops::Range;

/// Replaces each range of the text. The ranges must be in order, and must not overlap.
pub fn apply_edits<'a>(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, &'a str)>,
) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (Range { start, end }, replacement) in edits {
        result.extend([&text[copied..start], replacement]);
        copied = end;
    }
    result + &text[copied..]
}
