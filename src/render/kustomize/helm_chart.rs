//! Turns an entry of `helmCharts` into a Helm release.
//!
//! Such an entry also has a long form: a `HelmChartInflationGenerator` under `generators`.

use std::path::Path;

use super::documents::documents_at;
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::model::VpaChart;
use crate::render::helm::{ChartLibrary, Layer, Release, ReleaseBasis};
use crate::render::{Cause, Unrendered};
use crate::source::{RemoteChart, paths};
use crate::yaml::Node;

/// Gives the entries of the kustomization's `helmCharts`, and then those in the long form.
pub fn entries(store: &Store, directory: &Path, kustomization: &Node) -> Vec<Node> {
    let mut entries = kustomization.items_at("helmCharts").to_vec();
    for generator in kustomization.items_at("generators") {
        // A generator that cannot be read is reported when it is run.
        let configs = documents_at(store, directory, generator).unwrap_or_default();
        entries.extend(configs.into_iter().filter(is_long_form));
    }
    entries
}

/// Tells from a chart's name whether it installs the VPA or KEDA. Every check renders such a chart,
/// since it tells which release of them runs.
pub fn installs_autoscaler(chart: &str) -> bool {
    let name = chart.rsplit('/').next().unwrap_or(chart);
    name == "keda" || VpaChart::identify(name, None, None).is_some()
}

/// Tells what the words of a release, and the names of its charts, say that it may hold.
pub fn mentions(store: &Store, release: &Release) -> Mentions {
    let mut mentions = release.mentions(store);
    let charts = release.chart.tree();
    if charts.iter().any(|chart| installs_autoscaler(chart.name())) {
        mentions |= Mentions::INSTALL;
    }
    mentions
}

pub fn is_long_form(config: &Node) -> bool {
    config.str_at("apiVersion") == Some("builtin")
        && config.str_at("kind") == Some("HelmChartInflationGenerator")
}

/// Gives the release that `entry` describes. The chart is looked for in the `chartHome`, and then
/// as any remote chart is.
pub fn release(
    store: &Store,
    library: &ChartLibrary,
    directory: &Path,
    kustomization: &Node,
    entry: &Node,
    kubernetes: Option<Version>,
) -> Result<Release, Unrendered> {
    let named_at = entry.get("name").unwrap_or(entry).head();
    let name = entry
        .str_at("name")
        .ok_or(Unrendered::new(Cause::Placeholder, named_at))?;
    let version = entry.get("version");
    // The long form has its own `chartHome`, and takes no setting from the kustomization.
    let (home, usual_namespace) = if is_long_form(entry) {
        (entry.str_at("chartHome"), None)
    } else {
        (
            kustomization.str_at("helmGlobals.chartHome"),
            kustomization.str_at("namespace"),
        )
    };
    let home = paths::resolve(directory, home.unwrap_or("charts"));
    // kustomize keeps a chart that it has pulled in a directory that is named after the chart and
    // its version.
    let pulled = version
        .and_then(Node::scalar_text)
        .map(|version| format!("{name}-{version}/{name}"));
    let paths = pulled
        .as_deref()
        .into_iter()
        .chain([name])
        .map(|path| paths::resolve(&home, path));
    let local = paths
        .map(|path| library.load(store, &path, named_at))
        .find_map(Result::transpose);
    let chart =
        local.unwrap_or_else(|| library.remote(store, &reference(entry, name), named_at))?;
    let mut release = Release::new(chart, ReleaseBasis::Declared, kubernetes);
    release.name = entry
        .str_at("releaseName")
        .map_or(release.name, String::from);
    release.namespace = entry
        .str_at("namespace")
        .or(usual_namespace)
        .map(String::from);
    release.skips_crds = !entry.is_true_at("includeCRDs");
    release.read_capabilities(entry);
    let file = |path: &Node| match path.as_str() {
        Some(url) if url.contains("://") => Layer::of_url(store, url, path.span),
        Some(written) => Layer::of_path(store, &paths::resolve(directory, written), path.span),
        None => Layer::hidden(Cause::Placeholder, path.span),
    };
    let main = entry.get("valuesFile").map(file);
    let inline = entry.get("valuesInline").cloned().map(Layer::Values);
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
    Ok(release)
}

fn reference(entry: &Node, name: &str) -> RemoteChart {
    // This is the range that Helm's `--devel` stands for.
    let is_devel = entry
        .get("devel")
        .and_then(Node::scalar_text)
        .is_some_and(|text| text == "true");
    let version = entry.get("version").and_then(Node::scalar_text);
    let version = version.or(is_devel.then(|| ">0.0.0-0".into()));
    RemoteChart::new(
        entry.get("repo").and_then(Node::text),
        name,
        version.as_deref(),
    )
}
