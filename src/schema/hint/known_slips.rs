//! Knows what certain stray keys mean, where a search of the schema could only guess. Most of them
//! are right in another kind of autoscaler or in another `apiVersion`.

use super::fit::field_of;
use super::home::Home;
use crate::schema::shape::{Shape, Shapes};
use crate::suggest::words::Words;
use crate::yaml::Node;

enum Remedy {
    /// The key is meant for the field at this path from its parent.
    Field(&'static [&'static str]),
    Advice(&'static str),
}

/// Each row has the written keys, the fields by which their parent is recognized, and the remedy.
type Slip = (&'static [&'static str], &'static [&'static str], Remedy);

const VPA_SPEC: &[&str] = &["targetRef", "updatePolicy"];
const CONTAINER_POLICY: &[&str] = &["containerName", "mode"];
const HPA_SPEC: &[&str] = &["scaleTargetRef", "metrics"];
const SCALED_OBJECT_SPEC: &[&str] = &["scaleTargetRef", "triggers"];

static SLIPS: &[Slip] = &[
    (&["scaleTargetRef"], VPA_SPEC, Remedy::Field(&["targetRef"])),
    (
        &["targetRef"],
        &["scaleTargetRef"],
        Remedy::Field(&["scaleTargetRef"]),
    ),
    (&["deploymentName"], &["name"], Remedy::Field(&["name"])),
    (
        &["name"],
        &["containerName"],
        Remedy::Field(&["containerName"]),
    ),
    (
        &["minReplicas"],
        &["minReplicaCount"],
        Remedy::Field(&["minReplicaCount"]),
    ),
    (
        &["maxReplicas"],
        &["maxReplicaCount"],
        Remedy::Field(&["maxReplicaCount"]),
    ),
    (
        &["maxReplicaCount"],
        HPA_SPEC,
        Remedy::Field(&["maxReplicas"]),
    ),
    (&["mode"], &["updateMode"], Remedy::Field(&["updateMode"])),
    (
        &["mode"],
        VPA_SPEC,
        Remedy::Field(&["updatePolicy", "updateMode"]),
    ),
    (&["scaleIn"], &["scaleDown"], Remedy::Field(&["scaleDown"])),
    (&["scaleOut"], &["scaleUp"], Remedy::Field(&["scaleUp"])),
    (
        &["port"],
        &["containerPort"],
        Remedy::Field(&["containerPort"]),
    ),
    (
        &["updateMode"],
        CONTAINER_POLICY,
        Remedy::Advice(
            "move it under `spec.updatePolicy`, or write `mode: \"Off\"` to leave out this container",
        ),
    ),
    (
        &[
            "targetCPUUtilizationPercentage",
            "targetMemoryUtilizationPercentage",
        ],
        HPA_SPEC,
        Remedy::Advice(
            "write it as a `Resource` metric under `spec.metrics`, with `target: {type: Utilization, averageUtilization: ...}`",
        ),
    ),
    (
        &["metrics", "behavior", "targetMemoryUtilizationPercentage"],
        &["scaleTargetRef", "targetCPUUtilizationPercentage"],
        Remedy::Advice(
            "`autoscaling/v1` has only a cpu target; write `apiVersion: autoscaling/v2`, and each target under `spec.metrics`",
        ),
    ),
    (
        &["cooldownPeriod"],
        HPA_SPEC,
        Remedy::Advice("write it as `stabilizationWindowSeconds` under `spec.behavior.scaleDown`"),
    ),
    (
        &[
            "metrics",
            "targetCPUUtilizationPercentage",
            "targetMemoryUtilizationPercentage",
        ],
        SCALED_OBJECT_SPEC,
        Remedy::Advice("write it as a trigger under `spec.triggers`, such as `cpu` or `memory`"),
    ),
    (
        &["replicas", "replicaCount"],
        SCALED_OBJECT_SPEC,
        Remedy::Advice("did you mean `minReplicaCount` or `maxReplicaCount`?"),
    ),
    (
        &["paused"],
        SCALED_OBJECT_SPEC,
        Remedy::Advice("write it as the annotation `autoscaling.keda.sh/paused: \"true\"`"),
    ),
    (
        &["container", "containerName"],
        &["name", "target"],
        Remedy::Advice(
            "only `containerResource`, under `type: ContainerResource`, measures one container; it names that in `container`",
        ),
    ),
    (
        &["namespace"],
        &["kind", "name"],
        Remedy::Advice(
            "this reference takes no namespace; remove it, and keep both objects in one namespace",
        ),
    ),
    (&["minPods"], HPA_SPEC, Remedy::Field(&["minReplicas"])),
    (&["maxPods"], HPA_SPEC, Remedy::Field(&["maxReplicas"])),
    (
        &["limits"],
        CONTAINER_POLICY,
        Remedy::Field(&["maxAllowed"]),
    ),
    (
        &["requests"],
        CONTAINER_POLICY,
        Remedy::Field(&["minAllowed"]),
    ),
    (
        &["deploymentName"],
        &["scaleTargetRef"],
        Remedy::Field(&["scaleTargetRef", "name"]),
    ),
    (
        &["triggerAuthentication"],
        &["authenticationRef"],
        Remedy::Field(&["authenticationRef"]),
    ),
    (
        &["enabled", "disabled"],
        &["selectPolicy"],
        Remedy::Advice(
            "remove it; `selectPolicy: Disabled` switches off scaling in this direction",
        ),
    ),
    (
        &["selector"],
        HPA_SPEC,
        Remedy::Advice("remove it; an HPA finds the pods by the selector of its target"),
    ),
    (
        &["scaleTargetRef"],
        &["jobTargetRef"],
        Remedy::Advice(
            "a ScaledJob starts the Jobs of `jobTargetRef`; to scale a workload, write `kind: ScaledObject`",
        ),
    ),
    (
        &["minReplicas", "maxReplicas"],
        &["replicas", "template"],
        Remedy::Advice("move it to a HorizontalPodAutoscaler that targets this workload"),
    ),
];

/// The maps that hold an amount of cpu or memory, by their path from a policy or a container.
const AMOUNTS: [&[&str]; 6] = [
    &["minAllowed"],
    &["maxAllowed"],
    &["requests"],
    &["limits"],
    &["resources", "requests"],
    &["resources", "limits"],
];

fn remedy(shapes: &Shapes, parent: &Shape, key: &str) -> Option<&'static Remedy> {
    let has = |name: &&str| field_of(shapes, parent, name).is_some();
    let (_, _, remedy) = SLIPS
        .iter()
        .find(|(keys, marks, _)| keys.contains(&key) && marks.iter().all(has))?;
    Some(remedy)
}

/// Gives the advice for a key that no single field can replace.
pub fn advice(shapes: &Shapes, parent: &Shape, key: &str) -> Option<&'static str> {
    // A `containerResource` has the fields of a `resource` too, and one for the container.
    if key == "containerName" && field_of(shapes, parent, "container").is_some() {
        return None;
    }
    match remedy(shapes, parent, key)? {
        Remedy::Advice(text) => Some(text),
        Remedy::Field(_) => None,
    }
}

/// Gives the homes that are known for `entry`. `own_parent` are the keys that lead to `parent`.
pub fn homes<'a>(
    shapes: &Shapes,
    parent: &Shape,
    own_parent: &[&'a str],
    entry: &'a Node,
) -> Vec<Home<'a>> {
    let home = |below: &[&'a str], field: &'a str| Home {
        parent: [own_parent, below].concat(),
        field,
        is_taken: false,
    };
    if let Some(Remedy::Field([below @ .., field])) = remedy(shapes, parent, &entry.key) {
        return vec![home(below, field)];
    }
    if entry.text().is_some() && field_of(shapes, parent, "matchLabels").is_some() {
        return vec![home(&["matchLabels"], &entry.key)];
    }
    // The key may be `memory`, or name the map as well, as `maxMemory` and `cpuLimit` do.
    let words = Words::of(&entry.key);
    let mut found = Vec::new();
    for resource in ["cpu", "memory"] {
        if entry.is_collection() || !words.has(resource) {
            continue;
        }
        for keys in AMOUNTS {
            let map = keys
                .iter()
                .try_fold(parent, |shape, key| field_of(shapes, shape, key));
            let difference = words.difference(&Words::of(resource), &Words::of(&keys.join(".")));
            if map.is_some() && difference.is_some_and(|difference| difference.only_written == 0) {
                found.push(home(keys, resource));
            }
        }
    }
    found
}
