//! Finds the objects that are deployed with a few given ones.
//!
//! An editor asks about one document at a time, and indexing the workspace would cost more than the answer.

use std::path::PathBuf;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unit_object::IndexScope;
use super::variants::Variants;
use super::{Unit, UnitKind, UnitObject, Workspace};
use crate::model::{File, Mentions, Object, Store};

/// Hundreds of overlays of one base have the same neighbours, and their pairs would be quadratic.
const MOST_PER_SCOPE: usize = 16;

pub struct Nearby<'a> {
    pub store: &'a Store,
    pub workspace: &'a Workspace,
    pub clusters: &'a [Vec<PathBuf>],
}

#[derive(Clone, Copy)]
pub enum Sought {
    /// Objects of the same namespace, in files with these mentions.
    Known(Mentions),
    /// Objects of the same namespace and of any kind.
    Custom,
    ClusterAuthentication,
}

impl<'a> Nearby<'a> {
    /// Each object for which `matches(one of from, object)` holds, with the index of that one. Those in the
    /// same unit come first.
    pub fn find(
        &self,
        from: &[UnitObject],
        sought: Sought,
        matches: impl Fn(usize, &Object) -> bool,
    ) -> Vec<(usize, UnitObject<'a>)> {
        let is_namespaced = !matches!(sought, Sought::ClusterAuthentication);
        let shared_scope = |it: &UnitObject<'_>| match is_namespaced {
            true => it.shared_scope().is_some(),
            false => it.unit.is_deployed(),
        };
        let mut by_scope: FxHashMap<IndexScope, Vec<usize>> = FxHashMap::default();
        let mut found = Vec::new();
        for (index, placed) in from.iter().enumerate() {
            let mut enter = |scope| {
                let members = by_scope.entry(scope).or_default();
                (members.len() < MOST_PER_SCOPE).then(|| members.push(index)).is_some()
            };
            if shared_scope(placed) {
                enter(scope_of(placed, is_namespaced));
            }
            if enter(placed.own_scope()) {
                let agrees = |it: &Object| {
                    !is_namespaced
                        || it.namespace().zip(placed.object.namespace()).is_none_or(|(a, b)| a == b)
                };
                let own = self.objects(&self.workspace.units[placed.unit.position], sought);
                found.extend(
                    own.filter(|it| matches(index, it.object) && agrees(it.object)).map(|it| (index, it)),
                );
            }
        }
        let seen: FxHashSet<_> = found.iter().map(|(_, it)| it.object.origin()).collect();
        let variants = Variants::new(self.store, self.workspace, self.clusters);
        for unit in self.candidates(by_scope.keys(), sought) {
            for other in self.objects(unit, sought).filter(shared_scope) {
                let members = by_scope.get(&scope_of(&other, is_namespaced)).into_iter().flatten().copied();
                let is_together = |&index: &usize| {
                    matches(index, other.object)
                        && !seen.contains(&other.object.origin())
                        && !other.is_in_unit_of(&from[index])
                        && variants.share_cluster(from[index].unit, unit)
                };
                found.extend(members.filter(is_together).map(|index| (index, other)));
            }
        }
        found
    }

    fn objects(&self, unit: &'a Unit, sought: Sought) -> impl Iterator<Item = UnitObject<'a>> + use<'a> {
        let deferred = matches!(sought, Sought::Custom).then(|| UnitObject::deferred_in(unit, self.store));
        UnitObject::all_in(unit).chain(deferred.into_iter().flatten())
    }

    /// The units that may have an object in one of the scopes, rendered. A search for the namespace spares
    /// parsing the others.
    fn candidates<'s>(
        &self,
        scopes: impl Iterator<Item = &'s IndexScope<'s>>,
        sought: Sought,
    ) -> Vec<&'a Unit> {
        let (mut words, mut has_no_namespace) = (Vec::new(), false);
        for scope in scopes {
            match scope {
                IndexScope::Namespace(Some(namespace)) => words.push(Finder::new(namespace)),
                IndexScope::Namespace(None) => has_no_namespace = true,
                IndexScope::Workspace => words.push(Finder::new("ClusterTriggerAuthentication")),
                IndexScope::Unit(_) => {}
            }
        }
        let has_word = |file: &&File| words.iter().any(|it| it.find(file.source.text.as_bytes()).is_some());
        let readers = (words.len() <= MOST_PER_SCOPE).then(|| {
            self.workspace.readers(&self.store.par_files().filter(has_word).map(|it| it.id).collect(), false)
        });
        self.workspace.render_where(self.store, |unit| {
            let may_hold_kind = match sought {
                Sought::Known(mentions) => unit.mentions.intersects(mentions),
                Sought::Custom => true,
                Sought::ClusterAuthentication => unit.mentions.contains(Mentions::AUTOSCALER),
            };
            // Flux, Argo CD and Helm can give a namespace that is in none of the unit's files.
            let may_share_scope = match &unit.kind {
                UnitKind::GitOps(_) => true,
                UnitKind::Release(it) if !it.is_unplaced() => true,
                UnitKind::Loose if has_no_namespace => true,
                _ => readers.as_ref().is_none_or(|it| it[unit.position]),
            };
            may_hold_kind && unit.is_deployed() && may_share_scope
        })
    }
}

fn scope_of<'a>(placed: &UnitObject<'a>, is_namespaced: bool) -> IndexScope<'a> {
    placed.shared_scope().filter(|_| is_namespaced).unwrap_or(IndexScope::Workspace)
}
