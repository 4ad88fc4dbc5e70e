//! Finds the lines that an indented entry or item takes up.

use std::ops::Range;

use crate::source::line_start;
use crate::yaml::Node;

/// Gives the column of an entry's key, or of an item's dash.
pub fn column_of(text: &str, node: &Node) -> usize {
    let start = node.key_span.range().start;
    start - line_start(text, start)
}

/// Gives the whole lines of an entry or an item. Gives `None` if a template's action follows them,
/// since that may print more of the value, or end a condition around it.
pub fn lines_of(text: &str, node: &Node) -> Option<Range<usize>> {
    let lines = block_at(text, node.key_span.range().start);
    (!text[lines.end..].trim_start().starts_with("{{")).then_some(lines)
}

/// Gives the line of the key or the dash at `offset`, and the lines that are indented below it.
pub fn block_at(text: &str, offset: usize) -> Range<usize> {
    let start = line_start(text, offset);
    let column = offset - start;
    let is_key = !text[offset..].starts_with('-');
    let mut lines = text[start..].split_inclusive('\n');
    let mut end = start + lines.next().unwrap_or_default().len();
    let mut read = end;
    for line in lines {
        let content = line.trim_start();
        let indentation = line.len() - content.len();
        // A list's dashes and a closing bracket may stand in the column of their key.
        let is_beside_key =
            (is_key && content.starts_with("- ")) || content.starts_with([']', '}']);
        let is_inside = indentation > column || (indentation == column && is_beside_key);
        read += line.len();
        if content.is_empty() || (content.starts_with('#') && !is_inside) {
            continue;
        }
        if !is_inside {
            break;
        }
        end = read;
    }
    start..end
}
