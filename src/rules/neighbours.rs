//! Finds the neighbours of an autoscaler: its target, and the other autoscalers of that target.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::{Subject, alternatives};
use crate::deploy::{AddOns, ObjectLookup, Search, UnitObject};
use crate::model::{
    Container, ContainerPolicy, Kind, Resource, Scaler, Target, Vpa, Workload, built_in_workloads,
    container_limits, is_built_in_group,
};
use crate::yaml::Node;

pub struct Neighbours<'a> {
    pub subject: Subject<'a>,
    /// The object that is being checked, together with its unit.
    pub placed: UnitObject<'a>,
    pub lookup: &'a ObjectLookup<'a>,
    pub add_ons: &'a AddOns<'a>,
    pub target: Option<Target<'a>>,
    /// Set if an object that the target names is deployed with the autoscaler.
    pub finds_target: bool,
    /// The object that the target names, if there is only one and all of it is known.
    pub found: Option<UnitObject<'a>>,
    pub workload: Option<Workload<'a>>,
    /// The other autoscalers of the same target.
    pub partners: Vec<UnitObject<'a>>,
    /// The target as each unit has it, if several units do, such as staging and prod.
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
        neighbours.find_target(target);
        neighbours.partners = neighbours.partners_near(placed, target);
        alternatives::drop_from(&mut neighbours.partners, placed, target, lookup);
        neighbours
    }

    /// Gives the other autoscalers of the target that are deployed with `from`. That is either the
    /// checked object or its target.
    fn partners_near(&self, from: UnitObject<'a>, target: Target<'a>) -> Vec<UnitObject<'a>> {
        let shares_target = |other: &UnitObject| {
            !other.is(&self.placed)
                && Target::of(other.object).is_some_and(|theirs| {
                    theirs.is_same(&target) && self.miscased(&theirs).is_none()
                })
        };
        let mut partners: Vec<UnitObject> = Vec::new();
        // It is usual to have one partner in each of many clusters. The search bound therefore
        // counts only consecutive partners that are in one cluster.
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

    /// Gives one view for each variant of the target, without the partners that belong to other
    /// variants. Gives no view if the target has only one variant.
    pub fn by_variant(&self) -> impl Iterator<Item = Neighbours<'a>> {
        let key = |object: &UnitObject| (object.unit.position, object.order);
        let partners: FxHashSet<_> = self
            .partners
            .iter()
            .filter(|_| !self.variants.is_empty())
            .map(key)
            .collect();
        let partners_of_variant = |&variant: &UnitObject<'a>| {
            let near = self
                .target
                .map(|target| self.partners_near(variant, target))
                .unwrap_or_default();
            near.into_iter()
                .filter(|partner| partners.contains(&key(partner)))
                .collect()
        };
        let by_variant: Vec<Vec<UnitObject>> =
            self.variants.iter().map(partners_of_variant).collect();
        let with_a_variant: FxHashSet<_> = by_variant.iter().flatten().map(key).collect();
        // A partner that is deployed with none of the variants may be with any of them.
        let unplaced =
            self.partners.iter().copied().filter(|partner| {
                !self.variants.is_empty() && !with_a_variant.contains(&key(partner))
            });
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

    /// Looks up the object that the target names, and fills in the fields that describe it.
    fn find_target(&mut self, target: Target<'a>) {
        let is_vpa = self.placed.object.kind == Kind::Vpa;
        let is_named = |candidate: &UnitObject| {
            let has_group = match candidate.object.kind {
                Kind::Workload => {
                    is_vpa
                        || target.group().is_none_or(|group| {
                            is_built_in_group(group) || group == candidate.object.group()
                        })
                }
                _ => {
                    target.built_in().is_none()
                        || (!is_vpa && target.group() == Some(candidate.object.group()))
                }
            };
            target.has_kind(candidate.object.kind_name()) && has_group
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
            let others = named.filter(|candidate| !candidate.object.uncertain);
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
        // A Rollout can borrow the pod template of a Deployment.
        if let Some(name) = workload.referenced_deployment().and_then(Node::text) {
            let deployment = self
                .lookup
                .named(found, name)
                .find(|candidate| candidate.object.kind_name() == "Deployment");
            workload.template =
                deployment.and_then(|deployment| Workload::new(deployment.object).template);
        }
        Some(workload)
    }

    /// Gives the built-in kind that `target` names in the wrong case, such as `Deployment` for
    /// `deployment`.
    pub fn miscased(&self, target: &Target) -> Option<&'static str> {
        let meant = built_in_workloads()
            .find(|built_in| built_in.name.eq_ignore_ascii_case(target.kind))?
            .name;
        (meant != target.kind && self.lookup.custom_kinds.crds_of(target.kind).is_empty())
            .then_some(meant)
    }

    /// Describes the target for a message, such as `Deployment shop/web`.
    pub fn target_title(&self) -> String {
        self.target
            .map(|target| target.describe(self.placed.object))
            .unwrap_or_default()
    }

    /// Gives the partners that are horizontal scalers.
    pub fn scalers(&self) -> impl Iterator<Item = Scaler<'a>> + Clone {
        self.partners
            .iter()
            .filter_map(|partner| Scaler::of(partner.object))
    }

    /// Gives the checked object as a horizontal scaler. Gives `None` if an earlier scaler has the
    /// same target, because that one's findings stand for both.
    pub fn first_scaler(&self) -> Option<Scaler<'a>> {
        let is_earlier = |partner: &UnitObject| {
            Scaler::of(partner.object).is_some() && partner.is_before(&self.placed)
        };
        Scaler::of(self.placed.object).filter(|_| !self.partners.iter().any(is_earlier))
    }

    /// Gives the word that messages use for the checked object: `VPA`, `HPA` or `ScaledObject`.
    pub fn noun(&self) -> &'a str {
        self.placed.object.short_kind_name()
    }

    /// Gives the workload's containers, each with the policy that the VPA has for it.
    pub fn containers_with_policies<'v>(
        &self,
        vpa: &Vpa<'v>,
    ) -> impl Iterator<Item = (Container<'a>, ContainerPolicy<'v>)> + Clone + use<'a, 'v> {
        let policies = vpa.policy_table();
        let containers = self
            .workload
            .into_iter()
            .flat_map(|workload| workload.containers());
        containers.map(move |container| (container, policies.policy_for(container.name_node())))
    }

    /// Gives the LimitRange entries that may apply to the workload's containers.
    pub fn container_limits(&self) -> &[&'a Node] {
        self.container_limits.get_or_init(|| {
            let from = self.found.unwrap_or(self.placed);
            let ranges = self.lookup.of_kind(from, Kind::LimitRange, |_| true);
            self.lookup
                .bounded(self.placed, Search::Constraints, ranges)
                .flat_map(|range| container_limits(range.object))
                .collect()
        })
    }

    /// Tells whether a LimitRange may fill in a request for `resource`. `max` and `min` count too,
    /// because the API server derives a LimitRange's defaults from its bounds.
    pub fn has_default_request(&self, resource: Resource) -> bool {
        let supplies = |entry: &Node, field| {
            entry
                .get(field)
                .is_some_and(|quantities| quantities.get(resource.name()).is_some())
        };
        let fields = ["defaultRequest", "default", "max", "min"];
        self.container_limits()
            .iter()
            .any(|entry| fields.iter().any(|field| supplies(entry, field)))
    }

    /// Tells whether a webhook is known to add a container of that name.
    pub fn is_injected(&self, name: &str) -> bool {
        ["istio-proxy", "linkerd-proxy", "daprd", "vault-agent"].contains(&name)
            || self
                .subject
                .cluster
                .injected_containers
                .iter()
                .any(|injected| injected == name)
    }
}
