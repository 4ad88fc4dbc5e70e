//! Bounds the searches that could otherwise take quadratic time, and records each one that is cut
//! short.
//!
//! A cut search may have missed a conflict, so it is reported as `not-checked`.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::deploy::units::UnitObject;
use crate::source::Span;

/// The most objects of its own cluster and namespace that one object is compared with in one
/// search.
pub const MOST_CANDIDATES: usize = 1000;

/// What a bounded search looks through.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Search {
    /// The objects of one cluster and namespace under one name, label or kind.
    Related,
    /// The other autoscalers on one target.
    Partners,
    /// The LimitRanges, quotas or disruption budgets that hold for one workload.
    Constraints,
    /// The other workloads that one selector matches.
    Selected,
    /// The workloads that a wrong name may be meant for.
    SimilarNames,
    /// The authentications or Secrets that a wrong name may be meant for.
    Credentials,
    /// The containers that a wrong name may be meant for.
    Containers,
    /// The rules that have Flux or Argo CD ignore a field.
    IgnoreRules,
}

impl Search {
    pub fn bound(self) -> usize {
        match self {
            Search::Related | Search::SimilarNames => MOST_CANDIDATES,
            Search::Credentials | Search::IgnoreRules => 256,
            Search::Partners | Search::Constraints => 16,
            Search::Selected | Search::Containers => 64,
        }
    }

    pub fn what_is_lost(self) -> &'static str {
        match self {
            Search::Related => {
                "it is compared with only 1,000 of the related objects in its namespace"
            }
            Search::Partners => {
                "it is compared with only 16 of the other autoscalers on its target"
            }
            Search::Constraints => {
                "it is compared with only 16 each of its LimitRanges, quotas and disruption budgets"
            }
            Search::Selected => {
                "it is compared with only 64 of the other workloads that its selector matches"
            }
            Search::SimilarNames => {
                "its target is missing, and there are over 1,000 workloads to compare the name with"
            }
            Search::Credentials => {
                "a name that it refers to is missing, and is compared with only 256 others"
            }
            Search::Containers => {
                "a container that it names is missing, and is compared with only 64 others"
            }
            Search::IgnoreRules => {
                "what deploys its workload has over 256 rules on fields to ignore"
            }
        }
    }
}

/// A search that reached its bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CutSearch {
    /// The position of the unit of the object that searched.
    pub unit: usize,
    /// The position of that object's name, where the finding will point.
    pub name: Span,
    pub search: Search,
}

#[derive(Default)]
pub struct CutSearches(Mutex<FxHashSet<CutSearch>>);

impl CutSearches {
    pub fn note(&self, from: UnitObject, search: Search) {
        let cut = CutSearch {
            unit: from.unit.position,
            name: from.object.name_node().head(),
            search,
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(cut);
    }

    /// Ends `found` at the search's bound. The cut is recorded only if the caller asks for one more
    /// item, and there is one.
    pub fn bounded<T>(
        &self,
        from: UnitObject,
        search: Search,
        found: impl Iterator<Item = T>,
    ) -> impl Iterator<Item = T> {
        found.enumerate().map_while(move |(count, item)| {
            if count == search.bound() {
                self.note(from, search);
            }
            (count < search.bound()).then_some(item)
        })
    }

    /// Gives the cut searches in the order of their units.
    pub fn sorted(&self) -> Vec<CutSearch> {
        let mut all = Vec::from_iter(
            self.0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .iter()
                .copied(),
        );
        all.sort_by_key(|cut| (cut.unit, cut.search, cut.name.start));
        all
    }
}
