//! Tests the quick fixes that follow a finding's advice, such as its "did you mean". Each test
//! applies the action, and checks the text again.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;
use regex::Regex;

use crate::layers::modules;
use crate::lsp_client::{Editor, showing_info};
use crate::rules::catalogue;
use crate::support::{DEPLOYMENT, NOTHING, Repo, VPA, root, text, vpa, write_chart};

/// The modules that word a suggestion outside a rule's own file, each with a rule that shows it.
/// Those without a rule make no finding.
const SUGGESTING_MODULES: [(&str, Option<&str>); 10] = [
    ("cli", None),
    ("config_file", None),
    ("lsp", None),
    ("query", None),
    ("suggest", None),
    ("deploy::sources::helmfile", Some("chart-value-unused")),
    ("render::helm", Some("chart-render-failed")),
    ("render::kustomize", Some("kustomize-broken")),
    ("rules::shared::validator", Some("hpa-invalid")),
    ("schema::hint", Some("unknown-field")),
];

/// Applies the first action for the mistake that «a|b» marks in one of the files. Says what is
/// wrong, unless that gives the right text and the finding is gone.
fn fault_of_suggestion(files: &str, line_end: &str) -> Option<String> {
    let mark = Regex::new("«([^|]*)\\|([^»]*)»").unwrap();
    let repo = showing_info(files);
    let mut names = repo.files().into_iter();
    let name = names.find(|name| repo.read(name).contains('«')).unwrap();
    let marked = repo.read(&name).replace('\n', line_end);
    let [mistaken, right] = ["$1", "$2"].map(|side| mark.replace_all(&marked, side).into_owned());
    repo.write(&name, &mistaken);

    let mut editor = Editor::of(repo);
    let actions = editor.actions(&name, &mistaken);
    let advice = Regex::new("did you mean|help: move it").unwrap();
    let mut actions = actions.iter();
    let Some(action) = actions.find(|one| advice.is_match(text(&one["diagnostics"][0]["message"])))
    else {
        return Some(format!("no advice for {marked}"));
    };
    if text(&action["title"]).starts_with("Turn") {
        return Some(format!("no quick fix for {marked}"));
    }
    let changed = editor.edited(action, &name, &mistaken);
    editor.change(&name, &changed);
    let message = &action["diagnostics"][0]["message"];
    let stays = editor
        .shown(&name)
        .iter()
        .any(|shown| shown["message"] == *message);
    (changed != right || stays).then(|| format!("{} makes {changed}", action["title"]))
}

fn cases_by_rule() -> BTreeMap<String, Vec<Vec<String>>> {
    let table = fs::read_to_string(root().join("testdata/suggestions.yaml")).unwrap();
    serde_yaml::from_str(&table).unwrap()
}

#[test]
fn each_suggestion_in_the_code_has_the_known_wording_and_a_case() {
    let any_wording = Regex::new(r"(?i)\byou (\w+ )?meant?\b|suggest_or_list\(").unwrap();
    let known_wording = Regex::new(r"did you mean (\{names\}|(the key |\{\} )?`)|_list\(").unwrap();
    let mut places_by_rule: BTreeMap<String, usize> = BTreeMap::new();
    for (module, code) in modules() {
        let mut folders = SUGGESTING_MODULES.iter();
        let rule = match folders.find(|(folder, _)| module.starts_with(folder)) {
            Some((_, None)) => continue,
            Some((_, Some(rule))) => rule.to_string(),
            None if module == "rules" => "unused-silence".into(),
            None => module
                .split("::")
                .nth(2)
                .unwrap_or(&module)
                .replace('_', "-"),
        };
        for line in code.lines().filter(|line| any_wording.is_match(line)) {
            assert!(known_wording.is_match(line), "{module}: {line}");
            *places_by_rule.entry(rule.clone()).or_default() += 1;
        }
    }
    assert!(places_by_rule.len() > 20, "{places_by_rule:?}");
    let cases = cases_by_rule();
    places_by_rule.retain(|rule, places| cases.get(rule).map_or(0, Vec::len) < *places);
    assert_eq!(
        places_by_rule,
        BTreeMap::new(),
        "testdata/suggestions.yaml lacks cases"
    );
}

#[test]
fn each_kind_of_suggestion_is_a_quick_fix() {
    let table = cases_by_rule();
    let catalogue = catalogue();
    let faults = table.par_iter().flat_map_iter(|(id, cases)| {
        let rule = catalogue.iter().find(|rule| rule["id"] == **id).unwrap();
        cases.iter().filter_map(move |case| {
            let mut files = text(&rule["passing"]).to_string();
            for pair in case.chunks(2) {
                files = match pair[0].as_str() {
                    "$" => files + &pair[1],
                    old => files.replacen(old, &pair[1], 1),
                };
            }
            let changes_lines = id == "unknown-field";
            fault_of_suggestion(&files, "\n")
                .or_else(|| changes_lines.then(|| fault_of_suggestion(&files, "\r\n"))?)
        })
    });
    assert_eq!(faults.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn a_key_that_is_set_already_can_be_removed_and_overwrites_no_list() {
    let mut editor = Editor::new(&[]);
    let right = format!("{VPA}  recommenders: [{{name: default}}]\n");
    let twice = format!("{right}  recomenders:\n  - name: frugal\n");
    assert_eq!(editor.applied("vpa.yaml", &twice, "Merge"), None);
    assert_eq!(editor.applied("vpa.yaml", &twice, "Change"), None);
    assert_eq!(editor.applied("vpa.yaml", &twice, "Remove"), Some(right));
}

#[test]
fn a_suggestion_in_json_stays_json() {
    let object = |spec: &str| {
        format!(
            r#"{{"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
"metadata": {{"name": "web"}},
"spec": {{{spec}"targetRef": {{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}}}}}"#
        )
    };
    let right = object(r#""updatePolicy": {"updateMode": "Off"}, "#);
    let mut editor = Editor::new(&[]);
    for (mistaken, title) in [
        (right.replace("Off", "Offf"), "Change"),
        (right.replace("updateMode", "updateMod"), "Change"),
        (object(r#""updateMode": "Off", "#), "Move"),
    ] {
        let changed = editor.applied("vpa.json", &mistaken, title);
        assert_eq!(changed.as_ref(), Some(&right), "{mistaken}");
    }
}

#[test]
fn a_suggestion_may_change_the_kind_of_a_target_too() {
    let workload = DEPLOYMENT.replace("Deployment", "StatefulSet");
    let mut editor = Editor::new(&[("web.yaml", &workload)]);
    let mistaken = VPA.replace("Deployment, name: web", "Deployment, name: shop-web");
    let right = VPA.replace("Deployment", "StatefulSet");
    assert_eq!(editor.applied("vpa.yaml", &mistaken, "Change"), Some(right));
}

#[test]
fn a_name_that_a_template_computes_becomes_the_expression_of_its_workload() {
    let mut editor = Editor::with_chart();
    let expression = "{{ .Release.Name }}-api";
    let workload = DEPLOYMENT.replace(
        "metadata: {name: web, namespace: shop}",
        &format!("metadata:\n  name: {expression}\n  namespace: shop"),
    );
    editor.repo.write("web/templates/web.yaml", workload);
    let with_target = |name: &str| {
        VPA.replace(
            "{apiVersion: apps/v1, kind: Deployment, name: web}",
            &format!("\n    apiVersion: apps/v1\n    kind: Deployment\n    name: {name}"),
        )
    };
    let name = "web/templates/vpa.yaml";
    let changed = editor.applied(name, &with_target("{{ .Release.Name }}"), "Change");
    assert_eq!(changed, Some(with_target(expression)));
    assert!(!editor.rules(name).contains("target-mismatch"));
}

#[test]
fn a_key_is_not_moved_out_of_a_condition() {
    let mut editor = Editor::with_chart();
    let template = VPA.replace(
        "  updatePolicy:\n    updateMode: Recreate\n",
        "  {{- if .Values.hpa.enabled }}\n  updateMode: Initial\n  {{- end }}\n",
    );
    let name = "web/templates/vpa.yaml";
    assert_eq!(editor.applied(name, &template, "Move"), None);
    assert!(editor.rules(name).contains("unknown-field"));
}

#[test]
fn a_suggestion_mends_a_path_a_function_and_a_key_of_values() {
    let mut editor = Editor::new(&[("base/vpa.yaml", VPA), ("base/web.yaml", DEPLOYMENT)]);
    let name = "prod/kustomization.yaml";
    let changed = editor.applied(
        name,
        "resources: [../base/vpa.yaml, ../base/wbe.yaml]",
        "Change `",
    );
    assert_eq!(
        changed.unwrap(),
        "resources: [../base/vpa.yaml, ../base/web.yaml]"
    );

    let mut editor = Editor::with_chart();
    let name = "web/values-prod.yaml";
    let changed = editor.applied(name, "hpa: {mxa: 9}", "Change `");
    assert_eq!(changed.unwrap(), "hpa: {max: 9}");
    assert_eq!(
        editor.applied(name, "hpa: {pods: {max: 9}}", "Change `"),
        None
    );
    let template = vpa("{{ \"Initial\" | quote }}");
    let mistyped = template.replace("quote", "qoute");
    let changed = editor.applied("web/templates/vpa.yaml", &mistyped, "Change `");
    assert_eq!(changed, Some(template));
}

#[test]
fn a_value_is_moved_to_where_the_chart_reads_it() {
    let repo = Repo::new(&[(
        "shop/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    )]);
    write_chart(&repo, "shop/charts/web", 2);
    let mut editor = Editor::of(repo);
    let name = "shop/values.yaml";
    for (written, wanted) in [
        ("hpa:\n  max: 9", "web:\n  hpa:\n    max: 9"),
        (
            "web:\n    a: b\nhpa: # c\n  max: 9\n\nd: e\n",
            "web:\n    a: b\n    hpa: # c\n      max: 9\n\nd: e\n",
        ),
        (
            "old:\n  hpa:\n    max: 9\nweb:\n  a: b\n",
            "web:\n  a: b\n  hpa:\n    max: 9\n",
        ),
        ("web: {}\nhpa:\n  max: 9\n", "web: {hpa: {max: 9}}\n"),
        ("web:\nhpa: {max: 9}\n", "web:\n  hpa: {max: 9}\n"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let changed = editor.applied(name, &written.replace('\n', line_end), "Move `");
            assert_eq!(changed, Some(wanted.replace('\n', line_end)), "{written}");
        }
    }
    let twice = "web:\n  hpa:\n    min: 1\nhpa:\n  max: 9\n";
    assert_eq!(
        editor
            .applied(name, twice, "Merge `hpa` into `web.hpa`")
            .unwrap(),
        "web:\n  hpa:\n    min: 1\n    max: 9\n"
    );
    assert_eq!(editor.rules(name), "");
}

#[test]
fn a_suggestion_for_the_config_file_is_a_quick_fix() {
    let name = ".vpalint.yaml";
    for (right, meant, written) in [
        ("version: 1\nexclude: []\n", "exclude", "exlude"),
        (
            "rules:\n  schema: error\n  hpa-conflict: info\n",
            "hpa-conflict",
            "hpa-conflic",
        ),
        (
            "rules: {schema: error, hpa-conflict: warning}\n",
            "warning",
            "warnin",
        ),
        (
            "feature-gates: {PerVPAConfig: true}\n",
            "PerVPAConfig",
            "PerVPAConfgi",
        ),
    ] {
        let mistaken = right.replace(meant, written);
        let mut editor = Editor::new(&[(name, &mistaken)]);
        let changed = editor.applied(name, &mistaken, "Change");
        assert_eq!(changed.as_deref(), Some(right));
        assert_eq!(editor.shown(name).len(), 1);
        editor.repo.write(name, right);
        editor.tell(
            "workspace/didChangeWatchedFiles",
            serde_json::json!({"changes": []}),
        );
        assert_eq!(editor.shown(name).len(), 0);
    }
}
