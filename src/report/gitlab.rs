//! Writes the findings as a GitLab code quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::fingerprint::fingerprinted;
use super::view::message_with_help;
use super::{View, write_json};
use crate::finding::Severity;

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let issues = fingerprinted(view).map(|(finding, fingerprint)| {
        let severity = match finding.severity {
            Severity::Error if finding.rejected => "critical",
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Info => "info",
        };
        let location = &finding.location;
        json!({
            "check_name": finding.rule,
            "description": message_with_help(finding),
            "fingerprint": fingerprint,
            "severity": severity,
            "location": {"path": location.repository_file, "lines": {"begin": location.line, "end": location.end_line}},
        })
    });
    write_json(&issues.collect::<Value>(), out)
}
