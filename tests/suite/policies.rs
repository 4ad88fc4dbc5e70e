//! Tests the rule `admission-policy`: its verdicts, which policies apply, and what it leaves open.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::support::{NOTHING, Repo, findings, root, table, text, write_chart};

const HPA: &str = "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 8
";
const FLOOR: &str = "object.spec.minReplicas >= 2";
const LIVE: &str = "matchResources: {namespaceSelector: {matchLabels: {tier: live}}}";

/// Gives a policy on all kinds but Namespaces and ConfigMaps. `fields` are further lines of `spec`.
fn policy(expression: &str, fields: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: house}}
spec:
  matchConstraints:
    resourceRules:
      - {{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: ['*']}}
    excludeResourceRules:
      - {{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [namespaces, configmaps]}}
  validations:
    - expression: {expression:?}
  {fields}
"
    )
}

fn binding(fields: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: house}}
spec:
  policyName: house
  validationActions: [Deny]
  {fields}
"
    )
}

fn bound(expression: &str) -> String {
    format!("{}---\n{}", policy(expression, ""), binding(""))
}

/// Gives `severity@file:path` for each refusal, and `undecided` for each policy that is not checked.
fn outcomes_of(report: &Value) -> Vec<String> {
    let mut outcomes = Vec::new();
    for finding in findings(report) {
        let [severity, file] = ["severity", "file"].map(|key| text(&finding[key]));
        if finding["rule"] == "admission-policy" {
            assert_eq!(finding["rejected"], severity == "error");
            outcomes.push(format!("{severity}@{file}:{}", text(&finding["path"])));
        } else if text(&finding["message"]).contains("an admission policy could not be decided") {
            outcomes.push("undecided".into());
        }
    }
    outcomes
}

fn outcomes(repo: &Repo, arguments: &str) -> Vec<String> {
    outcomes_of(&repo.report(&format!("--min-severity info {arguments}")))
}

fn outcomes_on(object: &str, policies: &str) -> Vec<String> {
    let repo = Repo::new(&[("app/a.yaml", object), ("policies/p.yaml", policies)]);
    outcomes(&repo, "--schema-location default .")
}

const AT_MINIMUM: [&str; 1] = ["error@app/a.yaml:spec.minReplicas"];
const UNDECIDED: [&str; 1] = ["undecided"];

#[test]
fn policies_get_the_verdict_of_the_server() {
    let repo = Repo::of_testdata("policies");
    let report = repo.report("--schema-location default --kubernetes-version 1.34 .");
    let cluster = repo.read("cluster.yaml");
    let mut refusing: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for finding in findings(&report) {
        if finding["rule"] == "admission-policy" && finding["file"] == "objects.yaml" {
            // The message of a finding at a Secret's value does not name the policy.
            let line = finding["related"][0]["line"].as_u64().unwrap() as usize;
            let above = cluster.lines().take(line);
            let names = above.filter_map(|line| line.strip_prefix("metadata: {name: "));
            let policy = names.last().unwrap().trim_end_matches('}');
            let name = text(&finding["resource"]["name"]);
            refusing.entry(name).or_default().insert(policy);
        }
    }
    let rows = table("policies/verdicts.tsv");
    assert!(rows.len() > 20);
    for row in &rows[1..] {
        let expected: BTreeSet<&str> = row[1].split(' ').filter(|name| *name != "-").collect();
        let found = refusing.remove(row[0].as_str()).unwrap_or_default();
        assert_eq!(found, expected, "{}", row[0]);
    }
}

#[test]
fn the_examples_of_the_manual_give_what_it_says() {
    let manual = fs::read_to_string(root().join("docs/policies.md")).unwrap();
    let examples: Vec<&str> = manual.split("```yaml\n").skip(1).collect();
    assert_eq!(examples.len(), 3);
    for example in examples {
        let (input, rest) = example.split_once("```\n\n```text\n").unwrap();
        let report = Repo::of_text(input).report(".");
        let [finding] = findings(&report) else {
            panic!("{report}");
        };
        let [severity, path, message] =
            ["severity", "path", "message"].map(|key| text(&finding[key]));
        assert_eq!(
            format!("{severity} at {path}: {message}"),
            rest.lines().next().unwrap()
        );
    }
}

#[test]
fn the_action_sets_the_severity() {
    for (actions, severity) in [
        ("Audit", "info"),
        ("Audit, Warn", "warning"),
        ("Deny", "error"),
    ] {
        let policies = bound(FLOOR).replace("Deny", actions);
        let expected = format!("{severity}@app/a.yaml:spec.minReplicas");
        assert_eq!(outcomes_on(HPA, &policies), [expected]);
    }
    assert_eq!(outcomes_on(HPA, &policy(FLOOR, "")), NOTHING);
}

#[test]
fn the_finding_points_at_the_field_that_decided() {
    let metrics = "  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 95}}}
";
    let second = "spec.metrics[1].resource.target.averageUtilization";
    for (expression, path) in [
        (
            "object.spec.maxReplicas > 1 && object.spec.minReplicas > 1",
            "spec.minReplicas",
        ),
        (
            "object.kind == 'Job' || object.spec.maxReplicas < 5 || object.metadata.name == 'a'",
            "spec.maxReplicas",
        ),
        (
            "object.spec.maxReplicas <= 4 * object.spec.minReplicas",
            "spec.maxReplicas",
        ),
        (
            "object.spec.metrics.all(m, m.resource.target.averageUtilization < 90)",
            second,
        ),
        (
            "!object.spec.metrics.exists(m, m.resource.target.averageUtilization > 90)",
            second,
        ),
        (
            "object.spec.metrics.filter(m, m.resource.target.averageUtilization > 90) == []",
            second,
        ),
        (
            "object.spec.metrics.exists(m, m.type == 'Pods')",
            "spec.metrics",
        ),
        (
            "object.spec.scaleTargetRef.kind != 'Deployment' || object.spec.minReplicas >= 2",
            "spec.minReplicas",
        ),
        ("has(object.spec.behavior)", "spec.behavior"),
        (
            "object.spec.behavior.scaleUp.selectPolicy == 'Max'",
            "spec.behavior",
        ),
        ("request.operation == 'UPDATE'", "metadata.name"),
    ] {
        let found = outcomes_on(&format!("{HPA}{metrics}"), &bound(expression));
        assert_eq!(found, [format!("error@app/a.yaml:{path}")], "{expression}");
    }
}

#[test]
fn a_converted_field_is_found_where_it_is_written() {
    let old = HPA.replace("/v2", "/v1") + "  targetCPUUtilizationPercentage: 95\n";
    let policies = bound("object.spec.metrics[0].resource.target.averageUtilization < 90")
        .replace("apiVersions: ['*']", "apiVersions: [v2]");
    let expected = "error@app/a.yaml:spec.targetCPUUtilizationPercentage";
    assert_eq!(outcomes_on(&old, &policies), [expected]);
}

#[test]
fn what_is_unknown_refuses_nothing() {
    for expression in [
        "request.userInfo.username == 'admin'",
        "authorizer.group('').resource('pods').check('create').allowed()",
        "object.metadata.uid == ''",
        "namespaceObject.metadata.labels.tier == 'live'",
        "has(object.metadata.annotations)",
        "object.spec.minReplicas >= ${FLOOR}",
        "object.spec.minReplicas.isEven()",
        "object.spec.(",
    ] {
        assert_eq!(
            outcomes_on(HPA, &bound(expression)),
            UNDECIDED,
            "{expression}"
        );
    }
    let templated = HPA.replace("minReplicas: 1", "minReplicas: ${LEAST}");
    assert_eq!(outcomes_on(&templated, &bound(FLOOR)), UNDECIDED);
    let either_way = format!("request.userInfo.username == 'admin' && {FLOOR}");
    assert_eq!(outcomes_on(HPA, &bound(&either_way)), AT_MINIMUM);
    let in_brackets = format!("(object.metadata.name.matches('b$') && {FLOOR})");
    assert_eq!(outcomes_on(HPA, &bound(&in_brackets)), AT_MINIMUM);
}

#[test]
fn the_marks_of_a_tool_hide_no_other_missing_annotation() {
    let has_owner = "has(object.metadata.annotations) && \
                     object.metadata.annotations.exists(key, key.endsWith('/owner'))";
    let found = outcomes_on(HPA, &bound(has_owner));
    assert_eq!(found, ["error@app/a.yaml:metadata.annotations"]);
}

#[test]
fn a_field_that_a_gate_may_drop_is_unknown() {
    let hpa = format!("{HPA}  behavior: {{scaleUp: {{tolerance: 0.05}}}}\n");
    let policies = bound("!has(object.spec.behavior.scaleUp.tolerance)");
    let repo = Repo::new(&[("a.yaml", &hpa), ("p.yaml", &policies)]);
    assert_eq!(outcomes(&repo, "--kubernetes-version 1.34 ."), UNDECIDED);
    let found = outcomes(&repo, "--kubernetes-version 1.35 .");
    assert_eq!(found, ["error@a.yaml:spec.behavior.scaleUp.tolerance"]);
}

#[test]
fn a_namespace_out_of_sight_has_only_its_name() {
    let selecting = |fields: &str| format!("{}---\n{}", policy(FLOOR, ""), binding(fields));
    let by_name = LIVE.replace("tier: live", "kubernetes.io/metadata.name: shop");
    assert_eq!(outcomes_on(HPA, &selecting(LIVE)), UNDECIDED);
    assert_eq!(outcomes_on(HPA, &selecting(&by_name)), AT_MINIMUM);
    assert_eq!(
        outcomes_on(&HPA.replace("shop", "lab"), &selecting(&by_name)),
        NOTHING
    );
    let anywhere = HPA.replace(", namespace: shop", "");
    assert_eq!(outcomes_on(&anywhere, &selecting(&by_name)), UNDECIDED);
    let passing = HPA.replace("minReplicas: 1", "minReplicas: 2");
    assert_eq!(outcomes_on(&passing, &selecting(LIVE)), NOTHING);
}

#[test]
fn parameters_come_from_another_unit_or_are_out_of_sight() {
    let kind = "paramKind: {apiVersion: v1, kind: ConfigMap}";
    let policy = policy("object.spec.minReplicas >= int(params.data.least)", kind);
    let binding = binding("paramRef: {name: bounds, parameterNotFoundAction: Deny}");
    let repo = Repo::new(&[
        ("app/a.yaml", HPA),
        ("p/p.yaml", &policy),
        ("b/b.yaml", &binding),
    ]);
    assert_eq!(outcomes(&repo, "."), UNDECIDED);
    let bounds = "{apiVersion: v1, kind: ConfigMap, metadata: {name: bounds}, data: {least: '2'}}";
    repo.write("bounds/map.yaml", bounds);
    for (namespace, expected) in [("shop", AT_MINIMUM), ("lab", UNDECIDED)] {
        let kustomization = format!("namespace: {namespace}\nresources: [map.yaml]");
        repo.write("bounds/kustomization.yaml", kustomization);
        assert_eq!(outcomes(&repo, "."), expected);
    }
}

#[test]
fn a_mutation_may_mend_the_object() {
    let mutating = policy(FLOOR, "").replace("Validating", "Mutating");
    assert_eq!(
        outcomes_on(HPA, &format!("{}---\n{mutating}", bound(FLOOR))),
        UNDECIDED
    );
    let vpa = "apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}";
    let mode_is = |test: &str| bound(&format!("object.spec.updatePolicy.updateMode {test}"));
    assert_eq!(outcomes_on(vpa, &mode_is("!= 'Off'")), UNDECIDED);
    assert_eq!(
        outcomes_on(vpa, &mode_is("== 'Off'")),
        ["error@app/a.yaml:spec.updatePolicy"]
    );
}

#[test]
fn an_absent_field_of_a_kind_with_unknown_defaults_is_unknown() {
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\nprovisioner: a.io/b";
    assert_eq!(
        outcomes_on(class, &bound("object.reclaimPolicy == 'Delete'")),
        UNDECIDED
    );
    let found = outcomes_on(class, &bound("object.provisioner == 'c.io/d'"));
    assert_eq!(found, ["error@app/a.yaml:provisioner"]);
}

#[test]
fn a_policy_stays_in_its_cluster() {
    let repo = Repo::new(&[
        ("prod/app/a.yaml", HPA),
        ("prod/policies/p.yaml", &bound(FLOOR)),
        ("staging/app/a.yaml", HPA),
    ]);
    assert_eq!(
        outcomes(&repo, "."),
        ["error@prod/app/a.yaml:spec.minReplicas"]
    );
}

#[test]
fn overlays_of_a_policy_must_agree() {
    let repo = Repo::new(&[
        ("app/a.yaml", HPA),
        (
            "policies/prod/p.yaml",
            &bound("object.spec.minReplicas >= 3"),
        ),
        (
            "policies/staging/p.yaml",
            &bound(FLOOR).replace("Deny", "Warn"),
        ),
    ]);
    assert_eq!(
        outcomes(&repo, "."),
        ["warning@app/a.yaml:spec.minReplicas"]
    );
    for staging in [bound("object.spec.minReplicas >= 1"), policy(FLOOR, "")] {
        repo.write("policies/staging/p.yaml", staging);
        assert_eq!(outcomes(&repo, "."), UNDECIDED);
    }
    repo.write(
        ".vpalint.yaml",
        "clusters: [[app, policies/prod], [policies/staging]]",
    );
    assert_eq!(outcomes(&repo, "."), AT_MINIMUM);
}

#[test]
fn a_chart_brings_a_policy_and_is_held_to_one() {
    let repo = Repo::new(&[
        (
            "rules/Chart.yaml",
            "apiVersion: v2\nname: rules\nversion: 1.0.0",
        ),
        ("rules/values.yaml", "least: 3"),
        (
            "rules/templates/p.yaml",
            &bound("object.spec.minReplicas >= {{ .Values.least }}"),
        ),
    ]);
    write_chart(&repo, "web", 2);
    assert_eq!(
        outcomes(&repo, "."),
        ["error@web/values.yaml:spec.minReplicas"]
    );
    repo.write("rules/values.yaml", "least: 2");
    assert_eq!(outcomes(&repo, "."), NOTHING);
}

#[test]
fn naming_either_file_gives_the_finding() {
    let repo = Repo::new(&[("app/a.yaml", HPA), ("policies/p.yaml", &bound(FLOOR))]);
    for path in ["app/a.yaml", "policies/p.yaml"] {
        assert_eq!(outcomes(&repo, path), AT_MINIMUM);
    }
    assert_eq!(outcomes(&repo, "app"), NOTHING);
}

#[test]
fn a_policy_that_does_not_parse_is_not_checked() {
    let broken = bound(FLOOR).replace("{name: house}", "{name: house");
    let repo = Repo::new(&[("app/a.yaml", HPA), ("policies/p.yaml", &broken)]);
    assert_eq!(repo.not_checked(".").len(), 1);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn given_policies_hold_for_any_input() {
    let repo = Repo::new(&[("app/a.yaml", HPA), ("policies/p.yaml", &bound(FLOOR))]);
    for arguments in [
        "policies app",
        "policies/p.yaml app",
        "policies --policies policies .",
    ] {
        assert_eq!(
            outcomes(&repo, &format!("--policies {arguments}")),
            AT_MINIMUM
        );
    }
    let piped = repo.pipe("--output json --policies policies -", HPA);
    assert_eq!(outcomes_of(&piped.json()), ["error@stdin:spec.minReplicas"]);
    repo.write("app/.vpalint.yaml", "policies: [../policies]");
    assert_eq!(outcomes(&repo, "app"), AT_MINIMUM);
}

#[test]
fn unusable_given_policies_fail_the_run() {
    let repo = Repo::new(&[
        ("app/a.yaml", HPA),
        ("broken.yaml", "kind: [\n"),
        ("empty/a.txt", ""),
        (
            "typo.yaml",
            &bound(FLOOR).replace("validations:", "validation:"),
        ),
        ("syntax.yaml", &bound("object.spec.(")),
    ]);
    for (path, cause) in [
        ("nowhere", "nowhere"),
        ("broken.yaml", "broken.yaml:"),
        ("empty", "no manifest"),
        ("typo.yaml", "typo.yaml: --policies: line"),
        ("syntax.yaml", "syntax.yaml: --policies: line"),
    ] {
        let run = repo.run(&format!("--policies {path} app"));
        assert_eq!(run.status, 2, "{run:?}");
        assert!((run.stdout + &run.stderr).contains(cause), "{path}");
    }
}

#[test]
fn no_expression_prints_a_secret() {
    let secret = "apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
data: {word: c3dvcmRmaXNo}
";
    let kind = "paramKind: {apiVersion: v1, kind: Secret}";
    let reference = binding("paramRef: {name: login, parameterNotFoundAction: Deny}");
    for source in ["object", "params"] {
        let leak = format!("{source}.?data.word.orValue('').substring(1)");
        let message = format!("    messageExpression: {leak}\n  {kind}");
        for policy in [
            policy("1 > 2", &message),
            policy(&format!("object[{leak}] == 1"), kind),
        ] {
            let files = [
                ("a.yaml", HPA),
                ("s.yaml", secret),
                ("p.yaml", &policy),
                ("b.yaml", &reference),
            ];
            let run = Repo::new(&files).run("--schema-location default .");
            assert!(run.stdout.contains("breaks the policy"), "{run:?}");
            assert!(!run.stdout.contains("dvcmRmaXNo"), "{run:?}");
        }
    }
}

#[test]
fn a_given_policy_that_does_less_than_it_seems_is_named() {
    let narrow = bound(FLOOR).replace("resources: ['*']", "resources: [horizontalpodautoscalers]");
    let repo = Repo::new(&[
        ("app/a.yaml", HPA),
        ("narrow.yaml", &narrow),
        (
            "unbound.yaml",
            &narrow.replace("policyName: house", "policyName: mouse"),
        ),
        ("wide.yaml", &bound(FLOOR)),
    ]);
    let notes = |file: &str| repo.run(&format!("--policies {file} app")).stderr;
    assert_eq!(notes("narrow.yaml"), "");
    assert!(notes("unbound.yaml").contains("`house` and `mouse`"));
    assert!(notes("wide.yaml").contains("`--schema-location default`"));
}

#[test]
fn a_policy_among_the_examples_holds_only_there() {
    let repo = Repo::new(&[
        ("app/a.yaml", HPA),
        ("docs/examples/a.yaml", &HPA.replace("web", "demo")),
        ("docs/examples/p.yaml", &bound(FLOOR)),
    ]);
    assert_eq!(
        outcomes(&repo, "."),
        ["error@docs/examples/a.yaml:spec.minReplicas"]
    );
}
