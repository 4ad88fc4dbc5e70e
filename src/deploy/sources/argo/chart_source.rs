//! Finds the chart that a source of an Argo CD Application names.

use std::path::PathBuf;

use super::directory;
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::deploy::sources::place::located_chart::{LocatedChart, in_registry, in_repository};
use crate::model::Object;
use crate::model::argo_application::has_settings_for;
use crate::render::{Cause, Unrendered};
use crate::source::{KUSTOMIZATION_NAMES, RemoteChart, paths};
use crate::yaml::{Node, Value};

/// Tells whether the source is a chart in a Helm repository or an OCI registry. An OCI artifact can
/// hold plain manifests too, which a path or the settings of another tool would show.
pub fn is_package(source: &Node) -> bool {
    let is_whole = source
        .get("path")
        .is_none_or(|path| matches!(path.as_str(), Some("" | "." | "./")));
    !source.is_blank_at("chart")
        || (oci_url(source).is_some() && is_whole && !has_other_tool(source))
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
    let is_chart = has_settings_for(source, "helm");
    if !is_chart && !may_be_remote_chart(finder, application, source) {
        return Ok(None);
    }
    let url = source
        .str_at("repoURL")
        .filter(|_| oci_url(source).is_none());
    let revision = source
        .get("targetRevision")
        .filter(|revision| !matches!(revision.as_str(), Some("" | "HEAD")));
    let located = LocatedChart::in_git(finder, url, path, revision);
    if is_chart {
        return located.map(Some);
    }
    // Only the folder's files tell whether it is a chart, and a kustomization there would win.
    let cause = Cause::OtherRepository;
    let located = located.map_err(|why| Unrendered { cause, ..why })?;
    let files = &located.chart.files;
    let has = |name| {
        files
            .system(finder.store)
            .has_file(&files.directory.join(name))
    };
    if KUSTOMIZATION_NAMES.into_iter().any(has) {
        return Err(Unrendered::new(cause, path.head()));
    }
    Ok(Some(located))
}

/// Tells whether the source names a folder that this repository lacks, and nothing rules out that
/// it is a chart.
pub fn may_be_remote_chart(finder: ChartFinder, application: &Object, source: &Node) -> bool {
    let Some(path) = directory::path(source).filter(|_| !has_other_tool(source)) else {
        return false;
    };
    let has_path = |top: &PathBuf| {
        let directory = paths::resolve(top, path.trim_start_matches('/'));
        finder.library.probe(finder.store, directory).is_some()
    };
    !finder.tops(application).iter().any(has_path)
}

fn has_other_tool(source: &Node) -> bool {
    has_settings_for(source, "kustomize") || has_settings_for(source, "directory")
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
