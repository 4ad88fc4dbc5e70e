//! Tests Helm charts: what they render, which line a finding points at, and which releases vpalint
//! finds.

use serde_json::{Value, json};

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA, findings, root, text};

const VALUES: &str = "shop/values.yaml";

/// Gives a repository with the test chart `shop`, in which both autoscalers are switched on.
fn shop() -> Repo {
    let repo = Repo::of_testdata("charts");
    std::fs::remove_dir_all(repo.path.join("shop/ci")).unwrap();
    edit(&repo, VALUES, "enabled: false", "enabled: true");
    repo
}

fn edit(repo: &Repo, name: &str, old: &str, new: &str) {
    let before = repo.read(name);
    assert!(before.contains(old), "{name} has no `{old}`");
    repo.write(name, before.replace(old, new));
}

fn rendered(repo: &Repo, arguments: &str) -> Vec<Value> {
    let units = repo.run(&format!("render {arguments}")).json();
    units
        .as_object()
        .unwrap()
        .values()
        .flat_map(|objects| objects.as_array().unwrap().clone())
        .collect()
}

#[test]
fn the_language_gives_what_helm_recorded() {
    let recorded = std::fs::read_to_string(root().join("testdata/charts/language.json")).unwrap();
    let recorded: Value = serde_json::from_str(&recorded).unwrap();
    let objects = rendered(&Repo::of_testdata("charts"), "language");
    for (line, wanted) in recorded.as_object().unwrap() {
        assert_eq!(
            &objects[0]["metadata"]["annotations"][line], wanted,
            "{line}"
        );
    }
}

#[test]
fn conditions_tags_and_aliases_choose_the_subcharts() {
    let repo = Repo::of_testdata("charts");
    let stateful = |values: &str| {
        let objects = rendered(&repo, &format!("shop --helm-values {values}"));
        let sets = objects
            .iter()
            .filter(|object| object["kind"] == "StatefulSet");
        sets.map(|set| json!([set["metadata"]["name"], set["spec"]["replicas"]]))
            .collect::<Vec<_>>()
    };
    assert_eq!(stateful(VALUES), [json!(["release-name-cache", 1])]);
    assert_eq!(
        stateful("shop/ci/large.yaml"),
        [json!(["release-name-sessions", 2])]
    );
}

#[test]
fn a_wrong_value_is_reported_in_the_values_and_a_wrong_key_in_the_template() {
    let repo = shop();
    assert_eq!(repo.found("."), NOTHING);
    edit(&repo, VALUES, "{memory: 1Gi}", "{memory: 512}");
    edit(
        &repo,
        "shop/templates/hpa.yaml",
        "  minReplicas:",
        "  minReplica:",
    );
    assert_eq!(
        repo.found("."),
        [
            "unknown-field@shop/templates/hpa.yaml:9",
            "quantity-suspicious@shop/values.yaml:18"
        ]
    );
    let report = repo.report(VALUES);
    let label = &findings(&report).last().unwrap()["related"][0];
    assert_eq!(
        (text(&label["file"]), &label["line"]),
        ("shop/templates/vpa.yaml", &json!(14))
    );
    assert_eq!(repo.found("--no-charts ."), NOTHING);
}

#[test]
fn a_fix_goes_where_it_takes_effect() {
    let repo = shop();
    edit(&repo, VALUES, "Initial", "Auto");
    repo.run("--fix .");
    assert!(repo.read(VALUES).contains("updateMode: Recreate\n"));
    edit(&repo, VALUES, "Recreate", "\"Off\"");
    assert_eq!(
        repo.found("."),
        ["yaml-boolean-mode@shop/templates/vpa.yaml:9"]
    );
    assert_eq!(repo.run("--fix .").status, 0);
    assert!(
        repo.read("shop/templates/vpa.yaml")
            .contains("{{ .Values.vpa.updateMode | quote }}")
    );
}

#[test]
fn a_silence_works_in_values_and_in_a_template_comment() {
    let repo = shop();
    edit(
        &repo,
        VALUES,
        "Initial",
        "Auto # vpalint: ignore[update-mode-auto]",
    );
    let silenced = "  {{- /* vpalint: ignore[unknown-field] */}}\n  minReplica:";
    edit(&repo, "shop/templates/hpa.yaml", "  minReplicas:", silenced);
    let report = repo.report(".");
    assert_eq!(
        (findings(&report).len(), &report["summary"]["silenced"]),
        (0, &json!(2))
    );
}

#[test]
fn a_baseline_entry_that_names_the_template_still_matches() {
    let repo = shop();
    edit(&repo, VALUES, "Initial", "Auto");
    let entry = json!({
        "file": "shop/templates/vpa.yaml", "rule": "update-mode-auto", "count": 1,
        "resource": "VerticalPodAutoscaler//release-name-shop", "path": "spec.updatePolicy.updateMode",
    });
    repo.write(
        "baseline.txt",
        json!({"version": 1, "findings": [entry]}).to_string(),
    );
    assert_eq!(repo.found("."), ["update-mode-auto@shop/values.yaml:17"]);
    assert_eq!(repo.found("--baseline baseline.txt ."), NOTHING);
}

#[test]
fn a_dormant_autoscaler_is_counted_and_explored() {
    let repo = Repo::of_testdata("charts");
    edit(
        &repo,
        "shop/templates/vpa.yaml",
        "containerName: {{ .Chart.Name }}",
        "containerName: web",
    );
    assert!(repo.run(".").stdout.contains("--explore-charts"));
    let wanted = ["container-not-found@shop/templates/vpa.yaml:12"];
    assert_eq!(repo.found("--explore-charts ."), wanted);
    assert_eq!(repo.found("shop/templates/vpa.yaml"), wanted);
}

#[test]
fn many_dormant_autoscalers_give_the_findings_that_each_gives_alone() {
    let behind = |test: &str, text: &str| format!("{{{{- if {test} }}}}\n{text}\n{{{{- end }}}}\n");
    let misspelt = VPA.replace("updatePolicy", "updatePolicies");
    let workload = DEPLOYMENT.replace("kind: Deployment", "kind: {{ .Values.kind }}");
    let for_stateful_set = HPA.replace("Deployment", "StatefulSet");
    let templates = [
        ("web", workload),
        ("hpa", behind(".Values.hpa.enabled", HPA)),
        // This has the name of the first HPA, and nobody would switch on both.
        (
            "hpa-old",
            behind(
                ".Values.autoscaling.enabled",
                &HPA.replace("maxReplicas: ", "maxReplicas: 1"),
            ),
        ),
        // Its switch would take the Deployment away from the other autoscalers.
        (
            "hpa-stateful",
            behind("eq .Values.kind \"StatefulSet\"", &for_stateful_set),
        ),
        (
            "vpa",
            behind(
                "and .Values.vpa.enabled (not .Values.hpa.enabled)",
                &misspelt,
            ),
        ),
    ];
    let repo = Repo::new(&[("Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")]);
    for (name, text) in templates {
        repo.write(format!("templates/{name}.yaml"), text);
    }
    let mut values = "kind: Deployment\n".to_string();
    for key in ["hpa", "vpa", "autoscaling"] {
        values += &format!("{key}: {{enabled: false}}\n");
    }
    repo.write("values.yaml", &values);
    let explore = || repo.run("--explore-charts --output text .").stdout;
    let alone = explore();
    assert!(alone.contains("updatePolicies") && alone.lines().count() == 1);
    for number in 0..40 {
        let name = format!("app{number}");
        let switch = format!(".Values.{name}.hpa.enabled");
        let hpa = behind(&switch, &HPA.replace("web", &name));
        repo.write(format!("templates/{name}-hpa.yaml"), hpa);
        repo.write(
            format!("templates/{name}.yaml"),
            DEPLOYMENT.replace("web", &name),
        );
        values += &format!("{name}: {{hpa: {{enabled: false}}}}\n");
    }
    repo.write("values.yaml", &values);
    assert_eq!(explore(), alone);
    let report = repo.report("--explore-charts .");
    assert_eq!(report["summary"]["not_checked"], 0);
    let help = report["findings"][0]["help"].as_str().unwrap();
    assert!(help.contains("`--set vpa.enabled=true` switches"), "{help}");
}

#[test]
fn a_configured_release_meets_the_plain_objects_of_its_namespace() {
    let repo = Repo::of_testdata("charts");
    repo.write(
        ".vpalint.yaml",
        "releases: [{chart: shop, values: [prod.yaml], name: prod, namespace: shop}]",
    );
    repo.write("prod.yaml", "autoscaling: {enabled: true}");
    repo.write(
        "plain/vpa.yaml",
        VPA.replace("name: web}", "name: prod-shop}"),
    );
    assert_eq!(repo.found("."), ["hpa-conflict@plain/vpa.yaml:9"]);
    let rows = repo.run("inventory -o json .").json();
    assert_eq!(
        rows["workloads"][0]["horizontal"][0]["file"],
        "shop/templates/hpa.yaml"
    );
}

#[test]
fn each_tool_declares_a_release_with_its_own_values() {
    let flux =
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a, namespace: b}\nspec:
  chart: {spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: flux-system}}}
  values: {autoscaling: {enabled: true, minReplicas: 9}}";
    let argo = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:
  source: {path: shop, helm: {valuesObject: {autoscaling: {enabled: true}},
    parameters: [{name: autoscaling.minReplicas, value: '9'}]}}";
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: a}\nspec:
  generators: [{list: {elements: [{name: small, min: '2'}, {name: large, min: '9'}]}}]
  template:
    metadata: {name: '{{name}}'}
    spec:
      source: {path: shop, helm: {parameters: [
        {name: autoscaling.enabled, value: 'true'}, {name: autoscaling.minReplicas, value: '{{min}}'}]}}";
    let kustomize = "helmGlobals: {chartHome: ..}
helmCharts: [{name: shop, releaseName: a, valuesInline: {autoscaling: {enabled: true, minReplicas: 9}}}]";
    for (name, declaration) in [
        ("a.yaml", flux),
        ("a.yaml", argo),
        ("a.yaml", set),
        ("kustomization.yaml", kustomize),
    ] {
        let repo = Repo::of_testdata("charts");
        repo.write(format!("cluster/{name}"), declaration);
        assert_eq!(
            repo.found("."),
            ["hpa-invalid@shop/values.yaml:13"],
            "{declaration}"
        );
    }
}

#[test]
fn a_template_that_fails_does_not_hide_the_others() {
    let repo = shop();
    edit(&repo, VALUES, "Initial", "Auto");
    edit(
        &repo,
        "shop/templates/hpa.yaml",
        ".minReplicas",
        ".absent.minReplicas",
    );
    assert_eq!(
        repo.found("."),
        [
            "chart-render-failed@shop/templates/hpa.yaml:9",
            "update-mode-auto@shop/values.yaml:17"
        ]
    );
}
