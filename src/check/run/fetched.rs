//! Moves the hits in fetched charts and bases to the repository's own text.
//!
//! Nobody can edit the cache, and a code host cannot show it. So a hit points at the value that has
//! a part in it, or else at the text that deploys the chart or the base. The fetched line becomes a
//! related label. A flaw that the cluster accepts and that no value caused is the third party's
//! own, and is only info.

use crate::check::hits::Hit;
use crate::deploy::{Unit, Workspace};
use crate::finding::Severity;
use crate::load::Store;
use crate::model::Object;
use crate::render::Renderer;
use crate::render::helm::{Release, ReleaseBasis};
use crate::source::{Span, paths};

/// The rules whose hits mean that something is not deployed or not checked, although no server
/// refuses it.
const FAILED_BUILDS: [&str; 6] = [
    "chart-render-failed",
    "duplicate-object",
    "input-limit",
    "kustomize-broken",
    "missing-schema",
    "yaml-syntax",
];

/// The rules that blame an autoscaler for being there at all. Whoever switched it on caused such a
/// hit, although no value of theirs is printed.
const CAUSED_BY_A_SWITCH: [&str; 7] = [
    "duplicate-target",
    "hpa-conflict",
    "hpa-missing-request",
    "hpa-shared-resource",
    "keda-conflict",
    "multiple-horizontal-scalers",
    "selector-overlap",
];

const FETCHED_COPY: &str = "in the fetched copy";

/// Where some hits were found.
#[derive(Clone, Copy)]
pub struct FoundIn<'a> {
    pub store: &'a Store,
    pub workspace: &'a Workspace,
    pub unit: Option<&'a Unit>,
    pub object: Option<&'a Object>,
}

impl FoundIn<'_> {
    pub fn move_to_repository(self, hits: &mut [Hit]) {
        if !self.store.has_fetched() {
            return;
        }
        for hit in hits {
            let draft = &mut hit.draft;
            let mut edits = draft.repair.iter().flat_map(|repair| &repair.edits);
            if edits.any(|(span, _)| self.is_fetched(*span)) {
                draft.repair = None;
            }
            if self.is_fetched(draft.span) {
                self.move_hit(hit);
            }
        }
    }

    fn is_fetched(self, span: Span) -> bool {
        !span.is_nowhere() && self.store.is_fetched(span.file)
    }

    fn move_hit(self, hit: &mut Hit) {
        let mut related = hit.draft.related.iter();
        if let Some(index) = related.position(|(span, _)| !self.is_fetched(*span)) {
            let (span, label) = hit.draft.related.remove(index);
            return point_at(hit, span, label, FETCHED_COPY);
        }
        let Some(place) = self.deploying_text(hit.draft.span) else {
            return;
        };
        if self.is_own_flaw(hit) {
            hit.draft.severity = Some(Severity::Info);
        }
        let path = self.store.path(hit.draft.span.file);
        let entry = paths::cache_entry_of(path).unwrap_or(path);
        let name = String::from_utf8_lossy(paths::name_of(entry));
        point_at(hit, place, format!("this deploys {name}"), FETCHED_COPY);
    }

    /// Finds the declaration of the release, or else the text that names the chart or the base.
    fn deploying_text(self, span: Span) -> Option<Span> {
        let Some(unit) = self.unit else {
            return self.store.referrer_in_repository(span, &[]);
        };
        let declared_at = unit.release().and_then(|deployed| deployed.declared_at);
        let files = self.workspace.files_behind(self.store, unit);
        self.store
            .referrer_in_repository(declared_at.unwrap_or(span), &files)
    }

    fn is_own_flaw(self, hit: &Hit) -> bool {
        let is_refused = hit.severity() == Severity::Error && hit.draft.refuser.is_some();
        if is_refused || FAILED_BUILDS.contains(&hit.rule.id) {
            return false;
        }
        // It was the repository that put two third parties' objects together.
        let entry_of = |span: Span| paths::cache_entry_of(self.store.path(span.file));
        let own_entry = entry_of(hit.draft.span);
        if hit
            .draft
            .partner
            .is_some_and(|partner| entry_of(partner) != own_entry)
        {
            return false;
        }
        !(CAUSED_BY_A_SWITCH.contains(&hit.rule.id) && self.is_switched_on_by_values(hit))
    }

    /// Tells whether the chart's defaults lack the hit's object, or the other object of its pair.
    fn is_switched_on_by_values(self, hit: &Hit) -> bool {
        let (Some(unit), Some(object)) = (self.unit, self.object) else {
            return false;
        };
        let mut releases = unit.releases().iter().map(|rendered| &rendered.release);
        let Some(release) = releases.find(|release| {
            let mut files = release.chart.file_ids();
            files.any(|file| file == object.origin().file)
        }) else {
            return false;
        };
        let defaults = Release::new(
            release.chart.clone(),
            ReleaseBasis::Declared,
            release.kubernetes,
        );
        let by_default = defaults.render(self.store).objects;
        let mut origins = std::iter::once(object.origin()).chain(hit.draft.partner);
        origins.any(|origin| !by_default.iter().any(|other| other.origin() == origin))
    }
}

/// Points the hit at `span`, and makes its old place the first related label. That gets the text
/// `copy` if it has none.
pub(super) fn point_at(hit: &mut Hit, span: Span, label: String, copy: &str) {
    let draft = &mut hit.draft;
    let old_span = std::mem::replace(&mut draft.span, span);
    let mut old_label = std::mem::replace(&mut draft.label, label);
    if old_label.is_empty() {
        old_label = copy.into();
    }
    draft.related.insert(0, (old_span, old_label));
    hit.moved_from = Some(old_span);
}
