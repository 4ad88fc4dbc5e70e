//! Lists the APIs that templates see in `.Capabilities.APIVersions`.
//!
//! They are those of the bundled Kubernetes release, with those of the VPA and KEDA added.

use super::release::Release;
use crate::config::Version;
use crate::model::{ApiLifetime, KUBERNETES, SERVED_APIS};

/// The APIs that charts choose between. They are listed only if the configured release of
/// Kubernetes serves them.
const CHOSEN_BY_CHARTS: [&str; 7] = [
    "autoscaling/v2/HorizontalPodAutoscaler",
    "autoscaling/v2beta1/HorizontalPodAutoscaler",
    "autoscaling/v2beta2/HorizontalPodAutoscaler",
    "policy/v1/PodDisruptionBudget",
    "policy/v1beta1/PodDisruptionBudget",
    "batch/v1beta1/CronJob",
    "networking.k8s.io/v1beta1/Ingress",
];

pub fn api_versions(release: &Release) -> Vec<&str> {
    if release.stated_api_versions.is_empty() {
        return served_by(release.kubernetes);
    }
    // Helm's own list has the groups of Kubernetes itself, and no kinds.
    let is_built_in = |api: &&str| {
        !api.contains(char::is_uppercase)
            && !api.starts_with("autoscaling.k8s.io/")
            && !api.contains("keda.sh/")
    };
    let stated = release.stated_api_versions.iter().map(String::as_str);
    let mut listed: Vec<&str> = SERVED_APIS.lines().filter(is_built_in).collect();
    listed.extend(stated);
    listed
}

fn served_by(kubernetes: Option<Version>) -> Vec<&'static str> {
    let release = kubernetes.unwrap_or(KUBERNETES);
    let mut served: Vec<&str> = SERVED_APIS.lines().collect();
    for with_kind in CHOSEN_BY_CHARTS {
        let Some((api_version, kind)) = with_kind.rsplit_once('/') else {
            continue;
        };
        served.retain(|api| ![api_version, with_kind].contains(api));
        if ApiLifetime::of(api_version, kind).is_some_and(|lifetime| lifetime.is_served_by(release))
        {
            served.extend([api_version, with_kind]);
        }
    }
    served
}
