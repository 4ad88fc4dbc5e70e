//! Writes the report in the Test Anything Protocol (TAP), in kubeconform's structure.

use std::io::{self, Write};

use super::outcome::{Outcome, outcomes};
use super::{View, visible};
use crate::finding::Status;

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let outcomes = outcomes(view);
    writeln!(out, "TAP version 13")?;
    for (number, outcome) in (1..).zip(&outcomes) {
        let Outcome {
            file,
            id,
            status,
            message,
            lines,
        } = outcome;
        let file = description(file);
        let title = match id.kind.as_str() {
            "" => file.clone(),
            kind => format!(
                "{file} ({})",
                description(&[&id.api_version, kind, &id.namespace, &id.name].join("/"))
            ),
        };
        match status {
            Status::Valid => writeln!(out, "ok {number} - {title}"),
            Status::Skipped => writeln!(out, "ok {number} - {title} # skip"),
            Status::Invalid => writeln!(out, "not ok {number} - {title}: {}", description(message)),
            Status::Error => writeln!(out, "not ok {number} - {file}: {}", description(message)),
        }?;
        for line in lines {
            writeln!(out, "# {line}")?;
        }
    }
    writeln!(out, "1..{}", outcomes.len())
}

/// Escapes text for the description of a test. A bare `#` would start a directive, and `# TODO`
/// turns a failure into a pass.
fn description(text: &str) -> String {
    visible(text).replace('\\', "\\\\").replace('#', "\\#")
}
