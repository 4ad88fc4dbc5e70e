//! Finds the values file of an ApplicationSet whose path holds a field of a cluster.
//!
//! A common layout starts each path with a folder that the cluster's annotation names, and then
//! lists files for all clusters, for one environment and for one cluster. Most of those do not
//! exist, which can be told without knowing the cluster.

use std::path::PathBuf;

use crate::deploy::sources::path_pattern::{PathPattern, Piece, find_matches, pieces_of};
use crate::load::Store;
use crate::render::Cause;
use crate::render::helm::{Layer, marks_in};
use crate::source::{FileId, Span};

/// Gives the one file that fits if only the start of the path is unknown, and a missing file if none
/// fits. Otherwise the cluster decides, and the values are out of sight.
pub fn values_file(
    store: &Store,
    tops: &[PathBuf],
    path: &str,
    named_at: Span,
    earlier: &[FileId],
) -> Layer {
    let start = marks_in(path).next().filter(|mark| mark.start == 0);
    let rest = start.as_ref().map_or(path, |mark| &path[mark.end..]);
    let at_top = pieces_of(rest, marks_in(rest));
    let mut alternatives = vec![at_top.clone()];
    if start.is_some() {
        let folder = [Piece::Variable("start".into()), Piece::Text("/".into())];
        alternatives.push([&folder[..], &at_top].concat());
    }
    let from = store.path(named_at.file);
    let mut fitting = Vec::new();
    // Without a checkout, the outer candidates for the top are folders of the machine.
    let is_checkout = |top: &PathBuf| store.file_system().checkout_root(top).is_some();
    let Some(top) = tops.first().filter(|top| is_checkout(top)) else {
        return Layer::hidden(Cause::Placeholder, named_at);
    };
    for pieces in &alternatives {
        match find_matches(store, from, &[PathPattern::new(top, pieces)]) {
            Ok(matches) => fitting.extend(matches.into_iter().flat_map(|found| found.paths)),
            Err(_) => return Layer::hidden(Cause::Placeholder, named_at),
        }
    }
    // Argo CD reads a file only where it is first named.
    fitting.retain(|path| !store.find(path).is_some_and(|id| earlier.contains(&id)));
    match &fitting[..] {
        [] => Layer::hidden(Cause::Missing, named_at),
        [only] if marks_in(rest).next().is_none() => Layer::of_path(store, only, named_at),
        _ => Layer::hidden(Cause::Placeholder, named_at),
    }
}
