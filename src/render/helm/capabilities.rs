//! The APIs that `.Capabilities` lists: those of the bundled Kubernetes release, with the VPA and KEDA.

use std::ops::Range;

use crate::config::Version;
use crate::model::KUBERNETES;

const SERVED: &str = include_str!("../../../schemas/api-versions.txt");

/// The APIs that charts choose between, with the Kubernetes minor releases that serve each.
const BY_RELEASE: [(&str, &str, Range<u32>); 7] = [
    ("autoscaling/v2", "autoscaling/v2/HorizontalPodAutoscaler", 23..u32::MAX),
    ("autoscaling/v2beta1", "autoscaling/v2beta1/HorizontalPodAutoscaler", 0..25),
    ("autoscaling/v2beta2", "autoscaling/v2beta2/HorizontalPodAutoscaler", 0..26),
    ("policy/v1", "policy/v1/PodDisruptionBudget", 21..u32::MAX),
    ("policy/v1beta1", "policy/v1beta1/PodDisruptionBudget", 0..25),
    ("batch/v1beta1", "batch/v1beta1/CronJob", 0..25),
    ("networking.k8s.io/v1beta1", "networking.k8s.io/v1beta1/Ingress", 0..22),
];

pub fn api_versions(kubernetes: Option<Version>) -> Vec<&'static str> {
    let minor = kubernetes.unwrap_or(KUBERNETES).minor;
    let mut served: Vec<&str> = SERVED.lines().collect();
    for (version, kind, releases) in BY_RELEASE {
        served.retain(|it| ![version, kind].contains(it));
        served.extend([version, kind].into_iter().filter(|_| releases.contains(&minor)));
    }
    served
}
