//! YAML inside a string, such as an inline patch, with spans in the file that holds the string.

use super::{Node, ParseError, Problem, Style, parse};
use crate::source::{SourceFile, Span};

/// The documents in `string`, or its first error.
pub fn parse_embedded(string: &Node, file: &SourceFile) -> Result<Vec<Node>, ParseError> {
    let no_text = || ParseError {
        problem: Problem::Syntax("a string is needed here".into()),
        span: string.head(),
    };
    let text = string.text().ok_or_else(no_text)?;
    let parsed = parse(string.span.file, text, true);
    let lines = line_map(string, text, file);
    if let Some(error) = parsed.errors.into_iter().next() {
        let mut place = Node::masked(error.span);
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
    roots
        .iter_mut()
        .for_each(|root| relocate(root, lines.as_deref(), string.span));
    Ok(roots)
}

/// Where a line starts in the string and in the file, and its length.
struct Line {
    inner: u32,
    outer: u32,
    length: u32,
}

/// Only a `|` block keeps its lines, each less its indentation.
fn line_map(string: &Node, text: &str, file: &SourceFile) -> Option<Vec<Line>> {
    if string.style != Style::Literal {
        return None;
    }
    let first = file.line_index(string.span.start as usize) + 1;
    let mut inner = 0;
    let lines = text
        .split_terminator('\n')
        .enumerate()
        .map(|(index, line)| {
            let source = file.line_range(first + index);
            let length = line.len() as u32;
            let start = std::mem::replace(&mut inner, 0);
            inner = start + length + 1;
            file.text[source.clone()].ends_with(line).then(|| Line {
                inner: start,
                outer: source.end as u32 - length,
                length,
            })
        });
    lines
        .collect::<Option<Vec<_>>>()
        .filter(|lines| !lines.is_empty())
}

fn relocate(node: &mut Node, lines: Option<&[Line]>, whole: Span) {
    if let Some(lines) = lines {
        let outer = |offset: u32| {
            let line = &lines[lines.partition_point(|line| line.inner <= offset) - 1];
            line.outer + (offset - line.inner).min(line.length)
        };
        for span in [&mut node.span, &mut node.key_span] {
            (span.start, span.end) = (outer(span.start), outer(span.end));
        }
    } else {
        (node.span, node.key_span, node.style) = (whole, whole, Style::Derived);
    }
    node.children_mut()
        .iter_mut()
        .for_each(|child| relocate(child, lines, whole));
}
