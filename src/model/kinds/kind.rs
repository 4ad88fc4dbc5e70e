//! The table of the kinds that vpalint knows.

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
    /// One of the built-in controllers, or an Argo Rollout.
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

/// What a kind is to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindRole {
    Autoscaler,
    /// An object that only serves an autoscaler, such as an authentication.
    AutoscalerPart,
    /// A CRD.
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
    /// It states settings of the cluster.
    Settings,
    Test,
}

pub struct KnownKind {
    pub kind: Kind,
    pub name: &'static str,
    /// The group and version to write.
    pub api_version: &'static str,
    pub role: KindRole,
    /// Lower-case text, one piece of which is in every file that holds the kind. Without any, the
    /// file's `kind` lines tell.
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

/// Real kinds that share a group with a validated one.
const GROUP_MATES: [&str; 4] = [
    "Scale",
    "MultidimPodAutoscaler",
    "ConversionReview",
    "KedaController",
];

/// The kinds that are validated in every run.
pub fn validated_kinds() -> impl Iterator<Item = &'static KnownKind> + Clone {
    KNOWN_KINDS.iter().filter(|it| it.role.is_validated())
}

/// Also the kinds that are validated only under their own `apiVersion`.
pub fn kinds_with_schemas() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|it| it.kind.is_validated_as(it.api_version))
}

pub fn autoscaler_kinds() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|it| it.role == KindRole::Autoscaler)
}

/// Kubernetes' own controllers, which the VPA knows by name.
pub fn built_in_workloads() -> impl Iterator<Item = &'static KnownKind> {
    KNOWN_KINDS
        .iter()
        .filter(|it| it.role == KindRole::Workload && is_built_in_group(it.group()))
}

/// The validated kind that a misspelt `kind`, or any unknown kind in a validated group, may stand for.
pub fn misspelt_kind(api_version: &str, kind: &str) -> Option<&'static KnownKind> {
    let by_name = validated_kinds().find(|it| is_typo(kind, it.name) && it.is_related(api_version));
    let is_provisioning =
        |it: &&KnownKind| it.role == KindRole::NodeProvisioning && it.api_version == api_version;
    let in_own_group = || {
        KNOWN_KINDS
            .iter()
            .filter(is_provisioning)
            .find(|it| is_typo(kind, it.name))
    };
    by_name.or_else(in_own_group).or_else(|| {
        validated_kinds()
            .find(|it| it.group() == group_of(api_version) && !GROUP_MATES.contains(&kind))
    })
}

/// Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    // On text this short, a loop beats a search.
    api_version
        .bytes()
        .position(|byte| byte == b'/')
        .map_or("", |slash| &api_version[..slash])
}

/// Whether only Kubernetes and its subprojects may define kinds in this group.
pub fn is_built_in_group(group: &str) -> bool {
    group.bytes().all(|byte| byte != b'.') || group.ends_with(".k8s.io")
}

impl KindRole {
    /// Karpenter and kro.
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

    /// A validated kind keeps its identity under a wrong but related `apiVersion`, and a built-in
    /// workload under an old group such as `extensions`.
    pub fn of(api_version: &str, kind: &str) -> Kind {
        let group = group_of(api_version);
        let has_group = |known: &&KnownKind| match known.role {
            role if role.is_validated() => known.is_related(api_version),
            KindRole::Workload if is_built_in_group(known.group()) => !group.contains('.'),
            _ => group == known.group(),
        };
        KNOWN_KINDS
            .iter()
            .filter(|it| it.name == kind)
            .find(has_group)
            .map_or(Kind::Other, |it| it.kind)
    }

    /// The first row of the table with this kind. `Other` has none.
    pub fn known(self) -> Option<&'static KnownKind> {
        static ROWS: LazyLock<[Option<&KnownKind>; Kind::COUNT]> = LazyLock::new(|| {
            std::array::from_fn(|kind| KNOWN_KINDS.iter().find(|it| it.kind as usize == kind))
        });
        ROWS[self as usize]
    }

    pub fn role(self) -> Option<KindRole> {
        self.known().map(|it| it.role)
    }

    /// Whether every run validates an object of the kind under this `apiVersion`.
    pub fn is_validated_as(self, api_version: &str) -> bool {
        self.known().is_some_and(|it| {
            it.role.is_validated()
                || (it.role == KindRole::NodeProvisioning && it.api_version == api_version)
        })
    }

    /// Whether every run validates the kind, even under a wrong `apiVersion`.
    pub fn is_validated(self) -> bool {
        self.role().is_some_and(KindRole::is_validated)
    }

    pub fn is_autoscaler(self) -> bool {
        self.role() == Some(KindRole::Autoscaler)
    }

    /// Whether the summary counts it as an autoscaler. A NodePool scales nodes, and has no workload as its target.
    pub fn scales_pods_or_nodes(self) -> bool {
        self.is_autoscaler() || self == Kind::NodePool
    }
}

impl KnownKind {
    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    /// Whether `api_version` is a slip of the keyboard, and not a real group with the wrong version.
    pub fn is_misspelt_in(&self, api_version: &str) -> bool {
        let group = group_of(api_version);
        let is_real = validated_kinds().any(|it| it.group() == group) || api_version == "v1";
        !is_real
            && (group.is_empty()
                || is_typo(group, self.group())
                || group.starts_with("autoscaling.k8s"))
    }

    /// Whether `api_version` is this kind's, a slip for it or a neighbour, and not another vendor's.
    fn is_related(&self, api_version: &str) -> bool {
        if api_version == self.api_version {
            return true;
        }
        let group = group_of(api_version).to_lowercase();
        is_built_in_group(&group)
            || validated_kinds().any(|it| is_typo(&group, it.group()) && !is_vendor_twin(&group))
            || (self.group() == "keda.sh" && group.split('.').any(|label| label == "keda"))
            || group.starts_with("autoscaling.k8s.") && group.split('.').count() == 3
    }
}

/// Groups such as `autoscaling.gke.io` are a few letters from the VPA's, and no slip.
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
