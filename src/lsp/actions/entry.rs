//! Adds, replaces and removes the entries of a map in a file's text, whether the map is indented or
//! in brackets.

use std::ops::Range;

use super::action::Change;
use super::files::has_extension;
use crate::lsp::outline::{column_of, lines_of};
use crate::source::{SourceFile, line_end};
use crate::yaml::{Node, Style};

/// A key with its value, spelled for both kinds of map.
pub struct Entry {
    /// The lines of the entry in an indented map, as if its key were in the first column.
    lines: Vec<String>,
    /// This is `None` for a value that cannot stand between brackets, such as a `|` block.
    in_brackets: Option<String>,
}

impl Entry {
    /// Makes an entry whose value is spelled in the same way in both kinds of map.
    pub fn new(source: &SourceFile, key: &str, value: &str) -> Entry {
        let text = format!("{}: {value}", spelled_key(source, key));
        Entry {
            lines: vec![text.clone()],
            in_brackets: Some(text),
        }
    }

    /// Makes an entry whose value is a list of one map.
    pub fn with_item(source: &SourceFile, key: &str, fields: &[Entry]) -> Entry {
        let key = spelled_key(source, key);
        let mut lines = vec![format!("{key}:")];
        lines.extend(item_lines(fields).iter().map(|line| format!("  {line}")));
        Entry {
            lines,
            in_brackets: joined(fields).map(|text| format!("{key}: [{{{text}}}]")),
        }
    }

    /// Copies the value of an entry of `map`, with its comments, under a new key.
    pub fn copied(source: &SourceFile, map: &Node, entry: &Node, key: &str) -> Option<Entry> {
        let key = if entry.key == key {
            source.text[entry.key_span.range()].into()
        } else {
            spelled_key(source, key)
        };
        let after_key = &source.text[entry.key_span.range().end..extent(source, map, entry)?.end];
        let mut written = after_key.lines();
        let mut lines = vec![format!("{key}{}", written.next().unwrap_or(":"))];
        let indentation = " ".repeat(column_of(&source.text, entry));
        for line in written {
            lines.push(match line.strip_prefix(&indentation) {
                Some(content) if map.style == Style::Plain => content.into(),
                // A comment or a bracket may be indented less than the entry that it is in.
                _ => format!("  {}", line.trim_start()),
            });
        }
        Some(Entry {
            lines,
            in_brackets: in_brackets(source, entry).map(|value| format!("{key}: {value}")),
        })
    }

    /// Puts the entry into a new map under `key`.
    pub fn under(self, source: &SourceFile, key: &str) -> Entry {
        let key = spelled_key(source, key);
        let mut lines = vec![format!("{key}:")];
        lines.extend(self.lines.iter().map(|line| format!("  {line}")));
        Entry {
            lines,
            in_brackets: self.in_brackets.map(|text| format!("{key}: {{{text}}}")),
        }
    }
}

/// Adds entries to a map, or to a key that has no value yet.
pub fn addition(source: &SourceFile, map: &Node, entries: &[Entry]) -> Option<Change> {
    if map.is_map() && map.style == Style::Delimited {
        let range = map.span.range();
        let (at, comma) = match map.children().first() {
            Some(first) => (first.key_span.range().start, ", "),
            None => (range.start + source.text[range].rfind('}')?, ""),
        };
        return Some((at..at, format!("{}{comma}", joined(entries)?)));
    }
    let lines: Vec<String> = entries
        .iter()
        .flat_map(|entry| entry.lines.clone())
        .collect();
    (map.is_map() || map.is_null()).then(|| lines_at_end(source, map, &lines))?
}

/// Adds a map as the last item of a list, or of a key that has no value yet.
pub fn item_addition(source: &SourceFile, list: &Node, fields: &[Entry]) -> Option<Change> {
    if list.is_list() && list.style == Style::Delimited {
        let item = joined(fields)?;
        let (at, comma) = match list.children().last() {
            Some(last) => (last.span.range().end, ", "),
            None => (list.span.range().start + 1, ""),
        };
        return Some((at..at, format!("{comma}{{{item}}}")));
    }
    (list.is_list() || list.is_null()).then(|| lines_at_end(source, list, &item_lines(fields)))?
}

/// Writes `new` in the place of the entry `old` of `map`.
pub fn replacement(source: &SourceFile, map: &Node, old: &Node, new: &Entry) -> Option<Change> {
    let range = extent(source, map, old)?;
    if map.style == Style::Delimited {
        return Some((range, new.in_brackets.clone()?));
    }
    let text = indented(source, &new.lines, column_of(&source.text, old));
    Some((range, text.trim().into()))
}

pub fn removal(source: &SourceFile, map: &Node, entry: &Node) -> Option<Change> {
    let own = extent(source, map, entry)?;
    let entries = map.children();
    let position = entries
        .iter()
        .position(|sibling| sibling.key_span == entry.key_span)?;
    let next = entries.get(position + 1);
    let up_to_next = next.map(|next| own.start..next.key_span.range().start);
    let range = if map.style == Style::Delimited {
        let previous = entries[..position].last();
        let start = previous.map_or(own.start, |previous| previous.span.range().end);
        up_to_next.unwrap_or(start..own.end)
    } else {
        let lines = lines_of(&source.text, entry)?;
        // The first key of a list's item shares its line with the dash.
        let has_own_line = source.text[lines.start..own.start].trim().is_empty();
        if has_own_line { lines } else { up_to_next? }
    };
    Some((range, String::new()))
}

/// Gives the text from an entry's key to the end of its value.
fn extent(source: &SourceFile, map: &Node, entry: &Node) -> Option<Range<usize>> {
    let start = entry.key_span.range().start;
    let end = match map.style {
        Style::Delimited => entry.span.range().end,
        Style::Plain => {
            let lines = lines_of(&source.text, entry)?;
            source.text[..lines.end].trim_end().len()
        }
        // The maps along the pointer of a JSON patch are not written anywhere.
        _ => return None,
    };
    Some(start..end)
}

/// Adds lines after the last child of an indented collection.
fn lines_at_end(source: &SourceFile, parent: &Node, lines: &[String]) -> Option<Change> {
    let text = &source.text;
    let (at, column) = match parent.children().last() {
        Some(last) if parent.style == Style::Plain => {
            (lines_of(text, last)?.end, column_of(text, last))
        }
        Some(_) => return None,
        // An empty document has no key.
        None if parent.key.is_empty() => (parent.span.range().end, 0),
        None => (lines_of(text, parent)?.end, column_of(text, parent) + 2),
    };
    let starts_line = at == 0 || text[..at].ends_with('\n');
    let line_break = if starts_line { "" } else { line_end(text) };
    let added = indented(source, lines, column);
    Some((at..at, format!("{line_break}{added}")))
}

fn indented(source: &SourceFile, lines: &[String], column: usize) -> String {
    let line_end = line_end(&source.text);
    let mut text = String::new();
    for line in lines {
        text += format!("{}{line}", " ".repeat(column)).trim_end();
        text += line_end;
    }
    text
}

fn item_lines(fields: &[Entry]) -> Vec<String> {
    let mut lines = Vec::new();
    for line in fields.iter().flat_map(|field| &field.lines) {
        let dash = if lines.is_empty() { '-' } else { ' ' };
        lines.push(format!("{dash} {line}"));
    }
    lines
}

fn joined(entries: &[Entry]) -> Option<String> {
    let spellings = entries.iter().map(|entry| entry.in_brackets.as_deref());
    Some(spellings.collect::<Option<Vec<_>>>()?.join(", "))
}

/// Spells a value for a place between brackets.
fn in_brackets(source: &SourceFile, value: &Node) -> Option<String> {
    let written = &source.text[value.span.range()];
    if value.style == Style::Delimited {
        return Some(written.into());
    }
    if !value.is_collection() {
        let is_plain = value.text().is_some() && !written.contains([',', '[', ']', '{', '}']);
        return is_plain.then(|| written.into());
    }
    let mut children = Vec::new();
    for child in value.children() {
        let text = in_brackets(source, child)?;
        children.push(if value.is_map() {
            format!("{}: {text}", &source.text[child.key_span.range()])
        } else {
            text
        });
    }
    let inside = children.join(", ");
    Some(if value.is_map() {
        format!("{{{inside}}}")
    } else {
        format!("[{inside}]")
    })
}

fn spelled_key(source: &SourceFile, key: &str) -> String {
    if has_extension(&source.path, "json") {
        serde_json::Value::from(key).to_string()
    } else {
        key.into()
    }
}
