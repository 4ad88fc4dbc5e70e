//! Implements `--hook`: finds what a commit causes in the files that it does not touch.
//!
//! A hook is never given a deleted file, and a finding has no label in a line that was taken out.
//! So the whole repository is checked, and its findings are compared with those before the commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arguments::Lint;
use super::job::Job;
use super::new_since::EarlierCheck;
use super::subtraction::Subtraction;
use super::threads;
use crate::check::{Checker, TextOverrides};
use crate::config::{Config, Error, Input};
use crate::deploy::is_read_by_source;
use crate::finding::{Finding, Report};
use crate::source::{Disk, FileSystem, FileType, GitRepository, Origin};

/// pre-commit sets this variable when it checks a range of commits, as it does before a push.
const RANGE_START: &str = "PRE_COMMIT_FROM_REF";

/// Lists the paths to check: the given ones, and the files that have a new finding.
pub fn paths(lint: &Lint) -> Result<Vec<PathBuf>, Error> {
    let base = Config::default().base()?;
    let failed = |why: String| Error::about("--hook", why);
    let repository = GitRepository::around(&base).map_err(failed)?;
    let start = lint
        .new_since
        .clone()
        .or_else(|| std::env::var(RANGE_START).ok())
        .unwrap_or("HEAD".into());
    let mut paths: BTreeSet<PathBuf> = lint
        .paths
        .iter()
        .map(|path| Disk.locate(&base, path))
        .collect();
    // The first commit has nothing to be compared with, and all its files are among the paths.
    if let Some(commit) = repository.commit(&start)
        && (!paths.is_empty()
            || !repository
                .deleted_since(&commit)
                .map_err(failed)?
                .is_empty())
    {
        let others = files_with_new_findings(lint, &repository.root, &start, &paths)?;
        paths.extend(others);
    }
    paths.retain(|path| !is_unrelated_program(path));
    Ok(paths.into_iter().collect())
}

/// Lists the files that have a finding which the revision lacks, and which naming the staged files
/// would not show. The revision is read only if some file has such a finding today, and is checked
/// only in those files.
fn files_with_new_findings(
    lint: &Lint,
    root: &Path,
    revision: &str,
    staged: &BTreeSet<PathBuf>,
) -> Result<BTreeSet<PathBuf>, Error> {
    let mut groups = Job::new(&[root.into()], None, &lint.options)?.groups;
    for (settings, _) in &mut groups {
        settings.fail_on = lint.fail_on.or(settings.fail_on);
        settings.min_severity = lint.min_severity.or(settings.min_severity);
        // The real helm cannot read a revision.
        settings.config.helm = false;
        settings.config.drops_fixes = true;
    }
    let subtraction = Subtraction::prepare(&mut groups)?;
    let [(settings, inputs)] = &mut groups[..] else {
        return Ok(BTreeSet::new());
    };
    let least = settings.least_shown().min(settings.least_failing());
    let other_files = |report: &Report| -> BTreeSet<PathBuf> {
        let counted = report
            .findings
            .iter()
            .filter(|found| found.severity >= least);
        counted
            .filter(|finding| !files_of(finding).any(|file| staged.contains(file)))
            .filter_map(|finding| files_of(finding).next().map(PathBuf::from))
            .collect()
    };
    let texts = TextOverrides::new();
    let checker = Checker::load(&settings.config, inputs, &texts, &threads::note_input)?;
    let mut report = checker.report();
    // Freeing every tree would take a tenth of the run.
    std::mem::forget(checker);
    let mut past_baseline = report.clone();
    subtraction.apply(&mut past_baseline, &[]);
    let suspects = other_files(&past_baseline);
    if suspects.is_empty() {
        return Ok(suspects);
    }
    // A file of an inner project would be checked with less context than it had today.
    let is_in_root_project = |file: &PathBuf| Disk.project_root(file) == Some(root);
    if suspects.iter().all(is_in_root_project) {
        *inputs = suspects.iter().cloned().map(Input::Path).collect();
    }
    let base = settings.config.base()?;
    let before = EarlierCheck::check(revision, &base, &groups)?;
    subtraction.apply(&mut report, &[&before.earlier]);
    Ok(&other_files(&report) & &suspects)
}

/// Gives the files of the repository in which a finding has a label.
fn files_of(finding: &Finding) -> impl Iterator<Item = &Path> {
    let related = finding.related.iter().map(|related| &related.location);
    std::iter::once(&finding.location)
        .chain(related)
        .map(|location| &location.source)
        .filter(|file| file.origin == Origin::Repository && Disk.has_file(&file.path))
        .map(|file| file.path.as_path())
}

/// Most scripts have nothing to do with a cluster, and a line about each would be noise in every
/// commit. Where one has changed a release all the same, the comparison has found that.
fn is_unrelated_program(path: &Path) -> bool {
    matches!(FileType::of(path), Some(FileType::Program(_)))
        && Disk
            .read_text(path)
            .is_ok_and(|text| !is_read_by_source(path, &text))
}
