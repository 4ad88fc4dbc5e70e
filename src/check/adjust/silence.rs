//! Reads the comments and annotations that silence findings, and reports those that silence
//! nothing.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::hits::{Hit, ObjectHits, RawResults};
use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::rules::{self, input::unused_silence};
use crate::source::{FileId, SourceFile, Span};

/// Smaller batches are not worth handing to another thread.
const SEARCHES_PER_JOB: usize = 256;
/// The most lines of one command that a comment covers. Each finding in it looks at those above.
const MOST_CONTINUED_LINES: usize = 1000;
pub const ANNOTATION: &str = "vpalint/ignore";
static COMMENT_MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new("vpalint:"));

/// One rule id in a comment or an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Silence<'a> {
    pub rule: &'a str,
    pub span: Span,
}

/// The silences of one file, by the line that they apply to, counted from 0.
type SilencesByLine<'a> = FxHashMap<usize, Vec<Silence<'a>>>;

pub struct Silences<'a> {
    store: &'a Store,
    comments: FxHashMap<FileId, SilencesByLine<'a>>,
    /// The last object that was asked about, with the silences in its annotation. They are kept
    /// because the hits of one object come in a row.
    last_annotation: Option<(&'a Object, Vec<Silence<'a>>)>,
    used: FxHashSet<Silence<'a>>,
}

impl<'a> Silences<'a> {
    pub fn new(store: &'a Store) -> Self {
        Silences {
            store,
            comments: FxHashMap::default(),
            last_annotation: None,
            used: FxHashSet::default(),
        }
    }

    /// Tells whether a silence covers the hit, and marks each silence that does as used.
    pub fn cover(&mut self, hit: &Hit, object: Option<&'a Object>) -> bool {
        let mut candidates = self.annotated_silences(object);
        // A comment in a template also covers the values that its line renders.
        let in_base = hit.draft.in_base.as_ref().map(|(span, _)| *span);
        for Span { file, start, .. } in [hit.draft.span]
            .into_iter()
            .chain(hit.draft.rendered_at)
            .chain(in_base)
        {
            let source = &self.store.file(file).source;
            let comments = self
                .comments
                .entry(file)
                .or_insert_with(|| silences_in_comments(file, source));
            if !comments.is_empty() {
                let line = source.line_index(start as usize);
                for index in start_of_command(source, line)..=line {
                    candidates.extend(comments.get(&index).into_iter().flatten());
                }
            }
        }
        let mut is_covered = false;
        for silence in candidates {
            if silence.rule == hit.rule.id {
                self.used.insert(silence);
                is_covered = true;
            }
        }
        is_covered
    }

    /// Gives the silences in the object's annotation.
    fn annotated_silences(&mut self, object: Option<&'a Object>) -> Vec<Silence<'a>> {
        let Some(object) = object else {
            return Vec::new();
        };
        if let Some((last, silences)) = &self.last_annotation
            && std::ptr::eq(object, *last)
        {
            return silences.clone();
        }
        let silences: Vec<Silence> = silences_in_annotation(object).collect();
        self.last_annotation = Some((object, silences.clone()));
        silences
    }

    /// Gives a hit for each silence that covered nothing. Call this only after every hit has been
    /// offered to `cover`.
    pub fn unused(&self, results: &RawResults<'a>) -> Vec<ObjectHits<'a>> {
        let files = results
            .files
            .par_iter()
            .with_min_len(SEARCHES_PER_JOB)
            .filter(|file| {
                file.mentions().contains(Mentions::SILENCE) && !file.parsed().is_template
            });
        let comments = files.flat_map_iter(|file| {
            silences_in_comments(file.id, &file.source)
                .into_values()
                .flatten()
        });
        let annotations = results
            .objects
            .par_iter()
            .with_min_len(SEARCHES_PER_JOB)
            .flat_map_iter(|&(object, _)| {
                silences_in_annotation(object).map(move |silence| (silence, Some(object)))
            });
        let mut unused: Vec<_> = comments
            .map(|silence| (silence, None))
            .chain(annotations)
            .filter(|(silence, _)| !self.used.contains(silence))
            .collect();
        let mut seen = FxHashSet::default();
        unused.retain(|(silence, _)| seen.insert(*silence));
        let hits = unused
            .chunk_by(|(one, _), (other, _)| one.span == other.span)
            .map(|group| {
                let hit = |(silence, _): &(Silence, _)| {
                    Hit::new(
                        &unused_silence::RULE,
                        unused_silence::draft(
                            silence.span,
                            silence.rule,
                            rules::named(silence.rule).err(),
                        ),
                    )
                };
                ObjectHits {
                    unit: None,
                    object: group[0].1,
                    hits: group.iter().map(hit).collect(),
                    clusters: Vec::new(),
                }
            });
        hits.collect()
    }
}

fn silences_in_annotation(object: &Object) -> impl Iterator<Item = Silence<'_>> {
    let annotation = object
        .annotation(ANNOTATION)
        .and_then(|node| Some((node.as_str()?, node.head())));
    annotation
        .into_iter()
        .flat_map(|(list, span)| rule_ids(list).map(move |rule| Silence { rule, span }))
}

fn rule_ids(list: &str) -> impl Iterator<Item = &str> {
    list.split(|letter: char| letter == ',' || letter.is_whitespace())
        .filter(|id| !id.is_empty())
}

/// Finds the silences in a file's comments. A comment after text applies to its own line, and a
/// comment that stands alone applies to the next line of text.
pub fn silences_in_comments(file: FileId, source: &SourceFile) -> SilencesByLine<'_> {
    let text = source.text.as_str();
    let mut comments = SilencesByLine::default();
    let mut next_text_line = 0;
    for offset in COMMENT_MARK.find_iter(text.as_bytes()) {
        let index = source.line_index(offset);
        let line = source.line_range(index);
        let before = text[line.start..offset].trim_end_matches([' ', '\t']);
        let after = text[offset + COMMENT_MARK.needle().len()..line.end].trim_start();
        let list = after
            .strip_prefix("ignore")
            .and_then(|rest| rest.trim_start().strip_prefix('[')?.split_once(']'));
        let Some((list, _)) = list.filter(|_| before.ends_with('#') || before.ends_with("/*"))
        else {
            continue;
        };
        next_text_line = next_text_line.max(index);
        while is_blank_or_comment(source, next_text_line) {
            next_text_line += 1;
        }
        comments
            .entry(next_text_line)
            .or_default()
            .extend(rule_ids(list).map(|rule| {
                let start = rule.as_ptr().addr() - text.as_ptr().addr();
                Silence {
                    rule,
                    span: Span::new(file, start..start + rule.len()),
                }
            }));
    }
    comments
}

/// Gives the first of the lines that backslashes join to this one. No comment can stand between
/// them, so the one above the first covers them all.
fn start_of_command(source: &SourceFile, line: usize) -> usize {
    let is_continued = |&index: &usize| source.text[source.line_range(index)].ends_with('\\');
    let above = (0..line).rev().take(MOST_CONTINUED_LINES);
    above.take_while(is_continued).last().unwrap_or(line)
}

fn is_blank_or_comment(source: &SourceFile, index: usize) -> bool {
    let line = source.line_range(index);
    if line.start >= source.text.len() {
        return false;
    }
    let text = source.text[line].trim();
    let is_template_comment =
        text.starts_with("{{") && text.trim_start_matches(['{', '-', ' ']).starts_with("/*");
    text.is_empty() || text.starts_with('#') || is_template_comment
}
