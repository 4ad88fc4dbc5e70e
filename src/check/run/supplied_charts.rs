//! Moves the hits in a chart under `--chart-dir` to the repository's own text, as `fetched.rs` does
//! for the cache.
//!
//! A change to such a copy reaches no cluster, and a code host cannot show it. The copy may be of a
//! chart that the same team keeps elsewhere, so a hit keeps its severity.

use std::path::Path;

use super::fetched::point_at;
use crate::check::hits::Hit;
use crate::check::setup::Context;
use crate::deploy::Unit;
use crate::source::{FileId, Span, Untracked, why_untracked};

pub fn move_to_repository(context: &Context, unit: &Unit, hits: &mut [Hit]) {
    if context.config.chart_directories.is_empty() {
        return;
    }
    for hit in hits {
        let Some((place, chart)) = deploying_text(context, unit, hit.draft.span.file) else {
            continue;
        };
        let is_copy = |span: Span| {
            !span.is_nowhere() && is_copy(context, context.store.path(span.file), place.file)
        };
        let draft = &mut hit.draft;
        if !is_copy(draft.span) {
            continue;
        }
        draft.repair = None;
        // A silence or a baseline entry for the chart's line counts too.
        draft.in_base.get_or_insert((draft.span, hit.path.clone()));
        let mut related = draft.related.iter();
        let (span, label) = match related.position(|(span, _)| !is_copy(*span)) {
            Some(index) => draft.related.remove(index),
            None => (place, format!("this deploys {chart}")),
        };
        point_at(hit, span, label, "in the copy under --chart-dir");
    }
}

/// Finds the text that deploys the chart which has this file, and gives it with the chart's name.
fn deploying_text<'u>(context: &Context, unit: &'u Unit, file: FileId) -> Option<(Span, &'u str)> {
    let mut charts = unit
        .releases()
        .iter()
        .map(|rendered| &rendered.release.chart);
    let chart = charts.find(|chart| chart.file_ids().any(|id| id == file))?;
    let declared_at = unit.release().and_then(|deployed| deployed.declared_at);
    let names = unit
        .helm_charts()
        .iter()
        .filter_map(|entry| entry.get("name"));
    let names = names.filter(|name| name.as_str() == Some(chart.name()));
    // Nothing declares a guessed release, whose chart has the copy as a dependency.
    let mut places = declared_at
        .into_iter()
        .chain(names.map(|name| name.span))
        .chain([chart.name_span()]);
    let place = places.find(|place| !is_supplied(context, context.store.path(place.file)))?;
    Some((place, chart.name()))
}

fn is_supplied(context: &Context, path: &Path) -> bool {
    let mut directories = context.config.chart_directories.iter();
    directories.any(|directory| path.starts_with(directory))
}

/// Tells whether the file is no source of the repository that holds `declaring`. A chart's folder
/// that is committed there is the user's own, even if `--chart-dir` names it.
fn is_copy(context: &Context, path: &Path, declaring: FileId) -> bool {
    let files = context.store.file_system();
    let declaring = context.store.path(declaring);
    let untracked = why_untracked(files, path, declaring);
    let is_packed = path.to_string_lossy().contains(".tgz");
    let is_elsewhere = files.checkout_root(declaring).is_none() && !path.starts_with(&context.base);
    matches!(untracked, Some(Untracked::Outside))
        || (is_supplied(context, path) && (untracked.is_some() || is_packed || is_elsewhere))
}
