//! Defines the keys by which rules look objects up, and the keys that each object is filed under.

use rustc_hash::FxHashSet;

use crate::deploy::units::{IndexScope, UnitObject};
use crate::model::{
    Authentication, HttpScaler, Kind, Object, Scaler, Target, Workload, is_built_in_group,
};
use crate::yaml::Node;

/// Each variant says which objects are filed under it, and by what.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IndexKey<'a> {
    /// Autoscalers and HTTPScaledObjects, by the name of their target.
    AutoscalerOf(&'a str),
    /// HTTPScaledObjects, by the name of their target.
    HttpScalerOf(&'a str),
    /// Horizontal scalers whose target is a placeholder, or has an error.
    ScalerOfUnknownTarget,
    /// Workloads whose name is a placeholder.
    WorkloadOfUnknownName,
    /// Workloads and custom resources, by name.
    Named(&'a str),
    /// Workloads and custom resources, by a name that kustomize has changed.
    FormerlyNamed(&'a str),
    /// Rollouts, by the Deployment whose template they take.
    RolloutUsing(&'a str),
    /// ScaledObjects, by the name of their HPA less KEDA's prefix.
    OwnerOfHpa(&'a str),
    /// Authentications, Secrets, claims and node classes, by name.
    Referenced(Kind, &'a str),
    /// ClusterTriggerAuthentications, by name.
    ClusterAuthentication(&'a str),
    OfKind(Kind),
    /// Workloads, by each label of their pods.
    Labelled(&'a str, &'a str),
    /// Disruption budgets, by one label that they require, if any.
    BudgetRequiring(Option<(&'a str, &'a str)>),
}

/// Gives the scopes in which an object can be found under a key.
pub fn scopes_of<'a>(
    placed: UnitObject<'a>,
    key: IndexKey<'a>,
) -> impl Iterator<Item = IndexScope<'a>> {
    let is_sought_everywhere =
        matches!(key, IndexKey::Named(_) | IndexKey::ClusterAuthentication(_))
            && !placed.unit.is_explored();
    let workspace = is_sought_everywhere.then_some(IndexScope::Workspace);
    [Some(placed.own_scope()), placed.shared_scope(), workspace]
        .into_iter()
        .flatten()
}

/// Gives the keys under which the object is filed.
pub fn keys_of(object: &Object, with_labels: bool) -> Vec<IndexKey<'_>> {
    let mut keys = Vec::new();
    match object.kind {
        Kind::Vpa | Kind::Hpa | Kind::ScaledObject => {
            let target = Target::of(object);
            if let Some(target) = &target {
                keys.push(IndexKey::AutoscalerOf(target.name));
            }
            if object.kind != Kind::Vpa && !target.is_some_and(|target| target.is_literal()) {
                keys.push(IndexKey::ScalerOfUnknownTarget);
            }
            if object.kind == Kind::ScaledObject {
                keys.push(hpa_key(object));
            }
        }
        Kind::Workload => {
            add_names(object, &mut keys);
            keys.push(IndexKey::OfKind(Kind::Workload));
            if object.name_node().unknown {
                keys.push(IndexKey::WorkloadOfUnknownName);
            }
            let workload = Workload::new(object);
            if let Some(name) = workload.referenced_deployment().and_then(Node::text) {
                keys.push(IndexKey::RolloutUsing(name));
            }
            if with_labels {
                for (key, value) in labels(workload.pod_labels()) {
                    keys.push(IndexKey::Labelled(key, value));
                }
            }
        }
        Kind::LimitRange | Kind::Quota => keys.push(IndexKey::OfKind(object.kind)),
        Kind::NodeClass => {
            keys.push(IndexKey::OfKind(object.kind));
            keys.push(IndexKey::Referenced(object.kind, object.name()));
        }
        Kind::TriggerAuthentication | Kind::Secret | Kind::Claim => {
            keys.push(IndexKey::OfKind(object.kind));
            if Authentication(object).is_cluster_wide() {
                keys.push(IndexKey::ClusterAuthentication(object.name()));
            } else {
                keys.push(IndexKey::Referenced(object.kind, object.name()));
            }
        }
        _ if is_custom_resource(object) => {
            add_names(object, &mut keys);
            let target = HttpScaler::of(object).and_then(|scaler| scaler.target_name.text());
            keys.extend(target.map(IndexKey::AutoscalerOf));
            keys.extend(target.map(IndexKey::HttpScalerOf));
        }
        _ => {}
    }
    keys
}

fn add_names<'a>(object: &'a Object, keys: &mut Vec<IndexKey<'a>>) {
    let name = object.name();
    let former_names: FxHashSet<&str> = object
        .former_ids
        .iter()
        .map(|id| id.name.as_str())
        .filter(|former| *former != name)
        .collect();
    keys.push(IndexKey::Named(name));
    for former in former_names {
        keys.push(IndexKey::FormerlyNamed(former));
    }
}

pub fn is_custom_resource(object: &Object) -> bool {
    object.kind == Kind::Other && !is_built_in_group(object.group())
}

pub fn hpa_key(scaled_object: &Object) -> IndexKey<'_> {
    let configured =
        Scaler::of(scaled_object).and_then(|scaler| scaler.configured_hpa_name()?.text());
    IndexKey::OwnerOfHpa(configured.map_or(scaled_object.name(), |name| {
        name.strip_prefix("keda-hpa-").unwrap_or(name)
    }))
}

pub fn labels(map: Option<&Node>) -> impl Iterator<Item = (&str, &str)> {
    map.into_iter()
        .flat_map(Node::entries)
        .filter_map(|label| Some((label.key.as_str(), label.text()?)))
}
