//! Turns a call of `helm` into the release that it installs.

use std::path::Path;

use super::helm_command::Argument;
use super::invocation::Invocation;
use super::places::Places;
use super::variants::Variant;
use crate::deploy::sources::installation::{ChartReference, Installation, not_followed};
use crate::deploy::sources::traced_text::mark_for;
use crate::deploy::sources::traced_values::{set_layers, yaml_layers};
use crate::load::Store;
use crate::render::helm::Layer;
use crate::render::helm::marks_in;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, paths};
use crate::yaml::Node;

/// `url_of` gives the URL that `helm repo add` has given to a name.
pub fn installation(
    store: &Store,
    places: &Places,
    file: FileId,
    variant: &Variant,
    url_of: &dyn Fn(&str) -> Option<String>,
) -> Result<Installation, Unrendered> {
    let invocation = &variant.invocation;
    let command = &invocation.command;
    let Some(chart) = &command.chart else {
        return Err(not_followed(invocation.span, "its chart is not known"));
    };
    let call = Call {
        store,
        places,
        invocation,
        start: likeliest_start(places, invocation),
    };
    let text_of = |argument: &Option<Argument>| Some(argument.as_ref()?.as_str().to_string());
    let mut reference = ChartReference {
        span: chart.span,
        text: chart.as_str().into(),
        path: places.real(&invocation.absolute(chart.as_str()), call.start),
        repository: text_of(&command.repository),
        version: text_of(&command.version),
    };
    if !reference.path.as_ref().is_some_and(|path| places.has(path))
        && reference.repository.is_none()
        && let Some((alias, name)) = chart.as_str().split_once('/')
        && let Some(url) = url_of(alias)
    {
        reference.repository = Some(url);
        reference.text = name.into();
    }
    let name = match text_of(&command.name) {
        Some(name) if !name.contains("{{") => name,
        None if command.is_dry => "release-name".into(),
        _ => mark_for(invocation.span.start),
    };
    let mut details = vec![name.clone()];
    details.extend(
        variant
            .labels
            .iter()
            .filter(|label| **label != name)
            .cloned(),
    );
    let source = &store.file(invocation.span.file).source;
    let line = source.line_index(invocation.span.start as usize) + 1;
    let place = paths::display(&source.path, places.top);
    let mut variant_parts = variant.labels.clone();
    variant_parts.extend(text_of(&command.context));
    Ok(Installation {
        declared_at: invocation.span,
        title: format!("{} at {place}:{line}", details.join(", ")),
        name,
        namespace: text_of(&command.namespace),
        layers: call.layers(chart),
        chart: reference,
        other_files: [&[file][..], &invocation.sources].concat(),
        variant: (!variant_parts.is_empty()).then(|| variant_parts.join(", ")),
        post_renderer: command.post_renderer.as_ref().map(|program| program.span),
        skips_schema_validation: command.skips_schema_validation,
        skips_crds: command.skips_crds,
        kube_version: text_of(&command.kube_version),
        api_versions: command.api_versions.clone(),
        is_preview: command.is_dry
            || command.is_partial
            || command.has_unknown_subcommand()
            || places.is_in_test(),
    })
}

/// Gives the directory from which most of the command's paths exist.
fn likeliest_start<'a>(places: &Places<'a>, invocation: &Invocation) -> &'a Path {
    let command = &invocation.command;
    let score = |start: &&Path| {
        let real =
            |argument: &Argument| places.real(&invocation.absolute(argument.as_str()), start);
        let chart = command.chart.as_ref().and_then(real);
        let metadata = chart.into_iter().map(|chart| {
            let is_packed = chart
                .extension()
                .is_some_and(|extension| extension == "tgz");
            if is_packed {
                chart
            } else {
                chart.join("Chart.yaml")
            }
        });
        let paths = command.values_files.iter().filter_map(real).chain(metadata);
        paths.filter(|path| places.has(path)).count()
    };
    let best = places.starts.iter().copied().rev().max_by_key(score);
    best.unwrap_or(places.top)
}

struct Call<'a> {
    store: &'a Store,
    places: &'a Places<'a>,
    invocation: &'a Invocation,
    start: &'a Path,
}

impl Call<'_> {
    /// Lists the values in the order in which Helm applies them.
    fn layers(&self, chart: &Argument) -> Vec<Layer> {
        let command = &self.invocation.command;
        let hidden = |span| Layer::hidden(Cause::HiddenValues, span);
        let mut layers = Vec::from_iter(command.reused_values.map(hidden));
        let defaults = self
            .invocation
            .absolute(&format!("{}/values.yaml", chart.as_str()));
        for (path, changed_at) in &self.invocation.changed_defaults {
            if *path == defaults {
                layers.push(hidden(*changed_at));
            }
        }
        for file in &command.values_files {
            layers.extend(self.values_file(file));
        }
        let mut settings: Vec<_> = command.settings.iter().collect();
        settings.sort_by_key(|(flag, _)| Layer::SET_FLAGS.iter().position(|own| own == flag));
        for (flag, argument) in settings {
            for layer in set_layers(flag, &argument.text, argument.span) {
                layers.push(match layer {
                    // Such a file is often a key or a certificate, which no finding may show.
                    Layer::Set(path, value) if *flag == "--set-file" => {
                        Layer::Set(path, Node::unknown_at(value.span))
                    }
                    other => other,
                });
            }
        }
        layers.extend(command.unknown_flags.map(hidden));
        layers
    }

    fn values_file(&self, file: &Argument) -> Vec<Layer> {
        let path = self.invocation.absolute(file.as_str());
        if let Some(text) = self.invocation.written.get(&path) {
            return yaml_layers(text, file.span);
        }
        vec![match self.places.real(&path, self.start) {
            _ if path.contains("://") && marks_in(&path).next().is_none() => {
                Layer::of_url(self.store, file.as_str(), file.span)
            }
            _ if path.contains("://") => Layer::hidden(Cause::Remote, file.span),
            Some(real) if marks_in(&path).next().is_none() => {
                Layer::of_path(self.store, &real, file.span)
            }
            _ => Layer::hidden(Cause::HiddenValues, file.span),
        }]
    }
}
