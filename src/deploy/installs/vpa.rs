//! Finds the VPA's installs.

use crate::deploy::units::{Unit, UnitKind, Workspace};
use crate::load::Store;
use crate::model::{Install, Kind, Object, VpaChart, VpaRelease, argo_application};
use crate::render::{Cause, load_parsed_file};
use crate::source::{FileId, paths};
use crate::yaml::{Node, Style, Value, resolve_plain};

/// Gives every install of the VPA, with the unit that holds it.
pub fn vpa_installs<'a>(store: &Store, workspace: &'a Workspace) -> Vec<(&'a Unit, Install)> {
    let units = &workspace.units_with_installs(store);
    let is_source = |object: &&Object| object.group() == "source.toolkit.fluxcd.io";
    let sources: Vec<&Object> = units
        .iter()
        .flat_map(|unit| unit.objects())
        .filter(is_source)
        .collect();
    let mut found = Vec::new();
    // The values of an umbrella chart, a HelmRelease or an Application say more than the Deployments that they render.
    let is_known_by_values = |unit: &Unit| {
        let mut charts = unit
            .release()
            .into_iter()
            .flat_map(|it| it.release.chart.tree());
        let is_declared = unit.release().is_some_and(|it| {
            it.declared_by
                .as_ref()
                .is_some_and(|it| it.node.at("spec.source.path").is_none())
        });
        charts.any(|it| {
            !of_umbrella(store, it.metadata.span.file).is_empty()
                || (is_declared
                    && VpaChart::identify(it.name(), None, it.version().parse().ok())
                        .is_some_and(|it| it != VpaChart::Other))
        })
    };
    for &unit in units
        .iter()
        .filter(|unit| !unit.is_explored() && !is_known_by_values(unit))
    {
        let mut installs = Vec::new();
        for object in unit.objects() {
            let of_object = |release: VpaRelease| Install::from_release(release, Some(object));
            match object.kind {
                Kind::Workload => installs.extend(Install::from_deployment(object)),
                Kind::VpaController => installs.extend(Install::from_controller(object)),
                Kind::HelmRelease => installs.extend(of_flux(object, &sources).map(of_object)),
                Kind::ArgoApplication => installs.extend(
                    argo_application::sources(object)
                        .filter_map(|it| of_argo(store, it))
                        .map(of_object),
                ),
                _ => {}
            }
        }
        let templates = unit.unrendered().iter().filter(|unrendered| {
            matches!(
                unrendered.cause,
                Cause::Template | Cause::UnknownAutoscaler | Cause::UnknownWorkload
            )
        });
        installs.extend(templates.filter_map(|unrendered| {
            Install::from_template(&store.file(unrendered.span.file).source.text)
        }));
        let mut releases: Vec<_> = unit
            .helm_charts()
            .iter()
            .filter_map(|it| of_kustomize(store, it))
            .collect();
        if let UnitKind::Chart(chart) = &unit.kind {
            releases.extend(of_umbrella(store, *chart));
        }
        installs.extend(
            releases
                .into_iter()
                .map(|release| Install::from_release(release, None)),
        );
        found.extend(installs.into_iter().map(|install| (unit, install)));
    }
    found
}

/// A range such as `4.x` names no version.
fn release(name: &Node, repository: Option<&str>, version: Option<&Node>) -> Option<VpaRelease> {
    let version = version
        .and_then(Node::as_str)
        .filter(|it| it.split('.').count() == 3)
        .and_then(|it| it.parse().ok());
    let chart = VpaChart::identify(name.as_str()?.rsplit('/').next()?, repository, version)?;
    Some(VpaRelease::new(chart, version, name.span))
}

fn of_flux(object: &Object, sources: &[&Object]) -> Option<VpaRelease> {
    let spec = object.node.get("spec")?;
    let source = |reference: &Node| {
        let is_named = |it: &&&Object| {
            reference.str_at("kind") == Some(it.kind_name())
                && reference.str_at("name") == Some(it.name())
        };
        sources.iter().find(is_named).map(|source| &source.node)
    };
    let of_chart = |chart: &Node| {
        let reference = chart.get("sourceRef");
        // Where the repository is out of sight, its name often tells the publisher.
        let named = reference
            .and_then(|it| it.str_at("name"))
            .filter(|name| name.contains("fairwinds"));
        release(
            chart.get("chart")?,
            reference
                .and_then(source)
                .and_then(|it| it.str_at("spec.url"))
                .or(named),
            chart.get("version"),
        )
    };
    let mut release = match spec
        .get("chartRef")
        .and_then(source)
        .and_then(|it| it.get("spec"))
    {
        Some(oci) if oci.get("url").is_some() => {
            release(oci.get("url")?, oci.str_at("url"), oci.at("ref.tag"))?
        }
        Some(chart) => of_chart(chart)?,
        None => of_chart(spec.at("chart.spec")?)?,
    };
    // Flux shortens a name that it makes up itself.
    release.name = spec.get("releaseName").cloned();
    layer(&mut release, spec.get("values"));
    release.post_renderers = spec
        .get("postRenderers")
        .filter(|it| !it.items().is_empty())
        .cloned();
    release.hidden_values = spec
        .items_at("valuesFrom")
        .first()
        .map(|it| Node::masked(it.span));
    Some(release)
}

fn of_argo(store: &Store, source: &Node) -> Option<VpaRelease> {
    let mut release = release(
        source.get("chart")?,
        source.str_at("repoURL"),
        source.get("targetRevision"),
    )?;
    release.name = source.at("helm.releaseName").cloned();
    let mut hidden = source.items_at("helm.valueFiles").first();
    match (source.at("helm.valuesObject"), source.at("helm.values")) {
        (None, Some(text)) => match store.embedded(text) {
            Ok(documents) => layer(&mut release, documents.first()),
            Err(_) => hidden = Some(text),
        },
        (object, _) => layer(&mut release, object),
    }
    for parameter in source.items_at("helm.parameters") {
        let Some((name, value)) = parameter.str_at("name").zip(parameter.get("value")) else {
            continue;
        };
        let typed = value
            .as_str()
            .and_then(resolve_plain)
            .filter(|it| matches!(it, Value::Bool(..) | Value::Int(0..1_000_000)));
        let leaf = match name.split_once('[') {
            Some(_) => Node::masked(value.span),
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
        layer(&mut release, Some(&nested));
    }
    release.hidden_values = hidden.map(|it| Node::masked(it.span));
    Some(release)
}

/// An entry of a kustomization's `helmCharts`.
fn of_kustomize(store: &Store, entry: &Node) -> Option<VpaRelease> {
    let directory = paths::directory_of(store.path(entry.span.file));
    let mut release = release(
        entry.get("name")?,
        entry.str_at("repo"),
        entry.get("version"),
    )?;
    release.name = entry.get("releaseName").cloned();
    let layer_file = |release: &mut VpaRelease, path: &Node| match path
        .as_str()
        .and_then(|it| load_parsed_file(store, &paths::resolve(directory, it), path.span).ok())
    {
        Some(file) => layer(release, file.root()),
        None => release.hidden_values = Some(Node::masked(path.span)),
    };
    entry
        .get("valuesFile")
        .into_iter()
        .for_each(|path| layer_file(&mut release, path));
    layer(&mut release, entry.get("valuesInline"));
    entry
        .items_at("additionalValuesFiles")
        .iter()
        .for_each(|path| layer_file(&mut release, path));
    Some(release)
}

fn of_umbrella(store: &Store, chart: FileId) -> Vec<VpaRelease> {
    let of_dependency = |dependency: &Node| {
        let mut release = release(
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
        layer(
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

/// Helm merges maps, and replaces all else.
fn layer(release: &mut VpaRelease, values: Option<&Node>) {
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
    values
        .into_iter()
        .for_each(|values| merge(&mut release.values, values));
}
