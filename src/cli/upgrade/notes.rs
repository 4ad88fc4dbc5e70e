//! Tells the user what an upgrade's check had to assume, and what it may have missed.

use std::collections::BTreeSet;

use super::plan::{CurrentRelease, Upgrade};
use super::targets::Product;
use crate::cli::subtraction::EarlierReport;
use crate::config::Version;
use crate::finding::{Finding, Report, Severity, TargetRelease};
use crate::rules::chart::chart_render_failed;
use crate::rules::input::{input_limit, kustomize_broken, yaml_syntax};
use crate::suggest::{counted, listed};

impl Upgrade {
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
