//! The closing words of a run.

use super::View;
use crate::finding::{Severity, Summary};
use crate::suggest::counted;

/// `Checked 4 resources in 3 files: 1 error, 2 warnings (1 hidden by --min-severity).`
pub fn summary(view: &View) -> String {
    let totals = &view.report.summary;
    let shown = |severity| view.shown().filter(|finding| finding.severity == severity).count();
    let (old, mended) = (totals.old.unwrap_or(0), totals.mended.unwrap_or(0));
    let new = if totals.old.is_some() { "new " } else { "" };
    let nouns =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "info finding")];
    let found =
        nouns.map(|(severity, noun)| (shown(severity), counted(shown(severity), &format!("{new}{noun}"))));
    let aside = [
        (old, counted(old, "old finding")),
        (mended, format!("{mended} mended")),
        (view.hidden(), format!("{} hidden by --min-severity", view.hidden())),
        (totals.silenced, format!("{} silenced", totals.silenced)),
        (totals.baselined, format!("{} in the baseline", totals.baselined)),
        (totals.templates, format!("{} skipped", counted(totals.templates, "unrendered template"))),
        (
            totals.skipped - totals.templates,
            format!("{} skipped", counted(totals.skipped - totals.templates, "resource")),
        ),
        (view.report.failures.len(), format!("{} not checked", counted(view.report.failures.len(), "path"))),
    ];
    let checked = totals.valid + totals.invalid + totals.errors - view.report.failures.len();
    let mut text = match (checked, joined(&found)) {
        (0, None) if old == 0 => "No autoscaler found".into(),
        (_, found) => {
            format!(
                "Checked {}: {}",
                counted(checked, "resource"),
                found.as_deref().unwrap_or(if view.fails() {
                    "it fails on what is hidden"
                } else if totals.old.is_some() {
                    "no new problems"
                } else {
                    "no problems"
                })
            )
        }
    };
    text.extend(joined(&aside).map(|aside| format!(" ({aside})")));
    text.push('.');
    if text.starts_with("Checked") {
        text.extend(no_autoscaler(totals).map(|note| format!(" {note}")));
    }
    text.extend(fixable(view));
    text + &unreached(totals)
}

/// For the formats that have no summary line.
pub fn closing_note(totals: &Summary) -> Option<String> {
    let templates = (totals.templates > 0 && totals.autoscalers == 0)
        .then(|| format!(" {} skipped.", counted(totals.templates, "unrendered template")));
    let text = [no_autoscaler(totals).map(String::from), templates, Some(unreached(totals))]
        .into_iter()
        .flatten()
        .collect::<String>();
    (!text.is_empty()).then(|| text.trim_start().into())
}

fn no_autoscaler(totals: &Summary) -> Option<&'static str> {
    (totals.autoscalers == 0 && totals.errors == 0).then_some("No autoscaler found.")
}

/// What charts may hold that was not checked, and how to reach it.
fn unreached(totals: &Summary) -> String {
    let dormant = format!(
        " Autoscalers are switched off in {}; --explore-charts checks them.",
        counted(totals.dormant_charts, "chart")
    );
    let remote = format!(
        " {} of remote charts not rendered; --chart-dir supplies them.",
        counted(totals.remote_releases, "release")
    );
    [(totals.dormant_charts, dormant), (totals.remote_releases, remote)]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, text)| text)
        .collect()
}

fn joined(parts: &[(usize, String)]) -> Option<String> {
    let texts: Vec<&str> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(_, text)| text.as_str()).collect();
    (!texts.is_empty()).then(|| texts.join(", "))
}

fn fixable(view: &View) -> Option<String> {
    let count =
        |is_safe| view.shown().filter(|it| it.fix.as_ref().is_some_and(|fix| fix.safe == is_safe)).count();
    match (count(true), count(false)) {
        _ if view.is_stdin => None,
        (0, 0) => None,
        (safe, 0) => Some(format!(" --fix mends {safe}.")),
        (0, risky) => Some(format!(" --fix --unsafe-fixes mends {risky}.")),
        (safe, risky) => Some(format!(" --fix mends {safe}, and --unsafe-fixes {risky} more.")),
    }
}

/// Word for word, since scripts read it.
pub fn kubeconform_summary(view: &View) -> String {
    let Summary { valid, invalid, errors, skipped, files, .. } = view.report.summary;
    let total = valid + invalid + errors + skipped;
    let plural = |count| if count > 1 { "s" } else { "" };
    let place =
        if view.is_stdin { "parsing stdin".into() } else { format!("in {files} file{}", plural(files)) };
    let counts = format!("Valid: {valid}, Invalid: {invalid}, Errors: {errors}, Skipped: {skipped}");
    format!("Summary: {total} resource{} found {place} - {counts}", plural(total))
}
