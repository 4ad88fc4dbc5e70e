//! Chooses among objects that once had the same name, such as the copies of a base, by the prefixes
//! and suffixes that each has got.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::identity::{NO_NAMESPACE, namespace_of};
use crate::model::{Affix, Object};

/// Up to this many namesakes are all tried for each reference. More are indexed first.
const INDEX_THRESHOLD: usize = 16;

/// The prefixes and the suffixes that an object has got, each with the latest first.
struct Affixes<'a>([Vec<&'a str>; 2]);

impl<'a> Affixes<'a> {
    fn of(object: &'a Object) -> Affixes<'a> {
        let mut lists = [Vec::new(), Vec::new()];
        for former in object.former_ids.iter().rev() {
            match &former.affix {
                Some(Affix::Prefix(text)) => lists[0].push(&**text),
                Some(Affix::Suffix(text)) => lists[1].push(&**text),
                None => {}
            }
        }
        Affixes(lists)
    }

    /// Tells whether both objects got the same affixes, as far back as the shorter history goes.
    /// Unless `is_lenient`, an object without a prefix agrees only with another such object, and
    /// likewise for suffixes.
    fn agree(&self, other: &Affixes, is_lenient: bool) -> bool {
        self.0.iter().zip(&other.0).all(|(own, others)| {
            (is_lenient || own.is_empty() == others.is_empty())
                && own.iter().zip(others).all(|(left, right)| left == right)
        })
    }
}

#[derive(Default)]
pub struct Namesakes<'a> {
    objects: Vec<&'a Object>,
    index: OnceCell<Index<'a>>,
}

/// Holds positions in the list of namesakes.
#[derive(Default)]
struct Index<'a> {
    by_namespace: FxHashMap<&'a str, Vec<usize>>,
    /// For prefixes and for suffixes, this has the objects under their whole list.
    by_all_affixes: [FxHashMap<Vec<&'a str>, Vec<usize>>; 2],
    /// This has the objects under each start of their list.
    by_latest_affixes: [FxHashMap<Vec<&'a str>, Vec<usize>>; 2],
}

impl<'a> Namesakes<'a> {
    pub fn add(&mut self, object: &'a Object) {
        if !self
            .objects
            .last()
            .is_some_and(|last| std::ptr::eq(*last, object))
        {
            self.objects.push(object);
        }
    }

    /// Gives the objects that `referrer` may mean, among those that `is_eligible` accepts. If
    /// `namespaces` is given, every eligible object is in one of them or is cluster-scoped.
    pub fn choose(
        &self,
        referrer: &'a Object,
        namespaces: Option<&[&'a str]>,
        is_eligible: impl Fn(&Object) -> bool,
    ) -> Vec<&'a Object> {
        if let [only] = self.objects[..] {
            return Vec::from_iter(is_eligible(only).then_some(only));
        }
        let affixes = Affixes::of(referrer);
        let agreeing = |objects: &[&'a Object], is_lenient| -> Vec<&'a Object> {
            let agrees = |object: &&Object| Affixes::of(object).agree(&affixes, is_lenient);
            objects.iter().copied().filter(agrees).collect()
        };
        let eligible_in = |groups: Vec<&[usize]>| -> Vec<&'a Object> {
            let objects = groups
                .into_iter()
                .flatten()
                .map(|&position| self.objects[position]);
            objects.filter(|object| is_eligible(object)).collect()
        };
        let mut visible = None;
        if self.objects.len() > INDEX_THRESHOLD {
            let index = self.index.get_or_init(|| Index::of(&self.objects));
            visible = namespaces.map(|namespaces| index.in_namespaces(namespaces));
            let alike = index.alike(&affixes);
            // If any object agrees strictly, the steps below end with just those that do.
            if visible
                .as_ref()
                .is_none_or(|visible| count(&alike) < count(visible))
            {
                let strict = agreeing(&eligible_in(alike), false);
                if !strict.is_empty() {
                    return strict;
                }
            }
        }
        let mut chosen = match visible {
            Some(groups) => eligible_in(groups),
            None => self
                .objects
                .iter()
                .copied()
                .filter(|object| is_eligible(object))
                .collect(),
        };
        for is_lenient in [true, false] {
            if chosen.len() > 1 {
                chosen = agreeing(&chosen, is_lenient);
            }
        }
        chosen
    }
}

impl<'a> Index<'a> {
    fn of(objects: &[&'a Object]) -> Index<'a> {
        let mut index = Index::default();
        for (position, &object) in objects.iter().enumerate() {
            index
                .by_namespace
                .entry(namespace_of(object))
                .or_default()
                .push(position);
            for (side, list) in Affixes::of(object).0.into_iter().enumerate() {
                for length in 1..list.len() {
                    let latest = list[..length].to_vec();
                    index.by_latest_affixes[side]
                        .entry(latest)
                        .or_default()
                        .push(position);
                }
                index.by_all_affixes[side]
                    .entry(list)
                    .or_default()
                    .push(position);
            }
        }
        index
    }

    fn in_namespaces(&self, namespaces: &[&'a str]) -> Vec<&[usize]> {
        let namespaces = namespaces.iter().chain([&NO_NAMESPACE]);
        namespaces
            .filter_map(|namespace| Some(self.by_namespace.get(namespace)?.as_slice()))
            .collect()
    }

    /// Gives groups that hold every object whose affixes agree strictly with `affixes`.
    fn alike(&self, affixes: &Affixes<'a>) -> Vec<&[usize]> {
        let [by_prefixes, by_suffixes] = [0, 1].map(|side| {
            let list = &affixes.0[side];
            let lengths = list.len().min(1)..=list.len();
            let no_longer =
                lengths.filter_map(|length| self.by_all_affixes[side].get(&list[..length]));
            let longer = self.by_latest_affixes[side].get(list);
            no_longer
                .chain(longer)
                .map(Vec::as_slice)
                .collect::<Vec<_>>()
        });
        std::cmp::min_by_key(by_prefixes, by_suffixes, |groups| count(groups))
    }
}

fn count(groups: &[&[usize]]) -> usize {
    groups.iter().map(|group| group.len()).sum()
}
