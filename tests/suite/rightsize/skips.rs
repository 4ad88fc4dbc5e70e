//! Tests the reasons for which a request is left as it is.

use super::{
    CPU_TARGET, REQUESTS, TARGET, assert_mentions, deployment, live_vpa, refusal, web_dump, written,
};
use crate::support::{HPA, Repo, text};

/// Gives the statuses of the cpu and the memory request, with `other` in a directory of its own.
fn statuses_beside(other: &str, dump: &str) -> [String; 2] {
    let repo = Repo::new(&[
        ("apps/web.yaml", &deployment(REQUESTS)),
        ("platform/other.yaml", other),
    ]);
    let report = written(&repo, dump, "apps");
    [0, 1].map(|row| text(&report["requests"][row]["status"]).into())
}

#[test]
fn a_resource_that_a_scaler_measures_by_utilization_stays() {
    let keda = |metric_type| {
        format!(
            "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{name: web, namespace: shop}}
spec:
  scaleTargetRef: {{name: web}}
  triggers: [{{type: memory, metricType: {metric_type}, metadata: {{value: \"70\"}}}}]\n"
        )
    };
    let of_container = |name| {
        let source = format!("ContainerResource\n      containerResource: {{container: {name}, ");
        HPA.replace("Resource\n      resource: {", &source)
    };
    let absolute = HPA.replace(
        "Utilization, averageUtilization: 70",
        "AverageValue, averageValue: 1",
    );
    let both = ["changed", "changed"];
    for (scaler, expected) in [
        (HPA.to_string(), ["skipped", "changed"]),
        (
            HPA.split("  metrics").next().unwrap().into(),
            ["skipped", "changed"],
        ),
        (
            HPA.replace("name: cpu", "name: '${METRIC}'"),
            ["skipped", "skipped"],
        ),
        (of_container("app"), ["skipped", "changed"]),
        (keda("Utilization"), ["changed", "skipped"]),
        (keda("AverageValue"), both),
        (of_container("proxy"), both),
        (absolute, both),
        (format!("{HPA}  minReplicas: 10\n"), both),
        (HPA.replace("shop", "other"), both),
        (HPA.replace("kind: Deployment", "kind: StatefulSet"), both),
    ] {
        assert_eq!(
            statuses_beside(&scaler, &web_dump(TARGET)),
            expected,
            "{scaler}"
        );
    }
}

#[test]
fn a_scaler_that_only_the_dump_has_counts_too() {
    let dump = format!("{HPA}---\n{}", web_dump(TARGET));
    assert_eq!(statuses_beside("", &dump), ["skipped", "changed"]);
}

#[test]
fn a_request_stays_within_a_limit_range() {
    for (entry, expected) in [
        ("type: Container, min: {cpu: 300m}", "skipped"),
        ("type: Container, min: {cpu: 250m}", "changed"),
        ("type: Container, max: {cpu: 200m}", "skipped"),
        ("type: Container, default: {cpu: 200m}", "skipped"),
        (
            "type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 3}",
            "skipped",
        ),
        (
            "type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}",
            "changed",
        ),
        ("type: Pod, min: {cpu: 300m}", "skipped"),
        ("type: PersistentVolumeClaim, min: {cpu: 300m}", "changed"),
    ] {
        let limit_range = format!(
            "apiVersion: v1\nkind: LimitRange\nmetadata: {{name: bounds, namespace: shop}}
spec: {{limits: [{{{entry}}}]}}\n"
        );
        let statuses = statuses_beside(&limit_range, &web_dump(TARGET));
        assert_eq!(statuses, [expected, "changed"], "{entry}");
    }
}

#[test]
fn a_request_never_passes_its_limit_and_rounding_yields_to_that() {
    let manifest = deployment("resources: {requests: {cpu: 100m}, limits: {cpu: 240m}}");
    let repo = Repo::new(&[("web.yaml", &manifest)]);
    assert_mentions(
        &refusal(&repo, &web_dump("{cpu: 241m}"), ""),
        &["limit of 240m"],
    );
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_eq!(repo.read("web.yaml"), manifest.replace("100m", "237m"));
}

#[test]
fn the_containers_stay_within_the_resources_of_their_pod() {
    let manifest = deployment(REQUESTS) + "      resources: {requests: {cpu: 600m}}\n";
    let repo = Repo::new(&[("web.yaml", &manifest)]);
    assert_mentions(
        &refusal(&repo, &web_dump("{cpu: 700m}"), ""),
        &["pod's own"],
    );
}

#[test]
fn a_recommendation_that_is_absent_or_in_doubt_is_not_taken() {
    let repo = Repo::new(&[("web.yaml", &deployment(REQUESTS))]);
    let dump = web_dump(CPU_TARGET);
    let with_policy = |policy| {
        let spec = format!("  spec:\n    resourcePolicy: {{containerPolicies: [{policy}]}}\n");
        dump.replace("  spec:\n", &spec)
    };
    let second = live_vpa("shop/web", &[("app", "{cpu: 2}")]).replace("goldilocks", "own");
    for (dump, reason) in [
        (
            dump.replace("RecommendationProvided", "LowConfidence"),
            "LowConfidence",
        ),
        (
            dump.replace("RecommendationProvided", "NoPodsMatched"),
            "NoPodsMatched",
        ),
        (dump.replace("True", "False"), "no recommendation"),
        (dump.replace("  status:", "  other:"), "no recommendation"),
        (
            dump.replace("containerName: app", "containerName: old"),
            "no recommendation",
        ),
        (web_dump("{cpu: 0}"), "no recommendation"),
        (web_dump("{cpu: \"1e400\"}"), "no recommendation"),
        (
            with_policy("{containerName: app, mode: \"Off\"}"),
            "mode: Off",
        ),
        (
            with_policy("{containerName: '*', controlledResources: [memory]}"),
            "controlledResources",
        ),
        (
            dump.replace("kind: List", &format!("{second}kind: List")),
            "disagree",
        ),
        (
            dump.replace("namespace: shop", "namespace: other"),
            "no such workload",
        ),
    ] {
        assert_mentions(&refusal(&repo, &dump, ""), &[reason]);
    }
    let confident = dump.replace(
        "\"True\", type: RecommendationProvided",
        "\"False\", type: LowConfidence",
    );
    assert_eq!(written(&repo, &confident, "")["summary"]["changed"], 1);
}

#[test]
fn a_placeholder_stays() {
    for resources in [
        "resources:\n  requests:\n    cpu: ${CPU}",
        "resources:\n  requests:\n    cpu: 500m\n  limits:\n    cpu: ${CPU}",
    ] {
        let repo = Repo::new(&[("web.yaml", &deployment(resources))]);
        assert_mentions(&refusal(&repo, &web_dump(CPU_TARGET), ""), &["placeholder"]);
    }
}

#[test]
fn a_scaler_that_cannot_be_read_stops_the_edit_unless_the_dump_lists_the_scalers() {
    let repo = Repo::new(&[
        ("web.yaml", &deployment(REQUESTS)),
        ("hpa.yaml", &format!("{HPA}  behavior: [\n")),
    ]);
    let dump = web_dump(CPU_TARGET);
    assert_mentions(&refusal(&repo, &dump, ""), &["may hold its HPA"]);
    let with_scalers = format!("{}---\n{dump}", HPA.replace("web", "api"));
    assert_eq!(written(&repo, &with_scalers, "")["summary"]["changed"], 1);
}
