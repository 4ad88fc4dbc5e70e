//! Chooses the CRD that a custom resource is held to, where its own unit and `--crds` have none.
//!
//! A unit that goes to several clusters must suit the CRD of each. Where nothing tells which of
//! several CRDs one cluster has, an object is faulty only if it suits none of them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::setup::{Clusters, Context, Focus};
use crate::deploy::{DeployedCrd, DeployedCrds, GroupAndKind, Unit, UnitObject, Workspace};
use crate::model::{Crd, Object};
use crate::schema::{Lookup, Schemas, is_native};

#[derive(Default)]
pub struct CrdChoice<'a> {
    /// The CRDs that each cluster may have, by the position of a unit and a kind that it uses.
    candidates: FxHashMap<(usize, GroupAndKind<'a>), Vec<Vec<DeployedCrd<'a>>>>,
}

/// Finds the CRDs of the kinds that the units use and do not define. Gives `None` if there is no
/// such kind, or if the run does not validate every kind.
pub fn deployed_crds<'a>(
    context: &'a Context,
    workspace: &'a Workspace,
    units: &[&Unit],
) -> Option<DeployedCrds<'a>> {
    if !context.scope.validates_every_kind {
        return None;
    }
    let mut wanted = FxHashSet::default();
    for unit in units {
        let own_crds = unit.objects().iter().filter_map(Crd::of);
        let defined: FxHashSet<_> = own_crds.map(|crd| (crd.group(), crd.kind())).collect();
        let custom = UnitObject::all_in(unit).filter(may_have_crd);
        let used = custom.map(|placed| kind_of(placed.object));
        wanted.extend(used.filter(|kind| !defined.contains(kind)));
    }
    (!wanted.is_empty())
        .then(|| DeployedCrds::new(&context.store, workspace, &context.config, &wanted))
}

impl<'a> CrdChoice<'a> {
    /// Looks for the CRDs of the objects that have none yet, in the clusters that are in focus.
    pub fn new(
        deployed: Option<&DeployedCrds<'a>>,
        clusters: &Clusters,
        without_crd: impl Iterator<Item = UnitObject<'a>>,
    ) -> Self {
        let mut choice = CrdChoice::default();
        let Some(deployed) = deployed else {
            return choice;
        };
        let (named, _) = clusters.named_and_others();
        let is_checked = |position: usize| match clusters.focus {
            Focus::Every => true,
            Focus::Named(in_focus) => position == in_focus,
            Focus::Unnamed => position >= named.len(),
        };
        for UnitObject { object, unit, .. } in without_crd.filter(may_have_crd) {
            let kind = kind_of(object);
            choice
                .candidates
                .entry((unit.position, kind))
                .or_insert_with(|| deployed.by_cluster(unit, kind, is_checked));
        }
        choice
    }

    /// Gives `None` if no usable CRD is in sight, which leaves the object to the schema locations.
    pub fn for_object(&self, schemas: &Schemas, placed: UnitObject<'a>) -> Option<DeployedCrd<'a>> {
        if self.candidates.is_empty() || !may_have_crd(&placed) {
            return None;
        }
        let object = placed.object;
        let by_cluster = self
            .candidates
            .get(&(placed.unit.position, kind_of(object)))?;
        let lookup = |deployed: &DeployedCrd| schemas.defined_by(deployed.crd, object);
        let is_usable = |deployed: &DeployedCrd| {
            !deployed.crd.object.uncertain && !matches!(lookup(deployed), Lookup::Undefined)
        };
        if let [cluster] = by_cluster.as_slice()
            && let [only] = cluster.as_slice()
        {
            return Some(*only).filter(is_usable);
        }
        let with_fault_count = |deployed: &DeployedCrd<'a>| match lookup(deployed) {
            Lookup::Found(schema) => (*deployed, schema.count_refusals(object)),
            _ => (*deployed, usize::MAX),
        };
        let known_clusters = by_cluster.iter().filter(|crds| crds.iter().all(is_usable));
        let best_of_each = known_clusters.filter_map(|crds| {
            crds.iter()
                .map(with_fault_count)
                .min_by_key(|(_, count)| *count)
        });
        let (worst, _) = best_of_each.max_by_key(|(_, count)| *count)?;
        Some(worst)
    }
}

fn kind_of(object: &Object) -> GroupAndKind<'_> {
    (object.group(), object.kind_name())
}

/// A repository's copy of an autoscaler's CRD says less than the stated release does, so it is not
/// looked for.
fn may_have_crd(placed: &UnitObject) -> bool {
    let object = placed.object;
    placed.unit.is_deployed()
        && object.group().contains('.')
        && !object.kind.is_validated()
        && !is_native(object.api_version())
}
