//! Recognises the hits of severity info that only need counting, because nothing will show, fix or
//! silence them.
//!
//! A large repository has one such hit for every few objects. As findings they would take a tenth
//! of a run's time and memory.

use super::silence::ANNOTATION;
use crate::check::hits::Hit;
use crate::check::setup::Context;
use crate::deploy::UnitObject;
use crate::finding::Severity;
use crate::load::Mentions;

/// Tells whether counting all the hits on an object gives the same summary as turning them into
/// findings.
pub fn are_only_counted(context: &Context, placed: UnitObject, hits: &[Hit]) -> bool {
    let Context {
        config,
        store,
        exclusion,
        severities,
        ..
    } = context;
    let is_plain_info = |hit: &Hit| {
        let file = store.file(hit.draft.span.file);
        hit.severity() == Severity::Info
            && !file.mentions().contains(Mentions::SILENCE)
            && !exclusion.covers(&file.source.path, false)
            && !severities.mentions(hit.rule.id)
    };
    config.only_counts_info
        && config.baseline.is_none()
        // The hits in a chart have yet to be moved to the values that cause them.
        && placed.unit.releases().is_empty()
        && hits.iter().all(is_plain_info)
        && placed.object.annotation(ANNOTATION).is_none()
}
