//! Makes the Helm releases that an Argo CD Application declares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directory;
use crate::deploy::sources::chart_finder::{ChartFinder, is_missing};
use crate::deploy::units::{DeployedRelease, Unit};
use crate::model::{Object, argo_application};
use crate::render::helm::{Chart, Layer};
use crate::render::{Cause, Unrendered};
use crate::source::RemoteChart;
use crate::yaml::Node;

/// Gives one release for each source that is a chart, or the reason why it cannot be made.
pub fn releases(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
) -> Vec<Result<DeployedRelease, Unrendered>> {
    let of_source = |source: &Node| {
        let (chart, top) = match find_chart(finder, application, source) {
            Ok(found) => found?,
            Err(unrendered) => return Some(Err(unrendered)),
        };
        let (source, overrides) =
            &directory::with_overrides(finder.store, application, source, &chart.files.directory);
        let is_packed = source.get("chart").is_some()
            || !finder
                .store
                .file_system()
                .has_directory(&chart.files.directory);
        if !is_packed
            && directory::Tool::of(finder.store, source, &chart.files.directory)
                != directory::Tool::Helm
        {
            return None;
        }
        let text = |node: &Node, path| {
            node.at(path)
                .and_then(Node::text)
                .filter(|text| !text.is_empty())
                .map(String::from)
        };
        let namespace = text(source, "helm.namespace")
            .or(text(&application.node, "spec.destination.namespace"));
        let mut release = finder.release(
            chart,
            text(source, "helm.releaseName").unwrap_or(application.name().into()),
            namespace.as_deref(),
        );
        release.layers = layers(
            finder,
            unit,
            application,
            source,
            &top,
            &release.chart.files.directory,
        );
        let mut deployed = DeployedRelease::new(
            release,
            format!("Application {}", application.qualified_name()),
        );
        deployed.declaring_files.extend(overrides.iter().flatten());
        deployed.release.layers.extend(
            overrides
                .iter()
                .filter_map(|file| file.clone().err())
                .map(Layer::Hidden),
        );
        Some(Ok(deployed))
    };
    argo_application::sources(application)
        .filter_map(of_source)
        .collect()
}

/// Gives the chart with the top of its repository, or `None` for a source that is no chart.
fn find_chart(
    finder: ChartFinder,
    application: &Object,
    source: &Node,
) -> Result<Option<(Arc<Chart>, PathBuf)>, Unrendered> {
    if let Some(name) = source.get("chart") {
        let version = source.get("targetRevision").filter(|node| !node.unknown);
        let remote = RemoteChart::new(
            source.str_at("repoURL"),
            name.as_str().unwrap_or_default(),
            version.and_then(Node::scalar_text).as_deref(),
        );
        let chart = finder.remote(&remote, name.head())?;
        let top = chart.files.directory.clone();
        return Ok(Some((chart, top)));
    }
    let Some(path) = source.get("path") else {
        return Ok(None);
    };
    match finder.at_path(application, path)? {
        None if path.unknown => Ok(None),
        None if argo_application::has_settings_for(source, "helm") => {
            Err(Unrendered::new(Cause::RemoteChart, path.head()))
        }
        found => Ok(found),
    }
}

/// Lists the values in the order in which Argo CD applies them: files, then inline values, then
/// parameters.
fn layers(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
    source: &Node,
    top: &Path,
    chart: &Path,
) -> Vec<Layer> {
    let mut layers = Vec::new();
    let Some(helm) = source.get("helm") else {
        return layers;
    };
    for entry in helm.items_at("valueFiles") {
        // With helm-secrets, the keys of a file are plain and its values are placeholders.
        let path = entry
            .as_str()
            .map(|path| path.strip_prefix("secrets://").unwrap_or(path))
            .unwrap_or_default();
        let (layer, is_own_repository) =
            match path.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
                Some((name, path)) => {
                    let repository = argo_application::sources(application)
                        .find(|other| other.str_at("ref") == Some(name))
                        .and_then(|other| other.str_at("repoURL"));
                    let tops = finder.tops(application);
                    let mut layers = tops
                        .iter()
                        .map(|top| finder.values_file(top, top, path, entry));
                    let layer = layers.find(|layer| !is_missing(layer));
                    let is_own_repository =
                        repository.is_some() && repository == source.str_at("repoURL");
                    (
                        layer.unwrap_or(Layer::hidden(Cause::Missing, entry.span)),
                        is_own_repository,
                    )
                }
                None => (finder.values_file(top, chart, path, entry), true),
            };
        let may_be_absent = helm.is_true_at("ignoreMissingValueFiles") && is_own_repository;
        if !(may_be_absent && is_missing(&layer)) {
            layers.push(layer);
        }
    }
    match (helm.get("valuesObject"), helm.get("values")) {
        (Some(values), _) => layers.push(Layer::of_values(values.clone())),
        (None, Some(text)) => match text.text().and_then(|text| {
            unit.releases()
                .iter()
                .find_map(|rendered| rendered.report.inline_values.get(text))
        }) {
            Some(rendered) => layers.extend(rendered.iter().cloned().map(Layer::Values)),
            None => layers.extend(finder.inline_values(text)),
        },
        (None, None) => {}
    }
    for parameter in helm
        .items_at("parameters")
        .iter()
        .chain(helm.items_at("fileParameters"))
    {
        let value = parameter
            .get("value")
            .cloned()
            .unwrap_or(Node::unknown_at(parameter.head()));
        layers.push(parameter.str_at("name").map_or(
            Layer::hidden(Cause::Placeholder, parameter.head()),
            |name| Layer::set(name, &value, !parameter.is_true_at("forceString")),
        ));
    }
    if application.uncertain {
        layers.push(Layer::hidden(
            Cause::HiddenValues,
            application.name_node().head(),
        ));
    }
    layers
}
