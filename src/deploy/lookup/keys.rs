//! Defines the keys by which rules look objects up, and the keys that each object is filed under.

use rustc_hash::FxHashSet;

use crate::deploy::units::{IndexScope, UnitObject};
use crate::model::{Authentication, Kind, Object, Scaler, Target, Workload, is_built_in_group};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IndexKey<'a> {
    /// Autoscalers, by the name of their target.
    Scaling(&'a str),
    /// Horizontal scalers whose target is a placeholder, or has an error.
    ScalingUnknown,
    /// Workloads whose name is a placeholder.
    NamedUnknown,
    /// Possible targets.
    Named(&'a str),
    /// Possible targets, by a name that kustomize changed.
    FormerlyNamed(&'a str),
    /// Rollouts, by the Deployment whose template they take.
    Borrowing(&'a str),
    /// ScaledObjects, by the name of their HPA less KEDA's prefix.
    Creating(&'a str),
    /// Authentications, Secrets, claims and node classes, by name.
    Referenced(Kind, &'a str),
    /// ClusterTriggerAuthentications, by name.
    ClusterAuthentication(&'a str),
    Of(Kind),
    /// Workloads, by each label of their pods.
    Labelled(&'a str, &'a str),
    /// Disruption budgets, by one label that they require, if any.
    Guarding(Option<(&'a str, &'a str)>),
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

pub fn keys_of<'a>(object: &'a Object, with_labels: bool, mut add: impl FnMut(IndexKey<'a>)) {
    match object.kind {
        Kind::Vpa | Kind::Hpa | Kind::ScaledObject => {
            let target = Target::of(object);
            target
                .iter()
                .for_each(|target| add(IndexKey::Scaling(target.name)));
            if object.kind != Kind::Vpa && !target.is_some_and(|it| it.is_literal()) {
                add(IndexKey::ScalingUnknown);
            }
            if object.kind == Kind::ScaledObject {
                add(hpa_key(object));
            }
        }
        Kind::Workload => {
            names_of(object).for_each(&mut add);
            add(IndexKey::Of(Kind::Workload));
            if object.name_node().unknown {
                add(IndexKey::NamedUnknown);
            }
            let workload = Workload::new(object);
            if let Some(name) = workload.borrowed_from().and_then(Node::text) {
                add(IndexKey::Borrowing(name));
            }
            if with_labels {
                labels(workload.pod_labels())
                    .for_each(|(key, value)| add(IndexKey::Labelled(key, value)));
            }
        }
        Kind::LimitRange | Kind::Quota => add(IndexKey::Of(object.kind)),
        Kind::NodeClass => [
            IndexKey::Of(object.kind),
            IndexKey::Referenced(object.kind, object.name()),
        ]
        .into_iter()
        .for_each(add),
        Kind::TriggerAuthentication | Kind::Secret | Kind::Claim => {
            add(IndexKey::Of(object.kind));
            add(match Authentication(object).is_cluster_wide() {
                true => IndexKey::ClusterAuthentication(object.name()),
                false => IndexKey::Referenced(object.kind, object.name()),
            });
        }
        _ if is_custom_resource(object) => names_of(object).for_each(add),
        _ => {}
    }
}

fn names_of(object: &Object) -> impl Iterator<Item = IndexKey<'_>> {
    let name = object.name();
    let former_names: FxHashSet<&str> = object
        .former_ids
        .iter()
        .map(|it| it.name.as_str())
        .filter(|it| *it != name)
        .collect();
    std::iter::once(IndexKey::Named(name))
        .chain(former_names.into_iter().map(IndexKey::FormerlyNamed))
}

pub fn is_custom_resource(object: &Object) -> bool {
    object.kind == Kind::Other && !is_built_in_group(object.group())
}

pub fn hpa_key(scaled_object: &Object) -> IndexKey<'_> {
    let configured = Scaler::of(scaled_object).and_then(|it| it.configured_hpa_name()?.text());
    IndexKey::Creating(configured.map_or(scaled_object.name(), |name| {
        name.strip_prefix("keda-hpa-").unwrap_or(name)
    }))
}

pub fn labels(map: Option<&Node>) -> impl Iterator<Item = (&str, &str)> {
    map.into_iter()
        .flat_map(Node::entries)
        .filter_map(|label| Some((label.key.as_str(), label.text()?)))
}
