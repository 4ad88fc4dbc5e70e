//! `--new-since`: checks a git revision with today's settings, and takes its findings out of today's report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Checker, Texts, merge_reports};
use crate::config::{Baseline, Config, Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Report, Severity, Status};
use crate::query::{Snapshot, has_worsened, keep_findings, pair_findings};
use crate::source::{Disk, FileSystem, Revision, is_input, paths};

pub struct Earlier {
    revision: Arc<Revision>,
    report: Report,
    /// For each finding, whether it is of the given paths. The others are of files that may have moved there.
    is_given: Vec<bool>,
    roots: BTreeSet<String>,
    /// They apply after the comparison, since what they hide is not mended.
    baselines: Vec<Baseline>,
    lists_all: bool,
    /// The summary counts only what a run without the option would show.
    least_shown: Severity,
}

impl Earlier {
    /// Changes the settings so that today's report can be compared.
    pub fn check(
        name: &str,
        base: &Path,
        groups: &mut [(Settings, Vec<Input>)],
    ) -> Result<Earlier, Error> {
        let failed = |why: String| Error::about(format!("--new-since {name}"), why);
        let given = groups
            .iter()
            .map(|(settings, inputs)| given_paths(&settings.config, inputs, base));
        let given: Vec<Vec<PathBuf>> = given.collect::<Result<_, _>>().map_err(failed)?;
        let mut revision = open(name, base, &given).map_err(failed)?;
        let lists_all = groups
            .iter()
            .any(|(it, _)| it.config.verbose || it.config.list_all_resources);
        let least_shown = groups
            .iter()
            .map(|(it, _)| it.least_shown())
            .fold(Severity::Error, Ord::min);
        let mut baselines = Vec::new();
        for (settings, _) in groups.iter_mut() {
            settings.config.list_all_resources = true;
            baselines.extend(
                settings
                    .baseline
                    .take()
                    .as_deref()
                    .map(Baseline::read)
                    .transpose()?,
            );
            cluster_files(&settings.config)
                .for_each(|it| revision.borrow_from_disk(&Disk.locate(base, it)));
        }
        let (deleted, revision) = (deleted_outside(&given, &revision), Arc::new(revision));
        let check = |config: &Config, paths: Vec<PathBuf>| {
            let inputs: Vec<Input> = paths
                .into_iter()
                .filter(|it| revision.exists(it))
                .map(Input::Path)
                .collect();
            let config = without_added_files(config, &revision, base);
            let checker = Checker::load_from(revision.clone(), &config, &inputs, &Texts::new());
            let checked = checker.map(|it| (it.report(), it.roots().collect::<Vec<_>>()));
            // A file that the clone lacks is the likelier cause of any other error.
            revision
                .verify_reads()
                .and(checked.map_err(|error| error.0))
                .map_err(failed)
        };
        let checked = groups
            .iter()
            .zip(given)
            .map(|((settings, _), paths)| check(&settings.config, paths));
        let (mut reports, roots): (Vec<Report>, Vec<_>) = checked.collect::<Result<_, _>>()?;
        let identity = |it: &Finding| (it.rule, it.location.to_string());
        let in_given: BTreeSet<_> = reports
            .iter()
            .flat_map(|it| &it.findings)
            .map(identity)
            .collect();
        if let Some((settings, _)) = groups.first().filter(|_| !deleted.is_empty()) {
            reports.push(check(&settings.config, deleted)?.0);
        }
        let report = merge_reports(reports, true);
        let is_given = report
            .findings
            .iter()
            .map(|it| in_given.contains(&identity(it)))
            .collect();
        let roots = roots.into_iter().flatten().collect();
        Ok(Earlier {
            revision,
            report,
            is_given,
            roots,
            baselines,
            lists_all,
            least_shown,
        })
    }

    /// Leaves only what is new, and counts the rest in the summary.
    pub fn subtract_from(&self, report: &mut Report) {
        let earlier = &self.report.findings;
        let pairs = pair_findings(
            &Snapshot {
                report: &self.report,
                files: &*self.revision,
            },
            &Snapshot {
                report,
                files: &Disk,
            },
        );
        let mut is_mended = self.is_given.clone();
        pairs
            .iter()
            .flatten()
            .for_each(|&index| is_mended[index] = false);
        let is_new = |(finding, pair): (&Finding, &Option<usize>)| {
            pair.is_none_or(|index| has_worsened(&earlier[index], finding, &self.roots))
        };
        let mut is_kept: Vec<bool> = report.findings.iter().zip(&pairs).map(is_new).collect();
        let is_shown = |finding: &Finding| finding.severity >= self.least_shown;
        let (mut old, mut baselines) = (0, self.baselines.clone());
        // Old findings use up the baseline's entries first.
        let mut order: Vec<usize> = (0..is_kept.len()).collect();
        order.sort_by_key(|&index| is_kept[index]);
        for index in order {
            let is_baselined = baselines
                .iter_mut()
                .any(|it| it.take(&report.findings[index]));
            report.summary.baselined += usize::from(is_baselined);
            old +=
                usize::from(!is_baselined && !is_kept[index] && is_shown(&report.findings[index]));
            is_kept[index] &= !is_baselined;
        }
        keep_findings(report, &is_kept);
        report
            .resources
            .retain(|resource| self.lists_all || resource.status > Status::Valid);
        report.summary.old = Some(old);
        report.summary.mended = Some(
            earlier
                .iter()
                .zip(is_mended)
                .filter(|(it, is_mended)| *is_mended && is_shown(it))
                .count(),
        );
    }
}

fn given_paths(config: &Config, inputs: &[Input], base: &Path) -> Result<Vec<PathBuf>, String> {
    let is_stream = |path: &PathBuf| path == Path::new("-") || paths::is_descriptor(path);
    if let Some(stream) = config
        .crds
        .iter()
        .chain(&config.helm_values)
        .find(|it| is_stream(it))
    {
        return Err(format!(
            "`{}` can be read only once, and there are two checks; name a file",
            stream.display()
        ));
    }
    let path_of = |input: &Input| match input {
        Input::Path(path) | Input::Buffer { path, .. } if !is_stream(path) => {
            Ok(Disk.locate(base, path))
        }
        _ => Err("standard input has no history; name a path, such as `.`".to_string()),
    };
    inputs.iter().map(path_of).collect()
}

fn open(name: &str, base: &Path, given: &[Vec<PathBuf>]) -> Result<Revision, String> {
    let mut given = given.iter().flatten();
    let outermost = given.clone().min_by_key(|it| it.components().count());
    let directory = outermost.and_then(|it| it.ancestors().find(|it| Disk.has_directory(it)));
    let revision = Revision::open(directory.unwrap_or(base), name)?;
    match given.find(|it| !it.starts_with(revision.root())) {
        Some(outside) => Err(format!(
            "`{}` lies outside the repository at `{}`; check it in a run of its own",
            paths::display(outside, base),
            revision.root().display()
        )),
        None => Ok(revision),
    }
}

/// The files that say what the cluster accepts, or stand in for remote charts. The change may have added them.
fn cluster_files(config: &Config) -> impl Iterator<Item = &Path> {
    let schemas = config
        .schema_locations
        .iter()
        .filter(|it| *it != "default")
        .map(|location| {
            let path = Path::new(location.strip_prefix("file://").unwrap_or(location));
            path.ancestors()
                .find(|it| !it.to_string_lossy().contains("{{"))
                .unwrap_or(path)
        });
    config
        .crds
        .iter()
        .chain(&config.chart_directories)
        .map(PathBuf::as_path)
        .chain(schemas)
}

/// A chart or a values file that the change added is no part of the earlier releases.
fn without_added_files(config: &Config, revision: &Revision, base: &Path) -> Config {
    let (mut config, existed) = (config.clone(), |path: &PathBuf| {
        revision.exists(&Disk.locate(base, path))
    });
    config.helm_values.retain(existed);
    config.releases.retain(|release| existed(&release.chart));
    config
        .releases
        .iter_mut()
        .for_each(|release| release.values.retain(existed));
    config
}

/// A given file, or a given directory that is new, may hold what one of these files held.
fn deleted_outside(given: &[Vec<PathBuf>], revision: &Revision) -> Vec<PathBuf> {
    let given: BTreeSet<&Path> = given.iter().flatten().map(PathBuf::as_path).collect();
    if given.contains(revision.root()) {
        return Vec::new();
    }
    let is_outside = |file: &&Path| !file.ancestors().any(|it| given.contains(it));
    let candidates = revision
        .files()
        .filter(|it| it.file_name().is_some_and(is_input))
        .filter(is_outside);
    candidates
        .filter(|it| !Disk.exists(it))
        .map(Into::into)
        .collect()
}
