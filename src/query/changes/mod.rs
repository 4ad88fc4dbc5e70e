//! Tells what a change does to scaling, by comparing the workloads of two revisions as rendered.

mod fields;
mod profile;

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;

use self::fields::TOTALS;
use self::profile::Profile;
pub use self::profile::Profiles;
use super::scaling::exact_quantity;
use super::survey::Coverage;

#[derive(Serialize)]
pub struct Changes {
    pub changes: Vec<Change>,
    /// The workloads that change and are not listed, because they have no autoscaler.
    pub without_autoscaler: usize,
    /// The workloads that one revision has, and that may be out of sight in the other.
    pub not_compared: usize,
}

/// One change to one workload, in all the units that it reaches.
#[derive(Serialize)]
pub struct Change {
    /// The workload's titles. There are several if the units rename it.
    pub workloads: Vec<String>,
    pub change: ChangeKind,
    pub units: Vec<String>,
    pub clusters: Vec<String>,
    pub fields: Vec<ChangedField>,
    /// Each title of the workload, with a unit in which it has that title.
    #[serde(skip)]
    pub instances: BTreeSet<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

/// A field that a revision lacks is null there.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ChangedField {
    pub field: String,
    pub before: Value,
    pub after: Value,
}

/// One workload in both revisions. At least one of them has it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    before: Option<&'a Profile>,
    after: Option<&'a Profile>,
}

impl<'a> Pair<'a> {
    fn sides(self) -> impl Iterator<Item = &'a Profile> {
        self.after.into_iter().chain(self.before)
    }

    fn kind(self) -> ChangeKind {
        match (self.before, self.after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    fn changed_fields(self) -> Vec<ChangedField> {
        let names: IndexSet<&String> = self
            .sides()
            .flat_map(|side| side.fields.values.keys())
            .collect();
        let mut changed = Vec::new();
        for name in names {
            let [before, after] = [self.before, self.after].map(|side| {
                let value = side.and_then(|profile| profile.fields.values.get(name));
                value.cloned().unwrap_or_default()
            });
            if before != after {
                changed.push(ChangedField {
                    field: name.clone(),
                    before,
                    after,
                });
            }
        }
        changed
    }
}

pub fn scaling_changes(before: &Profiles, after: &Profiles, coverage: Coverage) -> Changes {
    let mut without_autoscaler = 0;
    let mut not_compared = 0;
    // An edit of a base changes the same fields of the same source in each overlay.
    let mut by_edit: IndexMap<_, Vec<Pair>> = IndexMap::new();
    for pair in pair_workloads(before, after) {
        let fields = pair.changed_fields();
        let Some(profile) = pair.sides().next().filter(|_| !fields.is_empty()) else {
            continue;
        };
        let is_hidden = pair
            .before
            .is_some_and(|seen| after.may_hide(seen, pair.after))
            || pair
                .after
                .is_some_and(|seen| before.may_hide(seen, pair.before));
        if is_hidden {
            not_compared += 1;
            continue;
        }
        if coverage == Coverage::Autoscaled && !pair.sides().any(|side| side.autoscaler_count > 0) {
            without_autoscaler += 1;
            continue;
        }
        by_edit
            .entry((&profile.source, pair.kind(), fields))
            .or_default()
            .push(pair);
    }
    let mut changes = Vec::new();
    for ((_, kind, mut fields), pairs) in by_edit {
        fields.extend(changed_totals(&pairs));
        let newest = || pairs.iter().filter_map(|pair| pair.sides().next());
        changes.push(Change {
            workloads: sorted_set(newest().map(|profile| &profile.workload)),
            instances: newest()
                .map(|profile| (profile.workload.clone(), profile.unit.name.clone()))
                .collect(),
            change: kind,
            units: sorted_set(newest().map(|profile| &profile.unit.name)),
            clusters: sorted_set(newest().flat_map(|profile| &profile.unit.clusters)),
            fields,
        });
    }
    changes
        .sort_by(|one, other| (&one.workloads, &one.units).cmp(&(&other.workloads, &other.units)));
    Changes {
        changes,
        without_autoscaler,
        not_compared,
    }
}

fn sorted_set<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let names: BTreeSet<&String> = names.collect();
    names.into_iter().cloned().collect()
}

/// Gives the totals that change. Overlays with other replica counts have other totals, which are
/// written as a range, such as `500m..2`.
fn changed_totals(pairs: &[Pair]) -> Vec<ChangedField> {
    let mut changed = Vec::new();
    for (index, (name, resource)) in TOTALS.into_iter().enumerate() {
        let total = |side: Option<&Profile>| side?.totals[index];
        let before: Vec<_> = pairs.iter().map(|pair| total(pair.before)).collect();
        let after: Vec<_> = pairs.iter().map(|pair| total(pair.after)).collect();
        if before == after {
            continue;
        }
        let [before, after] = [before, after].map(|totals| {
            let known = totals.iter().flatten();
            let Some((&least, &most)) = known.clone().min().zip(known.max()) else {
                return Value::Null;
            };
            let mut range = exact_quantity(resource, least);
            if most > least {
                range += &format!("..{}", exact_quantity(resource, most));
            }
            range.into()
        });
        changed.push(ChangedField {
            field: name.into(),
            before,
            after,
        });
    }
    changed
}

/// Finds each workload again in the other revision. One whose unit has another name is still found,
/// so that moving a directory changes nothing.
fn pair_workloads<'a>(before: &'a Profiles, after: &'a Profiles) -> Vec<Pair<'a>> {
    let mut pairing = Pairing {
        before: before.workloads.iter().collect(),
        after: after.workloads.iter().collect(),
        pairs: Vec::new(),
    };
    pairing.match_by(|profile| (&profile.unit.name, &profile.unit.clusters));
    pairing.match_by(|profile| (&profile.workload_unit.name, &profile.workload_unit.clusters));
    pairing.match_by(|profile| {
        (
            &profile.unit.clusters,
            Vec::from_iter(&profile.fields.values),
        )
    });
    pairing.match_by(|profile| &profile.unit.clusters);
    let removed = pairing.before.iter().map(|&profile| Pair {
        before: Some(profile),
        after: None,
    });
    let added = pairing.after.iter().map(|&profile| Pair {
        before: None,
        after: Some(profile),
    });
    pairing
        .pairs
        .into_iter()
        .chain(removed)
        .chain(added)
        .collect()
}

struct Pairing<'a> {
    /// The workloads of each revision that have no partner yet.
    before: Vec<&'a Profile>,
    after: Vec<&'a Profile>,
    pairs: Vec<Pair<'a>>,
}

impl<'a> Pairing<'a> {
    /// Pairs the workloads that have the same title and the same key.
    fn match_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Profile) -> K) {
        let mut waiting: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (index, &profile) in self.before.iter().enumerate() {
            waiting
                .entry((&profile.workload, key(profile)))
                .or_default()
                .push_back(index);
        }
        let mut unmatched: Vec<Option<&Profile>> = self.before.drain(..).map(Some).collect();
        self.after.retain(|&profile| {
            let partners = waiting.get_mut(&(&profile.workload, key(profile)));
            let Some(index) = partners.and_then(VecDeque::pop_front) else {
                return true;
            };
            self.pairs.push(Pair {
                before: unmatched[index].take(),
                after: Some(profile),
            });
            false
        });
        self.before.extend(unmatched.into_iter().flatten());
    }
}
