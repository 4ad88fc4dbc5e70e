//! Turns writes into edits of the text. Keys that are added at one spot become one piece of YAML,
//! so that cpu and memory share their `requests`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::writes::{INDENT, Spot, Syntax, Write};
use crate::check::Links;
use crate::load::Store;
use crate::query::new_text::{quoted, scalar};
use crate::source::{Span, line_end};

pub struct TextEdit {
    pub span: Span,
    pub text: String,
    /// The numbers that came with the writes of this edit.
    pub owners: Vec<usize>,
}

/// The keys that are added at one spot, with the figures at the leaves.
#[derive(Default)]
struct KeyTree<'a> {
    figure: &'a str,
    entries: BTreeMap<&'a str, KeyTree<'a>>,
}

/// Gives the edits sorted by file and position, with no two that overlap. A file that has several
/// names through links is edited under each.
pub fn text_edits<'a>(
    store: &Store,
    writes: impl Iterator<Item = (usize, &'a Write)>,
) -> Vec<TextEdit> {
    let mut by_spot: IndexMap<Spot, (KeyTree, Vec<usize>)> = IndexMap::new();
    for (owner, write) in writes {
        let (tree, owners) = by_spot.entry(write.spot).or_default();
        let mut leaf = tree;
        for key in &write.keys {
            leaf = leaf.entries.entry(key.as_str()).or_default();
        }
        leaf.figure = &write.text;
        owners.push(owner);
    }
    // A map may end on the same line as its parent, and its new entries must then come first.
    by_spot.sort_by_cached_key(|spot, _| match spot.syntax {
        Syntax::Lines(column) => Reverse(column),
        _ => Reverse(usize::MAX),
    });
    let texts: Vec<_> = by_spot
        .iter()
        .map(|(spot, (tree, _))| vec![(spot.span, text_for(store, spot, tree))])
        .collect();
    let links = Links::new(store, &texts);
    let mut edits = Vec::new();
    for (text, (_, owners)) in texts.iter().zip(by_spot.values()) {
        for (span, text) in links.under_every_name(text) {
            let owners = owners.clone();
            edits.push(TextEdit { span, text, owners });
        }
    }
    edits.sort_by_key(|edit| (store.path(edit.span.file), edit.span.start));
    edits.dedup_by(|later, earlier| {
        let is_repeat = later.span == earlier.span && later.text == earlier.text;
        is_repeat || (later.span.file == earlier.span.file && later.span.start < earlier.span.end)
    });
    edits
}

fn text_for(store: &Store, spot: &Spot, tree: &KeyTree) -> String {
    match spot.syntax {
        Syntax::Scalar => tree.figure.into(),
        Syntax::Entries { is_json } => format!("{}, ", tree.in_one_line(is_json)),
        Syntax::Braces { is_json } => format!("{{{}}}", tree.in_one_line(is_json)),
        Syntax::Lines(column) => {
            let old = &store.file(spot.span.file).source.text;
            let line_end = line_end(old);
            let mut lines = Vec::new();
            tree.add_lines(column, &mut lines);
            // Only an empty file has no line to follow.
            let start = if spot.span.start == 0 { "" } else { line_end };
            let end = if old.is_empty() { line_end } else { "" };
            [start, &lines.join(line_end), end].concat()
        }
    }
}

impl KeyTree<'_> {
    fn add_lines(&self, column: usize, lines: &mut Vec<String>) {
        for (key, below) in &self.entries {
            let start = format!("{}{}:", " ".repeat(column), scalar(key));
            if below.entries.is_empty() {
                lines.push(format!("{start} {}", scalar(below.figure)));
            } else {
                lines.push(start);
                below.add_lines(column + INDENT, lines);
            }
        }
    }

    fn in_one_line(&self, is_json: bool) -> String {
        let write = if is_json { quoted } else { scalar };
        let mut entries = Vec::new();
        for (key, below) in &self.entries {
            let value = if below.entries.is_empty() {
                write(below.figure)
            } else {
                format!("{{{}}}", below.in_one_line(is_json))
            };
            entries.push(format!("{}: {value}", write(key)));
        }
        entries.join(", ")
    }
}
