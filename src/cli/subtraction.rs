//! Takes the findings of an earlier state out of a report. `--new-since` and `--upgrade-to` each
//! supply such a state.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Baseline, Config, Error, Input};
use crate::config_file::Settings;
use crate::finding::{Finding, Report, Severity, Status};
use crate::query::{Snapshot, has_worsened, keep_findings, pair_findings};
use crate::source::{Disk, FileSystem, paths};

/// The result of checking an earlier state.
pub struct EarlierReport {
    pub report: Report,
    pub files: Arc<dyn FileSystem>,
    /// Tells for each finding whether it counts as mended once it is gone.
    pub may_be_mended: Vec<bool>,
    pub roots: BTreeSet<String>,
}

/// The settings that apply only once the reports have been compared.
pub struct Subtraction {
    /// A finding that a baseline hides must not count as mended.
    baselines: Vec<Baseline>,
    lists_all: bool,
    /// The summary counts only what a run without a comparison would show.
    least_shown: Severity,
}

impl Subtraction {
    /// Also changes the settings in `groups`, so that their reports can be compared.
    pub fn prepare(groups: &mut [(Settings, Vec<Input>)]) -> Result<Subtraction, Error> {
        let mut subtraction = Subtraction {
            baselines: Vec::new(),
            lists_all: false,
            least_shown: Severity::Error,
        };
        for (settings, _) in groups {
            subtraction.lists_all |= settings.config.verbose || settings.config.list_all_resources;
            subtraction.least_shown = subtraction.least_shown.min(settings.least_shown());
            settings.config.list_all_resources = true;
            if let Some(path) = settings.baseline.take() {
                subtraction.baselines.push(Baseline::read(&path)?);
            }
        }
        Ok(subtraction)
    }

    /// Leaves only the findings that are new against every earlier state, and counts the rest in
    /// the summary. What is mended is counted against the last of those states.
    pub fn apply(&self, report: &mut Report, states: &[&EarlierReport]) {
        let mut is_kept = vec![true; report.findings.len()];
        for earlier in states {
            report.summary.mended = Some(self.compare(earlier, report, &mut is_kept));
        }
        let mut old = 0;
        let mut baselines = self.baselines.clone();
        // Old findings use up the baseline's entries first.
        let mut order: Vec<usize> = (0..is_kept.len()).collect();
        order.sort_by_key(|&index| is_kept[index]);
        for index in order {
            let is_baselined = baselines
                .iter_mut()
                .any(|baseline| baseline.take(&report.findings[index]));
            if is_baselined {
                report.summary.baselined += 1;
                is_kept[index] = false;
            } else if !is_kept[index] && self.is_counted(&report.findings[index]) {
                old += 1;
            }
        }
        keep_findings(report, &is_kept);
        report
            .resources
            .retain(|resource| self.lists_all || resource.status > Status::Valid);
        report.summary.old = Some(old);
    }

    /// Clears `is_new` for each finding that the earlier state has too. Gives the number of its
    /// findings that are mended.
    fn compare(&self, earlier: &EarlierReport, report: &Report, is_new: &mut [bool]) -> usize {
        let pairs = pair_findings(
            &Snapshot {
                report: &earlier.report,
                files: &*earlier.files,
            },
            &Snapshot {
                report,
                files: &Disk,
            },
        );
        let findings = &earlier.report.findings;
        let mut is_mended = earlier.may_be_mended.clone();
        for (index, pair) in pairs.into_iter().enumerate() {
            let Some(pair) = pair else { continue };
            is_mended[pair] = false;
            is_new[index] &= has_worsened(&findings[pair], &report.findings[index], &earlier.roots);
        }
        let outcomes = findings.iter().zip(is_mended);
        outcomes
            .filter(|(finding, is_mended)| *is_mended && self.is_counted(finding))
            .count()
    }

    fn is_counted(&self, finding: &Finding) -> bool {
        finding.severity >= self.least_shown
    }
}

/// Fails if an option names a pipe, which the second check would find empty.
pub fn require_files(config: &Config) -> Result<(), String> {
    let mut given = config
        .crds
        .iter()
        .chain(&config.helm_values)
        .chain(&config.policies);
    match given.find(|path: &&PathBuf| paths::is_stream(path)) {
        Some(stream) => Err(format!(
            "`{}` can be read only once, and there are two checks; name a file",
            stream.display()
        )),
        None => Ok(()),
    }
}
