//! Feeds one YAML document from libyaml to the builder.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use libyaml_safer::{Encoding, EventData, MappingStyle, Mark, Parser, ScalarStyle, SequenceStyle};

use super::builder::Builder;
use super::error::{ParseError, ParseProblem};
use super::scalar::{is_merge_key, resolve_plain, resolve_tagged};
use super::{Style, Value};

/// How many bytes the parser is given at a time. This is small because the parser widens all of its
/// input to four bytes a character.
const CHUNK_BYTES: usize = 16 << 10;

pub fn read_document(
    builder: &mut Builder,
    text: &str,
    range: Range<usize>,
) -> Result<(), ParseError> {
    let mut reached = range.start;
    // libyaml-safer panics on a few malformed inputs, such as a comma right after a tag.
    catch_unwind(AssertUnwindSafe(|| {
        feed(builder, text, range, &mut reached)
    }))
    .unwrap_or_else(|_| {
        Err(builder.syntax_error("the YAML after this point is malformed", reached..reached))
    })
}

fn feed(
    builder: &mut Builder,
    text: &str,
    range: Range<usize>,
    reached: &mut usize,
) -> Result<(), ParseError> {
    let offset =
        |mark: Mark| text.floor_char_boundary((range.start + mark.index as usize).min(range.end));
    // Without a final newline the parser panics on a block scalar.
    let ending: &[u8] = if text[range.clone()].ends_with('\n') {
        b""
    } else {
        b"\n"
    };
    let input = text[range.clone()].as_bytes().chain(ending);
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(BufReader::with_capacity(
        CHUNK_BYTES.min(range.len() + 4),
        input,
    ));
    loop {
        let event = parser.parse().map_err(|error| {
            let control = || {
                text[range.clone()]
                    .find(is_forbidden)
                    .map_or(range.start, |at| range.start + at)
            };
            let is_unclosed = error.problem().contains("end of stream");
            let mark = error
                .context_mark()
                .filter(|_| is_unclosed)
                .or(error.problem_mark());
            let start = mark.map_or_else(control, offset);
            let context = error
                .context()
                .filter(|context| !context.is_empty())
                .map(|context| format!(" {context}"))
                .unwrap_or_default();
            builder.syntax_error(
                format!("{}{context}", error.problem()),
                start..text.ceil_char_boundary(start + 1),
            )
        })?;
        let at = offset(event.start_mark)..offset(event.end_mark);
        *reached = at.end;
        let bracketed = |is_flow| {
            if is_flow {
                Style::Delimited
            } else {
                Style::Plain
            }
        };
        match event.data {
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => {
                if style == ScalarStyle::DoubleQuoted
                    && let Some(slash) = escaped_slash(&text[at.clone()])
                {
                    let slash = at.start + slash;
                    return Err(builder
                        .syntax_error("`\\/` is no escape in YAML; write `/`", slash..slash + 2));
                }
                let (resolved, style) = match (&tag, style) {
                    (Some(tag), _) if is_merge_key(tag, &value) => (None, Style::Plain),
                    (Some(tag), _) => {
                        let resolved = resolve_tagged(tag, &value);
                        (
                            resolved.map_err(|why| builder.syntax_error(why, at.clone()))?,
                            Style::Delimited,
                        )
                    }
                    (None, ScalarStyle::Plain) => (resolve_plain(&value), Style::Plain),
                    (None, ScalarStyle::Literal) => (None, Style::Literal),
                    (None, _) => (None, Style::Delimited),
                };
                builder.scalar(
                    resolved.unwrap_or_else(|| Value::Str(value.into())),
                    style,
                    at,
                    anchor,
                )?;
            }
            EventData::MappingStart { anchor, style, .. } => {
                builder.open(true, bracketed(style == MappingStyle::Flow), at, anchor)?;
            }
            EventData::SequenceStart { anchor, style, .. } => {
                builder.open(false, bracketed(style == SequenceStyle::Flow), at, anchor)?;
            }
            EventData::MappingEnd | EventData::SequenceEnd => builder.close(at.end)?,
            EventData::Alias { anchor } => builder.alias(&anchor, at)?,
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
            EventData::StreamEnd => return Ok(()),
            // kubectl reads no further than the first document between two separators.
            EventData::DocumentEnd { .. } => {
                return unread_rest(builder, text, range.start..at.end, range.end)
                    .map_or(Ok(()), Err);
            }
        }
    }
}

/// Gives an error if there is text between the end of `document` and the next separator, which is
/// at `end`.
fn unread_rest(
    builder: &Builder,
    text: &str,
    document: Range<usize>,
    end: usize,
) -> Option<ParseError> {
    let rest = first_content(text, document.end..end)?;
    let column = |at: usize| {
        at - text[..at]
            .rfind(['\n', '\r'])
            .map_or(0, |line_end| line_end + 1)
    };
    let first =
        first_content(text, document).filter(|first| column(first.start) > column(rest.start));
    let (why, at) = match first {
        Some(first) => (
            "this line is indented more than a later one, where the document then ends",
            first,
        ),
        None => (
            "the document has ended before this text, which is not read",
            rest,
        ),
    };
    Some(ParseError {
        problem: ParseProblem::EndsEarly(why.into()),
        ..builder.syntax_error(why, at)
    })
}

/// Finds the first word in `range` that is not a comment, a directive or an end marker.
fn first_content(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let mut start = range.start;
    for line in text[range].split_inclusive(['\n', '\r']) {
        let content = line.trim_start();
        let word = content.split_whitespace().next().unwrap_or("#");
        if !word.starts_with(['#', '%', '\u{feff}']) && word != "..." {
            let word_start = start + line.len() - content.len();
            return Some(word_start..word_start + word.len());
        }
        start += line.len();
    }
    None
}

/// Finds a `\/` escape in a quoted scalar. libyaml accepts this escape, but the Go parsers of
/// kubectl and kustomize do not.
fn escaped_slash(quoted: &str) -> Option<usize> {
    let is_escape =
        |&at: &usize| (at - quoted[..at].trim_end_matches('\\').len()).is_multiple_of(2);
    quoted
        .match_indices("\\/")
        .map(|(at, _)| at)
        .find(is_escape)
}

fn is_forbidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}
