//! Finds the place in a file's text where a figure replaces a value, or where a new key goes.
//!
//! This goes by the look of the text, and so may be wrong. The trial that follows catches that.

use rustc_hash::FxHashSet;

use crate::load::Store;
use crate::model::Quantity;
use crate::source::{FileId, SourceFile, Span};
use crate::yaml::{MapKey, Node, Step, Style, resolve_plain};

/// New lines are indented this much more than their parent key.
pub const INDENT: usize = 2;

/// One figure, with the place where it is to be written.
#[derive(Clone, PartialEq, Eq)]
pub struct Write {
    pub spot: Spot,
    /// The keys that must be added to lead to the figure. A replaced value needs none.
    pub keys: Vec<MapKey>,
    pub text: String,
}

/// The text that a write replaces, which may be empty, and the syntax that fits there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub span: Span,
    pub syntax: Syntax,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Syntax {
    Scalar,
    /// Lines that follow the end of another, with their keys at this column.
    Lines(usize),
    /// Entries of a map in braces, before one of its keys.
    Entries {
        is_json: bool,
    },
    /// A whole map in braces.
    Braces {
        is_json: bool,
    },
}

/// Replaces a value within its own text, so that its quotes, its anchor and a surrounding
/// `${NAME:=...}` or `NAME=...` stay.
pub fn replacement(store: &Store, old: &Node, figure: &str) -> Option<Write> {
    let written = store.text(old.span);
    let value = old.scalar_text()?;
    // A number has many spellings, such as `0.50`, and its node keeps none.
    let is_number = old.text().is_none();
    let last_word = written.rsplit(' ').next()?;
    let word = if is_number && Quantity::parse(last_word) == Quantity::of(old) {
        last_word
    } else {
        &value
    };
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '.';
    let mut starts = written.match_indices(word).filter_map(|(start, _)| {
        let is_whole = !written[..start].ends_with(is_in_word)
            && !written[start + word.len()..].starts_with(is_in_word);
        is_whole.then_some(start)
    });
    let start = starts.next().filter(|_| starts.next().is_none())?;
    // A string must stay one, and JSON has no text without quotes.
    let needs_quotes = if is_number {
        store.text(old.key_span).starts_with('"') && resolve_plain(figure).is_none()
    } else {
        old.style == Style::Plain && word == last_word && resolve_plain(figure).is_some()
    };
    let start = old.span.start as usize + start;
    Some(Write {
        spot: Spot {
            span: Span::new(old.span.file, start..start + word.len()),
            syntax: Syntax::Scalar,
        },
        keys: Vec::new(),
        text: if needs_quotes {
            format!("\"{figure}\"")
        } else {
            figure.into()
        },
    })
}

/// Lists the ways to add the value at `path` below `root`, the deepest first. Patches may have put
/// `root` together from several files, and each of them gives one way.
pub fn additions(store: &Store, root: &Node, path: &[Step], figure: &str) -> Vec<Write> {
    let mut levels = vec![root];
    while let Some(&parent) = levels.last()
        && let Some(step) = path.get(levels.len() - 1)
        && let Some(child) = match step {
            Step::Key(key) => parent.entry(key),
            Step::Index(index) => parent.children().get(*index),
        }
    {
        levels.push(child);
    }
    if levels.len() > path.len() || levels.iter().any(|level| level.unknown) {
        return Vec::new();
    }
    let mut seen = FxHashSet::default();
    let mut writes = Vec::new();
    for (depth, map) in levels.into_iter().enumerate().rev() {
        let Some(keys) = only_keys(&path[depth..]) else {
            break;
        };
        // The last key of a file is the map's own, where an earlier one may be merged in with `<<`.
        let mut entries: Vec<&Node> = map.children().iter().filter(|_| map.is_map()).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.key_span.start));
        let mut spots = Vec::new();
        for entry in entries {
            if !seen.contains(&entry.key_span.file)
                && let Some(spot) = spot_beside(store, map, entry)
            {
                seen.insert(spot.span.file);
                spots.push(spot);
            }
        }
        spots.extend(spot_within_empty(store, map).filter(|spot| seen.insert(spot.span.file)));
        for spot in spots {
            writes.push(Write {
                spot,
                keys: keys.clone(),
                text: figure.into(),
            });
        }
    }
    writes
}

/// Adds the value at `path` to a file that holds comments at most.
pub fn addition_to_empty(
    store: &Store,
    file: FileId,
    path: &[Step],
    figure: &str,
) -> Option<Write> {
    let end = store.file(file).source.text.trim_end().len();
    Some(Write {
        spot: Spot {
            span: Span::new(file, end..end),
            syntax: Syntax::Lines(0),
        },
        keys: only_keys(path)?,
        text: figure.into(),
    })
}

fn only_keys(path: &[Step]) -> Option<Vec<MapKey>> {
    let key_of = |step: &Step| match step {
        Step::Key(key) => Some(*key),
        Step::Index(_) => None,
    };
    path.iter().map(key_of).collect()
}

/// An entry's key as it stands in a file.
struct WrittenKey<'a> {
    source: &'a SourceFile,
    line: usize,
    /// The text of the line before the key.
    lead: &'a str,
    is_quoted: bool,
}

impl<'a> WrittenKey<'a> {
    /// Gives `None` if the text at the key's span is not the key, as for an entry that is computed.
    fn of(store: &'a Store, entry: &Node) -> Option<Self> {
        let span = Some(entry.key_span).filter(|span| !span.is_nowhere())?;
        let text = store.text(span);
        if entry.key.is_empty() || text.trim_matches(['"', '\'']) != entry.key.as_str() {
            return None;
        }
        let source = &*store.file(span.file).source;
        let line = source.line_index(span.start as usize);
        Some(WrittenKey {
            source,
            line,
            lead: &source.text[source.line_range(line).start..span.start as usize],
            is_quoted: text.starts_with('"'),
        })
    }

    fn starts_line(&self) -> bool {
        self.lead.bytes().all(|byte| b" -".contains(&byte))
    }
}

/// Finds where a map gets a further entry, in the file that holds `sibling`.
fn spot_beside(store: &Store, map: &Node, sibling: &Node) -> Option<Spot> {
    let key = WrittenKey::of(store, sibling)?;
    let Span { file, start, .. } = sibling.key_span;
    let before = key.source.text[..start as usize].trim_end();
    if before.ends_with(['{', ',']) && (!key.starts_line() || map.style == Style::Delimited) {
        let is_json = key.is_quoted;
        return Some(Spot {
            span: Span::new(file, start as usize..start as usize),
            syntax: Syntax::Entries { is_json },
        });
    }
    key.starts_line().then(|| {
        let end = end_of_block(&key);
        Spot {
            span: Span::new(file, end..end),
            syntax: Syntax::Lines(key.lead.len()),
        }
    })
}

/// Finds the end of the last line of the indented map that holds the key. Comments that follow it
/// belong to what comes next.
fn end_of_block(key: &WrittenKey) -> usize {
    let text = &key.source.text;
    let mut end = key.source.line_range(key.line).end;
    for index in key.line + 1.. {
        let range = key.source.line_range(index);
        let line = &text[range.clone()];
        let content = line.trim_start();
        let column = line.len() - content.len();
        if range.start >= text.len() || line.starts_with("---") || line.starts_with("...") {
            break;
        }
        if content.is_empty() || (content.starts_with('#') && column <= key.lead.len()) {
            continue;
        }
        if column < key.lead.len() {
            break;
        }
        end = range.end;
    }
    end
}

/// Finds where the first entry goes in a value that is `{}`, `null` or blank.
fn spot_within_empty(store: &Store, empty: &Node) -> Option<Spot> {
    if empty.span.is_nowhere() || !(empty.is_null() || empty.is_map()) {
        return None;
    }
    let written = store.text(empty.span);
    if !matches!(written, "{}" | "{ }" | "null" | "~" | "") || !empty.children().is_empty() {
        return None;
    }
    let key = WrittenKey::of(store, empty);
    if let Some(key) = key.as_ref().filter(|key| key.starts_line()) {
        let line_end = key.source.line_range(key.line).end;
        let after_colon = empty.key_span.end as usize + 1;
        let rest = key.source.text.get(after_colon..line_end)?.trim();
        let start = match rest {
            _ if key.is_quoted => None,
            _ if written.is_empty() => Some(line_end),
            _ => (rest == written).then_some(after_colon),
        };
        if let Some(start) = start {
            return Some(Spot {
                span: Span::new(empty.key_span.file, start..line_end),
                syntax: Syntax::Lines(key.lead.len() + INDENT),
            });
        }
    }
    let is_json = key.is_none_or(|key| key.is_quoted);
    (!written.is_empty()).then_some(Spot {
        span: empty.span,
        syntax: Syntax::Braces { is_json },
    })
}
