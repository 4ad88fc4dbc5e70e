//! Findings with their source, as a compiler shows them.

use std::io;

use codespan_reporting::diagnostic::{self, Diagnostic, Label, LabelStyle};
use codespan_reporting::files::Error;
use codespan_reporting::term::{self, termcolor::WriteColor};

use super::excerpt::Excerpts;
use super::{View, summary, visible};
use crate::finding::{Finding, Severity};

const MOST_ROOTS: usize = 5;

pub fn write(view: &View, mut out: &mut dyn WriteColor) -> io::Result<()> {
    let config = term::Config::default();
    for finding in view.shown() {
        let mut excerpts = Excerpts::default();
        let diagnostic = diagnostic(finding, &mut excerpts);
        term::emit_to_write_style(&mut out, &config, &excerpts, &diagnostic).map_err(
            |error| match error {
                Error::Io(error) => error,
                other => io::Error::other(other),
            },
        )?;
    }
    writeln!(out, "{}", summary(view))
}

fn diagnostic(finding: &Finding, excerpts: &mut Excerpts) -> Diagnostic<usize> {
    let primary = (LabelStyle::Primary, &finding.location, &finding.label);
    let related = finding.related.iter().map(|it| (LabelStyle::Secondary, &it.location, &it.message));
    let labels = std::iter::once(primary).chain(related).map(|(style, location, message)| {
        let (id, range) = excerpts.add(location);
        Label::new(style, id, range).with_message(visible(message))
    });
    let notes = [
        finding.rejected_by.map(|refuser| format!("note: {refuser} refuses this")),
        roots(finding),
        (!finding.help.is_empty()).then(|| format!("help: {}", finding.help)),
    ];
    let severity = match finding.severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Info => diagnostic::Severity::Note,
    };
    Diagnostic::new(severity)
        .with_code(finding.rule)
        .with_message(visible(&finding.message))
        .with_labels(labels.collect())
        .with_notes(notes.iter().flatten().map(|note| visible(note)).collect())
}

/// Nothing where the only root is the file's own directory, or its chart with the default values.
fn roots(finding: &Finding) -> Option<String> {
    let directory = finding.location.file.rsplit_once('/').map_or(".", |(directory, _)| directory);
    match finding.roots.as_slice() {
        [] => None,
        [only]
            if only == directory
                || directory.strip_prefix(only).is_some_and(|it| it.starts_with("/templates")) =>
        {
            None
        }
        all if all.len() <= MOST_ROOTS => Some(format!("note: holds in {}", all.join(", "))),
        all => Some(format!(
            "note: holds in {} and {} more",
            all[..MOST_ROOTS].join(", "),
            all.len() - MOST_ROOTS
        )),
    }
}
