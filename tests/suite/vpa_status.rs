//! Tests the rule `vpa-status` on VPAs as `kubectl get` prints them.

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, findings, text, vpa};

fn messages(input: &str) -> Vec<String> {
    let report = Repo::new(&[]).pipe("--output json", input).json();
    let findings = findings(&report).iter();
    findings
        .map(|finding| text(&finding["message"]).into())
        .collect()
}

fn with_conditions(conditions: &str) -> String {
    format!("{}status: {{conditions: [{conditions}]}}\n", vpa("Initial"))
}

const NO_PODS: &str =
    "{type: NoPodsMatched, status: 'True'}, {type: RecommendationProvided, status: 'False'}";

#[test]
fn the_first_cause_is_the_one_finding() {
    let unsupported = format!(
        "{NO_PODS}, {{type: ConfigUnsupported, status: 'True', message: Cannot read targetRef}}"
    );
    assert_eq!(
        messages(&with_conditions(&unsupported)),
        ["the recommender cannot use VPA shop/web: Cannot read targetRef"]
    );
    assert_eq!(
        messages(&with_conditions(NO_PODS)),
        ["the recommender finds no pods for VPA shop/web"]
    );
    assert_eq!(
        messages(&with_conditions(
            "{type: RecommendationProvided, status: 'False'}"
        )),
        ["the recommender has no recommendation for VPA shop/web"]
    );
}

#[test]
fn a_status_that_proves_nothing_is_quiet() {
    let stopped = DEPLOYMENT.replace("spec:\n  selector", "spec:\n  replicas: 0\n  selector");
    let outdated = with_conditions(NO_PODS)
        .replace("metadata:", "metadata:\n  generation: 2")
        .replace("status: {", "status: {observedGeneration: 1, ");
    for input in [
        format!("{}status: {{}}", vpa("Initial")),
        with_conditions(
            "{type: NoPodsMatched, status: 'False'}, {type: RecommendationProvided, status: 'True'}",
        ),
        with_conditions("{type: FetchingHistory, status: 'True'}"),
        format!("{}---\n{stopped}", with_conditions(NO_PODS)),
        outdated,
    ] {
        assert_eq!(messages(&input), NOTHING, "{input}");
    }
    let exported = Repo::new(&[
        ("vpa.yaml", &with_conditions(NO_PODS)),
        ("kustomization.yaml", "resources: [vpa.yaml]"),
    ]);
    assert_eq!(exported.found("."), NOTHING);
}

#[test]
fn only_a_target_far_outside_its_bounds_is_reported() {
    let recommending = |uncapped: &str| {
        messages(&format!(
            "{}  resourcePolicy:
    containerPolicies: [{{containerName: '*', minAllowed: {{cpu: 100m, memory: 1Gi}}, maxAllowed: {{cpu: 1}}}}]
status: {{recommendation: {{containerRecommendations: [{{containerName: app, target: {{cpu: 1}}, uncappedTarget: {uncapped}}}]}}}}",
            vpa("Initial")
        ))
    };
    assert_eq!(recommending("{cpu: 1500m, memory: 600Mi}"), NOTHING);
    assert_eq!(recommending("{cpu: 25m, memory: 9Gi}"), NOTHING);
    assert_eq!(
        recommending("{cpu: 4, memory: 262144k}"),
        [
            "container `app` needs 4000m of cpu, and the `maxAllowed` of VPA shop/web holds it at 1000m",
            "container `app` needs 250Mi of memory, and the `minAllowed` of VPA shop/web holds it at 1024Mi"
        ]
    );
}

#[test]
fn a_live_workload_always_has_a_replica_count() {
    let workload = DEPLOYMENT.replace("spec:\n  selector", "spec:\n  replicas: 3\n  selector");
    let live = workload.replace("{name: web,", "{name: web, resourceVersion: '7',");
    for (workload, is_reported) in [(workload, true), (live, false)] {
        let run = Repo::new(&[]).pipe("--min-severity info", format!("{HPA}---\n{workload}"));
        assert_eq!(
            run.stdout.contains("replicas-with-scaler"),
            is_reported,
            "{run:?}"
        );
    }
}
