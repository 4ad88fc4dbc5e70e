//! Writes a report in each of the output formats. Every format has its own file.

mod causes;
pub mod changes;
mod csv;
mod excerpt;
mod fingerprint;
mod github;
mod gitlab;
pub mod inventory;
mod json;
mod junit;
mod markdown;
mod markdown_table;
mod missing_schemas;
mod outcome;
mod pretty;
pub mod reference;
mod rendered;
pub mod rightsize;
mod sarif;
mod summary;
mod table;
mod tap;
mod text;
mod view;
mod visible;

use std::io;

use codespan_reporting::term::termcolor::WriteColor;
pub use markdown::code;
pub use rendered::write_rendered;
pub use summary::{closing_note, summary};
pub use text::line;
pub use view::{View, write_json};
pub use visible::visible;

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
    /// A pull request comment or a job summary
    Markdown,
}

impl View<'_> {
    pub fn write(&self, format: Format, out: &mut dyn WriteColor) -> io::Result<()> {
        // These formats have a test for each resource, which must name its own place.
        if matches!(format, Format::Junit | Format::Tap) {
            return self.write_findings(format, out);
        }
        let report = &missing_schemas::one_for_each_kind(self.report);
        View { report, ..*self }.write_findings(format, out)
    }

    fn write_findings(&self, format: Format, out: &mut dyn WriteColor) -> io::Result<()> {
        match format {
            Format::Pretty => pretty::write(self, out),
            Format::Text => text::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Tap => tap::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
            Format::Markdown => markdown::write(self, out),
        }
    }
}
