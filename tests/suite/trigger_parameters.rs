//! Tests what each KEDA scaler demands of its parameters, and where their values come from.
//!
//! A row has a trigger, the parameters that its authentication takes from a Secret, and the start
//! of the one finding that it gets. A row that passes stands beside each that fails.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::{DEPLOYMENT, NOTHING, Repo, findings, root, text};

const PROMETHEUS: &str = "prometheus, metadata: {serverAddress: a, query: up, threshold: '1'";
const KAFKA: &str = "kafka, metadata: {bootstrapServers: a, consumerGroup: b";
const RABBITMQ: &str = "rabbitmq, metadata: {queueName: a";
const SQS: &str = "aws-sqs-queue, metadata: {awsRegion: a, queueURL: b";
const CLOUDWATCH: &str =
    "aws-cloudwatch, metadata: {awsRegion: a, identityOwner: operator, minMetricValue: '0'";

fn scaled_object(trigger: &str) -> String {
    format!(
        "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: web, namespace: shop}}
spec:\n  scaleTargetRef: {{name: web}}\n  minReplicaCount: 1\n  triggers: [{{type: {trigger}}}]\n"
    )
}

fn authentication(spec: &str) -> String {
    format!(
        "apiVersion: keda.sh/v1alpha1\nkind: TriggerAuthentication
metadata: {{name: login, namespace: shop}}\nspec: {{{spec}}}\n"
    )
}

fn holder(kind: &str, body: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: values, namespace: shop}}\n{body}\n")
}

/// Makes a repository with a trigger whose `metadata` is still open. `login` is either the spec of
/// a pod identity, or pairs such as `username=a password=b`.
fn repository(trigger: &str, login: &str) -> Repo {
    if login.is_empty() {
        return Repo::new(&[("scaler.yaml", &scaled_object(&format!("{trigger}}}")))]);
    }
    let repo = Repo::new(&[(
        "scaler.yaml",
        &scaled_object(&format!("{trigger}}}, authenticationRef: {{name: login}}")),
    )]);
    if login.starts_with("podIdentity") {
        repo.write("login.yaml", authentication(login));
        return repo;
    }
    let mut references = Vec::new();
    let mut data = Vec::new();
    for (name, value) in login.split(' ').map(|pair| pair.split_once('=').unwrap()) {
        references.push(format!("{{parameter: {name}, name: values, key: {name}}}"));
        data.push(format!("{name}: '{}'", STANDARD.encode(value)));
    }
    repo.write(
        "login.yaml",
        authentication(&format!("secretTargetRef: [{}]", references.join(", "))),
    );
    repo.write(
        "secret.yaml",
        holder("Secret", &format!("data: {{{}}}", data.join(", "))),
    );
    repo
}

/// Gives `severity: message; help` for each error, and for each other finding about a trigger.
fn messages(repo: &Repo, arguments: &str) -> Vec<String> {
    let report = repo.report(&format!("{arguments} ."));
    let is_of_trigger = |finding: &&serde_json::Value| {
        let rule = text(&finding["rule"]);
        rule.starts_with("keda-trigger") || finding["severity"] == "error"
    };
    let line = |finding: &serde_json::Value| {
        format!(
            "{}: {}; {}",
            text(&finding["severity"]),
            text(&finding["message"]),
            text(&finding["help"])
        )
    };
    findings(&report)
        .iter()
        .filter(is_of_trigger)
        .map(line)
        .collect()
}

/// `wanted` is empty for no finding, or else a severity and a part of the one finding's text.
fn mismatch(repo: &Repo, arguments: &str, wanted: &str) -> Option<Vec<String>> {
    let got = messages(repo, arguments);
    let is_right = match wanted.split_once(": ") {
        None => got.is_empty(),
        Some((severity, part)) => {
            got.len() == 1 && got[0].starts_with(severity) && got[0].contains(part)
        }
    };
    (!is_right).then_some(got)
}

#[track_caller]
fn assert_rows(start: &str, arguments: &str, rows: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (rest, login, wanted) in rows {
        let trigger = format!("{start}{rest}");
        if let Some(got) = mismatch(&repository(&trigger, login), arguments, wanted) {
            wrong.push(format!("{trigger} with {login}: {got:?}"));
        }
    }
    assert_eq!(wrong, NOTHING);
}

#[test]
fn a_mode_of_authentication_needs_its_login() {
    #[rustfmt::skip]
    assert_rows(PROMETHEUS, "", &[
        (", authModes: bearer", "", "error: needs `bearerToken` when `authModes` has `bearer`"),
        (", authModes: bearer", "token=a", ""),
        (", authModes: bearer", "bearer_token=a", "error: rename the authentication's parameter to `bearerToken`"),
        (", authModes: 'tls, basic'", "username=a cert=b", "error: needs `key`"),
        (", authModes: 'tls, basic'", "username=a cert=b key=c", ""),
        (", authModes: 'bearer,basic'", "", "error: more than one"),
        (", authModes: '${MODE}'", "", ""),
        ("", "authModes=custom customAuthHeader=a", "error: needs `customAuthValue`"),
        (", authModes: basic", "podIdentity: {provider: gcp}", "error: the pod identity is `gcp`"),
        (", authModes: basic", "podIdentity: {provider: none}", "error: needs `username`"),
        (", customHeaders: 'a: b'", "", "error: `customHeaders` must be pairs"),
        (", customHeaders: 'a = b, c=d'", "", ""),
    ]);
}

#[test]
fn kafka_refuses_settings_that_do_not_fit_together() {
    #[rustfmt::skip]
    assert_rows(KAFKA, "", &[
        (", sasl: scram_sha512", "username=a", "error: needs `password` when `sasl` is `scram_sha512`"),
        (", sasl: scram_sha512", "username=a password=b", ""),
        (", sasl: none", "", ""),
        ("", "sasl=gssapi username=a realm=b kerberosConfig=c keytab=d", ""),
        ("", "sasl=gssapi username=a realm=b kerberosConfig=c keytab=d password=e", "error: `keytab` is set"),
        (", tls: enable", "cert=a", "error: needs `key`"),
        (", tls: disable", "cert=a", ""),
        (", tls: enable", "tls=true", ""),
        ("", "tls=true", "error: the supplied `tls` must be `enable` or `disable`"),
        (", sasl: oauthbearer, saslTokenProvider: aws_msk_iam, awsRegion: a", "podIdentity: {provider: aws}", "error: `tls: enable`"),
        (", sasl: oauthbearer, saslTokenProvider: aws_msk_iam, awsRegion: a, tls: enable", "podIdentity: {provider: aws}", ""),
        (", topic: a, allowIdleConsumers: 'true', limitToPartitionsWithLag: 'true'", "", "error: turn one of them off"),
        (", topic: a, allowIdleConsumers: 'false', limitToPartitionsWithLag: 'true'", "", ""),
        (", partitionLimitation: '1, 4-6', version: 0.10.2.0", "", ""),
        (", partitionLimitation: '1;2'", "", "error: numbers and ranges"),
        (", version: '3.6'", "", "error: three numbers"),
    ]);
}

#[test]
fn rabbitmq_takes_its_protocol_from_the_host() {
    #[rustfmt::skip]
    assert_rows(RABBITMQ, "", &[
        (", host: 'rabbit:5672'", "", "error: `host` must be a URL"),
        (", host: 'rabbit:5672', protocol: amqp", "", ""),
        (", mode: MessageRate, value: '5'", "host=amqps://a", "error: `host` is for AMQP"),
        (", mode: MessageRate, value: '5'", "host=https://a", ""),
        (", mode: MessageRate, value: '5'", "host=CHANGE_ME", ""),
        (", host: 'amqp://a', timeout: '100'", "", "error: remove `timeout`"),
        (", host: 'amqp://a', queueLength: '5', value: '0'", "", ""),
        (", host: 'amqp://a', queueLength: '5', mode: QueueLength", "", "error: remove `queueLength`"),
        (", host: 'amqp://a', mode: QueueLength, value: '0'", "", "error: is not above 0"),
        (", host: 'amqp://a'", "password=a", "error: needs `username`"),
    ]);
}

#[test]
fn a_cloud_needs_one_whole_login() {
    #[rustfmt::skip]
    assert_rows(SQS, "", &[
        ("", "", "error: when it has no aws pod identity"),
        (", identityOwner: operator", "", ""),
        ("", "podIdentity: {provider: aws-eks}", ""),
        ("", "podIdentity: {provider: gcp}", "error: when it has no aws pod identity"),
        ("", "awsRoleArn=a", ""),
        ("", "awsAccessKeyId=a awsSecretAccessKey=b", ""),
        ("", "awsAccessKeyID=a", "error: needs `awsSecretAccessKey`"),
        (", awsAccessKeyID: a", "awsSecretAccessKey=b", "error: does not come from where"),
    ]);
    #[rustfmt::skip]
    assert_rows("", "", &[
        ("gcp-pubsub, metadata: {topicName: a", "", "error: no gcp pod identity"),
        ("gcp-pubsub, metadata: {topicName: a, credentialsFromEnv: A", "", ""),
        ("gcp-pubsub, metadata: {topicName: a, subscriptionName: b", "podIdentity: {provider: gcp}", "error: keep one"),
        ("azure-servicebus, metadata: {queueName: a, namespace: b", "", "error: needs `connection`"),
        ("azure-servicebus, metadata: {queueName: a, namespace: b", "podIdentity: {provider: azure-workload}", ""),
        ("azure-servicebus, metadata: {queueName: a", "podIdentity: {provider: azure-workload}", "error: needs `namespace`"),
        ("azure-queue, metadata: {queueName: a", "podIdentity: {provider: aws}", "error: the pod identity is `aws`"),
        ("azure-queue, metadata: {queueName: a, cloud: private", "connection=a", "error: needs `endpointSuffix`"),
        ("azure-queue, metadata: {queueName: a, cloud: azurechinacloud", "connection=a", ""),
        ("azure-eventhub, metadata: {", "connection=a storageConnection=b", "error: needs `eventHubName`"),
        ("azure-eventhub, metadata: {", "connection=a;EntityPath=c storageConnection=b", ""),
    ]);
}

#[test]
fn the_other_scalers_have_their_own_demands() {
    #[rustfmt::skip]
    assert_rows("", "", &[
        ("aws-sqs-queue, metadata: {awsRegion: a, queueURL: 'https://a/b'", "awsRoleArn=a", "error: an account and a name"),
        ("aws-sqs-queue, metadata: {awsRegion: a, queueURL: 'https://a/1/b'", "awsRoleArn=a", ""),
        ("redis-cluster, metadata: {listName: a, hosts: 'a,b', ports: '1'", "", "error: another number of items"),
        ("redis, metadata: {listName: a, address: b, enableTLS: 'false'", "tls=enable", "error: remove one"),
        ("mongodb, metadata: {dbName: a, collection: a, query: a, queryValue: '1', host: a", "username=a password=b", "error: needs `port`"),
        ("mongodb, metadata: {dbName: a, collection: a, query: a, queryValue: '1', host: a, scheme: mongodb+srv", "username=a password=b", ""),
        ("datadog, metadata: {query: 'sum:a{*}', queryValue: '1'", "apiKey=a", "error: needs `appKey`"),
        ("datadog, metadata: {query: 'sum:a{*}', queryValue: '1'", "apiKey=a appKey=b", ""),
        ("github-runner, metadata: {owner: a, runnerScope: org, applicationID: '1'", "appKey=a", "error: needs `installationID`"),
        ("github-runner, metadata: {owner: a, runnerScope: org, applicationID: '0'", "personalAccessToken=a", ""),
        ("kubernetes-workload, metadata: {value: '1', podSelector: 'app: web'", "", "error: a label selector"),
        ("kubernetes-workload, metadata: {value: '1', podSelector: 'a.io/b in (c, d),!e'", "", ""),
        ("elasticsearch, metadata: {index: a, query: a, valueLocation: a, targetValue: '1'", "cloudID=a apiKey=b", ""),
        ("elasticsearch, metadata: {index: a, query: a, valueLocation: a, targetValue: '1', username: a", "cloudID=a apiKey=b", "error: use either"),
    ]);
    #[rustfmt::skip]
    assert_rows(CLOUDWATCH, "", &[
        (", targetMetricValue: '1', expression: a, metricStatPeriod: '120'", "", "error: does not divide"),
        (", targetMetricValue: '1', expression: a, metricStatPeriod: '45'", "", "error: a multiple of 60"),
        (", targetMetricValue: '1', expression: a, metricStatPeriod: '30'", "", ""),
    ]);
}

/// Each check names its parameters, and a debug build panics at one that the table lacks.
#[test]
fn every_scaler_refuses_a_target_of_zero() {
    let table = std::fs::read_to_string(root().join("schemas/keda-triggers.tsv")).unwrap();
    let repo = Repo::new(&[]);
    let mut scaler = "";
    let mut targets = 0;
    for cells in table
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
    {
        if !cells[0].is_empty() {
            scaler = cells[0];
            repo.write(
                format!("{scaler}/a.yaml"),
                scaled_object(&format!("{scaler}, metadata: {{}}")),
            );
        } else if cells[3].contains("target") {
            let name = cells[1].split('|').next().unwrap();
            repo.write(
                format!("{scaler}/a.yaml"),
                scaled_object(&format!("{scaler}, metadata: {{{name}: '0'}}")),
            );
            targets += 1;
        }
    }
    let run = repo.run("--output text .");
    assert!(!run.stderr.contains("panic") && run.status == 1, "{run:?}");
    assert!(targets > 60);
    assert_eq!(
        run.stdout
            .matches("is not above 0, so the object gets no HPA")
            .count(),
        targets
    );
}

#[test]
fn only_the_target_that_is_in_use_must_be_above_zero() {
    #[rustfmt::skip]
    assert_rows("redis-streams, metadata: {address: a, stream: b", "", &[
        (", streamLength: '0'", "", "error: `streamLength` is not above 0"),
        (", streamLength: '0', consumerGroup: c", "", ""),
        (", pendingEntriesCount: '-1', consumerGroup: c", "", "error: `pendingEntriesCount` is not above 0"),
        (", pendingEntriesCount: '0', consumerGroup: c, lagCount: '5'", "", ""),
    ]);
    let formula = "  advanced: {scalingModifiers: {formula: a, target: '1'}}\n";
    for (trigger, wanted) in [
        (
            "redis, name: a, metadata: {address: a, listName: b, listLength: '0'}",
            "",
        ),
        (
            "kafka, name: a, metadata: {bootstrapServers: a, consumerGroup: b, lagThreshold: '0'}",
            "error: 1 or more",
        ),
    ] {
        let repo = Repo::new(&[("a.yaml", &(scaled_object(trigger) + formula))]);
        assert_eq!(mismatch(&repo, "", wanted), None, "{trigger}");
    }
}

#[test]
fn a_check_holds_only_in_the_releases_that_make_it() {
    let cron =
        "cron, metadata: {start: 0 8 * * *, end: 0 9 * * *, timezone: UTC, desiredReplicas: '0'";
    let sasl = format!("{KAFKA}, sasl: plaintext");
    let fraction = "prometheus, metadata: {serverAddress: a, query: up, threshold: '.5'";
    #[rustfmt::skip]
    let rows = [
        (cron, "", "2.15", ""),
        (cron, "", "2.16", "error: no pods"),
        (&sasl, "", "2.12", "error: needs `username`"),
        (&sasl, "", "2.21", "warning: needs `username`"),
        (&sasl, "sasl=plaintext username=a password=b", "2.19", "error: set it in one place"),
        (&sasl, "sasl=plaintext username=a password=b", "2.20", ""),
        (fraction, "", "2.14", ""),
        (fraction, "", "2.15", "error: cannot read `.5`"),
        (&format!("{RABBITMQ}, host: 'amqp://a'"), "password=a", "2.15", ""),
        (&format!("{RABBITMQ}, host: a"), "host=amqp://a", "2.15", ""),
        (&format!("{RABBITMQ}, host: a"), "host=amqp://a", "2.16", "error: must be a URL"),
        (&format!("{PROMETHEUS}, authMode: bearer"), "", "2.17", ""),
        (&format!("{PROMETHEUS}, authMode: bearer"), "", "2.18", "error: needs `bearerToken`"),
        (&format!("{SQS}, queueLength: many"), "awsRoleArn=a", "2.16", "warning: cannot read"),
        ("etcd, metadata: {endpoints: a, watchKey: b, value: '1'", "tls=yes", "2.14", "warning: `tls` must be"),
    ];
    for (trigger, login, release, wanted) in rows {
        let arguments = format!("--keda-version {release}");
        assert_eq!(
            mismatch(&repository(trigger, login), &arguments, wanted),
            None,
            "{trigger} on {release}"
        );
    }
}

#[test]
fn only_what_is_in_sight_decides() {
    let sasl = format!("{KAFKA}, sasl: plaintext");
    let with = |file: &str, content: &str| {
        let repo = repository(&sasl, "username=a password=b");
        repo.write(file, content);
        repo
    };
    let secret = |body| with("secret.yaml", &holder("Secret", body));
    let lacking =
        authentication("secretTargetRef: [{parameter: username, name: values, key: username}]");
    let from_map = "configMapTargetRef: [{parameter: tls, name: values, key: tls}], \
                    hashiCorpVault: {address: a, authentication: token, secrets: [{parameter: username, key: a, path: a}, {parameter: password, key: a, path: a}]}";
    let with_map = |body| {
        let repo = with("login.yaml", &authentication(from_map));
        repo.write("map.yaml", holder("ConfigMap", body));
        repo
    };
    let stray = format!("{sasl}, authenticationRef: {{name: login}}");
    #[rustfmt::skip]
    let rows = [
        (with("login.yaml", ""), ""),
        (with("secret.yaml", ""), ""),
        (with("login.yaml", &lacking), "error: needs `password`"),
        (with("another.yaml", &lacking), ""),
        (secret("stringData: {username: a, pasword: b}"), "error: has no key `password`, so the kafka scaler lacks `password`; did you mean the key `pasword`?"),
        (secret("stringData: {username: a, password: ''}"), "warning: is empty"),
        (secret("stringData: {username: '', password: ''}"), ""),
        (secret("data: {username: YQ==, password: 'ENC[AES256_GCM,data:a]'}"), ""),
        (secret("data: {username: YQ==, password: ''}\nstringData: {password: b}"), ""),
        (with("secret.yaml", &holder("Secret", "stringData: {a: b}").replace("shop", "other")), ""),
        (with_map("data: {tls: 'on'}"), "error: the supplied `tls` must be"),
        (with_map("data: {tls: \"enable\\n\"}"), ""),
        (repository(&stray, ""), "error: authenticationRef"),
    ];
    for (number, (repo, wanted)) in rows.iter().enumerate() {
        assert_eq!(mismatch(repo, "", wanted), None, "row {number}");
    }
}

#[test]
fn a_variable_is_read_through_the_container() {
    #[rustfmt::skip]
    let rows = [
        ("env: [{name: HOST, value: 'rabbit:5672'}]", "error: the supplied `host` must be a URL"),
        ("env: [{name: HOST, value: a}, {name: HOST, value: 'amqp://a'}]", ""),
        ("env: [{name: HOST, valueFrom: {configMapKeyRef: {name: values, key: ST}}}]", "error: must be a URL"),
        ("env: [{name: HOST, valueFrom: {secretKeyRef: {name: values, key: ST}}}]", ""),
        ("envFrom: [{configMapRef: {name: values}, prefix: HO}]", "error: must be a URL"),
        ("envFrom: [{configMapRef: {name: values}}]", "error: has no variable `HOST`"),
        ("envFrom: [{configMapRef: {name: values}}, {secretRef: {name: elsewhere}}]", ""),
    ];
    for (variables, wanted) in rows {
        let repo = repository(&format!("{RABBITMQ}, hostFromEnv: HOST"), "");
        repo.write(
            "web.yaml",
            DEPLOYMENT.replace("image: app", &format!("image: app, {variables}")),
        );
        repo.write("map.yaml", holder("ConfigMap", "data: {ST: rabbit}"));
        assert_eq!(mismatch(&repo, "", wanted), None, "{variables}");
    }
}

#[test]
fn no_output_shows_a_value_from_a_secret() {
    for (trigger, login, value) in [
        (KAFKA, "tls=hunter2", "hunter2"),
        (KAFKA, "kerberosDisableFAST=hunter2", "hunter2"),
        (KAFKA, "sasl=scram_sha512", "scram_sha512"),
        (RABBITMQ, "host=guest:hunter2@rabbit", "hunter2"),
    ] {
        let repo = repository(trigger, login);
        let together = ["scaler.yaml", "login.yaml", "secret.yaml"]
            .map(|file| repo.read(file))
            .join("---\n");
        for output in ["pretty", "json", "sarif", "markdown"] {
            let call = format!("--min-severity info --output {output}");
            for run in [
                repo.run(&format!("{call} .")),
                repo.pipe(&format!("{call} -"), &together),
            ] {
                assert_eq!(run.status, 1, "{login}");
                assert!(
                    !run.stdout.contains(value) && !run.stdout.contains(&STANDARD.encode(value)),
                    "{run:?}"
                );
            }
        }
    }
}

#[test]
fn a_query_is_refused_only_if_no_dialect_takes_it() {
    for (scaler, query, wanted) in [
        (
            "prometheus",
            "sum(rate(a[1m])",
            "error: a `(` that is never closed",
        ),
        ("prometheus", "sum(a))", "error: a `)` that closes nothing"),
        (
            "prometheus",
            "rate(a[1m)]",
            "error: a `[` that a `)` closes",
        ),
        (
            "prometheus",
            r#"rate(a{b="c"[1m]})"#,
            "error: inside the braces",
        ),
        (
            "prometheus",
            r#"a{b="c}"#,
            "error: a string that is never closed",
        ),
        ("prometheus", r#"a{b="\")", c='{', d=`\`} # it's (one"#, ""),
        (
            "prometheus",
            r#"WITH (f(x) = x{a="b" or c="d"}) max_over_time(f(a\()[1h:1m])"#,
            "",
        ),
        (
            "loki",
            r#"sum(rate({a="b"} |= "(" | json [1m])) // one)"#,
            "",
        ),
        (
            "loki",
            r#"sum(rate({a="b" [1m]))"#,
            "error: inside the braces",
        ),
    ] {
        let query = serde_json::Value::from(query);
        let repo = repository(
            &format!("{scaler}, metadata: {{serverAddress: a, threshold: '1', query: {query}"),
            "",
        );
        assert_eq!(mismatch(&repo, "", wanted), None, "{query}");
    }
}

#[test]
fn a_key_under_a_like_name_is_renamed() {
    let alarm =
        format!("{CLOUDWATCH}, expression: a, statistic: Sum, period: '60', threshold: '5'");
    let help = "error: rename `statistic` to `metricStat`, `period` to `metricStatPeriod`, `threshold` to `targetMetricValue`";
    assert_eq!(mismatch(&repository(&alarm, ""), "", help), None);
    #[rustfmt::skip]
    assert_rows("", "--min-severity info", &[
        (&format!("{KAFKA}, queueLength: '5'"), "", "info: rename it to `lagThreshold`"),
        (&format!("{KAFKA}, queueLength: '5', lagThreshold: '5'"), "", "info: remove it"),
        (&format!("{KAFKA}, activationValue: '5'"), "", "info: rename it to `activationLagThreshold`"),
        (&format!("{KAFKA}, topicName: a"), "", "info: rename it to `topic`"),
        (&format!("{KAFKA}, lagThresholdFromEnv: A"), "", "info: write the value itself under `lagThreshold`"),
        (&format!("{PROMETHEUS}, metricName: a"), "", "info: remove it"),
        ("kafka, metadata: {brokers: a, consumerGroup: b", "", "error: did you mean `bootstrapServers`?"),
    ]);
}

#[test]
fn a_missing_request_is_reported_once() {
    let scaler = scaled_object("cpu, metricType: Utilization, metadata: {value: '70'}");
    let bare = DEPLOYMENT.replace(", resources: {requests: {cpu: 100m}}", "");
    let repo = Repo::new(&[("a.yaml", &scaler), ("b.yaml", &bare)]);
    assert_eq!(repo.found("."), ["keda-invalid@a.yaml:7"]);

    // KEDA's webhook does not look at a native sidecar, and the HPA does.
    let sidecar =
        "spec: {initContainers: [{name: proxy, image: a, restartPolicy: Always}], containers:";
    repo.write("b.yaml", DEPLOYMENT.replace("spec: {containers:", sidecar));
    assert_eq!(repo.found("."), ["hpa-missing-request@a.yaml:7"]);
}
