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
    Chart, Release, ReleaseBasis, autoscaler_templates, releases_with_templates_enabled,
};
use crate::source::FileId;

/// Gives releases for the templates that are to be explored, and that none of the given releases
/// renders.
pub fn explored_releases(
    repository: &Repository,
    deployed: &[Arc<DeployedRelease>],
    embedded: &[Release],
) -> Vec<DeployedRelease> {
    let charts = repository.charts.installable.par_iter();
    charts
        .flat_map_iter(|local| explore_chart(repository, &local.chart, deployed, embedded))
        .map(with_title)
        .collect()
}

fn with_title(release: Release) -> DeployedRelease {
    let title = match &release.basis {
        ReleaseBasis::Explored { switches } if switches.len() == 1 => {
            format!("with {}", String::from_iter(switches.values().cloned()))
        }
        ReleaseBasis::Explored { switches } => {
            format!("with {} templates switched on", switches.len())
        }
        ReleaseBasis::Declared | ReleaseBasis::Guessed { .. } => String::new(),
    };
    DeployedRelease::new(release, title)
}

/// Switches on the templates of the chart that no release renders, starting from the values of its
/// first release.
fn explore_chart(
    repository: &Repository,
    chart: &Arc<Chart>,
    deployed: &[Arc<DeployedRelease>],
    embedded: &[Release],
) -> Vec<Release> {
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
    releases_with_templates_enabled(store, &base, &templates)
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
