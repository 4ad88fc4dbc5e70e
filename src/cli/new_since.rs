//! Implements `--new-since`: checks a git revision with today's settings, so that its findings
//! can be taken out of today's report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::subtraction::{EarlierReport, require_files};
use crate::check::{Checker, TextOverrides, merge_reports};
use crate::config::{Config, Error, Input, has_placeholder};
use crate::config_file::Settings;
use crate::finding::{Finding, Report};
use crate::source::{Disk, FileSystem, Revision, is_input, paths};

/// The result of checking the earlier revision.
pub struct EarlierCheck {
    revision: Arc<Revision>,
    pub earlier: EarlierReport,
}

impl EarlierCheck {
    /// Checks the revision `name` with the settings of `groups`, which must be prepared for a
    /// subtraction.
    pub fn check(
        name: &str,
        base: &Path,
        groups: &[(Settings, Vec<Input>)],
    ) -> Result<EarlierCheck, Error> {
        let (revision, given) = open_for(name, base, groups)?;
        let deleted = deleted_outside(&given, &revision);
        let revision = Arc::new(revision);
        let check = |config: &Config, paths: Vec<PathBuf>| {
            let checker = load_at(&revision, config, paths, base);
            let checked =
                checker.map(|checker| (checker.report(), checker.roots().collect::<Vec<_>>()));
            // A file that the clone lacks is the likelier cause of any other error, so it is
            // reported first.
            revision
                .verify_reads()
                .and(checked.map_err(|error| error.0))
                .map_err(|why| Error::about(format!("--new-since {name}"), why))
        };
        let checked = groups
            .iter()
            .zip(given)
            .map(|((settings, _), paths)| check(&settings.config, paths));
        let (mut reports, roots): (Vec<Report>, Vec<_>) = checked.collect::<Result<_, _>>()?;
        let identity = |finding: &Finding| (finding.rule, finding.location.to_string());
        let in_given: BTreeSet<_> = reports
            .iter()
            .flat_map(|report| &report.findings)
            .map(identity)
            .collect();
        if !deleted.is_empty()
            && let Some((settings, _)) = groups.first()
        {
            reports.push(check(&settings.config, deleted)?.0);
        }
        let report = merge_reports(reports, true);
        // The other findings are in deleted files, whose content may have moved into the given
        // paths.
        let may_be_mended = report
            .findings
            .iter()
            .map(|finding| in_given.contains(&identity(finding)))
            .collect();
        let earlier = EarlierReport {
            report,
            files: revision.clone(),
            may_be_mended,
            roots: roots.into_iter().flatten().collect(),
        };
        Ok(EarlierCheck { revision, earlier })
    }

    /// Adds a note to today's report if the revision could be checked less fully.
    pub fn explain(&self, report: &mut Report) {
        if count_unfetched(&self.earlier.report) > count_unfetched(report) {
            let name = self.revision.name();
            report.passed_over.push(format!(
                "{name} refers to something that is not in the cache, so old findings may count as new; \
                 run `vpalint fetch --new-since {name}`"
            ));
        }
    }
}

fn given_paths(config: &Config, inputs: &[Input], base: &Path) -> Result<Vec<PathBuf>, String> {
    require_files(config)?;
    let path_of = |input: &Input| match input {
        Input::Path(path) | Input::Buffer { path, .. } if !paths::is_stream(path) => {
            Ok(Disk.locate(base, path))
        }
        _ => Err("standard input has no history; name a path, such as `.`".to_string()),
    };
    inputs.iter().map(path_of).collect()
}

/// Opens the revision in the repository that holds the given paths. All of them must lie in that
/// one repository.
fn open(name: &str, base: &Path, given: &[Vec<PathBuf>]) -> Result<Revision, String> {
    let mut given = given.iter().flatten();
    let outermost = given.clone().min_by_key(|path| path.components().count());
    let directory = outermost.and_then(|path| {
        path.ancestors()
            .find(|ancestor| Disk.has_directory(ancestor))
    });
    let revision = Revision::open(directory.unwrap_or(base), name)?;
    match given.find(|path| !path.starts_with(revision.root())) {
        Some(outside) => Err(format!(
            "`{}` lies outside the repository at `{}`; check it in a run of its own",
            paths::display(outside, base),
            revision.root().display()
        )),
        None => Ok(revision),
    }
}

/// Lists the files that say what the cluster accepts, or that stand in for remote charts. The
/// change may have added them, so the earlier check borrows them from the disk.
fn cluster_files(config: &Config) -> impl Iterator<Item = &Path> {
    let schemas = config
        .schema_locations
        .iter()
        .filter(|location| *location != "default")
        .map(|location| {
            let path = Path::new(location.strip_prefix("file://").unwrap_or(location));
            path.ancestors()
                .find(|ancestor| !ancestor.to_string_lossy().contains("{{"))
                .unwrap_or(path)
        });
    config
        .crds
        .iter()
        .chain(&config.policies)
        .chain(&config.chart_directories)
        .map(PathBuf::as_path)
        .chain(schemas)
}

/// Removes the charts and values files that the change added, since they are no part of the earlier
/// releases.
fn without_added_files(config: &Config, revision: &Revision, base: &Path) -> Config {
    let mut config = config.clone();
    let existed =
        |path: &PathBuf| has_placeholder(path) || revision.exists(&Disk.locate(base, path));
    config.helm_values.retain(existed);
    config
        .releases
        .retain(|release| release.is_remote() || existed(&release.chart));
    for release in &mut config.releases {
        release.values.retain(existed);
    }
    config
}

/// Lists the revision's input files that lie outside the given paths and have been deleted since. A
/// given file, or a given directory that is new, may hold what one of them held.
fn deleted_outside(given: &[Vec<PathBuf>], revision: &Revision) -> Vec<PathBuf> {
    let given: BTreeSet<&Path> = given.iter().flatten().map(PathBuf::as_path).collect();
    if given.contains(revision.root()) {
        return Vec::new();
    }
    let is_outside = |file: &&Path| !file.ancestors().any(|ancestor| given.contains(ancestor));
    let candidates = revision
        .files()
        .filter(|file| file.file_name().is_some_and(is_input))
        .filter(is_outside);
    candidates
        .filter(|file| !Disk.exists(file))
        .map(Into::into)
        .collect()
}

/// Opens the revision, and gives it with the given paths of each group.
fn open_for(
    name: &str,
    base: &Path,
    groups: &[(Settings, Vec<Input>)],
) -> Result<(Revision, Vec<Vec<PathBuf>>), Error> {
    let failed = |why: String| Error::about(format!("--new-since {name}"), why);
    let given = groups
        .iter()
        .map(|(settings, inputs)| given_paths(&settings.config, inputs, base));
    let given: Vec<Vec<PathBuf>> = given.collect::<Result<_, _>>().map_err(failed)?;
    let mut revision = open(name, base, &given).map_err(failed)?;
    for (settings, _) in groups {
        for path in cluster_files(&settings.config) {
            revision.borrow_from_disk(&Disk.locate(base, path));
        }
    }
    Ok((revision, given))
}

/// Loads the inputs as a revision has them, and gives what `read` makes of them.
pub fn read_revision<T>(
    name: &str,
    base: &Path,
    groups: &[(Settings, Vec<Input>)],
    read: impl FnOnce(&[Checker]) -> T,
) -> Result<T, Error> {
    let (revision, given) = open_for(name, base, groups)?;
    let revision = Arc::new(revision);
    let load = |((settings, _), paths): (&(Settings, _), _)| {
        load_at(&revision, &settings.config, paths, base)
    };
    let checkers: Result<Vec<Checker>, Error> = groups.iter().zip(given).map(load).collect();
    let result = checkers.map(|checkers| read(&checkers));
    revision
        .verify_reads()
        .map_err(|why| Error::about(format!("--new-since {name}"), why))?;
    result
}

/// Loads those of the paths that the revision has.
fn load_at(
    revision: &Arc<Revision>,
    config: &Config,
    paths: Vec<PathBuf>,
    base: &Path,
) -> Result<Checker, Error> {
    let inputs: Vec<Input> = paths
        .into_iter()
        .filter(|path| revision.exists(path))
        .map(Input::Path)
        .collect();
    let mut config = without_added_files(config, revision, base);
    config.drops_fixes = true;
    Checker::load_from(revision.clone(), &config, &inputs, &TextOverrides::new())
}

/// Counts the places that were not checked for want of a `vpalint fetch`.
fn count_unfetched(report: &Report) -> usize {
    let is_unfetched = |finding: &&Finding| finding.help.contains("`vpalint fetch`");
    report.not_checked.iter().filter(is_unfetched).count()
}
