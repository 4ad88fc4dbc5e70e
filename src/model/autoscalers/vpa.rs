//! Reads the fields of a VerticalPodAutoscaler, and finds the policy that applies to each
//! container.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::kinds::Kind;
use crate::model::{Object, Quantity};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Cpu,
    Memory,
}

impl Resource {
    pub const ALL: [Resource; 2] = [Resource::Cpu, Resource::Memory];

    pub fn name(self) -> &'static str {
        match self {
            Resource::Cpu => "cpu",
            Resource::Memory => "memory",
        }
    }

    pub fn named(name: &str) -> Option<Resource> {
        Resource::ALL
            .into_iter()
            .find(|resource| resource.name() == name)
    }

    pub fn other(self) -> Resource {
        if self == Resource::Cpu {
            Resource::Memory
        } else {
            Resource::Cpu
        }
    }

    /// Formats a quantity for a message, rounded up to millicores or mebibytes.
    pub fn amount(self, millis: i128) -> String {
        let (unit, suffix) = if self == Resource::Cpu {
            (1, "m")
        } else {
            (1000 << 20, "Mi")
        };
        format!("{}{suffix}", millis / unit + i128::from(millis % unit > 0))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateMode {
    Off,
    Initial,
    /// This is also the mode of `Auto`, and the default.
    Recreate,
    InPlaceOrRecreate,
    InPlace,
    Unknown,
}

impl UpdateMode {
    /// Tells whether the VPA sets the requests of new pods in this mode.
    pub fn applies(self) -> bool {
        self == UpdateMode::Initial || self.updates()
    }

    /// Tells whether the VPA changes running pods in this mode.
    pub fn updates(self) -> bool {
        self == UpdateMode::Recreate || self.resizes_in_place()
    }

    pub fn resizes_in_place(self) -> bool {
        matches!(self, UpdateMode::InPlaceOrRecreate | UpdateMode::InPlace)
    }
}

#[derive(Clone, Copy)]
pub struct Vpa<'a> {
    pub object: &'a Object,
    pub update_policy: Option<&'a Node>,
    pub mode: UpdateMode,
    policies: &'a [Node],
}

impl<'a> Vpa<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.kind == Kind::Vpa).then(|| Vpa::new(object))
    }

    pub fn new(object: &'a Object) -> Self {
        let update_policy = object.node.at("spec.updatePolicy");
        let mode = match update_policy.map(|policy| policy.str_at("updateMode")) {
            None | Some(Some("Recreate" | "Auto")) => UpdateMode::Recreate,
            Some(Some("Off")) => UpdateMode::Off,
            Some(Some("Initial")) => UpdateMode::Initial,
            Some(Some("InPlaceOrRecreate")) => UpdateMode::InPlaceOrRecreate,
            Some(Some("InPlace")) => UpdateMode::InPlace,
            Some(_) => UpdateMode::Unknown,
        };
        Self {
            object,
            update_policy,
            mode,
            policies: object
                .node
                .items_at("spec.resourcePolicy.containerPolicies"),
        }
    }

    /// Gives a field of `updatePolicy`.
    pub fn update_setting(&self, key: &str) -> Option<&'a Node> {
        self.update_policy?.get(key)
    }

    pub fn mode_node(&self) -> Option<&'a Node> {
        self.update_setting("updateMode")
    }

    /// Gives the node that a finding about the whole VPA points at. That is its mode or, without
    /// one, its target.
    pub fn anchor(&self) -> &'a Node {
        self.mode_node()
            .or(self.object.node.at("spec.targetRef"))
            .unwrap_or(&self.object.node)
    }

    pub fn policies(
        &self,
    ) -> impl DoubleEndedIterator<Item = ContainerPolicy<'a>> + Clone + use<'a> {
        self.policies.iter().map(ContainerPolicy)
    }

    pub fn named_policies(&self) -> impl Iterator<Item = ContainerPolicy<'a>> + Clone + use<'a> {
        self.policies()
            .filter(|policy| policy.name().is_some_and(|name| name != "*"))
    }

    /// Gives the last policy for `*`, which is the one that counts.
    pub fn wildcard(&self) -> Option<ContainerPolicy<'a>> {
        self.policies().rfind(|policy| policy.name() == Some("*"))
    }

    pub fn policy_for(&self, container: &Node) -> ContainerPolicy<'a> {
        self.policy_table().policy_for(container)
    }

    /// Indexes the policies by name, for a caller that looks up many containers.
    pub fn policy_table(&self) -> PolicyTable<'a> {
        let named = self
            .policies()
            .rev()
            .filter_map(|policy| Some((policy.name_node()?.text()?, policy)));
        let fallback = if self.policies().any(|policy| policy.name().is_none()) {
            ContainerPolicy::unknown()
        } else {
            self.wildcard().unwrap_or(ContainerPolicy::defaults())
        };
        PolicyTable {
            named: named.collect(),
            fallback,
            has_named_policy: self.named_policies().next().is_some(),
        }
    }

    /// Gives the policies that can be in effect for some container. It is for a VPA whose
    /// containers are not known.
    pub fn possible_policies(&self) -> Vec<ContainerPolicy<'a>> {
        let mut seen = FxHashSet::default();
        let mut possible = Vec::new();
        for policy in self.policies() {
            if policy.may_name_a_container() && seen.insert(policy.name_node().and_then(Node::text))
            {
                possible.push(policy);
            }
        }
        if let Some(wildcard) = self.wildcard() {
            possible.push(wildcard);
        } else if self.policies().all(|policy| policy.name().is_some()) {
            possible.push(ContainerPolicy::defaults());
        }
        possible
    }

    /// Gives the VPA's own `startupBoost` and those of its policies.
    pub fn boosts(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let own = self.object.node.at("spec.startupBoost");
        own.into_iter()
            .chain(
                self.policies()
                    .filter_map(|policy| policy.0.get("startupBoost")),
            )
            .filter(|boost| !boost.unknown)
    }

    pub fn boost_for(&self, policy: ContainerPolicy<'a>) -> Option<&'a Node> {
        policy
            .0
            .get("startupBoost")
            .or(self.object.node.at("spec.startupBoost"))
            .filter(|boost| !boost.unknown)
    }

    pub fn recommenders(&self) -> &'a [Node] {
        self.object.node.items_at("spec.recommenders")
    }
}

#[derive(Clone)]
pub struct PolicyTable<'a> {
    named: FxHashMap<&'a str, ContainerPolicy<'a>>,
    fallback: ContainerPolicy<'a>,
    /// At least one policy names a container, and is not the wildcard.
    has_named_policy: bool,
}

impl<'a> PolicyTable<'a> {
    /// Gives the first policy with the container's name. Without one, the wildcard applies, and
    /// without a wildcard the defaults do. Policies are never merged.
    pub fn policy_for(&self, container: &Node) -> ContainerPolicy<'a> {
        let other = if container.unknown && self.has_named_policy {
            ContainerPolicy::unknown()
        } else {
            self.fallback
        };
        container
            .text()
            .and_then(|name| self.named(name))
            .unwrap_or(other)
    }

    pub fn named(&self, name: &str) -> Option<ContainerPolicy<'a>> {
        self.named.get(name).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Min,
    Max,
}

impl Bound {
    pub fn field(self) -> &'static str {
        if self == Bound::Min {
            "minAllowed"
        } else {
            "maxAllowed"
        }
    }
}

/// An entry of `containerPolicies`.
#[derive(Clone, Copy)]
pub struct ContainerPolicy<'a>(pub &'a Node);

static DEFAULTS: LazyLock<Node> = LazyLock::new(Node::default);
static UNKNOWN: LazyLock<Node> = LazyLock::new(|| Node::unknown_at(Default::default()));

impl<'a> ContainerPolicy<'a> {
    fn defaults() -> Self {
        ContainerPolicy(&DEFAULTS)
    }

    fn unknown() -> Self {
        ContainerPolicy(&UNKNOWN)
    }

    /// Tells whether this stands for the defaults, because no entry covers the container.
    pub fn is_default(&self) -> bool {
        self.0.is_null()
    }

    pub fn name_node(&self) -> Option<&'a Node> {
        self.0.get("containerName")
    }

    pub fn name(&self) -> Option<&'a str> {
        self.name_node()?.as_str().filter(|name| !name.is_empty())
    }

    /// Tells whether the policy's name could be a container's. A wildcard or a pattern could not.
    pub fn may_name_a_container(&self) -> bool {
        self.name().is_none_or(crate::model::is_dns_label)
    }

    pub fn is_off(&self) -> bool {
        self.0.str_at("mode") == Some("Off")
    }

    /// Tells whether the policy's mode is certainly not `Off`.
    pub fn is_on(&self) -> bool {
        self.0
            .get("mode")
            .is_none_or(|mode| mode.as_str() == Some("Auto"))
    }

    /// Tells whether the VPA certainly recommends this resource under the policy.
    pub fn controls(&self, resource: Resource) -> bool {
        let lists = |list: &Node| {
            list.items()
                .iter()
                .any(|item| item.as_str() == Some(resource.name()))
        };
        self.is_on() && self.0.get("controlledResources").is_none_or(lists)
    }

    /// Tells whether the VPA certainly leaves this resource alone under the policy.
    pub fn ignores(&self, resource: Resource) -> bool {
        let omits = |list: &Node| {
            list.items()
                .iter()
                .all(|item| !item.unknown && item.as_str() != Some(resource.name()))
        };
        self.is_off() || self.0.get("controlledResources").is_some_and(omits)
    }

    pub fn controlled(self) -> impl Iterator<Item = Resource> + use<'a> {
        Resource::ALL
            .into_iter()
            .filter(move |&resource| self.controls(resource))
    }

    pub fn is_requests_only(&self) -> bool {
        self.0.str_at("controlledValues") == Some("RequestsOnly")
    }

    pub fn scales_limits(&self) -> bool {
        self.0
            .get("controlledValues")
            .is_none_or(|values| values.as_str() == Some("RequestsAndLimits"))
    }

    /// Gives every entry of `minAllowed` and `maxAllowed`.
    pub fn bounds(self) -> impl Iterator<Item = (Bound, &'a Node)> {
        [Bound::Min, Bound::Max].into_iter().flat_map(move |bound| {
            self.0
                .entries_at(bound.field())
                .map(move |entry| (bound, entry))
        })
    }

    /// Gives a bound if it has an effect. A bound of zero has none.
    pub fn bound(&self, bound: Bound, resource: Resource) -> Option<(&'a Node, Quantity)> {
        let node = self.0.get(bound.field())?.get(resource.name())?;
        Some((node, Quantity::of(node).filter(Quantity::is_positive)?))
    }

    /// Tells whether the two bounds are equal, which leaves the request no room to move.
    pub fn pins(&self, resource: Resource) -> bool {
        let written = |bound: Bound| self.0.get(bound.field())?.get(resource.name())?.text();
        match (
            self.bound(Bound::Min, resource),
            self.bound(Bound::Max, resource),
        ) {
            (Some((_, min)), Some((_, max))) => min == max,
            _ => written(Bound::Min).is_some_and(|min| {
                Some(min) == written(Bound::Max) && Quantity::parse(min).is_none()
            }),
        }
    }
}
