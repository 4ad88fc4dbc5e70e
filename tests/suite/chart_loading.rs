//! Tests how charts are loaded, how their values are merged, and how their output is cut. The
//! expected values are those that Helm 4 gives.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{HPA, NOTHING, Repo, findings, text};

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const SUBCHART: &str = "apiVersion: v2\nname: db\nversion: 1.0.0\n";
const DECLARED: &str = "web --helm-values given.yaml";

/// Gives a repository with the chart `web`, which has a sound HPA, and with these files too.
fn chart(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(&[
        ("web/Chart.yaml", CHART),
        ("web/templates/hpa.yaml", HPA),
        ("given.yaml", "{}\n"),
    ]);
    for (name, content) in files {
        repo.write(name, content);
    }
    repo
}

/// Gives a template whose ConfigMap has the name of its chart, and holds the expression as JSON.
fn probe(expression: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{{{ .Chart.Name }}}}\n\
         data:\n  seen: {{{{ toJson ({expression}) | quote }}}}\n"
    )
}

fn objects(repo: &Repo) -> Vec<Value> {
    let units = repo.run(&format!("render {DECLARED}")).json();
    let lists = units.as_object().unwrap().values();
    lists
        .flat_map(|list| list.as_array().unwrap().clone())
        .collect()
}

/// Gives what each probe saw, by the name of its chart.
fn seen(repo: &Repo) -> Value {
    let mut all = json!({});
    for object in objects(repo)
        .iter()
        .filter(|object| object["kind"] == "ConfigMap")
    {
        let seen = serde_json::from_str(text(&object["data"]["seen"])).unwrap();
        all[text(&object["metadata"]["name"])] = seen;
    }
    all
}

/// Gives the chart `web` with the subchart `db`, whose probe shows its values.
fn with_subchart(entry: &str, files: &[(&str, &str)]) -> Repo {
    let repo = chart(files);
    repo.write(
        "web/Chart.yaml",
        format!("{CHART}dependencies:\n  - {entry}\n"),
    );
    repo.write("web/charts/db/Chart.yaml", SUBCHART);
    repo.write(
        "web/charts/db/templates/probe.yaml",
        probe("omit .Values \"global\""),
    );
    repo
}

/// Gives `severity file:line` for each finding of `chart-render-failed`.
fn failures(repo: &Repo, arguments: &str) -> Vec<String> {
    let report = repo.report(&format!("--min-severity info {arguments}"));
    let failures = findings(&report)
        .iter()
        .filter(|finding| finding["rule"] == "chart-render-failed");
    failures
        .map(|finding| {
            format!(
                "{} {}:{}",
                text(&finding["severity"]),
                text(&finding["file"]),
                finding["line"]
            )
        })
        .collect()
}

#[test]
fn an_alias_needs_a_version_that_fits() {
    for (version, name) in [
        (", version: ^1", "store"),
        (", version: 2.0.0", "db"),
        ("", "db"),
    ] {
        let repo = with_subchart(&format!("{{name: db, alias: store{version}}}"), &[]);
        assert_eq!(seen(&repo), json!({name: {}}), "{version}");
    }
}

#[test]
fn an_alias_that_yaml_takes_for_a_boolean_is_text() {
    let repo = with_subchart("{name: db, version: 1.0.0, alias: y}", &[]);
    repo.write(
        "web/charts/db/templates/probe.yaml",
        probe(".Chart.Name").replace("name: ", "name: x"),
    );
    assert_eq!(seen(&repo), json!({"xtrue": "true"}));
}

#[test]
fn conditions_and_tags_are_read_as_helm_reads_them() {
    for (entry, values, is_on) in [
        ("condition: 'a,b'", "b: false", false),
        ("condition: 'a, b'", "b: false", true),
        ("condition: 'a,b'", "{a: text, b: false}", false),
        ("tags: [x, z]", "tags: {x: false}", false),
        ("tags: [x, z]", "tags: {x: false, z: true}", true),
        (
            "tags: [x], condition: a",
            "{a: true, tags: {x: false}}",
            true,
        ),
    ] {
        // The condition goes by the name, so it holds for a version that does not fit too.
        let entry = format!("{{name: db, version: 2.0.0, {entry}}}");
        let repo = with_subchart(&entry, &[("given.yaml", values)]);
        assert_eq!(seen(&repo).get("db").is_some(), is_on, "{entry} {values}");
    }
}

#[test]
fn nulls_among_the_defaults_are_dropped() {
    let repo = with_subchart(
        "{name: db, version: 1.0.0}",
        &[
            ("web/values.yaml", "a:\nb: {c: null, d: 1, e: 2}\n"),
            ("web/charts/db/values.yaml", "f: {g: null}\nh: 1\n"),
            ("web/templates/probe.yaml", &probe("omit .Values \"db\"")),
            ("given.yaml", "b: {d: null}\nkept: null\ndb: {h: null}\n"),
        ],
    );
    assert_eq!(seen(&repo)["web"], json!({"b": {"e": 2}, "kept": null}));
    assert_eq!(seen(&repo)["db"].get("h"), None);
}

#[test]
fn an_import_gives_way_to_the_parent_and_to_an_earlier_import() {
    let repo = with_subchart(
        "{name: db, version: 1.0.0, import-values: [{child: one, parent: p}, {child: two, parent: p}]}",
        &[
            ("web/values.yaml", "p: {a: parent}\n"),
            (
                "web/charts/db/values.yaml",
                "one: {a: 1, b: 1}\ntwo: {b: 2, c: 2}\n",
            ),
            ("web/templates/probe.yaml", &probe(".Values.p")),
        ],
    );
    let seen = seen(&repo);
    assert_eq!(seen["web"], json!({"a": "parent", "b": 1, "c": 2}));
    assert_eq!(seen["db"]["one"], json!({"a": 1, "b": 1, "c": 2}));
}

#[test]
fn the_values_of_a_subchart_must_be_a_map() {
    let with = |values| with_subchart("{name: db, version: 1.0.0}", &[("given.yaml", values)]);
    assert_eq!(
        failures(&with("a: 1\ndb: false\n"), DECLARED),
        ["error given.yaml:2"]
    );
    assert_eq!(failures(&with("db: ${DB}\n"), DECLARED), NOTHING);
}

#[test]
fn only_the_top_helmignore_counts() {
    for (file, rule, is_rendered) in [
        ("web/charts/db/.helmignore", "probe.yaml", true),
        ("web/.helmignore", "pro[a-c]?.y*", false),
        ("web/.helmignore", "charts/*/templates/", false),
        ("web/.helmignore", "templates/probe.yaml", true),
        ("web/.helmignore", "probe.yaml/", true),
        ("web/.helmignore", "{probe,other}.yaml", true),
    ] {
        let repo = with_subchart("{name: db, version: 1.0.0}", &[(file, rule)]);
        assert_eq!(seen(&repo).get("db").is_some(), is_rendered, "{rule}");
    }
}

#[test]
fn templates_see_the_metadata_and_the_files() {
    let expression = "list (first .Chart.Dependencies).Name (first .Chart.Dependencies).Enabled \
                      .Chart.Deprecated .Chart.APIVersion (empty .Files)";
    let repo = with_subchart(
        "{name: db, version: 1.0.0, alias: store}",
        &[("web/templates/probe.yaml", &probe(expression))],
    );
    assert_eq!(
        seen(&repo)["web"],
        json!(["store", true, false, "v2", true])
    );
    repo.write("web/files/a.txt", "a");
    assert_eq!(seen(&repo)["web"][4], false);
}

#[test]
fn a_block_scalar_at_the_end_of_an_argument_gets_no_line_break() {
    let expression =
        r#"list (fromYaml "a: |\n  x").a (fromYaml "a: |\n  x\n").a (fromYaml "a: \"x\\n\"").a"#;
    let repo = chart(&[("web/templates/probe.yaml", &probe(expression))]);
    assert_eq!(seen(&repo)["web"], json!(["x", "x\n", "x\n"]));
}

#[test]
fn output_is_cut_and_trimmed_as_helm_does() {
    let output = "  \n   {apiVersion: v1, kind: Service, metadata: {name: a}}\n\t\n\
        ---apiVersion: v1\nkind: Service\nmetadata: {name: b}\n--- # comment\n---\n\
        apiVersion: v1\nkind: Service\nmetadata: {name: c, annotations: {helm.sh/hook: crd-install}}\n---\n\
        apiVersion: v1\nkind: Service\nmetadata: {name: d, annotations: {helm.sh/hook: 'test, Pre-Install'}}\n";
    let repo = chart(&[("web/templates/services.yaml", output)]);
    let objects = objects(&repo);
    let names: Vec<_> = objects
        .iter()
        .map(|object| text(&object["metadata"]["name"]))
        .collect();
    assert_eq!(names, ["web", "a", "b", "d"]);
    assert_eq!(repo.found(DECLARED), NOTHING);

    repo.write("web/templates/README.md", "These are the templates.\n");
    assert_eq!(
        repo.found(DECLARED),
        ["yaml-syntax@web/templates/README.md:1"]
    );
}

#[test]
fn notes_run_for_their_failures() {
    let notes = "web/templates/NOTES.txt";
    let repo = chart(&[(notes, "Visit:\n{{ .Values.ingress.host }}\n")]);
    assert_eq!(failures(&repo, "web"), [format!("error {notes}:2")]);
    // The defaults alone are not meant to be installed if another values file has the key.
    repo.write("web/values-prod.yaml", "ingress: {host: shop}\n");
    assert_eq!(failures(&repo, "web"), NOTHING);

    let repo = chart(&[(notes, "{{ required \"a host\" .Values.host }}")]);
    assert_eq!(failures(&repo, "web"), NOTHING);
    assert_eq!(failures(&repo, DECLARED), [format!("error {notes}:1")]);
}

#[test]
fn a_finding_must_hold_under_helm_3_too() {
    let with = |minimum: &str| {
        chart(&[
            ("web/values.yaml", "min:\n"),
            (
                "web/templates/hpa.yaml",
                &format!("{HPA}  minReplicas: {minimum}\n"),
            ),
        ])
    };
    for minimum in [
        r#"{{ if hasKey .Values "min" }}1{{ else }}20{{ end }}"#,
        r#"{{ if hasKey .Values "min" }}1{{ else }}{{ fail "no" }}{{ end }}"#,
        r#"{{ if hasKey .Values "min" }}1{{ else }}[{{ end }}"#,
        r#"{{ if semverCompare "<4" .Capabilities.HelmVersion.Version }}1{{ else }}20{{ end }}"#,
    ] {
        assert_eq!(with(minimum).found(DECLARED), NOTHING, "{minimum}");
    }
    let in_both = with("{{ .Values.min | default 20 }}").found(DECLARED);
    assert!(in_both[0].starts_with("hpa-invalid@"), "{in_both:?}");
}

#[test]
fn mistakes_in_the_files_of_a_chart_stop_helm() {
    for added in [
        "type: service",
        "keywords: shop",
        "maintainers: [someone]",
        "kubeVersion: newest",
        "dependencies: [{name: a, alias: a.b}]",
        "dependencies: [{name: a}, {name: b, alias: a}]",
    ] {
        let repo = chart(&[("web/Chart.yaml", &format!("{CHART}{added}\n"))]);
        assert_eq!(
            failures(&repo, "web"),
            ["error web/Chart.yaml:4"],
            "{added}"
        );
    }
    for (file, content, place) in [
        (
            "web/Chart.yaml",
            "name: web\nversion: 1.2.3.4\n",
            "web/Chart.yaml:2",
        ),
        ("web/charts/README.md", "Subcharts", "web/Chart.yaml:2"),
        ("web/.helmignore", "*.bak\ndocs/**\n", "web/.helmignore:2"),
        ("web/.helmignore", "*.md\n!README.md\n", "web/.helmignore:2"),
    ] {
        let repo = chart(&[(file, content)]);
        assert_eq!(
            failures(&repo, "web"),
            [format!("error {place}")],
            "{content}"
        );
    }
    let repo = chart(&[
        (
            "web/Chart.yaml",
            "name: web\nversion: VERSION\nappVersion: 1.2\n",
        ),
        ("web/charts/.gitkeep", ""),
    ]);
    assert_eq!(failures(&repo, "web"), NOTHING);
}

#[test]
fn only_a_stated_kubernetes_version_can_be_out_of_range() {
    let repo = chart(&[(
        "web/Chart.yaml",
        &format!("{CHART}kubeVersion: '>=1.30.2 <1.32'\n"),
    )]);
    assert_eq!(failures(&repo, "web"), NOTHING);
    assert_eq!(failures(&repo, "web --kubernetes-version 1.30"), NOTHING);
    assert_eq!(
        failures(&repo, "web --kubernetes-version 1.33"),
        ["error web/Chart.yaml:4"]
    );
}

fn with_schema(schema: Value, values: &str) -> Repo {
    chart(&[
        ("web/values.schema.json", &schema.to_string()),
        ("given.yaml", values),
    ])
}

#[test]
fn each_keyword_of_a_schema_takes_one_value_and_refuses_another() {
    for (schema, sound, broken) in [
        (json!({"type": "integer"}), "1.0", "1.5"),
        (json!({"type": ["string", "null"]}), "null", "true"),
        (json!({"enum": ["Off", {"a": 1}]}), "{a: 1}", "Off"),
        (json!({"exclusiveMinimum": 1}), "2", "1"),
        (json!({"multipleOf": 0.1}), "0.3", "0.35"),
        (json!({"pattern": "(?i)^\\d+m$"}), "5M", "5s"),
        (json!({"maxLength": 2}), "éé", "abc"),
        (json!({"uniqueItems": true}), "[1, '1']", "[1, 1.0]"),
        (
            json!({"prefixItems": [{"type": "string"}], "items": false}),
            "[a]",
            "[a, b]",
        ),
        (
            json!({"contains": {"const": 1}, "maxContains": 1}),
            "[1, 2]",
            "[1, 1]",
        ),
        (
            json!({"propertyNames": {"pattern": "^a"}}),
            "{ab: 1}",
            "{b: 1}",
        ),
        (
            json!({"dependentRequired": {"a": ["b"]}}),
            "{b: 1}",
            "{a: 1}",
        ),
        (json!({"oneOf": [{"minimum": 1}, {"maximum": 3}]}), "4", "2"),
        (json!({"not": {"required": ["a"]}}), "{b: 1}", "{a: 1}"),
        (
            json!({"if": {"minimum": 5}, "then": {"maximum": 6}}),
            "1",
            "7",
        ),
        (
            json!({"allOf": [{"properties": {"a": true}}], "unevaluatedProperties": false}),
            "{a: 1}",
            "{b: 1}",
        ),
        (
            json!({"$defs": {"a b": {"minimum": 2}}, "$ref": "#/properties/v/$defs/a%20b"}),
            "2",
            "1",
        ),
    ] {
        let whole = json!({"properties": {"v": schema}});
        let repo = with_schema(whole, &format!("a: 1\nv: {sound}\n"));
        assert_eq!(failures(&repo, DECLARED), NOTHING, "{schema}");
        repo.write("given.yaml", format!("a: 1\nv: {broken}\n"));
        assert_eq!(
            failures(&repo, DECLARED),
            ["error given.yaml:2"],
            "{schema}"
        );
    }
}

#[test]
fn the_draft_decides_on_formats_and_on_the_neighbours_of_a_reference() {
    let properties =
        json!({"a": {"format": "ipv4"}, "b": {"$ref": "#/properties/a", "minimum": 2}});
    let values = "a: nowhere\nb: 1\n";
    let draft = "https://json-schema.org/draft/2020-12/schema";
    let newest = with_schema(json!({"$schema": draft, "properties": properties}), values);
    assert_eq!(failures(&newest, DECLARED), ["error given.yaml:2"]);
    let seventh =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties});
    assert_eq!(
        failures(&with_schema(seventh, values), DECLARED),
        ["error given.yaml:1"]
    );
}

#[test]
fn a_subchart_is_checked_with_its_globals_while_it_is_on() {
    let schema = json!({"properties": {"global": {"properties": {"size": {"type": "integer"}}}}});
    let repo = with_subchart(
        "{name: db, version: 1.0.0, condition: db.enabled}",
        &[
            ("web/charts/db/values.schema.json", &schema.to_string()),
            ("given.yaml", "global:\n  size: large\n"),
        ],
    );
    assert_eq!(failures(&repo, DECLARED), ["error given.yaml:2"]);
    for switch in ["false", "${ON}"] {
        repo.write(
            "given.yaml",
            format!("global:\n  size: large\ndb:\n  enabled: {switch}\n"),
        );
        assert_eq!(failures(&repo, DECLARED), NOTHING);
    }
}

#[test]
fn what_a_guess_only_lacks_is_info() {
    let schema = json!({"required": ["image"], "properties": {"host": {"minLength": 1}, "port": {"type": "integer"}}});
    let repo = with_schema(schema, "port: 80\nhost: shop\n");
    repo.write("web/values.yaml", "a: 1\nhost: ''\nport: http\n");
    assert_eq!(
        failures(&repo, "web"),
        [
            "info web/values.yaml:1",
            "info web/values.yaml:2",
            "error web/values.yaml:3"
        ]
    );
    assert_eq!(failures(&repo, DECLARED), ["error given.yaml:1"]);
}

#[test]
fn an_unknown_value_proves_nothing() {
    let is_on = json!({"properties": {"mode": {"const": "on"}}});
    let is_text = json!({"properties": {"mode": {"type": "string"}}});
    for schema in [
        json!({"properties": {"mode": {"type": "integer"}}}),
        json!({"properties": {"host": {"pattern": "^[a-z.]+$"}}}),
        json!({"not": is_text}),
        json!({"oneOf": [is_text, {"required": ["size"]}]}),
        json!({"anyOf": [is_on, {"required": ["other"]}]}),
        json!({"if": is_on, "else": {"properties": {"size": {"minimum": 5}}}}),
    ] {
        let repo = with_schema(
            schema.clone(),
            "mode: ${MODE}\nhost: shop.${DOMAIN}\nsize: 1\n",
        );
        assert_eq!(failures(&repo, DECLARED), NOTHING, "{schema}");
    }
    // A condition that does not read the unknown value is decided all the same.
    let schema =
        json!({"if": {"required": ["size"]}, "then": {"properties": {"size": {"minimum": 5}}}});
    let repo = with_schema(schema, "mode: ${MODE}\nsize: 1\n");
    assert_eq!(failures(&repo, DECLARED), ["error given.yaml:2"]);
}

/// Gives a chart whose schema wants an `image` and an integer `size`, with a HelmRelease of it.
fn released(spec: &str) -> Repo {
    let schema = json!({"required": ["image"], "properties": {"size": {"type": "integer"}}});
    let repo = with_schema(schema, "{}\n");
    let release = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: shop}}
spec:
  chart: {{spec: {{chart: web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
{spec}"
    );
    repo.write("release.yaml", release);
    repo
}

#[test]
fn a_hidden_layer_proves_nothing_but_cannot_mend_a_later_one() {
    let hidden = "  valuesFrom: [{kind: Secret, name: elsewhere}]\n";
    let errors = |repo: &Repo| repo.found(".");
    assert_eq!(errors(&released(hidden)), NOTHING);
    let repo = released(&format!("{hidden}  values: {{size: large}}\n"));
    assert_eq!(errors(&repo), ["chart-render-failed@release.yaml:7"]);
}

#[test]
fn a_release_can_skip_the_schema() {
    let values = "  values: {size: large, image: web}\n";
    assert_eq!(failures(&released(values), "."), ["error release.yaml:6"]);
    let skips =
        "  install: {disableSchemaValidation: true}\n  upgrade: {disableSchemaValidation: true}\n";
    assert_eq!(
        failures(&released(&format!("{values}{skips}")), "."),
        NOTHING
    );
}

#[test]
fn a_secret_value_that_breaks_the_schema_is_not_printed() {
    let repo = released("  valuesFrom: [{kind: Secret, name: values}]\n");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: values, namespace: shop}\n\
                  stringData:\n  values.yaml: |\n    image: web\n    size: hunter2\n";
    repo.write("secret.yaml", secret);
    assert_eq!(failures(&repo, "."), ["error secret.yaml:7"]);
    assert!(!repo.run(".").stdout.contains("hunter2"));
}

#[test]
fn a_remote_reference_is_not_checked_where_a_value_meets_it() {
    let remote = json!({"$ref": "https://schemas.invalid/pod.json"});
    let schema = json!({"properties": {"pod": {"not": remote}, "size": {"type": "integer"}}});
    let repo = with_schema(schema, "pod: {}\n");
    assert_eq!(repo.not_checked(DECLARED), NOTHING);
    repo.write("given.yaml", "pod: {a: 1}\nsize: large\n");
    assert_eq!(repo.not_checked(DECLARED), ["web/values.schema.json:1"]);
    assert_eq!(failures(&repo, DECLARED), ["error given.yaml:2"]);
}

#[test]
fn a_broken_schema_stops_helm_and_an_endless_one_ends() {
    for second_line in [
        r#""type": "object",}"#,
        r#""type": "map"}"#,
        r#""properties": {"a": {"required": true}}}"#,
        r#""pattern": "^(?!a)"}"#,
        r##""$ref": "#/$defs/absent"}"##,
    ] {
        let repo = chart(&[("web/values.schema.json", &format!("{{\n{second_line}\n"))]);
        assert_eq!(
            failures(&repo, "web"),
            ["error web/values.schema.json:2"],
            "{second_line}"
        );
    }
    let repo = with_schema(json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}]}), "{}\n");
    assert_eq!(repo.not_checked(DECLARED), ["web/values.schema.json:1"]);
}

fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder
            .append_data(&mut header, name, content.as_bytes())
            .unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn an_archive_is_read_whole_and_its_later_entry_counts() {
    let repo = chart(&[]);
    let packed = tar(&[
        ("db/Chart.yaml", SUBCHART),
        ("db/.helmignore", "templates/"),
        ("db/values.yaml", "a: 1\nb: 1\n"),
        ("db/values.yaml", "a: 2\n"),
        (
            "db\\templates\\probe.yaml",
            &probe("omit .Values \"global\""),
        ),
    ]);
    repo.write("web/charts/db-1.0.0.tgz", gzip(&packed));
    assert_eq!(seen(&repo), json!({"db": {"a": 2}}));
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_archive_leaves_the_rest_of_the_chart_checked(
        place: prop::sample::Index,
        byte: u8,
        damages_gzip: bool,
        cuts: bool,
    ) {
        let damage = |mut bytes: Vec<u8>| {
            let at = place.index(bytes.len());
            bytes[at] = byte;
            bytes.truncate(if cuts { at } else { bytes.len() });
            bytes
        };
        let packed = tar(&[("db/Chart.yaml", SUBCHART), ("db/templates/probe.yaml", &probe("1"))]);
        let archive = if damages_gzip { damage(gzip(&packed)) } else { gzip(&damage(packed)) };
        let repo = chart(&[("web/templates/hpa.yaml", &format!("{HPA}  minReplicas: 20\n"))]);
        repo.write("web/charts/db-1.0.0.tgz", archive);
        let run = repo.run("web --output text");
        prop_assert_eq!(run.status, 1, "{}", run.stderr);
        // A subchart whose metadata does not parse stops the whole release.
        prop_assert!(run.stdout.contains("hpa-invalid") || run.stdout.contains("yaml-syntax"), "{}", run.stdout);
    }
}

#[test]
fn a_keyword_beside_a_reference_counts_only_under_a_named_draft() {
    let mut schema = json!({
        "additionalProperties": false,
        "$ref": "#/$defs/values",
        "$defs": {"values": {"properties": {"given": {"type": "integer"}}}},
    });
    let found = |schema: &Value, values| {
        with_schema(schema.clone(), values).found("--helm-values given.yaml web")
    };
    assert_eq!(found(&schema, "given: 1"), NOTHING);
    assert_eq!(
        found(&schema, "given: a"),
        ["chart-render-failed@given.yaml:1"]
    );
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    assert_ne!(found(&schema, "given: 1"), NOTHING);
}

#[test]
fn each_copy_of_a_template_has_its_own_findings() {
    let template = format!("{HPA}  minReplicas: {{{{ add .Values.spare 1 }}}}\n");
    let repo = Repo::new(&[]);
    for (name, spare) in [("a", 20), ("b", 0), ("c", 30)] {
        repo.write(format!("{name}/Chart.yaml"), CHART.replace("web", name));
        repo.write(format!("{name}/values.yaml"), format!("spare: {spare}\n"));
        repo.write(format!("{name}/templates/hpa.yaml"), &template);
    }
    let report = repo.report(".");
    let mut charts: Vec<&str> = findings(&report)
        .iter()
        .filter(|finding| finding["rule"] == "hpa-invalid")
        .map(|finding| &text(&finding["file"])[..1])
        .collect();
    charts.dedup();
    assert_eq!(charts, ["a", "c"]);
}

#[test]
fn render_prints_sorted_json_that_no_terminal_acts_on() {
    let template = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: web}
z: [[], {}, [1, 0.5, true, {b: "", a: "é \" \\ \n [x]"}]]
a: "\e[2J \x7f \u009b \u202e ##[error]"
"#;
    let run = chart(&[("web/templates/map.yaml", template)]).run("render web");
    let expected = format!("{:#}\n", run.json())
        .replace('\x7f', r"\u007f")
        .replace('\u{9b}', r"\u009b")
        .replace('\u{202e}', r"\u202e")
        .replace("##[", r"##\u005b");
    assert_eq!(run.stdout, expected);
    let map = &run.json()["web"][1];
    assert_eq!(map["a"], "\x1b[2J \x7f \u{9b} \u{202e} ##[error]");
    let inner = json!({"a": "é \" \\ \n [x]", "b": ""});
    assert_eq!(map["z"], json!([[], {}, [1, 0.5, true, inner]]));
}
