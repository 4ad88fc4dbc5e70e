//! Decides which release each cluster has before and after the upgrade.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::targets::{Product, Targets};
use crate::check::{Checker, Clusters, merge_reports};
use crate::cli::subtraction::{EarlierReport, require_files};
use crate::config::{Config, Error, Input, SeverityOverride, Version};
use crate::config_file::Settings;
use crate::finding::{Finding, Report};
use crate::model::Cluster;
use crate::query::keep_findings;
use crate::rules::input::unused_silence;
use crate::rules::server::api_version_removed;
use crate::source::{Disk, paths};

pub struct Upgrade {
    pub(super) targets: Targets,
    /// The groups of the job, with the releases from before the upgrade.
    pub groups_before: Vec<(Settings, Vec<Input>)>,
    /// The groups with no release assumed. There are none if every release is stated.
    pub groups_as_given: Vec<(Settings, Vec<Input>)>,
    /// For each group, the release of each product in each cluster.
    pub(super) current: Vec<Vec<CurrentRelease>>,
}

/// What one cluster runs of one product before the upgrade.
pub(super) struct CurrentRelease {
    pub(super) product: Product,
    /// The cluster's name, or `None` for all that is in no named cluster.
    pub(super) cluster: Option<String>,
    /// This is `None` if nothing states it.
    pub(super) release: Option<Version>,
    /// The cluster is past the target while others have yet to reach it, so it stays as it is.
    pub(super) is_ahead: bool,
}

/// Widens a group to all that an upgrade may break, and lets it be checked more than once.
pub fn widen(targets: &Targets, config: &mut Config, inputs: &mut [Input]) -> Result<(), Error> {
    require_files(config).map_err(|why| Error::about("--upgrade-to", why))?;
    for input in inputs {
        if let Input::Path(path) = input
            && paths::is_descriptor(path)
        {
            let name = path.to_string_lossy().into_owned();
            let bytes = Disk::read_given(path).map_err(|error| Error::about(&name, error))?;
            *input = Input::Stream { name, bytes };
        }
    }
    // Kubernetes can break an object of any built-in kind, and old findings are not reported.
    if targets.0.contains_key(&Product::Kubernetes) && config.schema_locations.is_empty() {
        config.schema_locations.push("default".into());
        config.ignore_missing_schemas = true;
    }
    config.reports_deprecations = true;
    // Today's release may still need a silence that the next one does not.
    config.severities.push(SeverityOverride {
        rule: unused_silence::RULE.id.into(),
        severity: None,
        paths: None,
    });
    Ok(())
}

impl Upgrade {
    /// Sets the target releases in `groups`. `checkers` has the loaded inputs of each group, or is
    /// empty if their installs do not matter.
    pub fn plan(
        targets: Targets,
        groups: &mut [(Settings, Vec<Input>)],
        checkers: &[Checker],
    ) -> Upgrade {
        let mut groups_before = groups.to_vec();
        let mut groups_as_given = groups.to_vec();
        let mut current = Vec::new();
        for (index, (settings, _)) in groups.iter_mut().enumerate() {
            let before = &mut groups_before[index].0.config;
            before.verbose = false;
            let installed = checkers.get(index).map(clusters_of).unwrap_or_default();
            let mut of_group = Vec::new();
            for (&product, &target) in &targets.0 {
                let releases = current_releases(product, target, before, &installed);
                for (position, current) in releases.iter().enumerate() {
                    if current.release.is_none() {
                        let oldest = product.oldest().min(target.without_patch());
                        product.assume(oldest, before.settings_of_mut(position));
                    }
                    if !current.is_ahead {
                        product.assume(target, settings.config.settings_of_mut(position));
                    }
                }
                of_group.extend(releases);
            }
            current.push(of_group);
        }
        let is_stated = |current: &CurrentRelease| current.release.is_some();
        if current.iter().flatten().all(is_stated) {
            groups_as_given.clear();
        }
        Upgrade {
            targets,
            groups_before,
            groups_as_given,
            current,
        }
    }

    /// Makes the report to compare with, from the loaded `groups_before` and `groups_as_given`.
    pub fn report_before(&self, checkers: &[Checker], as_given: &[Checker]) -> EarlierReport {
        let mut reports = Vec::new();
        for (index, (checker, current)) in checkers.iter().zip(&self.current).enumerate() {
            let mut report = checker.report();
            if let Some(as_given) = as_given.get(index) {
                forget_assumed_findings(&mut report, &as_given.report());
            }
            forget_removed_apis(&mut report, current);
            reports.push(report);
        }
        let report = merge_reports(reports, true);
        // What only an assumed release refuses was never seen by anybody, so it is not mended.
        let is_real = |finding: &Finding| {
            let mut all = self.current.iter().flatten();
            !all.any(|current| current.release.is_none() && current.is_about(finding))
        };
        EarlierReport {
            may_be_mended: report.findings.iter().map(is_real).collect(),
            report,
            files: Arc::new(Disk),
            roots: checkers.iter().flat_map(Checker::roots).collect(),
        }
    }
}

impl CurrentRelease {
    /// Tells whether the finding holds in this cluster.
    pub(super) fn is_about(&self, finding: &Finding) -> bool {
        match &self.cluster {
            Some(name) => finding.clusters.contains(name),
            None => finding.clusters.is_empty(),
        }
    }
}

fn clusters_of(checker: &Checker) -> Vec<Clusters<'_>> {
    let context = &checker.context;
    let inputs = checker.inputs.iter();
    inputs
        .map(|input| Clusters::new(&context.store, &input.workspace, &context.config))
        .collect()
}

/// Gives the product's release in each named cluster, and last that of all the rest. `installed`
/// has the clusters of each input. Where they differ, the oldest release counts.
fn current_releases(
    product: Product,
    target: Version,
    config: &Config,
    installed: &[Clusters],
) -> Vec<CurrentRelease> {
    let named_count = config.named_clusters.len();
    let mut releases = Vec::new();
    for position in 0..=named_count {
        let stated = product.release_in(&Cluster::new(config.settings_of(position), &[]));
        let clusters = installed.iter().flat_map(|clusters| {
            let (named, others) = clusters.named_and_others();
            named.get(position).map_or(others, std::slice::from_ref)
        });
        let oldest = clusters.map(|cluster| product.release_in(cluster)).min();
        let named = config.named_clusters.get(position);
        releases.push(CurrentRelease {
            product,
            cluster: named.map(|cluster| cluster.name.clone()),
            release: stated.or(oldest.flatten()),
            is_ahead: false,
        });
    }
    let is_past = |current: &CurrentRelease| current.release > Some(target.without_patch());
    let is_downgrade = releases[..named_count.max(1)].iter().all(is_past);
    for current in &mut releases {
        current.is_ahead = is_past(current) && !is_downgrade;
    }
    releases
}

/// The oldest release lacks fields that the cluster may well have, and that a plain run takes. So a
/// finding is old only if that run has it too.
fn forget_assumed_findings(report: &mut Report, as_given: &Report) {
    let key = |finding: &Finding| (finding.rule, finding.location.to_string());
    let seen: BTreeSet<_> = as_given.findings.iter().map(key).collect();
    let findings = report.findings.iter();
    let is_kept: Vec<bool> = findings
        .map(|finding| seen.contains(&key(finding)))
        .collect();
    keep_findings(report, &is_kept);
}

/// A cluster whose release of Kubernetes nothing states may be older than the assumed one, and
/// still serve an API that has long been removed. So there such a finding is never old.
fn forget_removed_apis(report: &mut Report, current: &[CurrentRelease]) {
    let unstated: Vec<&CurrentRelease> = current
        .iter()
        .filter(|current| current.product == Product::Kubernetes && current.release.is_none())
        .collect();
    let is_kept = |finding: &Finding| {
        finding.rule != api_version_removed::RULE.id
            || !unstated.iter().any(|current| current.is_about(finding))
    };
    let is_kept: Vec<bool> = report.findings.iter().map(is_kept).collect();
    keep_findings(report, &is_kept);
}
