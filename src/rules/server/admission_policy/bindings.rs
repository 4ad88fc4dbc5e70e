//! Pairs the policies of a unit's cluster with their bindings.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::binding_index::Labelled;
use super::catalog::{BINDING, Catalog, GROUP, POLICY, all_of};
use super::request::Request;
use crate::deploy::{Namesake, UnitObject, Wanted};
use crate::rules::prelude::*;

/// A policy with one of its bindings. Overlays may give several different objects each name, with
/// nothing to tell which of them the cluster has.
pub struct BoundPolicy<'a> {
    pub(super) policies: Vec<&'a Object>,
    pub(super) bindings: Vec<&'a Object>,
    /// Whichever of the policies the cluster has, it also has one of the bindings.
    pub(super) is_certain: bool,
}

/// The policies that are in force in the cluster of one unit.
pub struct PoliciesInForce<'a> {
    /// These require no label.
    general: Vec<Arc<BoundPolicy<'a>>>,
    /// The others by the name of their binding, each looked up when an object first may fit it.
    selective: DashMap<&'a str, Option<Arc<BoundPolicy<'a>>>, FxBuildHasher>,
}

impl<'a> PoliciesInForce<'a> {
    pub fn new(catalog: &Catalog<'a>, from: UnitObject<'a>) -> Self {
        let names = catalog.bindings.general.iter();
        PoliciesInForce {
            general: names
                .filter_map(|name| bound_by(catalog, from, name))
                .collect(),
            selective: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        }
    }

    /// Lists the policies that the labels of the request do not rule out.
    pub(super) fn candidates(&self, request: &Request<'_, 'a>) -> Vec<Arc<BoundPolicy<'a>>> {
        let labels_of = |labelled| match labelled {
            Labelled::Namespace => request.namespace_labels(),
            // The second form has every label that a tool may add.
            Labelled::Object => {
                let applied = &request.forms(request.placed.object.version())[1];
                Some(applied.node.at("metadata.labels"))
            }
        };
        let mut candidates = self.general.clone();
        for name in request.catalog.bindings.selective(labels_of) {
            // A lookup may hand work to other threads, so no lock is held during it.
            let known = self.selective.get(name).map(|bound| bound.clone());
            candidates.extend(known.unwrap_or_else(|| {
                let bound = bound_by(request.catalog, request.placed, name);
                self.selective.insert(name, bound.clone());
                bound
            }));
        }
        candidates
    }
}

fn bound_by<'a>(
    catalog: &Catalog<'a>,
    from: UnitObject<'a>,
    binding_name: &'a str,
) -> Option<Arc<BoundPolicy<'a>>> {
    let named = |kind, name| {
        let wanted = Wanted {
            name: Some(name),
            ..all_of(kind)
        };
        catalog.objects.find(from, wanted).into_values().next()
    };
    let policy_name = |binding: &Namesake<'a>| binding.object.node.at("spec.policyName")?.text();
    let bindings = named(BINDING, binding_name)?;
    let name = policy_name(&bindings[0])?;
    let policies = named(POLICY, name)?;
    let bound = BoundPolicy {
        policies: distinct(&policies),
        bindings: distinct(&bindings),
        is_certain: bindings
            .iter()
            .all(|binding| policy_name(binding) == Some(name))
            && binds_every_variant(&policies, &bindings),
    };
    (!bound.policies.is_empty() && !bound.bindings.is_empty()).then(|| Arc::new(bound))
}

/// Tells whether the binding holds with each of the policies. It does not if, say, the overlays for
/// staging and prod both have the policy, and only prod's binds it.
fn binds_every_variant(policies: &[Namesake], bindings: &[Namesake]) -> bool {
    let units_of = |namesakes: &[Namesake]| -> FxHashSet<Option<usize>> {
        let units = namesakes.iter().map(|namesake| namesake.unit);
        units.map(|unit| unit.map(|unit| unit.position)).collect()
    };
    let with_policy = units_of(policies);
    let with_binding = units_of(bindings);
    with_policy.is_subset(&with_binding) || !with_binding.is_subset(&with_policy)
}

/// Gives one object for each `spec` that the namesakes have.
fn distinct<'a>(namesakes: &[Namesake<'a>]) -> Vec<&'a Object> {
    let mut seen = FxHashSet::default();
    let mut objects = Vec::new();
    for &Namesake { object, .. } in namesakes {
        let spec = || {
            object
                .node
                .get("spec")
                .map(|spec| spec.to_json().to_string())
        };
        if object.group() == GROUP && (namesakes.len() == 1 || seen.insert(spec())) {
            objects.push(object);
        }
    }
    objects
}
