//! Searches around a few objects, as an editor does for the document under the cursor.
//!
//! Filing every object of the workspace would cost more than the answer is worth. So only the units
//! that may share a namespace with the given objects are rendered, and only the objects that match
//! are filed.

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::neighbourhood::Neighbourhood;
use super::variants::Variants;
use crate::config::Config;
use crate::deploy::units::{IndexScope, Unit, UnitKind, UnitObject, Workspace};
use crate::load::{File, Mentions, Store};
use crate::model::Object;

/// The most objects of one unit or namespace that a search starts from. Hundreds of overlays of one
/// base have the same neighbours, and comparing each pair would take quadratic time.
const MOST_PER_SCOPE: usize = 16;

pub struct Nearby<'a> {
    pub store: &'a Store,
    pub workspace: &'a Workspace,
    pub config: &'a Config,
}

/// What kind of object a search is for, which decides the units to render.
#[derive(Clone, Copy)]
pub enum Sought {
    /// Objects of the same namespace, in files with these mentions.
    Known(Mentions),
    /// Objects of the same namespace and of any kind.
    Custom,
    ClusterAuthentication,
}

impl Sought {
    /// Gives the scope in which an object meets those of other units, for this search.
    fn shared_scope<'a>(self, placed: &UnitObject<'a>) -> Option<IndexScope<'a>> {
        match self {
            Sought::ClusterAuthentication => {
                placed.unit.is_deployed().then_some(IndexScope::Workspace)
            }
            _ => placed.shared_scope(),
        }
    }
}

impl<'a> Nearby<'a> {
    /// Finds the objects that are deployed with one of `from`, and for which `matches(position,
    /// object)` holds. Each comes with that position in `from`. Those in the same unit come first.
    pub fn find(
        &self,
        from: &[UnitObject],
        sought: Sought,
        matches: impl Fn(usize, &Object) -> bool,
    ) -> Vec<(usize, UnitObject<'a>)> {
        let mut askers: FxHashMap<IndexScope, Vec<usize>> = FxHashMap::default();
        for (position, placed) in from.iter().enumerate() {
            for scope in sought
                .shared_scope(placed)
                .into_iter()
                .chain([placed.own_scope()])
            {
                let positions = askers.entry(scope).or_default();
                if positions.len() < MOST_PER_SCOPE {
                    positions.push(position);
                }
            }
        }
        let mut units = self.candidates(askers.keys(), sought);
        units.extend(
            from.iter()
                .map(|placed| &self.workspace.units[placed.unit.position]),
        );
        units.sort_by_key(|unit| unit.position);
        units.dedup_by_key(|unit| unit.position);

        // Each object is filed under the position of each asker that it matches.
        let mut entries = Vec::new();
        let mut matched = FxHashMap::default();
        for other in units
            .into_iter()
            .flat_map(|unit| self.objects(unit, sought))
        {
            for scope in sought
                .shared_scope(&other)
                .into_iter()
                .chain([other.own_scope()])
            {
                for &position in askers.get(&scope).into_iter().flatten() {
                    if matches(position, other.object) {
                        entries.push((scope, position, other));
                        matched.insert((other.unit.position, other.order), other);
                    }
                }
            }
        }
        let mut neighbourhood =
            Neighbourhood::new(Variants::new(self.store, self.workspace, self.config));
        neighbourhood.index.add(entries);
        // The index also borrows from `from`, so the result is taken from `matched`, which borrows
        // only the workspace.
        let found = deployed_with(&neighbourhood, from, sought).into_iter();
        found
            .map(|(position, other)| (position, matched[&(other.unit.position, other.order)]))
            .collect()
    }

    fn objects(
        &self,
        unit: &'a Unit,
        sought: Sought,
    ) -> impl Iterator<Item = UnitObject<'a>> + use<'a> {
        let deferred =
            matches!(sought, Sought::Custom).then(|| UnitObject::deferred_in(unit, self.store));
        UnitObject::all_in(unit).chain(deferred.into_iter().flatten())
    }

    /// Renders the units that may have an object in one of the scopes. Searching the files' text
    /// for the namespace spares parsing the other units.
    fn candidates<'s>(
        &self,
        scopes: impl Iterator<Item = &'s IndexScope<'s>>,
        sought: Sought,
    ) -> Vec<&'a Unit> {
        let mut words = Vec::new();
        let mut has_no_namespace = false;
        for scope in scopes {
            match scope {
                IndexScope::Namespace(Some(namespace)) => words.push(Finder::new(namespace)),
                IndexScope::Namespace(None) => has_no_namespace = true,
                IndexScope::Workspace => words.push(Finder::new("ClusterTriggerAuthentication")),
                IndexScope::Unit(_) => {}
            }
        }
        let has_word = |file: &&File| {
            words
                .iter()
                .any(|word| word.find(file.source.text.as_bytes()).is_some())
        };
        let readers = (words.len() <= MOST_PER_SCOPE).then(|| {
            self.workspace.readers(
                &self
                    .store
                    .par_files()
                    .filter(has_word)
                    .map(|file| file.id)
                    .collect(),
                false,
            )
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
                UnitKind::Release(release) if !release.is_unplaced() => true,
                UnitKind::Loose if has_no_namespace => true,
                _ => readers
                    .as_ref()
                    .is_none_or(|readers| readers[unit.position]),
            };
            may_hold_kind && unit.is_deployed() && may_share_scope
        })
    }
}

/// Reads each asker's own list, and then what other units add to it. A document that an asker's own
/// unit has is not listed again for other units.
fn deployed_with<'a>(
    neighbourhood: &Neighbourhood<'a, usize>,
    from: &[UnitObject<'a>],
    sought: Sought,
) -> Vec<(usize, UnitObject<'a>)> {
    let mut found = Vec::new();
    for (position, &placed) in from.iter().enumerate() {
        if let Sought::ClusterAuthentication = sought {
            let own = neighbourhood.index.get(Some(placed.own_scope()), position);
            found.extend(own.iter().map(|&other| (position, other)));
        } else {
            found.extend(
                neighbourhood
                    .index
                    .in_unit(placed, position)
                    .map(|other| (position, other)),
            );
        }
    }
    let in_own_units: FxHashSet<_> = found
        .iter()
        .map(|(_, other)| other.object.origin())
        .collect();
    let own_count = found.len();
    for (position, &placed) in from.iter().enumerate() {
        for other in neighbourhood.candidates(placed, sought.shared_scope(&placed), position) {
            if !in_own_units.contains(&other.object.origin())
                && neighbourhood.meets_across_units(placed, other)
            {
                found.push((position, other));
            }
        }
    }
    found[own_count..]
        .sort_by_key(|(position, other)| (other.unit.position, other.order, *position));
    found
}
