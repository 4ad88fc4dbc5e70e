//! Files objects in lists, so that finding those with a given name or label takes no scan.
//!
//! Each list has a scope and a key. The scope is one unit, a namespace that several units share, or
//! the workspace. The key is whatever the caller searches by.

use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::partition::{Partition, SHORT_LIST};
use super::variants::Variants;
use crate::deploy::units::{IndexScope, UnitObject};

pub struct Index<'a, Key> {
    /// The objects of all lists, one list after the other. Most lists have one object, so a `Vec`
    /// for each would cost more than its content.
    objects: Vec<UnitObject<'a>>,
    /// Where each list lies in `objects`. A list's position in this map is its number.
    lists: IndexMap<(IndexScope<'a>, Key), Range<u32>, FxBuildHasher>,
    /// For each long list of one unit, by its number: the positions in `objects` of those in each
    /// namespace.
    by_namespace: FxHashMap<(usize, Option<&'a str>), Vec<u32>>,
    /// For each long list that units share, by its number: its objects by cluster. It is filled
    /// when first searched.
    by_cluster: FxHashMap<usize, OnceLock<Partition>>,
}

impl<Key> Default for Index<'_, Key> {
    fn default() -> Self {
        Index {
            objects: Vec::new(),
            lists: IndexMap::default(),
            by_namespace: FxHashMap::default(),
            by_cluster: FxHashMap::default(),
        }
    }
}

impl<'a, Key: Copy + Eq + Hash> Index<'a, Key> {
    /// Adds objects to lists. A list of one unit keeps the order of adding. One that units share is
    /// sorted by kind and name first.
    pub fn add(
        &mut self,
        entries: impl IntoIterator<Item = (IndexScope<'a>, Key, UnitObject<'a>)>,
    ) {
        let mut numbered = Vec::new();
        for (scope, key, placed) in entries {
            let list = self.lists.entry((scope, key));
            numbered.push((list.index(), placed));
            list.or_default();
        }
        numbered.sort_by_key(|&(number, _)| number);
        self.objects.reserve(numbered.len());
        for added in numbered.chunk_by(|one, other| one.0 == other.0) {
            self.append(added[0].0, added.iter().map(|&(_, placed)| placed));
        }
    }

    fn append(&mut self, number: usize, added: impl Iterator<Item = UnitObject<'a>>) {
        let Some(((scope, _), range)) = self.lists.get_index_mut(number) else {
            return;
        };
        // A list that grows moves to the end, so that it stays in one piece.
        let start = self.objects.len();
        self.objects
            .extend_from_within(range.start as usize..range.end as usize);
        self.objects.extend(added);
        *range = start as u32..self.objects.len() as u32;
        let is_long = range.len() > SHORT_LIST;
        if !matches!(scope, IndexScope::Unit(_)) {
            self.objects[start..].sort_by_key(UnitObject::identity);
            if is_long {
                self.by_cluster.insert(number, OnceLock::new());
            }
        } else if is_long {
            let mut divided: FxHashMap<_, Vec<u32>> = FxHashMap::default();
            for position in range.clone() {
                let namespace = self.objects[position as usize].object.namespace();
                divided
                    .entry((number, namespace))
                    .or_default()
                    .push(position);
            }
            self.by_namespace.extend(divided);
        }
    }

    /// Gives the number and the place of a list. One that does not exist is empty.
    fn find(&self, scope: Option<IndexScope<'a>>, key: Key) -> (usize, Range<u32>) {
        let list = scope.and_then(|scope| self.lists.get_full(&(scope, key)));
        list.map_or((usize::MAX, 0..0), |(number, _, range)| {
            (number, range.clone())
        })
    }

    pub fn get(&self, scope: Option<IndexScope<'a>>, key: Key) -> &[UnitObject<'a>] {
        let (_, range) = self.find(scope, key);
        &self.objects[range.start as usize..range.end as usize]
    }

    /// Gives the objects in the unit of `from` that may be in its namespace, in the unit's order.
    /// An object that names no namespace may be in any.
    pub fn in_unit(&self, from: UnitObject<'a>, key: Key) -> impl Iterator<Item = UnitObject<'a>> {
        let namespace = from.object.namespace();
        let (number, range) = self.find(Some(from.own_scope()), key);
        let is_divided = range.len() > SHORT_LIST && namespace.is_some();
        let part = |namespace| {
            let positions = is_divided
                .then(|| self.by_namespace.get(&(number, namespace)))
                .flatten();
            positions.map_or(&[][..], Vec::as_slice)
        };
        let undivided = if is_divided { 0..0 } else { range };
        let positions = merge_sorted(part(namespace), part(None)).chain(undivided);
        positions
            .map(|position| self.objects[position as usize])
            .filter(move |other| {
                namespace.is_none()
                    || other
                        .object
                        .namespace()
                        .is_none_or(|theirs| Some(theirs) == namespace)
            })
    }

    /// Gives the objects of a shared list, less most of those that cannot be in a cluster with
    /// `from`.
    pub fn near_cluster_of<'s>(
        &'s self,
        variants: &'s Variants,
        from: UnitObject<'a>,
        scope: Option<IndexScope<'a>>,
        key: Key,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let (number, range) = self.find(scope, key);
        let list = &self.objects[range.start as usize..range.end as usize];
        let partition = self.by_cluster.get(&number);
        let undivided = if partition.is_some() { &[] } else { list };
        // Most callers find what they want in their own unit, so the list is divided only when they
        // read this far.
        let divided = partition.into_iter().flat_map(move |partition| {
            partition
                .get_or_init(|| Partition::new(variants, list))
                .candidates(variants, from.unit)
        });
        undivided
            .iter()
            .copied()
            .chain(divided.map(|position| list[position]))
    }
}

fn merge_sorted<'s>(mut left: &'s [u32], mut right: &'s [u32]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let is_left_next = right
            .first()
            .is_none_or(|other| left.first().is_some_and(|own| own < other));
        if is_left_next { &mut left } else { &mut right }
            .split_off_first()
            .copied()
    })
}
