//! Moves an entry of a chart's values into the map in which the chart reads it.

use std::ops::Range;

use super::action::Action;
use crate::finding::Finding;
use crate::lsp::cursor::Cursor;
use crate::query::line_end;
use crate::source::SourceFile;
use crate::yaml::{Node, Style};

/// Moves the entry under the cursor to the dotted path `meant`. Gives `None` if that is set
/// already, or if a map on the way is written in brackets.
pub fn action(finding: &Finding, cursor: &Cursor, meant: &str) -> Option<Action> {
    let source = &finding.location.source;
    let entry = cursor.node();
    let nodes = &cursor.nodes[top_of_values(finding, cursor)?..];
    let keys: Vec<&str> = meant.split('.').collect();
    let mut home = &nodes[0];
    let mut missing = keys.as_slice();
    while let Some(existing) = home.entry(missing.first()?) {
        if existing.key_span == entry.key_span {
            return None;
        }
        home = existing;
        missing = &missing[1..];
    }
    let (&key, new_maps) = missing.split_last()?;
    if !home.is_map() || home.style != Style::Plain || cursor.ancestor(1).style != Style::Plain {
        return None;
    }

    let (start, mut column) = line_and_column(source, home.children().first()?)?;
    let line_end = line_end(&source.text);
    let mut moved = String::new();
    for map in new_maps {
        moved += &format!("{}{map}:{line_end}", " ".repeat(column));
        column += 2;
    }
    let (_, old_column) = line_and_column(source, entry)?;
    let old_indentation = " ".repeat(old_column);
    let after_key = &source.text[entry.key_span.range().end..lines_of(source, entry)?.end];
    let mut lines = after_key.lines();
    let indentation = " ".repeat(column);
    moved += &format!("{indentation}{key}{}{line_end}", lines.next()?);
    for line in lines {
        // A comment may be indented less than the entry that it is in.
        let content = line
            .strip_prefix(&old_indentation)
            .unwrap_or(line.trim_start());
        moved += format!("{indentation}{content}").trim_end();
        moved += line_end;
    }

    let removed = lines_of(source, outermost_emptied(nodes, home))?;
    let changes = if removed.start == start {
        vec![(removed, moved)]
    } else {
        vec![(start..start, moved), (removed, String::new())]
    };
    let title = format!("Move `{}` to `{meant}`", entry.key);
    Some(Action::in_file_of(finding, title, changes))
}

/// Tells at which of the cursor's nodes the values start, by the path that the finding quotes.
fn top_of_values(finding: &Finding, cursor: &Cursor) -> Option<usize> {
    let keys: Vec<&str> = cursor.nodes.iter().map(|node| node.key.as_str()).collect();
    (0..keys.len() - 1).find(|&top| {
        let quoted = format!("reads `{}`", keys[top + 1..].join("."));
        finding.message.contains(&quoted)
    })
}

/// Gives the last of the nodes, or the map that holds nothing else. A map that is left without
/// entries would be a null, and that deletes the chart's defaults.
fn outermost_emptied<'a>(nodes: &'a [Node], home: &Node) -> &'a Node {
    let mut depth = nodes.len() - 1;
    while depth > 1
        && nodes[depth - 1].children().len() == 1
        && nodes[depth - 1].key_span != home.key_span
    {
        depth -= 1;
    }
    &nodes[depth]
}

/// Gives the start of the entry's line and the column of its key, if only spaces are before it.
fn line_and_column(source: &SourceFile, entry: &Node) -> Option<(usize, usize)> {
    let key = entry.key_span.range().start;
    let start = source.line_range(source.line_index(key)).start;
    let is_first = source.text[start..key].bytes().all(|byte| byte == b' ');
    is_first.then_some((start, key - start))
}

/// Gives the whole lines of an entry: that of its key, and those that are indented below it.
fn lines_of(source: &SourceFile, entry: &Node) -> Option<Range<usize>> {
    let (start, column) = line_and_column(source, entry)?;
    let mut lines = source.text[start..].split_inclusive('\n');
    let mut end = start + lines.next()?.len();
    let mut read = end;
    for line in lines {
        let content = line.trim_start();
        let indentation = line.len() - content.len();
        let is_inside =
            indentation > column || (indentation == column && content.starts_with("- "));
        read += line.len();
        if content.is_empty() || (content.starts_with('#') && !is_inside) {
            continue;
        }
        if !is_inside {
            break;
        }
        end = read;
    }
    Some(start..end)
}
