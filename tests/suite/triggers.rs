//! Tests KEDA's triggers, and the other things that decide whether a horizontal scaler works, such
//! as its target and the requests of sidecars.

use crate::support::{HPA, NOTHING, Repo, findings, text};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3 # the usual load
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, env: [{name: URL, value: a}], resources: {requests: {cpu: 1}}}]
";

const AUTHENTICATION: &str = "apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: login, namespace: shop}
spec: {env: [{parameter: password, name: URL}]}
";

fn scaled_object(rest: &str) -> String {
    format!(
        "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: web, namespace: shop}}
spec:\n  scaleTargetRef: {{name: web}}\n  minReplicaCount: 1\n  {rest}\n"
    )
}

/// Runs vpalint, and gives `severity: message` for each error and warning.
fn messages(repo: &Repo, arguments: &str) -> Vec<String> {
    let report = repo.report(&format!("{arguments} ."));
    findings(&report)
        .iter()
        .map(|finding| {
            format!(
                "{}: {}",
                text(&finding["severity"]),
                text(&finding["message"])
            )
        })
        .collect()
}

#[test]
fn a_trigger_gets_one_finding_for_its_one_mistake() {
    let kafka = "kafka, metadata: {bootstrapServers: a, consumerGroup: b";
    let cron = "cron, metadata: {start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: '2'";
    let cases = [
        ("", "redis, metadata: {listName: a, addressFromEnv: URL}".into(), ""),
        ("", "redis-cluster, metadata: {listName: a, hosts: 'a,b', ports: '1,2'}".into(), ""),
        ("", "redis, metadata: {listName: a, host: a}".into(), "error: the redis scaler needs `port`"),
        ("", "redis, metadata: {listName: a}".into(), "error: the redis scaler needs `address`, or else"),
        ("", "redis, metadata: {listName: a, addressFromEnv: URI}".into(), "error: container `app` has no"),
        ("", "redis, metadata: {listName: a}, authenticationRef: {name: elsewhere}".into(), ""),
        ("", "redis, metadata: {listName: a}, authenticationRef: {name: login}".into(), "error: the redis"),
        ("", "redis, metadata: {listname: a, address: b}".into(), "error: the redis scaler needs `listName`"),
        ("", "redis, metadata: {listName: a, adress: b}".into(), "error: the redis scaler needs `address`"),
        ("", "redis, metadata: {listName: ' ', address: b}".into(), "error: the redis scaler needs"),
        ("", "redis, metadata: {listName: '${LIST}', address: b, listLength: '${LENGTH}'}".into(), ""),
        (
            "",
            "ibmmq, metadata: {host: 'https://a', queueNames: b, username: c}, authenticationRef: {name: login}".into(),
            "",
        ),
        (
            "",
            "rabbitmq, metadata: {host: 'amqp://a', queueName: b, value: '1'}".into(),
            "error: the rabbitmq scaler needs",
        ),
        ("", "rabbitmq, metadata: {host: 'amqp://a', queueName: b, queueLength: '1'}".into(), ""),
        ("", format!("{kafka}, lagThreshold: '1.5'}}"), "error: KEDA cannot read `1.5`"),
        ("", format!("{kafka}, lagThreshold: 15}}"), "error: "),
        ("", format!("{kafka}, lagThreshold: ' 15 ', allowIdleConsumers: 'T'}}"), ""),
        ("", format!("{kafka}, allowIdleConsumers: 'yes'}}"), "error: KEDA cannot read `yes`"),
        ("", format!("{kafka}, offsetResetPolicy: Latest}}"), "error: `Latest` is not a value"),
        ("", format!("{kafka}, limitToPartitionsWithLag: 'true'}}"), "error: the kafka scaler needs `topic`"),
        ("", format!("{cron}, timezone: US/Eastern}}"), ""),
        ("", format!("{cron}, timezone: europe/berlin}}"), "error: `europe/berlin` is not a time zone"),
        ("", "stan, metadata: {}".into(), "warning: KEDA 2.19 removed"),
        ("--keda-version 2.19", "stan, metadata: {}".into(), "error: KEDA 2.19 removed"),
        ("--keda-version 2.18", "stan, metadata: {subject: a}".into(), ""),
        (
            "--keda-version 2.16",
            "temporal, metadata: {}".into(),
            "error: the temporal scaler needs KEDA 2.17",
        ),
        ("--keda-version 2.16", "redis, metadata: {address: a}".into(), "error: the redis scaler needs"),
        ("", "clickhouse, metadata: {}".into(), "warning: KEDA 2.20 has no scaler"),
        ("", "Prometheus, metadata: {}".into(), "error: KEDA 2.20 has no scaler"),
        ("--keda-version 2.20", "clickhouse, metadata: {}".into(), "error: KEDA 2.20 has no scaler"),
        ("", "gcp-pubsub, metadata: {subscriptionSize: '1', subscriptionName: a, credentialsFromEnv: URL}".into(), "warning: from KEDA 2.20 on"),
        ("--keda-version 2.19", "gcp-pubsub, metadata: {subscriptionSize: '1', subscriptionName: a, credentialsFromEnv: URL}".into(), ""),
        ("", "cpu, metricType: AverageValue, metadata: {value: '70'}".into(), "warning: a target of `70`"),
    ];
    let wrong = cases
        .iter()
        .filter_map(|(arguments, trigger, wanted): &(&str, String, &str)| {
            let scaler = scaled_object(&format!("triggers: [{{type: {trigger}}}]"));
            let repo = Repo::new(&[
                ("a.yaml", &scaler),
                ("b.yaml", DEPLOYMENT),
                ("c.yaml", AUTHENTICATION),
            ]);
            let got = messages(&repo, arguments);
            let is_right = got.len() == usize::from(!wanted.is_empty())
                && got.iter().all(|message| message.starts_with(wanted));
            (!is_right).then(|| format!("{arguments} {trigger}: {got:?}"))
        });
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn a_fallback_is_refused_from_the_release_that_checks_it() {
    let rest = "fallback: {failureThreshold: 1, replicas: 1}
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: '70'}}]";
    let repo = Repo::new(&[("a.yaml", &scaled_object(rest))]);
    let count = |version| messages(&repo, &format!("--keda-version {version}")).len();
    assert_eq!(["2.16", "2.17", "2.20"].map(count), [0, 1, 1]);
}

#[test]
fn an_injected_sidecar_counts_only_where_it_is_known_to_lack_a_request() {
    for (annotations, count) in [
        ("dapr.io/enabled: 'true'", 1),
        ("dapr.io/enabled: 'true', dapr.io/sidecar-cpu-limit: 1", 0),
        ("sidecar.istio.io/inject: 'true'", 0),
        ("sidecar.istio.io/proxyMemory: 1Gi", 1),
        (
            "sidecar.istio.io/proxyMemory: 1Gi, sidecar.istio.io/inject: 'false'",
            0,
        ),
        ("linkerd.io/inject: enabled", 0),
    ] {
        let deployment = DEPLOYMENT.replace(
            "{labels:",
            &format!("{{annotations: {{{annotations}}}, labels:"),
        );
        assert_eq!(
            Repo::new(&[("a.yaml", HPA), ("b.yaml", &deployment)])
                .found(".")
                .len(),
            count,
            "{annotations}"
        );
    }
}

#[test]
fn only_an_unsafe_fix_removes_replicas() {
    for line_end in ["\n", "\r\n"] {
        let deployment = DEPLOYMENT.replace('\n', line_end);
        let repo = Repo::new(&[("a.yaml", HPA), ("b.yaml", &deployment)]);
        repo.run("--fix .");
        assert_eq!(repo.read("b.yaml"), deployment);
        repo.run("--fix --unsafe-fixes .");
        assert_eq!(
            repo.read("b.yaml"),
            deployment.replace(&format!("  replicas: 3 # the usual load{line_end}"), "")
        );
    }
}

#[test]
fn scaling_to_zero_is_an_error_once_the_cluster_is_stated() {
    let metric = "    - type: External
      external: {metric: {name: a}, target: {type: Value, value: 1}}\n  minReplicas: 0\n";
    let repo = Repo::new(&[("a.yaml", &format!("{HPA}{metric}"))]);
    assert!(messages(&repo, "")[0].starts_with("warning"));
    assert!(messages(&repo, "--kubernetes-version 1.34")[0].starts_with("error"));
    assert_eq!(
        messages(&repo, "--feature-gates HPAScaleToZero=true"),
        NOTHING
    );
}

/// The expected findings follow how kube-controller-manager 1.34 treats each reference.
#[test]
fn an_hpa_finds_its_target_by_group_and_by_an_exact_or_lower_case_kind() {
    for (reference, wanted) in [
        ("apps/v1, kind: deployment", ""),
        ("apps/v1beta2, kind: Deployment", ""),
        (
            "apps.kruise.io/v1alpha1, kind: DaemonSet",
            "target-mismatch",
        ),
        ("apps/v1, kind: DEPLOYMENT", "target-kind-case"),
        ("extensions/v1beta1, kind: Deployment", "target-api-version"),
        ("apps/v1, kind: DaemonSet", "target-kind-unsupported"),
        ("apps/v1, kind: Deploymnet", "target-mismatch"),
    ] {
        let repo = Repo::new(&[
            (
                "a.yaml",
                &HPA.replace("apps/v1, kind: Deployment", reference),
            ),
            ("b.yaml", DEPLOYMENT),
        ]);
        let report = repo.report(".");
        let rules: Vec<&str> = findings(&report)
            .iter()
            .map(|finding| text(&finding["rule"]))
            .collect();
        assert_eq!(rules.join(" "), wanted, "{reference}");
    }
}

#[test]
fn the_variables_of_a_target_in_another_file_are_read() {
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {}, \
                      template: {spec: {containers: [{name: a, image: a, env: [{name: REDIS}]}]}}}}";
    let found = |variable: &str| {
        let scaled = format!(
            "{{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {{name: a}}, spec: {{scaleTargetRef: {{name: a}}, \
             triggers: [{{type: redis, metadata: {{addressFromEnv: {variable}, listName: a}}}}]}}}}"
        );
        Repo::new(&[("deployment.yaml", deployment), ("scaled.yaml", &scaled)])
            .found(".")
            .len()
    };
    assert_eq!([found("REDIS"), found("OTHER")], [0, 1]);
}
