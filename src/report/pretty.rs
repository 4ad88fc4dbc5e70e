//! Writes the findings with excerpts of their source, as a compiler does.

use std::io;

use codespan_reporting::diagnostic::{self, Diagnostic, Label, LabelStyle};
use codespan_reporting::files::Error;
use codespan_reporting::term::{self, termcolor::WriteColor};

use super::causes::{self, SharedCause};
use super::excerpt::Excerpts;
use super::summary::gap_lines;
use super::view::{MOST_NAMES, clusters_phrase};
use super::{View, summary, visible};
use crate::finding::{Finding, Severity};
use crate::suggest::first_names;

pub fn write(view: &View, mut out: &mut dyn WriteColor) -> io::Result<()> {
    let config = term::Config::default();
    for (cause, findings) in causes::grouped(view.shown()) {
        let mut excerpts = Excerpts::default();
        let mut diagnostic = diagnostic(findings[0], &mut excerpts);
        if let Some(cause) = cause
            && findings.len() > 1
        {
            diagnostic
                .notes
                .extend(same_cause_notes(cause, &findings[0].help, &findings[1..]));
        }
        term::emit_to_write_style(&mut out, &config, &excerpts, &diagnostic).map_err(|error| {
            match error {
                Error::Io(error) => error,
                other => io::Error::other(other),
            }
        })?;
    }
    for line in gap_lines(view.report) {
        let place = format!("{}:{}", line.first.location.file, line.first.location.line);
        writeln!(out, "not checked: {}", visible(&line.text(&place)))?;
    }
    writeln!(out, "{}", summary(view))
}

fn diagnostic(finding: &Finding, excerpts: &mut Excerpts) -> Diagnostic<usize> {
    // The message of a `not-checked` finding starts with its label, so the label is not repeated.
    let label = if finding.is_not_checked() {
        ""
    } else {
        &finding.label
    };
    let primary = (LabelStyle::Primary, &finding.location, label);
    let related = finding.related.iter().map(|related| {
        (
            LabelStyle::Secondary,
            &related.location,
            related.message.as_str(),
        )
    });
    let labels = std::iter::once(primary)
        .chain(related)
        .map(|(style, location, message)| {
            let (id, range) = excerpts.add(location);
            Label::new(style, id, range).with_message(visible(message))
        });
    let notes = [
        finding
            .rejected_by
            .map(|refuser| format!("note: {refuser} refuses this")),
        roots_note(finding),
        clusters_phrase(finding).map(|clusters| format!("note: {clusters}")),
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

/// Writes two notes: where the other findings with the same cause are, and what settles them all.
fn same_cause_notes(cause: SharedCause, help: &str, findings: &[&Finding]) -> [String; 2] {
    let place = |finding: &&Finding| {
        let object = finding
            .resource
            .as_ref()
            .map_or(String::new(), |id| format!(" ({} {})", id.kind, id.name));
        // If all findings point at the same text, their second labels tell them apart.
        let is_shared = cause
            == SharedCause::Text(
                &finding.location.file,
                finding.location.line,
                finding.location.column,
            );
        let location = finding
            .related
            .first()
            .filter(|_| is_shared)
            .map_or(&finding.location, |related| &related.location);
        visible(&format!("  {location}{object}"))
    };
    let places: Vec<String> = findings.iter().map(place).collect();
    let remedy = match cause {
        SharedCause::Setting(remedy) if remedy == help => "do that once".into(),
        SharedCause::Setting(remedy) => remedy.into(),
        SharedCause::Text(file, line, column) => {
            format!("change {file}:{line}:{column}, which they share")
        }
    };
    [
        format!(
            "note: {} more with the same cause:\n{}",
            findings.len(),
            places.join("\n")
        ),
        visible(&format!(
            "help: to settle all {}, {remedy}",
            findings.len() + 1
        )),
    ]
}

/// Writes the note that lists the roots in which a finding holds. Gives `None` if the only root is
/// the file's own directory, or the file's chart with its default values.
fn roots_note(finding: &Finding) -> Option<String> {
    let directory = finding
        .location
        .file
        .rsplit_once('/')
        .map_or(".", |(directory, _)| directory);
    match finding.roots.as_slice() {
        [] => None,
        [only]
            if only == directory
                || directory
                    .strip_prefix(only)
                    .is_some_and(|rest| rest.starts_with("/templates")) =>
        {
            None
        }
        all => Some(format!("note: holds in {}", first_names(all, MOST_NAMES))),
    }
}
