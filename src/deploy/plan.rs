//! Divides a survey's files into units.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::delivery::Delivery;
use super::kustomize::Recipes;
use super::survey::Folder;
use super::unit::Source;
use super::{Mentions, Store, Survey, Unit, UnitKind};
use crate::source::FileId;

/// A chart's output, from `helm template`.
pub struct ChartOutput {
    pub chart: FileId,
    pub files: Vec<FileId>,
}

/// `deliveries` come with the recipes made for them.
pub fn units(
    store: &Store,
    survey: &Survey,
    recipes: &Recipes,
    deliveries: &[(Arc<Delivery>, usize)],
    charts: &[ChartOutput],
) -> Vec<Unit> {
    let delivered = deliveries.iter().map(|(_, recipe)| *recipe);
    let in_use: Vec<usize> = recipes.written().chain(delivered).collect();
    let included: FxHashSet<usize> = in_use.iter().flat_map(|&index| recipes[index].includes()).collect();
    let mut is_listed = Vec::new();
    for id in in_use.iter().flat_map(|&index| recipes[index].files()) {
        is_listed.resize(is_listed.len().max(id.0 as usize + 1), false);
        is_listed[id.0 as usize] = true;
    }
    let is_listed = |id: &FileId| is_listed.get(id.0 as usize) == Some(&true);
    let named: FxHashSet<_> = deliveries.iter().map(|(delivery, _)| delivery.directory.as_os_str()).collect();
    let of_recipe = |index: usize, kind| {
        Unit::new(&recipes[index].directory, kind, Source::Recipe(index), recipes[index].mentions)
    };

    let mut units = Vec::with_capacity(survey.folders.len());
    let mut rendered_templates = Vec::new();
    // The recipes of the survey's own kustomizations come first, in its order.
    let mut surveyed_recipes = 0..;
    for folder in &survey.folders {
        if let Some(index) = folder.kustomization.and_then(|_| surveyed_recipes.next())
            && !included.contains(&index)
            && !named.contains(folder.path.as_os_str())
        {
            units.push(of_recipe(
                index,
                if recipes[index].is_component() { UnitKind::Component } else { UnitKind::Root },
            ));
        }
        if let Some(chart) = folder.chart {
            let output = charts.iter().find(|output| output.chart == chart);
            rendered_templates.extend(
                output
                    .map(|_| [folder.path.join("templates"), folder.path.join("charts")])
                    .into_iter()
                    .flatten(),
            );
            let files = output.map(|output| output.files.clone()).unwrap_or_default();
            let mut unit = Unit::of_files(store, &folder.path, UnitKind::Chart(chart), files);
            unit.mentions |= Mentions::INSTALL;
            units.push(unit);
        }
        if !rendered_templates.iter().any(|templates| folder.path.starts_with(templates)) {
            add_unlisted(store, folder, &is_listed, &mut units);
        }
    }
    if !deliveries.is_empty() {
        units.extend(
            deliveries
                .iter()
                .map(|(delivery, index)| of_recipe(*index, UnitKind::Delivered(delivery.clone()))),
        );
        units.sort_by(|a, b| a.directory.cmp(&b.directory));
    }
    units.iter_mut().enumerate().for_each(|(position, unit)| unit.position = position);
    units
}

fn add_unlisted(store: &Store, folder: &Folder, is_listed: &impl Fn(&FileId) -> bool, units: &mut Vec<Unit>) {
    let unlisted: Vec<FileId> = folder.files.iter().copied().filter(|id| !is_listed(id)).collect();
    if unlisted.is_empty() {
        return;
    }
    if folder.kustomization.is_none() && unlisted.len() == folder.files.len() {
        return units.push(Unit::of_files(store, &folder.path, UnitKind::Loose, unlisted));
    }
    let neighbours: Arc<[FileId]> = folder.files.as_slice().into();
    for id in unlisted {
        let kind = UnitKind::LeftOut { neighbours: neighbours.clone(), kustomization: folder.kustomization };
        units.push(Unit::of_files(store, &folder.path, kind, vec![id]));
    }
}
