//! Pairs the policies of a unit's cluster with their bindings.

use rustc_hash::FxHashSet;

use super::catalog::{BINDING, Catalog, GROUP, POLICY, all_of};
use crate::deploy::{Namesake, UnitObject};
use crate::rules::prelude::*;

/// A policy with one of its bindings. Overlays may give several different objects each name, with
/// nothing to tell which of them the cluster has.
pub struct BoundPolicy<'a> {
    pub(super) policies: Vec<&'a Object>,
    pub(super) bindings: Vec<&'a Object>,
    /// Whichever of the policies the cluster has, it also has one of the bindings.
    pub(super) is_certain: bool,
}

/// Lists the policies that are in force in the cluster of `from`.
pub fn bound_policies<'a>(catalog: &Catalog<'a>, from: UnitObject<'a>) -> Vec<BoundPolicy<'a>> {
    let policies_by_name = catalog.objects.find(from, all_of(POLICY));
    let policy_name = |binding: &Namesake<'a>| binding.object.node.at("spec.policyName")?.text();
    let mut bound = Vec::new();
    for bindings in catalog.objects.find(from, all_of(BINDING)).values() {
        let name = policy_name(&bindings[0]);
        let Some(policies) = name.and_then(|name| policies_by_name.get(name)) else {
            continue;
        };
        let candidate = BoundPolicy {
            policies: distinct(policies),
            bindings: distinct(bindings),
            is_certain: bindings.iter().all(|binding| policy_name(binding) == name)
                && binds_every_variant(policies, bindings),
        };
        if !candidate.policies.is_empty() && !candidate.bindings.is_empty() {
            bound.push(candidate);
        }
    }
    bound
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
