//! Tests the language of templates: its syntax, its control flow, unknown values, limits, and the
//! places that findings point at.
//!
//! The real helm gives each output and each failure that the first three tests expect.

use crate::support::{HPA, NOTHING, Repo, VPA, findings, text};

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
/// An expression whose value cannot be known offline.
const LOOKUP: &str = r#"(lookup "v1" "Secret" "shop" "web")"#;

fn chart(values: &str, template: &str) -> Repo {
    Repo::new(&[
        ("web/Chart.yaml", CHART),
        ("web/values.yaml", values),
        ("web/templates/main.yaml", template),
    ])
}

/// Makes a chart whose HPA holds the output of `template` in an annotation.
fn chart_that_shows(values: &str, template: &str) -> Repo {
    let main = format!(
        "{}  annotations:\n    out: {{{{ include \"web/templates/_case.tpl\" . | toJson }}}}\n",
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n\
         spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2}\n\
         metadata:\n  name: web\n"
    );
    let repo = chart(values, &main);
    repo.write(
        "web/templates/_case.tpl",
        template.replace("LOOKUP", LOOKUP),
    );
    repo
}

fn first_object(repo: &Repo) -> serde_json::Value {
    let units = repo.run("render web").json();
    units.as_object().unwrap().values().next().unwrap()[0].clone()
}

fn output(template: &str) -> String {
    let object = first_object(&chart_that_shows("items: [a, null]\n", template));
    let shown = object["metadata"]["annotations"]["out"].as_str();
    shown.unwrap_or("(no output)").into()
}

/// Gives the rule and the message of the first finding.
fn failure(template: &str) -> String {
    let report = chart_that_shows("items: [a, null]\n", template).report(".");
    let first = findings(&report).first();
    first.map_or("(no finding)".into(), |finding| {
        format!("{}: {}", text(&finding["rule"]), text(&finding["message"]))
    })
}

#[test]
fn what_go_takes_gives_the_output_of_go() {
    for (template, expected) in [
        ("{{ 7 | print | }}{{ (8 |) }}", "78"),
        ("{{ ($size := 4) }}{{ $size }}", "44"),
        (
            r#"{{ define "t" }}{{ . }}{{ end }}{{ template "t" $size := 4 }}{{ $size }}"#,
            "44",
        ),
        ("a {{- /* note */}} b {{/* note */ -}} c", "a b c"),
        ("a\u{a0} {{- 1 -}} \u{a0}b", "a\u{a0}1\u{a0}b"),
        ("{ {{- 1 -}} }", "{1}"),
        ("{{ `a\r\nb` }}", "a\nb"),
        (r#"{{ "\xc3\xa9\303\251\u00e9" }}"#, "ééé"),
        (
            r"{{ 'é' }} {{ '\n' }} {{ 0o17 }} {{ 017 }} {{ 1_000 }} {{ 0x1p-2 }}",
            "233 10 15 15 1000 0.25",
        ),
        (
            "{{ -9223372036854775808 }} {{ typeOf 1e2 }} {{ typeOf 0x1e }}",
            "-9223372036854775808 float64 int",
        ),
        (
            "{{ range 4000000000 }}{{ . }}{{ if eq . 2 }}{{ break }}{{ end }}{{ end }}",
            "012",
        ),
        (
            "{{ range $all := list }}{{ else }}{{ $all }}{{ end }}",
            "[]",
        ),
        (
            "{{ $last := 9 }}{{ range $last = 0 }}{{ end }}{{ $last }}",
            "0",
        ),
        (
            "{{ range 2 }}a{{ range list }}{{ else }}{{ break }}{{ end }}b{{ end }}",
            "abab",
        ),
        (
            "{{ range 2 }}a{{ range list }}{{ else }}{{ continue }}{{ end }}b{{ end }}",
            "aa",
        ),
        ("{{ with 0 }}a{{ else with 5 }}{{ . }}{{ end }}", "5"),
        (
            "{{ $none := .Values.absent }}{{ $none.a.b | default 1 }}",
            "1",
        ),
        (
            r#"{{ define "t" }}a{{ end }}{{ define "t" }} {{- /* */}} {{ end }}{{ template "t" }}"#,
            "a",
        ),
        (
            r#"{{ define "t" }}a{{ end }}{{ tpl `{{ define "t" }}{{ end }}{{ template "t" }}` . }}"#,
            "a",
        ),
        (r#"{{ tpl "a<no value>b" . }}"#, "ab"),
        (
            "{{ range 4 }}{{ if eq . 0 }}a{{ else if eq . 1 }}b{{ else if eq . 2 }}c{{ else }}d{{ end }}-{{ end }}",
            "a-b-c-d-",
        ),
        (
            r#"a{{ block "\x74" 1 }}{{ . }}{{ end }}{{ template "t" 2 }}"#,
            "a12",
        ),
        (
            r#"{{ with dict "a" (dict "a" 1) }}{{ list (.a).a (.a) .a.a }}{{ end }}"#,
            "[1 map[a:1] 1]",
        ),
    ] {
        assert_eq!(output(template), expected, "{template}");
    }
}

#[test]
fn a_syntax_error_counts_in_a_branch_that_never_runs() {
    for (action, why) in [
        ("{{ $typo }}", "`$typo` is not defined"),
        (
            "{{ with $inner := 1 }}{{ end }}{{ $inner }}",
            "`$inner` is not defined",
        ),
        (
            r#"{{ $outer := 1 }}{{ block "b" . }}{{ $outer }}{{ end }}"#,
            "`$outer` is not defined",
        ),
        ("{{ $count=1 }}", "`=` is not expected"),
        ("{{ .Values.max-size }}", "needs `index`"),
        ("{{ .Values.size-}}", "needs a space"),
        ("{{ /* note */ }}", "a comment must start"),
        ("{{/* note */ }}", "must follow `*/`"),
        (r#"{{ regexMatch "\d+" "1" }}"#, "unknown escape"),
        (r#"{{ print "a""b" }}"#, "a space is missing"),
        ("{{ not(true) }}", "a space is missing"),
        ("{{ 1 | 2 }}", "followed by a function"),
        ("{{ 09 }}", "not a valid constant"),
        ("{{ 1__0 }}", "not a valid constant"),
        ("{{ break }}", "outside a `range`"),
        (
            "{{ range list }}{{ else }}{{ continue }}{{ end }}",
            "outside a `range`",
        ),
        (
            "{{ with 1 }}{{ else if 2 }}{{ end }}",
            "`if` is not expected",
        ),
        ("{{ else }}{{ else }}", "belongs to no"),
        ("{{ $a, $b := list }}", "`$a` is not defined"),
        (r#"{{ define "t" }}{{ end }}"#, "inside another block"),
        (r#"{{ block "b" }}{{ end }}"#, "a value is missing"),
        (
            r#"{{ block "b" . }}1{{ end }}{{ block "b" . }}2{{ end }}"#,
            "defined twice",
        ),
        ("{{ end }}", "closes no block"),
        ("{{ range list }}", "has no `end`"),
    ] {
        let found = failure(&format!("{{{{ if false }}}}{action}{{{{ end }}}}"));
        assert!(
            found.starts_with("chart-render-failed") && found.contains(why),
            "{action}: {found}"
        );
    }
}

#[test]
fn what_go_fails_to_run_gives_no_output() {
    for template in [
        "{{ nil }}",
        "{{ and }}",
        "{{ 9223372036854775808 }}",
        "{{ $undeclared = 1 }}",
        "{{ range $index, $item := 3 }}{{ end }}",
        "{{ range rest .Values.items }}{{ .name }}{{ end }}",
        "{{ range $item := rest .Values.items }}{{ $item.name }}{{ end }}",
        "{{ (first .Values.items).String }}",
    ] {
        assert_eq!(output(template), "(no output)", "{template}");
        assert_eq!(
            output(&format!("{{{{ if 0 }}}}{template}{{{{ end }}}}ok")),
            "ok"
        );
    }
}

/// A helper that counts `.left` down to nothing, and leaves the number of rounds in `.rounds`.
const COUNTDOWN: &str = r#"{{ define "down" }}{{ if .left }}
{{- $_ := set . "left" (rest .left) }}{{ $_ := set . "rounds" (add1 .rounds) }}
{{- include "down" . }}{{ end }}{{ end }}"#;

#[test]
fn what_depends_on_an_unknown_value_is_unknown() {
    let countdown = format!(
        r#"{COUNTDOWN}{{{{ $state := dict "left" LOOKUP "rounds" 0 }}}}
        {{{{- $_ := include "down" $state }}}}{{{{ $state.rounds }}}}"#
    );
    for template in [
        "{{ 2i }}",
        r#"{{ "\xff" | len }}"#,
        "{{ range 2 }}{{ if LOOKUP }}{{ continue }}{{ end }}a{{ end }}",
        "{{ range 2 }}a{{ if LOOKUP }}{{ break }}{{ end }}{{ end }}",
        "{{ $last := 0 }}{{ range 3 }}{{ $last = . }}{{ if LOOKUP }}{{ break }}{{ end }}{{ end }}{{ $last }}",
        &countdown,
        // No condition is unknown here, but the map never gets empty.
        r#"{{ define "t" }}{{ if . }}{{ include "t" (unset . LOOKUP) }}{{ include "t" . }}{{ end }}{{ end }}
        {{- include "t" (dict "a" 1) }}"#,
        r#"{{ $text := print " " LOOKUP }}{{ if trim $text }}a{{ end }}"#,
        r#"{{ define "t" }}{{ if LOOKUP }}a{{ end }}{{ end }}{{ if include "t" . }}b{{ end }}"#,
    ] {
        assert_eq!(output(template), "<unknown>", "{template}");
        assert_eq!(failure(template), "(no finding)", "{template}");
    }
}

#[test]
fn what_holds_whatever_the_unknown_value_is_stays_known() {
    for (template, expected) in [
        (
            "{{ range 2 }}a{{ if LOOKUP }}{{ continue }}{{ end }}{{ end }}b",
            "aab",
        ),
        ("{{ range LOOKUP }}{{ break }}{{ end }}b", "b"),
        (
            r#"{{ define "t" }}key: {{ LOOKUP }}{{ end }}{{ if include "t" . }}b{{ end }}"#,
            "b",
        ),
    ] {
        assert_eq!(output(template), expected, "{template}");
    }
}

#[test]
fn a_helper_may_include_itself_for_each_item_of_a_long_list() {
    let template = format!(
        r#"{COUNTDOWN}{{{{ $state := dict "left" (until 150) "rounds" 0 }}}}
        {{{{- include "down" $state }}}}{{{{ $state.rounds }}}}"#
    );
    assert_eq!(output(&template), "150");
}

#[test]
fn a_long_loop_frees_what_it_drops_and_keeps_the_rest() {
    let template = r#"
        {{- $seen := dict "stale" 1 }}{{ $alias := dict "inner" $seen }}{{ $_ := set $seen "self" $seen }}
        {{- $kept := list }}{{ $sum := 0 }}
        {{- range $index, $round := until 120 }}
          {{- $dropped := repeat 1000 (repeat 1000 "x") }}
          {{- $sum = add $sum (len $dropped) }}
          {{- if eq $index 100 }}
            {{- $_ := unset $seen "stale" }}{{ $_ := set $.Values "late" (dict "round" $round) }}
            {{- $kept = append $kept $seen }}{{ print "at-" $round " " }}
          {{- end }}
          {{- $_ := set $alias.inner "last" $round }}
          {{- if eq $index 110 }}{{ break }}{{ end }}
        {{- end }}
        {{- $_ := set (first $kept) "after" true }}
        {{- $sum }} {{ keys $seen.self | sortAlpha }} {{ $seen.last }} {{ .Values.late.round }}"#;
    assert_eq!(
        output(template),
        "at-100 111000000 [after last self] 110 100"
    );
}

#[test]
fn a_value_keeps_its_place_through_a_long_loop() {
    let template = format!(
        "{{{{- range 100 }}}}{{{{ $dropped := repeat 1000 (repeat 1000 \"x\") }}}}\
         {{{{ $values := deepCopy $.Values }}}}{{{{ if eq . 99 }}}}\n\
         {HPA}  minReplicas: {{{{ $values.min }}}}\n{{{{ end }}}}{{{{ end }}}}"
    );
    let repo = chart("name: web\nmin: -1\n", &template);
    assert_eq!(repo.found("."), ["hpa-invalid@web/values.yaml:2"]);
}

#[test]
fn what_is_kept_or_nested_too_deep_meets_a_limit() {
    let megabyte = r#"(repeat 1000 (repeat 1000 "x"))"#;
    for (template, why) in [
        (
            format!(
                "{{{{ $all := list }}}}{{{{ range 99 }}}}{{{{ $all = append $all {megabyte} }}}}{{{{ end }}}}"
            ),
            "64 MiB",
        ),
        (
            format!("{{{{ range 99 }}}}{{{{ {megabyte} }}}}{{{{ end }}}}"),
            "64 MiB",
        ),
        (
            format!("{{{{ range 9999 }}}}{{{{ $_ := {megabyte} }}}}{{{{ end }}}}"),
            "1 GiB",
        ),
        (
            format!(
                "{{{{ if 0 }}}}{}{{{{ end }}}}",
                "{{ else if 0 }}".repeat(1001)
            ),
            "1,000",
        ),
        (
            format!("{{{{ {}1{} }}}}", "(".repeat(100), ")".repeat(100)),
            "99 deep",
        ),
        (
            format!("{{{{ tpl `{}` . }}}}", "{{ if 1 }}".repeat(100)),
            "99 deep",
        ),
    ] {
        let report = chart("", &format!("{HPA}# {template}\n")).report(".");
        let [finding] = findings(&report) else {
            panic!("{why}: {report}");
        };
        assert_eq!(finding["rule"], "input-limit", "{why}");
        assert!(text(&finding["message"]).contains(why), "{finding}");
    }
    let chain = format!(
        "{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}",
        "{{ else if 0 }}".repeat(1000)
    );
    assert_eq!(output(&chain.repeat(2)), "aa");
    assert_eq!(
        output(&format!("{{{{ {}1{} }}}}", "(".repeat(99), ")".repeat(99))),
        "1"
    );
}

#[test]
fn a_failure_points_at_its_action_and_not_at_the_end() {
    let line = HPA.lines().count() + 2;
    for (action, rule) in [
        ("{{ .Values.min", "chart-render-failed"),
        (r#"{{ default "1 .Values.min }}"#, "chart-render-failed"),
        ("{{ default `1 .Values.min }}", "chart-render-failed"),
        ("{{/* the minimum }}", "chart-render-failed"),
        ("{{ int (.Values.min }}", "chart-render-failed"),
        ("{{ .Values.min.count }}", "chart-render-failed"),
        ("[{{ .Values.min }}", "yaml-syntax"),
    ] {
        let template =
            format!("{{{{ if .Values.min }}}}\n{HPA}  minReplicas: {action}\n{{{{ end }}}}\n");
        let expected = format!("{rule}@web/templates/main.yaml:{line}");
        assert_eq!(
            chart("min: 1\n", &template).found("."),
            [expected],
            "{action}"
        );
    }
}

fn policies(lines: &str) -> String {
    format!("{VPA}  resourcePolicy:\n    containerPolicies:\n{lines}")
}

#[test]
fn a_value_that_is_printed_twice_is_a_fault_of_the_template() {
    let first = VPA.lines().count() + 3;
    let policy = "      - {containerName: {{ $.Values.name | quote }}, mode: Auto}\n";
    let at = |line: usize| {
        [format!(
            "duplicate-container-policy@web/templates/main.yaml:{line}"
        )]
    };
    let twice = chart("name: app\n", &policies(&policy.repeat(2)));
    let report = twice.report(".");
    assert_eq!(twice.found("."), at(first + 1));
    let related = &findings(&report)[0]["related"];
    assert_eq!(related[0]["line"], first);
    assert_eq!(related[1]["file"], "web/values.yaml");
    // Of two policies for `*`, the first is the one that is ignored.
    assert_eq!(
        chart("name: '*'\n", &policies(&policy.repeat(2))).found("."),
        at(first)
    );
    let in_loop = policies(&format!("{{{{- range 2 }}}}\n{policy}{{{{- end }}}}\n"));
    assert_eq!(chart("name: app\n", &in_loop).found("."), at(first + 1));
}

#[test]
fn a_repeat_or_a_mistake_in_the_values_stays_there() {
    let each = policies(
        "{{- range .Values.names }}\n      - {containerName: {{ . }}, mode: Auto}\n{{- end }}\n",
    );
    for values in ["names:\n- app\n- app\n", "names:\n- &name app\n- *name\n"] {
        let found = chart(values, &each).found(".");
        assert!(
            matches!(&found[..], [only] if only.starts_with("duplicate-container-policy@web/values.yaml")),
            "{found:?}"
        );
    }
    let modes = policies(
        "      - {containerName: app, mode: {{ .Values.mode }}}\n      \
         - {containerName: proxy, mode: {{ .Values.mode }}}\n",
    );
    let found = chart("mode: Sometimes\n", &modes).found(".");
    assert!(
        !found.is_empty() && found.iter().all(|place| place.ends_with("values.yaml:1")),
        "{found:?}"
    );
}

#[test]
fn two_objects_or_keys_from_one_value_are_a_fault_of_the_templates() {
    let hpa = |name: &str, target: &str, most: u32| {
        format!(
            "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: {name}\n\
             spec:\n  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {target}}}\n  \
             maxReplicas: {most}\n"
        )
    };
    let vpa = |name: &str| {
        format!(
            "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\nmetadata: {{name: {name}}}\n\
             spec:\n  updatePolicy: {{updateMode: Recreate}}\n  \
             targetRef: {{apiVersion: apps/v1, kind: Deployment, name: {{{{ .Values.name }}}}}}\n"
        )
    };
    let name = "{{ .Values.name }}";
    let labels = "    {{- toYaml .Values.labels | nindent 4 }}\n";
    for (main, other, expected) in [
        (
            hpa(name, "a", 2),
            hpa(name, "b", 3),
            "duplicate-object@web/templates/other.yaml:4",
        ),
        (
            hpa("a", name, 2),
            hpa("b", name, 2),
            "multiple-horizontal-scalers@web/templates/other.yaml:6",
        ),
        (
            vpa("a"),
            vpa("b"),
            "duplicate-target@web/templates/other.yaml:6",
        ),
        (
            hpa(&format!("a\n  labels:\n{labels}{labels}"), "a", 2),
            String::new(),
            "duplicate-key@web/templates/main.yaml:7",
        ),
    ] {
        let repo = chart("name: web\nlabels: {team: shop}\n", &main);
        repo.write("web/templates/other.yaml", other);
        assert_eq!(repo.found("."), [expected]);
    }
}

#[test]
fn a_silence_at_the_value_still_covers_its_repeat() {
    let policy = "      - {containerName: {{ .Values.name }}, mode: Auto}\n";
    let values = "name: app # vpalint: ignore[duplicate-container-policy]\n";
    assert_eq!(
        chart(values, &policies(&policy.repeat(2))).found("."),
        NOTHING
    );
}

#[test]
fn the_name_of_an_unknown_value_does_not_depend_on_the_order_of_loading() {
    let template = format!(
        "{{{{ $name := \"a\" }}}}{{{{ if {LOOKUP} }}}}{{{{ $name = \"b\" }}}}{{{{ end }}}}\n\
         apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: {{{{ $name }}}}\n\
         spec: {{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, maxReplicas: 0}}\n"
    );
    let repo = chart("", &template);
    let name = || findings(&repo.report("."))[0]["resource"]["name"].clone();
    let alone = name();
    assert!(text(&alone).starts_with("__unknown_"), "{alone}");
    // Files that are loaded earlier shift the ids of the chart's files.
    for number in 0..5 {
        repo.write(format!("{number}.yaml"), "note: nothing\n");
    }
    assert_eq!(name(), alone);
}
