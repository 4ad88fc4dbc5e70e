//! Writes the summary that closes a run.

use indexmap::IndexMap;

use super::View;
use crate::finding::{Finding, Report, Severity, Summary};
use crate::suggest::{counted, joined};

/// Writes the summary line, such as `Checked 4 resources: 1 error, 2 warnings (1 hidden by
/// --min-severity).`
pub fn summary(view: &View) -> String {
    let totals = &view.report.summary;
    let shown = |severity| {
        view.shown()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let old = totals.old.unwrap_or(0);
    let mended = totals.mended.unwrap_or(0);
    let new = if totals.old.is_some() { "new " } else { "" };
    let nouns = [
        (Severity::Error, "error"),
        (Severity::Warning, "warning"),
        (Severity::Info, "info finding"),
    ];
    let found = nouns.map(|(severity, noun)| {
        (
            shown(severity),
            counted(shown(severity), &format!("{new}{noun}")),
        )
    });
    let aside = [
        (old, counted(old, "old finding")),
        (mended, format!("{mended} mended")),
        (
            view.hidden(),
            format!("{} hidden by --min-severity", view.hidden()),
        ),
        (totals.silenced, format!("{} silenced", totals.silenced)),
        (
            totals.baselined,
            format!("{} in the baseline", totals.baselined),
        ),
        (
            totals.skipped - totals.templates,
            format!(
                "{} skipped",
                counted(totals.skipped - totals.templates, "resource")
            ),
        ),
    ];
    let checked = totals.valid + totals.invalid + totals.errors - view.report.failures.len();
    let verdict = match join_nonzero(&found) {
        Some(found) => Some(found),
        None if checked == 0 && old == 0 => None,
        None if view.fails() => Some("it fails on what is hidden".into()),
        None if has_gaps(view.report) => Some(format!("nothing {new}found in what was read")),
        None => Some(format!("no {new}problems")),
    };
    let mut text = match &verdict {
        Some(verdict) => format!(
            "Checked {}{}: {verdict}",
            counted(checked, "resource"),
            target_releases(totals)
        ),
        None => no_autoscaler(view.report).into(),
    };
    if let Some(aside) = join_nonzero(&aside) {
        text += &format!(" ({aside})");
    }
    text.push('.');
    if verdict.is_some() && lacks_autoscalers(view.report) {
        text += &format!(" {}.", no_autoscaler(view.report));
    }
    if let Some(note) = fixable_note(view) {
        text += &note;
    }
    text + &unreached_note(view.report)
}

/// Names the releases of `--upgrade-to`, as in ` for Kubernetes 1.35 and KEDA 2.20`.
fn target_releases(totals: &Summary) -> String {
    if totals.upgrade_to.is_empty() {
        return String::new();
    }
    let targets = totals.upgrade_to.iter();
    let names = targets.map(|target| format!("{} {}", target.product, target.release));
    format!(" for {}", joined(names, "and"))
}

/// Writes the note that closes a run in the formats that have no summary line.
pub fn closing_note(report: &Report) -> Option<String> {
    let verdict = if lacks_autoscalers(report) {
        format!("{}.", no_autoscaler(report))
    } else {
        String::new()
    };
    let text = verdict + &unreached_note(report);
    (!text.is_empty()).then(|| text.trim_start().into())
}

fn lacks_autoscalers(report: &Report) -> bool {
    report.summary.autoscalers == 0 && report.summary.errors == 0
}

/// Tells whether something was not checked, in which case the summary cannot speak for all of the
/// input.
fn has_gaps(report: &Report) -> bool {
    report.summary.not_checked > 0 || !report.failures.is_empty()
}

fn no_autoscaler(report: &Report) -> &'static str {
    if has_gaps(report) {
        "No autoscaler in sight"
    } else {
        "No autoscaler found"
    }
}

/// Writes the sentences on input that may hold an autoscaler and was not checked.
fn unreached_note(report: &Report) -> String {
    let Summary {
        dormant_charts,
        not_checked,
        ..
    } = report.summary;
    let mut text = String::new();
    if dormant_charts > 0 {
        let charts = counted(dormant_charts, "chart");
        text +=
            &format!(" Autoscalers are switched off in {charts}; --explore-charts checks them.");
    }
    let failures = report.failures.len();
    let gaps = [
        (failures, counted(failures, "path")),
        (not_checked, counted(not_checked, "place")),
    ];
    if let Some(gaps) = join_nonzero(&gaps) {
        text += &format!(" {} not checked.", gaps.replace(", ", " and "));
    }
    text
}

/// The `not-checked` findings that have one cause.
pub struct GapLine<'a> {
    /// The first of the findings. Its label is the cause, and its help is the remedy.
    pub first: &'a Finding,
    pub count: usize,
}

/// Groups the `not-checked` findings by cause, in the order of the first finding of each cause.
pub fn gap_lines(report: &Report) -> Vec<GapLine<'_>> {
    let mut lines: IndexMap<&str, GapLine> = IndexMap::new();
    for finding in &report.not_checked {
        lines
            .entry(&finding.label)
            .or_insert(GapLine {
                first: finding,
                count: 0,
            })
            .count += 1;
    }
    lines.into_values().collect()
}

impl GapLine<'_> {
    /// Writes the line, such as `a plugin is not run (app/kustomization.yaml:4 and 2 more); pipe
    /// the build to vpalint`.
    pub fn text(&self, place: &str) -> String {
        let others = if self.count > 1 {
            format!(" and {} more", self.count - 1)
        } else {
            String::new()
        };
        format!(
            "{} ({place}{others}); {}",
            self.first.label, self.first.help
        )
    }
}

/// Joins the texts whose count is not zero. Gives `None` if all counts are zero.
fn join_nonzero(parts: &[(usize, String)]) -> Option<String> {
    let texts: Vec<&str> = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, text)| text.as_str())
        .collect();
    (!texts.is_empty()).then(|| texts.join(", "))
}

fn fixable_note(view: &View) -> Option<String> {
    let count = |is_safe| {
        view.shown()
            .filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.safe == is_safe))
            .count()
    };
    match (count(true), count(false)) {
        _ if view.is_stdin => None,
        (0, 0) => None,
        (safe, 0) => Some(format!(" --fix mends {safe}.")),
        (0, risky) => Some(format!(" --fix --unsafe-fixes mends {risky}.")),
        (safe, risky) => Some(format!(
            " --fix mends {safe}, and --unsafe-fixes {risky} more."
        )),
    }
}
