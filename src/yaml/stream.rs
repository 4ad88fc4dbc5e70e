//! Cuts text into documents, and parses each of them.
//!
//! The text is cut where kubectl cuts it, which is not where a YAML parser would.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::builder::{Builder, Document};
use super::error::{ParseError, ParseProblem};
use super::{block, events, json};
use crate::source::{FileId, Span};

/// The documents and errors of one text. A document that fails to parse does not affect the others.
#[derive(Debug, Default)]
pub struct Parsed {
    pub documents: Vec<Document>,
    pub errors: Vec<ParseError>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    One,
    All,
}

enum Piece {
    Json(Range<usize>),
    Yaml(Range<usize>),
    Broken(String, Range<usize>),
}

pub fn parse(file: FileId, text: &str, placeholders: bool) -> Parsed {
    let keep = |document, documents: &mut Vec<_>| documents.push(document);
    let (mut parts, errors) = parse_in_parts(file, text, placeholders, Threads::One, keep);
    Parsed {
        documents: parts.pop().unwrap_or_default(),
        errors,
    }
}

/// Parses `text`, and hands each document to `keep` as soon as it is read, with the part that its
/// thread fills. The parts are given in the order of the text.
pub fn parse_in_parts<Part: Default + Send>(
    file: FileId,
    text: &str,
    placeholders: bool,
    threads: Threads,
    keep: impl Fn(Document, &mut Part) + Sync,
) -> (Vec<Part>, Vec<ParseError>) {
    let add = |(mut part, mut errors): (Part, Vec<ParseError>), piece| {
        let (document, error) = read_piece(file, text, placeholders, piece);
        if let Some(document) = document {
            keep(document, &mut part);
        }
        errors.extend(error);
        (part, errors)
    };
    if threads == Threads::One {
        let (part, errors) = split(text).into_iter().fold(Default::default(), add);
        return (vec![part], errors);
    }
    let (parts, errors): (_, Vec<_>) = split(text)
        .into_par_iter()
        .fold(Default::default, add)
        .unzip();
    (parts, errors.into_iter().flatten().collect())
}

/// Parses one document. A document that ends early gives both the part that kubectl reads and an
/// error.
#[inline]
fn read_piece(
    file: FileId,
    text: &str,
    placeholders: bool,
    piece: Piece,
) -> (Option<Document>, Option<ParseError>) {
    if let Piece::Yaml(range) = &piece
        && let Some(root) = block::read_document(file, text, range.clone(), placeholders)
    {
        return (
            (!root.is_null()).then(|| Document {
                root,
                repeated_keys: Vec::new(),
            }),
            None,
        );
    }
    let mut builder = Builder::new(file, placeholders);
    let read = match piece {
        Piece::Json(range) => json::read_value(&mut builder, text, range),
        Piece::Yaml(range) => events::read_document(&mut builder, text, range),
        Piece::Broken(why, at) => Err(ParseError {
            problem: ParseProblem::Syntax(why),
            span: Span::new(file, at),
        }),
    };
    match read {
        Ok(()) => (builder.finish(), None),
        Err(
            error @ ParseError {
                problem: ParseProblem::EndsEarly(_),
                ..
            },
        ) => (builder.finish(), Some(error)),
        Err(error) => (None, Some(error)),
    }
}

/// Tells whether the fast scanner accepts the text as one document.
///
/// # Panics
///
/// Panics if the scanner accepts the text, and libyaml gives another tree or other spans.
#[cfg(any(test, fuzzing))]
pub fn compare_parsers(text: &str) -> bool {
    let Some(ours) = block::read_document(FileId::default(), text, 0..text.len(), true) else {
        return false;
    };
    let mut builder = Builder::new(FileId::default(), true);
    let theirs =
        events::read_document(&mut builder, text, 0..text.len()).map(|()| builder.finish());
    let ours = (!ours.is_null()).then(|| Document {
        root: ours,
        repeated_keys: Vec::new(),
    });
    assert_eq!(
        format!("{:?}", Ok::<_, ()>(ours)),
        format!("{theirs:?}"),
        "{text:?}"
    );
    true
}

fn split(text: &str) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(1);
    let mut start = 0;
    if text.trim_start().starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        loop {
            match values.next() {
                None => return pieces,
                Some(Ok(_)) => {
                    pieces.push(Piece::Json(start..values.byte_offset()));
                    start = values.byte_offset();
                }
                // After two values, kubectl is sure that the text is JSON. Before that, it tries
                // YAML.
                Some(Err(error)) if pieces.len() > 1 => {
                    let at = text.len() - text[start..].trim_start().len();
                    pieces.push(Piece::Broken(
                        format!("invalid JSON: {error}"),
                        at..text.ceil_char_boundary(at + 1),
                    ));
                    return pieces;
                }
                Some(Err(_)) => break,
            }
        }
    }
    split_yaml(text, start, &mut pieces);
    pieces
}

fn split_yaml(text: &str, mut start: usize, pieces: &mut Vec<Piece>) {
    let document = |range: Range<usize>| {
        let body = text[range.clone()].trim_start_matches('\u{FEFF}');
        (!body.trim_matches(['\r', '\n']).is_empty())
            .then(|| Piece::Yaml(range.end - body.len()..range.end))
    };
    let bytes = text.as_bytes();
    static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("---"));
    for at in DASHES.find_iter(bytes) {
        let opens_line = at == 0 || matches!(bytes[at - 1], b'\n' | b'\r');
        if !opens_line || at < start {
            continue;
        }
        let end =
            memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(text.len(), |length| at + length);
        pieces.extend(document(start..at));
        let rest = text[at + 3..end].trim();
        if !rest.is_empty() && !rest.starts_with('#') {
            pieces.push(Piece::Broken(
                "only a comment may follow `---` on its line".into(),
                at..end,
            ));
        }
        start = end
            + if bytes[end..].starts_with(b"\r\n") {
                2
            } else {
                usize::from(end < text.len())
            };
    }
    pieces.extend(document(start..text.len()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_document_leaves_the_others_whole() {
        let text = "a: 1\n--- # next\nb: [\n---\r\nc: é\n";
        let parsed = parse(FileId(0), text, true);
        assert_eq!((parsed.documents.len(), parsed.errors.len()), (2, 1));
        assert_eq!(
            &text[parsed.documents[1].root.get("c").unwrap().span.range()],
            "é"
        );
    }

    #[test]
    fn a_parser_panic_is_a_syntax_error() {
        let parsed = parse(FileId(0), "a: [!t, b]", true);
        assert!(matches!(parsed.errors[0].problem, ParseProblem::Syntax(_)));
    }
}
