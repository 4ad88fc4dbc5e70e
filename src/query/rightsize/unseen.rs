//! Finds the files that feed something which cannot be rendered, such as a chart that is not
//! fetched. A trial shows no difference there, although an edit may well make one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::Lineage;
use super::project::Project;
use crate::deploy::{Unit, UnitObject};
use crate::model::{Kind, argo_application};
use crate::render::Cause;
use crate::render::helm::Layer;
use crate::source::{FileId, paths};

#[derive(Default)]
pub struct Unseen<'a> {
    /// The units that are rendered only in part, by each file that they read.
    partial_units: FxHashMap<FileId, Vec<&'a Unit>>,
    /// The Applications whose chart is out of sight, by each of their values files.
    applications: FxHashMap<FileId, UnitObject<'a>>,
    /// The HelmReleases whose chart is out of sight, by the name of each ConfigMap that they read.
    helm_releases: FxHashMap<&'a str, UnitObject<'a>>,
}

impl<'a> Unseen<'a> {
    pub fn new(project: &'a Project, lineage: &Lineage<'a>) -> Self {
        let mut unseen = Unseen::default();
        let mut rendered = FxHashSet::default();
        for unit in project.deployed_units() {
            if unit.release().is_some() {
                let declarations = lineage.declarations_of(unit).iter();
                rendered.extend(declarations.map(|placed| (placed.unit.position, placed.order)));
            }
            for file in files_if_partial(project, unit) {
                unseen.partial_units.entry(file).or_default().push(unit);
            }
        }
        for placed in project.deployed_units().flat_map(UnitObject::all_in) {
            if !rendered.contains(&(placed.unit.position, placed.order)) {
                unseen.add_declaration(project, placed);
            }
        }
        unseen
    }

    fn add_declaration(&mut self, project: &Project, placed: UnitObject<'a>) {
        if placed.object.kind == Kind::HelmRelease {
            for reference in placed.object.node.items_at("spec.valuesFrom") {
                if let Some(name) = reference.str_at("name") {
                    self.helm_releases.entry(name).or_insert(placed);
                }
            }
        }
        if placed.object.kind != Kind::ArgoApplication {
            return;
        }
        let sources = argo_application::sources(placed.object);
        for entry in sources.flat_map(|source| source.items_at("helm.valueFiles")) {
            // Only a path such as `$values/common.yaml` leads from a remote chart to this
            // repository.
            if let Some(reference) = entry.as_str().and_then(|text| text.strip_prefix('$'))
                && let Some((_, path)) = reference.split_once('/')
                && let Some(file) = project
                    .store()
                    .find(&paths::resolve(&project.tree.root, path))
            {
                self.applications.entry(file).or_insert(placed);
            }
        }
    }

    /// Names something out of sight that reads the file, other than the units in `own`.
    pub fn reader_of(&self, project: &Project, file: FileId, own: &[&Unit]) -> Option<String> {
        if let Some(declaring) = project.workspace.values_of_unseen_charts.get(&file) {
            return Some(format!("a release in {}", project.file_name(*declaring)));
        }
        if let Some(application) = self.applications.get(&file) {
            return Some(project.describe(*application));
        }
        let is_other = |unit: &&&Unit| own.iter().all(|own| own.position != unit.position);
        let other = self.partial_units.get(&file)?.iter().find(is_other)?;
        Some(project.unit_name(other))
    }

    /// Finds a HelmRelease with its chart out of sight that may take values from the ConfigMap.
    pub fn reader_of_config_map(&self, name: &str) -> Option<UnitObject<'a>> {
        self.helm_releases.get(name).copied()
    }
}

/// Lists the files of a unit whose workloads may be missing, or may have unknown requests.
fn files_if_partial(project: &Project, unit: &Unit) -> Vec<FileId> {
    let mut parts = unit.unrendered().iter();
    let lacks_workloads =
        parts.any(|part| part.is_broken() || part.cause == Cause::UnknownWorkload);
    let Some(deployed) = unit.release() else {
        return if lacks_workloads {
            project.workspace.files_behind(project.store(), unit)
        } else {
            Vec::new()
        };
    };
    let release = &deployed.release;
    if !lacks_workloads && !release.has_hidden_values() {
        return Vec::new();
    }
    // Inline values are a part of the declaration, in which a trial does see each difference.
    let layers = release.layers.iter();
    let files = layers.filter(|layer| matches!(layer, Layer::File(_)));
    let chart = release.chart.file_ids();
    files.map(Layer::file).chain(chart).collect()
}
