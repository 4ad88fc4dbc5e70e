//! Objects by what others look them up by.

use std::hash::BuildHasher;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::unit_object::{IndexScope, UnitObject};
use crate::model::{Authentication, Kind, Object, Scaler, Target, Workload, is_built_in_group};
use crate::yaml::Node;

/// Smaller batches are not worth handing to another thread.
pub const OBJECTS_PER_JOB: usize = 256;

/// Few objects stand in more.
const LISTS_PER_OBJECT: usize = 5;
/// A longer list of one unit is also divided by namespace.
const SHORT_LIST: usize = 16;

/// A list is known by a hash of its scope and key, which takes a tenth of the room that they would.
#[derive(Default)]
pub struct Index<'a> {
    /// One list after the other. What units share is in the order of [`UnitObject::identity`].
    objects: Vec<UnitObject<'a>>,
    lists: FxHashMap<u64, Range<u32>>,
    /// Positions in `objects`.
    by_namespace: FxHashMap<(u64, Option<&'a str>), Vec<u32>>,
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

impl<'a> Index<'a> {
    /// Labels are left out where no selector could match them: with no budget and no second workload.
    pub fn add(&mut self, objects: &[UnitObject<'a>], has_budgets: bool) {
        let mut batches: Vec<(bool, &[UnitObject])> = Vec::new();
        for unit in objects.chunk_by(UnitObject::is_in_unit_of) {
            let has_several = || unit.iter().filter(|it| it.object.kind == Kind::Workload).nth(1).is_some();
            let with_labels = has_budgets || has_several();
            batches.extend(unit.chunks(OBJECTS_PER_JOB).map(|batch| (with_labels, batch)));
        }
        let file = |mut filed: Vec<Entry>, &(with_labels, batch): &(bool, &'_ [UnitObject<'a>])| {
            for placed in batch {
                let position = objects.element_offset(placed).unwrap_or_default();
                keys_of(placed.object, with_labels, |key| {
                    filed.extend(lists_of(*placed, key).map(|it| (it, position)))
                });
            }
            filed
        };
        let job_count = (objects.len() / OBJECTS_PER_JOB).clamp(1, rayon::current_num_threads());
        let jobs = batches.par_iter().with_min_len(batches.len() / job_count);
        let join = |mut all: Vec<Entry>, later: Vec<Entry>| {
            all.extend(later);
            all
        };
        // Room that is never written costs no memory, and growing would.
        let room = || Vec::with_capacity(objects.len() * LISTS_PER_OBJECT);
        let entries = jobs.fold(room, file).reduce_with(join).unwrap_or_default();
        self.extend(objects, entries);
    }

    /// Each object stands under its one key.
    pub fn insert(&mut self, objects: &[UnitObject<'a>], keys: Vec<Key<'a>>) {
        let entries = objects.iter().zip(keys).enumerate();
        let entries = entries
            .flat_map(|(position, (&placed, key))| lists_of(placed, key).map(move |it| (it, position)));
        self.extend(objects, entries.collect());
    }

    fn extend(&mut self, objects: &[UnitObject<'a>], mut entries: Vec<Entry>) {
        if entries.len() > OBJECTS_PER_JOB {
            entries.par_sort_unstable()
        } else {
            entries.sort_unstable()
        }
        let lists = || entries.chunk_by(|a, b| a.0 == b.0);
        self.lists.reserve(lists().count());
        self.objects.reserve(entries.len());
        for added in lists() {
            // A list that grows moves to the end.
            let (list, start) = (added[0].0, self.objects.len());
            let range = self.lists.entry(list).or_default();
            self.objects.extend_from_within(range.start as usize..range.end as usize);
            self.objects.extend(added.iter().map(|&(_, position)| objects[position]));
            *range = start as u32..self.objects.len() as u32;
            if is_shared(list) {
                self.objects[start..].sort_by_key(UnitObject::identity);
            } else if range.len() > SHORT_LIST {
                let mut divided: FxHashMap<_, Vec<u32>> = FxHashMap::default();
                for position in range.clone() {
                    divided
                        .entry((list, self.objects[position as usize].object.namespace()))
                        .or_default()
                        .push(position);
                }
                self.by_namespace.extend(divided);
            }
        }
    }

    pub fn get(&self, scope: Option<IndexScope<'a>>, key: Key<'a>) -> &[UnitObject<'a>] {
        let range = scope.and_then(|scope| self.lists.get(&list_of(scope, key)));
        range.map_or(&[], |it| &self.objects[it.start as usize..it.end as usize])
    }

    /// The lists that several units share.
    pub fn shared_lists(&self) -> impl Iterator<Item = &[UnitObject<'a>]> {
        let shared = self.lists.iter().filter(|(list, _)| is_shared(**list));
        shared.map(|(_, range)| &self.objects[range.start as usize..range.end as usize])
    }

    /// Those of the unit of `from` that may be in its namespace, in their order. An omitted namespace may be any.
    pub fn in_unit(&self, from: UnitObject<'a>, key: Key<'a>) -> impl Iterator<Item = UnitObject<'a>> {
        let (list, namespace) = (list_of(from.own_scope(), key), from.object.namespace());
        let range = self.lists.get(&list).cloned().unwrap_or_default();
        let is_divided = range.len() > SHORT_LIST && namespace.is_some();
        let part = |namespace| is_divided.then(|| self.by_namespace.get(&(list, namespace))).flatten();
        let [mut named, mut unnamed] = [namespace, None].map(|it| part(it).map_or(&[][..], Vec::as_slice));
        let merged = std::iter::from_fn(move || {
            let is_named_next =
                unnamed.first().is_none_or(|other| named.first().is_some_and(|it| it < other));
            if is_named_next { &mut named } else { &mut unnamed }.split_off_first().copied()
        });
        let positions = merged.chain(if is_divided { 0..0 } else { range });
        positions.map(|position| self.objects[position as usize]).filter(move |other| {
            namespace.is_none() || other.object.namespace().is_none_or(|it| Some(it) == namespace)
        })
    }
}

/// A list, and a position among the objects that are added.
type Entry = (u64, usize);

/// The lowest bit tells a list that several units share.
fn list_of(scope: IndexScope, key: Key) -> u64 {
    FxBuildHasher.hash_one((scope, key)) & !1 | u64::from(!matches!(scope, IndexScope::Unit(_)))
}

fn is_shared(list: u64) -> bool {
    list & 1 == 1
}

fn lists_of<'a>(placed: UnitObject<'a>, key: Key<'a>) -> impl Iterator<Item = u64> {
    let workspace = (matches!(key, Key::Named(_) | Key::ClusterAuthentication(_))
        && !placed.unit.is_explored())
    .then_some(IndexScope::Workspace);
    [Some(placed.own_scope()), placed.shared_scope(), workspace]
        .into_iter()
        .flatten()
        .map(move |it| list_of(it, key))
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
        Kind::LimitRange | Kind::Quota => add(Key::Of(object.kind)),
        Kind::NodeClass => {
            [Key::Of(object.kind), Key::Referenced(object.kind, object.name())].into_iter().for_each(add)
        }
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
