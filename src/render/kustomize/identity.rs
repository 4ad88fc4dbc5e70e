//! Tells objects apart as kustomize does: by kind, name and namespace, both now and before each
//! step that may have changed them.

use crate::model::Object;

/// The namespace that kustomize assumes for a cluster-scoped object.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

#[derive(Clone, Copy)]
pub struct Id<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
}

/// Tells whether kustomize knows that the object has no namespace. Its list is that of Kubernetes
/// 1.21, so it gives a namespace to later kinds and to every custom resource.
pub fn is_cluster_scoped(object: &Object) -> bool {
    let (group, versions): (&str, &[&str]) = match object.kind_name() {
        "ComponentStatus" | "Namespace" | "Node" | "PersistentVolume" => ("", &["v1"]),
        "FlowSchema" | "PriorityLevelConfiguration" => {
            ("flowcontrol.apiserver.k8s.io", &["v1beta1"])
        }
        "PodSecurityPolicy" => ("policy", &["v1beta1"]),
        kind => {
            let group = match kind {
                "APIService" => "apiregistration.k8s.io",
                "CertificateSigningRequest" => "certificates.k8s.io",
                "ClusterRole" | "ClusterRoleBinding" => "rbac.authorization.k8s.io",
                "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment" => "storage.k8s.io",
                "CustomResourceDefinition" => "apiextensions.k8s.io",
                "IngressClass" => "networking.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
                    "admissionregistration.k8s.io"
                }
                "PriorityClass" => "scheduling.k8s.io",
                "RuntimeClass" => "node.k8s.io",
                _ => return false,
            };
            (group, &["v1", "v1beta1"])
        }
    };
    object.group() == group && versions.contains(&object.version())
}

/// Gives the namespace by which kustomize compares the object with others.
pub fn namespace_of(object: &Object) -> &str {
    if is_cluster_scoped(object) {
        NO_NAMESPACE
    } else {
        object.namespace().unwrap_or("default")
    }
}

pub fn current_id(object: &Object) -> Id<'_> {
    Id {
        kind: object.kind_name(),
        name: object.name(),
        namespace: namespace_of(object),
    }
}

/// Gives the ids that the object had before, with the oldest first.
pub fn former_ids(object: &Object) -> impl Iterator<Item = Id<'_>> {
    object.former_ids.iter().map(|former| Id {
        kind: &former.kind,
        name: &former.name,
        namespace: if is_cluster_scoped(object) {
            NO_NAMESPACE
        } else {
            former.namespace.as_deref().unwrap_or("default")
        },
    })
}

pub fn first_id(object: &Object) -> Id<'_> {
    former_ids(object)
        .next()
        .unwrap_or_else(|| current_id(object))
}

pub fn all_ids(object: &Object) -> impl Iterator<Item = Id<'_>> {
    former_ids(object).chain([current_id(object)])
}

/// Tells whether `object` has the id of `wanted`, or has had it.
pub fn has_id_of(object: &Object, wanted: &Object) -> bool {
    let wanted_id = current_id(wanted);
    object.api_version() == wanted.api_version()
        && all_ids(object).any(|id| {
            id.name == wanted_id.name
                && id.kind == wanted_id.kind
                && id.namespace == wanted_id.namespace
        })
}
