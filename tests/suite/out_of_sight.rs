//! Tests what lies at the edge of vpalint's sight: a policy in a chart that fails, what a generator
//! or a controller fills, a chart under `--chart-dir`, and a release of Kubernetes that is assumed.

use crate::support::{HPA, NOTHING, Repo, findings, write_chart};

const BINDING: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: floor}
spec:
  policyName: {{ required \"name a policy\" .Values.policy }}
  validationActions: [Deny]
";

#[test]
fn a_policy_that_its_chart_does_not_render_is_not_checked() {
    let switched = format!("{{{{- if .Values.policy }}}}\n{BINDING}{{{{- end }}}}\n");
    let unclosed = format!("{{{{- if true }}}}\n{BINDING}");
    for (template, values, wanted) in [
        (BINDING, "policy: floor", None),
        (&switched, "policy: ''", None),
        (BINDING, "policy: ''", Some("rules/templates/binding.yaml")),
        (
            &unclosed,
            "policy: floor",
            Some("rules/templates/binding.yaml"),
        ),
        (BINDING, "policy: [", Some("rules/values.yaml")),
    ] {
        let repo = Repo::new(&[
            ("app/hpa.yaml", HPA),
            (
                "rules/Chart.yaml",
                "apiVersion: v2\nname: rules\nversion: 1.0.0\n",
            ),
            ("rules/values.yaml", values),
            ("rules/templates/binding.yaml", template),
            ("rules/templates/other.yaml", "kind: {{ fail \"no\" }}\n"),
        ]);
        let places = repo.not_checked(".");
        let files = Vec::from_iter(places.iter().filter_map(|place| place.split(':').next()));
        assert_eq!(files, Vec::from_iter(wanted), "{template}{values}");
    }
}

const SCALER: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  triggers:
    - {type: rabbitmq, metadata: {queueName: a, mode: QueueLength, value: '5'}, authenticationRef: {name: login}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: login}
spec:
  secretTargetRef: [{parameter: host, name: broker, key: url}]
";

const SECRET: &str = "apiVersion: v1
kind: Secret
metadata: {name: broker}
stringData: {user: guest}
";

fn generating(resources: &str, fields: &str, rest: &str) -> Repo {
    let kustomization = format!(
        "resources: [{resources}]\ngeneratorOptions: {{disableNameSuffixHash: true}}
secretGenerator: [{{name: broker, {fields}}}]\n{rest}\n"
    );
    Repo::new(&[
        ("kustomization.yaml", &kustomization),
        ("scaler.yaml", SCALER),
        ("secret.yaml", SECRET),
        ("broker.env", "url=amqp://rabbit\n"),
    ])
}

#[test]
fn a_trigger_reads_the_literals_of_a_generated_secret() {
    let patch = "patches:
- patch: |
    apiVersion: v1
    kind: Secret
    metadata: {name: broker}
    stringData: {url: 'amqp://rabbit'}";
    for (fields, rest, is_wrong) in [
        ("literals: ['url=amqp://guest:hunter2@rabbit']", "", false),
        ("literals: ['url=guest:hunter2@rabbit']", "", true),
        ("literals: ['uri=amqp://guest:hunter2@rabbit']", "", true),
        ("literals: ['url=${URL}']", "", false),
        ("literals: [user=hunter2], envs: [broker.env]", "", false),
        (
            "literals: [user=hunter2], files: [url=broker.env]",
            "",
            false,
        ),
        ("literals: [user=hunter2]", patch, false),
    ] {
        let repo = generating("scaler.yaml", fields, rest);
        let wanted = Vec::from_iter(is_wrong.then_some("keda-trigger-invalid@scaler.yaml:7"));
        assert_eq!(repo.found("."), wanted, "{fields}");
        for arguments in ["--min-severity info .", "--output json .", "render ."] {
            assert!(!repo.run(arguments).stdout.contains("hunter2"), "{fields}");
        }
    }
}

#[test]
fn a_key_that_a_generator_or_a_controller_may_add_is_not_missing() {
    let merged = generating(
        "scaler.yaml, secret.yaml",
        "behavior: merge, envs: [broker.env]",
        "",
    );
    assert_eq!(merged.found("."), NOTHING);
    let repo = Repo::new(&[("app/scaler.yaml", SCALER), ("app/secret.yaml", SECRET)]);
    assert_eq!(repo.found("."), ["keda-trigger-invalid@app/scaler.yaml:7"]);
    let external = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: url}
spec: {target: {name: broker, creationPolicy: Merge}}\n";
    repo.write("vault/url.yaml", external);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_finding_in_a_supplied_chart_points_into_the_repository() {
    let script = "helm install web shop/web\n";
    let repo = Repo::new(&[("deploy.sh", script)]);
    let copies = Repo::new(&[]);
    write_chart(&copies, "web", 9);
    let arguments = format!("--chart-dir {} .", copies.path.display());
    assert_eq!(repo.found(&arguments), ["hpa-invalid@deploy.sh:1"]);
    let report = repo.report(&arguments);
    let related = findings(&report)[0]["related"][0]["file"].to_string();
    assert!(related.contains("web/values.yaml"), "{report}");

    write_chart(&copies, "web", 1);
    repo.write(
        "deploy.sh",
        "helm install web shop/web \\\n  --set hpa.min=9\n",
    );
    assert_eq!(repo.found(&arguments), ["hpa-invalid@deploy.sh:2"]);

    // A chart that is committed beside the script is the user's own.
    repo.write("deploy.sh", script);
    write_chart(&repo, "vendor/web", 9);
    assert_eq!(
        repo.found("--chart-dir vendor ."),
        ["hpa-invalid@vendor/web/values.yaml:4"]
    );
    repo.write(".gitignore", "vendor/\n");
    assert_eq!(
        repo.found("--chart-dir vendor ."),
        ["hpa-invalid@deploy.sh:1"]
    );
}

#[test]
fn flux_takes_variables_from_a_generated_config_map() {
    let hpa = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}
spec:\n  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  maxReplicas: ${MAX:=0}\n";
    let flux =
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: web}
spec:\n  path: ./app\n  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}]}\n";
    for (fields, is_wrong) in [
        ("literals: [MAX=3]", false),
        ("literals: [MAX=-1]", true),
        ("envs: [sizes.env]", true),
        ("literals: [OTHER=1]", true),
        ("files: [MAX=sizes.env]", false),
    ] {
        let kustomization = format!(
            "namespace: flux-system\nresources: [web.yaml]
generatorOptions: {{disableNameSuffixHash: true}}\nconfigMapGenerator: [{{name: sizes, {fields}}}]\n"
        );
        let repo = Repo::new(&[
            ("app/hpa.yaml", hpa),
            ("live/web.yaml", flux),
            ("live/sizes.env", "MAX=-2\n"),
            ("live/kustomization.yaml", &kustomization),
        ]);
        let found = repo.found(".");
        assert_eq!(found.len(), usize::from(is_wrong), "{fields}: {found:?}");
        assert!(found.iter().all(|place| place.starts_with("hpa-invalid@")));
    }
}

#[test]
fn a_chart_that_needs_a_later_kubernetes_fails_only_on_a_stated_one() {
    let failed = ["chart-render-failed@web/templates/guard.yaml:1"];
    for (range, is_certain) in [("<1.35-0", false), ("<1.99-0", true), (">=1.25-0", true)] {
        let guard = format!(
            "{{{{ if semverCompare {range:?} .Capabilities.KubeVersion.Version }}}}{{{{ fail \"no\" }}}}{{{{ end }}}}"
        );
        let repo = Repo::new(&[("deploy.sh", "helm install web ./web\n")]);
        write_chart(&repo, "web", 1);
        repo.write("web/templates/guard.yaml", guard);
        assert_eq!(repo.found(".") == failed, is_certain, "{range}");
        assert_eq!(repo.not_checked(".").is_empty(), is_certain, "{range}");
        assert_eq!(repo.found("--kubernetes-version 1.34 ."), failed);
    }
}
