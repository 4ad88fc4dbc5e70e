//! Decides which workloads the dump may be of, from the given paths and `--cluster`.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::lineage::Lineage;
use super::project::Project;
use crate::config::Error;
use crate::deploy::{Applier, ClusterPaths, Unit, UnitObject};
use crate::render::helm::Layer;
use crate::source::{FileId, without_credentials};
use crate::suggest::suggest_or_list;
use crate::yaml::Node;

pub struct Choice {
    /// The files at or below the given paths.
    files: FxHashSet<FileId>,
    /// For each unit, this tells whether it is in the cluster and is not excluded.
    is_eligible: Vec<bool>,
    /// For each unit, this tells whether the given paths hold it or something that deploys it.
    is_inside: Vec<bool>,
}

impl Choice {
    pub fn new<'a>(
        project: &'a Project,
        lineage: &Lineage<'a>,
        cluster: Option<&str>,
    ) -> Result<Choice, Error> {
        let given: FxHashSet<&Path> = project.paths.iter().map(AsRef::as_ref).collect();
        let is_given = |path: &Path| path.ancestors().any(|ancestor| given.contains(ancestor));
        let files = project.store().files();
        let files: FxHashSet<FileId> = files
            .filter(|file| is_given(&file.source.path))
            .map(|file| file.id)
            .collect();
        let units = &project.workspace.units;
        let is_named: Vec<bool> = units
            .iter()
            .map(|unit| is_given(&unit.directory) || is_declared_in(unit, &files))
            .collect();
        let is_in_cluster = match cluster {
            Some(name) => units_of_cluster(project, name)?,
            None => vec![true; units.len()],
        };
        // A file that its kustomization leaves out is deployed only as far as the user says so.
        let named_files = units.iter().filter(|unit| {
            unit.is_left_out() && given.contains(project.store().path(unit.start().file))
        });
        let mut is_eligible = vec![false; units.len()];
        let mut is_inside = vec![false; units.len()];
        for unit in project.deployed_units().chain(named_files) {
            is_eligible[unit.position] = is_in_cluster[unit.position]
                && !project.context.exclusion.covers(&unit.directory, true);
            let ancestors = lineage.with_ancestors(unit);
            is_inside[unit.position] = ancestors.iter().any(|unit| is_named[unit.position]);
        }
        Ok(Choice {
            files,
            is_eligible,
            is_inside,
        })
    }

    /// Tells whether the user's paths and cluster take in the object. A path within a unit, such as
    /// one manifest or one base, takes in only the objects that have text there.
    pub fn takes(&self, placed: UnitObject) -> bool {
        self.is_eligible[placed.unit.position]
            && (self.is_inside(placed.unit) || has_text_in(&placed.object.node, &self.files))
    }

    pub fn is_inside(&self, unit: &Unit) -> bool {
        self.is_inside[unit.position]
    }
}

/// Tells whether one of the files declares the unit, or is a values file of it.
fn is_declared_in(unit: &Unit, files: &FxHashSet<FileId>) -> bool {
    let is_values = |layer: &Layer| matches!(layer, Layer::File(id) if files.contains(id));
    Applier::of(unit).is_some_and(|applier| has_text_in(&applier.0.node, files))
        || unit.release().is_some_and(|deployed| {
            let declared_at = deployed.declared_at;
            declared_at.is_some_and(|span| files.contains(&span.file))
                || deployed.release.layers.iter().any(is_values)
        })
}

fn has_text_in(node: &Node, files: &FxHashSet<FileId>) -> bool {
    let mut children = node.children().iter();
    files.contains(&node.span.file) || children.any(|child| has_text_in(child, files))
}

/// Tells for each unit whether it is in the cluster, which the config file or a destination names.
fn units_of_cluster(project: &Project, name: &str) -> Result<Vec<bool>, Error> {
    let config = &project.context.config;
    let units = &project.workspace.units;
    let names = config.named_clusters.iter().map(|cluster| &cluster.name);
    if let Some(position) = names.clone().position(|own| own == name) {
        let paths = ClusterPaths::new(project.store(), config);
        let is_in = |unit: &Unit| paths.clusters_of(unit).contains(&position);
        return Ok(units.iter().map(is_in).collect());
    }
    let goes_there = |unit: &Unit| unit.destination() == Some(name);
    if units.iter().any(goes_there) {
        return Ok(units.iter().map(goes_there).collect());
    }
    let mut known: BTreeSet<String> = names.cloned().collect();
    for destination in units.iter().filter_map(Unit::destination) {
        known.insert(without_credentials(destination));
    }
    let advice = if known.is_empty() {
        "name it under `clusters` in .vpalint.yaml, or give its directory as a path".into()
    } else {
        suggest_or_list(name, &Vec::from_iter(known.iter().map(String::as_str)))
    };
    Err(Error(format!(
        "--cluster: no cluster is named `{name}`; {advice}"
    )))
}
