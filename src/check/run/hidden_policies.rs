//! Reports the admission policies that a template holds and that were not rendered.
//!
//! A chart without an autoscaler may fail in silence, unless the autoscalers of other units are
//! held to a policy in it.

use rustc_hash::FxHashSet;

use crate::check::hits::Hit;
use crate::deploy::{Unit, Workspace};
use crate::load::{Mentions, Store};
use crate::render::Unrendered;
use crate::rules::input::not_checked;
use crate::rules::server::admission_policy::{declares_policy, not_rendered};
use crate::source::{FileId, is_kustomization};

/// `units` mention a policy. They are rendered only if some object is held to the policies.
pub fn hits(store: &Store, workspace: &Workspace, units: &[&Unit]) -> Vec<Hit> {
    let mut rendered = FxHashSet::default();
    for unit in units {
        let objects = unit.objects().iter().chain(unit.deferred_objects(store));
        let policies = objects.filter(|object| object.kind_name().contains("AdmissionPolicy"));
        rendered.extend(policies.map(|object| object.origin().file));
    }
    let mut reported = FxHashSet::default();
    let mut hits = Vec::new();
    for unit in units.iter().filter(|unit| !unit.unrendered().is_empty()) {
        for id in workspace.files_behind(store, unit) {
            let file = store.file(id);
            // Another guess may have the values that this one lacks.
            let is_guess = unit
                .release()
                .is_some_and(|release| !release.guesses.is_empty());
            let is_own = || {
                unit.objects()
                    .iter()
                    .any(|object| object.origin().file == id)
            };
            if file.mentions().contains(Mentions::POLICY)
                && !(rendered.contains(&id) && (is_guess || !unit.is_applied() || is_own()))
                && let Some(why) = cause_in(store, unit, id)
                && declares_policy(file)
                && reported.insert(why.span)
            {
                let draft = not_rendered(why.span, why.detail.as_deref());
                hits.push(Hit::new(&not_checked::RULE, draft));
            }
        }
    }
    hits
}

/// Finds why the file gave no policy: it stopped itself, or the whole unit did. Gives `None` if the
/// values only switch the policy off.
fn cause_in<'u>(store: &Store, unit: &'u Unit, id: FileId) -> Option<&'u Unrendered> {
    let file = store.file(id);
    // A plain file that does not parse has a finding of its own.
    if !file.parsed().errors.is_empty() {
        return None;
    }
    let is_unread = unit
        .releases()
        .iter()
        .any(|rendered| rendered.report.is_unread);
    let stops_all = |part: &&Unrendered| {
        is_unread || (part.is_broken() && is_kustomization(store.path(part.span.file)))
    };
    let own = unit.unrendered().iter().find(|part| part.span.file == id);
    own.or_else(|| unit.unrendered().iter().find(stops_all))
}
