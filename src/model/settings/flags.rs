//! Lists the command-line flags of each VPA component. No release since 1.0 has removed a flag.

use super::component::ComponentRole;
use crate::config::Version;

const COMMON: &str = "add-dir-header address alsologtostderr alsologtostderrthreshold feature-gates
    ignored-vpa-object-namespaces kube-api-burst kube-api-qps kubeconfig legacy-stderr-threshold-behavior
    log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output profiling skip-headers
    skip-log-headers stderrthreshold v vmodule vpa-object-namespace";

const LEADER_ELECTION: &str = "leader-elect leader-elect-lease-duration leader-elect-renew-deadline
    leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace
    leader-elect-retry-period";

const ADMISSION: &str = "client-ca-file max-allowed-cpu-boost min-tls-version port register-by-url
    register-webhook reload-cert tls-cert-file tls-ciphers tls-private-key webhook-address
    webhook-failure-policy-fail webhook-labels webhook-port webhook-service webhook-timeout-seconds";

const RECOMMENDER: &str = "checkpoints-gc-interval checkpoints-timeout confidence-interval-cpu
    confidence-interval-memory container-name-label container-namespace-label container-pod-name-label
    container-recommendation-max-allowed-cpu container-recommendation-max-allowed-memory
    cpu-histogram-decay-half-life cpu-integer-post-processor-enabled external-metrics-cpu-metric
    external-metrics-memory-metric history-cpu-metric history-length history-memory-metric
    history-resolution humanize-memory memory-aggregation-interval memory-aggregation-interval-count
    memory-histogram-decay-half-life memory-saver metric-for-pod-labels min-checkpoints oom-bump-up-ratio
    oom-min-bump-up-bytes password pod-label-prefix pod-name-label pod-namespace-label
    pod-recommendation-min-cpu-millicores pod-recommendation-min-memory-mb prometheus-address
    prometheus-bearer-token prometheus-bearer-token-file prometheus-cadvisor-job-name prometheus-insecure
    prometheus-query-timeout recommendation-lower-bound-cpu-percentile
    recommendation-lower-bound-memory-percentile recommendation-margin-fraction
    recommendation-upper-bound-cpu-percentile recommendation-upper-bound-memory-percentile
    recommender-interval recommender-name round-cpu-millicores round-memory-bytes storage
    target-cpu-percentile target-memory-percentile update-worker-count use-external-metrics username";

const UPDATER: &str = "evict-after-oom-threshold eviction-rate-burst eviction-rate-limit eviction-tolerance
    in-place-skip-disruption-budget in-recommendation-bounds-eviction-lifetime-threshold min-replicas
    pod-update-threshold updater-interval use-admission-controller-status";

/// The flags that came after 1.0, by the minor release that added them.
const ADDED: [(u32, &str); 6] = [
    (
        2,
        "ignored-vpa-object-namespaces min-tls-version reload-cert tls-ciphers target-memory-percentile
        recommendation-lower-bound-cpu-percentile recommendation-lower-bound-memory-percentile
        recommendation-upper-bound-cpu-percentile recommendation-upper-bound-memory-percentile",
    ),
    (3, "humanize-memory profiling webhook-failure-policy-fail webhook-labels"),
    (
        4,
        "confidence-interval-cpu confidence-interval-memory container-recommendation-max-allowed-cpu
        container-recommendation-max-allowed-memory feature-gates round-cpu-millicores",
    ),
    (
        5,
        "prometheus-bearer-token prometheus-bearer-token-file prometheus-insecure round-memory-bytes
        update-worker-count",
    ),
    (6, "in-place-skip-disruption-budget"),
    (
        7,
        "alsologtostderrthreshold history-cpu-metric history-memory-metric legacy-stderr-threshold-behavior
        max-allowed-cpu-boost",
    ),
];

/// Gives the VPA release that added a flag, or `None` if 1.0 already has the flag.
pub fn flag_added_in(name: &str) -> Option<Version> {
    let mut added = ADDED.into_iter().chain([(2, LEADER_ELECTION)]);
    added
        .find(|(_, list)| list.split_whitespace().any(|flag| flag == name))
        .map(|(minor, _)| Version::new(1, minor))
}

pub fn flags_of(role: ComponentRole) -> impl Iterator<Item = &'static str> {
    let lists: &[&str] = match role {
        ComponentRole::Recommender => &[COMMON, LEADER_ELECTION, RECOMMENDER],
        ComponentRole::Updater => &[COMMON, LEADER_ELECTION, UPDATER],
        ComponentRole::Admission => &[COMMON, ADMISSION],
    };
    lists.iter().flat_map(|list| list.split_whitespace())
}
