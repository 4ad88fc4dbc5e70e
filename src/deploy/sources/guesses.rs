//! Guesses the releases of each chart that no other source deploys.
//!
//! Many repositories install a chart from a pipeline that vpalint cannot see. Such a chart is
//! released once with its defaults, and once with each values file that lies beside them, such as
//! `values-prod.yaml`.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::chart_finder::ChartFinder;
use super::declarations::Declarations;
use super::local_charts::LocalChart;
use super::source::{Round, Source};
use crate::deploy::units::DeployedRelease;
use crate::load::{Headers, Store};
use crate::model::Object;
use crate::render::Unrendered;
use crate::render::helm::{Chart, Layer, Release, ReleaseBasis, why_no_map};
use crate::source::{FileId, paths};

pub struct Guesses;

impl Source for Guesses {
    fn declare_from_objects(&self, round: &Round, declarations: &mut Declarations) {
        let repository = round.repository;
        if !repository.takes_declared_releases() {
            return;
        }
        let deployed = deployed_charts(declarations);
        let finder = repository.finder;
        let charts = repository.charts.installable.par_iter();
        let undeclared = charts.filter(|local| !deployed.contains(&local.chart.metadata.span.file));
        declarations
            .releases
            .par_extend(undeclared.flat_map_iter(|local| guessed_releases(finder, local)));
    }
}

/// Gives the `Chart.yaml` of each chart that needs no guess, and those of its subcharts.
fn deployed_charts(declarations: &Declarations) -> FxHashSet<FileId> {
    // A release with hidden values shows little, so the chart's own values files are still tried. A
    // guess must also stay where the chart declares itself, or nothing would be left to declare it.
    let replaces_guess = |deployed: &&DeployedRelease| {
        let own_chart = deployed.release.chart.metadata.span.file;
        !deployed.release.has_hidden_values()
            && !deployed
                .guesses
                .iter()
                .any(|(chart, _)| *chart == own_chart)
    };
    let releases = declarations
        .releases
        .iter()
        .filter(replaces_guess)
        .map(|deployed| &deployed.release);
    let charts = releases
        .chain(&declarations.embedded_releases)
        .flat_map(|release| release.chart.tree());
    charts.map(|chart| chart.metadata.span.file).collect()
}

fn guessed_releases(finder: ChartFinder, local: &LocalChart) -> Vec<DeployedRelease> {
    let chart = &local.chart;
    let files = local
        .other_values_files
        .get_or_init(|| find_values_files(finder.store, chart));
    let guess = |file: Option<FileId>| {
        let other_files = files
            .iter()
            .copied()
            .filter(|other| Some(*other) != file)
            .collect();
        let mut release = Release::new(
            chart.clone(),
            ReleaseBasis::Guessed { other_files },
            finder.kubernetes,
        );
        release.layers.extend(file.map(Layer::File));
        let title = file.map(|id| paths::display(finder.store.path(id), &chart.files.directory));
        let mut deployed = DeployedRelease::new(release, title.unwrap_or_default());
        deployed.guesses.push((chart.metadata.span.file, file));
        deployed
    };
    [None]
        .into_iter()
        .chain(files.iter().copied().map(Some))
        .map(guess)
        .collect()
}

fn find_values_files(store: &Store, chart: &Chart) -> Arc<[FileId]> {
    chart
        .files
        .list_with_ignored(store, is_named_like_values)
        .iter()
        .filter(|name| name.contains('.'))
        // The walk has already reported a file that cannot be opened.
        .filter_map(|name| chart.files.load(store, name).ok())
        .filter(|&id| holds_values(store, id))
        .collect()
}

/// Takes a path within the chart. It also accepts the folders in which values files are kept, so
/// that they are listed.
fn is_named_like_values(path: &str) -> bool {
    let is_values_folder = |name: &str| name == "ci" || name == "values" || name.starts_with("env");
    let path = path.to_lowercase();
    let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
    match path.split('/').collect::<Vec<_>>()[..] {
        [name] if is_yaml => {
            (name.starts_with("values-")
                || name.starts_with("values.") && name.matches('.').count() > 1)
                && !name.contains("schema")
        }
        [name] => is_values_folder(name),
        [folder, _] => is_values_folder(folder) && is_yaml,
        _ => false,
    }
}

/// A file that does not parse counts as values too, so that its release reports the syntax error.
fn holds_values(store: &Store, id: FileId) -> bool {
    let file = store.file(id);
    if Unrendered::of_file(file).is_some() {
        return !Headers::of(&file.source.text).is_manifest();
    }
    let is_object =
        |document: &Object| document.is_manifest() && document.node.get("metadata").is_some();
    !file
        .content()
        .objects
        .iter()
        .any(|document| is_object(document) || why_no_map(&document.node).is_some())
}
