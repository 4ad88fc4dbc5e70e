//! Tests that a chart's values get help wherever a tool takes them from, and wherever the chart is.
//!
//! In the text of a document, `‸` marks the cursor.

use crate::editor_charts::{PROD, VALUES, assert_has, assert_says, chart, flux_release};
use crate::lsp_client::Editor;
use crate::support::{NOTHING, Repo};

const HELMFILE: &str = "releases:\n  - name: web\n    chart: ./charts/web\n";
const APPLICATION: &str =
    "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n";

/// Writes values with a half-typed key, at this indentation.
fn typed(indentation: usize) -> String {
    let lines = ["hpa:", "  max: 7", "  mi‸"];
    lines
        .map(|line| format!("{}{line}\n", " ".repeat(indentation)))
        .concat()
}

#[track_caller]
fn assert_helps(repo: Repo, name: &str, marked: &str) {
    repo.write(name, marked.replace("mi‸", ""));
    let mut editor = Editor::of(repo);
    let offered = editor.offered(name, marked);
    assert_eq!(offered, ["enabled: ", "behavior:", "min: "], "{marked}");
    let on_key = marked.replace("mi‸", "").replace("max", "m‸ax");
    assert_says(&editor.hovered(name, &on_key), &["`spec.maxReplicas: 7`"]);
    let definitions = editor.places("definition", name, &on_key);
    assert_eq!(definitions, [format!("{VALUES}:4:3")], "{marked}");
}

#[test]
fn helmfile_gives_values_inline_and_from_files_and_templates() {
    for name in ["helmfile.yaml", "helmfile.yaml.gotmpl"] {
        let inline = format!("{HELMFILE}    values:\n      - tier: free\n{}", typed(8));
        assert_helps(chart(), name, &inline);
    }
    let with_file = |name: &str| {
        let repo = chart();
        repo.write("helmfile.yaml", format!("{HELMFILE}    values: [{name}]\n"));
        repo.write(name, "");
        repo
    };
    assert_helps(with_file("web.yaml"), "web.yaml", &typed(0));
    let name = "web.yaml.gotmpl";
    let condition = "{{ if true }}\nhost: {{ .Release.Name }}\n{{ end }}\n";
    assert_helps(with_file(name), name, &format!("{condition}{}", typed(0)));
    for start in ["‸", "h‸"] {
        assert_has(&Editor::of(with_file(name)).offered(name, start), &["hpa:"]);
    }
}

#[test]
fn the_values_of_an_environment_are_not_those_of_the_chart() {
    let repo = chart();
    let environments = "environments:\n  default: {values: [live.yaml]}\n---\n";
    let helmfile = format!("{environments}{HELMFILE}    values: [web.yaml.gotmpl]\n");
    repo.write("helmfile.yaml", helmfile);
    repo.write("web.yaml.gotmpl", "hpa: {max: {{ .Values.most }}}\n");
    repo.write("live.yaml", "most: 3\n");
    assert_eq!(Editor::of(repo).offered("live.yaml", "most: 3\n‸"), NOTHING);
}

#[test]
fn argo_gives_values_from_files_sources_and_application_sets() {
    let repo = chart();
    let source = "  source:\n    path: charts/web\n    helm: {valueFiles: [/live/web.yaml]}\n";
    repo.write("app.yaml", format!("{APPLICATION}{source}"));
    assert_helps(repo, "live/web.yaml", &typed(0));

    let repo = chart();
    repo.write(
        "other/Chart.yaml",
        "apiVersion: v2\nname: other\nversion: 1.0.0\n",
    );
    repo.write("other/values.yaml", "hpa: {foreign: 1}\n");
    let sources = "  sources:\n    - path: other\n    - path: charts/web\n      helm:\n        valuesObject:\n";
    assert_helps(
        repo,
        "app.yaml",
        &format!("{APPLICATION}{sources}{}", typed(10)),
    );

    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web}
spec:
  generators: [{list: {elements: [{stage: dev}, {stage: live}]}}]
  template:
    metadata: {name: 'web-{{stage}}'}
    spec:
      source:
        path: charts/web
        helm:
          valuesObject:
";
    assert_helps(chart(), "set.yaml", &format!("{set}{}", typed(12)));
}

#[test]
fn kustomize_and_a_config_map_give_values_too() {
    let charts =
        "helmGlobals: {chartHome: charts}\nhelmCharts:\n  - name: web\n    valuesInline:\n";
    assert_helps(
        chart(),
        "kustomization.yaml",
        &format!("{charts}{}", typed(6)),
    );

    let repo = chart();
    repo.write("apps/web.yaml", crate::support::helm_release("ConfigMap"));
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values, namespace: shop}\ndata:\n  values.yaml: |\n";
    assert_helps(repo, "apps/values.yaml", &format!("{map}{}", typed(4)));
}

#[test]
fn a_parameter_names_a_value_by_its_path() {
    let application =
        format!("{APPLICATION}  source:\n    path: charts/web\n    helm:\n      parameters:\n");
    for (name, start) in [
        ("app.yaml", application),
        ("helmfile.yaml", format!("{HELMFILE}    set:\n")),
    ] {
        let mut editor = Editor::of(chart());
        let item = |path: &str, value: &str| {
            format!("{start}        - name: {path}\n          value: {value}\n")
        };
        assert_eq!(
            editor.offered(name, &item("'hpa.m‸'", "'7'")),
            ["enabled", "max", "behavior", "min"]
        );
        assert_has(&editor.offered(name, &item("vpa.mode", "‸")), &["Initial"]);
        let on_path = item("hpa.m‸ax", "'7'");
        assert_says(&editor.hovered(name, &on_path), &["`spec.maxReplicas: 7`"]);
        assert_eq!(
            editor.places("definition", name, &on_path),
            [format!("{VALUES}:4:3")]
        );
    }
}

#[test]
fn a_subchart_shares_the_global_values() {
    let repo = chart();
    repo.write(
        "charts/web/charts/db/Chart.yaml",
        "apiVersion: v2\nname: db\nversion: 1.0.0\n",
    );
    repo.write(
        "charts/web/charts/db/values.yaml",
        "global:\n  # Where it runs\n  region: eu\n",
    );
    let template = "charts/web/charts/db/templates/map.yaml";
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata:\n  region: {{ .Values.global.reg‸ion }}\n";
    repo.write(PROD, "global: {region: us}\n");
    assert_says(
        &Editor::of(repo).hovered(template, map),
        &["Where it runs", "`data.region: eu`", "`data.region: us`"],
    );
}

#[test]
fn a_schema_is_followed_into_the_files_of_its_library() {
    let repo = chart();
    let library = "charts/web/charts/common";
    let address = "https://charts.example/common/values.schema.json";
    repo.write(
        format!("{library}/Chart.yaml"),
        "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n",
    );
    repo.write(
        "charts/web/values.schema.json",
        format!(r#"{{"$ref": "{address}"}}"#),
    );
    repo.write(
        format!("{library}/values.schema.json"),
        format!(
            r#"{{"$id": "{address}", "properties": {{
  "disks": {{"additionalProperties": {{"$ref": "schemas/disk.json#/disk"}}}},
  "stolen": {{"$ref": "../../../../outside.json"}}}}}}"#
        ),
    );
    repo.write(
        format!("{library}/schemas/disk.json"),
        r#"{"disk": {"oneOf": [
  {"additionalProperties": false, "properties": {"type": {"const": "nfs"}, "server": {}}},
  {"properties": {"type": {"const": "claim"}}, "patternProperties": {"^x-": {"enum": ["own"]}}}]}}"#,
    );
    repo.write("outside.json", r#"{"enum": ["private"]}"#);
    let mut editor = Editor::of(repo);
    assert_has(
        &editor.offered(PROD, "disks:\n  data:\n    ‸"),
        &["type: ", "server: "],
    );
    assert_eq!(
        editor.offered(PROD, "disks: {data: {type: ‸}}"),
        ["nfs", "claim"]
    );
    assert_eq!(editor.offered(PROD, "disks: {data: {x-a: ‸}}"), ["own"]);
    assert_eq!(editor.offered(PROD, "stolen: ‸"), NOTHING);
}

#[test]
fn a_post_renderer_patches_what_the_chart_renders() {
    let patch = "  postRenderers:
    - kustomize:
        patches:
          - target: {kind: VerticalPodAutoscaler}
            patch: |
              - op: add
                path: /spec/resourcePolicy/containerPolicies/0/containerName
                value: ‸
";
    let release = flux_release("    vpa: {enabled: true}\n") + patch;
    assert_eq!(
        Editor::of(chart()).offered("apps/web.yaml", &release),
        ["app", "logs", "\"*\""]
    );
}

#[test]
fn an_app_of_apps_hands_its_values_on_to_the_chart() {
    let repo = chart();
    let source = "  source:\n    path: charts/web\n    helm:\n      values: |\n        {{- toYaml $.Values.shared | nindent 8 }}\n        {{- toYaml .helmValues | nindent 8 }}\n";
    repo.write(
        "charts/apps/Chart.yaml",
        "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
    );
    repo.write(
        "charts/apps/templates/apps.yaml",
        format!("{{{{- range .Values.apps }}}}\n{APPLICATION}{source}{{{{- end }}}}\n"),
    );
    let values = format!(
        "shared: {{tier: free}}\napps:\n  - helmValues:\n{}",
        typed(6)
    );
    assert_helps(repo, "charts/apps/values.yaml", &values);
}
