//! Reads a release of one of the VPA's charts, with its values, from each kind of declaration.
//!
//! The chart itself is usually remote, so its values are all that tells how the VPA is configured.

use rustc_hash::FxHashMap;

use crate::load::Store;
use crate::model::{Object, VpaChart, VpaRelease};
use crate::render::load_parsed_file;
use crate::source::{FileId, paths};
use crate::yaml::{Node, Style, Value, resolve_plain};

/// Gives `None` if the chart is none of the VPA's. A range such as `4.x` leaves the version
/// unknown.
fn identify_release(
    name: &Node,
    repository: Option<&str>,
    version: Option<&Node>,
) -> Option<VpaRelease> {
    let version = version
        .and_then(Node::as_str)
        .filter(|text| text.split('.').count() == 3)
        .and_then(|text| text.parse().ok());
    let chart = VpaChart::identify(name.as_str()?.rsplit('/').next()?, repository, version)?;
    Some(VpaRelease::new(chart, version, name.span))
}

/// The Flux objects that may say where a chart comes from, by their kind and name.
pub type ChartSources<'a> = FxHashMap<(&'a str, &'a str), &'a Node>;

/// Reads a HelmRelease.
pub fn of_flux<'a>(object: &'a Object, sources: &ChartSources<'a>) -> Option<VpaRelease> {
    let spec = object.node.get("spec")?;
    let source = |reference: &'a Node| {
        let id = (reference.str_at("kind")?, reference.str_at("name")?);
        sources.get(&id).copied()
    };
    let of_chart = |chart: &'a Node| {
        let reference = chart.get("sourceRef");
        // Where the repository is out of sight, its name often tells the publisher.
        let named = reference
            .and_then(|reference| reference.str_at("name"))
            .filter(|name| name.contains("fairwinds"));
        identify_release(
            chart.get("chart")?,
            reference
                .and_then(source)
                .and_then(|repository| repository.str_at("spec.url"))
                .or(named),
            chart.get("version"),
        )
    };
    let mut release = match spec
        .get("chartRef")
        .and_then(source)
        .and_then(|source| source.get("spec"))
    {
        Some(oci) if oci.get("url").is_some() => {
            identify_release(oci.get("url")?, oci.str_at("url"), oci.at("ref.tag"))?
        }
        Some(chart) => of_chart(chart)?,
        None => of_chart(spec.at("chart.spec")?)?,
    };
    // Flux shortens a name that it makes up itself.
    release.name = spec.get("releaseName").cloned();
    add_values(&mut release, spec.get("values"));
    release.post_renderers = spec
        .get("postRenderers")
        .filter(|list| !list.items().is_empty())
        .cloned();
    release.hidden_values = spec
        .items_at("valuesFrom")
        .first()
        .map(|reference| Node::unknown_at(reference.span));
    Some(release)
}

/// Reads one source of an Argo CD Application.
pub fn of_argo(store: &Store, source: &Node) -> Option<VpaRelease> {
    let mut release = identify_release(
        source.get("chart")?,
        source.str_at("repoURL"),
        source.get("targetRevision"),
    )?;
    release.name = source.at("helm.releaseName").cloned();
    let mut hidden = source.items_at("helm.valueFiles").first();
    match (source.at("helm.valuesObject"), source.at("helm.values")) {
        (None, Some(text)) => match store.embedded(text) {
            Ok(documents) => add_values(&mut release, documents.first()),
            Err(_) => hidden = Some(text),
        },
        (object, _) => add_values(&mut release, object),
    }
    for parameter in source.items_at("helm.parameters") {
        let Some((name, value)) = parameter.str_at("name").zip(parameter.get("value")) else {
            continue;
        };
        let typed = value
            .as_str()
            .and_then(resolve_plain)
            .filter(|typed| matches!(typed, Value::Bool(..) | Value::Int(0..1_000_000)));
        let leaf = match name.split_once('[') {
            Some(_) => Node::unknown_at(value.span),
            None => Node {
                value: typed.unwrap_or(value.value.clone()),
                style: Style::Derived,
                ..value.clone()
            },
        };
        let nested = name
            .split('[')
            .next()
            .unwrap_or(name)
            .rsplit('.')
            .take(8)
            .fold(leaf, |inner, key| {
                let mut map = Node::empty_map(value.span);
                map.set(inner.under(key));
                map
            });
        add_values(&mut release, Some(&nested));
    }
    release.hidden_values = hidden.map(|values| Node::unknown_at(values.span));
    Some(release)
}

/// Reads an entry of a kustomization's `helmCharts`.
pub fn of_kustomize(store: &Store, entry: &Node) -> Option<VpaRelease> {
    let directory = paths::directory_of(store.path(entry.span.file));
    let mut release = identify_release(
        entry.get("name")?,
        entry.str_at("repo"),
        entry.get("version"),
    )?;
    release.name = entry.get("releaseName").cloned();
    let add_values_file = |release: &mut VpaRelease, path: &Node| match path
        .as_str()
        .and_then(|name| load_parsed_file(store, &paths::resolve(directory, name), path.span).ok())
    {
        Some(file) => add_values(release, file.root()),
        None => release.hidden_values = Some(Node::unknown_at(path.span)),
    };
    if let Some(path) = entry.get("valuesFile") {
        add_values_file(&mut release, path);
    }
    add_values(&mut release, entry.get("valuesInline"));
    for path in entry.items_at("additionalValuesFiles") {
        add_values_file(&mut release, path);
    }
    Some(release)
}

/// Reads the `dependencies` of a local chart's `Chart.yaml`, with that chart's values for each.
pub fn of_umbrella(store: &Store, chart: FileId) -> Vec<VpaRelease> {
    let of_dependency = |dependency: &Node| {
        let mut release = identify_release(
            dependency.get("name")?,
            dependency.str_at("repository"),
            dependency.get("version"),
        )?;
        let values = store
            .load(
                &store.path(chart).with_file_name("values.yaml"),
                store.path(chart),
            )
            .ok()
            .and_then(|id| store.file(id).root());
        let condition = dependency
            .str_at("condition")
            .and_then(|path| values?.at(path.split(',').next()?));
        if condition.and_then(Node::as_bool) == Some(false) {
            return None;
        }
        add_values(
            &mut release,
            values.and_then(|values| {
                values.get(dependency.str_at("alias").or(dependency.str_at("name"))?)
            }),
        );
        Some(release)
    };
    let dependencies = store
        .file(chart)
        .root()
        .map_or(&[][..], |root| root.items_at("dependencies"));
    dependencies.iter().filter_map(of_dependency).collect()
}

/// Lays values over the earlier ones. As in Helm, maps are merged and all else is replaced.
fn add_values(release: &mut VpaRelease, values: Option<&Node>) {
    fn merge(base: &mut Node, upper: &Node) {
        if !(base.is_map() && upper.is_map()) {
            return base.assign(upper.clone());
        }
        for entry in upper.children() {
            match base.entry_mut(&entry.key) {
                Some(existing) => merge(existing, entry),
                None => base.set(entry.clone()),
            }
        }
    }
    if let Some(values) = values {
        merge(&mut release.values, values);
    }
}
