//! Tests validation against CRDs, schema files and the bundled schemas, and `vpalint schema
//! generate`.

use crate::support::{NOTHING, Repo, VPA, places};

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer, description: How many}
";

const APP: &str = "apiVersion: example.com/v1\nkind: App\nmetadata: {name: a}\nsize: big\n";

#[test]
fn generated_schemas_validate_and_go_stale() {
    let repo = Repo::new(&[("crd.yaml", CRD), ("apps/a.yaml", APP)]);
    assert_eq!(
        repo.run("schema generate crd.yaml --out out --check")
            .status,
        1
    );
    assert_eq!(repo.pipe("schema generate --out out", CRD).status, 0);
    assert_eq!(
        repo.run("schema generate crd.yaml --out out --check")
            .status,
        0
    );
    assert_eq!(
        repo.found("--schema-location out apps"),
        ["schema@apps/a.yaml:4"]
    );
    let template = "out/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json";
    assert_eq!(
        repo.found(&format!("--schema-location {template} apps")),
        ["schema@apps/a.yaml:4"]
    );
    repo.write("crd.yaml", CRD.replace("integer", "string"));
    assert_eq!(
        repo.run("schema generate crd.yaml --out out --check")
            .status,
        1
    );
    repo.run("schema generate apps --out out")
        .assert_exits_with_2("holds no");
}

#[test]
fn a_custom_resource_is_validated_by_a_crd_in_its_unit_or_under_crds() {
    let repo = Repo::new(&[("crds/crd.yaml", CRD), ("apps/a.yaml", APP)]);
    assert_eq!(repo.found("."), NOTHING);
    assert_eq!(repo.found("--crds crds apps"), ["schema@apps/a.yaml:4"]);
    repo.write("apps/crd.yaml", CRD);
    assert_eq!(repo.found("apps"), ["schema@apps/a.yaml:4"]);
}

#[test]
fn a_newer_kubernetes_softens_what_the_bundle_does_not_know() {
    let pod = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nnovelty: 1\nsops: {version: 3.9.0}\n";
    let repo = Repo::new(&[("a.yaml", pod)]);
    assert_eq!(repo.run("--schema-location default .").status, 1);
    let report = repo.report("--schema-location default --kubernetes-version 1.99 .");
    assert_eq!(places(&report), ["unknown-field@a.yaml:4"]);
    assert_eq!(report["findings"][0]["severity"], "warning");
}

#[test]
fn references_are_local_and_may_not_loop() {
    let found = |schema: &str| {
        let size = r#"{"definitions": {"size": {"type": "integer"}}}"#;
        let repo = Repo::new(&[
            ("s/app.json", schema),
            ("s/size.json", size),
            ("apps/a.yaml", APP),
            ("apps/b.yaml", VPA),
        ]);
        repo.found("--schema-location s/{{.ResourceKind}}.json apps")
    };
    let sized =
        |reference: &str| format!(r#"{{"properties": {{"size": {{"$ref": "{reference}"}}}}}}"#);
    assert_eq!(
        found(&sized("size.json#/definitions/size")),
        ["schema@apps/a.yaml:4"]
    );
    for broken in [
        sized("https://example.invalid/a.json"),
        sized("#/properties/size"),
        r##"{"allOf": [{"$ref": "#"}]}"##.into(),
        "{".into(),
    ] {
        assert_eq!(found(&broken), ["missing-schema@apps/a.yaml:2"], "{broken}");
    }
}

/// The expected verdicts are those of kube-apiserver 1.34.
#[test]
fn an_embedded_resource_needs_a_valid_identity() {
    let embedded = "type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true";
    let is_refused = |resource: &str| {
        let manifests = format!(
            "{}---\n{}",
            CRD.replace("type: integer", embedded),
            APP.replace("big", resource)
        );
        Repo::new(&[]).pipe("-", manifests).status == 1
    };
    assert!(!is_refused(
        "{apiVersion: v1, kind: Pod, metadata: {name: 'A b'}}"
    ));
    assert!(is_refused("{apiVersion: '', kind: Pod}"));
    assert!(is_refused("{apiVersion: v1, kind: a.b}"));
    assert!(is_refused(
        "{apiVersion: v1, kind: Pod, metadata: {name: '%'}}"
    ));
    assert!(is_refused(
        "{apiVersion: v1, kind: Pod, metadata: {labels: {a: '-'}}}"
    ));
}

#[test]
fn only_the_webhook_reads_a_vpas_status() {
    let report = Repo::new(&[])
        .pipe("-o json", format!("{VPA}status: {{conditions: none}}"))
        .json();
    assert_eq!(report["findings"][0]["rejected_by"], "vpa-webhook");
}

#[test]
fn inner_schemas_of_a_crd_are_typed_and_may_hold_unknown_keywords() {
    let verdicts = [
        ("array, items: string", Some("crd-invalid")),
        (
            "array, items: {type: object, properties: {name: string}}",
            Some("schema"),
        ),
        (
            "array, items: {type: array, items: {type: integer, minimum: x}}",
            Some("schema"),
        ),
        ("array, items: {type: string, maxLenght: 3}", None),
        ("string, items: 3", None),
        ("object, additionalProperties: string", Some("schema")),
        (
            "object, additionalProperties: {type: string, maxLength: '3'}",
            Some("schema"),
        ),
        (
            "object, additionalProperties: {type: string, maxLenght: 3}",
            None,
        ),
        ("object, additionalProperties: true", None),
    ];
    for (field, rule) in verdicts {
        let found = Repo::new(&[("crd.yaml", &CRD.replace("integer", field))]).found(".");
        assert_eq!(
            found,
            Vec::from_iter(rule.map(|rule| format!("{rule}@crd.yaml:16"))),
            "{field}"
        );
    }
}

#[test]
fn a_bare_quantity_must_fit_in_64_bits() {
    let policy = "  resourcePolicy: {containerPolicies: [{containerName: a, maxAllowed: {memory: 9223372036854775808}}]}";
    assert_eq!(
        Repo::new(&[("a.yaml", &format!("{VPA}{policy}"))]).found("."),
        ["schema@a.yaml:10"]
    );
}

#[test]
fn go_patterns_hold_beside_other_checks() {
    let patterns = [
        ("(?i)^a", "A", "b"),
        ("^[[:alpha:]]+$", "ab", "a1"),
        (r"\Aa\z", "a", "ab"),
        (r"^[\w-.]+$", "a.b", "é"),
    ];
    for (pattern, good, bad) in patterns {
        for format in ["", ", format: password"] {
            let crd = CRD.replace(
                "type: integer",
                &format!("type: string, pattern: '{pattern}'{format}"),
            );
            let report = |value| {
                Repo::new(&[("crd.yaml", &crd), ("a.yaml", &APP.replace("big", value))])
                    .report("--crds crd.yaml a.yaml")
            };
            assert_eq!(report(good)["summary"]["valid"], 1, "{pattern}");
            assert_eq!(
                report(bad)["findings"][0]["message"],
                format!("`size` must match `{pattern}`")
            );
        }
    }
}

#[test]
fn a_pattern_and_a_format_both_hold() {
    let crd = CRD.replace(
        "type: integer",
        "type: string, format: ipv4, pattern: '^10'",
    );
    let count = |value| {
        Repo::new(&[("crd.yaml", &crd), ("a.yaml", &APP.replace("big", value))])
            .found(".")
            .len()
    };
    assert_eq!(["10.0.0.1", "11.0.0.1", "10.x"].map(count), [0, 1, 1]);
}

#[test]
fn an_unusable_crd_is_never_a_silent_skip() {
    let repo = Repo::new(&[
        ("crd.yaml", &CRD.replace("integer", "whole")),
        ("apps/a.yaml", APP),
    ]);
    assert_eq!(
        repo.found("--crds crd.yaml apps"),
        ["missing-schema@apps/a.yaml:2"]
    );
    assert_eq!(
        places(&repo.pipe("-o json --crds - apps", CRD).json()),
        ["schema@apps/a.yaml:4"]
    );
}

#[test]
fn keys_level_with_an_empty_map_are_one_finding_that_says_to_indent() {
    let helps = |policy: &str| {
        let text = format!(
            "{}  resourcePolicy:\n    containerPolicies:\n      - containerName: app\n{policy}",
            crate::support::VPA
        );
        let report = Repo::new(&[("a.yaml", &text)]).report(".");
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["help"].to_string())
            .collect::<Vec<_>>()
    };
    let level = |lines: &[&str]| {
        lines
            .iter()
            .map(|line| format!("        {line}\n"))
            .collect::<String>()
    };
    assert_eq!(
        helps(&level(&["maxAllowed:", "cpu: 1", "memory: 1Gi"])),
        [r#""indent `cpu` and `memory` under `maxAllowed`""#]
    );
    assert_eq!(
        helps(&level(&["minAllowed:", "cpu: 1", "maxAllowed:", "cpu2: 1"])).len(),
        2
    );
    assert_eq!(
        helps(&level(&["startupBoost:", "cpu: {type: Factor, factor: 2}"])),
        [r#""indent it under `startupBoost`""#]
    );
    // A misspelt field is not taken for an entry of the empty map above it.
    assert_eq!(
        helps(&level(&["maxAllowed:", "mod: Auto"])),
        [r#""did you mean `mode`?""#]
    );
}

#[test]
fn text_rules_cover_a_kind_that_a_crd_in_the_unit_defines() {
    let crd = std::fs::read_to_string(
        crate::support::root()
            .join("testdata/cases/scope/given-crd-duplicate-key/crds/widget.yaml"),
    )
    .unwrap();
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";
    let repo = Repo::new(&[
        (
            "a/repeat.yaml",
            &format!("{widget}spec: {{size: 1, size: 2}}"),
        ),
        ("a/syntax.yaml", &format!("{widget}spec: [")),
        ("b/unchecked.yaml", &format!("{widget}spec: [")),
        ("a/crd.yaml", &crd),
    ]);
    assert_eq!(
        repo.found("."),
        [
            "duplicate-key@a/repeat.yaml:4",
            "yaml-syntax@a/syntax.yaml:4"
        ]
    );
}

#[test]
fn kustomize_unpacks_a_list_inside_a_list() {
    let list = std::fs::read_to_string(
        crate::support::root().join("testdata/conformance/yaml/list-in-list.yaml"),
    )
    .unwrap();
    let repo = Repo::new(&[("list.yaml", &list)]);
    assert_eq!(repo.found("."), ["schema@list.yaml:1"]);
    repo.write("kustomization.yaml", "resources: [list.yaml]");
    assert_eq!(repo.report(".")["summary"]["valid"], 1);
    assert_eq!(repo.found("."), crate::support::NOTHING);
}

const EVERY_KIND: &str = "--schema-location default --ignore-missing-schemas .";

#[test]
fn a_removed_built_in_version_names_the_one_to_write() {
    let repo = Repo::new(&[(
        "a.yaml",
        "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: a}",
    )]);
    assert_eq!(repo.found("."), crate::support::NOTHING);
    assert_eq!(repo.found(EVERY_KIND), ["api-version-removed@a.yaml:1"]);
    assert!(repo.run(EVERY_KIND).stdout.contains("use `batch/v1`"));
    let on = |release| {
        repo.found(&format!(
            "--schema-location default --kubernetes-version {release} ."
        ))
    };
    assert_eq!(on("1.24.9"), crate::support::NOTHING);
    assert_eq!(on("1.25.0"), ["api-version-removed@a.yaml:1"]);
}

#[test]
fn a_slip_in_a_built_in_kind_is_never_skipped() {
    let found = |api_version: &str, kind: &str| {
        let text = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}");
        Repo::new(&[("a.yaml", &text)]).found(EVERY_KIND)
    };
    assert_eq!(
        found("app/v1", "Deployment"),
        ["api-version-removed@a.yaml:1"]
    );
    assert_eq!(found("v1", "Configmap"), ["missing-schema@a.yaml:2"]);
    for (api_version, kind) in [
        ("serving.knative.dev/v1", "Service"),
        ("resource.k8s.io/v1beta2", "DeviceClass"),
        ("v1", "Template"),
    ] {
        assert_eq!(found(api_version, kind), crate::support::NOTHING, "{kind}");
    }
}

#[test]
fn openapi_requires_more_than_the_server_does() {
    for (api_version, kind, body) in [
        ("storage.k8s.io/v1", "CSIDriver", ""),
        ("discovery.k8s.io/v1", "EndpointSlice", "addressType: IPv4"),
        ("resource.k8s.io/v1", "ResourceClaimTemplate", "spec: {}"),
        ("v1", "Node", "status: {nodeInfo: {}, addresses: [{}]}"),
    ] {
        let text =
            format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{body}");
        let report = Repo::new(&[("a.yaml", &text)]).report(EVERY_KIND);
        assert_eq!(report["summary"]["valid"], 1, "{report}");
    }
    let class = "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: a}";
    assert_eq!(
        Repo::new(&[("a.yaml", class)]).found(EVERY_KIND),
        ["builtin-invalid@a.yaml:1"]
    );
}

#[test]
fn kustomize_gives_a_bound_account_its_namespace() {
    let binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: a}\n\
                   roleRef: {kind: ClusterRole, name: a}\nsubjects: [{kind: ServiceAccount, name: default}]";
    let repo = Repo::new(&[("a.yaml", binding)]);
    assert_eq!(repo.found(EVERY_KIND), ["builtin-invalid@a.yaml:5"]);
    repo.write("kustomization.yaml", "resources: [a.yaml]\nnamespace: shop");
    assert_eq!(repo.found(EVERY_KIND), crate::support::NOTHING);
}

#[test]
fn a_chart_s_built_in_objects_are_validated() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  ports: [{port: {{ .Values.port }}}]";
    let repo = Repo::new(&[
        ("Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0"),
        ("values.yaml", "port: 65536"),
        ("templates/a.yaml", service),
    ]);
    assert_eq!(repo.found(EVERY_KIND), ["builtin-invalid@values.yaml:1"]);
    repo.write("values.yaml", "port: 65535");
    assert_eq!(repo.found(EVERY_KIND), crate::support::NOTHING);
}

#[test]
fn only_an_object_for_a_cluster_needs_metadata() {
    let repo = Repo::new(&[
        (
            "kind.yaml",
            "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster",
        ),
        (
            "talos.yaml",
            "apiVersion: v1alpha1\nkind: VolumeConfig\nname: STATE",
        ),
        ("settings.yaml", "apiVersion: v1\nkind: ConfigMap"),
    ]);
    assert_eq!(repo.found(EVERY_KIND), ["invalid-metadata@settings.yaml:1"]);
}

#[test]
fn a_pattern_that_cannot_be_checked_is_said() {
    let schema =
        r#"{"type": "object", "properties": {"spec": {"type": "string", "pattern": "^(?!x)"}}}"#;
    let thing = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: xyz}";
    let repo = Repo::new(&[("schemas/thing.json", schema), ("a.yaml", thing)]);
    let run = repo
        .run("-o text --min-severity info --schema-location schemas/{{.ResourceKind}}.json a.yaml");
    assert!(
        run.status == 0
            && run
                .stdout
                .contains("`spec` was not checked against `^(?!x)`"),
        "{run:?}"
    );
}

#[test]
fn each_cluster_takes_the_schema_files_of_its_own_release() {
    let cache = "apiVersion: example.com/v1\nkind: Cache\nmetadata: {name: a}\nspec: {}";
    let config = "version: 1
clusters:
  - {name: old, paths: [old], kubernetes-version: 1.31.2}
  - {name: new, paths: [new], kubernetes-version: 1.34.0}";
    let repo = Repo::new(&[
        (".vpalint.yaml", config),
        ("old/cache.yaml", cache),
        ("new/cache.yaml", cache),
        ("schemas/v1.31.2/cache.json", "{}"),
        (
            "schemas/v1.34.0/cache.json",
            r#"{"properties": {"spec": {"type": "string"}}}"#,
        ),
    ]);
    let location = "schemas/{{.NormalizedKubernetesVersion}}/{{.ResourceKind}}.json";
    assert_eq!(
        repo.found(&format!("--schema-location {location} .")),
        ["schema@new/cache.yaml:4"]
    );
}
