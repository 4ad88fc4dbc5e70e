//! Lists the built-in kinds for which vpalint repeats the API server's own validation.

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";
const FLOW_CONTROL_BETA: &str = "flowcontrol.apiserver.k8s.io/v1beta3";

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
    PersistentVolume,
    Endpoints,
    ClusterNode,
    CoreEvent,
    Event,
    ControllerRevision,
    Lease,
    EndpointSlice,
    IngressClass,
    ServiceCidr,
    IpAddress,
    RuntimeClass,
    CsiDriver,
    CsiNode,
    CsiStorageCapacity,
    VolumeAttachment,
    VolumeAttributesClass,
    ValidatingWebhookConfiguration,
    MutatingWebhookConfiguration,
    ValidatingAdmissionPolicy,
    ValidatingAdmissionPolicyBinding,
    MutatingAdmissionPolicy,
    MutatingAdmissionPolicyBinding,
    ApiService,
    CertificateSigningRequest,
    ClusterTrustBundle,
    FlowSchema,
    PriorityLevelConfiguration,
    DeviceClass,
    ResourceClaim,
    ResourceClaimTemplate,
    ResourceSlice,
    DeviceTaintRule,
}

impl BuiltIn {
    /// Recognizes a kind only under the versions that the known releases serve, because older ones
    /// had other fields and rules.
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
            ("v1", "PersistentVolume") => PersistentVolume,
            ("v1", "Endpoints") => Endpoints,
            ("v1", "Node") => ClusterNode,
            ("v1", "Event") => CoreEvent,
            ("events.k8s.io/v1", "Event") => Event,
            ("apps/v1", "ControllerRevision") => ControllerRevision,
            ("coordination.k8s.io/v1", "Lease") => Lease,
            ("discovery.k8s.io/v1", "EndpointSlice") => EndpointSlice,
            ("networking.k8s.io/v1", "IngressClass") => IngressClass,
            ("networking.k8s.io/v1", "ServiceCIDR") => ServiceCidr,
            ("networking.k8s.io/v1", "IPAddress") => IpAddress,
            ("node.k8s.io/v1", "RuntimeClass") => RuntimeClass,
            ("storage.k8s.io/v1", "CSIDriver") => CsiDriver,
            ("storage.k8s.io/v1", "CSINode") => CsiNode,
            ("storage.k8s.io/v1", "CSIStorageCapacity") => CsiStorageCapacity,
            ("storage.k8s.io/v1", "VolumeAttachment") => VolumeAttachment,
            ("storage.k8s.io/v1", "VolumeAttributesClass") => VolumeAttributesClass,
            (ADMISSION, "ValidatingWebhookConfiguration") => ValidatingWebhookConfiguration,
            (ADMISSION, "MutatingWebhookConfiguration") => MutatingWebhookConfiguration,
            (ADMISSION, "ValidatingAdmissionPolicy") => ValidatingAdmissionPolicy,
            (ADMISSION, "ValidatingAdmissionPolicyBinding") => ValidatingAdmissionPolicyBinding,
            (ADMISSION, "MutatingAdmissionPolicy") => MutatingAdmissionPolicy,
            (ADMISSION, "MutatingAdmissionPolicyBinding") => MutatingAdmissionPolicyBinding,
            ("apiregistration.k8s.io/v1", "APIService") => ApiService,
            ("certificates.k8s.io/v1", "CertificateSigningRequest") => CertificateSigningRequest,
            ("certificates.k8s.io/v1", "ClusterTrustBundle") => ClusterTrustBundle,
            (FLOW_CONTROL | FLOW_CONTROL_BETA, "FlowSchema") => FlowSchema,
            (FLOW_CONTROL | FLOW_CONTROL_BETA, "PriorityLevelConfiguration") => {
                PriorityLevelConfiguration
            }
            ("resource.k8s.io/v1", "DeviceClass") => DeviceClass,
            ("resource.k8s.io/v1", "ResourceClaim") => ResourceClaim,
            ("resource.k8s.io/v1", "ResourceClaimTemplate") => ResourceClaimTemplate,
            ("resource.k8s.io/v1", "ResourceSlice") => ResourceSlice,
            ("resource.k8s.io/v1", "DeviceTaintRule") => DeviceTaintRule,
            _ => return None,
        })
    }

    /// Tells whether such an object is usually created once under a `generateName`, and not
    /// applied.
    pub fn is_short_lived(self) -> bool {
        use BuiltIn::*;
        matches!(
            self,
            Pod | Job | CertificateSigningRequest | CoreEvent | Event
        )
    }
}
