//! Checks that the help for a slip leads to the right fix, and that one slip is one finding.

use crate::support::{HPA, NOTHING, Repo, VPA, findings, text};

const TARGET: &str = "{apiVersion: apps/v1, kind: Deployment, name: web}";

fn object(api_version: &str, kind: &str, spec: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: web}}\nspec: {{{spec}}}\n")
}

fn vpa(rest: &str) -> String {
    let spec = format!("targetRef: {TARGET}, {rest}");
    object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", &spec)
}

fn policy(rest: &str) -> String {
    vpa(&format!(
        "resourcePolicy: {{containerPolicies: [{{containerName: app, {rest}}}]}}"
    ))
}

fn hpa(rest: &str) -> String {
    let spec = format!("scaleTargetRef: {TARGET}, {rest}");
    object("autoscaling/v2", "HorizontalPodAutoscaler", &spec)
}

fn metric(fields: &str) -> String {
    hpa(&format!("maxReplicas: 5, metrics: [{{{fields}}}]"))
}

/// Gives a ScaledObject with more keys in its trigger's `metadata`, its trigger and its `spec`.
fn scaled_object(in_metadata: &str, in_trigger: &str, in_spec: &str) -> String {
    let metadata = format!("timezone: UTC, start: 0 6 * * *, end: 0 20 * * *, {in_metadata}");
    let trigger = format!("type: cron, metadata: {{{metadata}}}, {in_trigger}");
    let spec = format!("scaleTargetRef: {{name: web}}, triggers: [{{{trigger}}}], {in_spec}");
    object("keda.sh/v1alpha1", "ScaledObject", &spec)
}

fn deployment(in_spec: &str, in_container: &str) -> String {
    let pod = format!("containers: [{{name: app, image: app, {in_container}}}]");
    let template = format!("metadata: {{labels: {{app: web}}}}, spec: {{{pod}}}");
    let spec =
        format!("selector: {{matchLabels: {{app: web}}}}, template: {{{template}}}, {in_spec}");
    object("apps/v1", "Deployment", &spec)
}

/// Asserts that each manifest has one finding, and that its help starts with the given text.
#[track_caller]
fn assert_helps(cases: &[(String, &str)]) {
    for (manifest, expected) in cases {
        let report = Repo::new(&[("a.yaml", manifest)]).report("--schema-location default .");
        let helps: Vec<&str> = findings(&report)
            .iter()
            .map(|finding| text(&finding["help"]))
            .collect();
        assert!(
            matches!(helps[..], [help] if help.starts_with(expected)),
            "wanted `{expected}`, got {helps:?} for\n{manifest}"
        );
    }
}

const COUNT: &str = "desiredReplicas: '2'";

#[test]
fn a_key_at_the_wrong_depth_is_moved() {
    assert_helps(&[
        (
            vpa("updateMode: Initial"),
            "move it under `spec.updatePolicy`",
        ),
        (
            vpa("mode: Initial"),
            "write it as `updateMode` under `spec.updatePolicy`",
        ),
        (
            policy("maxAllowed: {cpu: 1, controlledValues: RequestsOnly}"),
            "move it up, under `spec.resourcePolicy.containerPolicies[]`",
        ),
        (
            policy("maxMemory: 1Gi"),
            "write it as `memory` under `spec.resourcePolicy.containerPolicies[].maxAllowed`",
        ),
        (
            metric("type: Resource, resource: {name: cpu}, target: {type: Utilization}"),
            "move it under `spec.metrics[].resource`",
        ),
        (
            metric(
                "type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 1}, targetAverageValue: 7}",
            ),
            "write it as `averageValue` under `spec.metrics[].resource.target`",
        ),
        (
            scaled_object(
                &format!("{COUNT}, authenticationRef: {{name: login}}"),
                "",
                "",
            ),
            "move it up, under `spec.triggers[]`",
        ),
        (
            scaled_object(&format!("{COUNT}, pollingInterval: 5"), "", ""),
            "move it up, under `spec`",
        ),
        (
            scaled_object("", COUNT, ""),
            "move it under `spec.triggers[].metadata`",
        ),
        // A fallback has a `behavior` too, which is a string.
        (
            scaled_object(COUNT, "", "behavior: {scaleDown: {}}"),
            "move it under `spec.advanced.horizontalPodAutoscalerConfig`",
        ),
        (
            deployment("resources: {requests: {cpu: 1}}", ""),
            "move it under `spec.template.spec.containers[]`",
        ),
    ]);
}

#[test]
fn a_key_under_a_like_name_is_renamed() {
    assert_helps(&[
        (hpa("maxReplicaCount: 4"), "did you mean `maxReplicas`?"),
        (
            vpa("updateStrategy: {updateMode: Initial}"),
            "did you mean `updatePolicy`?",
        ),
        (
            policy("resources: [cpu]"),
            "did you mean `controlledResources`?",
        ),
        (policy("maxAllowed: {mem: 1Gi}"), "did you mean `memory`?"),
        (
            scaled_object(COUNT, "authRef: {name: login}", ""),
            "did you mean `authenticationRef`?",
        ),
        (
            deployment("", "pullPolicy: Always"),
            "did you mean `imagePullPolicy`?",
        ),
        (
            deployment("", "ports: [{port: 80}]"),
            "did you mean `containerPort`?",
        ),
        (
            hpa("maxReplicas: 4, targetCPUUtilizationPercentage: 70"),
            "write it as a `Resource` metric",
        ),
    ]);
}

#[test]
fn a_value_in_the_wrong_form_is_shown_the_right_one() {
    let selected = |selector: &str| {
        metric(&format!(
            "type: External, external: {{metric: {{name: orders, selector: {selector}}}, \
             target: {{type: Value, value: 1}}}}"
        ))
    };
    assert_helps(&[
        (
            selected("'till=front, floor==1'"),
            r#"write a map: `{matchLabels: {till: "front", floor: "1"}}`"#,
        ),
        (
            selected("'till!=front'"),
            "write a map: `{matchLabels: {KEY: VALUE}}`",
        ),
        (
            selected("{name: front}"),
            "move it under `spec.metrics[].external.metric.selector.matchLabels`",
        ),
        (
            vpa("recommenders: [frugal]"),
            "write a map, with this value under `name`",
        ),
        (
            vpa("resourcePolicy: [{containerName: app}]"),
            "put the list under `containerPolicies`",
        ),
        (
            scaled_object(COUNT, "", "cooldownPeriod: 5m"),
            "write it in seconds: `300`",
        ),
        (
            deployment("", "env: {MODE: fast}"),
            "write each entry as an item",
        ),
    ]);
}

#[test]
fn a_resemblance_that_misleads_is_not_followed() {
    assert_helps(&[
        (
            vpa("updatePolicy: {updateMode: Initial, maxReplicas: 3}"),
            "remove it",
        ),
        (vpa("enabled: true"), "remove it"),
        (
            policy("maxAllowed: {example.com/gpu-memory: 1Gi}"),
            "it scales only",
        ),
        (
            scaled_object(COUNT, "queueName: orders", ""),
            "move it under `spec.triggers[].metadata`",
        ),
        (
            scaled_object(COUNT, "namespace: shop", ""),
            "move it under `spec.triggers[].metadata`",
        ),
        (
            deployment("minReplicas: 2", ""),
            "move it to a HorizontalPodAutoscaler",
        ),
        (policy("mode: Initial"), "write it as `updateMode: Initial`"),
        (scaled_object("desiredReplicas: 2", "", ""), "quote it"),
        (
            deployment("", "").replace(
                "labels: {app: web}}, spec",
                "labels: {app: web, replicas: 2}}, spec",
            ),
            "quote it",
        ),
    ]);
}

#[test]
fn a_missing_separator_is_one_finding() {
    let found = |text: &str| Repo::new(&[("all.yaml", text)]).found(".");
    assert_eq!(found(&format!("{VPA}{HPA}")), ["duplicate-key@all.yaml:11"]);
    assert_eq!(
        found(&format!("{VPA}{HPA}{VPA}")),
        ["duplicate-key@all.yaml:11", "duplicate-key@all.yaml:22"]
    );
    // A repeat inside one of the objects is another mistake.
    assert_eq!(
        found(&format!("{VPA}{HPA}  maxReplicas: 9\n")),
        ["duplicate-key@all.yaml:11", "duplicate-key@all.yaml:21"]
    );
    assert_eq!(
        found(&format!("{VPA}---\n{}", HPA.replace("web", "api"))),
        NOTHING
    );
    assert_helps(&[
        (
            format!("{VPA}{HPA}"),
            "put `---` on a line before this object's `apiVersion`",
        ),
        (
            format!("{HPA}kind: HorizontalPodAutoscaler\n"),
            "remove one of them",
        ),
    ]);
}

#[test]
fn a_loop_without_a_separator_is_one_finding() {
    let repo = Repo::new(&[
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        (
            "web/templates/hpa.yaml",
            &format!("{{{{ range until 3 }}}}\n{HPA}{{{{ end }}}}\n"),
        ),
    ]);
    assert_eq!(repo.found("."), ["duplicate-key@web/templates/hpa.yaml:3"]);
}

#[test]
fn a_key_that_an_overwritten_object_leaves_behind_is_not_to_be_removed() {
    let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {mode: fast}\n";
    let report = Repo::new(&[("all.yaml", &format!("{config_map}{HPA}"))]).report(".");
    assert_eq!(findings(&report).len(), 2);
    for finding in findings(&report) {
        assert!(text(&finding["help"]).contains("put `---`"), "{finding}");
    }
}
