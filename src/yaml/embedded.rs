//! Parses YAML that is written inside a string, such as an inline patch.
//!
//! The spans of the result point into the file that holds the string.

use super::{Node, ParseError, ParseProblem, Style, parse};
use crate::source::{SourceFile, Span};

/// Gives the documents in `string`, or its first error.
pub fn parse_embedded(string: &Node, file: &SourceFile) -> Result<Vec<Node>, ParseError> {
    let no_text = || ParseError {
        problem: ParseProblem::Syntax("a string is needed here".into()),
        span: string.head(),
    };
    let text = string.text().ok_or_else(no_text)?;
    let reads_placeholders = true;
    let parsed = parse(string.span.file, text, reads_placeholders);
    let lines = line_map(string, text, file);
    if let Some(error) = parsed.errors.into_iter().next() {
        let mut place = Node::unknown_at(error.span);
        relocate(&mut place, lines.as_deref(), string.span);
        return Err(ParseError {
            span: place.span,
            ..error
        });
    }
    let mut roots: Vec<Node> = parsed
        .documents
        .into_iter()
        .map(|document| document.root)
        .collect();
    for root in &mut roots {
        relocate(root, lines.as_deref(), string.span);
    }
    Ok(roots)
}

/// Where a line starts in the string and in the file, and its length.
struct LineOffsets {
    in_string: u32,
    in_file: u32,
    length: u32,
}

/// Finds each line of the string in the file. This works only for a `|` block, which keeps the
/// lines of the source without their indentation.
fn line_map(string: &Node, text: &str, file: &SourceFile) -> Option<Vec<LineOffsets>> {
    if string.style != Style::Literal {
        return None;
    }
    let first = file.line_index(string.span.start as usize) + 1;
    let mut in_string = 0;
    let lines = text
        .split_terminator('\n')
        .enumerate()
        .map(|(index, line)| {
            let source = file.line_range(first + index);
            let length = line.len() as u32;
            let start = in_string;
            in_string = start + length + 1;
            file.text[source.clone()]
                .ends_with(line)
                .then(|| LineOffsets {
                    in_string: start,
                    in_file: source.end as u32 - length,
                    length,
                })
        });
    lines
        .collect::<Option<Vec<_>>>()
        .filter(|lines| !lines.is_empty())
}

/// Moves the spans of `node` and all below it from the string to the file. Without `lines`, each
/// span becomes `whole`, the span of the string.
fn relocate(node: &mut Node, lines: Option<&[LineOffsets]>, whole: Span) {
    if let Some(lines) = lines {
        let in_file = |offset: u32| {
            let line = &lines[lines.partition_point(|line| line.in_string <= offset) - 1];
            line.in_file + (offset - line.in_string).min(line.length)
        };
        for span in [&mut node.span, &mut node.key_span] {
            span.start = in_file(span.start);
            span.end = in_file(span.end);
        }
    } else {
        node.span = whole;
        node.key_span = whole;
        node.style = Style::Derived;
    }
    for child in node.children_mut() {
        relocate(child, lines, whole);
    }
}
