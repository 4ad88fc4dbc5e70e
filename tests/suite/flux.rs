//! Checks what Flux renders.

use serde_json::{Value, json};

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, findings, text, write_chart};

/// Writes a chart that prints its release's name and all its values into a ConfigMap.
pub fn write_echo_chart(repo: &Repo, directory: &str) {
    let template = "apiVersion: v1
kind: ConfigMap
metadata: {name: echo}
release: {{ .Release.Name }}
values: {{ toJson .Values }}
";
    let metadata = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
    repo.write(format!("{directory}/Chart.yaml"), metadata);
    repo.write(format!("{directory}/templates/echo.yaml"), template);
}

/// Gives the objects with this name, from all units whose title has `tool` in it.
pub fn rendered(repo: &Repo, arguments: &str, tool: &str, name: &str) -> Vec<Value> {
    let all = repo.run(&format!("render {arguments}")).json();
    let mut objects = Vec::new();
    for (title, unit) in all.as_object().unwrap() {
        for object in unit.as_array().unwrap() {
            if title.contains(tool) && object["metadata"]["name"] == name {
                objects.push(object.clone());
            }
        }
    }
    objects
}

const LOCAL_CHART: &str =
    "chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}";

fn helm_release(fields: &[&str]) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: shop}}
spec:
  {}
",
        fields.join("\n  ")
    )
}

fn source(kind: &str, namespace: &str, spec: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: {kind}
metadata: {{name: charts, namespace: {namespace}}}
spec: {spec}
"
    )
}

fn kustomization(name: &str, path: &str, field: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  path: {path}
  {field}
"
    )
}

fn config_map(namespace: &str, data: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings, namespace: {namespace}}}\n\
         data: {data}\n"
    )
}

/// Renders the echo chart with these fields in its HelmRelease, beside a ConfigMap with `data`.
fn echoed(fields: &[&str], data: &str) -> Value {
    let repo = Repo::new(&[
        (
            "flux/web.yaml",
            &helm_release(&[&[LOCAL_CHART], fields].concat()),
        ),
        ("flux/settings.yaml", &config_map("shop", data)),
    ]);
    write_echo_chart(&repo, "charts/web");
    rendered(&repo, ".", "HelmRelease", "echo").remove(0)
}

#[test]
fn a_target_path_wins_only_where_it_writes_into_the_inline_values() {
    let values = |references: &str| {
        let inline = "values: {top: 1, hpa: {min: 1, max: 1}, list: [{a: 1}]}";
        let data = "{number: '7', whole: 'hpa: {other: 2}'}";
        let references = references.replace("SET", "kind: ConfigMap, name: settings, valuesKey");
        echoed(&[inline, &format!("valuesFrom: [{references}]")], data)["values"].take()
    };
    assert_eq!(values("{SET: number, targetPath: top}")["top"], 1);
    assert_eq!(values("{SET: number, targetPath: new}")["new"], 7);
    assert_eq!(
        values("{SET: number, targetPath: hpa.min}, {SET: number, targetPath: hpa.max}")["hpa"],
        json!({"min": 7, "max": 1})
    );
    assert_eq!(
        values("{SET: whole}, {SET: number, targetPath: hpa.min}")["hpa"],
        json!({"min": 1, "max": 1, "other": 2})
    );
    assert_eq!(
        values("{SET: number, targetPath: top}, {SET: number, targetPath: 'list[0].a'}")["list"],
        json!([{"a": 7}])
    );
}

#[test]
fn quotes_and_literal_keep_a_single_value_a_string() {
    let references = "valuesFrom:
    - {kind: ConfigMap, name: settings, valuesKey: plain, targetPath: typed}
    - {kind: ConfigMap, name: settings, valuesKey: quoted, targetPath: quoted}
    - {kind: ConfigMap, name: settings, valuesKey: list, targetPath: literal, literal: true}
    - {kind: ConfigMap, name: settings, valuesKey: absent, optional: true}";
    let data = r#"{plain: 'true', quoted: '"true"', list: '{a,b}'}"#;
    assert_eq!(
        echoed(&[references], data)["values"],
        json!({"typed": true, "quoted": "true", "literal": "{a,b}"})
    );
}

#[test]
fn a_long_release_name_ends_in_a_hash() {
    let name = |length| echoed(&[&format!("releaseName: {}", "a".repeat(length))], "{}");
    assert_eq!(name(53)["release"], "a".repeat(53));
    assert_eq!(
        name(54)["release"],
        format!("{}-a3f01b693925", "a".repeat(40))
    );
}

#[test]
fn post_renderers_see_no_default_namespace_and_run_before_common_metadata() {
    let renderers = r#"postRenderers:
    - kustomize:
        patches:
          - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: echo, labels: {a: p, b: p}}}'
          - target: {namespace: shop}
            patch: '[{op: add, path: /metadata/labels/c, value: p}]'"#;
    assert_eq!(
        echoed(&[renderers, "commonMetadata: {labels: {b: common}}"], "{}")["metadata"],
        json!({"name": "echo", "namespace": "shop", "labels": {"a": "p", "b": "common"}})
    );
}

#[test]
fn a_source_is_taken_from_the_namespace_that_the_reference_names() {
    let artifact = |namespace, name| {
        let spec = format!("{{url: 'oci://registry.example/{name}', ref: {{tag: 1.0.0}}}}");
        source("OCIRepository", namespace, &spec)
    };
    let reference = "chartRef: {kind: OCIRepository, name: charts, namespace: flux-system}";
    let repo = Repo::new(&[
        (
            "repo/apps/web.yaml",
            &helm_release(&[reference, "values: {hpa: {min: 9, max: 3}}"]),
        ),
        ("repo/apps/decoy.yaml", &artifact("shop", "other")),
        ("repo/sources/charts.yaml", &artifact("flux-system", "web")),
    ]);
    write_chart(&repo, "supplied/web", 1);
    assert_eq!(
        repo.found("--chart-dir supplied repo"),
        ["hpa-invalid@repo/apps/web.yaml:6"]
    );
    repo.write("repo/sources/charts.yaml", artifact("flux-system", "other"));
    assert_eq!(repo.found("--chart-dir supplied repo"), NOTHING);
}

#[test]
fn values_files_are_found_in_a_remote_chart() {
    let values = |kind: &str, chart: &str, file: &str| {
        let chart = format!(
            "chart: {{spec: {{chart: {chart}, sourceRef: {{kind: {kind}, name: charts}}, \
             valuesFiles: [{file}]}}}}"
        );
        let repo = Repo::new(&[
            ("repo/web.yaml", &helm_release(&[&chart])),
            (
                "repo/source.yaml",
                &source(kind, "shop", "{url: 'https://example.com/charts'}"),
            ),
            ("supplied/web/values.yaml", "default: 1"),
            ("supplied/web/prod.yaml", "prod: 1"),
        ]);
        write_echo_chart(&repo, "supplied/web");
        rendered(&repo, "--chart-dir supplied repo", "HelmRelease", "echo")[0]["values"].take()
    };
    assert_eq!(
        values("HelmRepository", "web", "prod.yaml"),
        json!({"prod": 1})
    );
    assert_eq!(
        values("GitRepository", "./helm/web", "helm/web/prod.yaml"),
        json!({"prod": 1})
    );
    assert_eq!(
        values("GitRepository", "./helm/web", "values.yaml"),
        json!({"default": 1})
    );
}

#[test]
fn variables_expand_as_in_flux() {
    let cases = [
        ("${N}", json!(3)),
        ("${QUOTED}", json!("3")),
        ("${APP}-${TIER:=web}", json!("Shop-web")),
        ("${CLAIM:-${APP}}-data", json!("Shop-data")),
        ("${EMPTY:=a}${APP:+b}", json!("aShop")),
        ("x${UNDEFINED}", json!("x")),
        ("${APP,,}${APP^^}${APP,}${#APP}", json!("shopSHOPshop4")),
        (
            "${HOST#*.} ${HOST##*.} ${HOST%.*} ${HOST%%.*}",
            json!("b.c c a.b a"),
        ),
        (
            "${HOST/./-} ${HOST//./} ${HOST/#a/x} ${HOST/%c/x}",
            json!("a-b.c abc x.b.c a.b.x"),
        ),
        ("${HOST:2} ${HOST:0:3} ${HOST: x}", json!("b.c a.b a.b.c")),
        ("a$$b", json!("a$b")),
        ("count: ${N}", json!("count: 3")),
        ("${schema.name}", json!("${schema.name}")),
        ("$${APP}", json!("${APP}")),
    ];
    let variables =
        r#"postBuild: {substitute: {'N': '3', QUOTED: '"3"', APP: Shop, HOST: a.b.c, EMPTY: ''}}"#;
    let written: Vec<_> = cases.iter().map(|(written, _)| written).collect();
    let data = json!({"${APP}": written}).to_string();
    let repo = Repo::new(&[
        ("flux.yaml", &kustomization("app", "./app", variables)),
        ("app/settings.yaml", &config_map("shop", &data)),
    ]);
    let objects = rendered(&repo, ".", "Flux", "settings");
    for (index, (written, expected)) in cases.iter().enumerate() {
        assert_eq!(&objects[0]["data"]["Shop"][index], expected, "{written}");
    }
}

const FROM_SETTINGS: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";

fn hpa_from_variable() -> String {
    format!("{HPA}  minReplicas: ${{MIN:=1}}\n")
}

#[test]
fn each_cluster_substitutes_from_its_own_config_map() {
    let apps = kustomization("apps", "./apps", FROM_SETTINGS);
    let repo = Repo::new(&[
        ("clusters/prod/apps.yaml", &apps),
        (
            "clusters/prod/vars.yaml",
            &kustomization("vars", "./vars/prod", ""),
        ),
        ("clusters/test/apps.yaml", &apps),
        (
            "clusters/test/settings.yaml",
            &config_map("flux-system", "{MIN: '2'}"),
        ),
        (
            "vars/prod/settings.yaml",
            &config_map("flux-system", "{MIN: '20'}"),
        ),
        ("apps/hpa.yaml", &hpa_from_variable()),
    ]);
    assert_eq!(repo.found("."), ["hpa-invalid@vars/prod/settings.yaml:4"]);
    assert_eq!(repo.found("vars/prod/settings.yaml"), repo.found("."));
    // A ConfigMap that no Kustomization of the cluster deploys says nothing about it.
    repo.write("clusters/prod/vars.yaml", "");
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_variable_that_a_secret_or_an_unseen_source_may_set_is_unknown() {
    let sources = FROM_SETTINGS.replace("}]", "}, {kind: Secret, name: settings}]");
    let repo = Repo::new(&[
        (
            "cluster/apps.yaml",
            &kustomization("apps", "./apps", &sources),
        ),
        (
            "cluster/settings.yaml",
            &config_map("flux-system", "{MIN: '20'}"),
        ),
        ("apps/hpa.yaml", &hpa_from_variable()),
    ]);
    assert_eq!(repo.found("."), NOTHING);
    let secret = |data| {
        let written = config_map("flux-system", data);
        written
            .replace("ConfigMap", "Secret")
            .replace("\ndata", "\nstringData")
    };
    repo.write("cluster/secret.yaml", secret("{OTHER: x}"));
    assert_eq!(repo.found("."), ["hpa-invalid@cluster/settings.yaml:4"]);
    repo.write("cluster/secret.yaml", secret("{MIN: '31337'}"));
    assert_eq!(repo.found("."), NOTHING);
    assert!(!repo.run("render .").stdout.contains("31337"));
}

#[test]
fn an_undefined_variable_fails_the_build_where_flux_is_strict() {
    let severities = |install: &str| {
        let repo = Repo::new(&[
            (
                "cluster/apps.yaml",
                &kustomization("apps", "./apps", "postBuild: {substitute: {A: b}}"),
            ),
            ("install/flux.yaml", install),
            ("apps/hpa.yaml", &format!("{HPA}  minReplicas: ${{MIN}}\n")),
        ]);
        let report = repo.report("--min-severity info .");
        let broken = findings(&report)
            .iter()
            .filter(|finding| finding["rule"] == "kustomize-broken");
        broken
            .map(|finding| text(&finding["severity"]).to_string())
            .collect::<Vec<_>>()
    };
    let controller = |tag: &str, gate: &str| {
        let fields = format!(
            "image: 'ghcr.io/fluxcd/kustomize-controller:{tag}', args: ['--feature-gates={gate}']"
        );
        DEPLOYMENT
            .replace("image: app", &fields)
            .replace("shop", "flux-system")
    };
    let instance = |version: &str| {
        format!(
            "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {{name: flux}}\n\
             spec: {{distribution: {{version: '{version}', registry: ghcr.io/fluxcd}}}}\n"
        )
    };
    assert_eq!(severities(&controller("v1.9.0", "")), ["error"]);
    assert_eq!(severities(&controller("v1.8.3", "")), NOTHING);
    assert_eq!(
        severities(&controller("v1.9.0", "StrictPostBuildSubstitutions=false")),
        NOTHING
    );
    assert_eq!(
        severities(&controller("v1.4.0", "StrictPostBuildSubstitutions=true")),
        ["error"]
    );
    assert_eq!(severities(&instance("2.9.x")), ["error"]);
    assert_eq!(severities(&instance("v2.7.5")), NOTHING);
    assert_eq!(severities(&instance("2.x")), ["info"]);
    assert_eq!(severities(""), ["info"]);
}

fn scaled_deployment() -> String {
    DEPLOYMENT.replace("spec:\n  selector", "spec:\n  replicas: 3\n  selector")
}

#[test]
fn an_ignore_rule_counts_only_if_all_its_conditions_hold() {
    let is_reported = |target: &str| {
        let rule = format!("ignore: [{{paths: [/spec/replicas], target: {target}}}]");
        let deployment = scaled_deployment().replace("shop}", "shop, labels: {tier: web}}");
        let repo = Repo::new(&[
            ("flux.yaml", &kustomization("app", "./app", &rule)),
            ("app/hpa.yaml", HPA),
            ("app/web.yaml", &deployment),
        ]);
        !repo.found(".").is_empty()
    };
    assert!(!is_reported(
        "{group: apps, version: v1, namespace: 'sh.*', labelSelector: tier=web}"
    ));
    assert!(!is_reported(
        "{labelSelector: kustomize.toolkit.fluxcd.io/name=app}"
    ));
    for pattern in ["webs?", "db|web", "we.", "webx*"] {
        assert!(!is_reported(&format!("{{name: '{pattern}'}}")), "{pattern}");
    }
    for other in [
        "{name: 'web-.*'}",
        "{group: batch}",
        "{version: v2}",
        "{namespace: bank}",
        "{labelSelector: tier=db}",
        "{annotationSelector: scaled}",
    ] {
        assert!(is_reported(other), "{other}");
    }
}

#[test]
fn under_a_helm_release_the_finding_says_what_resets_the_count() {
    let message = |drift_detection: &str| {
        let repo = Repo::new(&[
            ("web.yaml", &helm_release(&[LOCAL_CHART, drift_detection])),
            ("charts/web/templates/web.yaml", &scaled_deployment()),
        ]);
        write_chart(&repo, "charts/web", 1);
        let report = repo.report("--min-severity info .");
        let mut all = findings(&report).iter();
        let finding = all.find(|finding| finding["rule"] == "replicas-with-scaler");
        text(&finding.unwrap()["message"]).to_string()
    };
    assert!(message("").ends_with("at every Helm upgrade"));
    assert!(message("driftDetection: {mode: warn}").ends_with("at every Helm upgrade"));
    assert!(message("driftDetection: {mode: enabled}").ends_with("at every interval"));
    let ignored = "driftDetection: {mode: enabled, ignore: [{paths: [/spec/replicas]}]}";
    assert!(message(ignored).ends_with("although drift detection ignores it"));
}
