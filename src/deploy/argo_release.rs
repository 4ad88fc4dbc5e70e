//! The releases that an Argo CD Application declares.

use std::path::Path;

use super::chart_finder::ChartFinder;
use super::release::DeployedRelease;
use super::{Unit, argo};
use crate::model::Object;
use crate::render::helm::Layer;
use crate::yaml::Node;

/// One for each source that is a chart, and `None` where that chart is not in sight.
pub fn releases(finder: ChartFinder, unit: &Unit, application: &Object) -> Vec<Option<DeployedRelease>> {
    let of_source = |source: &Node| {
        let found = match source.get("chart") {
            Some(name) => name
                .as_str()
                .and_then(|it| finder.library.stand_in(finder.store, it, source.get("targetRevision")))
                .map(|chart| {
                    let top = chart.files.directory.clone();
                    (chart, top)
                }),
            None => source.str_at("path").and_then(|path| finder.at_path(application, path)),
        };
        let Some((chart, top)) = found else {
            return source.get("chart").or(source.get("helm")).map(|_| None);
        };
        let (source, _) = &argo::with_overrides(finder.store, application, source, &chart.files.directory);
        let is_packed = source.get("chart").is_some()
            || !finder.store.file_system().has_directory(&chart.files.directory);
        if !is_packed && argo::Tool::of(finder.store, source, &chart.files.directory) != argo::Tool::Helm {
            return None;
        }
        let text = |node: &Node, path| {
            node.at(path).and_then(Node::text).filter(|it| !it.is_empty()).map(String::from)
        };
        let namespace =
            text(source, "helm.namespace").or(text(&application.node, "spec.destination.namespace"));
        let mut release = finder.release(
            chart,
            text(source, "helm.releaseName").unwrap_or(application.name().into()),
            namespace.as_deref(),
        );
        release.layers = layers(finder, unit, application, source, &top, &release.chart.files.directory);
        Some(Some(DeployedRelease::new(release, format!("Application {}", application.qualified_name()))))
    };
    argo::sources(application).filter_map(of_source).collect()
}

/// In Argo CD's order: files, then inline values, then parameters.
fn layers(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
    source: &Node,
    top: &Path,
    chart: &Path,
) -> Vec<Layer> {
    let mut layers = Vec::new();
    let Some(helm) = source.get("helm") else { return layers };
    for entry in helm.items_at("valueFiles") {
        // With helm-secrets, the keys of a file are plain and its values are placeholders.
        let path = entry.as_str().map(|it| it.strip_prefix("secrets://").unwrap_or(it)).unwrap_or_default();
        let (file, is_own_repository) = match path.strip_prefix('$').and_then(|it| it.split_once('/')) {
            Some((name, path)) => {
                let repository = argo::sources(application)
                    .find(|it| it.str_at("ref") == Some(name))
                    .and_then(|it| it.str_at("repoURL"));
                let file =
                    finder.tops(application).iter().find_map(|top| finder.values_file(top, top, path, entry));
                (file, repository.is_some() && repository == source.str_at("repoURL"))
            }
            None => (finder.values_file(top, chart, path, entry), !path.is_empty() && !path.contains("://")),
        };
        let may_be_absent = helm.is_true_at("ignoreMissingValueFiles") && is_own_repository;
        layers.extend(file.or((!may_be_absent).then_some(Layer::Hidden(entry.span))));
    }
    match (helm.get("valuesObject"), helm.get("values")) {
        (Some(values), _) => layers.push(Layer::Values(values.clone())),
        (None, Some(text)) => match text
            .text()
            .and_then(|text| unit.releases().iter().find_map(|it| it.report.inline_values.get(text)))
        {
            Some(rendered) => layers.extend(rendered.iter().cloned().map(Layer::Values)),
            None => layers.extend(finder.inline_values(text)),
        },
        (None, None) => {}
    }
    for parameter in helm.items_at("parameters").iter().chain(helm.items_at("fileParameters")) {
        let value = parameter.get("value").cloned().unwrap_or(Node::masked(parameter.head()));
        layers.push(parameter.str_at("name").map_or(Layer::Hidden(parameter.head()), |name| {
            Layer::set(name, &value, !parameter.is_true_at("forceString"))
        }));
    }
    layers.extend(application.uncertain.then_some(Layer::Hidden(application.origin())));
    layers
}
