//! Makes the Helm release that a Flux HelmRelease declares.

use sha2::{Digest, Sha256};

use super::{chart_source, values};
use crate::deploy::sources::chart_finder::{ChartFinder, is_missing};
use crate::deploy::sources::place::located_chart::LocatedChart;
use crate::deploy::sources::source::Round;
use crate::deploy::units::{DeployedRelease, Unit};
use crate::model::Object;
use crate::render::helm::{Layer, Release};
use crate::render::{Cause, Unrendered};
use crate::yaml::{Node, is_placeholder};

/// Helm refuses a release with a longer name.
const LONGEST_NAME: usize = 53;
/// How many digits of its hash end a name that Flux has shortened.
const HASH_DIGITS: usize = 12;

pub fn release(round: &Round, unit: &Unit, object: &Object) -> Result<DeployedRelease, Unrendered> {
    let finder = round.repository.finder;
    let spec = object.node.get("spec").unwrap_or(&object.node);
    let source = chart_source::find(round, unit, object)?;
    let text = |key| {
        spec.get(key)
            .and_then(Node::text)
            .filter(|text| !text.is_empty())
    };
    let name = match (text("releaseName"), text("targetNamespace")) {
        (Some(name), _) => name.into(),
        (None, Some(namespace)) => format!("{namespace}-{}", object.name()),
        (None, None) => object.name().into(),
    };
    let mut release = finder.release(
        source.located.chart.clone(),
        shortened(name),
        text("targetNamespace").or(object.namespace()),
    );
    // Whether the next action is an install or an upgrade is not known.
    release.skips_schema_validation = spec.is_true_at("install.disableSchemaValidation")
        || spec.is_true_at("upgrade.disableSchemaValidation");
    release.skips_crds = skips_crds(spec);
    if let Some(chart_spec) = &source.chart_spec {
        add_values_files(finder, &source.located, chart_spec, &mut release);
    }
    values::add_layers(round, unit, object, &mut release);
    if object.uncertain {
        let named_at = object.name_node().head();
        release
            .layers
            .push(Layer::hidden(Cause::HiddenValues, named_at));
    }

    let mut deployed =
        DeployedRelease::new(release, format!("HelmRelease {}", object.qualified_name()));
    deployed.declaring_files = source.files;
    deployed.common_metadata = spec.get("commonMetadata").cloned();
    deployed.post_renderers = spec
        .items_at("postRenderers")
        .iter()
        .filter_map(|post_renderer| post_renderer.get("kustomize"))
        .cloned()
        .collect();
    Ok(deployed)
}

/// Tells whether neither an install nor an upgrade applies the chart's `crds` folder.
fn skips_crds(spec: &Node) -> bool {
    let skips_on_install =
        spec.str_at("install.crds") == Some("Skip") || spec.is_true_at("install.skipCRDs");
    skips_on_install
        && !matches!(
            spec.str_at("upgrade.crds"),
            Some("Create" | "CreateReplace")
        )
}

/// Cuts a name that is too long for Helm, and ends it with a hash of the whole name.
fn shortened(name: String) -> String {
    let start = name.get(..LONGEST_NAME - HASH_DIGITS - 1);
    match start.filter(|_| name.len() > LONGEST_NAME && !is_placeholder(&name)) {
        Some(start) => {
            let hash = format!("{:x}", Sha256::digest(&name));
            format!("{start}-{}", &hash[..HASH_DIGITS])
        }
        None => name,
    }
}

/// Puts the chart's `valuesFiles` in the place of its `values.yaml`. Their paths count from the top
/// of the source.
fn add_values_files(
    finder: ChartFinder,
    located: &LocatedChart,
    chart_spec: &Node,
    release: &mut Release,
) {
    // The beta APIs also have a single `valuesFile`, which comes first.
    let single = chart_spec.get("valuesFile");
    let entries: Vec<&Node> = single
        .into_iter()
        .chain(chart_spec.items_at("valuesFiles"))
        .collect();
    // Listed alone, this name means the chart's own file in any kind of source.
    if let [only] = entries[..]
        && matches!(only.as_str(), Some("values.yaml" | "./values.yaml"))
    {
        return;
    }
    for entry in entries {
        let path = format!("/{}", entry.as_str().unwrap_or_default());
        let layer = located.values_file(finder, &path, entry);
        release.ignores_defaults = true;
        if !(chart_spec.is_true_at("ignoreMissingValuesFiles") && is_missing(&layer)) {
            release.layers.push(layer);
        }
    }
}
