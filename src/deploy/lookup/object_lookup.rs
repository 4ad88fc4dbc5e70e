//! Answers the questions that rules ask about other objects: the target of an autoscaler, its
//! rivals, its budgets.

use super::bounds::{CutSearch, CutSearches, Search};
use super::custom_kinds::CustomKinds;
use super::keys::{IndexKey, hpa_key, labels};
use super::name_uses::NameUses;
use super::neighbourhood::Neighbourhood;
use super::value_holders::ValueHolders;
use crate::deploy::units::{IndexScope, UnitObject};
use crate::model::{Kind, Scaler, Selector, Workload};
use crate::yaml::{Node, is_placeholder};

/// `filling.rs` makes one, and decides which objects it needs to hold.
pub struct ObjectLookup<'a> {
    pub(super) objects: Neighbourhood<'a, IndexKey<'a>>,
    pub(super) cut_searches: CutSearches,
    /// Selectors are matched across units only for the sake of disruption budgets.
    pub(super) has_budgets: bool,
    pub custom_kinds: CustomKinds<'a>,
    pub name_uses: NameUses,
    pub value_holders: ValueHolders,
}

impl<'a> ObjectLookup<'a> {
    /// Picks the label that the fewest pods have, because its list is the shortest one to search.
    pub(super) fn rarest(
        &self,
        from: UnitObject<'a>,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<(&'a str, &'a str)> {
        let scope = from.shared_scope().or(Some(from.own_scope()));
        labels.min_by_key(|&(key, value)| {
            self.objects
                .index
                .get(scope, IndexKey::Labelled(key, value))
                .len()
        })
    }

    /// Gives the wanted objects under `key` that are deployed with `from`. Those of its own unit
    /// come first.
    fn deployed_with(
        &self,
        from: UnitObject<'a>,
        key: IndexKey<'a>,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        // The same placeholder stands for the same name only within one unit.
        let is_literal = !matches!(key, IndexKey::AutoscalerOf(name) | IndexKey::HttpScalerOf(name) | IndexKey::Named(name) if is_placeholder(name));
        let candidates =
            self.objects
                .candidates(from, from.shared_scope().filter(|_| is_literal), key);
        let in_other_units = self
            .bounded(from, Search::Related, candidates)
            .filter(move |other| other.object.origin() != from.object.origin())
            .filter(move |other| is_wanted(other) && self.objects.meets_across_units(from, *other));
        self.objects
            .in_unit(from, key)
            .filter(is_wanted)
            .chain(in_other_units)
    }

    /// Ends `found` at the bound of a search, and has that reported.
    pub fn bounded<T>(
        &self,
        from: UnitObject<'a>,
        search: Search,
        found: impl Iterator<Item = T>,
    ) -> impl Iterator<Item = T> {
        self.cut_searches.bounded(from, search, found)
    }

    /// Records that a search was left out or ended early, so that the report says so.
    pub fn note_bound(&self, from: UnitObject, search: Search) {
        self.cut_searches.note(from, search);
    }

    pub fn cut_searches(&self) -> Vec<CutSearch> {
        self.cut_searches.sorted()
    }

    /// Finds the other autoscalers whose target has this name.
    pub fn autoscalers_of(
        &self,
        from: UnitObject<'a>,
        name: &'a str,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, IndexKey::AutoscalerOf(name), is_wanted)
    }

    /// Finds the HTTPScaledObjects whose target has this name.
    pub fn http_scalers_of(
        &self,
        from: UnitObject<'a>,
        name: &'a str,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, IndexKey::HttpScalerOf(name), is_wanted)
    }

    /// Tells whether the unit of `from` has a horizontal scaler whose target is not known.
    pub fn has_unknown_scaler(&self, from: UnitObject<'a>) -> bool {
        self.objects
            .in_unit(from, IndexKey::ScalerOfUnknownTarget)
            .next()
            .is_some()
    }

    /// Tells whether the unit of `from` has a workload whose name is not known.
    pub fn has_unknown_workload(&self, from: UnitObject<'a>) -> bool {
        self.objects
            .in_unit(from, IndexKey::WorkloadOfUnknownName)
            .next()
            .is_some()
    }

    pub fn are_together(&self, one: UnitObject, other: UnitObject) -> bool {
        self.objects.are_together(one, other)
    }

    /// Finds the workloads and custom resources of this name that are deployed with `from`. If its
    /// unit renames a workload, another overlay's copy under the old name does not count.
    pub fn named(
        &self,
        from: UnitObject<'a>,
        name: &'a str,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let is_renamed_here = move |other: &UnitObject| {
            self.renamed_from(from, name).any(|own| {
                own.object.origin() == other.object.origin() && own.object.name() != name
            })
        };
        self.deployed_with(from, IndexKey::Named(name), move |other| {
            other.is_in_unit_of(&from) || !is_renamed_here(other)
        })
    }

    /// Finds the workloads or custom resources of this kind and name in every unit.
    pub fn named_anywhere(&self, kind: &str, name: &'a str) -> &[UnitObject<'a>] {
        let all = self
            .objects
            .index
            .get(Some(IndexScope::Workspace), IndexKey::Named(name));
        let rest = &all[all.partition_point(|placed| placed.object.kind_name() < kind)..];
        &rest[..rest.partition_point(|placed| placed.object.kind_name() == kind)]
    }

    /// Finds the workloads and custom resources of this name in the unit of `from`, whatever their
    /// namespace.
    pub fn named_in_unit(&self, from: UnitObject<'a>, name: &'a str) -> &[UnitObject<'a>] {
        self.objects
            .index
            .get(Some(from.own_scope()), IndexKey::Named(name))
    }

    /// Finds the objects in the unit of `from` that had this name before kustomize changed it.
    pub fn renamed_from(
        &self,
        from: UnitObject<'a>,
        name: &'a str,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.objects.in_unit(from, IndexKey::FormerlyNamed(name))
    }

    /// Finds the Rollouts that take their pod template from the Deployment.
    pub fn rollouts_using(
        &self,
        deployment: UnitObject<'a>,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(
            deployment,
            IndexKey::RolloutUsing(deployment.object.name()),
            |_| true,
        )
    }

    /// Finds the workloads, LimitRanges, quotas, authentications or node classes that are deployed
    /// with `from`.
    pub fn of_kind(
        &self,
        from: UnitObject<'a>,
        kind: Kind,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, IndexKey::OfKind(kind), is_wanted)
    }

    /// Finds the objects of a kind in the unit of `from`, whatever their namespace.
    pub fn of_kind_in_unit(&self, from: UnitObject<'a>, kind: Kind) -> &[UnitObject<'a>] {
        self.objects
            .index
            .get(Some(from.own_scope()), IndexKey::OfKind(kind))
    }

    /// Finds the Secrets, claims, node classes or namespaced authentications of this name.
    pub fn referenced(
        &self,
        from: UnitObject<'a>,
        kind: Kind,
        name: &'a str,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, IndexKey::Referenced(kind, name), |_| true)
    }

    /// Finds the object that a trigger's `authenticationRef` names.
    pub fn authentication(
        &self,
        from: UnitObject<'a>,
        kind: &str,
        name: &'a str,
    ) -> Option<UnitObject<'a>> {
        if kind == "TriggerAuthentication" {
            return self
                .referenced(from, Kind::TriggerAuthentication, name)
                .next();
        }
        let key = IndexKey::ClusterAuthentication(name);
        let candidates = self
            .objects
            .candidates(from, Some(IndexScope::Workspace), key);
        let others = candidates.filter(|other| {
            other.unit.is_deployed() && self.objects.meets_across_units(from, *other)
        });
        self.objects
            .index
            .get(Some(from.own_scope()), key)
            .iter()
            .copied()
            .chain(others)
            .next()
    }

    /// Tells whether `of_kind` would look at more objects than one search may.
    pub fn has_too_many(&self, from: UnitObject<'a>, kind: Kind) -> bool {
        let bound = Search::SimilarNames.bound();
        let [own, shared] = [Some(from.own_scope()), from.shared_scope()]
            .map(|scope| self.objects.index.get(scope, IndexKey::OfKind(kind)));
        (own.len() > bound
            && self
                .objects
                .in_unit(from, IndexKey::OfKind(kind))
                .nth(bound)
                .is_some())
            || (shared.len() > bound
                && self
                    .objects
                    .near_cluster_of(from, from.shared_scope(), IndexKey::OfKind(kind))
                    .nth(bound)
                    .is_some())
    }

    /// Finds the other workloads whose pods a selector matches.
    pub fn selected_by(
        &self,
        from: UnitObject<'a>,
        selector: &Selector<'a>,
        across_units: bool,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let key = self
            .rarest(from, selector.required_labels())
            .map_or(IndexKey::OfKind(Kind::Workload), |(key, value)| {
                IndexKey::Labelled(key, value)
            });
        let matches =
            move |placed: &UnitObject| selector.matches(Workload::new(placed.object).pod_labels());
        let own = (!across_units).then(|| self.objects.in_unit(from, key).filter(matches));
        let all = across_units.then(|| self.deployed_with(from, key, matches));
        own.into_iter().flatten().chain(all.into_iter().flatten())
    }

    /// Finds the disruption budgets that may select pods with these labels.
    pub fn budgets_near(
        &self,
        from: UnitObject<'a>,
        pod_labels: Option<&'a Node>,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let keys = labels(pod_labels)
            .map(Some)
            .chain([None])
            .filter(|_| self.has_budgets);
        keys.flat_map(move |label| {
            self.bounded(
                from,
                Search::Related,
                self.deployed_with(from, IndexKey::BudgetRequiring(label), |_| true),
            )
        })
    }

    /// Finds the other ScaledObjects whose HPA would have the same name.
    pub fn with_same_hpa(&self, from: UnitObject<'a>) -> impl Iterator<Item = UnitObject<'a>> {
        let hpa_name =
            |placed: &UnitObject| Scaler::of(placed.object).map(|scaler| scaler.hpa_name());
        self.deployed_with(from, hpa_key(from.object), move |other| {
            hpa_name(other) == hpa_name(&from)
        })
    }
}
