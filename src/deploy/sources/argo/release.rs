//! Makes the Helm release that a source of an Argo CD Application declares.

use super::environment::BuildEnvironment;
use super::value_files::ValueFiles;
use super::{chart_source, directory};
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::deploy::units::{DeployedRelease, Unit};
use crate::model::Object;
use crate::render::helm::{Layer, Release};
use crate::render::{Cause, Unrendered};
use crate::yaml::Node;

/// Gives one release for each source that is a chart, or the reason why it cannot be made.
pub fn releases(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
) -> Vec<Result<DeployedRelease, Unrendered>> {
    let mut releases = Vec::new();
    for (position, source) in directory::numbered_sources(application) {
        if source.get("plugin").is_some() {
            continue;
        }
        match release(finder, unit, application, source) {
            Ok(Some(mut deployed)) => {
                deployed.source_position = position;
                releases.push(Ok(deployed));
            }
            Ok(None) => {}
            Err(unrendered) => releases.push(Err(unrendered)),
        }
    }
    releases
}

/// Gives `None` for a source that Helm does not render.
fn release(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
    source: &Node,
) -> Result<Option<DeployedRelease>, Unrendered> {
    let Some(located) = chart_source::find(finder, application, source)? else {
        return Ok(None);
    };
    let store = finder.store;
    let folder = &located.chart.files.directory;
    let is_local_folder = located.is_local() && store.file_system().has_directory(folder);
    let overrides = if is_local_folder {
        directory::override_files(store, application, source, folder)
    } else {
        let names = directory::override_names(application);
        let load = |name: &String| match located.values_file(finder, name, source) {
            Layer::File(id) => Some(Ok(id)),
            _ => None,
        };
        names.iter().filter_map(load).collect()
    };
    let source = &directory::with_overrides(store, source, &overrides);
    if is_local_folder && directory::Tool::of(store, source, folder) != directory::Tool::Helm {
        return Ok(None);
    }
    let text = |node: &Node, path| {
        node.at(path)
            .and_then(Node::text)
            .filter(|text| !text.is_empty())
            .map(String::from)
    };
    let namespace =
        text(source, "helm.namespace").or(text(&application.node, "spec.destination.namespace"));
    let mut release = finder.release(
        located.chart.clone(),
        text(source, "helm.releaseName").unwrap_or(application.name().into()),
        namespace.as_deref(),
    );
    if let Some(helm) = source.get("helm") {
        let environment = BuildEnvironment {
            application,
            source,
        };
        let files = ValueFiles {
            finder,
            environment,
            located: &located,
        };
        set_options(helm, &mut release);
        release.layers = files.layers(helm);
        release.layers.extend(inline_layers(finder, unit, helm));
        release.layers.extend(parameter_layers(environment, helm));
    }
    if application.uncertain {
        let named_at = application.name_node().head();
        release
            .layers
            .push(Layer::hidden(Cause::HiddenValues, named_at));
    }
    let mut deployed = DeployedRelease::new(
        release,
        format!("Application {}", application.qualified_name()),
    );
    for file in overrides {
        match file {
            Ok(id) => deployed.declaring_files.push(id),
            Err(why) => deployed.release.layers.push(Layer::Hidden(why)),
        }
    }
    Ok(Some(deployed))
}

/// Gives the values of a source whose chart is out of sight. Its values files count as hidden,
/// since they may lie in that chart.
pub fn value_layers(
    finder: ChartFinder,
    unit: &Unit,
    application: &Object,
    source: &Node,
) -> Vec<Layer> {
    let Some(helm) = source.get("helm") else {
        return Vec::new();
    };
    let hidden = |file: &Node| Layer::hidden(Cause::HiddenValues, file.head());
    let mut layers: Vec<Layer> = helm.items_at("valueFiles").iter().map(hidden).collect();
    let environment = BuildEnvironment {
        application,
        source,
    };
    layers.extend(inline_layers(finder, unit, helm));
    layers.extend(parameter_layers(environment, helm));
    layers
}

fn set_options(helm: &Node, release: &mut Release) {
    release.skips_schema_validation = helm.is_true_at("skipSchemaValidation");
    release.skips_crds = helm.is_true_at("skipCrds");
    release.read_capabilities(helm);
}

/// Reads `valuesObject`, or else `values`. Argo CD never merges the two.
fn inline_layers(finder: ChartFinder, unit: &Unit, helm: &Node) -> Vec<Layer> {
    if let Some(values) = helm.get("valuesObject") {
        return vec![Layer::of_values(values.clone())];
    }
    let Some(string) = helm.get("values") else {
        return Vec::new();
    };
    // If a chart rendered the Application, it knows where each of these values came from.
    let rendered = string.text().and_then(|text| {
        let mut releases = unit.releases().iter();
        releases.find_map(|rendered| rendered.report.inline_values.get(text))
    });
    match rendered {
        Some(documents) => documents.iter().cloned().map(Layer::Values).collect(),
        None => finder.inline_values(string),
    }
}

/// Gives the parameters in Helm's order: `--set`, then `--set-string`, then `--set-file`.
fn parameter_layers(environment: BuildEnvironment, helm: &Node) -> Vec<Layer> {
    let layer = |parameter: &Node, value: &Node, is_typed| match parameter.str_at("name") {
        Some(name) => Layer::set(name, value, is_typed),
        None => Layer::hidden(Cause::Placeholder, parameter.head()),
    };
    let mut layers = Vec::new();
    for is_typed in [true, false] {
        for parameter in helm.items_at("parameters") {
            if parameter.is_true_at("forceString") == is_typed {
                continue;
            }
            let value = match parameter.get("value") {
                Some(value) => environment.expand(value),
                None => Node::string("", parameter.head()),
            };
            layers.push(layer(parameter, &value, is_typed));
        }
    }
    for parameter in helm.items_at("fileParameters") {
        layers.push(layer(parameter, &Node::unknown_at(parameter.head()), false));
    }
    layers
}
