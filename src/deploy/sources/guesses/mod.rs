//! Guesses the releases of each chart that no other source deploys.
//!
//! Many repositories install a chart from a pipeline that vpalint cannot see. Such a chart is
//! released once with its defaults, and once with each values file in or beside its folder, such as
//! `values-prod.yaml`. No guess contradicts a declaration, so a file that some source gives to a
//! chart is never guessed.

mod beside;
mod pins;
mod values_files;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::local_charts::LocalChart;
use super::source::{Repository, Round, Source};
use crate::deploy::units::DeployedRelease;
use crate::load::Store;
use crate::render::helm::{Chart, Layer, Release, ReleaseBasis};
use crate::source::{FileId, paths};

pub struct Guesses;

impl Source for Guesses {
    fn declare_from_objects(&self, round: &Round, declarations: &mut Declarations) {
        let repository = round.repository;
        let store = repository.store;
        if !repository.takes_declared_releases() {
            return;
        }
        let deployed = deployed_charts(declarations, false);
        let scripted = deployed_charts(declarations, true);
        let charts = repository.charts.installable.par_iter();
        let undeclared: Vec<_> = charts
            .filter(|local| !deployed.contains(&local.chart.metadata.span.file))
            .map(|local| (&local.chart, files_in_chart(store, local)))
            .collect();
        if undeclared.is_empty() {
            return;
        }
        let beside = repository
            .charts
            .values_beside
            .get_or_init(|| beside::files_by_chart(repository));
        let given = given_values(store, declarations);
        let installed = installed_charts(declarations);
        let mut guesses = Vec::new();
        let mut unread = Vec::new();
        for (chart, in_chart) in undeclared {
            let beside = beside.get(&chart.metadata.span.file).into_iter().flatten();
            let (foreign, mut files): (Vec<_>, Vec<_>) = in_chart
                .iter()
                .chain(beside)
                .partition(|&&id| pins::is_for_another_chart(store, chart, id));
            if !foreign.is_empty() && files.is_empty() && !has_defaults(store, chart) {
                unread.extend(pins::uninstalled(chart, &installed));
                continue;
            }
            let count = files.len();
            files.retain(|&id| !given.contains(store.path(id)));
            let releases = guessed_releases(repository, chart, &files);
            if !scripted.contains(&chart.metadata.span.file) {
                guesses.extend(releases);
            } else if files.len() == count {
                // A script that uses none of the chart's values files, such as one for a laptop, says
                // nothing about them. It only takes the place of the guess with the defaults.
                guesses.extend(releases.into_iter().skip(1));
            }
        }
        declarations.releases.append(&mut guesses);
        declarations.unread.append(&mut unread);
    }
}

/// Gives the `Chart.yaml` of each chart that a script deploys, or else of each that something else
/// deploys, and those of their subcharts.
fn deployed_charts(declarations: &Declarations, by_script: bool) -> FxHashSet<FileId> {
    // A release with hidden values shows little, so the chart's own values files are still tried. A
    // guess must also stay where the chart declares itself, or nothing would be left to declare it.
    let replaces_guess = |deployed: &&DeployedRelease| {
        let own_chart = deployed.release.chart.metadata.span.file;
        deployed.is_scripted == by_script
            && !deployed.release.has_hidden_values()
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
    let embedded = declarations.embedded_releases.iter().filter(|_| !by_script);
    let charts = releases
        .chain(embedded)
        .flat_map(|release| release.chart.tree());
    charts.map(|chart| chart.metadata.span.file).collect()
}

/// Gives the values files that the declarations give to some chart.
fn given_values<'a>(store: &'a Store, declarations: &'a Declarations) -> FxHashSet<&'a Path> {
    let mut given: FxHashSet<_> = declarations
        .given_values
        .iter()
        .map(AsRef::as_ref)
        .collect();
    let deployed = declarations
        .releases
        .iter()
        .map(|deployed| (&deployed.release, deployed.guesses.as_slice()));
    let embedded = declarations
        .embedded_releases
        .iter()
        .map(|release| (release, &[][..]));
    for (release, guesses) in deployed.chain(embedded) {
        for layer in &release.layers {
            // A declaration that a guess renders must not take that guess's own file away.
            if let Layer::File(id) = layer
                && !guesses.iter().any(|(_, file)| *file == Some(*id))
            {
                given.insert(store.path(*id));
            }
        }
    }
    given
}

/// Gives the names of the charts that the declarations install, in sight or not.
fn installed_charts(declarations: &Declarations) -> FxHashSet<String> {
    let mut names = declarations.installed_charts.clone();
    for deployed in &declarations.releases {
        names.insert(deployed.release.chart.name().into());
    }
    names
}

fn files_in_chart<'a>(store: &Store, local: &'a LocalChart) -> &'a [FileId] {
    local
        .other_values_files
        .get_or_init(|| values_files::in_chart(store, &local.chart))
}

fn has_defaults(store: &Store, chart: &Chart) -> bool {
    let defaults = chart.values.and_then(|id| store.file(id).root());
    defaults.is_some_and(|values| values.entries().next().is_some())
}

/// Gives the guess with the defaults, and then one for each file.
fn guessed_releases(
    repository: &Repository,
    chart: &Arc<Chart>,
    files: &[FileId],
) -> Vec<DeployedRelease> {
    let guess = |file: Option<FileId>| {
        let other_files = files
            .iter()
            .copied()
            .filter(|other| Some(*other) != file)
            .collect();
        let mut release = Release::new(
            chart.clone(),
            ReleaseBasis::Guessed { other_files },
            repository.finder.kubernetes,
        );
        release.layers.extend(file.map(Layer::File));
        let title = file.map_or(String::new(), |id| {
            title(repository.store.path(id), &chart.files.directory)
        });
        let mut deployed = DeployedRelease::new(release, title);
        deployed.guesses.push((chart.metadata.span.file, file));
        deployed
    };
    [None]
        .into_iter()
        .chain(files.iter().copied().map(Some))
        .map(guess)
        .collect()
}

/// Writes the path of a values file from the chart's folder.
fn title(file: &Path, chart: &Path) -> String {
    if file.starts_with(chart) {
        paths::display(file, chart)
    } else {
        format!("../{}", paths::display(file, paths::directory_of(chart)))
    }
}
