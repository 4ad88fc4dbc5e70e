//! Makes up releases that switch on the autoscaler templates which no real release renders.
//!
//! A template behind `autoscaling.enabled: false` would otherwise stay unchecked until somebody
//! deploys it.

use std::sync::Arc;

use rayon::prelude::*;

use crate::config::Config;
use crate::deploy::sources::Repository;
use crate::deploy::units::DeployedRelease;
use crate::load::{Mentions, Store};
use crate::render::Renderer;
use crate::render::helm::{
    Chart, Release, ReleaseBasis, autoscaler_templates, release_with_template_enabled,
};
use crate::source::FileId;

/// Gives one release for each template that is to be explored, and that none of the given releases
/// renders.
pub fn explored_releases(
    repository: &Repository,
    deployed: &[Arc<DeployedRelease>],
    embedded: &[Release],
) -> Vec<DeployedRelease> {
    let store = repository.store;
    let charts = repository.charts.installable.par_iter();
    let dormant: Vec<_> = charts
        .flat_map_iter(|local| dormant_templates(repository, &local.chart, deployed, embedded))
        .collect();
    let with_title = |release: Release| {
        let title = match &release.basis {
            ReleaseBasis::Explored { switches, .. } => format!("with {switches}"),
            _ => String::new(),
        };
        DeployedRelease::new(release, title)
    };
    dormant
        .par_iter()
        .filter_map(|(base, template)| release_with_template_enabled(store, base, *template))
        .map(with_title)
        .collect()
}

/// Gives each template of the chart that no release renders, with the release whose values the
/// search starts from.
fn dormant_templates(
    repository: &Repository,
    chart: &Arc<Chart>,
    deployed: &[Arc<DeployedRelease>],
    embedded: &[Release],
) -> Vec<(Release, FileId)> {
    let store = repository.store;
    let mut templates = templates_to_explore(store, repository.config, chart);
    if templates.is_empty() {
        return Vec::new();
    }
    // With values out of sight, every template may be on, and none of them is checked.
    let shows_chart =
        |release: &Release| Arc::ptr_eq(&release.chart, chart) && !release.has_hidden_values();
    let deployed = deployed
        .iter()
        .filter(|deployed| shows_chart(&deployed.release));
    let embedded = embedded.iter().filter(|release| shows_chart(release));
    let outputs = deployed.clone().map(|deployed| deployed.render(store));
    for output in outputs.chain(embedded.clone().map(|release| release.render(store))) {
        templates.retain(|id| {
            !output
                .releases
                .iter()
                .any(|rendered| rendered.report.active_templates.contains(id))
        });
    }
    let mut releases = deployed.map(|deployed| &deployed.release).chain(embedded);
    let base = match releases.next() {
        Some(release) => release.clone(),
        None => Release::new(
            chart.clone(),
            ReleaseBasis::Declared,
            repository.finder.kubernetes,
        ),
    };
    templates
        .into_iter()
        .map(|template| (base.clone(), template))
        .collect()
}

/// `--explore-charts` asks for every autoscaler template. Without it, only those that the user
/// names are explored.
fn templates_to_explore(store: &Store, config: &Config, chart: &Arc<Chart>) -> Vec<FileId> {
    let is_wanted = |id: FileId| config.explore_charts || store.file(id).is_named;
    if !chart.file_ids().any(is_wanted) || !chart.mentions(store).contains(Mentions::AUTOSCALER) {
        return Vec::new();
    }
    autoscaler_templates(store, chart)
        .into_iter()
        .filter(|&id| is_wanted(id))
        .collect()
}
