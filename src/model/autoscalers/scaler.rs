//! Reads an HPA and a KEDA ScaledObject through one view, so that a rule can treat them alike.

use super::vpa::Resource;
use crate::config::Version;
use crate::go::parse_bool;
use crate::model::Object;
use crate::model::kinds::Kind;
use crate::yaml::Node;

/// The most metrics on cpu or memory that are read from one scaler. Each is compared with every
/// container, so more would take quadratic time.
const MOST_METRICS: usize = 64;

#[derive(Clone, Copy)]
pub struct Scaler<'a> {
    pub object: &'a Object,
}

/// A metric on cpu or memory.
#[derive(Clone, Copy)]
pub struct Metric<'a> {
    pub resource: Resource,
    /// The container that is measured, or `None` if the whole pod is.
    pub container: Option<&'a Node>,
    /// The usage is measured against the requests, and not in absolute terms.
    pub is_utilization: bool,
    pub node: &'a Node,
    /// The quantity to scale toward. It is `None` for a utilization.
    pub average_value: Option<&'a Node>,
    /// The HPA names no metric, so it gets this one by default.
    pub is_default: bool,
}

pub fn is_resource_trigger(trigger: &Node) -> bool {
    trigger.str_at("type").and_then(Resource::named).is_some()
}

impl<'a> Scaler<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        matches!(object.kind, Kind::Hpa | Kind::ScaledObject).then_some(Self { object })
    }

    pub fn is_keda(&self) -> bool {
        self.object.kind == Kind::ScaledObject
    }

    /// Names the scaler for a message, such as `HPA "web"`.
    pub fn describe(&self) -> String {
        format!(
            "{} \"{}\"",
            self.object.short_kind_name(),
            self.object.name()
        )
    }

    pub fn max_replicas_node(&self) -> Option<&'a Node> {
        self.object.node.get("spec")?.get(if self.is_keda() {
            "maxReplicaCount"
        } else {
            "maxReplicas"
        })
    }

    pub fn max_replicas(&self) -> Option<i64> {
        self.max_replicas_node()
            .map_or(self.is_keda().then_some(100), Node::as_int)
    }

    pub fn min_replicas_node(&self) -> Option<&'a Node> {
        self.object.node.get("spec")?.get(if self.is_keda() {
            "minReplicaCount"
        } else {
            "minReplicas"
        })
    }

    /// Gives the minimum of the HPA, which KEDA never sets below 1.
    pub fn min_replicas(&self) -> Option<i64> {
        self.min_replicas_node()
            .map_or(Some(1), |node| node.as_int().map(|count| count.max(1)))
    }

    /// Gives the minimum as it is written, or its default. For KEDA, that is zero.
    pub fn stated_min_replicas(&self) -> Option<i64> {
        self.min_replicas_node()
            .map_or(Some(i64::from(!self.is_keda())), Node::as_int)
    }

    /// Tells whether the scaler takes an idle workload down to no pods.
    pub fn scales_to_zero(&self) -> bool {
        self.stated_min_replicas() == Some(0)
            || self.object.node.int_at("spec.idleReplicaCount") == Some(0)
    }

    /// Tells whether `replicas: 0` switches the scaler off. That is how an HPA is stopped, but KEDA
    /// scales such a workload up again.
    pub fn is_stopped_by_zero(&self) -> bool {
        !self.is_keda() && !self.scales_to_zero()
    }

    /// Gives the name of what each trigger or metric measures, or `None` where that is unknown.
    pub fn metric_names(&self) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
        let name = |metric: &'a Node| {
            let source = metric.entries().find(|entry| entry.is_map())?;
            source
                .at("metric.name")
                .or(source.get("name"))
                .or(source.get("metricName"))?
                .text()
        };
        let triggers = self
            .object
            .node
            .items_at("spec.triggers")
            .iter()
            .map(|trigger| trigger.get("type")?.text());
        let metrics = self.object.node.items_at("spec.metrics");
        let default = (!self.is_keda() && metrics.is_empty()).then_some(Some("cpu"));
        triggers.chain(metrics.iter().map(name)).chain(default)
    }

    /// Tells whether the minimum equals the maximum, so that no metric changes anything.
    pub fn is_pinned(&self) -> bool {
        let minimum = self.min_replicas_node();
        let placeholder = self.max_replicas_node().and_then(Node::text);
        (self.max_replicas().is_some() && self.min_replicas() == self.max_replicas())
            || (placeholder.is_some() && placeholder == minimum.and_then(Node::text))
    }

    /// Gives the metrics on cpu and memory. Each is compared with every container, so at most
    /// [`MOST_METRICS`] are given.
    pub fn metrics(&self, keda: Option<Version>) -> Vec<Metric<'a>> {
        self.first_metrics(keda, MOST_METRICS)
    }

    pub fn has_too_many_metrics(&self, keda: Option<Version>) -> bool {
        let written =
            ["spec.triggers", "spec.metrics"].map(|path| self.object.node.items_at(path).len());
        written.iter().any(|&count| count > MOST_METRICS)
            && self.first_metrics(keda, MOST_METRICS + 1).len() > MOST_METRICS
    }

    fn first_metrics(&self, keda: Option<Version>, most: usize) -> Vec<Metric<'a>> {
        let Some(spec) = self.object.node.get("spec").filter(|spec| !spec.unknown) else {
            return Vec::new();
        };
        if self.is_keda() {
            return spec
                .items_at("triggers")
                .iter()
                .filter_map(|trigger| trigger_metric(trigger, keda))
                .take(most)
                .collect();
        }
        if !spec.items_at("metrics").is_empty() {
            return spec
                .items_at("metrics")
                .iter()
                .filter_map(hpa_metric)
                .take(most)
                .collect();
        }
        let stated = spec.get("targetCPUUtilizationPercentage");
        // An HPA of `autoscaling/v1` keeps its other metrics in an annotation, and then gets no
        // default metric.
        if stated.is_none()
            && self
                .object
                .annotation("autoscaling.alpha.kubernetes.io/metrics")
                .is_some()
        {
            return Vec::new();
        }
        let node = stated.or(spec.get("scaleTargetRef")).unwrap_or(spec);
        vec![Metric {
            resource: Resource::Cpu,
            container: None,
            is_utilization: true,
            node,
            average_value: None,
            is_default: stated.is_none(),
        }]
    }

    /// Tells whether some metric is read from each pod that the target's selector matches.
    pub fn measures_pods(&self) -> bool {
        let metrics = self.object.node.items_at("spec.metrics");
        let is_of_pods = |metric: &Node| {
            matches!(
                metric.str_at("type"),
                Some("Resource" | "ContainerResource" | "Pods")
            )
        };
        if self.is_keda() {
            let triggers = self.object.node.items_at("spec.triggers");
            triggers.iter().any(is_resource_trigger)
        } else {
            metrics.is_empty() || metrics.iter().any(is_of_pods)
        }
    }

    /// Gives the annotation that pauses a ScaledObject, which makes KEDA delete its HPA.
    pub fn pause(&self) -> Option<&'a Node> {
        let is_set = |value: &&Node| value.as_str().and_then(parse_bool) != Some(false);
        let paused = self
            .object
            .annotation("autoscaling.keda.sh/paused")
            .filter(is_set);
        self.object
            .annotation("autoscaling.keda.sh/paused-replicas")
            .or(paused)
            .filter(|_| self.is_keda())
    }

    pub fn configured_hpa_name(&self) -> Option<&'a Node> {
        self.object
            .node
            .at("spec.advanced.horizontalPodAutoscalerConfig.name")
            .filter(|name| name.as_str() != Some(""))
    }

    /// Gives the name of the HPA that a ScaledObject creates.
    pub fn hpa_name(&self) -> String {
        match self.configured_hpa_name() {
            Some(name) => name.text().unwrap_or_default().into(),
            None => format!("keda-hpa-{}", self.object.name()),
        }
    }

    pub fn is_owned_by(&self, scaled_object: &Scaler) -> bool {
        self.object
            .node
            .items_at("metadata.ownerReferences")
            .iter()
            .any(|owner| {
                owner.str_at("kind") == Some("ScaledObject")
                    && owner.get("name").and_then(Node::text) == Some(scaled_object.object.name())
            })
    }

    /// Tells whether this is the HPA that `other` creates.
    pub fn is_generated_by(&self, other: &Scaler) -> bool {
        !self.is_keda()
            && other.is_keda()
            && (self.is_owned_by(other) || other.hpa_name() == self.object.name())
    }
}

fn hpa_metric(metric: &Node) -> Option<Metric<'_>> {
    let source = match metric.str_at("type")? {
        "Resource" => metric.get("resource")?,
        "ContainerResource" => metric.get("containerResource")?,
        _ => return None,
    };
    let node = source.get("name")?;
    let absolute = source
        .at("target.averageValue")
        .or(source.get("targetAverageValue"));
    let relative = source
        .at("target.averageUtilization")
        .or(source.get("targetAverageUtilization"));
    // The controller goes by the field that is set, and not by `target.type`.
    let target = absolute.or(relative)?;
    if target.is_masked() {
        return None;
    }
    let resource = Resource::named(node.as_str()?)?;
    Some(Metric {
        resource,
        container: source.get("container"),
        is_utilization: absolute.is_none(),
        node,
        average_value: absolute,
        is_default: false,
    })
}

fn trigger_metric(trigger: &Node, keda: Option<Version>) -> Option<Metric<'_>> {
    let node = trigger.get("type")?;
    let legacy = trigger
        .at("metadata.type")
        .filter(|_| keda.is_none_or(|keda| keda < Version::new(2, 18)));
    let is_utilization = match legacy.or(trigger.get("metricType"))?.as_str()? {
        "Utilization" => true,
        "AverageValue" => false,
        _ => return None,
    };
    let container = trigger
        .at("metadata.containerName")
        .filter(|name| name.as_str() != Some(""));
    Some(Metric {
        resource: Resource::named(node.as_str()?)?,
        container,
        is_utilization,
        node,
        average_value: trigger.at("metadata.value").filter(|_| !is_utilization),
        is_default: false,
    })
}
