//! Objects by what others look them up by.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::unit_object::{IndexScope, UnitObject};
use crate::model::{Authentication, Kind, Object, Scaler, Target, Workload, is_built_in_group};
use crate::yaml::Node;

/// Smaller batches are not worth handing to another thread.
pub const OBJECTS_PER_JOB: usize = 256;

/// Divided by scope, so that each thread fills a part of its own.
pub struct Index<'a> {
    parts: Vec<FxHashMap<(IndexScope<'a>, Key<'a>), Vec<UnitObject<'a>>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key<'a> {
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
    /// Authentications, Secrets and claims, by name.
    Referenced(Kind, &'a str),
    /// ClusterTriggerAuthentications, by name.
    ClusterAuthentication(&'a str),
    Of(Kind),
    /// Workloads, by each label of their pods.
    Labelled(&'a str, &'a str),
    /// Disruption budgets, by one label that they require, if any.
    Guarding(Option<(&'a str, &'a str)>),
}

impl<'a> Index<'a> {
    pub fn for_objects(count: usize) -> Self {
        let parts = (count / OBJECTS_PER_JOB).clamp(1, rayon::current_num_threads());
        let part = |_| FxHashMap::with_capacity_and_hasher(count * 2 / parts, FxBuildHasher);
        Index { parts: (0..parts).map(part).collect() }
    }

    /// Labels are left out where no selector could match them: with no budget and no second workload.
    pub fn add(&mut self, objects: &[UnitObject<'a>], has_budgets: bool) {
        let mut batches: Vec<(bool, &[UnitObject])> = Vec::new();
        for unit in objects.chunk_by(UnitObject::is_in_unit_of) {
            let has_several = || unit.iter().filter(|it| it.object.kind == Kind::Workload).nth(1).is_some();
            let with_labels = has_budgets || has_several();
            batches.extend(unit.chunks(OBJECTS_PER_JOB).map(|batch| (with_labels, batch)));
        }
        let count = self.parts.len();
        let file = |mut filed: Vec<Vec<_>>, &(with_labels, batch): &(bool, &'_ [UnitObject<'a>])| {
            for &placed in batch {
                keys_of(placed.object, with_labels, |key| {
                    scopes(placed, key)
                        .for_each(|scope| filed[part_of(scope, count)].push((scope, key, placed)));
                });
            }
            filed
        };
        let jobs = batches.par_iter().with_min_len(batches.len() / count);
        let filed: Vec<Vec<Vec<_>>> = jobs.fold(|| vec![Vec::new(); count], file).collect();
        self.parts.par_iter_mut().enumerate().for_each(|(index, part)| {
            for &(scope, key, placed) in filed.iter().flat_map(|job| &job[index]) {
                part.entry((scope, key)).or_insert_with(|| Vec::with_capacity(1)).push(placed);
            }
        });
    }

    pub fn insert(&mut self, placed: UnitObject<'a>, key: Key<'a>) {
        for scope in scopes(placed, key) {
            let part = part_of(scope, self.parts.len());
            self.parts[part].entry((scope, key)).or_default().push(placed);
        }
    }

    /// Puts what units share in the order of [`UnitObject::identity`].
    pub fn sort_shared(&mut self) {
        self.parts.par_iter_mut().for_each(|part| {
            let shared = part.iter_mut().filter(|((scope, _), _)| matches!(scope, IndexScope::Namespace(_)));
            shared.for_each(|(_, entries)| entries.sort_by_key(UnitObject::identity));
        });
    }

    pub fn get(&self, scope: Option<IndexScope<'a>>, key: Key<'a>) -> &[UnitObject<'a>] {
        let found = scope.and_then(|scope| self.parts[part_of(scope, self.parts.len())].get(&(scope, key)));
        found.map_or(&[], Vec::as_slice)
    }
}

fn part_of(scope: IndexScope, parts: usize) -> usize {
    FxBuildHasher.hash_one(scope) as usize % parts
}

fn scopes<'a>(placed: UnitObject<'a>, key: Key<'a>) -> impl Iterator<Item = IndexScope<'a>> {
    let workspace = (matches!(key, Key::Named(_) | Key::ClusterAuthentication(_))
        && !placed.unit.is_explored())
    .then_some(IndexScope::Workspace);
    [Some(placed.own_scope()), placed.shared_scope(), workspace].into_iter().flatten()
}

fn keys_of<'a>(object: &'a Object, with_labels: bool, mut add: impl FnMut(Key<'a>)) {
    match object.kind {
        Kind::Vpa | Kind::Hpa | Kind::ScaledObject => {
            let target = Target::of(object);
            target.iter().for_each(|target| add(Key::Scaling(target.name)));
            if object.kind != Kind::Vpa && !target.is_some_and(|it| it.is_literal()) {
                add(Key::ScalingUnknown);
            }
            if object.kind == Kind::ScaledObject {
                add(hpa_key(object));
            }
        }
        Kind::Workload => {
            names_of(object).for_each(&mut add);
            add(Key::Of(Kind::Workload));
            if object.name_node().unknown {
                add(Key::NamedUnknown);
            }
            let workload = Workload::new(object);
            if let Some(name) = workload.borrowed_from().and_then(Node::text) {
                add(Key::Borrowing(name));
            }
            if with_labels {
                labels(workload.pod_labels()).for_each(|(key, value)| add(Key::Labelled(key, value)));
            }
        }
        Kind::LimitRange | Kind::Quota | Kind::NodeClass => add(Key::Of(object.kind)),
        Kind::TriggerAuthentication | Kind::Secret | Kind::Claim => {
            add(Key::Of(object.kind));
            add(match Authentication(object).is_cluster_wide() {
                true => Key::ClusterAuthentication(object.name()),
                false => Key::Referenced(object.kind, object.name()),
            });
        }
        _ if is_custom_resource(object) => names_of(object).for_each(add),
        _ => {}
    }
}

fn names_of(object: &Object) -> impl Iterator<Item = Key<'_>> {
    let name = object.name();
    let former_names: FxHashSet<&str> =
        object.former_ids.iter().map(|it| it.name.as_str()).filter(|it| *it != name).collect();
    std::iter::once(Key::Named(name)).chain(former_names.into_iter().map(Key::FormerlyNamed))
}

pub fn is_custom_resource(object: &Object) -> bool {
    object.kind == Kind::Other && !is_built_in_group(object.group())
}

pub fn hpa_key(scaled_object: &Object) -> Key<'_> {
    let configured = Scaler::of(scaled_object).and_then(|it| it.configured_hpa_name()?.text());
    Key::Creating(
        configured.map_or(scaled_object.name(), |name| name.strip_prefix("keda-hpa-").unwrap_or(name)),
    )
}

pub fn labels(map: Option<&Node>) -> impl Iterator<Item = (&str, &str)> {
    map.into_iter().flat_map(Node::entries).filter_map(|label| Some((label.key.as_str(), label.text()?)))
}
