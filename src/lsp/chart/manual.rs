//! Gathers what a chart's authors wrote about a value: the comment at its default, and its entry in
//! `values.schema.json`.

use serde_json::Value as Json;

use crate::lsp::nesting::keys_of;
use crate::lsp::schema_field::Field;
use crate::query::{ChartValues, entry_at};
use crate::report::visible;
use crate::source::{SourceFile, without_credentials};
use crate::yaml::{Node, Step, path_text};

/// The most lines of a comment or a description that are shown.
const MOST_LINES: usize = 20;

/// What a chart says about one value and those below it. Its methods take the steps from that
/// value down.
pub struct Manual<'a> {
    values: &'a ChartValues<'a>,
    defaults: Vec<(&'a Node, Vec<Step>)>,
    schemas: Vec<(Json, Vec<Step>)>,
}

impl<'a> Manual<'a> {
    pub fn of(values: &'a ChartValues<'a>, path: &[Step]) -> Manual<'a> {
        // The first item of a default list is the example for all items.
        let mut path = path.to_vec();
        for step in &mut path {
            if let Step::Index(index) = step {
                *index = 0;
            }
        }
        Manual {
            values,
            defaults: values.default_trees(&path),
            schemas: values.schemas(&path),
        }
    }

    pub fn defaults(&self) -> impl Iterator<Item = &Node> {
        let trees = self.defaults.iter();
        trees.filter_map(|(root, path)| entry_at(root, path))
    }

    pub fn schema_fields(&self, below: &[Step]) -> Vec<Field<'_>> {
        let mut fields = Vec::new();
        for (schema, path) in &self.schemas {
            fields.extend(Field::at(schema, &[keys_of(path), keys_of(below)].concat()));
        }
        fields
    }

    /// Gives the comment and the schema's description in Markdown, or an empty string.
    pub fn describe(&self, below: &[Step]) -> String {
        let comment = self.defaults.iter().find_map(|(root, path)| {
            let path = [path.as_slice(), below].concat();
            let entry = entry_at(root, &path).filter(|_| !path.is_empty())?;
            let source = &self.values.store.file(root.span.file).source;
            parameter_comment(&source.text, &path).or_else(|| comment_at(source, entry))
        });
        let fields = self.schema_fields(below);
        let description = fields.iter().find_map(|field| field.description);
        let mut texts: Vec<&str> = comment.as_deref().into_iter().chain(description).collect();
        texts.dedup();
        // An indented block shows the text as it is, so that a chart cannot add links or images.
        let text = without_credentials(&texts.join("\n\n"));
        let lines: Vec<String> = text
            .lines()
            .take(MOST_LINES)
            .map(|line| format!("    {}", visible(line)))
            .collect();
        lines.join("\n")
    }
}

/// Finds a comment in Bitnami's style, `## @param hpa.max The most replicas`, which may stand far
/// from its key.
fn parameter_comment(text: &str, path: &[Step]) -> Option<String> {
    let (_, rest) = text.split_once(&format!("# @param {} ", path_text(path)))?;
    Some(rest.lines().next()?.trim().into())
}

/// Gives the comment lines right above an entry, or else the comment after its value.
fn comment_at(source: &SourceFile, entry: &Node) -> Option<String> {
    let start = entry.key_span.range().start;
    let index = source.line_index(start);
    let line = source.line_range(index);
    let indentation = &source.text[line.start..start];
    let mut lines = Vec::new();
    for above in (0..index).rev() {
        let text = &source.text[source.line_range(above)];
        // A comment that is indented further belongs to the entry above.
        let Some(comment) = text.strip_prefix(indentation).and_then(comment_text) else {
            break;
        };
        // helm-docs starts a description with two dashes.
        if let Some(first) = comment.strip_prefix("-- ") {
            lines.push(first);
            break;
        }
        lines.push(comment);
    }
    lines.reverse();
    let above = index.checked_sub(lines.len() + 1);
    let above = above.map_or("", |above| &source.text[source.line_range(above)]);
    // Charts show in a comment what an empty map or list right above it could hold.
    if above.ends_with("{}") || above.ends_with("[]") {
        let examples = lines.iter().take_while(|line| is_example(line)).count();
        lines.drain(..examples);
    }
    if lines.is_empty() {
        let after = source.text.get(entry.head().range().end..line.end)?;
        lines.extend(comment_text(after.trim_start_matches([':', ' '])));
    }
    lines.retain(|line| !line.starts_with('@') && !line.starts_with("vpalint:"));
    Some(lines.join("\n").trim().to_string()).filter(|text| !text.is_empty())
}

/// Tells whether a comment's line looks like YAML, and not like a sentence.
fn is_example(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    matches!(first_word, "" | "-")
        || (first_word.ends_with(':') && first_word.starts_with(char::is_lowercase))
}

fn comment_text(text: &str) -> Option<&str> {
    let comment = text.strip_prefix('#')?.trim_start_matches('#');
    Some(comment.strip_prefix(' ').unwrap_or(comment))
}
