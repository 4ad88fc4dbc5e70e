//! An entry of `helmCharts`.

use std::path::Path;

use crate::config::Version;
use crate::model::Store;
use crate::render::helm::{Basis, ChartLibrary, Layer, Release};
use crate::source::paths;
use crate::yaml::Node;

/// `None` if the chart is neither in the kustomization's `chartHome` nor under `--chart-dir`.
pub fn release(
    store: &Store,
    library: &ChartLibrary,
    directory: &Path,
    kustomization: &Node,
    entry: &Node,
    kubernetes: Option<Version>,
) -> Option<Release> {
    let (name, version) = (entry.str_at("name")?, entry.get("version"));
    let home = paths::resolve(directory, kustomization.str_at("helmGlobals.chartHome").unwrap_or("charts"));
    // kustomize keeps a chart that it pulled under its version.
    let pulled = version.and_then(Node::scalar_text).map(|it| format!("{name}-{it}/{name}"));
    let local = pulled
        .as_deref()
        .into_iter()
        .chain([name])
        .find_map(|path| library.load(store, &paths::resolve(&home, path)));
    let mut release =
        Release::new(local.or_else(|| library.stand_in(store, name, version))?, Basis::Declared, kubernetes);
    release.name = entry.str_at("releaseName").map_or(release.name, String::from);
    release.namespace = entry.str_at("namespace").or(kustomization.str_at("namespace")).map(String::from);
    let file = |path: &Node| {
        Layer::of_file(
            store,
            path.as_str().and_then(|it| store.load(&paths::resolve(directory, it))),
            path.span,
        )
    };
    let (main, inline) =
        (entry.get("valuesFile").map(file), entry.get("valuesInline").cloned().map(Layer::Values));
    let layers = match entry.str_at("valuesMerge") {
        Some("replace") => [inline.or(main), None],
        Some("merge") => [inline, main.or(release.chart.values.map(Layer::File))],
        _ => [main, inline],
    };
    release.layers = layers
        .into_iter()
        .flatten()
        .chain(entry.items_at("additionalValuesFiles").iter().map(file))
        .collect();
    Some(release)
}
