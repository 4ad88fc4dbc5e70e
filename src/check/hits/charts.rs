//! What is different for the findings in a chart: where they point, and what exploring may report.

use rustc_hash::FxHashSet;

use super::hit::Hit;
use crate::deploy::{Unit, UnitKind};
use crate::load::Store;
use crate::model::Object;
use crate::render::Cause;
use crate::render::helm::{Basis, ValueOrigin, autoscaler_templates};
use crate::rules::Repair;
use crate::source::{FileId, Span};

/// The rules whose findings no value that a user is meant to supply would mend.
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

/// Gives each hit on a rendered value its second label, and keeps of an explored template only its own faults.
pub fn adjust(store: &Store, unit: &Unit, object: Option<&Object>, hits: &mut Vec<Hit>) {
    let reports = unit.releases().iter().map(|it| &it.report);
    if let Some(origins) = object.and_then(|object| {
        reports
            .filter_map(|it| it.origins.get(&object.origin()))
            .next()
    }) {
        for hit in hits.iter_mut() {
            origins
                .get(&hit.draft.span)
                .into_iter()
                .for_each(|origin| add_origin(store, hit, *origin));
        }
    }
    if let UnitKind::Release(deployed) = &unit.kind
        && let Basis::Explored { template, switches } = &deployed.release.basis
    {
        let is_in_values =
            |hit: &Hit| hit.draft.rendered_at.is_some() && hit.rule.id != "yaml-boolean-mode";
        let is_own =
            |hit: &Hit| object.map_or(hit.draft.span.file, |it| it.origin().file) == *template;
        hits.retain(|hit| {
            FAULTS_OF_A_TEMPLATE.contains(&hit.rule.id) && is_own(hit) && !is_in_values(hit)
        });
        for hit in hits.iter_mut().filter(|_| !switches.is_empty()) {
            hit.draft.help +=
                &format!(" (it is off in every release; `--set {switches}` switches it on)");
        }
    }
}

fn add_origin(store: &Store, hit: &mut Hit, origin: ValueOrigin) {
    let draft = &mut hit.draft;
    match origin {
        // Quotes in the values file would not reach the output.
        ValueOrigin::RenderedAt {
            action,
            is_bare: true,
        } if draft.lacks_quotes => {
            draft.related.push((draft.span, "the value".into()));
            (draft.span, draft.help) = (action, "add `| quote`".into());
            draft.repair = quoted(store, action);
        }
        ValueOrigin::RenderedAt { action, .. } => {
            draft.related.push((action, "rendered here".into()));
            draft.rendered_at = Some(action);
        }
        ValueOrigin::MadeFrom(input) => draft.related.push((input, "made from this".into())),
    }
}

/// Whether the action prints other things too is left to the proof of the fix.
fn quoted(store: &Store, action: Span) -> Option<Repair> {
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
    /// Charts with an autoscaler that no release switches on.
    pub dormant_charts: usize,
    /// Autoscaler templates that stopped, depend on something unknown, or could not be switched on.
    pub templates: Vec<FileId>,
}

impl Unreached {
    /// Gives the templates that exploring could not switch on.
    pub fn add(&mut self, store: &Store, units: &[&Unit], is_exploring: bool) -> Vec<FileId> {
        let mut still_off = Vec::new();
        let releases = || units.iter().flat_map(|unit| unit.releases());
        let active: FxHashSet<FileId> = releases()
            .flat_map(|it| it.report.active_templates.iter().copied())
            .collect();
        let objects = units
            .iter()
            .filter(|it| !it.releases().is_empty())
            .flat_map(|unit| unit.objects());
        let rendered: FxHashSet<FileId> = objects
            .filter(|it| it.kind.is_autoscaler())
            .map(|it| it.origin().file)
            .collect();
        let unrendered = units
            .iter()
            .filter(|it| !it.releases().is_empty())
            .flat_map(|unit| unit.unrendered());
        let unknown: FxHashSet<FileId> = unrendered
            .filter(|it| {
                matches!(
                    it.cause,
                    Cause::UnknownAutoscaler | Cause::MalformedTemplate
                )
            })
            .map(|it| it.span.file)
            .collect();
        let mut seen = FxHashSet::default();
        for chart in releases()
            .map(|it| &it.release.chart)
            .filter(|it| seen.insert(it.metadata.span.file))
        {
            let (reached, dormant): (Vec<_>, Vec<_>) = autoscaler_templates(store, chart)
                .into_iter()
                .partition(|it| active.contains(it));
            self.templates.extend(
                reached
                    .into_iter()
                    .filter(|it| unknown.contains(it) && !rendered.contains(it)),
            );
            if is_exploring {
                still_off.extend(dormant)
            } else {
                self.dormant_charts += usize::from(!dormant.is_empty())
            }
        }
        self.templates.extend(&still_off);
        still_off
    }
}
