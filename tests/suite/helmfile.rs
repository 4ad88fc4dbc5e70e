//! Checks the releases that a helmfile declares.
//!
//! `ci/compare_helmfile.py` holds `testdata/helmfile` to the real helmfile. The tests here are
//! about positions, unknown values, and what is reported.

use serde_json::{Value, json};

use crate::lsp_client::Editor;
use crate::support::{NOTHING, Repo, findings, text, vpa, write_chart};

/// Makes a repository with the chart `charts/web`, whose HPA scales from 1 to 5 by default.
fn repo(files: &str) -> Repo {
    let repo = Repo::of_text(files);
    write_chart(&repo, "charts/web", 1);
    repo
}

/// Makes a repository whose helmfile has one release, with these further fields.
fn with_release(fields: &str, other_files: &str) -> Repo {
    repo(&format!(
        "# file: helmfile.yaml.gotmpl
releases:
  - name: web
    namespace: shop
    chart: ./charts/web
{fields}
{other_files}"
    ))
}

/// Gives the minimum and the maximum of the HPA in each release of a helmfile.
fn bounds(repo: &Repo) -> Value {
    let units = repo.run("render .").json();
    let mut bounds = Vec::new();
    for (title, objects) in units.as_object().unwrap() {
        let spec = &objects[0]["spec"];
        if title.contains("(release ") {
            bounds.push(json!([spec["minReplicas"], spec["maxReplicas"]]));
        }
    }
    bounds.into()
}

/// Gives the findings of every severity. The sample chart has no workload, so that is left out.
fn reported(repo: &Repo) -> Vec<String> {
    let mut found = repo.found("--min-severity info .");
    found.retain(|place| !place.starts_with("target-not-found"));
    found
}

fn titles(repo: &Repo) -> Vec<String> {
    let units = repo.run("render .").json();
    let titles = units.as_object().unwrap().keys();
    let releases = titles.filter_map(|title| title.split_once("(release "));
    releases
        .map(|(_, rest)| rest.trim_end_matches(')').into())
        .collect()
}

const TWO_ENVIRONMENTS: &str = "# file: helmfile.yaml.gotmpl
environments:
  staging: {values: [staging.yaml]}
  live: {values: [live.yaml]}
---
helmfiles:
  - path: apps/helmfile.yaml.gotmpl
    values:
      - {{ toYaml .Values | nindent 8 }}
# file: apps/helmfile.yaml.gotmpl
releases:
  - {name: web, namespace: shop, chart: ../charts/web, values: [web.yaml.gotmpl]}
# file: apps/web.yaml.gotmpl
hpa: {{ .Values.scale | toYaml | nindent 2 }}
# file: staging.yaml
scale: {min: 1, max: 2}
# file: live.yaml
scale:
  max: 3
  min: 6
";

#[test]
fn a_finding_points_at_the_environments_value() {
    let repo = repo(TWO_ENVIRONMENTS);
    let expected = ["hpa-invalid@live.yaml:2"];
    assert_eq!(reported(&repo), expected);
    assert_eq!(
        titles(&repo),
        [
            "shop/web of apps/helmfile.yaml.gotmpl, environment live",
            "shop/web of apps/helmfile.yaml.gotmpl, environment staging"
        ]
    );
    for named in [
        "helmfile.yaml.gotmpl",
        "apps/helmfile.yaml.gotmpl",
        "apps/web.yaml.gotmpl",
        "live.yaml",
    ] {
        assert_eq!(repo.found(named), expected, "{named}");
    }
    assert_eq!(repo.found("staging.yaml"), NOTHING);
    assert!(repo.run("inventory .").stdout.contains("environment live"));
}

#[test]
fn only_what_a_change_of_the_environment_causes_is_new() {
    let repo = repo(TWO_ENVIRONMENTS).committed();
    assert_eq!(repo.found("--new-since HEAD ."), NOTHING);
    repo.write("staging.yaml", "scale: {min: 4, max: 2}\n");
    assert_eq!(
        repo.found("--new-since HEAD ."),
        ["hpa-invalid@staging.yaml:1"]
    );
}

#[test]
fn the_editor_follows_a_change_of_values_or_of_the_helmfile() {
    let repo = repo(TWO_ENVIRONMENTS);
    let values = repo.read("live.yaml");
    let helmfile = repo.read("helmfile.yaml.gotmpl");
    let mut editor = Editor::of(repo);
    editor.open("live.yaml", &values);
    editor.open("helmfile.yaml.gotmpl", &helmfile);
    assert_eq!(editor.rules("live.yaml"), "hpa-invalid");
    editor.change("live.yaml", &values.replace("max: 3", "max: 9"));
    assert_eq!(editor.rules("live.yaml"), "");
    editor.change("live.yaml", &values);
    assert_eq!(editor.rules("live.yaml"), "hpa-invalid");
    editor.change(
        "helmfile.yaml.gotmpl",
        &helmfile.replace("[live.", "[staging."),
    );
    assert_eq!(editor.rules("live.yaml"), "");
}

#[test]
fn releases_without_a_namespace_share_one() {
    let repo = repo(
        "# file: helmfile.yaml
releases: [{name: web, chart: ./charts/web}, {name: sizing, chart: ./sizing}]
# file: sizing/Chart.yaml
{name: sizing, version: 1.0.0}
",
    );
    repo.write(
        "sizing/templates/vpa.yaml",
        vpa("Recreate").replace("  namespace: shop\n", ""),
    );
    let found = repo.found(".");
    assert!(
        matches!(&found[..], [only] if only.starts_with("hpa-conflict")),
        "{found:?}"
    );
}

#[test]
fn a_key_inside_an_unknown_value_does_not_bring_back_the_defaults() {
    let repo = with_release(
        "    values: [{hpa: {{ env \"HPA\" }} }]
    set: [{name: hpa.min, value: 6}, {name: hpa.enabled, value: true}]",
        "",
    );
    assert_eq!(repo.found("."), NOTHING);
    assert_ne!(repo.not_checked("."), NOTHING);
}

#[test]
fn line_ends_change_nothing() {
    let repo = repo(&TWO_ENVIRONMENTS.replace("---\n", "---\r\n"));
    let values = repo.read("live.yaml").replace('\n', "\r\n");
    repo.write("live.yaml", format!("\u{feff}{values}"));
    assert_eq!(repo.found("."), ["hpa-invalid@live.yaml:2"]);
}

#[test]
fn releases_meet_only_in_one_environment_and_context() {
    let with_vpa = |hpa_fields: &str, vpa_fields: &str| {
        let repo = repo(&format!(
            "# file: helmfile.yaml.gotmpl
environments: {{staging: {{}}, live: {{}}}}
---
releases:
  - name: web
    namespace: shop
    chart: ./charts/web
    {hpa_fields}
  - name: sizing
    chart: ./sizing
    {vpa_fields}
# file: sizing/vpa.yaml
{}",
            vpa("Recreate")
        ));
        repo.found(".")
    };
    let in_live = "installed: {{ eq .Environment.Name \"live\" }}";
    let in_staging = "installed: {{ eq .Environment.Name \"staging\" }}";
    assert_eq!(with_vpa(in_live, in_live).len(), 1);
    assert_eq!(with_vpa(in_live, in_staging), NOTHING);
    assert_eq!(with_vpa("kubeContext: east", "kubeContext: west"), NOTHING);
    assert_eq!(with_vpa("", "installed: {{ env \"SIZING\" }}"), NOTHING);
}

#[test]
fn what_only_a_run_knows_is_never_the_charts_default() {
    let secrets = "# file: secrets.yaml
hpa:
  max: ENC[AES256_GCM,data:x,type:int]
sops: {version: 3.9.0}
# file: stored.yaml
hpa: {max: ref+vault://scale#max}
";
    for fields in [
        "    set: [{name: hpa.max, value: {{ env \"MAX\" | default 2 }}}]",
        "    set: [{name: hpa.max, value: {{ exec \"ceiling\" (list) }}}]",
        "    set: [{name: hpa.max, value: \"ref+awsssm://max\"}]",
        "    set: [{name: hpa.max, value: {{ .Values.fromCommandLine }}}]",
        "    env: [{name: hpa.max, value: MAX}]",
        "    secrets: [secrets.yaml]",
        "      - stored.yaml",
        "      - hpa:\n          {{- if env \"BIG\" }}\n          max: 9\n          {{- end }}",
    ] {
        let repo = with_release(
            &format!("    values:\n      - hpa: {{min: 6}}\n{fields}"),
            secrets,
        );
        assert_eq!(bounds(&repo), json!([[6, "<unknown>"]]), "{fields}");
        assert_eq!(repo.found("."), NOTHING, "{fields}");
        assert_ne!(repo.not_checked("."), NOTHING, "{fields}");
    }
}

#[test]
fn a_secrets_file_hides_only_its_own_keys() {
    let repo = with_release(
        "    values: [{hpa: {min: 6}}]\n    secrets: [secrets.yaml]",
        "# file: secrets.yaml\npassword: hunter2hunter2\n",
    );
    assert_eq!(bounds(&repo), json!([[6, 5]]));
    repo.write("secrets.yaml", "password: \"hunter2hunter2\n");
    assert_eq!(repo.not_checked("."), ["helmfile.yaml.gotmpl:6"]);
    assert!(!repo.run("--min-severity info .").stdout.contains("hunter2"));
}

#[test]
fn a_layer_of_an_environment_that_is_out_of_sight_hides_those_below_it() {
    for (values, expected) in [
        ("[{max: 2}, absent.yaml]", json!([[1, "<unknown>"]])),
        ("[{max: 2}, more.hcl]", json!([[1, "<unknown>"]])),
        ("[absent.yaml, {max: 2}]", json!([[1, 2]])),
    ] {
        let repo = repo(&format!(
            "# file: helmfile.yaml.gotmpl
environments:
  default: {{values: {values}}}
---
releases:
  - name: web
    chart: ./charts/web
    values:
      - hpa: {{max: {{{{ .Values | get \"max\" 7 }}}} }}
# file: more.hcl
values {{}}
"
        ));
        assert_eq!(bounds(&repo), expected, "{values}");
        let gaps = repo.not_checked(".");
        assert!(gaps.contains(&"helmfile.yaml.gotmpl:2".into()), "{gaps:?}");
    }
}

#[test]
fn no_release_passes_unmentioned() {
    for (helmfile, line) in [
        ("releases:\n- name: a\n  chart: stable/a", 3),
        ("releases:\n- name: a\n  chart: oci://registry.example/a", 3),
        ("releases:\n- name: a\n  chart: ./absent", 3),
        ("releases:\n- name: a\n  chart: {{ env \"CHART\" }}", 3),
        ("releases:\n- name: a\n  inherit: [{template: absent}]", 3),
        (
            "releases:\n{{ if env \"A\" }}\n- {name: a, chart: ./a}\n{{ end }}",
            3,
        ),
        ("releases:\n{{ fail \"no\" }}", 2),
        (
            "helmfiles:\n- git::https://git.example/a.git@helmfile.yaml",
            2,
        ),
        ("helmfiles:\n- absent/*.yaml", 2),
        ("helmfiles:\n- helmfile.yaml.gotmpl", 2),
        ("bases:\n- helmfile.yaml.gotmpl", 2),
        ("bases:\n- ../outside.yaml", 2),
    ] {
        let repo = Repo::new(&[("helmfile.yaml.gotmpl", helmfile)]);
        assert_eq!(
            reported(&repo),
            [format!("not-checked@helmfile.yaml.gotmpl:{line}")],
            "{helmfile}"
        );
    }
}

#[test]
fn what_helmfile_certainly_refuses_is_an_error() {
    for (name, helmfile, expected) in [
        ("helmfile.yaml", "releases:\n- name: a: b", "yaml-syntax"),
        (
            "helmfile.yaml",
            "bases: []\nreleases: {a: b}",
            "chart-render-failed",
        ),
        (
            "helmfile.yaml",
            "releases:\n- {name: a, chart: ./a, vaules: []}",
            "chart-render-failed",
        ),
        (
            "helmfile.yaml.gotmpl",
            "releases:\n{{ if true }}",
            "chart-render-failed",
        ),
    ] {
        let repo = Repo::new(&[(name, helmfile)]);
        assert_eq!(
            repo.found("."),
            [format!("{expected}@{name}:2")],
            "{helmfile}"
        );
    }
    let repo = with_release(
        "    values: [web.yaml.gotmpl]",
        "# file: web.yaml.gotmpl\nhpa: {{ toYml .Values }}\n",
    );
    assert_eq!(repo.found("."), ["chart-render-failed@web.yaml.gotmpl:1"]);
}

#[test]
fn other_tools_files_are_no_helmfiles() {
    let repo = Repo::new(&[
        (
            ".github/workflows/helmfile.yaml",
            "on: push\njobs: {a: b: c}",
        ),
        ("helmwave.yml", "releases:\n- {name: a, chart: stable/a}"),
        ("helmfile/notes.yaml", "releases: [1.0, 1.1]"),
    ]);
    assert_eq!(reported(&repo), NOTHING);
}

#[test]
fn a_missing_values_file_is_skipped_only_where_the_handler_says_so() {
    let values = "    values: [{hpa: {min: 6}}, absent.yaml]";
    let strict = with_release(values, "");
    assert_eq!(strict.found("."), NOTHING);
    assert_eq!(strict.not_checked("."), ["helmfile.yaml.gotmpl:5"]);
    let lenient = with_release(&format!("{values}\n    missingFileHandler: Warn"), "");
    assert_eq!(bounds(&lenient), json!([[6, 5]]));
}

#[test]
fn a_helmfile_from_before_version_1_is_a_template_by_any_name() {
    let repo = repo(
        "# file: helmfile.yaml
environments:
  default: {values: [{max: 8}]}
releases:
  - name: web
    chart: ./charts/web
    values:
      - hpa:
          max: {{ .Values.max }}
",
    );
    assert_eq!(bounds(&repo), json!([[1, 8]]));
    assert_eq!(reported(&repo), NOTHING);
}

#[test]
fn any_environment_is_one_for_each_file_that_fits() {
    let repo = repo(
        "# file: helmfile.yaml.gotmpl
environments:
  {{ .Environment.Name }}:
    values: [envs/common.yaml, \"envs/{{ .Environment.Name }}.yaml\"]
---
releases:
  - {name: web, chart: ./charts/web, values: [{hpa: {max: {{ .Values.max }} }}]}
# file: envs/common.yaml
max: 2
# file: envs/east.yaml
max: 7
# file: envs/west.yaml
max: 8
",
    );
    assert_eq!(bounds(&repo), json!([[1, 7], [1, 8]]));
    assert_eq!(repo.not_checked("."), NOTHING);
    let helmfile = repo.read("helmfile.yaml.gotmpl");
    let (_, releases) = helmfile.split_once("---").unwrap();
    let bases = "bases: [\"bases/{{ .Environment.Name }}.yaml\"]";
    repo.write("helmfile.yaml.gotmpl", format!("{bases}\n---{releases}"));
    repo.write(
        "bases/north.yaml",
        "environments: {north: {values: [{max: 9}]}}",
    );
    assert_eq!(bounds(&repo), json!([[1, 9]]));
}

#[test]
fn an_environment_that_nobody_defines_counts_only_for_its_own_releases() {
    let repo = repo(
        "# file: helmfile.yaml
environments: {live: {}}
---
helmfiles: [plain.yaml, trial.yaml]
releases: [{name: web, chart: ./charts/web}]
# file: plain.yaml
releases: [{name: plain, chart: ./charts/web}]
# file: trial.yaml
environments: {trial: {}}
---
releases: [{name: trial, chart: ./charts/web}]
",
    );
    assert_eq!(
        titles(&repo),
        [
            "plain of plain.yaml, environment default",
            "trial of trial.yaml, environment trial",
            "web of helmfile.yaml, environment live"
        ]
    );
}

#[test]
fn patches_are_applied_and_a_post_renderer_is_reported() {
    let patched = with_release(
        "    values: [{hpa: {min: 6}}]\n    strategicMergePatches: [patch.yaml.gotmpl]",
        "# file: patch.yaml.gotmpl
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  maxReplicas: {{ add .Values.hpa.min 1 }}
",
    );
    assert_eq!(bounds(&patched), json!([[6, 7]]));
    assert_eq!(reported(&patched), NOTHING);
    let piped = with_release("    postRenderer: ./mend.sh", "");
    assert_eq!(piped.not_checked("."), ["helmfile.yaml.gotmpl:5"]);
}

#[test]
fn a_values_file_is_neither_a_manifest_nor_a_guess_for_another_chart() {
    let repo = repo(
        "# file: helmfile.yaml
releases:
  - name: raw
    chart: stable/raw
    values: [raw.yaml.gotmpl, charts/web/values-raw.yaml]
# file: raw.yaml.gotmpl
resources:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: {{ .Release.Name }}
# file: charts/web/values-raw.yaml
hpa: {min: 9}
",
    );
    assert_eq!(reported(&repo), ["not-checked@helmfile.yaml:3"]);
}

#[test]
fn values_that_a_remote_chart_shares_are_not_unused() {
    let unused = |other_values: &str| {
        let other = format!("  - {{name: db, chart: stable/db, values: [{other_values}]}}");
        let repo = with_release(
            &format!("    values: [shared.yaml]\n{other}"),
            "# file: shared.yaml\nautoscaling: {enabled: true}\n",
        );
        repo.found(".")
    };
    assert_eq!(unused("shared.yaml"), NOTHING);
    assert_eq!(unused(""), ["chart-value-unused@shared.yaml:1"]);
}

#[test]
fn a_remote_chart_is_checked_in_the_version_that_is_locked() {
    let repo = Repo::of_text(
        "# file: deploy/helmfile.yaml
repositories: [{name: shop, url: \"https://charts.example\"}]
releases:
  - {name: web, chart: shop/web, version: \">=0.9\", values: [{hpa: {max: 9}}]}
# file: deploy/helmfile.lock
dependencies: [{name: web, repository: \"https://charts.example\", version: 1.0.0}]
",
    );
    write_chart(&repo, "mirror/old", 2);
    write_chart(&repo, "mirror/new", 3);
    repo.write(
        "mirror/new/Chart.yaml",
        "apiVersion: v2\nname: web\nversion: 2.0.0\n",
    );
    let units = repo.run("render deploy --chart-dir mirror").json();
    let spec = &units["mirror/old (release web of helmfile.yaml)"][0]["spec"];
    assert_eq!([&spec["minReplicas"], &spec["maxReplicas"]], [2, 9]);
}

const VPA_TEMPLATE: &str = "apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: other}
  updatePolicy: {{ toYaml .Values.policy | nindent 4 }}
";

#[test]
fn off_is_a_string_in_a_helmfile_and_a_boolean_in_a_values_file() {
    let found = |values: &str| {
        let repo = with_release(
            &format!("    values: [{values}]"),
            "# file: off.yaml\npolicy: {updateMode: Off}\n",
        );
        repo.write("charts/web/templates/vpa.yaml", VPA_TEMPLATE);
        repo.found(".")
    };
    assert_eq!(found("{policy: {updateMode: Off}}"), NOTHING);
    assert_eq!(found("off.yaml"), ["yaml-boolean-mode@off.yaml:1"]);
}

#[test]
fn a_fix_changes_the_environments_value() {
    let repo = repo(
        "# file: helmfile.yaml
environments: {live: {values: [live.yaml]}}
---
releases: [{name: web, chart: ./charts/web, values: [web.yaml.gotmpl]}]
# file: web.yaml.gotmpl
policy:
  updateMode: {{ .Values.mode }}
# file: live.yaml
mode: initial
",
    );
    repo.write("charts/web/templates/vpa.yaml", VPA_TEMPLATE);
    repo.run("--fix .");
    assert_eq!(repo.read("live.yaml"), "mode: Initial\n");
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn each_of_many_environments_keeps_its_own_values() {
    let environment = |max| format!("  stage-{max}: {{values: [{{max: {max}}}]}}\n");
    let environments: String = (1..=9).map(environment).collect();
    let repo = repo(&format!(
        "# file: helmfile.yaml.gotmpl
environments:
{environments}---
releases:
  - {{name: web, chart: ./charts/web, values: [web.yaml.gotmpl]}}
# file: web.yaml.gotmpl
hpa: {{max: {{{{ .Values.max }}}} }}
"
    ));
    let expected: Value = (1..=9).map(|max| json!([1, max])).collect();
    assert_eq!(bounds(&repo), expected);
}

#[test]
fn helmfiles_that_multiply_end_at_a_bound() {
    let repo = Repo::new(&[("helmfile.yaml", "helmfiles: [level-0.yaml]")]);
    for level in 0..12 {
        let next = vec![format!("level-{}.yaml", level + 1); 8].join(", ");
        repo.write(
            format!("level-{level}.yaml"),
            format!("helmfiles: [{next}]"),
        );
    }
    repo.write("level-12.yaml", "releases: []");
    let report = repo.report("--min-severity info .");
    let [finding] = findings(&report) else {
        panic!("{report}");
    };
    assert!(
        text(&finding["message"]).contains("files and releases"),
        "{report}"
    );
}

#[test]
fn the_sample_deploys_what_helmfile_deploys() {
    let repo = Repo::of_testdata("helmfile/shop");
    let titles = titles(&repo);
    let in_production = titles
        .iter()
        .filter(|title| title.ends_with("production"))
        .filter_map(|title| title.split(' ').next());
    assert_eq!(
        in_production.collect::<Vec<_>>(),
        [
            "billing/invoices",
            "by-template",
            "functions",
            "production-cart/cart",
            "production-search/search",
            "production-stays-installed/stays-installed",
            "queue",
            "shop/arguments",
            "shop/patched",
            "till"
        ]
    );
    assert_eq!(reported(&repo), NOTHING);
}
