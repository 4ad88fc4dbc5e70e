//! Implements `--fix`, which writes the fixes to the files, and `--diff`, which prints them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::given_paths::{is_within, real_path};
use super::job::Job;
use super::patch::{patch_of, write_patch};
use super::terminal::{print, say};
use crate::check::TextOverrides;
use crate::config::{Error, Input};
use crate::finding::Report;
use crate::fix::{self, FixPolicy, FixedFiles};
use crate::source::{Disk, FileSystem};
use crate::suggest::counted;

/// Writes the fixes, and gives the report on the files as they are afterwards.
pub fn apply(job: &Job, report: Report, takes_unsafe: bool) -> Result<Report, Error> {
    if job
        .inputs()
        .any(|input| matches!(input, Input::Buffer { .. }))
    {
        return Err(Error(
            "--fix cannot change standard input; --diff prints the changes".into(),
        ));
    }
    let fixed = fixed_files(job, &report, takes_unsafe)?;
    if fixed.count == 0 {
        return Ok(without_declined(report, takes_unsafe));
    }
    let mut failures: Vec<(String, String)> = Vec::new();
    for (name, original, text) in fixed.changes() {
        if let Err(error) = fix::save(original, text) {
            failures.push((name.into(), format!("not fixed: {error}")));
        }
    }
    if failures.is_empty() {
        say(&format!(
            "Fixed {} in {}.",
            counted(fixed.count, "finding"),
            counted(fixed.texts.len(), "file")
        ));
    }
    let (mut report, _) = job.check(&TextOverrides::new())?;
    report.summary.errors += failures.len();
    report.failures.extend(failures);
    Ok(without_declined(report, takes_unsafe))
}

/// Removes the fixes that were asked for but not applied, so that the summary does not offer them
/// again.
fn without_declined(mut report: Report, takes_unsafe: bool) -> Report {
    let mut declined = 0;
    for finding in &mut report.findings {
        if finding
            .fix
            .as_ref()
            .is_some_and(|fix| fix.safe || takes_unsafe)
        {
            finding.fix = None;
            declined += 1;
        }
    }
    if declined > 0 && report.failures.is_empty() {
        say(&format!(
            "Left {} whose fix lies outside the given paths.",
            counted(declined, "finding")
        ));
    }
    report
}

pub fn print_diff(job: &Job, report: &Report, takes_unsafe: bool) -> Result<(), Error> {
    let fixed = fixed_files(job, report, takes_unsafe)?;
    print(|out| write_patch(&patch_of(&fixed, &job.base), out))?;
    say(&format!(
        "Would fix {} in {}.",
        counted(fixed.count, "finding"),
        counted(fixed.texts.len(), "file")
    ));
    Ok(())
}

/// Works out the fixed texts. Only files within the given paths are edited, wherever a link or a
/// kustomization leads.
fn fixed_files(job: &Job, report: &Report, takes_unsafe: bool) -> Result<FixedFiles, Error> {
    if job
        .inputs()
        .any(|input| matches!(input, Input::Stream { .. }))
    {
        return Err(Error(
            "standard input is no file to fix; name a path, such as `.`".into(),
        ));
    }
    let given = job.inputs().filter_map(|input| match input {
        Input::Path(path) | Input::Buffer { path, .. } => {
            Some(real_path(&Disk.locate(&job.base, path)))
        }
        Input::Stream { .. } => None,
    });
    let given: BTreeSet<PathBuf> = given.collect();
    let may_edit = |path: &Path| is_within(&given, path);
    fix::fixed_files(
        report,
        &FixPolicy {
            takes_unsafe,
            may_edit: &may_edit,
        },
        |texts| Ok(job.check(texts)?.0),
    )
}
