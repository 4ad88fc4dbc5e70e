//! Runs the default command, which checks the inputs and prints the report.

use super::arguments::Lint;
use super::fixing;
use super::job::Job;
use super::terminal::{Exit, print_in, report_failures, say};
use super::upgrade::Targets;
use crate::check::TextOverrides;
use crate::config::{Baseline, Error, Input};
use crate::config_file::Settings;
use crate::finding::{Report, Severity};
use crate::fix::write_atomically;
use crate::report::{self, Format, View};
use crate::source::{Disk, FileSystem};
use crate::suggest::counted;

pub fn run(lint: &Lint) -> Result<Exit, Error> {
    if lint.unsafe_fixes && !(lint.fix || lint.diff) {
        return Err(Error("--unsafe-fixes needs --fix or --diff".into()));
    }
    let paths = if lint.hook {
        super::hook::paths(lint)?
    } else {
        lint.paths.clone()
    };
    if lint.hook && paths.is_empty() {
        return Ok(Exit::Passed);
    }
    let mut job = Job::new(&paths, lint.stdin_filename.as_deref(), &lint.options)?;
    let needs_every_finding = job.groups.len() > 1
        || lint.fix
        || lint.diff
        || lint.exit_on_error
        || lint.write_baseline.is_some()
        || lint.new_since.is_some()
        || !lint.upgrade_to.is_empty();
    for (settings, _) in &mut job.groups {
        settings.fail_on = lint.fail_on.or(settings.fail_on);
        settings.min_severity = lint.min_severity.or(settings.min_severity);
        settings.config.verbose = lint.verbose;
        settings.config.applies_fixes = lint.fix || lint.diff;
        settings.config.list_all_resources = matches!(lint.output, Format::Junit | Format::Tap);
        settings.config.only_counts_info = !needs_every_finding
            && settings.least_shown().min(settings.least_failing()) > Severity::Info;
        if lint.write_baseline.is_some() {
            settings.baseline = None;
        }
    }
    if let Some(targets) = Targets::joined(&lint.upgrade_to) {
        job.compare_with_current_releases(targets)?;
        // What becomes deprecated is info, and is a part of the answer.
        for (settings, _) in &mut job.groups {
            settings.min_severity = lint.min_severity.or(Some(Severity::Info));
        }
    }
    if let Some(revision) = &lint.new_since {
        super::threads::start();
        job.compare_with_revision(revision)?;
    }
    let (mut report, checkers) = job.check(&TextOverrides::new())?;
    // Freeing every tree would take a tenth of the run.
    std::mem::forget(checkers);
    if let Some(path) = &lint.write_baseline {
        return write_baseline(&report, &Disk.locate(&job.base, path));
    }
    if lint.diff {
        fixing::print_diff(&job, &report, lint.unsafe_fixes)?;
    } else if lint.fix {
        report = fixing::apply(&job, report, lint.unsafe_fixes)?;
    }

    let strictest = |severity_of: fn(&Settings) -> Severity| {
        job.groups
            .iter()
            .map(|(settings, _)| severity_of(settings))
            .fold(Severity::Error, Ord::min)
    };
    let fail_on = strictest(Settings::least_failing);
    if lint.exit_on_error {
        end_at_first_failure(&mut report, fail_on);
    }
    let view = View {
        report: &report,
        min_severity: strictest(Settings::least_shown),
        fail_on,
        is_verbose: lint.verbose,
        has_summary_line: lint.summary,
        is_stdin: job
            .inputs()
            .all(|input| matches!(input, Input::Stream { .. })),
    };
    for note in report.notes.iter().chain(&report.passed_over) {
        say(note);
    }
    let trouble = report_failures(&report.failures);
    if !lint.diff {
        show(&view, lint)?;
    }
    Ok(trouble.unwrap_or(if view.fails() {
        Exit::Failed
    } else {
        Exit::Passed
    }))
}

/// Prints the report. Whatever the chosen format has no place for goes to standard error.
fn show(view: &View, lint: &Lint) -> Result<(), Error> {
    let says_summary = matches!(lint.output, Format::Text | Format::Github) && !lint.summary;
    if !matches!(lint.output, Format::Pretty | Format::Markdown)
        && !says_summary
        && let Some(note) = report::closing_note(view.report)
    {
        say(&note);
    }
    print_in(lint.color, |out| view.write(lint.output, out))?;
    if says_summary {
        say(&report::summary(view));
    }
    Ok(())
}

/// Drops the findings after the first one that fails the run. The summary still counts everything,
/// since all of it was checked.
fn end_at_first_failure(report: &mut Report, fail_on: Severity) {
    let Some(first) = report
        .findings
        .iter()
        .position(|finding| finding.severity >= fail_on)
    else {
        return;
    };
    report.findings.truncate(first + 1);
    report.resources.retain_mut(|resource| {
        let had_findings = !resource.findings.is_empty();
        resource.findings.retain(|&index| index <= first);
        !resource.findings.is_empty() || !had_findings
    });
}

fn write_baseline(report: &Report, path: &std::path::Path) -> Result<Exit, Error> {
    // A baseline with holes would fail the next run that can read everything.
    if let Some(trouble) = report_failures(&report.failures) {
        return Ok(trouble);
    }
    // If the user forgets the file name, the flag takes the first manifest of a glob. That manifest
    // must not be overwritten.
    let holds_other_text = Disk.has_file(path)
        && Disk.read_text(path).is_ok_and(|text| {
            !text.trim().is_empty()
                && !["\"version\"", "\"findings\""]
                    .iter()
                    .all(|key| text.contains(key))
        });
    if holds_other_text {
        return Err(Error::about(
            path.display(),
            "it is no baseline, so --write-baseline leaves it as it is",
        ));
    }
    let json = Baseline::of(path, &report.findings)
        .to_json()
        .map_err(std::io::Error::from);
    json.and_then(|json| write_atomically(path, json.as_bytes()))
        .map_err(|error| Error::about(path.display(), error))?;
    say(&format!(
        "Recorded {} in the baseline.",
        counted(report.findings.len(), "finding")
    ));
    Ok(Exit::Passed)
}
