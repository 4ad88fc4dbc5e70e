//! Which kind an object is, or was meant to be.

use super::Object;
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
    NodePool,
    NodeClaim,
    NodeClass,
    ResourceGraph,
    FluxKustomization,
    HelmRelease,
    ArgoApplication,
    Other,
}

/// A kind that is validated by default.
pub struct Validated {
    pub kind: Kind,
    pub name: &'static str,
    /// The one to write.
    pub api_version: &'static str,
}

pub const VALIDATED: [Validated; 8] = [
    Validated { kind: Kind::Vpa, name: "VerticalPodAutoscaler", api_version: "autoscaling.k8s.io/v1" },
    Validated {
        kind: Kind::VpaCheckpoint,
        name: "VerticalPodAutoscalerCheckpoint",
        api_version: "autoscaling.k8s.io/v1",
    },
    Validated { kind: Kind::Hpa, name: "HorizontalPodAutoscaler", api_version: "autoscaling/v2" },
    Validated { kind: Kind::ScaledObject, name: "ScaledObject", api_version: "keda.sh/v1alpha1" },
    Validated { kind: Kind::ScaledJob, name: "ScaledJob", api_version: "keda.sh/v1alpha1" },
    Validated {
        kind: Kind::TriggerAuthentication,
        name: "TriggerAuthentication",
        api_version: "keda.sh/v1alpha1",
    },
    Validated {
        kind: Kind::TriggerAuthentication,
        name: "ClusterTriggerAuthentication",
        api_version: "keda.sh/v1alpha1",
    },
    Validated { kind: Kind::Crd, name: "CustomResourceDefinition", api_version: "apiextensions.k8s.io/v1" },
];

/// Real kinds that share a group with a validated one.
const GROUP_MATES: [&str; 4] = ["Scale", "MultidimPodAutoscaler", "ConversionReview", "KedaController"];

/// The kinds that the VPA knows by name, each with its API version.
pub const BUILT_IN_WORKLOADS: [(&str, &str); 7] = [
    ("Deployment", "apps/v1"),
    ("StatefulSet", "apps/v1"),
    ("DaemonSet", "apps/v1"),
    ("ReplicaSet", "apps/v1"),
    ("ReplicationController", "v1"),
    ("Job", "batch/v1"),
    ("CronJob", "batch/v1"),
];

/// Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether only Kubernetes and its subprojects may define kinds in this group.
pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

impl Kind {
    /// A validated kind keeps its identity under a wrong but related `apiVersion`.
    pub fn of(api_version: &str, kind: &str) -> Kind {
        let group = group_of(api_version);
        if let Some(validated) = VALIDATED.iter().find(|it| it.name == kind) {
            return if validated.is_related(api_version) { validated.kind } else { Kind::Other };
        }
        match (group, kind) {
            ("argoproj.io", "Rollout") => Kind::Workload,
            ("policy", "PodDisruptionBudget") => Kind::DisruptionBudget,
            ("", "LimitRange") => Kind::LimitRange,
            ("karpenter.sh", "NodePool") => Kind::NodePool,
            ("karpenter.sh", "NodeClaim") => Kind::NodeClaim,
            ("karpenter.k8s.aws", "EC2NodeClass") => Kind::NodeClass,
            ("kro.run", "ResourceGraphDefinition") => Kind::ResourceGraph,
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Kind::FluxKustomization,
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Kind::HelmRelease,
            ("argoproj.io", "Application") => Kind::ArgoApplication,
            _ if !group.contains('.') && BUILT_IN_WORKLOADS.iter().any(|(name, _)| *name == kind) => {
                Kind::Workload
            }
            _ => Kind::Other,
        }
    }

    pub fn is_validated(self) -> bool {
        VALIDATED.iter().any(|it| it.kind == self)
    }

    pub fn is_autoscaler(self) -> bool {
        matches!(self, Kind::Vpa | Kind::Hpa | Kind::ScaledObject | Kind::ScaledJob)
    }
}

impl Validated {
    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    /// Whether `api_version` is a slip of the keyboard, and not a real group with the wrong version.
    pub fn is_misspelt_in(&self, api_version: &str) -> bool {
        let group = group_of(api_version);
        let is_real = VALIDATED.iter().any(|it| it.group() == group) || api_version == "v1";
        !is_real && (group.is_empty() || is_typo(group, self.group()) || group.starts_with("autoscaling.k8s"))
    }

    /// Whether `api_version` is this kind's, a slip for it or a neighbour, and not another vendor's.
    fn is_related(&self, api_version: &str) -> bool {
        if api_version == self.api_version {
            return true;
        }
        let group = group_of(api_version).to_lowercase();
        is_built_in_group(&group)
            || VALIDATED.iter().any(|it| is_typo(&group, it.group()) && !is_vendor_twin(&group))
            || (self.group() == "keda.sh" && group.split('.').any(|label| label == "keda"))
            || group.starts_with("autoscaling.k8s.") && group.split('.').count() == 3
    }
}

/// Groups such as `autoscaling.gke.io` are a few letters from the VPA's, and no slip.
fn is_vendor_twin(group: &str) -> bool {
    let vendor = group.strip_prefix("autoscaling.").and_then(|rest| rest.strip_suffix(".io"));
    vendor.is_some_and(|vendor| !is_typo(vendor, "k8s") && vendor != "x-k8s")
}

/// The validated kind that an object was probably meant to be, where its `kind` or `apiVersion` is not
/// the one to write.
pub fn near_miss(object: &Object) -> Option<&'static Validated> {
    let (api_version, kind) = (object.api_version(), object.kind_name());
    if object.kind.is_validated() {
        return VALIDATED.iter().find(|it| it.name == kind && it.api_version != api_version);
    }
    if object.kind != Kind::Other {
        return None;
    }
    let group = group_of(api_version);
    let is_unknown = |key| object.node.get(key).is_some_and(|it| it.unknown);
    let has_body = || object.node.get("metadata").or(object.node.get("spec")).is_some();
    let in_group = || VALIDATED.iter().filter(|it| it.group() == group && !GROUP_MATES.contains(&kind));
    let by_name = VALIDATED.iter().find(|it| is_typo(kind, it.name) && it.is_related(api_version));
    by_name
        .or_else(|| in_group().next())
        .filter(|_| has_body() && !is_unknown("kind") && !is_unknown("apiVersion"))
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
            assert_eq!(Kind::of(api_version, "VerticalPodAutoscaler"), Kind::Vpa, "{api_version}");
        }
        for api_version in
            ["autoscaling.gke.io/v1", "autoscaling.example.com/v1", "autoscaling.k8s.example.com/v1"]
        {
            assert_eq!(Kind::of(api_version, "VerticalPodAutoscaler"), Kind::Other, "{api_version}");
        }
    }

    #[test]
    fn near_misses() {
        let meant = |api_version, kind| {
            let text = format!("{{apiVersion: {api_version}, kind: {kind}, spec: {{}}}}");
            near_miss(&Object::new(crate::yaml::node(&text))).map(|it| it.name)
        };
        assert_eq!(meant("keda.sh/v1alpha1", "Scaledjob"), Some("ScaledJob"));
        assert_eq!(meant("autoscaling.k8s.io/v1", "VPA"), Some("VerticalPodAutoscaler"));
        assert_eq!(meant("http.keda.sh/v1alpha1", "HTTPScaledObject"), None);
        assert_eq!(meant("autoscaling/v1", "Scale"), None);
    }
}
