//! Divides a long list of objects by cluster, so that a lookup in a fleet passes over the other
//! clusters at once.
//!
//! It only leaves out what [`Variants::share_cluster`] would refuse, and that test is still made on
//! the rest.

use std::hash::Hash;
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::variants::{Identity, Variants};
use crate::deploy::units::{Unit, UnitObject};

/// A list up to this long is as quickly searched whole.
pub const SHORT_LIST: usize = 16;

type Parts<Key> = IndexMap<Key, Partition, FxBuildHasher>;

/// An object of the list that is divided.
#[derive(Clone, Copy)]
pub struct Member {
    /// Its place in the list.
    position: usize,
    /// The position of its unit.
    unit: usize,
}

pub enum Partition {
    /// A list that is not divided any further.
    Whole(Vec<Member>),
    /// One part for each of the config file's clusters, and then the objects that are in none.
    Configured(Parts<usize>, Box<Partition>),
    /// One part for each cluster that Flux or Argo CD names, and then the objects for which none is
    /// named.
    Destinations(Parts<String>, Box<Partition>),
    /// One part for each subtree of `parent` that renders `identity`. They are variants of each
    /// other.
    VariantSubtrees {
        parent: PathBuf,
        identity: Identity,
        subtrees: Parts<Range<usize>>,
        rest: Box<Partition>,
    },
    /// The units that render `identity`, and the rest. A unit that renders it too is a variant of
    /// all those, and skips them. For any other unit, they are divided by subtree.
    VariantUnits {
        identity: Identity,
        units: Box<Partition>,
        rest: Box<Partition>,
    },
    /// Subtrees that are no variants of each other, and may each hold variants.
    Subtrees(Vec<Partition>),
}

impl Partition {
    pub fn new(variants: &Variants, list: &[UnitObject]) -> Partition {
        let member = |(position, object): (usize, &UnitObject)| Member {
            position,
            unit: object.unit.position,
        };
        let objects: Vec<Member> = list.iter().enumerate().map(member).collect();
        let (clusters, rest) = group(variants, &objects, |unit| {
            variants.clusters.clusters_of(unit)
        });
        if clusters.is_empty() {
            return Partition::by_destination(variants, rest, true);
        }
        let parts = map_parts(clusters, |objects| {
            Partition::by_destination(variants, objects, false)
        });
        Partition::Configured(
            parts,
            Partition::by_destination(variants, rest, true).into(),
        )
    }

    /// `guesses` is false within a configured cluster, where no guess about variants is made.
    fn by_destination(variants: &Variants, objects: Vec<Member>, guesses: bool) -> Partition {
        let divide = |objects| {
            if guesses {
                Partition::by_variant(variants, objects)
            } else {
                Partition::Whole(objects)
            }
        };
        let (destinations, rest) = group(variants, &objects, |unit| {
            unit.destination().map(String::from)
        });
        if destinations.len() < 2 {
            return divide(objects);
        }
        Partition::Destinations(map_parts(destinations, divide), divide(rest).into())
    }

    fn by_variant(variants: &Variants, objects: Vec<Member>) -> Partition {
        if objects.len() <= SHORT_LIST {
            return Partition::Whole(objects);
        }
        let (units, _) = group(variants, &objects, |unit| Some(unit.position));
        let identities_of =
            |objects: &Vec<Member>| variants.identities(variants.unit(objects[0].unit)).to_vec();
        if let Some(identity) = most_common(units.values().map(identities_of)) {
            let (alike, rest): (Vec<Member>, Vec<Member>) = objects
                .iter()
                .partition(|object| variants.renders(variants.unit(object.unit), &identity));
            return Partition::VariantUnits {
                identity,
                units: Partition::by_subtree(variants, alike).into(),
                rest: Partition::by_variant(variants, rest).into(),
            };
        }
        Partition::by_subtree(variants, objects)
    }

    fn by_subtree(variants: &Variants, objects: Vec<Member>) -> Partition {
        let divide = |objects| Partition::by_variant(variants, objects);
        let parent = common_directory(variants, &objects);
        let (subtrees, in_parent) = group(variants, &objects, |unit| {
            variants.subtree_below(&parent, unit)
        });
        if let Some(identity) = most_common(
            subtrees
                .keys()
                .map(|subtree| variants.identities_in(subtree)),
        ) {
            let variant = |unit: &Unit| {
                variants
                    .subtree_below(&parent, unit)
                    .filter(|subtree| variants.subtree_renders(subtree, &identity))
            };
            let (subtrees, rest) = group(variants, &objects, variant);
            return Partition::VariantSubtrees {
                parent,
                identity,
                subtrees: map_parts(subtrees, divide),
                rest: divide(rest).into(),
            };
        }
        // With only short parts, nothing is gained by going through them one by one.
        if subtrees.values().all(|objects| objects.len() <= SHORT_LIST) {
            return Partition::Whole(objects);
        }
        Partition::Subtrees(
            subtrees
                .into_values()
                .map(divide)
                .chain([Partition::Whole(in_parent)])
                .collect(),
        )
    }

    /// Gives the positions in the list of the objects that may be in a cluster with `from`.
    pub fn candidates<'p>(&'p self, variants: &'p Variants, from: &'p Unit) -> Candidates<'p> {
        let all_of = |parts: &mut dyn Iterator<Item = &'p Partition>| -> Candidates<'p> {
            Box::new(
                Vec::from_iter(parts)
                    .into_iter()
                    .flat_map(move |part| part.candidates(variants, from)),
            )
        };
        match self {
            Partition::Whole(objects) => Box::new(objects.iter().map(|member| member.position)),
            Partition::Configured(parts, rest) => match &variants.clusters.clusters_of(from)[..] {
                [] => rest.candidates(variants, from),
                [only] => all_of(&mut parts.get(only).into_iter()),
                several => {
                    // An object may be in more than one of them too.
                    let mut seen = rustc_hash::FxHashSet::default();
                    let all = all_of(&mut several.iter().filter_map(|cluster| parts.get(cluster)));
                    Box::new(all.filter(move |&position| seen.insert(position)))
                }
            },
            Partition::Destinations(parts, rest) => {
                let own = from.destination().map(|destination| parts.get(destination));
                own_or_all(variants, from, own, parts, rest)
            }
            Partition::VariantSubtrees {
                parent,
                identity,
                subtrees,
                rest,
            } => {
                let own = variants
                    .subtree_below(parent, from)
                    .filter(|subtree| variants.subtree_renders(subtree, identity));
                own_or_all(
                    variants,
                    from,
                    own.map(|subtree| subtrees.get(&subtree)),
                    subtrees,
                    rest,
                )
            }
            Partition::VariantUnits {
                identity,
                units,
                rest,
            } => {
                let is_variant = variants.renders(from, identity);
                let units = (!is_variant).then_some(&**units);
                all_of(&mut units.into_iter().chain([&**rest]))
            }
            Partition::Subtrees(parts) => Box::new(
                parts
                    .iter()
                    .flat_map(move |part| part.candidates(variants, from)),
            ),
        }
    }
}

pub type Candidates<'p> = Box<dyn Iterator<Item = usize> + 'p>;

/// Searches only the part of `from` and the rest, if `from` is one of the alternatives. `own` is
/// then `Some`, and holds its part if it has one. Otherwise all parts are searched.
fn own_or_all<'p, Key>(
    variants: &'p Variants,
    from: &'p Unit,
    own: Option<Option<&'p Partition>>,
    parts: &'p Parts<Key>,
    rest: &'p Partition,
) -> Candidates<'p> {
    let all = own.is_none().then(|| parts.values()).into_iter().flatten();
    Box::new(
        own.flatten()
            .into_iter()
            .chain(all)
            .chain([rest])
            .flat_map(move |part| part.candidates(variants, from)),
    )
}

type Groups<Key> = IndexMap<Key, Vec<Member>, FxBuildHasher>;

/// Files the objects under each key of their unit. Also gives the objects whose unit has no key.
fn group<Key: Hash + Eq, Keys: IntoIterator<Item = Key>>(
    variants: &Variants,
    objects: &[Member],
    keys_of: impl Fn(&Unit) -> Keys,
) -> (Groups<Key>, Vec<Member>) {
    let mut groups = Groups::default();
    let mut rest = Vec::new();
    for &object in objects {
        let mut keys = keys_of(variants.unit(object.unit)).into_iter().peekable();
        if keys.peek().is_none() {
            rest.push(object);
        }
        for key in keys {
            groups.entry(key).or_default().push(object);
        }
    }
    (groups, rest)
}

fn map_parts<Key: Hash + Eq>(
    groups: Groups<Key>,
    divide: impl Fn(Vec<Member>) -> Partition,
) -> Parts<Key> {
    groups
        .into_iter()
        .map(|(key, objects)| (key, divide(objects)))
        .collect()
}

/// Gives the identity that the most groups render, if at least two and an eighth of them do. A
/// rarer one would leave so much over that dividing the rest again and again would take quadratic
/// time.
fn most_common(groups: impl Iterator<Item = Vec<Identity>>) -> Option<Identity> {
    let mut counts: FxHashMap<Identity, usize> = FxHashMap::default();
    let mut group_count = 0;
    for identities in groups {
        group_count += 1;
        for identity in identities {
            *counts.entry(identity).or_default() += 1;
        }
    }
    let (count, identity) = counts
        .into_iter()
        .map(|(identity, count)| (count, identity))
        .max()?;
    (count >= 2 && count * 8 >= group_count).then_some(identity)
}

fn common_directory(variants: &Variants, objects: &[Member]) -> PathBuf {
    let mut common: &Path = &variants.unit(objects[0].unit).directory;
    for object in objects {
        common = common
            .ancestors()
            .find(|ancestor| variants.unit(object.unit).directory.starts_with(ancestor))
            .unwrap_or(Path::new(""));
    }
    common.into()
}
