//! Tells which lists kustomize merges item by item, and by which keys.
//!
//! kustomize takes this from the OpenAPI schema of Kubernetes 1.21. In a kind or a version that is
//! not in that schema, a patch replaces every list whole.

use crate::yaml::Node;

/// Tells whether `map` is an object of a kind that kustomize has a schema for.
pub fn has_schema(map: &Node) -> bool {
    let text = |key| map.entry(key).and_then(Node::as_str);
    text("apiVersion")
        .zip(text("kind"))
        .is_some_and(|(api_version, kind)| is_in_schema(api_version, kind))
}

pub fn is_in_schema(api_version: &str, kind: &str) -> bool {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kinds = match (group, version) {
        ("", "v1") => {
            "ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim \
             Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount"
        }
        ("apps", "v1") => "Deployment StatefulSet DaemonSet ReplicaSet ControllerRevision",
        ("autoscaling", "v1" | "v2beta1" | "v2beta2") => "HorizontalPodAutoscaler",
        ("batch", "v1") => "CronJob Job",
        ("batch", "v1beta1") => "CronJob",
        ("extensions", "v1beta1") => "Ingress",
        (_, "v1" | "v1beta1") => match group {
            "admissionregistration.k8s.io" => {
                "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
            }
            "apiextensions.k8s.io" => "CustomResourceDefinition",
            "apiregistration.k8s.io" => "APIService",
            "networking.k8s.io" => "Ingress IngressClass NetworkPolicy",
            "node.k8s.io" => "RuntimeClass",
            "policy" => "PodDisruptionBudget PodSecurityPolicy",
            "rbac.authorization.k8s.io" => "ClusterRole ClusterRoleBinding Role RoleBinding",
            "scheduling.k8s.io" => "PriorityClass",
            "storage.k8s.io" => "CSIDriver CSINode StorageClass VolumeAttachment",
            _ => return false,
        },
        _ => return false,
    };
    kinds.split(' ').any(|known| known == kind)
}

/// Gives the keys that tell apart the items of the list under `field` in the map `parent`. There
/// are none for a list of scalars that is merged as a set, and the result is `None` for a list that
/// is replaced whole.
pub fn merge_keys(parent: &Node, field: &str) -> Option<&'static [&'static str]> {
    Some(match field {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "imagePullSecrets"
        | "secrets"
        | "webhooks" => {
            // A ServiceAccount has its `imagePullSecrets` at the top, where they have no key.
            if field == "imagePullSecrets" && parent.key != "spec" {
                return None;
            }
            &["name"]
        }
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "ports" if parent.key == "spec" => &["port", "protocol"],
        "ports" => &["containerPort", "protocol"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        "ownerReferences" => &["uid"],
        "conditions" => &["type"],
        "finalizers" if parent.key == "metadata" => &[],
        _ => return None,
    })
}
