//! Writes the report as SARIF 2.1.0, for code scanning.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::fingerprint::fingerprinted;
use super::view::message_with_help;
use super::{View, reference, write_json};
use crate::finding::{Finding, Location, Severity};
use crate::rules::{self, Rule};

/// GitHub refuses a whole report with more results than this.
const MOST_RESULTS: usize = 25_000;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut notifications = Vec::new();
    for (path, why) in &view.report.failures {
        notifications
            .push(json!({"level": "error", "message": message(&format!("{path}: {why}"))}));
    }
    let mut results: Vec<_> = fingerprinted(view).collect();
    results.sort_by_key(|(finding, _)| Reverse((finding.severity, finding.rejected)));
    if results.len() > MOST_RESULTS {
        let text = format!(
            "Code scanning takes 25,000 results, so the least grave {} of {} are left out.",
            results.len() - MOST_RESULTS,
            results.len()
        );
        notifications.push(json!({"level": "warning", "message": message(&text)}));
        results.truncate(MOST_RESULTS);
    }
    let run = json!({
        "tool": {"driver": {
            "name": "vpalint",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules::all().map(rule_descriptor).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": view.report.failures.is_empty(),
            "toolExecutionNotifications": notifications,
        }],
        "columnKind": "unicodeCodePoints",
        "results": results.into_iter().map(result).collect::<Value>(),
    });
    let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    write_json(
        &json!({"$schema": schema, "version": "2.1.0", "runs": [run]}),
        out,
    )
}

fn rule_descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": reference::explanation(rule), "markdown": reference::body(rule)},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

fn result((finding, fingerprint): (&Finding, String)) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        json!({"id": id, "physicalLocation": physical_location(&related.location), "message": message(&related.message)})
    });
    let mut properties =
        json!({"rejected": finding.rejected, "path": finding.path, "roots": finding.roots});
    if !finding.clusters.is_empty() {
        properties["clusters"] = json!(finding.clusters);
    }
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rules::all().position(|rule| rule.id == finding.rule),
        "level": level(finding.severity),
        "message": message(&message_with_help(finding)),
        "locations": [{"physicalLocation": physical_location(&finding.location)}],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {"vpalint/v1": fingerprint},
        "properties": properties,
    })
}

/// Builds a SARIF message. `](` is escaped, because `[text](target)` would become a link. Braces are
/// doubled, because `{0}` would stand for an argument.
fn message(text: &str) -> Value {
    let escaped = text
        .replace("](", "\\](")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": escaped})
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}

fn physical_location(location: &Location) -> Value {
    let uri = url::Url::from_file_path(Path::new(&location.repository_file)).map_or_else(
        |()| utf8_percent_encode(&location.repository_file, ESCAPED_IN_PATHS).to_string(),
        Into::into,
    );
    let Location {
        line,
        column,
        end_line,
        end_column,
        ..
    } = location;
    let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
    json!({"artifactLocation": {"uri": uri}, "region": region})
}
