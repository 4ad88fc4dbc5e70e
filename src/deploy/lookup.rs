//! Finds the objects that are deployed with a given one, without a scan.

use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bounds::{CutSearch, CutSearches, Search};
use super::index::{Index, Key, OBJECTS_PER_JOB, hpa_key, is_custom_resource, labels};
use super::linkerd::Linkerd;
use super::name_uses::NameUses;
use super::partition::{Partition, SHORT_LIST};
use super::unit_object::{IndexScope, UnitObject};
use super::variants::Variants;
use super::{Unit, UnitKind, Workspace, applier};
use crate::model::{
    Crd, Kind, KindRole, Mentions, Object, Scaler, Selector, Store, Target, Trigger, Workload,
};
use crate::yaml::{Node, is_placeholder};

pub struct ObjectLookup<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    variants: Variants<'a>,
    index: Index<'a>,
    /// One for each long list of the index that units share, by its address. It is divided when first searched.
    partitions: FxHashMap<usize, OnceLock<Partition>>,
    cut_searches: CutSearches,
    crds: FxHashMap<&'a str, Vec<Crd<'a>>>,
    /// Selectors are matched across units only for the sake of disruption budgets.
    has_budgets: bool,
    /// By kind, and only for the sake of kro graphs.
    custom_resources: Option<FxHashMap<&'a str, Vec<&'a Object>>>,
    /// Some unit may install a chart, whose workloads are out of sight.
    pub has_charts: bool,
    pub name_uses: NameUses,
    linkerd: OnceLock<Option<Linkerd>>,
    argo_ignores_replicas: OnceLock<bool>,
}

impl<'a> ObjectLookup<'a> {
    /// `subjects` stand in for the objects of their units. Other units are rendered as far as the
    /// subjects may depend on them.
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        clusters: &'a [Vec<PathBuf>],
        subjects: &[UnitObject<'a>],
    ) -> Self {
        let variants = Variants::new(store, workspace, clusters);
        // Every unit that may hold a Flux or Argo CD object was rendered when the units were planned.
        let is_gitops = |object: &Object| object.kind.role() == Some(KindRole::GitOps);
        let has_charts = workspace.units.iter().any(|it| {
            matches!(it.kind, UnitKind::Chart(_) | UnitKind::Release(_))
                || (it.mentions.contains(Mentions::GITOPS) && it.objects().iter().any(is_gitops))
        });
        let custom_resources =
            subjects.iter().any(|it| it.object.kind == Kind::ResourceGraph).then(FxHashMap::default);
        let mut lookup = ObjectLookup {
            store,
            workspace,
            variants,
            index: Index::default(),
            partitions: FxHashMap::default(),
            cut_searches: CutSearches::default(),
            crds: FxHashMap::default(),
            has_budgets: false,
            custom_resources,
            has_charts,
            name_uses: NameUses::default(),
            linkerd: OnceLock::new(),
            argo_ignores_replicas: OnceLock::new(),
        };
        let mut is_added = vec![false; workspace.units.len()];
        subjects.iter().for_each(|subject| is_added[subject.unit.position] = true);
        let mut context = |mentions: Option<Mentions>| {
            let is_wanted = |unit: &Unit| mentions.is_none_or(|it| unit.mentions.intersects(it));
            let units = workspace.render_where(store, |unit| {
                !is_added[unit.position] && !unit.is_explored() && is_wanted(unit)
            });
            units.iter().for_each(|unit| is_added[unit.position] = true);
            let objects = units.into_iter().flat_map(UnitObject::all_in);
            objects.filter(|placed| !placed.object.kind.is_autoscaler()).collect::<Vec<_>>()
        };
        let mut objects = subjects.to_vec();
        if subjects
            .iter()
            .any(|it| !matches!(it.object.kind, Kind::Other | Kind::Workload | Kind::Secret | Kind::Claim))
        {
            objects.extend(context(Some(Mentions::CONSTRAINT | Mentions::CRD | Mentions::STACK)));
        }
        lookup.has_budgets = objects.iter().any(|it| it.object.kind == Kind::DisruptionBudget);
        lookup.add(&objects);
        let targets = || {
            let subjects = subjects.par_iter().with_min_len(OBJECTS_PER_JOB);
            subjects.filter_map(|placed| Some((*placed, Target::of(placed.object)?)))
        };
        let is_absent = |&(placed, target): &(UnitObject<'a>, Target<'a>)| {
            !lookup.in_unit(placed, Key::Named(target.name)).any(|it| target.has_kind(it.object.kind_name()))
        };
        // The owner of a ReplicaSet or a Job, and the Deployment behind a Rollout, may be in any unit.
        let needs_workloads = |it: &(UnitObject<'a>, Target<'a>)| {
            is_absent(it) || matches!(it.1.kind, "ReplicaSet" | "Job" | "Rollout")
        };
        let needs_custom_kind =
            |it: &(UnitObject<'a>, Target<'a>)| it.1.built_in().is_none() && is_absent(it);
        // What a budget with `minAvailable` allows depends on every workload that it selects.
        let counts_pods = |it: &UnitObject| {
            it.object.kind == Kind::DisruptionBudget && it.object.node.at("spec.minAvailable").is_some()
        };
        let has_autoscaler = || subjects.iter().any(|it| it.object.kind.is_autoscaler());
        let elsewhere: Vec<_> = targets().filter(needs_workloads).collect();
        if lookup.custom_resources.is_some() || elsewhere.iter().any(needs_custom_kind) {
            // No word tells which file holds a custom resource.
            let mut rest = context(None);
            rest.extend(workspace.units.iter().flat_map(|unit| UnitObject::deferred_in(unit, store)));
            lookup.add(&rest);
        } else if !elsewhere.is_empty() || (objects.iter().any(counts_pods) && has_autoscaler()) {
            lookup.add(&context(Some(Mentions::WORKLOAD)));
        }
        let referenced =
            subjects.par_iter().with_min_len(OBJECTS_PER_JOB).map(|&it| lookup.referenced_elsewhere(it));
        let referenced = referenced.reduce(Mentions::empty, Mentions::union);
        if !referenced.is_empty() {
            lookup.add(&context(Some(referenced)));
        }
        lookup.add_budgets(&objects);
        let long_lists = lookup.index.shared_lists().filter(|list| list.len() > SHORT_LIST);
        lookup.partitions = long_lists.map(|list| (list.as_ptr().addr(), OnceLock::new())).collect();
        lookup
    }

    /// The kinds of the objects that a scaler refers to, and that are not in its own unit.
    fn referenced_elsewhere(&self, from: UnitObject<'a>) -> Mentions {
        let mut needed = Mentions::empty();
        if !matches!(from.object.kind, Kind::Hpa | Kind::ScaledObject | Kind::ScaledJob) {
            return needed;
        }
        let lacks = |kind, name| self.in_unit(from, Key::Referenced(kind, name)).next().is_none();
        let mut authentications = Trigger::all_in(from.object).filter_map(|it| it.authentication());
        needed.set(
            Mentions::AUTOSCALER,
            authentications.any(|(_, name)| lacks(Kind::TriggerAuthentication, name)),
        );
        let targets = Target::of(from.object).map_or(&[][..], |it| {
            let own = self.named_in_unit(from, it.name);
            if own.is_empty() { self.index.get(from.shared_scope(), Key::Named(it.name)) } else { own }
        });
        let mut claims = targets.iter().flat_map(|it| Workload::new(it.object).mounted_claims());
        // In a fleet, reading all claims costs less than looking at the target of each cluster.
        let lacks_claim = targets.len() > SHORT_LIST
            || claims.any(|it| it.as_str().is_some_and(|name| lacks(Kind::Claim, name)));
        needed.set(Mentions::CLAIM, lacks_claim);
        needed
    }

    fn add(&mut self, objects: &[UnitObject<'a>]) {
        self.index.add(objects, self.has_budgets);
        let objects = || objects.iter().map(|placed| placed.object);
        for crd in objects().filter_map(Crd::of) {
            self.crds.entry(crd.kind()).or_default().push(crd);
        }
        if let Some(all) = &mut self.custom_resources {
            for object in objects().filter(|object| is_custom_resource(object)) {
                all.entry(object.kind_name()).or_default().push(object);
            }
        }
    }

    fn add_budgets(&mut self, objects: &[UnitObject<'a>]) {
        let budgets: Vec<_> =
            objects.iter().copied().filter(|it| it.object.kind == Kind::DisruptionBudget).collect();
        let key = |&it: &UnitObject<'a>| {
            let selector = it.object.node.at("spec.selector").and_then(Selector::from_spec);
            Key::Guarding(selector.and_then(|selector| self.rarest(it, selector.required_labels())))
        };
        self.index.insert(&budgets, budgets.iter().map(key).collect());
    }

    fn rarest(
        &self,
        from: UnitObject<'a>,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<(&'a str, &'a str)> {
        let scope = from.shared_scope().or(Some(from.own_scope()));
        labels.min_by_key(|&(key, value)| self.index.get(scope, Key::Labelled(key, value)).len())
    }

    fn in_unit(&self, from: UnitObject<'a>, key: Key<'a>) -> impl Iterator<Item = UnitObject<'a>> {
        let may_meet =
            move |other: &Object| from.object.condition.iter().zip(&other.condition).all(|(a, b)| a == b);
        self.index.in_unit(from, key).filter(move |other| !other.is(&from) && may_meet(other.object))
    }

    /// The objects under `key` that are deployed with `from`, those of its own unit first. `is_wanted` is
    /// asked before the costly question of whether two units are variants.
    fn deployed_with(
        &self,
        from: UnitObject<'a>,
        key: Key<'a>,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let is_literal = !matches!(key, Key::Scaling(name) | Key::Named(name) if is_placeholder(name));
        let shared = self.index.get(from.shared_scope().filter(|_| is_literal), key);
        let others = self.in_cluster(from, shared).filter(move |other| !other.is_in_unit_of(&from));
        let is_together = move |other: &UnitObject<'a>| {
            other.object.origin() != from.object.origin()
                && is_wanted(other)
                && self.variants.share_cluster(from.unit, other.unit)
        };
        self.in_unit(from, key)
            .filter(is_wanted)
            .chain(self.bounded(from, Search::Related, others).filter(is_together))
    }

    /// Those of a shared list that may be in a cluster with `from`.
    fn in_cluster<'s>(
        &'s self,
        from: UnitObject<'a>,
        list: &'s [UnitObject<'a>],
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let partition =
            (list.len() > SHORT_LIST).then(|| self.partitions.get(&list.as_ptr().addr())).flatten();
        let whole = if partition.is_some() { &[] } else { list };
        // Most callers find what they want in their own unit, so the list is divided only when they get this far.
        let divided = partition.into_iter().flat_map(move |partition| {
            partition
                .get_or_init(|| Partition::new(&self.variants, list))
                .candidates(&self.variants, from.unit)
        });
        whole.iter().copied().chain(divided.map(|position| list[position]))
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

    /// Has it reported that a search was left out, or ended early.
    pub fn note_bound(&self, from: UnitObject, search: Search) {
        self.cut_searches.note(from, search);
    }

    pub fn cut_searches(&self) -> Vec<CutSearch> {
        self.cut_searches.sorted()
    }

    /// The other autoscalers on a target of that name.
    pub fn autoscalers_of(
        &self,
        from: UnitObject<'a>,
        name: &'a str,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, Key::Scaling(name), is_wanted)
    }

    /// Whether its unit has a horizontal scaler that may have any target.
    pub fn has_unknown_scaler(&self, from: UnitObject<'a>) -> bool {
        self.in_unit(from, Key::ScalingUnknown).next().is_some()
    }

    /// Whether its unit has a workload that may have any name.
    pub fn has_unknown_workload(&self, from: UnitObject<'a>) -> bool {
        self.in_unit(from, Key::NamedUnknown).next().is_some()
    }

    /// Two objects that are each together with a third need not be so with each other.
    pub fn are_together(&self, a: UnitObject, b: UnitObject) -> bool {
        let namespaces = a.object.namespace().zip(b.object.namespace());
        namespaces.is_none_or(|(a, b)| a == b)
            && (a.is_in_unit_of(&b) || self.variants.share_cluster(a.unit, b.unit))
    }

    /// The workloads and custom resources of that name.
    pub fn named(&self, from: UnitObject<'a>, name: &'a str) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, Key::Named(name), |_| true)
    }

    /// The workloads or custom resources of that kind and name, in every unit.
    pub fn named_anywhere(&self, kind: &str, name: &'a str) -> &[UnitObject<'a>] {
        let all = self.index.get(Some(IndexScope::Workspace), Key::Named(name));
        let rest = &all[all.partition_point(|it| it.object.kind_name() < kind)..];
        &rest[..rest.partition_point(|it| it.object.kind_name() == kind)]
    }

    /// The workloads and custom resources of that name in the unit of `from`, whatever their namespace.
    pub fn named_in_unit(&self, from: UnitObject<'a>, name: &'a str) -> &[UnitObject<'a>] {
        self.index.get(Some(from.own_scope()), Key::Named(name))
    }

    pub fn renamed_from(&self, from: UnitObject<'a>, name: &'a str) -> impl Iterator<Item = UnitObject<'a>> {
        self.in_unit(from, Key::FormerlyNamed(name))
    }

    pub fn borrowers_of(&self, deployment: UnitObject<'a>) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(deployment, Key::Borrowing(deployment.object.name()), |_| true)
    }

    /// The workloads, LimitRanges, quotas, authentications or node classes that are deployed with `from`.
    pub fn of_kind(
        &self,
        from: UnitObject<'a>,
        kind: Kind,
        is_wanted: impl Fn(&UnitObject<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, Key::Of(kind), is_wanted)
    }

    /// The objects of a kind in the unit of `from`, whatever their namespace.
    pub fn of_kind_in_unit(&self, from: UnitObject<'a>, kind: Kind) -> &[UnitObject<'a>] {
        self.index.get(Some(from.own_scope()), Key::Of(kind))
    }

    /// The Secrets, claims, node classes or namespaced authentications of that name.
    pub fn referenced(
        &self,
        from: UnitObject<'a>,
        kind: Kind,
        name: &'a str,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        self.deployed_with(from, Key::Referenced(kind, name), |_| true)
    }

    /// What a trigger's `authenticationRef` names.
    pub fn authentication(&self, from: UnitObject<'a>, kind: &str, name: &'a str) -> Option<UnitObject<'a>> {
        if kind == "TriggerAuthentication" {
            return self.referenced(from, Kind::TriggerAuthentication, name).next();
        }
        let key = Key::ClusterAuthentication(name);
        let others = self.in_cluster(from, self.index.get(Some(IndexScope::Workspace), key));
        let others =
            others.filter(|it| it.unit.is_deployed() && self.variants.share_cluster(from.unit, it.unit));
        self.index.get(Some(from.own_scope()), key).iter().copied().chain(others).next()
    }

    /// Linkerd, if it is installed so that its proxy has no requests.
    pub fn linkerd(&self) -> Option<&Linkerd> {
        self.linkerd.get_or_init(|| Linkerd::with_default_proxy(self.store, self.workspace)).as_ref()
    }

    /// Whether Argo CD's own settings ignore the replica counts of all Applications.
    pub fn argo_ignores_replicas(&self) -> bool {
        *self.argo_ignores_replicas.get_or_init(|| applier::argo_ignores_replicas_everywhere(self.store))
    }

    /// Whether `of_kind` would look at more objects than one search may.
    pub fn has_too_many(&self, from: UnitObject<'a>, kind: Kind) -> bool {
        let bound = Search::SimilarNames.bound();
        let [own, shared] =
            [Some(from.own_scope()), from.shared_scope()].map(|scope| self.index.get(scope, Key::Of(kind)));
        (own.len() > bound && self.in_unit(from, Key::Of(kind)).nth(bound).is_some())
            || (shared.len() > bound && self.in_cluster(from, shared).nth(bound).is_some())
    }

    /// The other workloads whose pods a selector matches.
    pub fn selected_by(
        &self,
        from: UnitObject<'a>,
        selector: &Selector<'a>,
        across_units: bool,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let key = self
            .rarest(from, selector.required_labels())
            .map_or(Key::Of(Kind::Workload), |(key, value)| Key::Labelled(key, value));
        let matches = move |it: &UnitObject| selector.matches(Workload::new(it.object).pod_labels());
        let own = (!across_units).then(|| self.in_unit(from, key).filter(matches));
        let all = across_units.then(|| self.deployed_with(from, key, matches));
        own.into_iter().flatten().chain(all.into_iter().flatten())
    }

    /// The disruption budgets that may select pods with these labels.
    pub fn budgets_near(
        &self,
        from: UnitObject<'a>,
        pod_labels: Option<&'a Node>,
    ) -> impl Iterator<Item = UnitObject<'a>> {
        let keys = labels(pod_labels).map(Some).chain([None]).filter(|_| self.has_budgets);
        keys.flat_map(move |label| {
            self.bounded(from, Search::Related, self.deployed_with(from, Key::Guarding(label), |_| true))
        })
    }

    /// The other ScaledObjects whose HPA has the same name.
    pub fn with_same_hpa(&self, from: UnitObject<'a>) -> impl Iterator<Item = UnitObject<'a>> {
        let hpa_name = |it: &UnitObject| Scaler::of(it.object).map(|scaler| scaler.hpa_name());
        self.deployed_with(from, hpa_key(from.object), move |other| hpa_name(other) == hpa_name(&from))
    }

    /// The custom resources of a kind anywhere in the input. They are indexed only if it holds a kro graph.
    pub fn custom_resources(&self, kind: &str) -> &[&'a Object] {
        self.custom_resources.as_ref().and_then(|all| all.get(kind)).map_or(&[], Vec::as_slice)
    }

    /// The CRDs anywhere in the input that define a kind.
    pub fn crds_of(&self, kind: &str) -> &[Crd<'a>] {
        self.crds.get(kind).map_or(&[], Vec::as_slice)
    }
}
