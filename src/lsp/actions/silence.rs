//! Writes the comment or the annotation that silences a finding, in a form that changes nothing
//! else in its file.

use super::action::{Action, Change};
use super::entry::{self, Entry};
use super::files::{Files, has_extension, is_yaml};
use super::mistake::without_quotes;
use crate::check::SILENCE_ANNOTATION;
use crate::finding::Finding;
use crate::load::for_each_scalar;
use crate::lsp::chart::open_action;
use crate::source::{SourceFile, line_end};
use crate::yaml::Style;

pub fn action(files: &Files, finding: &Finding) -> Option<Action> {
    let rule = finding.rule;
    let (title, change) = if rule == "unused-silence" {
        ("Remove this silence".into(), removal(finding)?)
    } else if let Some(change) = comment(files, finding) {
        (format!("Silence `{rule}` with a comment"), change)
    } else {
        (
            format!("Silence `{rule}` with an annotation"),
            annotation(files, finding)?,
        )
    };
    let source = &finding.location.source;
    Some(Action::in_file(source, title, vec![change]))
}

/// Adds a comment for the finding's line. Gives `None` where any comment would change the text.
fn comment(files: &Files, finding: &Finding) -> Option<Change> {
    let source = &finding.location.source;
    let is_template = files.is_template(&source.path);
    let mut index = source.line_index(finding.location.range.start);
    // No comment can stand inside a command of several lines, and one above it covers them all.
    while !is_template && index > 0 && source.text[source.line_range(index - 1)].ends_with('\\') {
        index -= 1;
    }
    let line = source.line_range(index);
    let written = source.text[line.clone()].trim_end();
    let content = written.trim_start();
    // A silence passes over a blank line or a comment, and applies to the next line.
    if content.is_empty() || content.starts_with('#') || has_extension(&source.path, "json") {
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
    if content.starts_with("{{-") || is_template {
        if open_action(&source.text, end).is_none() {
            let trim = if written.ends_with("-}}") { " -" } else { "" };
            return Some((end..end, format!(" {{{{- /* {silence} */{trim}}}}}")));
        }
        let is_in_action = open_action(&source.text, line.start).is_some();
        return (!is_in_action).then(|| on_line_above(format!("{{{{- /* {silence} */}}}}")));
    }
    (!is_in_text(files, finding, line.start)).then(|| on_line_above(format!("# {silence}")))
}

/// Tells whether a quote of the script's last `helm` command is still open where the script ends.
fn ends_in_quotes(script: &str) -> bool {
    let command = script.rfind("helm ").map_or("", |start| &script[start..]);
    let mut open = None;
    for line in command.lines() {
        let mut letters = line.chars();
        while let Some(letter) = letters.next() {
            match (open, letter) {
                (None, '#') => break,
                (None, '"' | '\'') => open = Some(letter),
                (None | Some('"'), '\\') => _ = letters.next(),
                (Some(quote), _) if quote == letter => open = None,
                _ => {}
            }
        }
    }
    open.is_some()
}

/// Tells whether `offset` is in a string of several lines, of which a comment would become a part.
/// A `|` block that can have a finding holds YAML or a script, and both have comments. Only kro's
/// expressions may stand in any text.
fn is_in_text(files: &Files, finding: &Finding, offset: usize) -> bool {
    let SourceFile { path, text, .. } = &*finding.location.source;
    let Some(id) = files.store.find(path).filter(|_| is_yaml(path)) else {
        return ends_in_quotes(&text[..offset]);
    };
    let documents = &files.store.file(id).content().objects;
    let after = documents.partition_point(|document| document.origin().range().start <= offset);
    let mut is_inside = false;
    if let Some(document) = documents[..after].last() {
        for_each_scalar(&document.node, &mut |scalar| {
            let range = scalar.span.range();
            let has_comments = scalar.style == Style::Literal && !finding.rule.starts_with("kro-");
            if range.start < offset && offset < range.end {
                is_inside |= !has_comments || ends_in_quotes(&text[range.start..offset]);
            }
        });
    }
    is_inside
}

/// Adds the rule to the annotation of the finding's object, if that is written in this file.
fn annotation(files: &Files, finding: &Finding) -> Option<Change> {
    let at = &finding.location;
    let source = &at.source;
    let object = match files.cursor(at) {
        Some(cursor) => cursor.object.node,
        None => files.document(at),
    };
    if object.str_at("kind")? != finding.resource.as_ref()?.kind {
        return None;
    }
    let rule = finding.rule;
    let silence = Entry::new(source, SILENCE_ANNOTATION, &format!("\"{rule}\""));
    let metadata = object.get("metadata")?;
    let Some(annotations) = metadata.entry("annotations") else {
        return entry::addition(source, metadata, &[silence.under(source, "annotations")]);
    };
    let Some(rules) = annotations.entry(SILENCE_ANNOTATION) else {
        return entry::addition(source, annotations, &[silence]);
    };
    let end = without_quotes(&source.text, rules.span.range()).end;
    let is_in_brackets = annotations.style == Style::Delimited && rules.style == Style::Plain;
    // Between brackets, a comma would end a string that has no quotes.
    let separator = if is_in_brackets { " " } else { ", " };
    rules
        .text()
        .map(|_| (end..end, format!("{separator}{rule}")))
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
