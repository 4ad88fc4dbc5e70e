//! Adds entries to the lists of a kustomization, and keeps every other byte of its file.

use std::collections::BTreeMap;

use crate::load::File;
use crate::query::new_text::{quoted, scalar};
use crate::source::{apply_edits, line_end};
use crate::yaml::{Node, Style};

/// The paths to add to a kustomization, under the key of each list.
pub type NewEntries = BTreeMap<&'static str, Vec<String>>;

/// Gives the kustomization's text with the entries. Gives `None` if a list is written in a way that
/// cannot be extended.
pub fn with_entries(kustomization: &File, entries: &NewEntries) -> Option<String> {
    let text = &kustomization.source.text;
    let root = kustomization.root()?;
    let mut insertions = Vec::new();
    for (key, paths) in entries {
        insertions.push(match root.entry(key) {
            Some(list) => after_last_item(kustomization, list, paths)?,
            None => new_list(kustomization, root, key, paths)?,
        });
    }
    // A list may end where a new one starts, and its own items then come first.
    insertions.sort_by_key(|insertion| (insertion.offset, insertion.is_new_list));
    let edits = insertions
        .iter()
        .map(|new| (new.offset..new.offset, new.text.as_str()));
    Some(apply_edits(text, edits))
}

struct Insertion {
    offset: usize,
    text: String,
    is_new_list: bool,
}

/// Gives the text before an item on its line, if that is only its indentation and its dash.
fn lead_of<'a>(file: &'a File, item: &Node) -> Option<&'a str> {
    let source = &file.source;
    let start = item.span.start as usize;
    let lead = source
        .text
        .get(source.line_range(source.line_index(start)).start..start)?;
    (lead.trim() == "-").then_some(lead)
}

/// Gives the offset at which the line of `offset` ends, before its line break.
fn end_of_line(text: &str, offset: usize) -> usize {
    text[offset..]
        .find(['\r', '\n'])
        .map_or(text.len(), |length| offset + length)
}

/// Writes the paths for a list in brackets. They are quoted, since the file may be JSON.
fn in_brackets(paths: &[String]) -> String {
    let entries: Vec<String> = paths.iter().map(|path| quoted(path)).collect();
    entries.join(", ")
}

fn on_lines(lead: &str, paths: &[String], line_end: &str) -> String {
    let lines = paths
        .iter()
        .map(|path| format!("{line_end}{lead}{}", scalar(path)));
    lines.collect()
}

fn after_last_item(file: &File, list: &Node, paths: &[String]) -> Option<Insertion> {
    let text = &file.source.text;
    let (offset, text) = match (list.style, list.items().last()) {
        (Style::Delimited, Some(last)) => {
            (last.span.end as usize, format!(", {}", in_brackets(paths)))
        }
        (Style::Delimited, None) if list.is_list() => {
            (list.span.start as usize + 1, in_brackets(paths))
        }
        (Style::Plain, Some(last)) => (
            end_of_line(text, last.span.end as usize),
            on_lines(lead_of(file, last)?, paths, line_end(text)),
        ),
        _ => return None,
    };
    Some(Insertion {
        offset,
        text,
        is_new_list: false,
    })
}

fn new_list(file: &File, root: &Node, key: &str, paths: &[String]) -> Option<Insertion> {
    let text = &file.source.text;
    let (offset, text) = if root.style == Style::Delimited {
        let first = root.children().first()?;
        (
            first.key_span.start as usize,
            format!("\"{key}\": [{}], ", in_brackets(paths)),
        )
    } else {
        // The new list is indented like `resources`, and follows it.
        let known = root
            .items_at("resources")
            .last()
            .or(root.items_at("bases").last());
        let (lead, offset) = match known.and_then(|item| Some((item, lead_of(file, item)?))) {
            Some((item, lead)) => (lead, end_of_line(text, item.span.end as usize)),
            None => (
                "- ",
                text.strip_suffix(line_end(text)).unwrap_or(text).len(),
            ),
        };
        let line_end = line_end(text);
        (
            offset,
            format!("{line_end}{key}:{}", on_lines(lead, paths, line_end)),
        )
    };
    Some(Insertion {
        offset,
        text,
        is_new_list: true,
    })
}
