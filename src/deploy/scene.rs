//! Finds the objects that are deployed with a given one, without a scan.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::index::{Index, Key, OBJECTS_PER_JOB, hpa_key, is_custom_resource, labels};
use super::placed::{Placed, Scope, without_copies};
use super::variants::Variants;
use super::{Mentions, Store, UnitKind, World};
use crate::model::{Crd, Kind, Object, Scaler, Selector, Target, Workload};
use crate::yaml::{Node, is_placeholder};

pub struct Scene<'a> {
    variants: Variants<'a>,
    index: Index<'a>,
    crds: FxHashMap<&'a str, Vec<Crd<'a>>>,
    /// Selectors are matched across units only for the sake of disruption budgets.
    has_budgets: bool,
    /// By kind, and only for the sake of kro graphs.
    custom_resources: Option<FxHashMap<&'a str, Vec<&'a Object>>>,
    /// Some unit may install a chart, whose workloads are out of sight.
    pub has_charts: bool,
}

impl<'a> Scene<'a> {
    /// `subjects` stand in for the objects of their units. Other units are rendered as far as the
    /// subjects may depend on them.
    pub fn new(
        store: &'a Store,
        world: &'a World,
        clusters: &'a [Vec<PathBuf>],
        subjects: &[Placed<'a>],
    ) -> Self {
        let index = Index::for_objects(subjects.len());
        let variants = Variants::new(store, world, clusters);
        let has_charts = world
            .units
            .iter()
            .any(|it| it.mentions.contains(Mentions::GITOPS) || matches!(it.kind, UnitKind::Chart(_)));
        let custom_resources =
            subjects.iter().any(|it| it.object.kind == Kind::ResourceGraph).then(FxHashMap::default);
        let mut scene = Scene {
            variants,
            index,
            crds: FxHashMap::default(),
            has_budgets: false,
            custom_resources,
            has_charts,
        };
        let mut is_added = vec![false; world.units.len()];
        subjects.iter().for_each(|subject| is_added[subject.unit.position] = true);
        let mut context = |mentions: Mentions| {
            let units = world
                .render_where(store, |unit| !is_added[unit.position] && unit.mentions.intersects(mentions));
            units.iter().for_each(|unit| is_added[unit.position] = true);
            units
                .into_iter()
                .flat_map(Placed::all_in)
                .filter(|placed| !placed.object.kind.is_autoscaler())
                .collect::<Vec<_>>()
        };
        let mut objects = subjects.to_vec();
        if subjects.iter().any(|it| it.object.kind != Kind::Other && it.object.kind != Kind::Workload) {
            objects.extend(context(Mentions::CONSTRAINT | Mentions::CRD | Mentions::STACK));
        }
        scene.has_budgets = objects.iter().any(|it| it.object.kind == Kind::DisruptionBudget);
        scene.add(&objects);
        let lacks_target = |placed: &Placed<'a>| {
            let is_own = |target: Target<'a>, it: &Placed| target.has_kind(it.object.kind_name());
            Target::of(placed.object).is_some_and(|target| {
                !scene.in_unit(*placed, Key::Named(target.name)).any(|it| is_own(target, &it))
            })
        };
        // What such a budget allows depends on every workload that it selects.
        let counts_pods = |it: &Placed| {
            it.object.kind == Kind::DisruptionBudget && it.object.node.at("spec.minAvailable").is_some()
        };
        let has_vpa = || subjects.iter().any(|it| it.object.kind == Kind::Vpa);
        if subjects.par_iter().with_min_len(OBJECTS_PER_JOB).any(lacks_target)
            || (objects.iter().any(counts_pods) && has_vpa())
        {
            scene.add(&context(Mentions::WORKLOAD));
        }
        scene.add_budgets(&objects);
        scene.index.sort_shared();
        scene
    }

    fn add(&mut self, objects: &[Placed<'a>]) {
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

    fn add_budgets(&mut self, objects: &[Placed<'a>]) {
        for &placed in objects.iter().filter(|it| it.object.kind == Kind::DisruptionBudget) {
            let label = self.rarest(placed, labels(placed.object.node.at("spec.selector.matchLabels")));
            self.index.insert(placed, Key::Guarding(label));
        }
    }

    fn rarest(
        &self,
        from: Placed<'a>,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<(&'a str, &'a str)> {
        let scope = from.shared_scope().or(Some(from.own_scope()));
        labels.min_by_key(|&(key, value)| self.index.get(scope, Key::Labelled(key, value)).len())
    }

    /// Inside a unit, an omitted namespace may be any.
    fn in_unit(&self, from: Placed<'a>, key: Key<'a>) -> impl Iterator<Item = Placed<'a>> {
        let agree = |a: Option<&str>, b: Option<&str>| a.is_none() || b.is_none() || a == b;
        let (namespace, condition) = (from.object.namespace(), from.object.condition.as_deref());
        self.index.get(Some(from.own_scope()), key).iter().copied().filter(move |other| {
            !other.is(&from)
                && agree(namespace, other.object.namespace())
                && agree(condition, other.object.condition.as_deref())
        })
    }

    /// Its own unit's first. `is_wanted` comes before the costly question of variants.
    fn around(
        &self,
        from: Placed<'a>,
        key: Key<'a>,
        is_wanted: impl Fn(&Placed<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = Placed<'a>> {
        let is_literal = !matches!(key, Key::Scaling(name) | Key::Named(name) if is_placeholder(name));
        let shared = self.index.get(from.shared_scope().filter(|_| is_literal), key);
        let others =
            without_copies(shared, self.index.get(Some(from.own_scope()), key), from.object.namespace());
        let is_together = move |other: &Placed<'a>| {
            !other.is_in_unit_of(&from)
                && other.object.origin() != from.object.origin()
                && is_wanted(other)
                && self.variants.share_cluster(from.unit, other.unit)
        };
        self.in_unit(from, key).filter(is_wanted).chain(others.filter(is_together))
    }

    /// The other autoscalers on a target of that name.
    pub fn autoscalers_of(
        &self,
        from: Placed<'a>,
        name: &'a str,
        is_wanted: impl Fn(&Placed<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = Placed<'a>> {
        self.around(from, Key::Scaling(name), is_wanted)
    }

    /// Whether its unit has a horizontal scaler that may have any target.
    pub fn has_unknown_scaler(&self, from: Placed<'a>) -> bool {
        self.in_unit(from, Key::ScalingUnknown).next().is_some()
    }

    /// Whether its unit has a workload that may have any name.
    pub fn has_unknown_workload(&self, from: Placed<'a>) -> bool {
        self.in_unit(from, Key::NamedUnknown).next().is_some()
    }

    /// Two objects that are each together with a third need not be so with each other.
    pub fn are_together(&self, a: Placed, b: Placed) -> bool {
        let namespaces = a.object.namespace().zip(b.object.namespace());
        namespaces.is_none_or(|(a, b)| a == b)
            && (a.is_in_unit_of(&b) || self.variants.share_cluster(a.unit, b.unit))
    }

    /// The workloads and custom resources of that name.
    pub fn named(&self, from: Placed<'a>, name: &'a str) -> impl Iterator<Item = Placed<'a>> {
        self.around(from, Key::Named(name), |_| true)
    }

    /// Whether deployed with anything or not.
    pub fn named_anywhere(&self, name: &'a str) -> &[Placed<'a>] {
        self.index.get(Some(Scope::World), Key::Named(name))
    }

    /// Whatever their namespace.
    pub fn named_in_unit(&self, from: Placed<'a>, name: &'a str) -> &[Placed<'a>] {
        self.index.get(Some(from.own_scope()), Key::Named(name))
    }

    pub fn renamed_from(&self, from: Placed<'a>, name: &'a str) -> impl Iterator<Item = Placed<'a>> {
        self.in_unit(from, Key::FormerlyNamed(name))
    }

    pub fn borrowers_of(&self, deployment: Placed<'a>) -> impl Iterator<Item = Placed<'a>> {
        self.around(deployment, Key::Borrowing(deployment.object.name()), |_| true)
    }

    /// For workloads, LimitRanges and node classes.
    pub fn of_kind(
        &self,
        from: Placed<'a>,
        kind: Kind,
        is_wanted: impl Fn(&Placed<'a>) -> bool + Copy,
    ) -> impl Iterator<Item = Placed<'a>> {
        self.around(from, Key::Of(kind), is_wanted)
    }

    /// How many candidates `of_kind` would look at.
    pub fn count_of_kind(&self, from: Placed<'a>, kind: Kind) -> usize {
        self.index
            .get(Some(from.own_scope()), Key::Of(kind))
            .len()
            .max(self.index.get(from.shared_scope(), Key::Of(kind)).len())
    }

    /// The other workloads whose pods a selector matches.
    pub fn selected_by(
        &self,
        from: Placed<'a>,
        selector: &Selector<'a>,
        across_units: bool,
    ) -> impl Iterator<Item = Placed<'a>> {
        let key = self
            .rarest(from, selector.required_labels())
            .map_or(Key::Of(Kind::Workload), |(key, value)| Key::Labelled(key, value));
        self.around(from, key, move |it| {
            (across_units || it.is_in_unit_of(&from))
                && selector.matches(Workload::new(it.object).pod_labels())
        })
    }

    /// The disruption budgets that may select pods with these labels.
    pub fn budgets_near(
        &self,
        from: Placed<'a>,
        pod_labels: Option<&'a Node>,
    ) -> impl Iterator<Item = Placed<'a>> {
        let keys = labels(pod_labels).map(Some).chain([None]).filter(|_| self.has_budgets);
        keys.flat_map(move |label| self.around(from, Key::Guarding(label), |_| true))
    }

    /// The other ScaledObjects whose HPA has the same name.
    pub fn with_same_hpa(&self, from: Placed<'a>) -> impl Iterator<Item = Placed<'a>> {
        let hpa_name = |it: &Placed| Scaler::of(it.object).map(|scaler| scaler.hpa_name());
        self.around(from, hpa_key(from.object), move |other| hpa_name(other) == hpa_name(&from))
    }

    /// Those of a kind anywhere in the input, if it holds a kro graph.
    pub fn custom_resources(&self, kind: &str) -> &[&'a Object] {
        self.custom_resources.as_ref().and_then(|all| all.get(kind)).map_or(&[], Vec::as_slice)
    }

    /// The CRDs anywhere in the input that define a kind.
    pub fn crds_of(&self, kind: &str) -> &[Crd<'a>] {
        self.crds.get(kind).map_or(&[], Vec::as_slice)
    }
}
