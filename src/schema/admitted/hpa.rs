//! Adds the defaults of a HorizontalPodAutoscaler, and converts one between its two versions.

use serde_json::json;

use super::editing::{ASSIGNED, AddDefaults, OPTIONAL, each_at, fill_at, forget};
use crate::yaml::Node;

const CPU_TARGET: &str = "targetCPUUtilizationPercentage";
/// Version 1 keeps what only version 2 has in annotations whose keys start with this.
const ANNOTATION_PREFIX: &str = "autoscaling.alpha.kubernetes.io/";

pub fn defaults_of(api_version: &str, kind: &str) -> Option<AddDefaults> {
    match (api_version, kind) {
        ("autoscaling/v1", "HorizontalPodAutoscaler") => Some(add_v1_defaults),
        ("autoscaling/v2", "HorizontalPodAutoscaler") => Some(add_v2_defaults),
        _ => None,
    }
}

fn has_v2_annotations(root: &Node) -> bool {
    let mut annotations = root.entries_at("metadata.annotations");
    annotations.any(|annotation| annotation.key.starts_with(ANNOTATION_PREFIX))
}

fn add_v1_defaults(root: &mut Node) {
    let target = if has_v2_annotations(root) {
        json!(OPTIONAL)
    } else {
        json!(80)
    };
    fill_at(root, "spec", &json!({"minReplicas": 1, CPU_TARGET: target}));
}

fn cpu_metrics() -> serde_json::Value {
    let target = json!({"type": "Utilization", "averageUtilization": 80});
    json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}])
}

fn add_v2_defaults(root: &mut Node) {
    fill_at(
        root,
        "spec",
        &json!({"minReplicas": 1, "metrics": cpu_metrics()}),
    );
    let all_pods = json!({"type": "Percent", "value": 100, "periodSeconds": 15});
    let behavior = json!({
        "scaleUp": {
            "stabilizationWindowSeconds": 0,
            "selectPolicy": "Max",
            "policies": [{"type": "Pods", "value": 4, "periodSeconds": 15}, all_pods],
        },
        "scaleDown": {"selectPolicy": "Max", "policies": [all_pods]},
    });
    fill_at(root, "spec.behavior", &behavior);
}

/// Gives an HPA that has its defaults in the other of the versions `v1` and `v2`.
pub fn convert_hpa(hpa: &Node, version: &str) -> Node {
    let mut root = hpa.clone();
    root.set(Node::string(format!("autoscaling/{version}"), hpa.head()).under("apiVersion"));
    if version == "v1" {
        each_at(&mut root, "spec", &mut spec_to_v1);
        let mut annotations = serde_json::Map::new();
        let is_cpu = |metric: &Node| cpu_target_of(metric).is_some();
        if !hpa.items_at("spec.metrics").iter().all(is_cpu) {
            annotations.insert(format!("{ANNOTATION_PREFIX}metrics"), ASSIGNED.into());
        }
        if hpa.at("spec.behavior").is_some() {
            annotations.insert(format!("{ANNOTATION_PREFIX}behavior"), ASSIGNED.into());
        }
        if !annotations.is_empty() {
            fill_at(&mut root, "metadata", &json!({"annotations": annotations}));
        }
    } else {
        each_at(&mut root, "spec", &mut spec_to_v2);
        if has_v2_annotations(hpa) {
            each_at(&mut root, "metadata", &mut |map| forget(map, "annotations"));
            each_at(&mut root, "spec", &mut |spec| {
                forget(spec, "metrics");
                forget(spec, "behavior");
            });
        }
    }
    root
}

/// Gives the utilization that a metric on cpu aims at. It is unknown if the metric may be one.
fn cpu_target_of(metric: &Node) -> Option<&Node> {
    let name = metric.at("resource.name")?;
    match name.as_str() {
        Some("cpu") => metric.at("resource.target.averageUtilization"),
        Some(_) => None,
        None => Some(name),
    }
}

fn spec_to_v1(spec: &mut Node) {
    let target = spec.items_at("metrics").iter().find_map(cpu_target_of);
    match target.cloned() {
        Some(target) if target.unknown => forget(spec, CPU_TARGET),
        Some(target) => spec.set(target.under(CPU_TARGET)),
        None => {}
    }
    spec.remove("metrics");
    spec.remove("behavior");
}

fn spec_to_v2(spec: &mut Node) {
    let Some(target) = spec.get(CPU_TARGET).cloned() else {
        return;
    };
    spec.remove(CPU_TARGET);
    fill_at(spec, "", &json!({"metrics": cpu_metrics()}));
    each_at(spec, "metrics.resource.target", &mut |metric_target| {
        metric_target.set(target.clone().under("averageUtilization"));
    });
}
