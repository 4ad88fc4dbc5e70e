//! Files objects in lists, so that finding those with a given name or label takes no scan.
//!
//! Each list has a scope and a key. The scope is one unit, a namespace that several units share, or
//! the workspace. The key is whatever the caller searches by.

use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::partition::{Partition, SHORT_LIST};
use super::variants::Variants;
use crate::deploy::units::{IndexScope, UnitObject};

/// How many lists a typical object is in.
const LISTS_PER_OBJECT: usize = 4;

/// Identifies a list by the numbers of its scope and its key.
type ListId = (u32, u32);

pub struct Index<'a, Key> {
    /// The objects of all lists, one list after the other. Most lists have one object, so a `Vec`
    /// for each would cost more than its content.
    objects: Vec<UnitObject<'a>>,
    /// Each scope and each key is stored once, and its position is its number. Many lists share
    /// them.
    scopes: IndexSet<IndexScope<'a>, FxBuildHasher>,
    keys: IndexSet<Key, FxBuildHasher>,
    /// Where each list lies in `objects`.
    lists: FxHashMap<ListId, Range<u32>>,
    /// For each long list of one unit, the positions in `objects` of those in each namespace.
    by_namespace: FxHashMap<(ListId, Option<&'a str>), Vec<u32>>,
    /// For each long list that units share, its objects by cluster. It is filled when first
    /// searched.
    by_cluster: FxHashMap<ListId, OnceLock<Partition>>,
}

impl<Key> Default for Index<'_, Key> {
    fn default() -> Self {
        Index {
            objects: Vec::new(),
            scopes: IndexSet::default(),
            keys: IndexSet::default(),
            lists: FxHashMap::default(),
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
        self.add_many(0, entries);
    }

    /// Does what `add` does, for about `count` objects. Lists that grow step by step would leave
    /// their earlier copies behind, at the moment when a run needs the most memory.
    pub fn add_many(
        &mut self,
        count: usize,
        entries: impl IntoIterator<Item = (IndexScope<'a>, Key, UnitObject<'a>)>,
    ) {
        self.keys.reserve(count);
        let mut added: Vec<UnitObject<'a>> = Vec::with_capacity(count);
        // Each pair is a list and a position in `added`.
        let mut pairs: Vec<(ListId, u32)> = Vec::with_capacity(count * LISTS_PER_OBJECT);
        for (scope, key, placed) in entries {
            let (scope, _) = self.scopes.insert_full(scope);
            let (key, _) = self.keys.insert_full(key);
            if !added.last().is_some_and(|last| last.is(&placed)) {
                added.push(placed);
            }
            pairs.push(((scope as u32, key as u32), added.len() as u32 - 1));
        }
        pairs.sort_unstable();
        let by_list = || pairs.chunk_by(|one, other| one.0 == other.0);
        self.lists.reserve(by_list().count());
        self.objects.reserve(pairs.len());
        for of_list in by_list() {
            let objects = of_list
                .iter()
                .map(|&(_, position)| added[position as usize]);
            self.append(of_list[0].0, objects);
        }
    }

    fn append(&mut self, id: ListId, added: impl Iterator<Item = UnitObject<'a>>) {
        let (scope, _) = id;
        let range = self.lists.entry(id).or_default();
        // A list that grows moves to the end, so that it stays in one piece.
        let start = self.objects.len();
        self.objects
            .extend_from_within(range.start as usize..range.end as usize);
        self.objects.extend(added);
        *range = start as u32..self.objects.len() as u32;
        let is_long = range.len() > SHORT_LIST;
        if !matches!(self.scopes[scope as usize], IndexScope::Unit(_)) {
            self.objects[start..].sort_by_key(UnitObject::identity);
            if is_long {
                self.by_cluster.insert(id, OnceLock::new());
            }
        } else if is_long {
            let mut divided: FxHashMap<_, Vec<u32>> = FxHashMap::default();
            for position in range.clone() {
                let namespace = self.objects[position as usize].object.namespace();
                divided.entry((id, namespace)).or_default().push(position);
            }
            self.by_namespace.extend(divided);
        }
    }

    /// Gives the id of a list and its place in `objects`. A list that does not exist is empty.
    fn find(&self, scope: Option<IndexScope<'a>>, key: Key) -> (ListId, Range<u32>) {
        let list = scope.and_then(|scope| {
            let key = self.keys.get_index_of(&key)? as u32;
            let id = (self.scopes.get_index_of(&scope)? as u32, key);
            Some((id, self.lists.get(&id)?.clone()))
        });
        list.unwrap_or(((u32::MAX, u32::MAX), 0..0))
    }

    pub fn get(&self, scope: Option<IndexScope<'a>>, key: Key) -> &[UnitObject<'a>] {
        let (_, range) = self.find(scope, key);
        &self.objects[range.start as usize..range.end as usize]
    }

    /// Gives the objects in the unit of `from` that may be in its namespace, in the unit's order.
    /// An object that names no namespace may be in any.
    pub fn in_unit(&self, from: UnitObject<'a>, key: Key) -> impl Iterator<Item = UnitObject<'a>> {
        let namespace = from.object.namespace();
        let (id, range) = self.find(Some(from.own_scope()), key);
        let is_divided = range.len() > SHORT_LIST && namespace.is_some();
        let part = |namespace| {
            let positions = is_divided
                .then(|| self.by_namespace.get(&(id, namespace)))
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
        let (id, range) = self.find(scope, key);
        let list = &self.objects[range.start as usize..range.end as usize];
        let partition = self.by_cluster.get(&id);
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
