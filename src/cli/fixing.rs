//! Implements `--fix`, which writes the fixes to the files, and `--diff`, which prints them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::job::Job;
use super::terminal::{print, say};
use crate::check::TextOverrides;
use crate::config::{Error, Input};
use crate::finding::Report;
use crate::fix::{self, FixPolicy, FixedFiles};
use crate::report::visible;
use crate::source::{Disk, FileSystem, paths};
use crate::suggest::counted;

const CONTEXT_LINES: usize = 3;
const BYTE_ORDER_MARK: &str = "\u{feff}";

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
    let mended = mend(job, &report, takes_unsafe)?;
    if mended.count == 0 {
        return Ok(without_declined(report, takes_unsafe));
    }
    let mut failures: Vec<(String, String)> = Vec::new();
    for (name, original, text) in mended.changes() {
        if let Err(error) = fix::save(original, text) {
            failures.push((name.into(), format!("not fixed: {error}")));
        }
    }
    if failures.is_empty() {
        say(&format!(
            "Fixed {} in {}.",
            counted(mended.count, "finding"),
            counted(mended.texts.len(), "file")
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
    let mended = mend(job, report, takes_unsafe)?;
    print(|out| {
        // A patch names the target of a symbolic link, and names it only once.
        let changes: BTreeMap<_, _> = mended
            .changes()
            .map(|(_, old, new)| (real_path(&old.path), (old, new)))
            .collect();
        for (path, (original, new)) in changes {
            let name = visible(&paths::display(&path, &job.base));
            let [from, to] = ["a", "b"].map(|side| {
                format!(
                    "{side}/{}{}",
                    name.trim_start_matches('/'),
                    if name.contains(' ') { "\t" } else { "" }
                )
            });
            let has_byte_order_mark = Disk
                .read(&path)
                .is_ok_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
            let prefix = if has_byte_order_mark {
                BYTE_ORDER_MARK
            } else {
                ""
            };
            let [old, shown, new] =
                [&original.text, mended.shown(original), new].map(|text| [prefix, text].concat());
            let diff = unified_diff(&old, &shown, &new, [&from, &to]);
            // `patch` needs the exact text, but a terminal must not get raw control characters.
            if std::io::stdout().is_terminal() {
                for line in diff.lines() {
                    writeln!(out, "{}", visible(line))?;
                }
            } else {
                out.write_all(diff.as_bytes())?;
            }
        }
        Ok(())
    })?;
    say(&format!(
        "Would fix {} in {}.",
        counted(mended.count, "finding"),
        counted(mended.texts.len(), "file")
    ));
    Ok(())
}

/// Writes the diff of one file. `shown` is `old` with the values of its Secrets masked. A patch
/// cannot mask a line, so it gets fewer lines of context where they would hold such a value.
fn unified_diff(old: &str, shown: &str, new: &str, [from, to]: [&str; 2]) -> String {
    // The lines are split here because `patch` ends a line only at a line feed. The diff library
    // would end one at a lone carriage return too.
    let [old, shown, new] =
        [old, shown, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::from_slices(&old, &new);
    let shows_no_secret = |radius: &usize| {
        let mut lines = diff
            .grouped_ops(*radius)
            .into_iter()
            .flatten()
            .flat_map(|operation| operation.old_range());
        lines.all(|line| shown.get(line).is_none_or(|shown| *shown == old[line]))
    };
    let Some(radius) = (0..=CONTEXT_LINES).rev().find(shows_no_secret) else {
        say(&format!(
            "The changes to {} are left out, as they share a line with a Secret's value.",
            to.trim_end()
        ));
        return String::new();
    };
    let mut out = format!("--- {from}\n+++ {to}\n");
    for hunk in diff.unified_diff().context_radius(radius).iter_hunks() {
        out += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let ending = if change.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            out += &format!("{}{}{ending}", change.tag(), change.value());
        }
    }
    out
}

fn real_path(path: &Path) -> PathBuf {
    Disk.real_path(path).unwrap_or_else(|| path.into())
}

/// Works out the fixed texts. Only files within the given paths are edited, wherever a link or a
/// kustomization leads.
fn mend(job: &Job, report: &Report, takes_unsafe: bool) -> Result<FixedFiles, Error> {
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
    let may_edit = |path: &Path| {
        real_path(path)
            .ancestors()
            .any(|ancestor| given.contains(ancestor))
    };
    fix::mend(
        report,
        &FixPolicy {
            takes_unsafe,
            may_edit: &may_edit,
        },
        |texts| Ok(job.check(texts)?.0),
    )
}
