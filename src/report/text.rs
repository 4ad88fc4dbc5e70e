//! Writes one line for each finding.

use std::io::{self, Write};

use super::View;
use super::view::message_with_help;
use super::visible::visible_at_line_start;
use crate::finding::{Finding, ResourceId, Status, Summary};

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    for finding in view.shown() {
        writeln!(out, "{}", line(finding))?;
    }
    if view.is_verbose {
        write_resource_lines(view, out)?;
    }
    if view.has_summary_line {
        writeln!(out, "{}", kubeconform_summary(view))?;
    }
    Ok(())
}

/// Lists the valid and the skipped resources as kubeconform does, with its order of words.
fn write_resource_lines(view: &View, out: &mut dyn Write) -> io::Result<()> {
    for resource in &view.report.resources {
        let file = &resource.file;
        let ResourceId { kind, name, .. } = &resource.id;
        let line = match resource.status {
            Status::Valid => format!("{file} - {kind} {name} is valid"),
            Status::Skipped if kind.is_empty() => format!("{file} - skipped"),
            Status::Skipped => format!("{file} - {name} {kind} skipped"),
            Status::Invalid | Status::Error => continue,
        };
        writeln!(out, "{}", visible_at_line_start(&line))?;
    }
    Ok(())
}

/// Writes a finding as `file:line:column: severity[rule]: message; help`.
pub fn line(finding: &Finding) -> String {
    let Finding {
        location,
        severity,
        rule,
        ..
    } = finding;
    visible_at_line_start(&format!(
        "{location}: {severity}[{rule}]: {}",
        message_with_help(finding)
    ))
}

/// Writes kubeconform's summary line. It must match word for word, since scripts read it.
fn kubeconform_summary(view: &View) -> String {
    let Summary {
        valid,
        invalid,
        errors,
        skipped,
        files,
        ..
    } = view.report.summary;
    let total = valid + invalid + errors + skipped;
    let plural = |count| if count > 1 { "s" } else { "" };
    let place = if view.is_stdin {
        "parsing stdin".into()
    } else {
        format!("in {files} file{}", plural(files))
    };
    let counts =
        format!("Valid: {valid}, Invalid: {invalid}, Errors: {errors}, Skipped: {skipped}");
    format!(
        "Summary: {total} resource{} found {place} - {counts}",
        plural(total)
    )
}
