//! Decides which release each cluster has before and after the upgrade, and tells the user what had
//! to be assumed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::targets::{Product, Targets};
use crate::check::{Checker, Clusters, merge_reports};
use crate::cli::subtraction::{EarlierReport, require_files};
use crate::config::{Config, Error, Input, SeverityOverride, Version};
use crate::config_file::Settings;
use crate::finding::{Finding, Report, Severity, TargetRelease};
use crate::model::Cluster;
use crate::query::keep_findings;
use crate::rules::chart::chart_render_failed;
use crate::rules::input::{input_limit, kustomize_broken, unused_silence, yaml_syntax};
use crate::rules::server::api_version_removed;
use crate::source::{Disk, paths};
use crate::suggest::{counted, listed};

pub struct Upgrade {
    targets: Targets,
    /// The groups of the job, with the releases from before the upgrade.
    pub groups_before: Vec<(Settings, Vec<Input>)>,
    /// The groups with no release assumed. There are none if every release is stated.
    pub groups_as_given: Vec<(Settings, Vec<Input>)>,
    /// For each group, the release of each product in each cluster.
    current: Vec<Vec<CurrentRelease>>,
}

/// What one cluster runs of one product before the upgrade.
struct CurrentRelease {
    product: Product,
    /// The cluster's name, or `None` for all that is in no named cluster.
    cluster: Option<String>,
    /// This is `None` if nothing states it.
    release: Option<Version>,
    /// The cluster is past the target while others have yet to reach it, so it stays as it is.
    is_ahead: bool,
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

    /// Adds the target releases and the notes to the report of the new findings.
    pub fn explain(&self, before: &EarlierReport, report: &mut Report) {
        for (&product, &target) in &self.targets.0 {
            report.summary.upgrade_to.push(TargetRelease {
                product: product.title(),
                release: target.to_string(),
            });
            let notes = self.notes_on(product, target, report);
            report.passed_over.extend(notes);
        }
        report.passed_over.extend(unread_note(&before.report));
    }

    fn notes_on(&self, product: Product, target: Version, report: &Report) -> Vec<String> {
        let title = product.title();
        let key = product.key();
        let oldest = product.oldest();
        let minor = target.without_patch();
        let all = self.current.iter().flatten();
        let has_names = all.clone().any(|current| current.cluster.is_some());
        // Beside named clusters, the rest is worth a note only if it has a finding.
        let matters = |current: &&CurrentRelease| {
            let has_finding = || report.findings.iter().any(|found| current.is_about(found));
            current.product == product && (current.cluster.is_some() || !has_names || has_finding())
        };
        let relevant: Vec<&CurrentRelease> = all.filter(matters).collect();
        let clusters_where = |holds: &dyn Fn(&CurrentRelease) -> bool| {
            let clusters = relevant.iter().filter(|current| holds(current));
            describe(
                clusters.map(|current| current.cluster.as_deref()).collect(),
                has_names,
            )
        };
        let mut notes = Vec::new();
        if let Some(clusters) = clusters_where(&|current| current.release.is_none()) {
            notes.push(format!(
                "Nothing states the {title} release of {clusters}, so all that changed since \
                 {} counts as new; state it with `{key}-version`.",
                oldest.min(minor)
            ));
        }
        if let Some(clusters) = clusters_where(&|current| current.release == Some(minor)) {
            notes.push(format!("{title} {target} already runs in {clusters}."));
        }
        if let Some(clusters) = clusters_where(&|current| current.is_ahead) {
            notes.push(format!(
                "A later release than {title} {target} runs in {clusters}, and is taken to stay."
            ));
        }
        let goes_back =
            |current: &CurrentRelease| current.release > Some(minor) && !current.is_ahead;
        if let Some(clusters) = clusters_where(&goes_back) {
            notes.push(format!("{title} {target} is a downgrade for {clusters}."));
        }
        if minor < oldest {
            notes.push(format!(
                "Of {title} before {oldest}, vpalint knows only which APIs it serves."
            ));
        }
        notes
    }
}

impl CurrentRelease {
    /// Tells whether the finding holds in this cluster.
    fn is_about(&self, finding: &Finding) -> bool {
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

/// Names clusters in a sentence. `None` stands for all that is in no named cluster.
fn describe(clusters: BTreeSet<Option<&str>>, has_names: bool) -> Option<String> {
    let names = listed(clusters.iter().flatten(), "and");
    let rest = match (clusters.contains(&None), has_names) {
        (false, _) => return (!names.is_empty()).then_some(names),
        (true, false) => "the cluster",
        (true, true) => "the paths outside the named clusters",
    };
    if names.is_empty() {
        Some(rest.into())
    } else {
        Some(format!("{names}, and {rest}"))
    }
}

/// Input that is broken already is no new finding, and yet hides what the upgrade does to it.
fn unread_note(before: &Report) -> Option<String> {
    let rules = [
        &yaml_syntax::RULE,
        &input_limit::RULE,
        &kustomize_broken::RULE,
        &chart_render_failed::RULE,
    ];
    let hides_input = |finding: &&Finding| {
        finding.severity > Severity::Info && rules.iter().any(|rule| rule.id == finding.rule)
    };
    let mut broken = before.findings.iter().filter(hides_input);
    let first = broken.next()?;
    Some(format!(
        "The input is already broken in {}, which may hide more; the first is {} ({}).",
        counted(broken.count() + 1, "place"),
        first.location,
        first.rule
    ))
}
