//! Implements `--hook`: finds what a commit causes in the files that it does not touch.
//!
//! A hook is never given a deleted file, and a finding has no label in a line that was taken out.
//! So the whole repository is compared with its state before the commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arguments::Lint;
use super::job::Job;
use crate::check::TextOverrides;
use crate::config::{Config, Error};
use crate::deploy::is_read_by_source;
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
        let mut job = Job::new(std::slice::from_ref(&repository.root), None, &lint.options)?;
        for (settings, _) in &mut job.groups {
            // The real helm cannot read a revision.
            settings.config.helm = false;
            settings.config.drops_fixes = true;
        }
        job.compare_with_revision(&start)?;
        let (report, _) = job.check(&TextOverrides::new())?;
        for finding in &report.findings {
            let labels = std::iter::once(&finding.location)
                .chain(finding.related.iter().map(|related| &related.location));
            let mut files = labels.map(|location| &location.source);
            let file =
                files.find(|file| file.origin == Origin::Repository && Disk.has_file(&file.path));
            if let Some(file) = file {
                paths.insert(file.path.clone());
            }
        }
    }
    paths.retain(|path| !is_unrelated_program(path));
    Ok(paths.into_iter().collect())
}

/// Most scripts have nothing to do with a cluster, and a line about each would be noise in every
/// commit. Where one has changed a release all the same, the comparison has found that.
fn is_unrelated_program(path: &Path) -> bool {
    matches!(FileType::of(path), Some(FileType::Program(_)))
        && Disk
            .read_text(path)
            .is_ok_and(|text| !is_read_by_source(path, &text))
}
