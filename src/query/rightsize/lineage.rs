//! Finds the Flux and Argo CD objects through which a unit is deployed, up to the top.
//!
//! Two clusters that deploy the same declaration share one unit, since they render the same. Only
//! its lineage shows that a line of such a unit feeds both.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::project::Project;
use crate::deploy::{Applier, Unit, UnitObject};
use crate::model::{Kind, KindRole, Object};
use crate::source::Span;

pub struct Lineage<'a> {
    /// The rendered objects that declare each unit, by the position of that unit.
    declarations: Vec<Vec<UnitObject<'a>>>,
}

/// What a declaration has in common with its copy in the unit that it declares.
#[derive(PartialEq, Eq, Hash)]
struct DeclarationKey<'a> {
    origin: Span,
    /// The directory of the declaring unit, which only a release remembers.
    directory: Option<&'a Path>,
    /// An ApplicationSet has none, since it differs from its Applications.
    content: Option<String>,
}

impl<'a> Lineage<'a> {
    pub fn new(project: &'a Project) -> Self {
        let mut by_key: FxHashMap<DeclarationKey, Vec<UnitObject>> = FxHashMap::default();
        for placed in project.deployed_units().flat_map(UnitObject::all_in) {
            if placed.object.kind.role() != Some(KindRole::GitOps) {
                continue;
            }
            let is_set = placed.object.kind == Kind::ArgoApplicationSet;
            for directory in [None, Some(placed.unit.directory.as_path())] {
                let key = DeclarationKey {
                    origin: placed.object.origin(),
                    directory,
                    content: (!is_set).then(|| content_of(placed.object, directory.is_some())),
                };
                by_key.entry(key).or_default().push(placed);
            }
        }
        let mut declarations = vec![Vec::new(); project.workspace.units.len()];
        for unit in &project.workspace.units {
            let Some(Applier(declaration)) = Applier::of(unit) else {
                continue;
            };
            for content in [
                Some(content_of(declaration, unit.release().is_some())),
                None,
            ] {
                let key = DeclarationKey {
                    origin: declaration.origin(),
                    directory: unit.release().map(|_| unit.directory.as_path()),
                    content,
                };
                for placed in by_key.get(&key).into_iter().flatten() {
                    if placed.unit.position != unit.position && may_declare(placed, unit) {
                        declarations[unit.position].push(*placed);
                    }
                }
            }
        }
        Lineage { declarations }
    }

    pub fn declarations_of(&self, unit: &Unit) -> &[UnitObject<'a>] {
        &self.declarations[unit.position]
    }

    /// Lists the unit, the units that declare it, those that declare these, and so on.
    pub fn with_ancestors(&self, unit: &'a Unit) -> Vec<&'a Unit> {
        let mut units = vec![unit];
        let mut seen = FxHashSet::from_iter([unit.position]);
        let mut next = 0;
        while let Some(&child) = units.get(next) {
            for declaration in self.declarations_of(child) {
                if seen.insert(declaration.unit.position) {
                    units.push(declaration.unit);
                }
            }
            next += 1;
        }
        units
    }

    /// Gives the units that each deploy this one, directly or not, if there are several.
    pub fn sharers_of(&self, unit: &'a Unit) -> Option<Vec<&'a Unit>> {
        for ancestor in self.with_ancestors(unit) {
            let declarations = self.declarations_of(ancestor).iter();
            let mut parents: Vec<&Unit> = declarations.map(|placed| placed.unit).collect();
            parents.dedup_by_key(|parent| parent.position);
            if parents.len() > 1 {
                return Some(parents);
            }
        }
        None
    }

    /// Tells whether an ApplicationSet deploys the unit to clusters that only Argo CD can list.
    pub fn has_unknown_clusters(&self, unit: &'a Unit) -> bool {
        let ancestors = self.with_ancestors(unit);
        ancestors
            .into_iter()
            .filter_map(Applier::of)
            .any(|applier| {
                let is_unknown = |path| applier.0.node.at(path).is_some_and(|node| node.unknown);
                is_unknown("spec.destination.server") || is_unknown("spec.destination.name")
            })
    }
}

/// Writes the name of a declaration with the fields that shape its unit. Declarations that differ
/// in nothing else share one release, which remembers only the first of them.
fn content_of(declaration: &Object, is_release: bool) -> String {
    let paths: &[&str] = if is_release {
        &["spec.values", "spec.source.helm", "spec.sources"]
    } else {
        &["spec"]
    };
    let mut content = declaration.name().to_string();
    for field in paths.iter().filter_map(|path| declaration.node.at(path)) {
        content += &field.to_json().to_string();
    }
    content
}

/// Tells whether the declaration deploys to the unit's cluster. Its text alone does not say, since
/// "in cluster" means the cluster of the unit that holds it.
fn may_declare(declaration: &UnitObject, unit: &Unit) -> bool {
    let handed = declaration.unit.clusters_handed_to(declaration.object);
    let shares_cluster = handed.is_empty()
        || unit.clusters.is_empty()
        || handed.iter().any(|cluster| unit.clusters.contains(cluster));
    let destination = declaration.unit.destination_of(declaration.object);
    declaration.object.kind == Kind::ArgoApplicationSet
        || (shares_cluster && destination.as_deref() == unit.destination())
}
