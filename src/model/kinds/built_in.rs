//! Lists the built-in kinds for which vpalint repeats the API server's own validation.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Pod,
    PodTemplate,
    ReplicationController,
    Deployment,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    Job,
    CronJob,
    Service,
    Ingress,
    NetworkPolicy,
    ConfigMap,
    Secret,
    PersistentVolumeClaim,
    StorageClass,
    PodDisruptionBudget,
    LimitRange,
    ResourceQuota,
    PriorityClass,
    ServiceAccount,
    Namespace,
    Role,
    ClusterRole,
    RoleBinding,
    ClusterRoleBinding,
}

impl BuiltIn {
    /// Recognizes a kind only under the version that is served today, because older versions had
    /// other fields and rules.
    pub fn of(api_version: &str, kind: &str) -> Option<BuiltIn> {
        use BuiltIn::*;
        Some(match (api_version, kind) {
            ("v1", "Pod") => Pod,
            ("v1", "PodTemplate") => PodTemplate,
            ("v1", "ReplicationController") => ReplicationController,
            ("v1", "Service") => Service,
            ("v1", "ConfigMap") => ConfigMap,
            ("v1", "Secret") => Secret,
            ("v1", "PersistentVolumeClaim") => PersistentVolumeClaim,
            ("v1", "LimitRange") => LimitRange,
            ("v1", "ResourceQuota") => ResourceQuota,
            ("v1", "ServiceAccount") => ServiceAccount,
            ("v1", "Namespace") => Namespace,
            ("apps/v1", "Deployment") => Deployment,
            ("apps/v1", "StatefulSet") => StatefulSet,
            ("apps/v1", "DaemonSet") => DaemonSet,
            ("apps/v1", "ReplicaSet") => ReplicaSet,
            ("batch/v1", "Job") => Job,
            ("batch/v1", "CronJob") => CronJob,
            ("networking.k8s.io/v1", "Ingress") => Ingress,
            ("networking.k8s.io/v1", "NetworkPolicy") => NetworkPolicy,
            ("storage.k8s.io/v1", "StorageClass") => StorageClass,
            ("policy/v1", "PodDisruptionBudget") => PodDisruptionBudget,
            ("scheduling.k8s.io/v1", "PriorityClass") => PriorityClass,
            ("rbac.authorization.k8s.io/v1", "Role") => Role,
            ("rbac.authorization.k8s.io/v1", "ClusterRole") => ClusterRole,
            ("rbac.authorization.k8s.io/v1", "RoleBinding") => RoleBinding,
            ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding") => ClusterRoleBinding,
            _ => return None,
        })
    }
}
