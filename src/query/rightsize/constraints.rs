//! Finds what stands in the way of a new request: a horizontal scaler that measures against the old
//! one, and the bounds of a LimitRange. Both may be in the repository or in the dump.

use rustc_hash::FxHashMap;

use super::dump::{Dump, LiveTarget, live_namespace};
use super::figures::{amount_of, written};
use super::project::Project;
use crate::config::Version;
use crate::deploy::{ObjectLookup, UnitObject};
use crate::load::{Mentions, Store};
use crate::model::{Kind, Object, Resource, Scaler, Target, Workload};
use crate::render::{Cause, Unrendered};
use crate::yaml::{Node, is_placeholder};

/// The objects under one key matter to the same workloads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Concern<'a> {
    /// Horizontal scalers, by the name of their target. It is `None` if that name is unknown.
    ScalerOf(Option<&'a str>),
    LimitRange,
    /// Workloads, by kind and name.
    Workload(&'a str, &'a str),
}

pub struct Constraints<'a> {
    store: &'a Store,
    lookup: ObjectLookup<'a>,
    keda: Option<Version>,
    /// The repository's objects, by the position of their unit.
    in_unit: FxHashMap<(Concern<'a>, usize), Vec<UnitObject<'a>>>,
    /// The repository's objects, by the namespace in which they meet those of other units.
    in_namespace: FxHashMap<(Concern<'a>, Option<&'a str>), Vec<UnitObject<'a>>>,
    live: FxHashMap<(Concern<'a>, &'a str), Vec<&'a Object>>,
    /// The dump lists HPAs too, so a workload has no scaler that the dump lacks.
    dump_lists_scalers: bool,
}

/// What surrounds one workload.
pub struct Surroundings<'a> {
    keda: Option<Version>,
    scalers: Vec<Scaler<'a>>,
    /// A file or a template that may hold a scaler could not be rendered.
    may_hide_scaler: bool,
    limit_ranges: Vec<&'a Object>,
    live: Option<Workload<'a>>,
}

impl<'a> Constraints<'a> {
    pub fn new(project: &'a Project, dump: &'a Dump) -> Self {
        let config = &project.context.config;
        let mut constraints = Constraints {
            store: project.store(),
            lookup: ObjectLookup::new(
                project.store(),
                &project.workspace,
                config,
                &[],
                |_| false,
                None,
            ),
            keda: config.keda_version,
            in_unit: FxHashMap::default(),
            in_namespace: FxHashMap::default(),
            live: FxHashMap::default(),
            dump_lists_scalers: dump.objects.iter().any(|object| object.kind == Kind::Hpa),
        };
        for placed in project.workspace.units.iter().flat_map(UnitObject::all_in) {
            let Some(concern) = concern_of(placed.object) else {
                continue;
            };
            let own = constraints.in_unit.entry((concern, placed.unit.position));
            own.or_default().push(placed);
            if placed.shared_scope().is_some() {
                let key = (concern, placed.object.namespace());
                let shared = constraints.in_namespace.entry(key);
                shared.or_default().push(placed);
            }
        }
        for object in &dump.objects {
            if let Some(concern) = concern_of(object) {
                let live = constraints.live.entry((concern, live_namespace(object)));
                live.or_default().push(object);
            }
        }
        constraints
    }

    pub fn around(&self, target: &LiveTarget<'a>, placed: UnitObject<'a>) -> Surroundings<'a> {
        let mut scalers = Vec::new();
        for name in [Some(target.name), None] {
            for object in self.near(Concern::ScalerOf(name), target, placed) {
                let has_kind = Target::of(object)
                    .is_none_or(|theirs| !theirs.is_literal() || theirs.has_kind(target.kind));
                scalers.extend(Scaler::of(object).filter(|_| has_kind));
            }
        }
        let mut unrendered = placed.unit.unrendered().iter();
        let itself = (
            Concern::Workload(target.kind, target.name),
            target.namespace,
        );
        Surroundings {
            keda: self.keda,
            scalers,
            may_hide_scaler: !self.dump_lists_scalers
                && unrendered.any(|part| self.may_hold_scaler(part)),
            limit_ranges: self.near(Concern::LimitRange, target, placed),
            live: self.live.get(&itself).map(|live| Workload::new(live[0])),
        }
    }

    fn may_hold_scaler(&self, part: &Unrendered) -> bool {
        let mentions = || self.store.file(part.span.file).mentions();
        match part.cause {
            Cause::UnknownAutoscaler => true,
            Cause::Malformed | Cause::Template => mentions().contains(Mentions::AUTOSCALER),
            _ => false,
        }
    }

    /// Finds the Deployment of this name in the unit of a Rollout.
    pub fn deployment_beside(
        &self,
        rollout: UnitObject<'a>,
        name: &'a str,
    ) -> Option<UnitObject<'a>> {
        let key = (Concern::Workload("Deployment", name), rollout.unit.position);
        let mut deployments = self.in_unit.get(&key)?.iter().copied();
        deployments.find(|deployment| self.lookup.are_together(rollout, *deployment))
    }

    /// Lists the live objects of the target's namespace, and then those that are deployed with it.
    fn near(
        &self,
        concern: Concern<'a>,
        target: &LiveTarget<'a>,
        placed: UnitObject<'a>,
    ) -> Vec<&'a Object> {
        let live = self.live.get(&(concern, target.namespace));
        let mut found = live.cloned().unwrap_or_default();
        let own = self.in_unit.get(&(concern, placed.unit.position));
        for other in own.into_iter().flatten() {
            let namespace = other.object.node.str_at("metadata.namespace");
            if namespace.is_none_or(|namespace| namespace == target.namespace)
                || other.object.namespace() == placed.object.namespace()
            {
                found.push(other.object);
            }
        }
        // Without a namespace, only the name of its target ties an object to another unit.
        let namespaces: &[Option<&str>] = match concern {
            Concern::ScalerOf(None) => &[],
            Concern::ScalerOf(Some(_)) => &[Some(target.namespace), None],
            _ => &[Some(target.namespace)],
        };
        for &namespace in namespaces {
            let shared = self.in_namespace.get(&(concern, namespace));
            for other in shared.into_iter().flatten() {
                if !other.is_in_unit_of(&placed) && self.lookup.are_together(placed, *other) {
                    found.push(other.object);
                }
            }
        }
        found
    }
}

fn concern_of(object: &Object) -> Option<Concern<'_>> {
    match object.kind {
        Kind::Hpa | Kind::ScaledObject => {
            let name = object.node.str_at("spec.scaleTargetRef.name");
            Some(Concern::ScalerOf(name))
        }
        Kind::LimitRange => Some(Concern::LimitRange),
        Kind::Workload => Some(Concern::Workload(object.kind_name(), object.name())),
        _ => None,
    }
}

impl Surroundings<'_> {
    /// Gives the number of pods: the live one if the dump has it, else a scaler's minimum, else the
    /// manifest's own.
    pub fn replicas(&self, workload: &Workload) -> Option<i64> {
        let live = self.live.and_then(|live| live.replicas());
        let count = match (live, self.scalers.first()) {
            _ if !workload.has_replicas() => None,
            (Some(live), _) => live.as_int(),
            (None, Some(scaler)) => scaler.min_replicas(),
            (None, None) => workload.replicas().map_or(Some(1), Node::as_int),
        };
        count.filter(|count| *count >= 0)
    }

    /// Gives a reason if a new request of the container would move the replica count, or may.
    pub fn scaler_against(&self, container: &str, resource: Resource) -> Option<String> {
        for scaler in self.scalers.iter().filter(|scaler| !scaler.is_pinned()) {
            let mut metrics = scaler.metrics(self.keda);
            metrics.retain(|metric| metric.resource == resource);
            let measures = metrics.iter().any(|metric| {
                let only = metric.container.and_then(Node::as_str);
                metric.is_utilization && only.is_none_or(|name| name == container)
            });
            let mut names = scaler.metric_names();
            let is_unreadable = names.any(|name| {
                name.is_none_or(|name| {
                    is_placeholder(name) || (name == resource.name() && metrics.is_empty())
                })
            });
            let verb = match (measures, is_unreadable) {
                (true, _) => "measures",
                (false, true) => "may measure",
                (false, false) => continue,
            };
            let noun = scaler.object.short_kind_name();
            return Some(format!(
                "its {noun} {verb} {resource} utilization, so a new request would move the replica \
                 count"
            ));
        }
        self.may_hide_scaler.then(|| {
            "a file that cannot be rendered may hold its HPA; dump `vpa,hpa` to settle that".into()
        })
    }

    /// Gives a reason if a LimitRange would refuse these amounts. `scope` is the `type` of the
    /// entries that count, which is `Container` or `Pod`.
    pub fn limit_range_against(
        &self,
        scope: &str,
        resource: Resource,
        request: i128,
        limit: Option<i128>,
    ) -> Option<String> {
        for limit_range in &self.limit_ranges {
            for entry in limit_range.node.items_at("spec.limits") {
                if (entry.unknown || entry.str_at("type") == Some(scope))
                    && let Some(field) = broken_field(entry, resource, request, limit)
                {
                    return Some(format!(
                        "{} would pass the `{field}` that LimitRange \"{}\" sets for a {}",
                        written(resource, request),
                        limit_range.name(),
                        scope.to_lowercase()
                    ));
                }
            }
        }
        None
    }
}

/// Names the field of a LimitRange's entry that the amounts break. A bound that cannot be read
/// counts as broken.
fn broken_field(
    entry: &Node,
    resource: Resource,
    request: i128,
    limit: Option<i128>,
) -> Option<&'static str> {
    let stated = |field: &str| entry.get(field)?.get(resource.name());
    // The API server gives a container without a limit the `default`, or else the `max`.
    let effective_limit = limit.or_else(|| amount_of(stated("default").or(stated("max"))?));
    let breaks = |field: &&str| {
        let Some(node) = stated(field) else {
            return false;
        };
        amount_of(node).is_none_or(|bound| match *field {
            "min" => request < bound,
            "max" => request.max(limit.unwrap_or(0)) > bound,
            "default" => limit.is_none() && request > bound,
            _ => effective_limit.is_some_and(|limit| limit * 1000 > bound.saturating_mul(request)),
        })
    };
    ["min", "max", "default", "maxLimitRequestRatio"]
        .into_iter()
        .find(breaks)
}
