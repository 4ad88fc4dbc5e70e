//! Checks the findings that depend on what surrounds a manifest: the tool that fills it in, the
//! chart that renders it, and the objects and installs beside it.

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA, findings, text};

const EVERY_KIND: &str = "--schema-location default --ignore-missing-schemas .";
const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";

fn rules(repo: &Repo, arguments: &str) -> Vec<String> {
    let report = repo.report(arguments);
    let rules = findings(&report)
        .iter()
        .map(|finding| text(&finding["rule"]));
    rules.map(String::from).collect()
}

/// Gives the rules that report on these documents, which are loose files of one directory.
fn rules_on(documents: &[&str]) -> Vec<String> {
    rules(&Repo::new(&[("all.yaml", &documents.join("---\n"))]), ".")
}

#[track_caller]
fn only_help(repo: &Repo) -> String {
    let report = repo.report(".");
    let [finding] = findings(&report) else {
        panic!("wanted one finding in {report}");
    };
    text(&finding["help"]).into()
}

#[test]
fn text_that_a_tool_replaces_is_unknown_except_in_a_stream() {
    let secret = |value: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: web}}\ndata: {{key: '{value}'}}\n")
    };
    let found = |value| rules(&Repo::new(&[("a.yaml", &secret(value))]), EVERY_KIND);
    for value in [
        "ref+awssm://shop/web#/key",
        "KEY_PLACEHOLDER",
        "PLACEHOLDER_KEY",
        "CHANGE_ME",
    ] {
        assert_eq!(found(value), NOTHING, "{value}");
        let piped = Repo::new(&[]).pipe("--schema-location default -", secret(value));
        assert_eq!(piped.status, 1, "{value}");
    }
    for value in [
        "git+ssh://shop",
        "ref+vault",
        "key_placeholder",
        "PLACEHOLDERS_KEY",
    ] {
        assert_eq!(found(value), ["schema"], "{value}");
    }
}

#[test]
fn a_tools_input_is_no_object_unless_something_deploys_it() {
    let found = |text: &str| rules(&Repo::new(&[("a.yaml", text)]), EVERY_KIND);
    let installer = "apiVersion: v1\nmetadata: {name: shop}\nbaseDomain: shop.example\n";
    let recipe = "apiVersion: v1alpha1\nkind: Recipe\nmetadata: {name: read-10M}\nspec: {}\n";
    for text in [installer, recipe] {
        assert_eq!(found(text), NOTHING);
        let deployed = Repo::new(&[
            ("a.yaml", text),
            ("kustomization.yaml", "resources: [a.yaml]"),
        ]);
        assert_eq!(deployed.run(EVERY_KIND).status, 1, "{text}");
    }
    assert_ne!(found(&recipe.replace("Recipe", "Service")), NOTHING);
    for text in [
        "apiVersion: v1\nmetadata: {name: shop}\ndata: {mode: fast}\n",
        "apiVersion: v1\nmetadata: {name: shop}\n",
        "apiVersion: v1\nknid: Namespace\nmetadata: {name: shop}\n",
    ] {
        assert_eq!(found(text), ["schema"], "{text}");
    }
}

#[test]
fn only_a_default_that_is_meant_to_be_filled_in_is_excused() {
    let pod = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: {{ .Values.image }}
      envFrom: [{secretRef: {name: {{ .Values.secret }}}}]
      ports: [{containerPort: {{ .Values.port }}}]
";
    let chart = |values: &str| {
        Repo::new(&[
            ("web/Chart.yaml", CHART),
            ("web/values.yaml", values),
            ("web/templates/pod.yaml", pod),
        ])
    };
    let unfilled = chart("image: ''\nsecret: set_me\nport: 80\n");
    assert_eq!(unfilled.found(EVERY_KIND), NOTHING);
    assert_eq!(
        unfilled
            .found(&format!("--min-severity info {EVERY_KIND}"))
            .len(),
        2
    );
    unfilled.write(".vpalint.yaml", "releases: [{chart: web}]\n");
    assert_eq!(unfilled.found(EVERY_KIND).len(), 2);
    assert_eq!(
        chart("image: app\nsecret: my_login\nport: 70000\n").found(EVERY_KIND),
        [
            "builtin-invalid@web/values.yaml:2",
            "builtin-invalid@web/values.yaml:3"
        ]
    );
}

/// Gives a chart with a helper that follows a dotted path, and values that are one level too high.
fn chart_with_path_helper(step: &str, call: &str) -> Repo {
    let helper = format!(
        r#"{{{{- define "byPath" }}}}{{{{ $at := .root.Values }}}}
{{{{- range splitList "." .path }}}}{step}{{{{ end }}}}{{{{ toJson $at }}}}{{{{ end }}}}"#
    );
    let note = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: note}}\n# {call}\n");
    let hpa = format!("{{{{ if .Values.autoscaling.hpa.enabled }}}}\n{HPA}{{{{ end }}}}\n");
    Repo::new(&[
        ("web/Chart.yaml", CHART),
        (
            "web/values.yaml",
            "note: {text: hi}\nautoscaling: {hpa: {enabled: false}}\n",
        ),
        ("web/values-live.yaml", "autoscaling: {enabled: true}\n"),
        ("web/templates/_helpers.tpl", &helper),
        ("web/templates/note.yaml", &note),
        ("web/templates/hpa.yaml", &hpa),
    ])
}

#[test]
fn a_helper_that_follows_a_path_reads_only_that_path() {
    let step = "{{ $at = index $at . }}";
    let call = |path: &str| format!(r#"{{{{ include "byPath" (dict "path" {path} "root" $) }}}}"#);
    assert_eq!(
        only_help(&chart_with_path_helper(step, &call(r#""note.text""#))),
        "did you mean `autoscaling.hpa.enabled`?"
    );
    let changed_dict = r#"{{ $d := dict "path" "note" "root" $ }}{{ $_ := set $d "path" (print "auto" "scaling") }}{{ include "byPath" $d }}"#;
    let early_end = "{{ if true }}{{ break }}{{ end }}{{ $at = index $at . }}";
    let some_steps = "{{ if false }}{{ $at = index $at . }}{{ end }}";
    for (step, call) in [
        (step, call(r#""autoscaling.enabled""#)),
        (step, call(r#"(print "auto" "scaling")"#)),
        (step, call(r#"(default "note" (print "auto" "scaling"))"#)),
        (step, changed_dict.into()),
        (early_end, call(r#""note""#)),
        (some_steps, call(r#""note""#)),
    ] {
        assert_eq!(
            chart_with_path_helper(step, &call).found("."),
            NOTHING,
            "{step} {call}"
        );
    }
}

#[test]
fn a_target_in_a_disabled_subchart_is_missing() {
    let umbrella = |switch: &str, values: &str, workload: &str| {
        let chart = format!("{CHART}dependencies: [{{name: till, version: 1.0.0, {switch}}}]\n");
        Repo::new(&[
            ("web/Chart.yaml", &chart),
            ("web/values.yaml", values),
            ("web/templates/hpa.yaml", HPA),
            ("web/charts/till/Chart.yaml", &CHART.replace("web", "till")),
            ("web/charts/till/templates/web.yaml", workload),
        ])
    };
    let condition = "condition: till.enabled";
    let off = "till: {enabled: false}";
    assert!(
        only_help(&umbrella(condition, off, DEPLOYMENT)).starts_with("set `till.enabled: true`")
    );
    assert!(
        only_help(&umbrella(
            "tags: [front]",
            "tags: {front: false}",
            DEPLOYMENT
        ))
        .starts_with("set `tags.front: true`")
    );
    assert_eq!(
        umbrella(condition, "till: {enabled: true}", DEPLOYMENT).found("."),
        NOTHING
    );
    assert_eq!(
        umbrella(condition, off, &DEPLOYMENT.replace("web", "till")).found("."),
        NOTHING
    );
    let replaced = umbrella(condition, off, DEPLOYMENT);
    replaced.write("plain/web.yaml", DEPLOYMENT);
    assert_eq!(replaced.found("."), NOTHING);
}

#[test]
fn a_namesake_in_another_group_is_not_the_target() {
    let of_kind = |text: &str| text.replace("Deployment", "StatefulSet");
    let in_kruise = |text: &str| text.replace("apps/v1", "apps.kruise.io/v1beta1");
    let help = |documents: &[&str]| only_help(&Repo::new(&[("a.yaml", &documents.join("---\n"))]));
    let hpa = of_kind(HPA);
    let built_in = of_kind(DEPLOYMENT);
    let twin = in_kruise(&built_in);
    assert_eq!(
        help(&[&hpa, &twin]),
        "write `apiVersion: apps.kruise.io/v1beta1`"
    );
    assert_eq!(
        help(&[&in_kruise(&hpa), &built_in]),
        "write `apiVersion: apps/v1`"
    );
    assert!(help(&[&of_kind(VPA), &twin]).starts_with("a VPA finds only the built-in"));
    assert_eq!(rules_on(&[&in_kruise(&hpa), &twin]), NOTHING);
    assert_eq!(rules_on(&[&hpa, &twin, &built_in]), NOTHING);
    assert_eq!(rules_on(&[&hpa, &twin.replace("shop", "depot")]), NOTHING);
    let clone_set = DEPLOYMENT.replace(
        "apps/v1\nkind: Deployment",
        "apps.kruise.io/v1alpha1\nkind: CloneSet",
    );
    assert!(help(&[HPA, &clone_set]).starts_with("write `kind: CloneSet`"));
}

fn http_scaler(name: &str, annotations: &str) -> String {
    format!(
        "apiVersion: http.keda.sh/v1alpha1
kind: HTTPScaledObject
metadata: {{name: {name}, namespace: shop, annotations: {{{annotations}}}}}
spec:
  scaleTargetRef: {{name: web, service: web, port: 80}}
"
    )
}

#[test]
fn an_http_scaled_object_is_a_horizontal_scaler() {
    let conflict = ["multiple-horizontal-scalers"];
    let plain = http_scaler("front", "");
    let annotated = |key: &str, value: &str| {
        http_scaler(
            "front",
            &format!("httpscaledobject.keda.sh/{key}: '{value}'"),
        )
    };
    let skip = "skip-scaledobject-creation";
    assert_eq!(rules_on(&[HPA, &plain]), conflict);
    assert_eq!(rules_on(&[HPA, &annotated(skip, "false")]), conflict);
    assert_eq!(rules_on(&[&plain, &http_scaler("back", "")]), conflict);
    assert_eq!(
        rules(
            &Repo::new(&[("a/hpa.yaml", HPA), ("b/http.yaml", &plain)]),
            "."
        ),
        conflict
    );
    let made = HPA.replace("  namespace: shop", "  namespace: shop\n  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: front, uid: a}]");
    assert_eq!(rules_on(&[&made, &plain]), NOTHING);
    for other in [
        annotated(skip, "true"),
        annotated(skip, "${SKIP}"),
        annotated("orphan-scaledobject", "true"),
        plain.replace("shop", "depot"),
        plain.replace("{name: web,", "{name: web, kind: StatefulSet,"),
    ] {
        assert_eq!(rules_on(&[HPA, &other]), NOTHING, "{other}");
    }
    let single = format!("{DEPLOYMENT}  replicas: 1\n");
    assert_eq!(rules_on(&[VPA, &single]), ["replicas-below-min"]);
    assert_eq!(rules_on(&[VPA, &single, &plain]), NOTHING);
}

#[test]
fn the_default_limit_of_a_limit_range_caps_a_request() {
    let vpa = format!(
        "{VPA}  resourcePolicy:
    containerPolicies: [{{containerName: app, controlledValues: RequestsOnly, minAllowed: {{memory: 512Mi}}}}]
"
    );
    let range = |entry: &str| {
        format!(
            "apiVersion: v1\nkind: LimitRange\nmetadata: {{name: limits, namespace: shop}}\nspec: {{limits: [{{{entry}}}]}}\n"
        )
    };
    let low = range("type: Container, default: {memory: 256Mi}");
    let high = range("type: Container, default: {memory: 1Gi}").replace("limits,", "roomy,");
    let capped = ["requests-only-capped"];
    assert_eq!(rules_on(&[&vpa, DEPLOYMENT, &low]), capped);
    assert_eq!(
        rules_on(&[
            &vpa,
            DEPLOYMENT,
            &range("type: Container, max: {memory: 256Mi}")
        ]),
        capped
    );
    let own_limit = DEPLOYMENT.replace("resources: {", "resources: {limits: {memory: 1Gi}, ");
    assert_eq!(rules_on(&[&vpa, &own_limit, &low]), NOTHING);
    assert_eq!(rules_on(&[&vpa, DEPLOYMENT, &low, &high]), NOTHING);
    assert_eq!(
        rules_on(&[&vpa, DEPLOYMENT, &low.replace("shop", "depot")]),
        NOTHING
    );
    assert_eq!(
        rules_on(&[
            &vpa,
            DEPLOYMENT,
            &low.replace("default:", "defaultRequest:")
        ]),
        NOTHING
    );
}

fn component(name: &str, role: &str, argument: &str) -> String {
    let container = format!("image: 'example.org/vpa-{role}:1.7.1', args: ['{argument}'],");
    DEPLOYMENT
        .replace("web", name)
        .replace("image: app,", &container)
}

#[test]
fn a_logging_flag_takes_what_klog_takes() {
    let found = |argument| rules_on(&[&component("updater", "updater", argument)]);
    for argument in [
        "--stderrthreshold=info",
        "--stderrthreshold=2",
        "--vmodule=updater=4,cluster_*=2,",
        "--log_backtrace_at=main.go:42",
        "--log-backtrace-at=",
        "--v=-1",
    ] {
        assert_eq!(found(argument), NOTHING, "{argument}");
    }
    for argument in [
        "--stderrthreshold=debug",
        "--alsologtostderrthreshold=warn",
        "--vmodule=4",
        "--vmodule=updater=-1",
        "--log-backtrace-at=main:42",
        "--log-file-max-size=-1",
        "--v=info",
        "--v=4294967296",
    ] {
        assert_eq!(found(argument), ["install-invalid-flag"], "{argument}");
    }
}

#[test]
fn a_vpa_needs_a_default_recommender_only_if_the_whole_install_is_in_sight() {
    let frugal = component("frugal", "recommender", "--recommender-name=frugal");
    let others = [("updater", "updater"), ("webhook", "admission-controller")]
        .map(|(name, role)| component(name, role, "--v=2"))
        .join("---\n");
    let naming = |name: &str| format!("{VPA}  recommenders: [{{name: {name}}}]\n");
    assert_eq!(rules_on(&[VPA, &frugal, &others]), ["unknown-recommender"]);
    assert_eq!(
        rules_on(&[&naming("default"), &frugal, &others]),
        ["unknown-recommender"]
    );
    assert_eq!(rules_on(&[&naming("frugal"), &frugal, &others]), NOTHING);
    assert_eq!(rules_on(&[VPA, &frugal]), NOTHING);
    for argument in ["--v=2", "--recommender-name=${NAME}"] {
        let second = component("second", "recommender", argument);
        assert_eq!(
            rules_on(&[VPA, &frugal, &second, &others]),
            NOTHING,
            "{argument}"
        );
    }
    let stated = Repo::new(&[
        ("all.yaml", &[VPA, &frugal, &others].join("---\n")),
        (".vpalint.yaml", "recommenders: [default, frugal]\n"),
    ]);
    assert_eq!(stated.found("."), NOTHING);
}

#[test]
fn no_replicas_stop_an_hpa_and_do_not_stop_keda() {
    let stopped = DEPLOYMENT.replacen("spec:\n", "spec:\n  replicas: 0\n", 1);
    let keda = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 2
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: '70'}}]
";
    for (scaler, rule) in [(HPA, "ineffective-setting"), (keda, "replicas-with-scaler")] {
        let repo = Repo::new(&[("web.yaml", &stopped), ("scaler.yaml", scaler)]);
        assert_eq!(rules(&repo, "--min-severity info ."), [rule]);
    }
}

#[test]
fn an_overlay_that_keeps_the_name_does_not_hide_a_rename_in_another() {
    let workload = DEPLOYMENT.replacen("spec:\n", "spec:\n  replicas: 3\n", 1);
    let repo = Repo::new(&[
        ("base/all.yaml", &format!("{workload}---\n{VPA}")),
        ("base/kustomization.yaml", "resources: [all.yaml]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
        (
            "staging/kustomization.yaml",
            "resources: [../base]\nnamePrefix: staging-\n",
        ),
    ]);
    assert_eq!(rules(&repo, "prod"), NOTHING);
    for path in ["staging", "."] {
        assert_eq!(rules(&repo, path), ["target-mismatch"], "{path}");
    }
}
