//! Finds the values files in a chart's folder that a guessed release may use.

use crate::load::{Headers, Store};
use crate::model::Object;
use crate::render::Unrendered;
use crate::render::helm::{Chart, why_no_map};
use crate::source::FileId;

pub fn in_chart(store: &Store, chart: &Chart) -> Vec<FileId> {
    chart
        .files
        .list_with_ignored(store, is_named_like_values)
        .iter()
        .filter(|name| name.contains('.'))
        // The walk has already reported a file that cannot be opened.
        .filter_map(|name| chart.files.load(store, name).ok())
        .filter(|&id| holds_values(store, id))
        .collect()
}

/// Takes a path within the chart. It also accepts the folders in which values files are kept, so
/// that they are listed.
fn is_named_like_values(path: &str) -> bool {
    let is_values_folder = |name: &str| name == "ci" || is_folder_of_values(name);
    let path = path.to_lowercase();
    let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
    match path.split('/').collect::<Vec<_>>()[..] {
        [name] if is_yaml => {
            (name.starts_with("values-")
                || name.starts_with("values.") && name.matches('.').count() > 1)
                && !name.contains("schema")
        }
        [name] => is_values_folder(name),
        [folder, _] => is_values_folder(folder) && is_yaml,
        _ => false,
    }
}

/// A file that does not parse counts as values too, so that its release reports the syntax error.
pub fn holds_values(store: &Store, id: FileId) -> bool {
    let file = store.file(id);
    if Unrendered::of_file(file).is_some() {
        return !Headers::of(&file.source.text).is_manifest();
    }
    let is_object =
        |document: &Object| document.is_manifest() && document.node.get("metadata").is_some();
    !file
        .content()
        .objects
        .iter()
        .any(|document| is_object(document) || why_no_map(&document.node).is_some())
}

pub fn is_folder_of_values(name: &str) -> bool {
    matches!(name, "values" | "value") || name.starts_with("env")
}
