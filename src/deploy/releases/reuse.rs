//! Tells whether a release renders the same after an edit as before, so that neither an editor
//! nor the trial of a fix need render it again.

use std::sync::Arc;

use crate::deploy::units::DeployedRelease;
use crate::load::Store;
use crate::render::helm::{Layer, Release, ReleaseBasis};
use crate::source::FileId;
use crate::yaml::Node;

/// Compares two releases that have the same key. Rendered objects point at the text of their
/// values, so each value must also be in the same place, and none in the edited file.
pub fn renders_the_same(before: &DeployedRelease, after: &DeployedRelease, edited: FileId) -> bool {
    let are_same = |before: &[Node], after: &[Node]| are_unmoved(before, after, edited);
    has_same_inputs(&before.release, &after.release, edited)
        && are_same(&before.post_renderers, &after.post_renderers)
        && are_same(
            before.common_metadata.as_slice(),
            after.common_metadata.as_slice(),
        )
        // A failure counts as certain only if no other values file has the key that is missing.
        && !(matches!(after.release.basis, ReleaseBasis::Guessed { .. }) && before.has_faults())
}

/// Compares a release of a helmfile before and after some files were edited. The values may have
/// moved, so this tells only that the objects are equal.
pub fn has_same_values(
    store: &Store,
    before: &DeployedRelease,
    after: &DeployedRelease,
    edited: &[FileId],
) -> bool {
    let is_same_layer = |(before, after): (&Layer, &Layer)| match (before, after) {
        (Layer::File(before), Layer::File(after)) => before == after && !edited.contains(before),
        (Layer::Values(before), Layer::Values(after)) => before.has_content_of(after),
        (Layer::Set(old_path, before), Layer::Set(path, after)) => {
            old_path == path && before.has_content_of(after)
        }
        (Layer::Hidden(before), Layer::Hidden(after)) => before.cause == after.cause,
        _ => false,
    };
    let [old, new] = [&before.release, &after.release];
    let is_in_chart = |&id: &FileId| {
        let charts = old.chart.tree();
        charts
            .iter()
            .any(|chart| store.path(id).starts_with(&chart.files.directory))
    };
    // Other sources can change a release in further ways, such as by the object that declares it.
    before.declared_by.is_none()
        && !before.is_scripted
        && !before.declaring_files.is_empty()
        && before.is_plain()
        && after.is_plain()
        && (&old.name, &old.namespace, &before.destination)
            == (&new.name, &new.namespace, &after.destination)
        && old.layers.len() == new.layers.len()
        && old.layers.iter().zip(&new.layers).all(is_same_layer)
        && !edited.iter().any(is_in_chart)
}

fn has_same_inputs(before: &Release, after: &Release, edited: FileId) -> bool {
    let settings = |release: &Release| {
        let flags = (release.ignores_defaults, release.skips_crds);
        (flags, release.kubernetes, release.secret_layers.clone())
    };
    let has_same_basis = match (&before.basis, &after.basis) {
        (ReleaseBasis::Declared, ReleaseBasis::Declared) => true,
        (ReleaseBasis::Guessed { other_files }, ReleaseBasis::Guessed { other_files: now }) => {
            other_files == now
        }
        _ => false,
    };
    let is_same_layer = |(before, after): (&Layer, &Layer)| match (before, after) {
        _ if before.file() == edited => false,
        (Layer::File(before), Layer::File(after)) => before == after,
        (Layer::Values(before), Layer::Values(after)) => is_unmoved(before, after, edited),
        (Layer::Set(old_path, before), Layer::Set(path, after)) => {
            old_path == path && is_unmoved(before, after, edited)
        }
        (Layer::Hidden(before), Layer::Hidden(after)) => before == after,
        _ => false,
    };
    // The library loads a chart anew if it has read the edited file.
    Arc::ptr_eq(&before.chart, &after.chart)
        && has_same_basis
        && settings(before) == settings(after)
        && before.layers.len() == after.layers.len()
        && before.layers.iter().zip(&after.layers).all(is_same_layer)
}

fn are_unmoved(before: &[Node], after: &[Node], edited: FileId) -> bool {
    let mut pairs = before.iter().zip(after);
    before.len() == after.len() && pairs.all(|(before, after)| is_unmoved(before, after, edited))
}

fn is_unmoved(before: &Node, after: &Node, edited: FileId) -> bool {
    let form = |node: &Node| (node.key, node.key_span, node.span, node.style, node.unknown);
    form(before) == form(after)
        && ![before.span.file, before.key_span.file].contains(&edited)
        && before.scalar_text() == after.scalar_text()
        && are_unmoved(before.children(), after.children(), edited)
}
