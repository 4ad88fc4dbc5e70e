//! Writes the comment or the annotation that silences a finding, in a form that changes nothing
//! else in its file.

use std::ops::Range;
use std::path::Path;

use super::action::Action;
use crate::check::SILENCE_ANNOTATION;
use crate::finding::Finding;
use crate::load::{Store, for_each_scalar};
use crate::lsp::chart::open_action;
use crate::lsp::cursor::Cursor;
use crate::lsp::outline;
use crate::query::line_end;
use crate::source::{FileId, SourceFile};
use crate::yaml::{self, Node, Style};

/// The text to put in place of a range of the finding's file.
type Change = (Range<usize>, String);

pub fn action(store: &Store, finding: &Finding) -> Option<Action> {
    let source = &finding.location.source;
    let rule = finding.rule;
    let (title, change) = if rule == "unused-silence" {
        ("Remove this silence".into(), removal(finding)?)
    } else if has_extension(&source.path, "json") {
        (
            format!("Silence `{rule}` for this object"),
            annotation(finding)?,
        )
    } else {
        (
            format!("Silence `{rule}` on this line"),
            comment(store, finding)?,
        )
    };
    Some(Action::in_file_of(finding, title, vec![change]))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Adds a comment for the finding's line. Gives `None` where any comment would change the text.
fn comment(store: &Store, finding: &Finding) -> Option<Change> {
    let source = &finding.location.source;
    let index = source.line_index(finding.location.range.start);
    let line = source.line_range(index);
    let written = source.text[line.clone()].trim_end();
    let content = written.trim_start();
    // A silence passes over such a line, and applies to the next one.
    if content.is_empty() || content.starts_with('#') {
        return None;
    }
    let silence = format!("vpalint: ignore[{}]", finding.rule);
    let end = line.start + written.len();
    let on_line_above = |comment: String| {
        let indentation = &written[..written.len() - content.len()];
        let text = format!("{indentation}{comment}{}", line_end(&source.text));
        (line.start..line.start, text)
    };
    // In a template, an action that trims its line break would join its output to a `#` comment.
    if content.starts_with("{{-") || is_template(store, &source.path) {
        if open_action(&source.text, end).is_some() {
            return Some(on_line_above(format!("{{{{- /* {silence} */}}}}")));
        }
        let trim = if written.ends_with("-}}") { " -" } else { "" };
        return Some((end..end, format!(" {{{{- /* {silence} */{trim}}}}}")));
    }
    if source.text[..line.start].trim_end().ends_with('\\') {
        // A command that goes on over several lines can have a comment only after the last.
        return (!written.ends_with('\\')).then(|| (end..end, format!(" # {silence}")));
    }
    (!is_in_folded_string(source, line.start)).then(|| on_line_above(format!("# {silence}")))
}

/// Tells whether the file is a template of helmfile or of a chart.
fn is_template(store: &Store, path: &Path) -> bool {
    has_extension(path, "gotmpl")
        || path.ancestors().any(|folder| {
            folder.ends_with("templates")
                && store.find(&folder.with_file_name("Chart.yaml")).is_some()
        })
}

/// Tells whether `offset` is in a string of several lines that is not a `|` block. A `|` block that
/// can have a finding holds YAML or a script, and both have comments.
fn is_in_folded_string(source: &SourceFile, offset: usize) -> bool {
    if !has_extension(&source.path, "yaml") && !has_extension(&source.path, "yml") {
        return false;
    }
    let mut is_inside = false;
    for document in yaml::parse(FileId::default(), &source.text, true).documents {
        for_each_scalar(&document.root, &mut |scalar| {
            let range = scalar.span.range();
            is_inside |=
                scalar.style != Style::Literal && range.start < offset && offset < range.end;
        });
    }
    is_inside
}

/// Adds the rule to the annotation of the finding's object, since JSON has no comments.
fn annotation(finding: &Finding) -> Option<Change> {
    let text = &finding.location.source.text;
    let offset = finding.location.range.start;
    let object = match Cursor::on_word(FileId::default(), text, offset) {
        Some(cursor) => cursor.object.node,
        None => outline::read(FileId::default(), text, offset, false),
    };
    if object.str_at("kind")? != finding.resource.as_ref()?.kind {
        return None;
    }
    let as_first_entry = |map: &Node, entry: String| {
        let inside = map.span.range().start + 1;
        let comma = if map.children().is_empty() { "" } else { ", " };
        map.is_map()
            .then(|| (inside..inside, format!("{entry}{comma}")))
    };
    let entry = format!("\"{SILENCE_ANNOTATION}\": \"{}\"", finding.rule);
    let metadata = object.get("metadata")?;
    let Some(annotations) = metadata.get("annotations") else {
        return as_first_entry(metadata, format!("\"annotations\": {{{entry}}}"));
    };
    let Some(rules) = annotations.get(SILENCE_ANNOTATION) else {
        return as_first_entry(annotations, entry);
    };
    let closing_quote = rules.span.range().end - 1;
    Some((closing_quote..closing_quote, format!(", {}", finding.rule)))
}

/// Takes a rule out of a `#` comment's list, or removes the comment if it has no other rule.
fn removal(finding: &Finding) -> Option<Change> {
    let source = &finding.location.source;
    let rule = finding.location.range.clone();
    let index = source.line_index(rule.start);
    let line = source.line_range(index);
    let before = &source.text[line.start..rule.start];
    let after = source.text.get(rule.end..line.end)?;
    let comment = before.rfind('#').filter(|_| after.contains(']'))?;
    let rules_before = before.trim_end_matches([',', ' ']);
    let rules_after = after.trim_start_matches([',', ' ']);
    let code = before[..comment].trim_end();
    let range = if !rules_after.starts_with(']') {
        rule.start..line.end - rules_after.len()
    } else if !rules_before.ends_with('[') {
        line.start + rules_before.len()..rule.end
    } else if code.is_empty() {
        line.start..source.line_range(index + 1).start
    } else {
        line.start + code.len()..line.end
    };
    Some((range, String::new()))
}
