//! Checks that what vpalint has to assume about a release causes no false alarm and hides no
//! release: its name, its stage, its subcommand, and what is installed beside it.

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, findings, text, vpa, write_chart};

const EVERY_KIND: &str = "--schema-location default --ignore-missing-schemas .";
const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const TOO_MANY: &str = "hpa: {min: 9}\n";

fn chart(template: &str, values: &str) -> Repo {
    Repo::new(&[
        ("web/Chart.yaml", CHART),
        ("web/values.yaml", values),
        ("web/templates/object.yaml", template),
    ])
}

fn rules_found(repo: &Repo, arguments: &str) -> Vec<String> {
    let report = repo.report(arguments);
    let rules = findings(&report).iter().map(|found| text(&found["rule"]));
    rules.map(String::from).collect()
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

#[test]
fn a_part_of_a_name_that_a_guess_lacks_is_excused() {
    let values = "blank: ''\nlater: SET-BY-THE-PIPELINE\n";
    for name in [
        "{{ .Values.blank }}-tls",
        "web-{{ .Values.absent }}",
        "\"web.{{ .Values.blank }}.example\"",
        "{{ printf \"%s-tls\" .Values.blank }}",
        "web-{{ .Values.later }}",
        "{{ .Values.later }}",
    ] {
        let repo = chart(&config_map(name), values);
        assert_eq!(repo.found(EVERY_KIND), NOTHING, "{name}");
        repo.write(".vpalint.yaml", "releases: [{chart: web}]\n");
        assert_eq!(
            rules_found(&repo, EVERY_KIND),
            ["invalid-metadata"],
            "{name}"
        );
    }
}

#[test]
fn a_name_that_is_wrong_with_all_its_parts_is_an_error_in_a_guess() {
    for name in [
        "{{ .Values.team }}-",
        "-{{ .Values.team }}",
        "{{ .Values.team }}_web",
        "{{ .Values.team }}..{{ .Values.team }}",
        "web-{{ .Values.level }}",
    ] {
        let repo = chart(&config_map(name), "team: shop\nlevel: LOG_LEVEL\n");
        assert_eq!(
            rules_found(&repo, EVERY_KIND),
            ["invalid-metadata"],
            "{name}"
        );
    }
}

#[test]
fn a_default_that_repeats_its_key_is_a_stand_in() {
    let service = "apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
    - port: {{ .Values.metricsPort }}
";
    assert_eq!(
        chart(service, "metricsPort: port\n").found(EVERY_KIND),
        NOTHING
    );
    let named = chart(service, "metricsPort: metrics\n");
    assert_eq!(rules_found(&named, EVERY_KIND), ["schema"]);
}

#[test]
fn a_secret_whose_required_key_is_left_open_is_excused() {
    let secret = |key: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: pull}}\n\
             type: kubernetes.io/dockerconfigjson\ndata:\n  {key}: {{{{ .Values.login }}}}\n"
        )
    };
    assert_eq!(
        chart(&secret(".dockerconfigjson"), "").found(EVERY_KIND),
        NOTHING
    );
    let misnamed = chart(&secret("config"), "");
    assert_eq!(rules_found(&misnamed, EVERY_KIND), ["builtin-invalid"]);
}

#[test]
fn the_length_of_a_made_up_release_name_is_no_error() {
    let cron_job = |length: usize| {
        let template = "apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}-SUFFIX
spec:
  schedule: '@daily'
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: job, image: job}]}
";
        chart(&template.replace("SUFFIX", &"x".repeat(length)), "")
    };
    assert_eq!(cron_job(50).found(EVERY_KIND), NOTHING);
    assert_eq!(rules_found(&cron_job(51), EVERY_KIND), ["builtin-invalid"]);
    let declared = cron_job(50);
    declared.write(".vpalint.yaml", "releases: [{chart: web, name: live}]\n");
    assert_eq!(rules_found(&declared, EVERY_KIND), ["builtin-invalid"]);
}

#[test]
fn a_policy_does_not_hold_for_the_alternative_to_its_chart() {
    let policy = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: recent}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [scheduling.k8s.io], apiVersions: ['*'], operations: [CREATE], resources: ['*']}
  validations: [{expression: object.value >= 2}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: recent}
spec: {policyName: recent, validationActions: [Deny]}
";
    let class = |name: &str, value: u32| {
        format!(
            "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\n\
             metadata: {{name: {name}}}\nvalue: {value}\n"
        )
    };
    let repo = chart(&class("high", 1), "");
    repo.write("rules/Chart.yaml", CHART.replace("web", "rules"));
    repo.write("rules/templates/policy.yaml", policy);
    repo.write("rules/templates/class.yaml", class("high", 2));
    assert_eq!(repo.found(EVERY_KIND), NOTHING);
    repo.write(".vpalint.yaml", "releases: [{chart: rules}]\n");
    assert_eq!(rules_found(&repo, EVERY_KIND), ["admission-policy"]);
    repo.write(".vpalint.yaml", "{}\n");
    repo.write("rules/templates/class.yaml", class("low", 2));
    assert_eq!(rules_found(&repo, EVERY_KIND), ["admission-policy"]);
}

/// Gives a chart with the stage `live`, and a file that is valid only on top of that stage.
fn stage_with_layer() -> Repo {
    let repo = Repo::new(&[
        ("stages/web-live.yaml", "hpa: {max: 20}\n"),
        ("stages/web-live-eu.yaml", TOO_MANY),
    ]);
    write_chart(&repo, "charts/web", 1);
    repo
}

#[test]
fn a_second_layer_is_no_stage_of_its_own() {
    let first = "helm upgrade web charts/web -f stages/web-$STAGE.yaml";
    let repo = stage_with_layer();
    for variable in ["$STAGE", "${STAGE}"] {
        let second = format!("{first} -f stages/web-{variable}-eu.yaml");
        repo.write("deploy.sh", format!("{first}\n{second}\n"));
        assert_eq!(repo.found("."), NOTHING, "{variable}");
        assert_eq!(repo.not_checked("."), NOTHING, "{variable}");
    }
    repo.write(
        "deploy.sh",
        format!("{first}\necho stages/web-live-eu.yaml\n"),
    );
    assert_eq!(rules_found(&repo, "."), ["hpa-invalid"]);
}

#[test]
fn a_workflow_states_its_stages_as_options_or_outputs() {
    let workflow = "on:
  workflow_dispatch:
    inputs:
      stage: {type: choice, options: [STAGE]}
jobs:
  plan:
    outputs: {stage: STAGE}
  deploy:
    needs: plan
    steps:
      - run: helm upgrade web charts/web -f stages/web-${{ VARIABLE }}.yaml
";
    for variable in ["inputs.stage", "needs.plan.outputs.stage"] {
        let repo = stage_with_layer();
        let found_with = |stage: &str| {
            let written = workflow
                .replace("STAGE", stage)
                .replace("VARIABLE", variable);
            repo.write(".github/workflows/deploy.yaml", written);
            rules_found(&repo, ".")
        };
        assert_eq!(found_with("live"), NOTHING, "{variable}");
        assert_eq!(found_with("live-eu"), ["hpa-invalid"], "{variable}");
    }
}

#[test]
fn a_subcommand_in_a_variable_makes_a_release() {
    let repo = Repo::new(&[]);
    write_chart(&repo, "charts/web", 1);
    let choice = "if [ -n \"$DRY\" ]; then verb=template; else verb='upgrade -i'; fi\n";
    for (script, expected) in [
        (
            format!("{choice}helm $verb web charts/web --set hpa.min=9"),
            &["hpa-invalid"][..],
        ),
        (
            "helm $VERB web charts/web --set hpa.min=9".into(),
            &["hpa-invalid"],
        ),
        ("helm $FLAGS upgrade web ./absent".into(), &["not-checked"]),
        (format!("{choice}helm $verb web ./absent"), &["not-checked"]),
        ("helm $FLAGS lint charts/web --set hpa.min=9".into(), &[]),
        ("helm $FLAGS uninstall web".into(), &[]),
        ("helm \"$@\"".into(), &[]),
    ] {
        repo.write("deploy.sh", format!("{script}\n"));
        let mut found = rules_found(&repo, "--min-severity info .");
        found.retain(|rule| rule != "target-not-found");
        assert_eq!(found, expected, "{script}");
    }
}

#[test]
fn environments_that_default_does_not_show_are_read() {
    let helmfile = r#"environments:
{{- if eq .Environment.Name "default" }}
  default: {values: [{web: {enabled: false}}]}
{{- else }}
  live: {values: [{web: {enabled: true}}]}
{{- end }}
---
releases:
  - {name: web, chart: ./charts/web, condition: web.enabled, values: [big.yaml]}
"#;
    let repo = Repo::new(&[("helmfile.yaml.gotmpl", helmfile), ("big.yaml", TOO_MANY)]);
    write_chart(&repo, "charts/web", 1);
    assert_eq!(rules_found(&repo, "."), ["hpa-invalid"]);
}

#[test]
fn a_workload_that_an_operator_makes_is_no_near_miss() {
    let found_beside = |kind: &str| {
        let resource = format!(
            "apiVersion: example.com/v1\nkind: {kind}\nmetadata: {{name: main, namespace: shop}}\n"
        );
        let repo = Repo::new(&[
            (
                "vpa.yaml",
                &vpa("Initial").replace("name: web}", "name: cache-main}"),
            ),
            (
                "exporter.yaml",
                &DEPLOYMENT.replace("name: web", "name: cache-main-exporter"),
            ),
            ("resource.yaml", &resource),
        ]);
        rules_found(&repo, ".")
    };
    assert_eq!(found_beside("Cache"), NOTHING);
    assert_eq!(found_beside("Queue"), ["target-mismatch"]);
}

#[test]
fn a_crd_may_compare_the_presence_of_two_objects() {
    let crd = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            near: {type: object, properties: {name: {type: string}}}
            far: {type: object, properties: {url: {type: string}}}
          x-kubernetes-validations: [{rule: 'RULE'}]
";
    let found_with = |rule: &str| {
        let repo = Repo::new(&[("crd.yaml", &crd.replace("RULE", rule))]);
        rules_found(&repo, ".")
    };
    assert_eq!(found_with("has(self.near) != has(self.far)"), NOTHING);
    assert_eq!(found_with("self.near != self.far"), ["crd-invalid"]);
    assert_eq!(
        found_with("has(self.near) != has(self.away)"),
        ["crd-invalid"]
    );
}

#[test]
fn a_repeated_key_that_an_action_prints_is_not_named_after_the_action() {
    let printed =
        "{{ printf \"  %s: 1\\n  %s: 2\" \"minReplicas\" \"minReplicas\" | b64enc | b64dec }}";
    let report = chart(&format!("{HPA}{printed}\n"), "").report(".");
    let repeat = findings(&report)
        .iter()
        .find(|found| found["rule"] == "duplicate-key");
    assert_eq!(
        repeat.unwrap()["message"],
        "a key that this action prints appears twice in one map"
    );
}

#[test]
fn a_chart_may_keep_data_that_has_a_kind() {
    let found_at = |path: &str, kind: &str| {
        let repo = chart(&config_map("boards"), "");
        let document = format!("kind: {kind}\nmetadata: {{name: web}}\nspec: {{title: Web}}\n");
        repo.write(path, document);
        rules_found(&repo, EVERY_KIND)
    };
    assert_eq!(found_at("web/boards/web.yaml", "Dashboard"), NOTHING);
    assert_eq!(found_at("manifests/web.yaml", "Dashboard"), ["schema"]);
    assert_eq!(found_at("web/extra/web.yaml", "Service"), ["schema"]);
}

#[test]
fn a_folder_named_value_holds_values_and_one_that_only_starts_so_does_not() {
    let repo = chart(&config_map("{{ .Values.team }}"), "team: shop\n");
    repo.write("web/value-objects/dev.yaml", "team: Shop\n");
    assert_eq!(repo.found(EVERY_KIND), NOTHING);
    repo.write("web/value/dev.yaml", "team: Shop\n");
    assert_eq!(rules_found(&repo, EVERY_KIND), ["invalid-metadata"]);
}
