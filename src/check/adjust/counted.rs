//! Hits at info that are only counted, because nothing will show, fix or silence them. A large repository has
//! one for every few objects, and as findings they would take a tenth of a run's time and memory.

use super::silence::ANNOTATION;
use crate::check::hits::Hit;
use crate::check::setup::Context;
use crate::deploy::UnitObject;
use crate::finding::Severity;
use crate::load::Mentions;

/// Whether counting all the hits on an object gives the summary that finalizing them would.
pub fn are_only_counted(context: &Context, placed: UnitObject, hits: &[Hit]) -> bool {
    let Context {
        config,
        store,
        exclusion,
        severities,
        ..
    } = context;
    let is_plain = |hit: &Hit| {
        let file = store.file(hit.draft.span.file);
        hit.severity() == Severity::Info
            && !file.mentions().contains(Mentions::SILENCE)
            && !exclusion.covers(&file.source.path, false)
            && !severities.mentions(hit.rule.id)
    };
    config.only_counts_info
        && config.baseline.is_none()
        // A chart's hits are still to be moved to their values.
        && placed.unit.releases().is_empty()
        && hits.iter().all(is_plain)
        && placed.object.annotation(ANNOTATION).is_none()
}
