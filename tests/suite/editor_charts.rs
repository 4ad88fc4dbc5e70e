//! Tests completion, hover and definitions in a chart's values and templates.
//!
//! In the text of a document, `‸` marks the cursor.

use crate::lsp_client::Editor;
use crate::support::{NOTHING, Repo, application, helm_release, text};

const DEFAULTS: &str = "hpa:
  enabled: true
  # -- The ceiling that the database can bear
  max: 5
  behavior: {}
vpa:
  enabled: false
  mode: Initial # How pods get their size
  container: app
keda:
  enabled: false
  triggers: []
password: hunter2-default
host: db
";
const SCHEMA: &str = r#"{"properties": {
  "tier": {"description": "Who pays for it", "enum": ["free", "paid"]}
}}"#;
const HPA: &str = "{{- if .Values.hpa.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}-hpa
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: {{ .Values.hpa.min | default 1 }}
  maxReplicas: {{ .Values.hpa.max | int }}
  {{- with .Values.hpa.behavior }}
  behavior: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
";
const VPA: &str = "{{- if .Values.vpa.enabled }}
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy:
    updateMode: {{ .Values.vpa.mode | quote }}
  resourcePolicy:
    containerPolicies:
      - containerName: {{ .Values.vpa.container }}
{{- end }}
";
const SCALED_OBJECT: &str = "{{- if .Values.keda.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  triggers: {{- toYaml .Values.keda.triggers | nindent 4 }}
{{- end }}
";
const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: app
          env:
            - name: URL
              value: {{ .Values.host }}/{{ .Values.password }}
        - name: logs
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  password: {{ .Values.password }}
";
pub const VALUES: &str = "charts/web/values.yaml";
pub const PROD: &str = "charts/web/values-prod.yaml";
const HPA_TEMPLATE: &str = "charts/web/templates/hpa.yaml";

pub fn chart() -> Repo {
    Repo::new(&[
        (
            "charts/web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        (VALUES, DEFAULTS),
        ("charts/web/values.schema.json", SCHEMA),
        (PROD, "hpa:\n  max: 9\n"),
        (HPA_TEMPLATE, HPA),
        ("charts/web/templates/vpa.yaml", VPA),
        ("charts/web/templates/keda.yaml", SCALED_OBJECT),
        ("charts/web/templates/deployment.yaml", DEPLOYMENT),
    ])
}

pub fn flux_release(values: &str) -> String {
    let release = helm_release("Secret");
    let (start, _) = release.split_once("  valuesFrom").unwrap();
    format!("{start}  values:\n{values}")
}

#[track_caller]
pub fn assert_has(offered: &[String], wanted: &[&str]) {
    for text in wanted {
        assert!(offered.iter().any(|own| own == text), "{text}: {offered:?}");
    }
}

#[track_caller]
pub fn assert_says(hover: &str, wanted: &[&str]) {
    for text in wanted {
        assert!(hover.contains(text), "{text}: {hover}");
    }
}

#[test]
fn keys_come_from_the_defaults_the_schema_and_the_templates() {
    let mut editor = Editor::of(chart());
    for typed in ["", "mi"] {
        assert_eq!(
            editor.offered(PROD, &format!("hpa:\n  max: 9\n  {typed}‸\n")),
            ["enabled: ", "behavior:", "min: "]
        );
    }
    assert_eq!(editor.rules(PROD), "yaml-syntax");
    editor.change(PROD, "h");
    editor.shown(PROD);
    assert_eq!(
        editor.offered(PROD, "h‸"),
        ["hpa:", "vpa:", "keda:", "password: ", "host: ", "tier: "]
    );
    assert_eq!(editor.offered(PROD, "tier: ‸"), ["free", "paid"]);
    assert_eq!(editor.offered(PROD, "hpa: {enabled: ‸}"), ["true", "false"]);
    assert_eq!(editor.offered(PROD, "password: ‸"), NOTHING);
    let items = editor.ask_at("completion", PROD, "hpa:\n  ‸");
    assert_eq!(
        text(&items[1]["documentation"]["value"]).trim(),
        "The ceiling that the database can bear"
    );
    assert_eq!(
        editor.offered(VALUES, &DEFAULTS.replace("  behavior", "  mi‸\n  behavior")),
        ["min: "]
    );
}

#[test]
fn a_value_gets_the_offers_of_its_field_even_while_that_is_switched_off() {
    let mut editor = Editor::of(chart());
    assert_has(
        &editor.offered(PROD, "vpa:\n  mode: ‸"),
        &["\"Off\"", "Initial", "Recreate"],
    );
    assert_eq!(
        editor.offered(PROD, "vpa:\n  container: ‸"),
        ["app", "logs", "\"*\""]
    );
    assert_eq!(
        editor.offered(PROD, "hpa:\n  behavior:\n    scaleUp: {}\n    sc‸"),
        ["scaleDown:"]
    );
    assert_eq!(
        editor.offered(PROD, "hpa: {behavior: {scaleUp: {selectPolicy: ‸}}}"),
        ["Max", "Min", "Disabled"]
    );
    assert_has(
        &editor.offered(PROD, "keda:\n  triggers:\n    ‸"),
        &["- type: "],
    );
    assert_has(
        &editor.offered(PROD, "keda:\n  triggers:\n    - ‸"),
        &["type: "],
    );
    let trigger =
        "keda:\n  triggers:\n    - type: cron\n      metadata:\n        start: x\n        ‸";
    let offered = editor.offered(PROD, trigger);
    assert_has(&offered, &["timezone: ", "end: "]);
    assert!(!offered.contains(&"start: ".into()), "{offered:?}");
}

#[test]
fn inline_values_are_those_of_their_chart() {
    let in_application = |key: &str| {
        application("web", "{}").replace(
            "{repoURL: https://example.com/shop.git, path: charts/web, helm: {}}",
            &format!("\n    path: charts/web\n    helm:\n      {key}\n        hpa:\n          max: 7\n          mi‸"),
        )
    };
    let documents = [
        flux_release("    hpa:\n      max: 7\n      mi‸\n"),
        in_application("valuesObject:"),
        in_application("values: |"),
    ];
    for marked in documents {
        let mut editor = Editor::of(chart());
        assert_eq!(
            editor.offered("apps/web.yaml", &marked),
            ["enabled: ", "behavior:", "min: "],
            "{marked}"
        );
        let on_key = marked.replace("mi‸", "").replace("max", "m‸ax");
        assert_eq!(
            editor.places("definition", "apps/web.yaml", &on_key),
            [format!("{VALUES}:4:3")]
        );
        assert_says(
            &editor.hovered("apps/web.yaml", &on_key),
            &["`spec.maxReplicas: 7` of HPA `web-hpa`"],
        );
    }
    let mut editor = Editor::of(chart());
    assert_has(
        &editor.offered("apps/web.yaml", &flux_release("    ‸\n")),
        &["hpa:", "tier: "],
    );
    let outside = flux_release("    hpa: {}\n  ‸\n");
    assert_eq!(editor.offered("apps/web.yaml", &outside), NOTHING);
    let unseen = flux_release("    ‸\n").replace("charts/web", "charts/other");
    assert_eq!(editor.offered("apps/web.yaml", &unseen), NOTHING);
}

#[test]
fn a_patch_of_a_release_sets_its_values() {
    let repo = chart();
    repo.write("base/release.yaml", flux_release("    hpa: {max: 7}\n"));
    repo.write("base/kustomization.yaml", "resources: [release.yaml]");
    let mut editor = Editor::of(repo);
    let start = "resources: [../base]\npatches:\n  - target: {kind: HelmRelease}\n    patch: |\n";
    let operation = "      - op: add\n        path: /spec/values/tier\n        value: ‸\n";
    assert_eq!(
        editor.offered("prod/kustomization.yaml", &format!("{start}{operation}")),
        ["free", "paid"]
    );
}

#[test]
fn a_subchart_is_set_under_its_alias() {
    let repo = chart();
    repo.write(
        "shop/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n  - {name: web, alias: front, version: 1.0.0, repository: file://../charts/web}\n",
    );
    let mut editor = Editor::of(repo);
    let values = "shop/values.yaml";
    assert_has(&editor.offered(values, "‸"), &["front: "]);
    assert_has(
        &editor.offered(values, "front:\n  vpa:\n    mode: ‸"),
        &["Recreate"],
    );
    editor.open(values, "front: {hpa: {max: 3}}");
    let on_value = editor.marked(HPA_TEMPLATE, ".hpa.ma");
    assert_has(
        &editor.places("definition", HPA_TEMPLATE, &on_value),
        &["shop/values.yaml:1:15", "charts/web/values.yaml:4:3"],
    );
}

#[test]
fn hover_shows_what_a_value_renders_to_in_each_release() {
    let mut editor = Editor::of(chart());
    let in_each = [
        "The ceiling that the database can bear",
        "It sets `spec.maxReplicas` of the HPA.",
        "The most replicas",
        "`spec.maxReplicas: 5` of HPA `release-name-hpa`",
        "`spec.maxReplicas: 9` of HPA `release-name-hpa` (set in `charts/web/values-prod.yaml`), in `charts/web (values-prod.yaml)`",
    ];
    let on_default = editor.marked(VALUES, "  ma");
    assert_says(&editor.hovered(VALUES, &on_default), &in_each);
    let on_expression = editor.marked(HPA_TEMPLATE, ".hpa.ma");
    assert_says(&editor.hovered(HPA_TEMPLATE, &on_expression), &in_each);
    let on_name = editor.marked(HPA_TEMPLATE, "{{ .Rel");
    assert_says(
        &editor.hovered(HPA_TEMPLATE, &on_name),
        &["`metadata.name: release-name-hpa`"],
    );
    let hover = editor.hovered(PROD, "hpa: {max: ‸8}");
    assert_says(&hover, &["The default is `5`.", "`spec.maxReplicas: 8`"]);
    assert!(!hover.contains("maxReplicas: 5"), "{hover}");
    assert_says(
        &editor.hovered(PROD, "vpa: {mo‸de: Initial}"),
        &["How pods get their size", "only recommend"],
    );
    assert_says(
        &editor.hovered(PROD, "ti‸er: free"),
        &["Who pays for it", "`\"paid\"`"],
    );
    assert_eq!(editor.hovered(PROD, "oth‸er: 1"), "");
}

#[test]
fn hover_shows_no_value_of_a_secret() {
    let mut editor = Editor::of(chart());
    let template = "charts/web/templates/deployment.yaml";
    for (name, before) in [
        (VALUES, "\npass"),
        (VALUES, "\nho"),
        (template, "password: {{ .Values.pass"),
        (template, "  val"),
    ] {
        let marked = editor.marked(name, before);
        let hover = editor.hovered(name, &marked);
        assert_says(&hover, &["Renders to"]);
        assert!(!hover.contains("hunter2"), "{hover}");
    }

    let repo = chart();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: values, namespace: shop}\nstringData:\n  values.yaml: |\n    hpa: {max: 731}\n";
    repo.write("apps/secret.yaml", secret);
    repo.write("apps/web.yaml", helm_release("Secret"));
    let mut editor = Editor::of(repo);
    let marked = editor.marked(VALUES, "  ma");
    let hover = editor.hovered(VALUES, &marked);
    assert_says(&hover, &["`spec.maxReplicas: <secret>`"]);
    assert!(!hover.contains("731"), "{hover}");
}

#[test]
fn an_expression_is_completed_through_blocks_and_variables() {
    let mut editor = Editor::of(chart());
    let mut offered = |rest: &str| editor.offered(HPA_TEMPLATE, &format!("{HPA}{rest}"));
    for typed in [
        "{{ .Values.hpa.‸",
        "a: {{ $.Values.hpa.m‸ }}",
        "{{ with .Values.hpa }}{{ if .enabled }}{{ .‸ }}",
        "{{- $scaling := .Values.hpa | default dict -}}\n{{ $scaling.‸",
        "{{ (.Values.hpa).‸ }}",
        "{{ (default (dict) $.Values.hpa).m‸ }}",
        "{{ (index .Values \"hpa\").‸ }}",
        "{{ index .Values.hpa \"‸\" }}",
        "{{ get .Values.hpa \"m‸ }}",
        "{{ dig \"hpa\" \"‸\" 1 .Values }}",
        "{{ include \"a\" .Values.hpa }}{{ define \"a\" }}{{ .‸ }}{{ end }}",
        "{{ include \"a\" (dict \"own\" .Values.hpa \"all\" $) }}{{ define \"a\" }}{{ $.own.‸ }}",
        "{{ with $own := .Values.hpa }}{{ with .behavior }}{{ end }}{{ $own.‸",
    ] {
        assert_eq!(offered(typed), ["enabled", "max", "behavior"], "{typed}");
    }
    assert_has(&offered("{{ .Values.‸ }}"), &["hpa", "tier"]);
    for typed in [
        "{{ .Release.‸ }}",
        "{{ with .Values.hpa }}{{ else }}{{ .‸ }}",
        "{{ with .Values.hpa }}{{ end }}{{ .‸ }}",
        "{{ with .Values.hpa }}{{ (lookup).‸ }}",
        "{{ with .Values.hpa }}{{ define \"a\" }}{{ .‸ }}",
        "{{ printf \".Values.hpa.‸\" }}",
        "{{/* .Values.hpa.‸ */}}",
        "# .Values.‸",
    ] {
        assert_eq!(offered(typed), NOTHING, "{typed}");
    }
    assert_eq!(editor.offered("other.yaml", "a: {{ .Values.‸ }}"), NOTHING);
}

#[test]
fn values_and_expressions_lead_to_each_other() {
    let mut editor = Editor::of(chart());
    let on_expression = editor.marked(HPA_TEMPLATE, ".hpa.ma");
    assert_eq!(
        editor.places("definition", HPA_TEMPLATE, &on_expression),
        [format!("{VALUES}:4:3"), format!("{PROD}:2:3")]
    );
    let on_default = editor.marked(VALUES, "  ma");
    assert_eq!(
        editor.places("definition", VALUES, &on_default),
        [format!("{HPA_TEMPLATE}:9:16")]
    );
}

#[test]
fn a_value_that_is_only_tested_or_joined_shows_its_effect() {
    let repo = chart();
    let workload = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  {{- if not .Values.hpa.enabled }}
  replicas: 1
  {{- end }}
  template:
    spec:
      containers:
        - name: app
          image: {{ printf \"%s/web:%s\" .Values.host .Values.tag }}
";
    repo.write("charts/web/templates/deployment.yaml", workload);
    let mut editor = Editor::of(repo);
    assert_says(
        &editor.hovered(PROD, "hpa: {ena‸bled: true}"),
        &[
            "all of HPA `release-name-hpa`",
            "no `spec.replicas` of Deployment `web`",
        ],
    );
    assert_says(
        &editor.hovered(PROD, "hpa: {ena‸bled: false}"),
        &[
            "no HPA `release-name-hpa`",
            "`spec.replicas: 1` of Deployment `web`",
        ],
    );
    let hover = editor.hovered(PROD, "t‸ag: v2");
    assert_says(
        &hover,
        &["`spec.template.spec.containers[0].image: db/web:v2`"],
    );
    assert!(
        !hover.contains("HPA") && !hover.contains("probe"),
        "{hover}"
    );
    let on_switch = editor.marked(VALUES, "keda:\n  ena");
    assert_eq!(
        editor.places("definition", VALUES, &on_switch),
        ["charts/web/templates/keda.yaml:1:21"]
    );
}

#[test]
fn a_block_that_a_workload_takes_has_the_keys_of_kubernetes() {
    let repo = chart();
    let workload = DEPLOYMENT.replace(
        "      containers:",
        "      securityContext: {{- toYaml .Values.security | nindent 8 }}\n      containers:",
    );
    repo.write("charts/web/templates/deployment.yaml", workload);
    let mut editor = Editor::of(repo);
    assert_has(
        &editor.offered(PROD, "security:\n  run‸"),
        &["runAsUser: ", "fsGroup: "],
    );
}

#[test]
fn a_chart_that_may_read_any_value_still_names_its_keys() {
    let repo = chart();
    repo.write(
        "charts/web/templates/extra.yaml",
        "{{ tpl (.Values.extra | default \"\") $ }}{{ toYaml $ | sha256sum | trunc 0 }}",
    );
    let defaults = "## @param hpa.min The floor\n## @param hpa.max The roof\n##\nhpa:\n  enabled: true\n  max: 5\n";
    repo.write(VALUES, defaults);
    let mut editor = Editor::of(repo);
    assert_has(&editor.offered(PROD, "hpa:\n  ‸"), &["min: ", "behavior: "]);
    let hover = editor.hovered(PROD, "hpa: {m‸ax: 3}");
    assert!(
        hover.contains("The roof") && !hover.contains("floor"),
        "{hover}"
    );
}

#[test]
fn a_loop_over_a_map_has_the_keys_of_its_first_entry() {
    let repo = chart();
    repo.write(
        VALUES,
        format!("{DEFAULTS}workers:\n  mail: {{queue: a, max: 2}}\n"),
    );
    let typed = "{{ range $name, $worker := .Values.workers }}{{ $worker.‸ }}{{ end }}";
    assert_eq!(
        Editor::of(repo).offered(HPA_TEMPLATE, typed),
        ["queue", "max"]
    );
}

#[test]
fn a_dot_starts_completion_only_in_an_action() {
    let mut editor = Editor::of(chart());
    let mut after_dot = |name: &str, line: &str| {
        editor.open(name, line);
        let params = serde_json::json!({
            "textDocument": {"uri": editor.uri(name)},
            "position": {"line": 0, "character": line.len()},
            "context": {"triggerKind": 2, "triggerCharacter": "."},
        });
        editor.ask("textDocument/completion", params)
    };
    assert_eq!(
        after_dot(HPA_TEMPLATE, "{{ .Values.hpa.")[0]["label"],
        "enabled"
    );
    assert!(after_dot(PROD, "tier: a.").is_null());
}

#[test]
fn a_syntax_error_elsewhere_takes_no_help_away() {
    let mut editor = Editor::of(chart());
    for broken in [
        "host db",
        "host: [db",
        "host: db\n   more: 1",
        "host: \"db",
        "a: *b\nc\nd: 1",
    ] {
        let in_release = broken.replace('\n', "\n    ");
        for (name, marked) in [
            (PROD, format!("{broken}\nhpa:\n  max: 7\n  mi‸\n")),
            (
                PROD,
                format!("hpa:\n  mi‸\n  max: 7\n{broken}\ntier: free\n"),
            ),
            (
                "apps/web.yaml",
                flux_release(&format!(
                    "    {in_release}\n    hpa:\n      max: 7\n      mi‸\n"
                )),
            ),
        ] {
            let offered = editor.offered(name, &marked);
            assert_eq!(offered, ["enabled: ", "behavior:", "min: "], "{marked}");
            let on_key = marked.replace("mi‸", "").replace("max", "m‸ax");
            assert_says(&editor.hovered(name, &on_key), &["`spec.maxReplicas: 7`"]);
            assert!(editor.rules(name).contains("yaml-syntax"), "{marked}");
            editor.change(name, "");
        }
        editor = Editor::of(chart());
    }
    assert_has(
        &editor.offered(PROD, "hp‸\n  max: 7\ntier: free\n"),
        &["hpa:"],
    );
}

#[test]
fn every_request_in_a_chart_is_answered_at_every_keystroke() {
    let values = "keda:\n  triggers:\n  - {é: [1]}\n";
    let template = "{{ range $é := .Values.a }}{{ (index $é \"é\").b }}";
    for (name, typed) in [(PROD, values), (HPA_TEMPLATE, template)] {
        let mut editor = Editor::of(chart());
        for (end, _) in typed.char_indices() {
            let marked = format!("{}‸", &typed[..end]);
            for request in ["completion", "hover", "definition"] {
                let answer = editor.ask_at(request, name, &marked);
                assert!(!answer.is_number(), "{request} failed at {marked}");
            }
        }
        assert_eq!(editor.complaints, NOTHING);
    }
}

#[test]
fn an_autoscaler_is_known_though_its_api_version_is_out_of_sight() {
    let repo = chart();
    let library =
        "dependencies: [{name: common, version: 1.0.0, repository: 'oci://charts.example'}]\n";
    let manifest = "charts/web/Chart.yaml";
    repo.write(manifest, repo.read(manifest) + library);
    let template = VPA.replace("autoscaling.k8s.io/v1", "{{ include \"common.vpa\" . }}");
    repo.write("charts/web/templates/vpa.yaml", template);
    let mut editor = Editor::of(repo);
    for switch in ["true", "false"] {
        let values = format!("vpa:\n  enabled: {switch}\n  mode: ‸");
        assert_has(&editor.offered(PROD, &values), &["Initial", "Recreate"]);
    }
}

#[test]
fn the_example_of_the_value_above_is_no_part_of_a_comment() {
    let defaults = "limits: {}\n# cpu: 200m\n# Note: the floor.\n# unit: cores\nfl‸oor: 1\n";
    let hover = Editor::of(chart()).hovered(VALUES, defaults);
    assert_says(&hover, &["Note: the floor.", "unit: cores"]);
    assert!(!hover.contains("200m"), "{hover}");
}

#[test]
fn a_printed_value_is_shown_for_each_of_many_releases() {
    let repo = chart();
    for most in 11..17 {
        let name = format!("charts/web/values-{most}.yaml");
        repo.write(name, format!("hpa: {{max: {most}}}\n"));
    }
    let on_key = DEFAULTS.replace("max", "m‸ax");
    let hover = Editor::of(repo).hovered(VALUES, &on_key);
    for most in 11..17 {
        assert_says(&hover, &[&format!("`spec.maxReplicas: {most}`")]);
    }
}

#[test]
fn a_value_is_followed_through_a_merge_and_a_second_helper() {
    let repo = chart();
    let call = "{{ include \"outer\" (merge (dict \"scaling\" .Values.hpa) $) }}";
    repo.write("charts/web/templates/call.yaml", call);
    let helpers = "{{ define \"inner\" }}{{ .m‸ax }}{{ end }}\n{{ define \"outer\" }}# {{ include \"inner\" .scaling }}{{ end }}";
    let name = "charts/web/templates/_helpers.tpl";
    repo.write(name, helpers.replace('‸', ""));
    let definitions = Editor::of(repo).places("definition", name, helpers);
    assert_has(&definitions, &[&format!("{VALUES}:4:3")]);
}

#[test]
fn hover_says_that_a_setting_reaches_no_field() {
    let hover = Editor::of(chart()).hovered(PROD, "hpa: {enabled: false, m‸ax: 9}");
    assert_says(&hover, &["no field that vpalint can trace"]);
}

#[test]
fn hover_on_a_block_shows_what_each_layer_puts_into_it() {
    let mut editor = Editor::of(chart());
    let hover = editor.hovered(PROD, "h‸pa: {min: 2}\nhost: other");
    assert_says(&hover, &["`spec.minReplicas: 2`", "`spec.maxReplicas: 5`"]);
    assert!(!hover.contains("Deployment"), "{hover}");
}

#[test]
fn hover_in_a_loop_shows_every_item() {
    let repo = chart();
    repo.write(
        PROD,
        "workers: [{name: a, most: 11}, {name: b, most: 12}]\n",
    );
    let template = "{{- range .Values.workers }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .name }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: {{ .mo‸st }}
{{- end }}
";
    assert_says(
        &Editor::of(repo).hovered(HPA_TEMPLATE, template),
        &["`spec.maxReplicas: 11`", "`spec.maxReplicas: 12`"],
    );
}
