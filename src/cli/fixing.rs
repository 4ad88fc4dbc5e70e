//! `--fix` and `--diff`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::job::Job;
use super::{print, say};
use crate::check::Texts;
use crate::config::{Error, Input};
use crate::finding::Report;
use crate::fix::{self, Mended, Policy};
use crate::report::visible;
use crate::source::paths;
use crate::suggest::counted;

/// Gives the report on the files as they are afterwards.
pub fn apply(job: &Job, report: Report, takes_unsafe: bool) -> Result<Report, Error> {
    if job.inputs().any(|input| !matches!(input, Input::Path(_))) {
        return Err(Error(
            "--fix changes files, and cannot change standard input; name a path, such as `.`".into(),
        ));
    }
    let mended = mend(job, &report, takes_unsafe)?;
    if mended.count == 0 {
        return Ok(report);
    }
    let save = |(name, original, text): (&str, _, _)| {
        fix::save(original, text).err().map(|error| (name.into(), format!("not fixed: {error}")))
    };
    let failures: Vec<(String, String)> = mended.changes().filter_map(save).collect();
    if failures.is_empty() {
        say(&format!(
            "Fixed {} in {}.",
            counted(mended.count, "finding"),
            counted(mended.texts.len(), "file")
        ));
    }
    let (mut report, _) = job.check(&Texts::new())?;
    report.summary.errors += failures.len();
    report.failures.extend(failures);
    Ok(report)
}

pub fn print_diff(job: &Job, report: &Report, takes_unsafe: bool) -> Result<(), Error> {
    let mended = mend(job, report, takes_unsafe)?;
    print(|out| {
        for (name, original, text) in mended.changes() {
            let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", visible(name)));
            let diff = TextDiff::from_lines(original.text.as_str(), text)
                .unified_diff()
                .header(&old, &new)
                .to_string();
            // `patch` needs the exact text, and a terminal must not get it.
            match std::io::stdout().is_terminal() {
                true => diff.lines().try_for_each(|line| writeln!(out, "{}", visible(line)))?,
                false => out.write_all(diff.as_bytes())?,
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

/// Only within the given paths, wherever a link or a kustomization leads.
fn mend(job: &Job, report: &Report, takes_unsafe: bool) -> Result<Mended, Error> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let given = job.inputs().filter_map(|input| match input {
        Input::Path(path) | Input::Buffer { path, .. } => Some(real(&paths::resolve(&job.base, path))),
        Input::Stream { .. } => None,
    });
    let given: std::collections::BTreeSet<PathBuf> = given.collect();
    let may_edit = |path: &Path| real(path).ancestors().any(|it| given.contains(it));
    fix::mend(report, &Policy { takes_unsafe, may_edit: &may_edit }, |texts| Ok(job.check(texts)?.0))
}
