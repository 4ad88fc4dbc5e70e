//! Decides which objects are deployed together.
//!
//! Two objects of one unit are together if their namespaces can be the same. Objects of different
//! units are together if they name the same namespace, and their units go to the same cluster. The
//! rules and the editor both ask here, so they cannot disagree.

use std::hash::Hash;

use super::index::Index;
use super::variants::Variants;
use crate::deploy::units::{IndexScope, UnitObject};

pub struct Neighbourhood<'a, Key> {
    pub index: Index<'a, Key>,
    variants: Variants<'a>,
}

impl<'a, Key: Copy + Eq + Hash> Neighbourhood<'a, Key> {
    pub fn new(variants: Variants<'a>) -> Self {
        Neighbourhood {
            index: Index::default(),
            variants,
        }
    }

    /// Gives the other objects of the unit of `from` that are deployed with it.
    pub fn in_unit(&self, from: UnitObject<'a>, key: Key) -> impl Iterator<Item = UnitObject<'a>> {
        self.index.in_unit(from, key).filter(move |other| {
            // Two resources of a kro graph may be included under different conditions, and so never
            // meet.
            let mut conditions = from.object.condition.iter().zip(&other.object.condition);
            !other.is(&from) && conditions.all(|(own, theirs)| own == theirs)
        })
    }

    /// Gives the objects of other units that may be deployed with `from`. Confirming one with
    /// `meets_across_units` may render further units, so a caller applies its own cheaper tests
    /// first.
    pub fn candidates(
        &self,
        from: UnitObject<'a>,
        scope: Option<IndexScope<'a>>,
        key: Key,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.near_cluster_of(from, scope, key)
            .filter(move |other| !other.is_in_unit_of(&from))
    }

    /// Gives the `candidates`, and the objects of the unit of `from` that stand in the same list.
    pub fn near_cluster_of(
        &self,
        from: UnitObject<'a>,
        scope: Option<IndexScope<'a>>,
        key: Key,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.index.near_cluster_of(&self.variants, from, scope, key)
    }

    /// Tells whether one of the `candidates` is deployed with `from`. The same document, rendered
    /// by another overlay, is not.
    pub fn meets_across_units(&self, from: UnitObject, other: UnitObject) -> bool {
        other.object.origin() != from.object.origin()
            && self.variants.share_cluster(from.unit, other.unit)
    }

    /// Tells whether any two objects are deployed together. Two that are each together with a third
    /// need not be.
    pub fn are_together(&self, one: UnitObject, other: UnitObject) -> bool {
        let namespaces = one.object.namespace().zip(other.object.namespace());
        namespaces.is_none_or(|(own, theirs)| own == theirs)
            && (one.is_in_unit_of(&other) || self.variants.share_cluster(one.unit, other.unit))
    }
}
