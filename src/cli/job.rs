//! Describes what one call checks: its inputs, grouped by the config file that holds for them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::new_since::EarlierCheck;
use super::progress::with_progress;
use super::subtraction::Subtraction;
use super::terminal::say;
use super::threads;
use super::upgrade::{self, Targets, Upgrade};
use crate::check::{Checker, TextOverrides, merge_reports};
use crate::config::{Config, Error, Input};
use crate::config_file::{Options, Settings};
use crate::finding::Report;
use crate::source::{Disk, FileSystem, ProgressCallback, paths};

/// One invocation of vpalint.
pub struct Job {
    /// The working directory, which the paths in a report start from.
    pub base: PathBuf,
    /// The inputs under each config file, with the settings that this file and the flags give
    /// together.
    pub groups: Vec<(Settings, Vec<Input>)>,
    /// The check of the revision that `--new-since` names.
    revision: Option<EarlierCheck>,
    upgrade: Option<Upgrade>,
    /// This is set if only new findings are reported.
    subtraction: Option<Subtraction>,
}

impl Job {
    pub fn new(
        given: &[PathBuf],
        stdin_filename: Option<&Path>,
        options: &Options,
    ) -> Result<Job, Error> {
        let base = Config::default().base()?;
        let mut paths: Vec<&Path> = given
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| *path != Path::new("-"))
            .collect();
        let reads_stdin = paths.len() < given.len()
            || stdin_filename.is_some()
            || (given.is_empty() && Disk::is_stdin_piped());
        if given.is_empty() && !reads_stdin {
            paths.push(".".as_ref());
        }
        let mut inputs: Vec<Input> = paths
            .into_iter()
            .map(|path| Input::Path(path.into()))
            .collect();
        if reads_stdin {
            let bytes = Disk::read_given("-".as_ref())
                .map_err(|error| Error::about("standard input", error))?;
            inputs.push(match stdin_filename {
                Some(path) => Input::Buffer {
                    path: path.into(),
                    bytes,
                },
                None => Input::Stream {
                    name: "stdin".into(),
                    bytes,
                },
            });
        }
        let mut groups: BTreeMap<Option<PathBuf>, Vec<Input>> = BTreeMap::new();
        for input in inputs {
            let place = match &input {
                Input::Path(path) | Input::Buffer { path, .. } if !paths::is_descriptor(path) => {
                    Disk.locate(&base, path)
                }
                _ => base.clone(),
            };
            let config_path = options.config_path(&place, &base);
            if config_path.is_none() && !groups.contains_key(&None) {
                note_misnamed_config(&place, &base);
            }
            groups.entry(config_path).or_default().push(input);
        }
        let with_settings = |(path, inputs): (Option<PathBuf>, _)| {
            Ok((options.settings(path.as_deref(), &base)?, inputs))
        };
        let groups = groups
            .into_iter()
            .map(with_settings)
            .collect::<Result<_, Error>>()?;
        Ok(Job {
            groups,
            base,
            revision: None,
            upgrade: None,
            subtraction: None,
        })
    }

    /// Makes the job report only the findings that the git revision does not have.
    pub fn compare_with_revision(&mut self, name: &str) -> Result<(), Error> {
        self.prepare_subtraction()?;
        self.revision = Some(EarlierCheck::check(name, &self.base, &self.groups)?);
        Ok(())
    }

    /// Makes the job check under the target releases, and report only what is new under them. A
    /// revision that is compared with afterwards is checked under them too.
    pub fn compare_with_current_releases(&mut self, targets: Targets) -> Result<(), Error> {
        self.prepare_subtraction()?;
        for (settings, inputs) in &mut self.groups {
            upgrade::widen(&targets, &mut settings.config, inputs)?;
        }
        let checkers = if targets.may_be_installed() {
            self.load(&TextOverrides::new())?
        } else {
            Vec::new()
        };
        self.upgrade = Some(Upgrade::plan(targets, &mut self.groups, &checkers));
        Ok(())
    }

    fn prepare_subtraction(&mut self) -> Result<(), Error> {
        if self.subtraction.is_none() {
            self.subtraction = Some(Subtraction::prepare(&mut self.groups)?);
        }
        Ok(())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.groups.iter().flat_map(|(_, inputs)| inputs)
    }

    pub fn load(&self, texts: &TextOverrides) -> Result<Vec<Checker>, Error> {
        load_groups(&self.groups, texts, &threads::note_input)
    }

    /// Checks every group. The checkers are returned too, so that the caller may exit without
    /// freeing them.
    pub fn check(&self, texts: &TextOverrides) -> Result<(Report, Vec<Checker>), Error> {
        with_progress(|on_read| {
            let checkers = load_groups(&self.groups, texts, on_read)?;
            let lists_all = self
                .groups
                .iter()
                .any(|(settings, _)| settings.config.verbose || settings.config.list_all_resources);
            let mut report = match &checkers[..] {
                [only] => only.report(),
                several => merge_reports(several.iter().map(Checker::report).collect(), lists_all),
            };
            self.keep_new_findings(&mut report, texts)?;
            Ok((report, checkers))
        })
    }

    fn keep_new_findings(&self, report: &mut Report, texts: &TextOverrides) -> Result<(), Error> {
        let Some(subtraction) = &self.subtraction else {
            return Ok(());
        };
        // A fix changes the files before the upgrade too, so that side is checked each time.
        let mut before_upgrade = None;
        if let Some(upgrade) = &self.upgrade {
            let checkers = load_groups(&upgrade.groups_before, texts, &|_, _| {})?;
            let as_given = load_groups(&upgrade.groups_as_given, texts, &|_, _| {})?;
            before_upgrade = Some(upgrade.report_before(&checkers, &as_given));
        }
        let at_revision = self.revision.iter().map(|revision| &revision.earlier);
        let states: Vec<_> = before_upgrade.iter().chain(at_revision).collect();
        subtraction.apply(report, &states);
        if let Some((upgrade, before)) = self.upgrade.as_ref().zip(before_upgrade.as_ref()) {
            upgrade.explain(before, report);
        }
        if let Some(revision) = &self.revision {
            revision.explain(report);
        }
        Ok(())
    }
}

/// A config file that is ignored without a word would look like one that has no effect.
fn note_misnamed_config(place: &Path, base: &Path) {
    let project = Disk.project_root(place).unwrap_or(place);
    let misnamed = project.join(paths::CONFIG_FILE).with_extension("yml");
    if Disk.has_file(&misnamed) {
        let name = paths::display(&misnamed, base);
        say(&format!(
            "{name} is not read; rename it to {}.",
            paths::CONFIG_FILE
        ));
    }
}

fn load_groups(
    groups: &[(Settings, Vec<Input>)],
    texts: &TextOverrides,
    on_read: ProgressCallback,
) -> Result<Vec<Checker>, Error> {
    let load = |(settings, inputs): &(Settings, Vec<Input>)| {
        let mut config = settings.clone().into_config()?;
        // Merging several reports counts the resources anew, so each report must list them all.
        config.list_all_resources |= groups.len() > 1;
        Checker::load(&config, inputs, texts, on_read)
    };
    groups.iter().map(load).collect()
}
