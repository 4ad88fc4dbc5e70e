//! Findings to text, one file for each format.

mod excerpt;
mod fingerprint;
mod github;
mod gitlab;
pub mod inventory;
mod json;
mod junit;
mod outcome;
mod pretty;
pub mod reference;
mod sarif;
mod summary;
mod tap;
mod text;
mod visible;

use std::io;

use codespan_reporting::term::termcolor::WriteColor;
pub use summary::{no_autoscaler_note, summary};
pub use text::line;
pub use visible::visible;

use crate::finding::{Finding, Report, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Source excerpts
    Pretty,
    /// One line for each finding
    Text,
    /// A superset of kubeconform's report
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML
    Junit,
    /// The Test Anything Protocol
    Tap,
    /// GitHub Actions annotations
    Github,
    /// A GitLab code quality report
    Gitlab,
}

/// A report, and how much of it to show.
pub struct View<'a> {
    pub report: &'a Report,
    pub min_severity: Severity,
    pub fail_on: Severity,
    pub is_verbose: bool,
    /// `text` ends with kubeconform's summary line.
    pub has_summary_line: bool,
    pub is_stdin: bool,
}

impl<'a> View<'a> {
    pub fn write(&self, format: Format, out: &mut dyn WriteColor) -> io::Result<()> {
        match format {
            Format::Pretty => pretty::write(self, out),
            Format::Text => text::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Tap => tap::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
        }
    }

    pub fn fails(&self) -> bool {
        self.report.findings.iter().any(|finding| finding.severity >= self.fail_on)
    }

    fn shown(&self) -> impl Iterator<Item = &'a Finding> + Clone {
        self.report.findings.iter().filter(|finding| finding.severity >= self.min_severity)
    }

    fn hidden(&self) -> usize {
        self.report.findings.len() - self.shown().count()
    }
}

/// `message; help`
fn advised(finding: &Finding) -> String {
    if finding.help.is_empty() {
        finding.message.clone()
    } else {
        format!("{}; {}", finding.message, finding.help)
    }
}

pub fn write_json(value: &impl serde::Serialize, out: &mut dyn io::Write) -> io::Result<()> {
    writeln!(out, "{}", visible::escaped_json(&serde_json::to_string_pretty(value)?))
}
