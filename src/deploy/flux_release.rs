//! The release that a Flux HelmRelease declares.

use base64::Engine;

use super::Unit;
use super::chart_finder::ChartFinder;
use super::release::DeployedRelease;
use crate::model::Object;
use crate::render::helm::Layer;
use crate::render::kustomize;
use crate::source::paths;
use crate::yaml::{BASE64, Node};

/// Finds an object by kind and name, in the namespace of a HelmRelease.
pub type FindObject<'a> = &'a dyn Fn(&str, &str) -> Option<Object>;

/// `None` if the chart is not in sight.
pub fn release(
    finder: ChartFinder,
    unit: &Unit,
    object: &Object,
    find: FindObject,
) -> Option<DeployedRelease> {
    let spec = object.node.get("spec")?;
    let needs_source = |it: &&Node| finder.library.has_stand_ins() || it.str_at("kind") == Some("HelmChart");
    let source =
        spec.get("chartRef").filter(needs_source).and_then(|it| find(it.str_at("kind")?, it.str_at("name")?));
    let wanted = source.as_ref().map_or(spec.at("chart.spec"), |it| it.node.get("spec"))?;
    let (chart, top) = match (wanted.str_at("url"), wanted.str_at("sourceRef.kind")) {
        (Some(url), _) => (
            finder.library.stand_in(
                finder.store,
                url.rsplit('/').next()?,
                wanted.at("ref.tag").or(wanted.at("ref.semver")),
            )?,
            None,
        ),
        (_, Some("GitRepository" | "Bucket"))
            if let Some((chart, top)) = finder.at_path(object, wanted.str_at("chart")?) =>
        {
            (chart, Some(top))
        }
        _ => (
            finder.library.stand_in(
                finder.store,
                wanted.str_at("chart")?.rsplit('/').next()?,
                wanted.get("version"),
            )?,
            None,
        ),
    };
    let text = |key| spec.get(key).and_then(Node::text).filter(|it| !it.is_empty());
    let default_name =
        || text("targetNamespace").map_or(object.name().into(), |it| format!("{it}-{}", object.name()));
    let mut release = finder.release(
        chart,
        text("releaseName").map_or_else(default_name, String::from),
        text("targetNamespace").or(object.namespace()),
    );

    let top = top.unwrap_or_else(|| release.chart.files.directory.clone());
    for path in wanted.items_at("valuesFiles") {
        let file = path.as_str().and_then(|it| finder.values_file(&top, &top, it, path));
        release.ignores_defaults = true;
        release.layers.extend(
            file.or((!wanted.is_true_at("ignoreMissingValuesFiles")).then_some(Layer::Hidden(path.span))),
        );
    }
    // A single value is set last, over the inline values too.
    let (single, whole): (Vec<_>, Vec<_>) =
        spec.items_at("valuesFrom").iter().partition(|it| it.str_at("targetPath").is_some());
    release.layers.extend(whole.into_iter().flat_map(|it| referenced_values(finder, unit, it, find)));
    release.layers.extend(spec.get("values").cloned().map(Layer::Values));
    release.layers.extend(single.into_iter().flat_map(|it| referenced_values(finder, unit, it, find)));
    release.layers.extend(object.uncertain.then_some(Layer::Hidden(object.origin())));

    let mut deployed = DeployedRelease::new(release, format!("HelmRelease {}", object.qualified_name()));
    deployed.post_renderers =
        spec.items_at("postRenderers").iter().filter_map(|it| it.get("kustomize")).cloned().collect();
    Some(deployed)
}

/// An entry of `valuesFrom`.
fn referenced_values(finder: ChartFinder, unit: &Unit, reference: &Node, find: FindObject) -> Vec<Layer> {
    let (kind, name) =
        (reference.str_at("kind").unwrap_or_default(), reference.str_at("name").unwrap_or_default());
    let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
    let value = find(kind, name).filter(|it| !it.uncertain).and_then(|holder| {
        let plain = holder
            .node
            .get(if kind == "Secret" { "stringData" } else { "data" })
            .and_then(|it| it.get(key))
            .cloned();
        let encoded = holder.node.get("data").and_then(|it| it.get(key));
        let decoded = || {
            Some(Node::string(
                String::from_utf8(BASE64.decode(encoded?.as_str()?).ok()?).ok()?,
                encoded?.span,
            ))
        };
        plain.or_else(decoded)
    });
    let generators = || unit.generators().iter().filter(move |it| generates(it, kind, name));
    let value =
        value.or_else(|| generators().flat_map(kustomize::literals).filter(|it| it.key == key).last());
    match (reference.str_at("targetPath"), value) {
        (Some(path), value) => vec![Layer::set(path, &value.unwrap_or(Node::masked(reference.head())), true)],
        (None, Some(text)) if !text.text().is_some_and(|it| it.starts_with("ENC[")) => {
            finder.inline_values(&text)
        }
        (None, _) => {
            vec![generated_values(finder, unit, kind, name, key).unwrap_or(Layer::Hidden(reference.head()))]
        }
    }
}

fn generates(generator: &Node, kind: &str, name: &str) -> bool {
    generator.key.eq_ignore_ascii_case(&format!("{kind}Generator")) && generator.str_at("name") == Some(name)
}

/// The file from which one of the unit's kustomizations generates the ConfigMap or the Secret.
fn generated_values(finder: ChartFinder, unit: &Unit, kind: &str, name: &str, key: &str) -> Option<Layer> {
    let is_named = |it: &&Node| generates(it, kind, name);
    let mut files =
        unit.generators().iter().filter(is_named).flat_map(|it| it.items_at("files")).filter_map(|entry| {
            let (own_key, path) = kustomize::file_source(entry)?;
            (own_key == key).then(|| {
                (paths::resolve(paths::directory_of(finder.store.path(entry.span.file)), path), entry.span)
            })
        });
    let (path, at) = files.next_back()?;
    Some(Layer::of_file(finder.store, finder.store.load(&path), at))
}
