//! Mends a half-typed file just enough for its releases to be found.
//!
//! A key without its colon, or a syntax error anywhere, breaks the values or the declaration of a
//! release, and the help comes from that release. Spaces take the place of the broken lines, so
//! every other byte keeps its offset.

use std::ops::Range;

use super::cursor::Cursor;
use super::outline::block_at;
use super::patch::PatchPart;
use crate::model::Kind;
use crate::source::{FileId, SourceFile};
use crate::yaml;

/// The most syntax errors that are blanked out. Each costs a few parses.
const MOST_ERRORS: usize = 8;
/// The parser may notice a mistake only some lines below it. This many lines are tried for each.
const SUSPECT_LINES: usize = 3;

/// Gives the text to load for a request at `offset`, or `None` if the file's own text has to do.
pub fn for_request(source: &SourceFile, offset: usize, is_typing: bool) -> Option<String> {
    let text = &source.text;
    let path = &source.path;
    let extension = path.extension()?.to_ascii_lowercase();
    if !matches!(extension.to_str()?, "yaml" | "yml" | "json" | "gotmpl") {
        return None;
    }
    let cursor = Cursor::typing(None, text, offset)?;
    // The help for an autoscaler or a workload rests on no release.
    if cursor.object.kind.is_validated() || cursor.object.kind == Kind::Workload {
        return None;
    }
    let is_pointer =
        matches!(&cursor.patch, Some(patch) if matches!(patch.part, PatchPart::Pointer(_)));
    let is_unfinished = is_typing
        && cursor.is_on_key
        && !is_pointer
        && !cursor.range.is_empty()
        && !text[cursor.range.end..].trim_start().starts_with(':');
    let mut mended = text.clone();
    if is_unfinished {
        blank(&mut mended, unfinished_entry(text, &cursor));
    }
    if extension == "gotmpl" {
        // helmfile makes no layer of values from a template that prints nothing.
        if mended.trim().is_empty() {
            mended = "{}".into();
        }
    } else if !(text.contains("{{") && path.iter().any(|folder| folder == "templates")) {
        // A chart's template is no YAML, so only in other files does a parse find the errors.
        mended = without_errors(mended, offset)?;
    }
    (mended != *text).then_some(mended)
}

/// Gives the key under the cursor, with the lines below it if it has its line to itself.
fn unfinished_entry(text: &str, cursor: &Cursor) -> Range<usize> {
    let key = cursor.range.clone();
    if cursor.ancestor(1).style == yaml::Style::Plain {
        key.start..block_at(text, key.start).end
    } else {
        key
    }
}

fn without_errors(mut text: String, cursor: usize) -> Option<String> {
    for _ in 0..=MOST_ERRORS {
        let Some(error) = first_error(&text) else {
            return Some(text);
        };
        let attempts = suspect_lines(&text, error).into_iter().map(|start| {
            let mut attempt = text.clone();
            let block = block_at(&text, start);
            let has_cursor =
                start <= cursor && text[block.end.min(cursor)..cursor].trim().is_empty();
            // The help is for the cursor's place, so the keys that lead there have to stay.
            let leads_to_cursor = has_cursor && text[start..cursor].contains('\n');
            blank(&mut attempt, block);
            let next_error = first_error(&attempt).unwrap_or(usize::MAX);
            ((!leads_to_cursor, next_error, !has_cursor), attempt)
        });
        // Of the attempts with the best rank, the last has the line that is nearest to the error.
        let (_, best) = attempts.max_by_key(|(rank, _)| *rank)?;
        text = best;
    }
    None
}

fn first_error(text: &str) -> Option<usize> {
    let errors = yaml::parse(FileId::default(), text, true).errors;
    Some(text.floor_char_boundary(errors.first()?.span.range().start))
}

/// Gives the start of the text on the error's line, and on the nearest lines above it, from the top
/// down.
fn suspect_lines(text: &str, error: usize) -> Vec<usize> {
    let end = text[error..].find('\n').map_or(text.len(), |at| error + at);
    let contents = text[..end].rsplit('\n').map(str::trim_start);
    let written = contents.filter(|content| !content.is_empty() && !content.starts_with('#'));
    let mut starts: Vec<usize> = written
        .take(SUSPECT_LINES)
        .map(|content| content.as_ptr().addr() - text.as_ptr().addr())
        .collect();
    starts.reverse();
    starts
}

/// Puts spaces in place of the text. Line ends stay, and so does a line that starts with a
/// template's action, which may open or close a block.
fn blank(text: &mut String, range: Range<usize>) {
    let mut spaces = String::new();
    for line in text[range.clone()].split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if content.trim_start().starts_with("{{") {
            spaces += line;
        } else {
            spaces += &" ".repeat(content.len());
            spaces += &line[content.len()..];
        }
    }
    text.replace_range(range, &spaces);
}
