//! The closing words of a run.

use indexmap::IndexMap;

use super::View;
use crate::finding::{Finding, Report, Severity, Summary};
use crate::suggest::counted;

/// `Checked 4 resources in 3 files: 1 error, 2 warnings (1 hidden by --min-severity).`
pub fn summary(view: &View) -> String {
    let totals = &view.report.summary;
    let shown = |severity| {
        view.shown()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let (old, mended) = (totals.old.unwrap_or(0), totals.mended.unwrap_or(0));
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
    let verdict = match joined(&found) {
        Some(found) => Some(found),
        None if checked == 0 && old == 0 => None,
        None if view.fails() => Some("it fails on what is hidden".into()),
        None if has_gaps(view.report) => Some(format!("nothing {new}found in what was read")),
        None => Some(format!("no {new}problems")),
    };
    let mut text = match &verdict {
        Some(verdict) => format!("Checked {}: {verdict}", counted(checked, "resource")),
        None => no_autoscaler(view.report).into(),
    };
    text.extend(joined(&aside).map(|aside| format!(" ({aside})")));
    text.push('.');
    if verdict.is_some() && lacks_autoscalers(view.report) {
        text += &format!(" {}.", no_autoscaler(view.report));
    }
    text.extend(fixable(view));
    text + &unreached(view.report)
}

/// For the formats that have no summary line.
pub fn closing_note(report: &Report) -> Option<String> {
    let verdict = if lacks_autoscalers(report) {
        format!("{}.", no_autoscaler(report))
    } else {
        String::new()
    };
    let text = verdict + &unreached(report);
    (!text.is_empty()).then(|| text.trim_start().into())
}

fn lacks_autoscalers(report: &Report) -> bool {
    report.summary.autoscalers == 0 && report.summary.errors == 0
}

/// Whether something was not checked, so that the summary may not speak for all of the input.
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

/// What may hold an autoscaler and was not checked.
fn unreached(report: &Report) -> String {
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
    text.extend(joined(&gaps).map(|gaps| format!(" {} not checked.", gaps.replace(", ", " and "))));
    text
}

/// The `not-checked` findings that have one cause.
pub struct GapLine<'a> {
    /// Its label is the cause, and its help the remedy.
    pub first: &'a Finding,
    pub count: usize,
}

/// In the order of the first finding of each.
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
    /// `a plugin is not run (app/kustomization.yaml:4 and 2 more); pipe the build to vpalint`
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

fn joined(parts: &[(usize, String)]) -> Option<String> {
    let texts: Vec<&str> = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, text)| text.as_str())
        .collect();
    (!texts.is_empty()).then(|| texts.join(", "))
}

fn fixable(view: &View) -> Option<String> {
    let count = |is_safe| {
        view.shown()
            .filter(|it| it.fix.as_ref().is_some_and(|fix| fix.safe == is_safe))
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

/// Word for word, since scripts read it.
pub fn kubeconform_summary(view: &View) -> String {
    let Summary {
        valid,
        invalid,
        errors,
        skipped,
        files,
        ..
    } = view.report.summary;
    let total = valid + invalid + errors + skipped;
    let plural = |count| if count > 1 { "s" } else { "" };
    let place = if view.is_stdin {
        "parsing stdin".into()
    } else {
        format!("in {files} file{}", plural(files))
    };
    let counts =
        format!("Valid: {valid}, Invalid: {invalid}, Errors: {errors}, Skipped: {skipped}");
    format!(
        "Summary: {total} resource{} found {place} - {counts}",
        plural(total)
    )
}
