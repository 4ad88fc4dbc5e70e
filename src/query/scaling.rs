//! Defines [`Scaling`]: one workload with its autoscalers, its replicas and its requests.

use crate::deploy::{ClusterPaths, Unit, UnitObject};
use crate::model::{Kind, Object, Quantity, Resource, Scaler, Vpa, Workload};
use crate::render::helm::without_marks;
use crate::yaml::Node;

/// One workload of one unit, with its autoscalers. Only `placed` may show a Secret's value.
pub struct Scaling<'a> {
    /// The unit of the first autoscaler. It is the workload's own if there is no autoscaler, or if
    /// several units have the workload.
    pub unit: &'a Unit,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    /// The workload as it is rendered, if it is in sight.
    pub placed: Option<UnitObject<'a>>,
    /// The VPAs come first. A ScaledJob makes its own Jobs, and so is its own autoscaler.
    pub autoscalers: Vec<Object>,
    /// The resources that a VPA sets and a horizontal scaler measures against.
    pub collides_on: Vec<Resource>,
    pub(super) shown: Option<Object>,
    /// The Deployment from which a Rollout takes its pod template.
    pub(super) lender: Option<UnitObject<'a>>,
    pub(super) template: Option<Node>,
}

impl<'a> Scaling<'a> {
    /// Gives the unit of the workload itself or, if that is not in sight, of its autoscaler.
    pub fn workload_unit(&self) -> &'a Unit {
        self.placed.map_or(self.unit, |placed| placed.unit)
    }

    pub fn workload(&self) -> Option<Workload<'_>> {
        Some(Workload {
            template: self.template.as_ref(),
            ..Workload::new(self.shown.as_ref()?)
        })
    }

    pub fn vpas(&self) -> impl Iterator<Item = Vpa<'_>> {
        self.autoscalers.iter().filter_map(Vpa::of)
    }

    /// Gives the HPAs and the ScaledObjects.
    pub fn scalers(&self) -> impl Iterator<Item = Scaler<'_>> {
        self.autoscalers.iter().filter_map(Scaler::of)
    }

    /// Gives the fewest and the most replicas. They are the first horizontal scaler's, or else the
    /// workload's own count. A count that is not known is `None`.
    pub fn replica_range(&self) -> [Option<i64>; 2] {
        match self.horizontal().next() {
            Some(scaler) => replica_range(scaler),
            None => [self.stated_replicas(); 2],
        }
    }

    /// Gives the HPAs, the ScaledObjects and the ScaledJob.
    pub fn horizontal(&self) -> impl Iterator<Item = &Object> {
        self.autoscalers
            .iter()
            .filter(|object| object.kind != Kind::Vpa)
    }

    /// Gives the replica count in the workload's manifest. A DaemonSet and a Job have none.
    pub fn stated_replicas(&self) -> Option<i64> {
        let workload = self
            .workload()
            .filter(|workload| workload.object.kind == Kind::Workload && workload.has_replicas())?;
        workload.replicas().map_or(Some(1), Node::as_int)
    }

    /// Gives what the running containers of one pod request, in thousandths. A pod-level request
    /// stands for them all. Gives `None` if some request is not known.
    pub fn pod_request(&self, resource: Resource) -> Option<i128> {
        let workload = self
            .workload()
            .filter(|workload| workload.template.is_some())?;
        let millis = |request: &Node| Quantity::of(request)?.millis();
        if let Some(request) = workload.pod_field(&format!("resources.requests.{resource}")) {
            return millis(request);
        }
        let mut total: i128 = 0;
        for container in workload.running_containers() {
            if let Some(request) = container.request(resource) {
                total = total.checked_add(millis(request)?)?;
            }
        }
        Some(total)
    }

    pub fn title(&self) -> String {
        workload_title(&self.kind, &self.namespace, &self.name)
    }
}

/// Gives the names that the config has for the unit's clusters, or else its destination.
pub fn cluster_names(clusters: &ClusterPaths, unit: &Unit) -> Vec<String> {
    let mut names = clusters.names_of(unit);
    if names.is_empty() {
        names.extend(unit.remote_destination());
    }
    names.into_iter().map(without_marks).collect()
}

/// Names a workload, such as `Deployment shop/web`.
pub fn workload_title(kind: &str, namespace: &str, name: &str) -> String {
    let slash = if namespace.is_empty() { "" } else { "/" };
    let name = if name.is_empty() { "<unnamed>" } else { name };
    format!("{kind} {namespace}{slash}{name}")
}

/// Gives the fewest and the most replicas of an HPA, a ScaledObject or a ScaledJob.
pub fn replica_range(object: &Object) -> [Option<i64>; 2] {
    if let Some(scaler) = Scaler::of(object) {
        return [scaler.stated_min_replicas(), scaler.max_replicas()];
    }
    let count = |path, default| object.node.at(path).map_or(Some(default), Node::as_int);
    [
        count("spec.minReplicaCount", 0),
        count("spec.maxReplicaCount", 100),
    ]
}

/// Writes an amount in thousandths as an exact quantity, in the largest unit that divides it.
pub fn exact_quantity(resource: Resource, millis: i128) -> String {
    let units: &[(i128, &str)] = match resource {
        Resource::Memory if millis != 0 => &[
            (1 << 40, "Ti"),
            (1 << 30, "Gi"),
            (1 << 20, "Mi"),
            (1_000_000_000, "G"),
            (1_000_000, "M"),
            (1 << 10, "Ki"),
            (1, ""),
        ],
        _ => &[(1, "")],
    };
    match units.iter().find(|(size, _)| millis % (size * 1000) == 0) {
        Some((size, suffix)) => format!("{}{suffix}", millis / (size * 1000)),
        None => format!("{millis}m"),
    }
}
