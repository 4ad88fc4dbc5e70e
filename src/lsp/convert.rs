//! Converts findings and positions to the protocol's types. The protocol's columns count UTF-16
//! units.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use gen_lsp_types as lsp;
use serde_json::{Value, json};

use crate::finding::{Finding, Location, Severity};
use crate::source::SourceFile;

pub type UriOf<'a> = &'a dyn Fn(&Path) -> Option<lsp::Uri>;

/// Text to put in place of some bytes of a file.
pub struct Replacement {
    pub source: Arc<SourceFile>,
    pub range: std::ops::Range<usize>,
    pub text: String,
}

pub fn range(source: &SourceFile, bytes: &std::ops::Range<usize>) -> lsp::Range {
    let position = |offset| {
        let (line, character) = source.utf16_position(offset);
        lsp::Position {
            line: line as u32,
            character: character as u32,
        }
    };
    lsp::Range {
        start: position(bytes.start),
        end: position(bytes.end),
    }
}

pub fn offset(source: &SourceFile, position: lsp::Position) -> usize {
    let line = source.line_range(position.line as usize);
    let mut units = 0;
    let is_past = |(_, character): &(usize, char)| {
        units += character.len_utf16();
        units > position.character as usize
    };
    source.text[line.clone()]
        .char_indices()
        .find(is_past)
        .map_or(line.end, |(index, _)| line.start + index)
}

pub fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent {
        kind: lsp::MarkupKind::Markdown,
        value,
    }
}

/// Gives one diagnostic at the finding, and one in each other file that has a part in the finding.
pub fn diagnostics<'a>(finding: &'a Finding, uri_of: UriOf) -> Vec<(&'a Path, lsp::Diagnostic)> {
    let related = finding
        .related
        .iter()
        .map(|related| (&related.location, related.message.as_str()));
    let labels: Vec<(&Location, &str)> =
        std::iter::once((&finding.location, finding.message.as_str()))
            .chain(related)
            .collect();
    let diagnostic = |index: usize| {
        let others = labels
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != index);
        let related = others.filter_map(|(_, (at, message))| {
            let location = lsp::Location {
                uri: uri_of(&at.source.path)?,
                range: range(&at.source, &at.range),
            };
            Some(lsp::DiagnosticRelatedInformation {
                location,
                message: message.to_string(),
            })
        });
        let (at, label) = labels[index];
        let (severity, message) = match (index, finding.severity) {
            (0, Severity::Error) => (lsp::DiagnosticSeverity::Error, message_with_help(finding)),
            (0, Severity::Warning) => {
                (lsp::DiagnosticSeverity::Warning, message_with_help(finding))
            }
            (0, Severity::Info) => (
                lsp::DiagnosticSeverity::Information,
                message_with_help(finding),
            ),
            _ => (
                lsp::DiagnosticSeverity::Information,
                format!("{label}\n{}: {}", finding.location, finding.message),
            ),
        };
        let diagnostic = lsp::Diagnostic {
            range: range(&at.source, &at.range),
            severity: Some(severity),
            code: Some(lsp::Code::String(finding.rule.into())),
            source: Some("vpalint".into()),
            message: lsp::Message::String(message),
            related_information: Some(related.collect()),
            ..Default::default()
        };
        (at.source.path.as_path(), diagnostic)
    };
    let is_first_in_file = |&index: &usize| {
        labels[..index]
            .iter()
            .all(|(at, _)| at.file != labels[index].0.file)
    };
    (0..labels.len())
        .filter(is_first_in_file)
        .map(diagnostic)
        .collect()
}

fn message_with_help(finding: &Finding) -> String {
    if finding.help.is_empty() {
        finding.message.clone()
    } else {
        format!("{}\nhelp: {}", finding.message, finding.help)
    }
}

/// Writes the edits as the protocol does. With `creates_file`, they are all in one new file.
pub fn workspace_edit(edits: &[Replacement], creates_file: bool, uri_of: UriOf) -> Option<Value> {
    let mut changes: BTreeMap<String, Vec<lsp::TextEdit>> = BTreeMap::new();
    for edit in edits {
        let change = lsp::TextEdit {
            range: range(&edit.source, &edit.range),
            new_text: edit.text.clone(),
        };
        let uri = uri_of(&edit.source.path)?.to_string();
        changes.entry(uri).or_default().push(change);
    }
    if !creates_file {
        return Some(json!({"changes": changes}));
    }
    let (uri, edits) = changes.pop_first()?;
    Some(json!({"documentChanges": [
        {"kind": "create", "uri": uri, "options": {"ignoreIfExists": true}},
        {"textDocument": {"uri": uri, "version": null}, "edits": edits},
    ]}))
}
