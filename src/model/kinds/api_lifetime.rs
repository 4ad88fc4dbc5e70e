//! Records which releases serve each `apiVersion`, for the APIs that came or went within the
//! supported releases.

use crate::config::Version;

/// Lists every `apiVersion` that the bundled releases of Kubernetes, the VPA and KEDA serve, one to
/// a line. Each is listed alone, and again with each of its kinds after a slash.
pub const SERVED_APIS: &str = include_str!("../../../schemas/api-versions.txt");

/// The software whose release decides whether an API is served.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApiOwner {
    Kubernetes,
    Vpa,
    Karpenter,
}

pub struct ApiLifetime {
    api_version: &'static str,
    kinds: &'static [&'static str],
    pub owner: ApiOwner,
    /// The first minor release that serves the API, or 0 if that is older than any supported one.
    added_in: u32,
    /// The first minor release that no longer serves the API.
    removed_in: Option<u32>,
}

const fn added(
    api_version: &'static str,
    owner: ApiOwner,
    minor: u32,
    kinds: &'static [&'static str],
) -> ApiLifetime {
    ApiLifetime {
        api_version,
        kinds,
        owner,
        added_in: minor,
        removed_in: None,
    }
}

const fn removed(
    api_version: &'static str,
    owner: ApiOwner,
    minor: u32,
    kinds: &'static [&'static str],
) -> ApiLifetime {
    ApiLifetime {
        api_version,
        kinds,
        owner,
        added_in: 0,
        removed_in: Some(minor),
    }
}

#[rustfmt::skip]
const LIFETIMES: &[ApiLifetime] = { use ApiOwner::{Karpenter, Kubernetes, Vpa}; &[
    added("autoscaling/v2", Kubernetes, 23, &["HorizontalPodAutoscaler"]),
    added("policy/v1", Kubernetes, 21, &["PodDisruptionBudget"]),
    removed("autoscaling.k8s.io/v1beta2", Vpa, 3, &["VerticalPodAutoscaler", "VerticalPodAutoscalerCheckpoint"]),
    removed("karpenter.sh/v1beta1", Karpenter, 1, &["NodePool", "NodeClaim"]),
    removed("karpenter.k8s.aws/v1beta1", Karpenter, 1, &["EC2NodeClass"]),
    removed("autoscaling/v2beta1", Kubernetes, 25, &["HorizontalPodAutoscaler"]),
    removed("autoscaling/v2beta2", Kubernetes, 26, &["HorizontalPodAutoscaler"]),
    removed("apiextensions.k8s.io/v1beta1", Kubernetes, 22, &["CustomResourceDefinition"]),
    removed("extensions/v1beta1", Kubernetes, 16, &["Deployment", "DaemonSet", "ReplicaSet", "NetworkPolicy", "PodSecurityPolicy"]),
    removed("apps/v1beta1", Kubernetes, 16, &["Deployment", "StatefulSet", "ControllerRevision"]),
    removed("apps/v1beta2", Kubernetes, 16, &["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision"]),
    removed("batch/v2alpha1", Kubernetes, 21, &["CronJob"]),
    removed("extensions/v1beta1", Kubernetes, 22, &["Ingress"]),
    removed("networking.k8s.io/v1beta1", Kubernetes, 22, &["Ingress", "IngressClass"]),
    removed("admissionregistration.k8s.io/v1beta1", Kubernetes, 22, &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    removed("apiregistration.k8s.io/v1beta1", Kubernetes, 22, &["APIService"]),
    removed("authentication.k8s.io/v1beta1", Kubernetes, 22, &["TokenReview"]),
    removed("authorization.k8s.io/v1beta1", Kubernetes, 22, &["SubjectAccessReview", "LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview"]),
    removed("certificates.k8s.io/v1beta1", Kubernetes, 22, &["CertificateSigningRequest"]),
    removed("coordination.k8s.io/v1beta1", Kubernetes, 22, &["Lease"]),
    removed("rbac.authorization.k8s.io/v1alpha1", Kubernetes, 23, &["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"]),
    removed("rbac.authorization.k8s.io/v1beta1", Kubernetes, 22, &["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"]),
    removed("scheduling.k8s.io/v1alpha1", Kubernetes, 23, &["PriorityClass"]),
    removed("scheduling.k8s.io/v1beta1", Kubernetes, 22, &["PriorityClass"]),
    removed("storage.k8s.io/v1beta1", Kubernetes, 22, &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
    removed("batch/v1beta1", Kubernetes, 25, &["CronJob"]),
    removed("discovery.k8s.io/v1beta1", Kubernetes, 25, &["EndpointSlice"]),
    removed("events.k8s.io/v1beta1", Kubernetes, 25, &["Event"]),
    removed("node.k8s.io/v1beta1", Kubernetes, 25, &["RuntimeClass"]),
    removed("policy/v1beta1", Kubernetes, 25, &["PodDisruptionBudget", "PodSecurityPolicy"]),
    removed("flowcontrol.apiserver.k8s.io/v1beta1", Kubernetes, 26, &["FlowSchema", "PriorityLevelConfiguration"]),
    removed("storage.k8s.io/v1beta1", Kubernetes, 27, &["CSIStorageCapacity"]),
    removed("flowcontrol.apiserver.k8s.io/v1beta2", Kubernetes, 29, &["FlowSchema", "PriorityLevelConfiguration"]),
    removed("flowcontrol.apiserver.k8s.io/v1beta3", Kubernetes, 32, &["FlowSchema", "PriorityLevelConfiguration"]),
    removed("admissionregistration.k8s.io/v1alpha1", Kubernetes, 32, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    removed("admissionregistration.k8s.io/v1beta1", Kubernetes, 34, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
]};

impl ApiLifetime {
    /// Gives `None` for an API that every supported release serves, or that none does.
    pub fn of(api_version: &str, kind: &str) -> Option<&'static ApiLifetime> {
        LIFETIMES
            .iter()
            .find(|lifetime| lifetime.api_version == api_version && lifetime.kinds.contains(&kind))
    }

    /// Tells whether `release` serves the API. It must be a release of the API's owner.
    pub fn is_served_by(&self, release: Version) -> bool {
        release.minor >= self.added_in
            && self
                .removed_in()
                .is_none_or(|removed_in| release < removed_in)
    }

    pub fn removed_in(&self) -> Option<Version> {
        self.removed_in.map(|minor| Version::new(1, minor))
    }

    /// Names the release that removed the API, such as `Kubernetes 1.25`.
    pub fn removing_release(&self) -> Option<String> {
        let owner = match self.owner {
            ApiOwner::Kubernetes => "Kubernetes",
            ApiOwner::Vpa => "VPA",
            ApiOwner::Karpenter => "Karpenter",
        };
        Some(format!("{owner} {}", self.removed_in()?))
    }
}
