//! Comments and annotations that silence findings.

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
const LOOKS_PER_JOB: usize = 256;
pub const ANNOTATION: &str = "vpalint/ignore";
static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new("vpalint:"));

/// One rule id in a comment or an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Silence<'a> {
    pub rule: &'a str,
    pub span: Span,
}

/// The silences of one file, by the line that they apply to, counted from 0.
type Comments<'a> = FxHashMap<usize, Vec<Silence<'a>>>;

pub struct Silences<'a> {
    store: &'a Store,
    comments: FxHashMap<FileId, Comments<'a>>,
    /// Of the last object that was asked about, whose hits come in a row.
    annotation: Option<(&'a Object, Vec<Silence<'a>>)>,
    used: FxHashSet<Silence<'a>>,
}

impl<'a> Silences<'a> {
    pub fn new(store: &'a Store) -> Self {
        Silences {
            store,
            comments: FxHashMap::default(),
            annotation: None,
            used: FxHashSet::default(),
        }
    }

    /// Whether a silence covers the hit. Those that do are marked as used.
    pub fn cover(&mut self, hit: &Hit, object: Option<&'a Object>) -> bool {
        self.annotation
            .take_if(|(last, _)| !object.is_some_and(|it| std::ptr::eq(it, *last)));
        let annotation = object.map(|it| {
            &self
                .annotation
                .get_or_insert_with(|| (it, in_annotation(it).collect()))
                .1
        });
        let mut matching = annotation.cloned().unwrap_or_default();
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
                .or_insert_with(|| in_comments(file, source));
            if !comments.is_empty() {
                matching.extend(
                    comments
                        .get(&source.line_index(start as usize))
                        .into_iter()
                        .flatten(),
                );
            }
        }
        let matching = matching.into_iter().filter(|it| it.rule == hit.rule.id);
        matching.map(|silence| self.used.insert(silence)).count() > 0
    }

    /// To be called once every hit was offered to `cover`.
    pub fn unused(&self, results: &RawResults<'a>) -> Vec<ObjectHits<'a>> {
        let files = results
            .files
            .par_iter()
            .with_min_len(LOOKS_PER_JOB)
            .filter(|it| it.mentions().contains(Mentions::SILENCE) && !it.parsed().is_template);
        let comments =
            files.flat_map_iter(|file| in_comments(file.id, &file.source).into_values().flatten());
        let annotations = results
            .objects
            .par_iter()
            .with_min_len(LOOKS_PER_JOB)
            .flat_map_iter(|&(object, _)| in_annotation(object).map(move |it| (it, Some(object))));
        let mut unused: Vec<_> = comments
            .map(|it| (it, None))
            .chain(annotations)
            .filter(|(it, _)| !self.used.contains(it))
            .collect();
        let mut seen = FxHashSet::default();
        unused.retain(|(silence, _)| seen.insert(*silence));
        let hits = unused.chunk_by(|a, b| a.0.span == b.0.span).map(|group| {
            let hit = |(it, _): &(Silence, _)| {
                Hit::new(
                    &unused_silence::RULE,
                    unused_silence::draft(it.span, it.rule, rules::named(it.rule).err()),
                )
            };
            ObjectHits {
                unit: None,
                object: group[0].1,
                hits: group.iter().map(hit).collect(),
            }
        });
        hits.collect()
    }
}

fn in_annotation(object: &Object) -> impl Iterator<Item = Silence<'_>> {
    let annotation = object
        .annotation(ANNOTATION)
        .and_then(|node| Some((node.as_str()?, node.head())));
    annotation
        .into_iter()
        .flat_map(|(list, span)| ids(list).map(move |rule| Silence { rule, span }))
}

fn ids(list: &str) -> impl Iterator<Item = &str> {
    list.split(|it: char| it == ',' || it.is_whitespace())
        .filter(|id| !id.is_empty())
}

/// A comment after text applies to its own line, and one that stands alone to the next line of text.
pub fn in_comments(file: FileId, source: &SourceFile) -> Comments<'_> {
    let text = source.text.as_str();
    let mut comments = Comments::default();
    let mut next_text_line = 0;
    for at in MARK.find_iter(text.as_bytes()) {
        let index = source.line_index(at);
        let line = source.line_range(index);
        let before = text[line.start..at].trim_end_matches([' ', '\t']);
        let after = text[at + MARK.needle().len()..line.end].trim_start();
        let list = after
            .strip_prefix("ignore")
            .and_then(|it| it.trim_start().strip_prefix('[')?.split_once(']'));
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
            .extend(ids(list).map(|rule| {
                let start = rule.as_ptr().addr() - text.as_ptr().addr();
                Silence {
                    rule,
                    span: Span::new(file, start..start + rule.len()),
                }
            }));
    }
    comments
}

fn is_blank_or_comment(source: &SourceFile, index: usize) -> bool {
    let line = source.line_range(index);
    line.start < source.text.len() && {
        let text = source.text[line].trim();
        text.is_empty()
            || text.starts_with('#')
            || (text.starts_with("{{")
                && text.trim_start_matches(['{', '-', ' ']).starts_with("/*"))
    }
}
