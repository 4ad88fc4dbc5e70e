//! Records which releases serve each `apiVersion`, for the APIs that came or went.

use std::fmt;
use std::sync::LazyLock;

use super::releases::Releases;
use crate::config::Version;

/// Lists every `apiVersion` that Kubernetes 1.34 serves with the VPA and KEDA, one to a line. Each
/// is listed alone, and again with each of its kinds after a slash. `LIFETIMES` has how other
/// releases differ.
pub const SERVED_APIS: &str = include_str!("../../../schemas/api-versions.txt");

/// The software whose release decides whether an API, a field or a value exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Software {
    Kubernetes,
    Vpa,
    Keda,
    Karpenter,
}

impl Software {
    /// Gives the software's release with this minor number.
    pub const fn release(self, minor: u32) -> Version {
        match self {
            Software::Keda => Version::new(2, minor),
            Software::Kubernetes | Software::Vpa | Software::Karpenter => Version::new(1, minor),
        }
    }
}

impl fmt::Display for Software {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Software::Kubernetes => "Kubernetes",
            Software::Vpa => "VPA",
            Software::Keda => "KEDA",
            Software::Karpenter => "Karpenter",
        })
    }
}

/// The minor releases in which an API was added, deprecated and removed.
pub struct ApiLifetime {
    pub api_version: &'static str,
    kinds: &'static [&'static str],
    pub software: Software,
    /// The first release that serves the API, or 0 if that is before any that still runs.
    added_in: u32,
    deprecated_in: Option<u32>,
    /// The first release that does not serve the API.
    removed_in: Option<u32>,
    /// The API server serves the API only if `--runtime-config` turns it on.
    pub is_opt_in: bool,
}

const fn api(api_version: &'static str, kinds: &'static [&'static str]) -> ApiLifetime {
    ApiLifetime {
        api_version,
        kinds,
        software: Software::Kubernetes,
        added_in: 0,
        deprecated_in: None,
        removed_in: None,
        is_opt_in: false,
    }
}

const HPA: &[&str] = &["HorizontalPodAutoscaler"];
const FLOW_CONTROL: &[&str] = &["FlowSchema", "PriorityLevelConfiguration"];
const RBAC: &[&str] = &["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"];
const ADDRESSES: &[&str] = &["IPAddress", "ServiceCIDR"];
const WEBHOOKS: &[&str] = &[
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];
const VALIDATING_POLICIES: &[&str] = &[
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
];
const MUTATING_POLICIES: &[&str] = &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"];
const DEVICES: &[&str] = &[
    "DeviceClass",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceSlice",
];

#[rustfmt::skip]
const LIFETIMES: &[ApiLifetime] = &[
    api("autoscaling.k8s.io/v1beta2", &["VerticalPodAutoscaler", "VerticalPodAutoscalerCheckpoint"]).owned_by(Software::Vpa).removed(3),
    api("karpenter.sh/v1beta1", &["NodePool", "NodeClaim"]).owned_by(Software::Karpenter).removed(1),
    api("karpenter.k8s.aws/v1beta1", &["EC2NodeClass"]).owned_by(Software::Karpenter).removed(1),
    api("eventing.keda.sh/v1alpha1", &["CloudEventSource"]).owned_by(Software::Keda).added(13),
    api("eventing.keda.sh/v1alpha1", &["ClusterCloudEventSource"]).owned_by(Software::Keda).added(16),

    api("v1", &["ComponentStatus"]).deprecated(19),
    api("v1", &["Endpoints"]).deprecated(33),
    api("admissionregistration.k8s.io/v1", WEBHOOKS).added(16),
    api("admissionregistration.k8s.io/v1", VALIDATING_POLICIES).added(30),
    api("admissionregistration.k8s.io/v1", MUTATING_POLICIES).added(36),
    api("admissionregistration.k8s.io/v1beta1", WEBHOOKS).deprecated(16).removed(22),
    api("admissionregistration.k8s.io/v1beta1", VALIDATING_POLICIES).opt_in(28).deprecated(31).removed(34),
    api("admissionregistration.k8s.io/v1beta1", MUTATING_POLICIES).opt_in(34).deprecated(37).removed(40),
    api("admissionregistration.k8s.io/v1alpha1", VALIDATING_POLICIES).opt_in(26).deprecated(29).removed(32),
    api("admissionregistration.k8s.io/v1alpha1", MUTATING_POLICIES).opt_in(32).deprecated(35).removed(38),
    api("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]).added(16),
    api("apiextensions.k8s.io/v1beta1", &["CustomResourceDefinition"]).deprecated(16).removed(22),
    api("apiregistration.k8s.io/v1beta1", &["APIService"]).deprecated(19).removed(22),
    api("apps/v1beta2", &["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision"]).deprecated(9).removed(16),
    api("apps/v1beta1", &["Deployment", "StatefulSet", "ControllerRevision"]).deprecated(8).removed(16),
    api("authentication.k8s.io/v1", &["SelfSubjectReview"]).added(28),
    api("authentication.k8s.io/v1beta1", &["TokenReview"]).deprecated(19).removed(22),
    api("authorization.k8s.io/v1beta1", &["SubjectAccessReview", "LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview"]).deprecated(19).removed(22),
    api("autoscaling/v2", HPA).added(23),
    api("autoscaling/v2beta2", HPA).added(12).deprecated(23).removed(26),
    api("autoscaling/v2beta1", HPA).deprecated(22).removed(25),
    api("batch/v1", &["CronJob"]).added(21),
    api("batch/v1beta1", &["CronJob"]).deprecated(21).removed(25),
    api("batch/v2alpha1", &["CronJob"]).opt_in(0).removed(21),
    api("certificates.k8s.io/v1", &["CertificateSigningRequest"]).added(19),
    api("certificates.k8s.io/v1", &["ClusterTrustBundle", "PodCertificateRequest"]).added(37),
    api("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"]).deprecated(19).removed(22),
    api("certificates.k8s.io/v1beta1", &["ClusterTrustBundle"]).opt_in(33).deprecated(37).removed(40),
    api("certificates.k8s.io/v1beta1", &["PodCertificateRequest"]).opt_in(35).deprecated(37).removed(40),
    api("certificates.k8s.io/v1alpha1", &["ClusterTrustBundle"]).opt_in(26).deprecated(34).removed(37),
    api("coordination.k8s.io/v1beta1", &["Lease"]).deprecated(19).removed(22),
    api("coordination.k8s.io/v1beta1", &["LeaseCandidate"]).opt_in(33).deprecated(36).removed(39),
    api("discovery.k8s.io/v1", &["EndpointSlice"]).added(21),
    api("discovery.k8s.io/v1beta1", &["EndpointSlice"]).added(16).deprecated(21).removed(25),
    api("events.k8s.io/v1", &["Event"]).added(19),
    api("events.k8s.io/v1beta1", &["Event"]).deprecated(22).removed(25),
    api("extensions/v1beta1", &["Deployment", "DaemonSet", "ReplicaSet", "NetworkPolicy", "PodSecurityPolicy"]).removed(16),
    api("extensions/v1beta1", &["Ingress"]).deprecated(14).removed(22),
    api("flowcontrol.apiserver.k8s.io/v1", FLOW_CONTROL).added(29),
    api("flowcontrol.apiserver.k8s.io/v1beta3", FLOW_CONTROL).added(26).deprecated(29).removed(32),
    api("flowcontrol.apiserver.k8s.io/v1beta2", FLOW_CONTROL).added(23).deprecated(26).removed(29),
    api("flowcontrol.apiserver.k8s.io/v1beta1", FLOW_CONTROL).added(20).deprecated(23).removed(26),
    api("networking.k8s.io/v1", &["Ingress", "IngressClass"]).added(19),
    api("networking.k8s.io/v1", ADDRESSES).added(33),
    api("networking.k8s.io/v1beta1", &["Ingress"]).added(14).deprecated(19).removed(22),
    api("networking.k8s.io/v1beta1", &["IngressClass"]).added(18).deprecated(19).removed(22),
    api("networking.k8s.io/v1beta1", ADDRESSES).opt_in(31).deprecated(34).removed(37),
    api("networking.k8s.io/v1alpha1", ADDRESSES).opt_in(27).deprecated(30).removed(33),
    api("node.k8s.io/v1", &["RuntimeClass"]).added(20),
    api("node.k8s.io/v1beta1", &["RuntimeClass"]).deprecated(22).removed(25),
    api("policy/v1", &["PodDisruptionBudget"]).added(21),
    api("policy/v1beta1", &["PodDisruptionBudget", "PodSecurityPolicy"]).deprecated(21).removed(25),
    api("rbac.authorization.k8s.io/v1beta1", RBAC).deprecated(17).removed(22),
    api("rbac.authorization.k8s.io/v1alpha1", RBAC).opt_in(0).removed(23),
    api("resource.k8s.io/v1", DEVICES).added(34),
    api("resource.k8s.io/v1", &["DeviceTaintRule"]).added(37),
    api("resource.k8s.io/v1beta2", DEVICES).opt_in(33).deprecated(36).removed(39),
    api("resource.k8s.io/v1beta2", &["DeviceTaintRule"]).opt_in(36).deprecated(39).removed(42),
    api("resource.k8s.io/v1beta1", DEVICES).opt_in(32).deprecated(35).removed(38),
    api("resource.k8s.io/v1alpha3", DEVICES).opt_in(31).removed(34),
    api("resource.k8s.io/v1alpha3", &["DeviceTaintRule"]).opt_in(33).deprecated(36).removed(39),
    api("scheduling.k8s.io/v1beta1", &["PriorityClass"]).deprecated(14).removed(22),
    api("scheduling.k8s.io/v1beta1", &["PodGroup", "Workload"]).opt_in(37).deprecated(40).removed(43),
    api("scheduling.k8s.io/v1alpha1", &["PriorityClass"]).opt_in(0).removed(23),
    api("storage.k8s.io/v1", &["CSINode"]).added(17),
    api("storage.k8s.io/v1", &["CSIDriver"]).added(18),
    api("storage.k8s.io/v1", &["CSIStorageCapacity"]).added(24),
    api("storage.k8s.io/v1", &["VolumeAttributesClass"]).added(34),
    api("storage.k8s.io/v1beta1", &["CSIDriver", "StorageClass", "VolumeAttachment"]).deprecated(19).removed(22),
    api("storage.k8s.io/v1beta1", &["CSINode"]).deprecated(17).removed(22),
    api("storage.k8s.io/v1beta1", &["CSIStorageCapacity"]).added(21).deprecated(24).removed(27),
    api("storage.k8s.io/v1beta1", &["VolumeAttributesClass"]).opt_in(31).deprecated(34).removed(37),
    api("storage.k8s.io/v1alpha1", &["VolumeAttributesClass"]).opt_in(29).deprecated(32).removed(35),
    api("storagemigration.k8s.io/v1", &["StorageVersionMigration"]).added(37),
    api("storagemigration.k8s.io/v1beta1", &["StorageVersionMigration"]).opt_in(35).deprecated(37).removed(40),
    api("storagemigration.k8s.io/v1alpha1", &["StorageVersionMigration"]).opt_in(30).deprecated(33).removed(35),
];

impl ApiLifetime {
    const fn owned_by(self, software: Software) -> Self {
        Self { software, ..self }
    }

    const fn added(self, added_in: u32) -> Self {
        Self { added_in, ..self }
    }

    /// Marks an API that is off by default from the release that added it.
    const fn opt_in(self, added_in: u32) -> Self {
        Self {
            is_opt_in: true,
            added_in,
            ..self
        }
    }

    const fn deprecated(self, minor: u32) -> Self {
        Self {
            deprecated_in: Some(minor),
            ..self
        }
    }

    const fn removed(self, minor: u32) -> Self {
        Self {
            removed_in: Some(minor),
            ..self
        }
    }

    /// Gives `None` for an API that every release serves, or that none does.
    pub fn of(api_version: &str, kind: &str) -> Option<&'static ApiLifetime> {
        LIFETIMES
            .iter()
            .find(|lifetime| lifetime.api_version == api_version && lifetime.kinds.contains(&kind))
    }

    /// Gives the releases of the API's software that have the API, whether it is on by default or
    /// not.
    pub fn releases(&self) -> Releases {
        let last = self.removed_in.map_or(u32::MAX, |minor| minor - 1);
        Releases::between(self.added_in, last)
    }

    pub fn deprecated_in(&self) -> Option<Version> {
        self.deprecated_in.map(|minor| self.software.release(minor))
    }

    pub fn removed_in(&self) -> Option<Version> {
        self.removed_in.map(|minor| self.software.release(minor))
    }

    /// Names the release that removed the API, such as `Kubernetes 1.25`.
    pub fn removing_release(&self) -> Option<String> {
        Some(format!("{} {}", self.software, self.removed_in()?))
    }
}

/// A kind under one `apiVersion`, which some release of Kubernetes serves by default.
pub struct ServedKind {
    /// The `apiVersion` and the kind, with a slash between them.
    pub with_kind: String,
    pub api_version: &'static str,
    pub kind: &'static str,
    releases: Releases,
}

static SERVED_KINDS: LazyLock<Vec<ServedKind>> = LazyLock::new(|| {
    let mut pairs: Vec<(&str, &str)> = SERVED_APIS
        .lines()
        .filter_map(|line| line.rsplit_once('/'))
        .filter(|(_, kind)| kind.starts_with(char::is_uppercase))
        .collect();
    let is_default = |api: &&ApiLifetime| api.software == Software::Kubernetes && !api.is_opt_in;
    for api in LIFETIMES.iter().filter(is_default) {
        pairs.extend(api.kinds.iter().map(|kind| (api.api_version, *kind)));
    }
    pairs.sort_unstable();
    pairs.dedup();
    let describe = |(api_version, kind)| {
        let lifetime = ApiLifetime::of(api_version, kind).filter(is_default);
        ServedKind {
            with_kind: format!("{api_version}/{kind}"),
            api_version,
            kind,
            releases: lifetime.map_or(Releases::since(0), ApiLifetime::releases),
        }
    };
    pairs.into_iter().map(describe).collect()
});

/// Lists the kinds that all of these releases of Kubernetes serve with the VPA and KEDA installed,
/// sorted by `apiVersion`.
pub fn served_kinds(releases: Releases) -> impl Iterator<Item = &'static ServedKind> + Clone {
    SERVED_KINDS
        .iter()
        .filter(move |served| served.releases.covers(releases))
}
