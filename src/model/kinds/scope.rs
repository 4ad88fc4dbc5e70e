//! Tells which kinds have no namespace.

use super::kind::is_built_in_group;

const CLUSTER_SCOPED_KINDS: [&str; 32] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ClusterTrustBundle",
    "ComponentStatus",
    "CustomResourceDefinition",
    "DeviceClass",
    "DeviceTaintRule",
    "FlowSchema",
    "IPAddress",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "ResourceSlice",
    "RuntimeClass",
    "ServiceCIDR",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "VolumeAttributesClass",
];

/// Tells whether this is one of Kubernetes' own kinds without a namespace. The group counts too,
/// since Longhorn's `Node`, for example, has a namespace.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    CLUSTER_SCOPED_KINDS.contains(&kind) && is_built_in_group(group)
}

/// Tells whether the kind is named like one without a namespace, as ClusterIssuer is. A database's
/// `Cluster` has a namespace.
pub fn has_cluster_prefix(kind: &str) -> bool {
    kind.starts_with("Cluster") && kind != "Cluster"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendor_may_give_a_built_in_name_to_a_namespaced_kind() {
        assert!(is_cluster_scoped("", "Node"));
        assert!(is_cluster_scoped("storage.k8s.io", "VolumeAttachment"));
        assert!(!is_cluster_scoped("longhorn.io", "Node"));
        assert!(!is_cluster_scoped("longhorn.io", "VolumeAttachment"));
    }
}
