//! Makes the Helm release that a Flux HelmRelease declares, with its values in Flux's order.

use base64::Engine;

use crate::deploy::sources::chart_finder::{ChartFinder, is_missing};
use crate::deploy::units::{DeployedRelease, Unit};
use crate::model::Object;
use crate::render::helm::Layer;
use crate::render::{Cause, Unrendered, kustomize};
use crate::source::paths;
use crate::yaml::{BASE64, Node};

/// Finds an object by kind and name, in the namespace of a HelmRelease.
pub type FindObject<'a> = &'a dyn Fn(&str, &str) -> Option<Object>;

pub fn release(
    finder: ChartFinder,
    unit: &Unit,
    object: &Object,
    find: FindObject,
) -> Result<DeployedRelease, Unrendered> {
    let spec = object.node.get("spec").unwrap_or(&object.node);
    let named_at = spec
        .at("chartRef.name")
        .or(spec.at("chart.spec.chart"))
        .unwrap_or(object.name_node())
        .head();
    let needs_source = |reference: &&Node| {
        finder.library.has_stand_ins() || reference.str_at("kind") == Some("HelmChart")
    };
    let source = spec
        .get("chartRef")
        .filter(needs_source)
        .and_then(|reference| find(reference.str_at("kind")?, reference.str_at("name")?));
    let chart_spec = source
        .as_ref()
        .map_or(spec.at("chart.spec"), |source| source.node.get("spec"));
    let chart_spec = chart_spec.ok_or(Unrendered::new(Cause::RemoteChart, named_at))?;
    let local = match (chart_spec.get("chart"), chart_spec.str_at("sourceRef.kind")) {
        (Some(path), Some("GitRepository" | "Bucket")) => finder.at_path(object, path)?,
        _ => None,
    };
    let (chart, top) = match (local, chart_spec.str_at("url")) {
        (Some((chart, top)), _) => (chart, Some(top)),
        (None, Some(url)) => (
            finder.stand_in(
                Some(url),
                chart_spec.at("ref.tag").or(chart_spec.at("ref.semver")),
                named_at,
            )?,
            None,
        ),
        (None, None) => (
            finder.stand_in(
                chart_spec.str_at("chart"),
                chart_spec.get("version"),
                named_at,
            )?,
            None,
        ),
    };
    let text = |key| {
        spec.get(key)
            .and_then(Node::text)
            .filter(|text| !text.is_empty())
    };
    let default_name = || {
        text("targetNamespace").map_or(object.name().into(), |namespace| {
            format!("{namespace}-{}", object.name())
        })
    };
    let mut release = finder.release(
        chart,
        text("releaseName").map_or_else(default_name, String::from),
        text("targetNamespace").or(object.namespace()),
    );

    let top = top.unwrap_or_else(|| release.chart.files.directory.clone());
    for path in chart_spec.items_at("valuesFiles") {
        let layer = finder.values_file(&top, &top, path.as_str().unwrap_or_default(), path);
        release.ignores_defaults = true;
        if !(chart_spec.is_true_at("ignoreMissingValuesFiles") && is_missing(&layer)) {
            release.layers.push(layer);
        }
    }
    // An entry with a `targetPath` sets a single value. Flux applies those last, over the inline
    // values too.
    let (single, whole): (Vec<_>, Vec<_>) = spec
        .items_at("valuesFrom")
        .iter()
        .partition(|reference| reference.str_at("targetPath").is_some());
    let mut secret_layers = Vec::new();
    let mut add_referenced = |layers: &mut Vec<Layer>, references: Vec<&Node>| {
        for reference in references {
            let first = layers.len();
            layers.extend(referenced_values(finder, unit, reference, find));
            if reference.str_at("kind") == Some("Secret") {
                secret_layers.extend(first..layers.len());
            }
        }
    };
    add_referenced(&mut release.layers, whole);
    release
        .layers
        .extend(spec.get("values").cloned().map(Layer::of_values));
    add_referenced(&mut release.layers, single);
    release.secret_layers = secret_layers;
    if object.uncertain {
        release.layers.push(Layer::hidden(
            Cause::HiddenValues,
            object.name_node().head(),
        ));
    }

    let mut deployed =
        DeployedRelease::new(release, format!("HelmRelease {}", object.qualified_name()));
    deployed
        .declaring_files
        .extend(source.map(|source| source.origin().file));
    deployed.post_renderers = spec
        .items_at("postRenderers")
        .iter()
        .filter_map(|post_renderer| post_renderer.get("kustomize"))
        .cloned()
        .collect();
    Ok(deployed)
}

/// Gives the values that an entry of `valuesFrom` refers to. They are hidden if its ConfigMap or
/// Secret is out of sight or encrypted.
fn referenced_values(
    finder: ChartFinder,
    unit: &Unit,
    reference: &Node,
    find: FindObject,
) -> Vec<Layer> {
    let kind = reference.str_at("kind").unwrap_or_default();
    let name = reference.str_at("name").unwrap_or_default();
    let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
    let value = find(kind, name)
        .filter(|holder| !holder.uncertain)
        .and_then(|holder| {
            let plain = holder
                .node
                .get(if kind == "Secret" {
                    "stringData"
                } else {
                    "data"
                })
                .and_then(|data| data.get(key))
                .cloned();
            let encoded = holder.node.get("data").and_then(|data| data.get(key));
            let decoded = || {
                Some(Node::string(
                    String::from_utf8(BASE64.decode(encoded?.as_str()?).ok()?).ok()?,
                    encoded?.span,
                ))
            };
            plain.or_else(decoded)
        });
    let generators = || {
        unit.generators()
            .iter()
            .filter(move |generator| generates(generator, kind, name))
    };
    let value = value.or_else(|| {
        generators()
            .flat_map(kustomize::literals)
            .filter(|literal| literal.key == key)
            .last()
    });
    match (reference.str_at("targetPath"), value) {
        (Some(path), value) => vec![Layer::set(
            path,
            &value.unwrap_or(Node::unknown_at(reference.head())),
            true,
        )],
        (None, Some(text)) if !text.text().is_some_and(|text| text.starts_with("ENC[")) => {
            finder.inline_values(&text)
        }
        (None, _) => {
            let hidden = Layer::hidden(
                Cause::HiddenValues,
                reference.get("name").unwrap_or(reference).head(),
            );
            vec![generated_values(finder, unit, kind, name, key).unwrap_or(hidden)]
        }
    }
}

fn generates(generator: &Node, kind: &str, name: &str) -> bool {
    generator
        .key
        .eq_ignore_ascii_case(&format!("{kind}Generator"))
        && generator.str_at("name") == Some(name)
}

/// Finds the file from which one of the unit's kustomizations generates the ConfigMap or the
/// Secret.
fn generated_values(
    finder: ChartFinder,
    unit: &Unit,
    kind: &str,
    name: &str,
    key: &str,
) -> Option<Layer> {
    let is_named = |generator: &&Node| generates(generator, kind, name);
    let mut files = unit
        .generators()
        .iter()
        .filter(is_named)
        .flat_map(|generator| generator.items_at("files"))
        .filter_map(|entry| {
            let (own_key, path) = kustomize::file_source(entry)?;
            (own_key == key).then(|| {
                (
                    paths::resolve(
                        paths::directory_of(finder.store.path(entry.span.file)),
                        path,
                    ),
                    entry.span,
                )
            })
        });
    let (path, at) = files.next_back()?;
    Some(Layer::of_path(finder.store, &path, at))
}
