//! An object with its target, and the other autoscalers of that target.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::Subject;
use crate::deploy::{AddOns, ObjectLookup, Search, UnitObject};
use crate::model::{
    Container, Kind, Policy, Resource, Scaler, Target, Vpa, Workload, built_in_workloads,
    container_limits, is_built_in_group,
};
use crate::yaml::Node;

pub struct Neighbours<'a> {
    pub subject: Subject<'a>,
    pub placed: UnitObject<'a>,
    pub lookup: &'a ObjectLookup<'a>,
    pub add_ons: &'a AddOns<'a>,
    pub target: Option<Target<'a>>,
    /// An object that the target names is deployed with it.
    pub finds_target: bool,
    /// The target's object, if there is only one and all of it is known.
    pub found: Option<UnitObject<'a>>,
    pub workload: Option<Workload<'a>>,
    /// The other autoscalers of that target.
    pub partners: Vec<UnitObject<'a>>,
    /// The target in each unit that has it, where there are several, such as staging and prod.
    variants: Vec<UnitObject<'a>>,
    container_limits: OnceCell<Vec<&'a Node>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(
        subject: Subject<'a>,
        placed: UnitObject<'a>,
        lookup: &'a ObjectLookup<'a>,
        add_ons: &'a AddOns<'a>,
    ) -> Self {
        let mut neighbours = Neighbours {
            subject,
            placed,
            lookup,
            add_ons,
            target: Target::of(placed.object).filter(|_| !placed.object.uncertain),
            finds_target: false,
            found: None,
            workload: None,
            partners: Vec::new(),
            variants: Vec::new(),
            container_limits: OnceCell::new(),
        };
        let Some(target) = neighbours.target else {
            return neighbours;
        };
        if neighbours.miscased(&target).is_some() {
            return neighbours;
        }
        neighbours.find(target);
        neighbours.partners = neighbours.partners_near(placed, target);
        neighbours
    }

    /// The other autoscalers of the target that are deployed with `from`, which is the object or its target.
    fn partners_near(&self, from: UnitObject<'a>, target: Target<'a>) -> Vec<UnitObject<'a>> {
        let shares_target = |other: &UnitObject| {
            !other.is(&self.placed)
                && Target::of(other.object).is_some_and(|theirs| {
                    theirs.is_same(&target) && self.miscased(&theirs).is_none()
                })
        };
        let mut partners: Vec<UnitObject> = Vec::new();
        // One partner in each of many clusters is usual, so the bound holds only for a run of those in one cluster.
        let mut in_one_cluster = 0;
        for partner in self.lookup.autoscalers_of(from, target.name, shares_target) {
            let is_with_last = partners
                .last()
                .is_some_and(|&last| self.lookup.are_together(last, partner));
            in_one_cluster = if is_with_last { in_one_cluster + 1 } else { 1 };
            if in_one_cluster > Search::Partners.bound() {
                self.lookup.note_bound(self.placed, Search::Partners);
                break;
            }
            partners.push(partner);
        }
        partners
    }

    /// One view for each variant of the target, without the partners of the others. None if it has just one.
    pub fn by_variant(&self) -> impl Iterator<Item = Neighbours<'a>> {
        let key = |object: &UnitObject| (object.unit.position, object.order);
        let partners: FxHashSet<_> = self
            .partners
            .iter()
            .filter(|_| !self.variants.is_empty())
            .map(key)
            .collect();
        let of_variant = |&variant: &UnitObject<'a>| {
            let near = self
                .target
                .map(|target| self.partners_near(variant, target))
                .unwrap_or_default();
            near.into_iter()
                .filter(|partner| partners.contains(&key(partner)))
                .collect()
        };
        let by_variant: Vec<Vec<UnitObject>> = self.variants.iter().map(of_variant).collect();
        let placed: FxHashSet<_> = by_variant.iter().flatten().map(key).collect();
        // A partner that is with no variant may be with any.
        let unplaced = self
            .partners
            .iter()
            .copied()
            .filter(|it| !self.variants.is_empty() && !placed.contains(&key(it)));
        let unplaced: Vec<UnitObject> = self
            .lookup
            .bounded(self.placed, Search::Partners, unplaced)
            .collect();
        self.variants
            .iter()
            .zip(by_variant)
            .map(move |(&variant, partners)| Neighbours {
                found: Some(variant),
                workload: self.workload_of(variant),
                partners: partners
                    .into_iter()
                    .chain(unplaced.iter().copied())
                    .collect(),
                variants: Vec::new(),
                container_limits: OnceCell::new(),
                ..*self
            })
    }

    fn find(&mut self, target: Target<'a>) {
        let is_vpa = self.placed.object.kind == Kind::Vpa;
        let is_named = |it: &UnitObject| {
            let has_group = match it.object.kind {
                Kind::Workload => {
                    is_vpa
                        || target.group().is_none_or(|group| {
                            is_built_in_group(group) || group == it.object.group()
                        })
                }
                _ => {
                    target.built_in().is_none()
                        || (!is_vpa && target.group() == Some(it.object.group()))
                }
            };
            target.has_kind(it.object.kind_name()) && has_group
        };
        let mut named = self
            .lookup
            .named(self.placed, target.name)
            .filter(is_named)
            .peekable();
        let Some(first) = named.next() else { return };
        self.finds_target = true;
        if first.object.uncertain
            || named
                .peek()
                .is_some_and(|second| second.is_in_unit_of(&first))
        {
            return;
        }
        if named.peek().is_some() && !first.is_in_unit_of(&self.placed) {
            let others = named.filter(|it| !it.object.uncertain);
            self.variants = std::iter::once(first).chain(others).collect();
        }
        self.found = Some(first);
        self.workload = self.workload_of(first);
    }

    fn workload_of(&self, found: UnitObject<'a>) -> Option<Workload<'a>> {
        let mut workload = Workload::new(found.object);
        if found.object.kind != Kind::Workload {
            let crds = self.lookup.custom_kinds.crds_of(found.object.kind_name());
            let scale = crds
                .iter()
                .filter(|crd| crd.group() == found.object.group())
                .flat_map(|crd| crd.scales())
                .next()?;
            workload.replicas_path = scale.str_at("specReplicasPath")?.strip_prefix('.')?;
        }
        if let Some(name) = workload.borrowed_from().and_then(Node::text) {
            let lender = self
                .lookup
                .named(found, name)
                .find(|it| it.object.kind_name() == "Deployment");
            workload.template = lender.and_then(|it| Workload::new(it.object).template);
        }
        Some(workload)
    }

    /// The built-in kind that a target names in the wrong case.
    pub fn miscased(&self, target: &Target) -> Option<&'static str> {
        let meant = built_in_workloads()
            .find(|it| it.name.eq_ignore_ascii_case(target.kind))?
            .name;
        (meant != target.kind && self.lookup.custom_kinds.crds_of(target.kind).is_empty())
            .then_some(meant)
    }

    /// `Deployment shop/web`
    pub fn target_title(&self) -> String {
        self.target
            .map(|target| target.describe(self.placed.object))
            .unwrap_or_default()
    }

    pub fn scalers(&self) -> impl Iterator<Item = Scaler<'a>> + Clone {
        self.partners
            .iter()
            .filter_map(|partner| Scaler::of(partner.object))
    }

    /// The object as a horizontal scaler, unless an earlier one of its target speaks for both.
    pub fn first_scaler(&self) -> Option<Scaler<'a>> {
        let is_earlier =
            |it: &UnitObject| Scaler::of(it.object).is_some() && it.is_before(&self.placed);
        Scaler::of(self.placed.object).filter(|_| !self.partners.iter().any(is_earlier))
    }

    /// What messages call the object: `VPA`, `HPA` or `ScaledObject`.
    pub fn noun(&self) -> &'a str {
        self.placed.object.short_kind_name()
    }

    /// The workload's containers, each with the policy that the VPA has for it.
    pub fn governed<'v>(
        &self,
        vpa: &Vpa<'v>,
    ) -> impl Iterator<Item = (Container<'a>, Policy<'v>)> + Clone + use<'a, 'v> {
        let policies = vpa.policy_table();
        let containers = self
            .workload
            .into_iter()
            .flat_map(|workload| workload.containers());
        containers.map(move |container| (container, policies.policy_for(container.name_node())))
    }

    /// The entries of the LimitRanges that may hold for the workload's containers.
    pub fn container_limits(&self) -> &[&'a Node] {
        self.container_limits.get_or_init(|| {
            let ranges =
                self.lookup
                    .of_kind(self.found.unwrap_or(self.placed), Kind::LimitRange, |_| {
                        true
                    });
            self.lookup
                .bounded(self.placed, Search::Constraints, ranges)
                .flat_map(|range| container_limits(range.object))
                .collect()
        })
    }

    /// Whether a LimitRange may fill in a request. The server derives its defaults from its bounds.
    pub fn has_default_request(&self, resource: Resource) -> bool {
        let supplies = |entry: &Node, field| {
            entry
                .get(field)
                .is_some_and(|it| it.get(resource.name()).is_some())
        };
        let fields = ["defaultRequest", "default", "max", "min"];
        self.container_limits()
            .iter()
            .any(|entry| fields.iter().any(|field| supplies(entry, field)))
    }

    /// Whether a webhook is known to add a container of that name.
    pub fn is_injected(&self, name: &str) -> bool {
        ["istio-proxy", "linkerd-proxy", "daprd", "vault-agent"].contains(&name)
            || self
                .subject
                .config
                .injected_containers
                .iter()
                .any(|it| it == name)
    }
}
