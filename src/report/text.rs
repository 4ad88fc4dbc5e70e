//! One line for each finding.

use std::io::{self, Write};

use super::View;
use super::summary::kubeconform_summary;
use super::view::advised;
use super::visible::visible_at_line_start;
use crate::finding::{Finding, ResourceId, Status};

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    for finding in view.shown() {
        writeln!(out, "{}", line(finding))?;
    }
    for resource in view.report.resources.iter().filter(|_| view.is_verbose) {
        let (file, ResourceId { kind, name, .. }) = (&resource.file, &resource.id);
        // kubeconform's lines, with its order of words.
        let line = match resource.status {
            Status::Valid => format!("{file} - {kind} {name} is valid"),
            Status::Skipped if kind.is_empty() => format!("{file} - skipped"),
            Status::Skipped => format!("{file} - {name} {kind} skipped"),
            Status::Invalid | Status::Error => continue,
        };
        writeln!(out, "{}", visible_at_line_start(&line))?;
    }
    if view.has_summary_line {
        writeln!(out, "{}", kubeconform_summary(view))?;
    }
    Ok(())
}

/// `file:line:column: severity[rule]: message; help`
pub fn line(finding: &Finding) -> String {
    let Finding {
        location,
        severity,
        rule,
        ..
    } = finding;
    visible_at_line_start(&format!(
        "{location}: {severity}[{rule}]: {}",
        advised(finding)
    ))
}
