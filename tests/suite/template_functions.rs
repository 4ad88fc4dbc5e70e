//! Checks the functions of Helm and Sprig, against what the real helm printed.

use serde_json::Value;

use crate::support::{NOTHING, Repo, write_chart};

const TEMPLATE: &str = "web/templates/hpa.yaml";

/// Makes a chart whose HPA has `expression` as its `maxReplicas`, on line 7 of its template. The
/// value `hpa.min` is 2.
fn chart_with(expression: &str) -> Repo {
    let repo = Repo::new(&[]);
    write_chart(&repo, "web", 2);
    let template = format!(
        "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: web}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}
  minReplicas: 3
  maxReplicas: {{{{ {expression} }}}}
"
    );
    repo.write(TEMPLATE, template);
    repo.write(".vpalint.yaml", "releases: [{chart: web}]\n");
    repo
}

fn first_object(repo: &Repo, chart: &str) -> Value {
    let units = repo.run(&format!("render {chart}")).json();
    units.as_object().unwrap().values().next().unwrap()[0].clone()
}

#[test]
fn each_example_gives_what_helm_recorded() {
    let repo = Repo::of_testdata("charts");
    let values: Value = serde_yaml::from_str(&repo.read("functions/values.yaml")).unwrap();
    let object = first_object(&repo, "functions");
    for (family, examples) in values["examples"].as_object().unwrap() {
        for (index, example) in examples.as_array().unwrap().iter().enumerate() {
            let rendered = &object["metadata"]["annotations"][format!("{family}.{index}")];
            assert_eq!(rendered, &example[1], "{}", example[0]);
        }
    }
}

#[test]
fn a_call_that_helm_refuses_fails_the_chart() {
    for expression in [
        r#"env "REPLICAS" | default 5"#,
        "if false }}{{ nindnet 2 }}{{ end }}{{ 5",
        r#"upper "a" "b""#,
        "sub 5",
        r#"repeat (add 1 1) "5""#,
        r#"repeat .Values.hpa.min "5""#,
        r#"repeat 1.5 "5""#,
        r#"hasKey .Values.absent "a""#,
        r#"hasKey (split "," "a") "_0""#,
        r#"set (.Values.absent) "a" 1"#,
        r#"dig "hpa" "max" 5 .Values"#,
        r#".Values.PathValue "hpa""#,
        r#".Values.Table "hpa.max""#,
        r#".Files.GetBytes "a" | b64enc"#,
        r#"substr 4 5 "abc""#,
        "chunk 0 (list 1)",
        "divf 5 0",
        r#"addf "inf" 1"#,
        "deepCopy .Values.absent",
        r#"mustToJson (float64 "nan")"#,
        r#"mustRegexMatch "(" "a""#,
        r#"mustToDate "2006-01-02" "2023-02-29""#,
        r#"urlParse "http://host:port""#,
        r#"semverCompare ">=1 <" "1.0.0""#,
        r#"decryptAES "key" "c2hvcnQ=""#,
    ] {
        let found = chart_with(expression).found(".");
        let wanted = format!("chart-render-failed@{TEMPLATE}:7");
        assert_eq!(found, [wanted], "{expression}");
    }
}

#[test]
fn a_call_that_resembles_a_refused_one_passes() {
    for expression in [
        r#"repeat (int (add 0 1)) "5""#,
        r#"repeat 1.0 "5""#,
        r#"hasKey (.Values.absent) "a" | ternary 1 5"#,
        r#"$none := .Values.absent }}{{ hasKey $none.labels "a" | ternary 1 5"#,
        r#"dig "hpa" "max" 1 (merge dict .Values)"#,
        r#"dig "max" 1 .Values.hpa"#,
        r#"regexMatch "(" "a" | ternary 1 5"#,
    ] {
        let repo = chart_with(expression);
        let mut found = repo.found(".");
        found.retain(|place| !place.starts_with("chart-value-unused"));
        assert_eq!(found, NOTHING, "{expression}");
        assert_eq!(
            first_object(&repo, "web")["spec"]["maxReplicas"],
            5,
            "{expression}"
        );
    }
}

#[test]
fn a_value_that_a_method_reads_is_used() {
    let repo = chart_with(r#".Values.PathValue "autoscaling.maxReplicas""#);
    repo.write("web/values.yaml", "autoscaling:\n  maxReplicas: 5\n");
    assert_eq!(repo.found("."), NOTHING);
}

/// This is no example of the chart, which other tests render too, since it is slow by design.
#[test]
fn a_derived_password_is_the_one_that_helm_gives() {
    let repo = chart_with(r#"derivePassword 2 "long" "correct horse" "ops" "example.com" | quote"#);
    let object = first_object(&repo, "web");
    assert_eq!(object["spec"]["maxReplicas"], "BivoVocq5-Jogm");
}

#[test]
fn a_misspelt_function_gets_a_suggestion() {
    let output = chart_with("5 | toYml").run("--output text .").stdout;
    assert!(
        output.contains("no function `toYml`; did you mean `toYaml`?"),
        "{output}"
    );
}

#[test]
fn what_cannot_be_known_offline_is_unknown() {
    for expression in [
        "randInt 1 3",
        r#"now | date "1""#,
        r#"date "1" .Values.hpa.min"#,
        r#"toDate "2006" "2020" | durationRound"#,
        r#"lookup "v1" "Node" "" "" | len"#,
        r#"(genCA "a" 1).Cert | len"#,
        r#"trunc 1 "é" | len"#,
        r#"has "a" (list (randAlpha 1)) | ternary 1 2"#,
    ] {
        let repo = chart_with(expression);
        assert_eq!(
            first_object(&repo, "web")["spec"]["maxReplicas"],
            "<unknown>",
            "{expression}"
        );
    }
}

#[test]
fn a_value_keeps_its_place_through_a_function() {
    for expression in [
        r#".Values.PathValue "hpa.min""#,
        r#".Values.hpa.min | int64 | printf "%d""#,
        r#"(.Values.hpa | toJson | fromJson).min"#,
        r#"(dict "a" (list .Values.hpa) | toYamlPretty | fromYaml).a | first | pluck "min" | first"#,
    ] {
        let repo = chart_with("9");
        let template = repo.read(TEMPLATE);
        repo.write(
            TEMPLATE,
            template.replace(
                "minReplicas: 3",
                &format!("minReplicas: {{{{ {expression} }}}}"),
            ),
        );
        repo.write("web/values.yaml", "hpa:\n  min: -2\n");
        let found = repo.found(".");
        assert!(!found.is_empty(), "{expression}");
        assert!(
            found
                .iter()
                .all(|place| place.ends_with("@web/values.yaml:2")),
            "{expression}: {found:?}"
        );
    }
}

#[test]
fn no_function_builds_without_limit() {
    for expression in [
        "until 9000000000000",
        "seq 9000000000000",
        r#"printf "%999999d" (until 1000)"#,
        r#"wrapWith 1 (repeat 100000 "-") (repeat 100000 "a")"#,
        r#"regexReplaceAll ".+" (repeat 100000 "a") (repeat 100000 "$0")"#,
        r#"$loop := dict }}{{ set $loop "a" $loop | toToml"#,
        r#"$loop := dict }}{{ set $loop "a" $loop | printf "%q""#,
    ] {
        let found = chart_with(expression).found(".");
        assert_eq!(found, [format!("input-limit@{TEMPLATE}:7")], "{expression}");
    }
}
