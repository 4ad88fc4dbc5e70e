//! Writes the findings as GitHub Actions workflow commands, which GitHub shows as annotations.

use std::io::{self, Write};

use super::view::message_with_clusters;
use super::{View, visible};
use crate::finding::{Location, Severity};

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    for finding in view.shown() {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let Location {
            repository_file: file,
            line,
            column,
            end_line,
            end_column,
            ..
        } = &finding.location;
        // GitHub takes columns only within one line.
        let columns = if line == end_line {
            format!(",col={column},endColumn={end_column}")
        } else {
            String::new()
        };
        let place = format!(
            "file={},line={line},endLine={end_line}{columns}",
            escape_property(file)
        );
        // The job's log shows only the message, so the message names the place too.
        let mut lines = vec![format!(
            "{}: {}",
            finding.location,
            message_with_clusters(finding)
        )];
        lines.extend(
            finding
                .related
                .iter()
                .map(|related| format!("{}: {}", related.location, related.message)),
        );
        if !finding.help.is_empty() {
            lines.push(format!("help: {}", finding.help));
        }
        let message = lines
            .iter()
            .map(|line| escape_data(line))
            .collect::<Vec<_>>()
            .join("%0A");
        writeln!(
            out,
            "::{level} {place},title=vpalint ({})::{message}",
            finding.rule
        )?;
    }
    Ok(())
}

fn escape_data(text: &str) -> String {
    visible(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
