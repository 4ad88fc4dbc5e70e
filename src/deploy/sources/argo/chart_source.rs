//! Finds the chart that a source of an Argo CD Application names.

use crate::deploy::sources::chart_finder::ChartFinder;
use crate::deploy::sources::place::located_chart::{LocatedChart, in_registry, in_repository};
use crate::model::Object;
use crate::model::argo_application::has_settings_for;
use crate::render::Unrendered;
use crate::source::RemoteChart;
use crate::yaml::{Node, Value};

/// Tells whether the source is a chart in a Helm repository or an OCI registry. An OCI artifact can
/// hold plain manifests too, which a path or the settings of another tool would show.
pub fn is_package(source: &Node) -> bool {
    let is_whole = source
        .get("path")
        .is_none_or(|path| matches!(path.as_str(), Some("" | "." | "./")));
    let has_other_tool = ["kustomize", "directory"]
        .iter()
        .any(|tool| has_settings_for(source, tool));
    !source.is_blank_at("chart") || (oci_url(source).is_some() && is_whole && !has_other_tool)
}

/// Gives `None` for a source that is no chart, or not known to be one.
pub fn find(
    finder: ChartFinder,
    application: &Object,
    source: &Node,
) -> Result<Option<LocatedChart>, Unrendered> {
    if is_package(source) {
        let name = source.get("chart").filter(|_| !source.is_blank_at("chart"));
        let named_at = name.or(source.get("repoURL")).unwrap_or(source).head();
        return LocatedChart::package(finder, &package(source), named_at).map(Some);
    }
    let Some(path) = source.get("path").filter(|path| !path.unknown) else {
        return Ok(None);
    };
    if let Some(found) = finder.at_path(application, path)? {
        return Ok(Some(LocatedChart::local(found)));
    }
    if !has_settings_for(source, "helm") {
        return Ok(None);
    }
    let url = source
        .str_at("repoURL")
        .filter(|_| oci_url(source).is_none());
    let revision = source
        .get("targetRevision")
        .filter(|revision| !matches!(revision.as_str(), Some("" | "HEAD")));
    LocatedChart::in_git(finder, url, path, revision).map(Some)
}

fn oci_url(source: &Node) -> Option<&Node> {
    let is_oci = |url: &&Node| url.text().is_some_and(|text| text.starts_with("oci://"));
    source.get("repoURL").filter(is_oci)
}

fn package(source: &Node) -> RemoteChart {
    let version = source.get("targetRevision");
    let name = source
        .get("chart")
        .filter(|name| !matches!(name.as_str(), Some("" | ".")));
    let Some(url) = source.get("repoURL") else {
        return in_repository(None, name.unwrap_or(source), version);
    };
    let written = url.text().unwrap_or_default().trim_end_matches('/');
    let Some(name) = name else {
        return in_registry(url, version);
    };
    let chart = name.text().unwrap_or_default();
    let address = match written.split_once("://") {
        // An `oci://` URL names the artifact itself, and `chart` only repeats its name.
        Some(("oci", _)) if written.rsplit('/').next() == Some(chart) => written.into(),
        Some(("oci", _)) => format!("{written}/{chart}"),
        // An address without a scheme is that of a registry.
        None if !written.is_empty() => format!("oci://{written}/{chart}"),
        _ => return in_repository(url.as_str(), name, version),
    };
    let artifact = Node {
        value: Value::Str(address.into()),
        unknown: url.unknown || name.unknown,
        ..url.clone()
    };
    in_registry(&artifact, version)
}
