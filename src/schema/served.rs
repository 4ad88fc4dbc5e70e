//! Under which `apiVersion` Kubernetes serves its own kinds, and under which it once did.

use super::bundle::is_native;
use crate::config::Version;
use crate::model::{Object, group_of, is_built_in_group};
use crate::suggest::nearest;

const SERVED: &str = include_str!("../../schemas/api-versions.txt");

/// An `apiVersion`, the minor release that stopped serving it, and its kinds.
#[rustfmt::skip]
const REMOVED: &[(&str, u32, &[&str])] = &[
    ("extensions/v1beta1", 16, &["Deployment", "DaemonSet", "ReplicaSet", "NetworkPolicy", "PodSecurityPolicy"]),
    ("apps/v1beta1", 16, &["Deployment", "StatefulSet", "ControllerRevision"]),
    ("apps/v1beta2", 16, &["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision"]),
    ("batch/v2alpha1", 21, &["CronJob"]),
    ("extensions/v1beta1", 22, &["Ingress"]),
    ("networking.k8s.io/v1beta1", 22, &["Ingress", "IngressClass"]),
    ("admissionregistration.k8s.io/v1beta1", 22, &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("apiregistration.k8s.io/v1beta1", 22, &["APIService"]),
    ("authentication.k8s.io/v1beta1", 22, &["TokenReview"]),
    ("authorization.k8s.io/v1beta1", 22, &["SubjectAccessReview", "LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview"]),
    ("certificates.k8s.io/v1beta1", 22, &["CertificateSigningRequest"]),
    ("coordination.k8s.io/v1beta1", 22, &["Lease"]),
    ("rbac.authorization.k8s.io/v1alpha1", 23, &["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"]),
    ("rbac.authorization.k8s.io/v1beta1", 22, &["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"]),
    ("scheduling.k8s.io/v1alpha1", 23, &["PriorityClass"]),
    ("scheduling.k8s.io/v1beta1", 22, &["PriorityClass"]),
    ("storage.k8s.io/v1beta1", 22, &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
    ("batch/v1beta1", 25, &["CronJob"]),
    ("discovery.k8s.io/v1beta1", 25, &["EndpointSlice"]),
    ("events.k8s.io/v1beta1", 25, &["Event"]),
    ("node.k8s.io/v1beta1", 25, &["RuntimeClass"]),
    ("policy/v1beta1", 25, &["PodDisruptionBudget", "PodSecurityPolicy"]),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 26, &["FlowSchema", "PriorityLevelConfiguration"]),
    ("storage.k8s.io/v1beta1", 27, &["CSIStorageCapacity"]),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 29, &["FlowSchema", "PriorityLevelConfiguration"]),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 32, &["FlowSchema", "PriorityLevelConfiguration"]),
    ("admissionregistration.k8s.io/v1alpha1", 32, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    ("admissionregistration.k8s.io/v1beta1", 34, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
];

/// The first release that no longer serves the object's kind under its `apiVersion`.
pub fn removed_in(object: &Object) -> Option<Version> {
    let api_version = Some(object.api_version()).filter(|it| !it.ends_with("v1"))?;
    let is_its = |row: &&(&str, u32, &[&str])| row.0 == api_version && row.2.contains(&object.kind_name());
    REMOVED.iter().find(is_its).map(|(_, minor, _)| Version::new(1, *minor))
}

/// Each `apiVersion` with a kind, for the groups that no CRD can add to.
fn served() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    let pairs = SERVED.lines().filter_map(|line| line.rsplit_once('/'));
    pairs.filter(|(_, kind)| kind.starts_with(char::is_uppercase))
}

/// The `apiVersion` to write for a built-in kind. Where two groups have the kind, `near` decides.
pub fn current_version(kind: &str, near: &str) -> Option<&'static str> {
    let mut versions = served().filter(|(version, name)| *name == kind && is_own(version)).map(|(it, _)| it);
    versions.clone().find(|it| group_of(it) == group_of(near)).or(versions.next())
}

fn is_own(api_version: &str) -> bool {
    is_built_in_group(group_of(api_version)) && is_native(api_version)
}

/// How an object misses a built-in kind, in a group where no CRD can define another.
pub enum Slip {
    /// The `apiVersion` that serves its kind.
    Version(&'static str),
    /// The kind that its `apiVersion` has.
    Kind(&'static str),
}

pub fn slip_of(object: &Object) -> Option<Slip> {
    let (api_version, kind) = (object.api_version(), object.kind_name());
    // Other tools write a date there, and a cluster can be told to serve an alpha or a beta of a dotted group.
    let is_versioned = object.version().starts_with(['v', 'V']) && object.node.get("metadata").is_some();
    let may_be_enabled =
        object.group().contains('.') && ["alpha", "beta"].iter().any(|it| object.version().contains(it));
    let is_unknown =
        ["apiVersion", "kind"].iter().any(|key| object.node.get(key).is_some_and(|it| it.unknown));
    if !is_own(api_version)
        || !is_versioned
        || may_be_enabled
        || is_unknown
        || served().any(|it| it == (api_version, kind))
    {
        return None;
    }
    let kinds = served().filter(|(version, _)| *version == api_version).map(|(_, name)| name);
    current_version(kind, api_version).map(Slip::Version).or_else(|| nearest(kind, kinds).map(Slip::Kind))
}
