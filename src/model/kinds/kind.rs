//! Holds the table of the kinds that vpalint knows, and recognizes a kind from an object's
//! `apiVersion` and `kind`, even if they are misspelt.

use std::sync::LazyLock;

use crate::suggest::is_typo;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Vpa,
    VpaCheckpoint,
    Hpa,
    ScaledObject,
    ScaledJob,
    TriggerAuthentication,
    Crd,
    /// One of the built-in controllers, an Argo Rollout or Kruise's CloneSet.
    Workload,
    DisruptionBudget,
    LimitRange,
    Quota,
    Claim,
    Secret,
    NodePool,
    NodeClaim,
    NodeClass,
    ResourceGraph,
    FluxKustomization,
    HelmRelease,
    ArgoApplication,
    ArgoApplicationSet,
    /// The settings of OpenShift's VPA operator.
    VpaController,
    /// A test definition, which names the files that it applies or compares with.
    Test,
    Other,
}

/// The part that a kind plays for the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindRole {
    Autoscaler,
    /// An object that only serves an autoscaler, such as an authentication.
    AutoscalerPart,
    /// A CustomResourceDefinition.
    Definition,
    /// Karpenter's kinds. Other vendors use their names too, so only their own group is validated.
    NodeProvisioning,
    /// kro's kind, which has rules of its own and no bundled schema.
    Stack,
    Workload,
    /// A disruption budget, a LimitRange or a quota, which acts on the workloads of its namespace.
    Constraint,
    /// A claim that a workload mounts.
    Storage,
    /// A Secret that an authentication reads.
    Credentials,
    /// Flux's and Argo CD's kinds, which say what is deployed where.
    GitOps,
    /// An object that states settings of the cluster.
    Settings,
    Test,
}

pub struct KnownKind {
    pub kind: Kind,
    pub name: &'static str,
    /// The `apiVersion` that an object of this kind should have.
    pub api_version: &'static str,
    pub role: KindRole,
    /// Every file that holds the kind contains one of these lower-case words. If the list is empty,
    /// the file's `kind` lines are read to find the kind.
    pub words: &'static [&'static str],
}

const fn row(
    kind: Kind,
    api_version: &'static str,
    name: &'static str,
    role: KindRole,
    words: &'static [&'static str],
) -> KnownKind {
    KnownKind {
        kind,
        name,
        api_version,
        role,
        words,
    }
}

/// Every kind that vpalint knows by name.
#[rustfmt::skip]
pub static KNOWN_KINDS: &[KnownKind] = {
    use KindRole::*;
    &[
        row(Kind::Vpa, "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", Autoscaler, &["autosca"]),
        row(Kind::VpaCheckpoint, "autoscaling.k8s.io/v1", "VerticalPodAutoscalerCheckpoint", AutoscalerPart, &["autosca"]),
        row(Kind::Hpa, "autoscaling/v2", "HorizontalPodAutoscaler", Autoscaler, &["autosca"]),
        row(Kind::ScaledObject, "keda.sh/v1alpha1", "ScaledObject", Autoscaler, &["keda", "scaledobject"]),
        row(Kind::ScaledJob, "keda.sh/v1alpha1", "ScaledJob", Autoscaler, &["keda", "scaledjob"]),
        row(Kind::TriggerAuthentication, "keda.sh/v1alpha1", "TriggerAuthentication", AutoscalerPart, &["keda", "triggerauth"]),
        row(Kind::TriggerAuthentication, "keda.sh/v1alpha1", "ClusterTriggerAuthentication", AutoscalerPart, &["keda", "triggerauth"]),
        row(Kind::Crd, "apiextensions.k8s.io/v1", "CustomResourceDefinition", Definition, &["apiextension", "customresourcedef"]),
        row(Kind::NodePool, "karpenter.sh/v1", "NodePool", NodeProvisioning, &["karpenter."]),
        row(Kind::NodeClaim, "karpenter.sh/v1", "NodeClaim", NodeProvisioning, &["karpenter."]),
        row(Kind::NodeClass, "karpenter.k8s.aws/v1", "EC2NodeClass", NodeProvisioning, &["karpenter."]),
        row(Kind::ResourceGraph, "kro.run/v1alpha1", "ResourceGraphDefinition", Stack, &["kro.run"]),
        row(Kind::Workload, "apps/v1", "Deployment", Workload, &[]),
        row(Kind::Workload, "apps/v1", "StatefulSet", Workload, &[]),
        row(Kind::Workload, "apps/v1", "DaemonSet", Workload, &[]),
        row(Kind::Workload, "apps/v1", "ReplicaSet", Workload, &[]),
        row(Kind::Workload, "v1", "ReplicationController", Workload, &[]),
        row(Kind::Workload, "batch/v1", "Job", Workload, &[]),
        row(Kind::Workload, "batch/v1", "CronJob", Workload, &[]),
        row(Kind::Workload, "argoproj.io/v1alpha1", "Rollout", Workload, &[]),
        row(Kind::Workload, "apps.kruise.io/v1alpha1", "CloneSet", Workload, &[]),
        row(Kind::DisruptionBudget, "policy/v1", "PodDisruptionBudget", Constraint, &[]),
        row(Kind::LimitRange, "v1", "LimitRange", Constraint, &[]),
        row(Kind::Quota, "v1", "ResourceQuota", Constraint, &[]),
        row(Kind::Claim, "v1", "PersistentVolumeClaim", Storage, &[]),
        row(Kind::Secret, "v1", "Secret", Credentials, &[]),
        row(Kind::FluxKustomization, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", GitOps, &["toolkit.fluxcd.io"]),
        row(Kind::HelmRelease, "helm.toolkit.fluxcd.io/v2", "HelmRelease", GitOps, &["toolkit.fluxcd.io"]),
        row(Kind::ArgoApplication, "argoproj.io/v1alpha1", "Application", GitOps, &["argoproj.io/v1"]),
        row(Kind::ArgoApplicationSet, "argoproj.io/v1alpha1", "ApplicationSet", GitOps, &["argoproj.io/v1"]),
        row(Kind::VpaController, "autoscaling.openshift.io/v1", "VerticalPodAutoscalerController", Settings, &[]),
        row(Kind::Test, "chainsaw.kyverno.io/v1alpha1", "Test", Test, &[]),
        row(Kind::Test, "chainsaw.kyverno.io/v1alpha1", "StepTemplate", Test, &[]),
        row(Kind::Test, "cli.kyverno.io/v1alpha1", "Test", Test, &[]),
        row(Kind::Test, "kuttl.dev/v1beta1", "TestStep", Test, &[]),
        row(Kind::Test, "kuttl.dev/v1beta1", "TestAssert", Test, &[]),
        row(Kind::Test, "kuttl.dev/v1beta1", "TestSuite", Test, &[]),
        row(Kind::Test, "test.gatekeeper.sh/v1alpha1", "Suite", Test, &[]),
    ]
};

/// These kinds are real, so they are not taken for a misspelling of a validated kind in their
/// group.
const UNVALIDATED_KINDS_IN_VALIDATED_GROUPS: [&str; 4] = [
    "Scale",
    "MultidimPodAutoscaler",
    "ConversionReview",
    "KedaController",
];

/// Gives the kinds that are validated in every run.
pub fn validated_kinds() -> impl Iterator<Item = &'static KnownKind> + Clone {
    KNOWN_KINDS.iter().filter(|known| known.role.is_validated())
}

/// Gives the kinds of [`validated_kinds`], and also those that are validated only under their own
/// `apiVersion`.
pub fn kinds_with_schemas() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|known| known.kind.is_validated_as(known.api_version))
}

pub fn autoscaler_kinds() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|known| known.role == KindRole::Autoscaler)
}

/// Gives Kubernetes' own controllers, which the VPA knows by name.
pub fn built_in_workloads() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|known| known.role == KindRole::Workload && is_built_in_group(known.group()))
}

/// Gives the validated kind that a misspelt `kind` may stand for. Any unknown kind in the group of
/// a validated kind counts as misspelt.
pub fn misspelt_kind(api_version: &str, kind: &str) -> Option<&'static KnownKind> {
    if super::BuiltIn::of(api_version, kind).is_some() {
        return None;
    }
    let by_name =
        validated_kinds().find(|known| is_typo(kind, known.name) && known.is_related(api_version));
    let is_provisioning = |known: &&KnownKind| {
        known.role == KindRole::NodeProvisioning && known.api_version == api_version
    };
    let in_own_group = || {
        KNOWN_KINDS
            .iter()
            .filter(is_provisioning)
            .find(|known| is_typo(kind, known.name))
    };
    by_name.or_else(in_own_group).or_else(|| {
        validated_kinds().find(|known| {
            known.group() == group_of(api_version)
                && !UNVALIDATED_KINDS_IN_VALIDATED_GROUPS.contains(&kind)
        })
    })
}

/// Gives the group of an `apiVersion`, which is empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    // On text this short, a plain loop is faster than a string search.
    api_version
        .bytes()
        .position(|byte| byte == b'/')
        .map_or("", |slash| &api_version[..slash])
}

/// Tells whether only Kubernetes and its subprojects may define kinds in this group.
pub fn is_built_in_group(group: &str) -> bool {
    group.bytes().all(|byte| byte != b'.') || group.ends_with(".k8s.io")
}

impl KindRole {
    /// Tells whether this is the role of Karpenter's or kro's kinds.
    pub fn is_stack(self) -> bool {
        matches!(self, KindRole::NodeProvisioning | KindRole::Stack)
    }

    pub fn is_validated(self) -> bool {
        matches!(
            self,
            KindRole::Autoscaler | KindRole::AutoscalerPart | KindRole::Definition
        )
    }
}

impl Kind {
    pub const COUNT: usize = Kind::Other as usize + 1;

    /// Recognizes the kind of an object. A validated kind is recognized under a wrong but related
    /// `apiVersion` too, and a built-in workload under an old group such as `extensions`.
    pub fn of(api_version: &str, kind: &str) -> Kind {
        let group = group_of(api_version);
        let has_group = |known: &&KnownKind| match known.role {
            role if role.is_validated() => known.is_related(api_version),
            KindRole::Workload if is_built_in_group(known.group()) => !group.contains('.'),
            _ => group == known.group(),
        };
        KNOWN_KINDS
            .iter()
            .filter(|known| known.name == kind)
            .find(has_group)
            .map_or(Kind::Other, |known| known.kind)
    }

    /// Gives the first row of [`KNOWN_KINDS`] with this kind. `Other` has no row.
    pub fn known(self) -> Option<&'static KnownKind> {
        static ROWS: LazyLock<[Option<&KnownKind>; Kind::COUNT]> = LazyLock::new(|| {
            std::array::from_fn(|kind| KNOWN_KINDS.iter().find(|known| known.kind as usize == kind))
        });
        ROWS[self as usize]
    }

    pub fn role(self) -> Option<KindRole> {
        self.known().map(|known| known.role)
    }

    /// Tells whether every run validates an object of the kind under this `apiVersion`.
    pub fn is_validated_as(self, api_version: &str) -> bool {
        self.known().is_some_and(|known| {
            known.role.is_validated()
                || (known.role == KindRole::NodeProvisioning && known.api_version == api_version)
        })
    }

    /// Tells whether every run validates the kind, even under a wrong `apiVersion`.
    pub fn is_validated(self) -> bool {
        self.role().is_some_and(KindRole::is_validated)
    }

    pub fn is_autoscaler(self) -> bool {
        self.role() == Some(KindRole::Autoscaler)
    }

    /// Tells whether the summary counts the kind as an autoscaler. That includes a NodePool, which
    /// scales nodes and has no workload as its target.
    pub fn scales_pods_or_nodes(self) -> bool {
        self.is_autoscaler() || self == Kind::NodePool
    }
}

impl KnownKind {
    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    /// Tells whether `api_version` is a typo, as opposed to a real group with the wrong version.
    pub fn is_misspelt_in(&self, api_version: &str) -> bool {
        let group = group_of(api_version);
        let is_real = validated_kinds().any(|known| known.group() == group) || api_version == "v1";
        !is_real
            && (group.is_empty()
                || is_typo(group, self.group())
                || group.starts_with("autoscaling.k8s"))
    }

    /// Tells whether `api_version` is this kind's own, a typo for it, or that of a neighbouring
    /// group. Another vendor's `apiVersion` is not related.
    fn is_related(&self, api_version: &str) -> bool {
        if api_version == self.api_version {
            return true;
        }
        let group = group_of(api_version).to_lowercase();
        is_built_in_group(&group)
            || validated_kinds()
                .any(|known| is_typo(&group, known.group()) && !is_vendor_twin(&group))
            || (self.group() == "keda.sh" && group.split('.').any(|label| label == "keda"))
            || group.starts_with("autoscaling.k8s.") && group.split('.').count() == 3
    }
}

/// Tells whether the group is a vendor's counterpart of the VPA's group. A group such as
/// `autoscaling.gke.io` differs from it by only a few letters, but is not a typo.
fn is_vendor_twin(group: &str) -> bool {
    let vendor = group
        .strip_prefix("autoscaling.")
        .and_then(|rest| rest.strip_suffix(".io"));
    vendor.is_some_and(|vendor| !is_typo(vendor, "k8s") && vendor != "x-k8s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_keep_the_kind_and_vendors_do_not() {
        for api_version in [
            "autoscaling/v1",
            "autoscalling.k8s.io/v1",
            "autoscaling.k8.io/v1",
            "autoscaling.k8s.com/v1",
            "v1",
            "",
        ] {
            assert_eq!(
                Kind::of(api_version, "VerticalPodAutoscaler"),
                Kind::Vpa,
                "{api_version}"
            );
        }
        for api_version in [
            "autoscaling.gke.io/v1",
            "autoscaling.example.com/v1",
            "autoscaling.k8s.example.com/v1",
        ] {
            assert_eq!(
                Kind::of(api_version, "VerticalPodAutoscaler"),
                Kind::Other,
                "{api_version}"
            );
        }
    }
}
