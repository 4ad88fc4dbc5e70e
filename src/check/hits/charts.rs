//! Adapts the hits in a Helm chart, and counts the autoscalers in charts that a run did not reach.
//!
//! A hit on a rendered value points both at the value and at the template that renders it. A
//! template that was switched on by exploring runs with made-up values, so it reports only the
//! faults of the template itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::guessed::lower_unfilled;
use super::hit::Hit;
use crate::deploy::{DeployedRelease, Unit};
use crate::load::Store;
use crate::model::Object;
use crate::render::Cause;
use crate::render::helm::{ChartReport, FieldId, ValueOrigin, ValueOrigins, autoscaler_templates};
use crate::rules::{Draft, Repair};
use crate::source::{FileId, Span};

/// The rules that find faults in a template itself. No value that a user is meant to supply would
/// mend their findings.
const FAULTS_OF_A_TEMPLATE: [&str; 18] = [
    "api-version-removed",
    "chart-render-failed",
    "container-is-init",
    "container-name-pattern",
    "container-name-required",
    "container-not-found",
    "duplicate-key",
    "duplicate-object",
    "input-limit",
    "invalid-metadata",
    "not-checked",
    "target-api-version",
    "target-kind-case",
    "target-kind-unsupported",
    "target-mismatch",
    "unknown-field",
    "yaml-boolean-mode",
    "yaml-syntax",
];

/// Adds a second label to each hit on a rendered value. If the unit explores a template, keeps only
/// the hits that are faults of that template.
pub fn adjust(store: &Store, unit: &Unit, object: Option<&Object>, hits: &mut Vec<Hit>) {
    let mut reports = unit.releases().iter().map(|rendered| &rendered.report);
    if let Some(object) = object
        && let Some(report) = reports.find(|report| report.origins.contains_key(&object.origin()))
    {
        let origins = &report.origins[&object.origin()];
        for hit in hits.iter_mut() {
            let value = hit.draft.span;
            let field = FieldId::of(&hit.path);
            let Some(origin) = origins.in_field(value, field) else {
                continue;
            };
            let other_action = other_half(report, object, &hit.draft)
                .and_then(|origins| origins.other_action(value, field, origin));
            match (*origin, other_action) {
                (ValueOrigin::RenderedAt { action, .. }, Some(other)) => {
                    move_to_template(hit, action, other);
                }
                (origin, _) => add_origin(store, hit, origin),
            }
        }
    }
    if let Some((deployed, object)) = unit.release().zip(object) {
        lower_unfilled(store, &deployed.release, object, hits);
    }
    if let Some(templates) = unit.release().and_then(DeployedRelease::explored_templates) {
        hits.retain_mut(|hit| keep_fault_of_template(templates, object, hit));
    }
}

/// Tells whether the hit is a fault of an explored template, and if so names its switches.
fn keep_fault_of_template(
    templates: &FxHashMap<FileId, String>,
    object: Option<&Object>,
    hit: &mut Hit,
) -> bool {
    let file = object.map_or(hit.draft.span.file, |object| object.origin().file);
    let Some(switches) = templates.get(&file) else {
        return false;
    };
    let is_in_values = hit.draft.rendered_at.is_some() && hit.rule.id != "yaml-boolean-mode";
    // Two templates that share a made-up release need never be on together.
    let is_explored_too = |other: Span| other.file != file && templates.contains_key(&other.file);
    if !FAULTS_OF_A_TEMPLATE.contains(&hit.rule.id)
        || is_in_values
        || hit.draft.other_object.is_some_and(is_explored_too)
    {
        return false;
    }
    if !switches.is_empty() {
        hit.draft.help +=
            &format!(" (it is off in every release; `--set {switches}` switches it on)");
    }
    true
}

/// Gives the printings among which to look for the other half of a finding about a repeat. Such a
/// finding is about a pair of objects, or sets a value against itself.
fn other_half<'r>(
    report: &'r ChartReport,
    object: &Object,
    draft: &Draft,
) -> Option<&'r ValueOrigins> {
    if let Some(partner) = draft.partner {
        return report.origins.get(&partner);
    }
    if !draft.related.iter().any(|(span, _)| *span == draft.span) {
        return None;
    }
    report
        .origins
        .get(&draft.other_object.unwrap_or(object.origin()))
}

/// Moves a finding about a value that the templates print twice. No other value would mend it.
fn move_to_template(hit: &mut Hit, action: Span, other_action: Span) {
    let draft = &mut hit.draft;
    let value = std::mem::replace(&mut draft.span, action);
    for (span, _) in &mut draft.related {
        if *span == value {
            *span = other_action;
        }
    }
    draft.related.push((value, "both print this value".into()));
    draft.in_base = Some((value, hit.path.clone()));
    draft.repair = None;
}

fn add_origin(store: &Store, hit: &mut Hit, origin: ValueOrigin) {
    let draft = &mut hit.draft;
    match origin {
        // Quotes in the values file would not reach the output, so the hit moves to the template's
        // action.
        ValueOrigin::RenderedAt {
            action,
            is_bare: true,
            ..
        } if draft.lacks_quotes => {
            draft.related.push((draft.span, "the value".into()));
            draft.span = action;
            draft.help = "add `| quote`".into();
            draft.repair = quoting_repair(store, action);
        }
        ValueOrigin::RenderedAt { action, .. } => {
            draft.related.push((action, "rendered here".into()));
            draft.rendered_at = Some(action);
        }
        ValueOrigin::MadeFrom(input) => draft.related.push((input, "made from this".into())),
    }
}

/// Builds the fix that appends `| quote` to a template action. The action may print other things
/// too; the proof of the fix checks for that.
fn quoting_repair(store: &Store, action: Span) -> Option<Repair> {
    let text = store.text(action);
    let expression = text.strip_suffix("}}")?.trim_end_matches('-').trim_end();
    Some(Repair::replace(
        action,
        format!("{expression} | quote{}", &text[expression.len()..]),
    ))
}

/// The autoscalers in charts that a run did not see.
#[derive(Default)]
pub struct Unreached {
    pub remote_releases: usize,
    /// The number of charts with an autoscaler that no release switches on.
    pub dormant_charts: usize,
    /// The autoscaler templates that stopped, depend on something unknown, or could not be switched
    /// on.
    pub templates: Vec<FileId>,
}

impl Unreached {
    /// Adds what the charts of these units leave unreached. Gives the templates that exploring
    /// could not switch on.
    pub fn add(&mut self, store: &Store, units: &[&Unit], is_exploring: bool) -> Vec<FileId> {
        let mut still_off = Vec::new();
        let releases = || units.iter().flat_map(|unit| unit.releases());
        let active: FxHashSet<FileId> = releases()
            .flat_map(|rendered| rendered.report.active_templates.iter().copied())
            .collect();
        let objects = units
            .iter()
            .filter(|unit| !unit.releases().is_empty())
            .flat_map(|unit| unit.objects());
        let rendered: FxHashSet<FileId> = objects
            .filter(|object| object.kind.is_autoscaler())
            .map(|object| object.origin().file)
            .collect();
        let unrendered = units
            .iter()
            .filter(|unit| !unit.releases().is_empty())
            .flat_map(|unit| unit.unrendered());
        let unknown: FxHashSet<FileId> = unrendered
            .filter(|part| {
                matches!(
                    part.cause,
                    Cause::UnknownAutoscaler | Cause::MalformedTemplate
                )
            })
            .map(|part| part.span.file)
            .collect();
        let mut seen = FxHashSet::default();
        for chart in releases().map(|rendered| &rendered.release.chart) {
            if !seen.insert(chart.metadata.span.file) {
                continue;
            }
            let (reached, dormant): (Vec<_>, Vec<_>) = autoscaler_templates(store, chart)
                .into_iter()
                .partition(|template| active.contains(template));
            self.templates.extend(
                reached
                    .into_iter()
                    .filter(|template| unknown.contains(template) && !rendered.contains(template)),
            );
            if is_exploring {
                still_off.extend(dormant);
            } else if !dormant.is_empty() && !store.is_fetched(chart.metadata.span.file) {
                // A third party's template that nobody switches on is not the user's to check.
                self.dormant_charts += 1;
            }
        }
        self.templates.extend(&still_off);
        still_off
    }
}
