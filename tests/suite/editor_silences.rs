//! Tests the actions that silence a finding. Each test applies the action, and checks again.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::lsp_client::{Editor, showing_info};
use crate::rules::catalogue;
use crate::support::{HPA, NOTHING, Repo, VPA, text, vpa};

const CONFIG: &str = ".vpalint.yaml";

impl Editor {
    /// Silences the only finding of the text, and gives the new text.
    #[track_caller]
    fn silenced(&mut self, name: &str, written: &str) -> String {
        let changed = self.applied(name, written, "Silence").expect(written);
        assert_eq!(self.rules(name), "", "{changed}");
        changed
    }

    /// Applies the action that turns the rule off, saves the config file, and gives its text.
    fn turned_off(&mut self, name: &str, rule: &str) -> String {
        let actions = self.actions(name, &self.repo.read(name));
        let title = format!("Turn `{rule}` off");
        let mut actions = actions.iter();
        let action = actions.find(|action| text(&action["title"]).starts_with(&title));
        let config = std::fs::read_to_string(self.repo.path.join(CONFIG)).unwrap_or_default();
        let changed = self.edited(action.expect(&title), CONFIG, &config);
        self.repo.write(CONFIG, &changed);
        self.tell("workspace/didChangeWatchedFiles", json!({"changes": []}));
        changed
    }

    fn count(&mut self, name: &str, rule: &str) -> usize {
        self.rules(name).split(' ').filter(|id| *id == rule).count()
    }
}

/// Silences the rule's finding in its failing example, first in its file and then in the config.
fn fault_of_silences(rule: &Value) -> Option<String> {
    let id = text(&rule["id"]);
    let repo = showing_info(text(&rule["failing"]));
    let found = repo.found(".");
    let mut places = found.iter();
    let place = places.find_map(|place| place.strip_prefix(&format!("{id}@")));
    let (name, _) = place.expect(id).rsplit_once(':').unwrap();
    let written = repo.read(name);
    let mut editor = Editor::of(repo);
    editor.open(name, &written);
    let before = editor.count(name, id);
    let title = match id {
        "unused-silence" => "Remove this silence".into(),
        _ => format!("Silence `{id}`"),
    };
    if editor.applied(name, &written, &title).is_none() || editor.count(name, id) >= before {
        return Some(format!("{id} is not silenced in {name}"));
    }
    editor.turned_off(name, id);
    let stays = editor.count(name, id) >= before || !editor.complaints.is_empty();
    stays.then(|| format!("{id} is not turned off for {name}"))
}

#[test]
fn the_finding_of_each_rule_can_be_silenced_and_turned_off() {
    let catalogue = catalogue();
    let faults = catalogue.par_iter().filter_map(fault_of_silences);
    assert_eq!(faults.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn a_rule_is_turned_off_for_one_file_whatever_the_config_has() {
    let name = "apps/[id] *.yaml";
    for config in [
        None,
        Some(""),
        Some("# Nothing yet."),
        Some("---\nversion: 1"),
        Some("overrides:\r\nversion: 1\r\n"),
        Some("overrides: []\n"),
        Some(
            "overrides:\n- paths: [apps/]\n  rules:\n    update-mode-auto: error\n\n# End.\nversion: 1\n",
        ),
        Some("overrides: [{paths: [apps/], rules: {update-mode-auto: error}}]\n"),
        Some("# One map.\n{version: 1}\n"),
    ] {
        let other = vpa("Auto").replace("web", "queue");
        let mut editor = Editor::new(&[(name, &vpa("Auto")), ("apps/i a.yaml", &other)]);
        if let Some(config) = config {
            editor.repo.write(CONFIG, config);
        }
        let changed = editor.turned_off(name, "update-mode-auto");
        assert_eq!(editor.rules(name), "", "{changed}");
        let left = editor.repo.found(".");
        assert_eq!(left, ["update-mode-auto@apps/i a.yaml:9"], "{changed}");
    }
}

#[test]
fn the_config_is_changed_as_the_editor_has_it() {
    let mut editor = Editor::new(&[(CONFIG, "version: 1\n")]);
    let unsaved = "# Ours.\nversion: 1\nfail-on: error\n";
    editor.open(CONFIG, unsaved);
    let actions = editor.actions("vpa.yaml", &vpa("Auto"));
    assert_eq!(
        editor.edited(actions.last().unwrap(), CONFIG, unsaved),
        format!(
            "{unsaved}overrides:\n  - paths: [\"/vpa.yaml\"]\n    rules: {{update-mode-auto: \"off\"}}\n"
        )
    );
}

#[test]
fn a_rule_is_turned_off_everywhere_for_a_chart_outside_the_repository() {
    let outside = Repo::new(&[
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        (
            "web/templates/hpa.yaml",
            &HPA.replace(
                "maxReplicas: 10",
                "maxReplicas: 2\n  minReplicas: {{ .Values.min }}",
            ),
        ),
    ]);
    let config = format!("chart-dirs: [{:?}]\n", outside.path);
    let release = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  source: {repoURL: 'https://charts.example', chart: web, targetRevision: 1.0.0, helm: {valuesObject: {min: 3}}}\n";
    let mut editor = Editor::new(&[(CONFIG, &config), ("app.yaml", release)]);
    editor.turned_off("app.yaml", "hpa-invalid");
    assert_eq!(editor.rules("app.yaml"), "");
    assert_eq!(editor.repo.found("."), NOTHING);
}

#[test]
fn a_comment_above_a_continued_command_covers_its_lines_and_no_more() {
    let command = "helm install web ./web \\\n  --set hpa.max=1 \\\n  --wait\n";
    let comment = "# vpalint: ignore[hpa-invalid]\n";
    let mut editor = Editor::with_chart();
    assert_eq!(
        editor.silenced("deploy.sh", command),
        format!("{comment}{command}")
    );
    let next = command.replace("install web", "install queue");
    editor.change("deploy.sh", &format!("{comment}{command}{next}"));
    assert_eq!(editor.rules("deploy.sh"), "hpa-invalid");

    let recipe = format!("deploy:\n\t{}", command.replace("\n  ", "\n\t  "));
    Editor::with_chart().silenced("Makefile", &recipe);
}

#[test]
fn a_finding_is_silenced_wherever_a_release_is_declared() {
    let release = "releases:\n  - name: web\n    chart: ./web\n";
    let resource = "resource \"helm_release\" \"web\" {\n  name = \"web\"\n  chart = \"./web\"\n";
    let templated = "    values:\n      {{- if true }}\n      - hpa: {max: 1}\n      {{- end }}\n";
    for (name, start, rest) in [
        (
            "helmfile.yaml",
            release,
            "    values:\n      - hpa:\n          max: 1\n",
        ),
        (
            "helmfile.yaml",
            release,
            "    set:\n      - name: hpa.max\n        value: 1\n",
        ),
        ("helmfile.yaml.gotmpl", release, templated),
        (
            "main.tf",
            resource,
            "  set {\n    name = \"hpa.max\"\n    value = 1\n  }\n}\n",
        ),
        (
            "main.tf",
            resource,
            "  values = [<<-EOT\n    hpa:\n      max: 1\n  EOT\n  ]\n}\n",
        ),
        (
            "main.tf",
            resource,
            "  values = [yamlencode({\n    hpa = {max = 1}\n  })]\n}\n",
        ),
        (
            "deploy.sh",
            "helm install web ./web",
            " -f - <<EOF\nhpa:\n  max: 1\nEOF\n",
        ),
        (
            "deploy.sh",
            "true &&\n  helm install web ./web",
            " --set hpa.max=1\n",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            if name == "deploy.sh" && line_end != "\n" {
                continue;
            }
            let written = format!("{start}{rest}").replace('\n', line_end);
            let mut editor = Editor::with_chart();
            editor.repo.write(name, &written);
            let changed = editor.silenced(name, &written);
            // A release's title has its line, which the comment may move.
            let objects = |repo: &Repo| {
                let units = repo.run("render .").json();
                Value::from_iter(units.as_object().unwrap().values().cloned()).to_string()
            };
            let rendered = objects(&editor.repo);
            assert!(rendered.contains("\"maxReplicas\":1"), "{written}");
            editor.repo.write(name, &changed);
            assert_eq!(editor.repo.found("."), NOTHING, "{changed}");
            assert_eq!(objects(&editor.repo), rendered, "{changed}");
        }
    }
}

#[test]
fn a_string_of_several_lines_gets_no_comment() {
    let workflow = "on: push\njobs:\n  deploy:\n    steps:\n      - run: >\n          helm install web ./web\n          --set hpa.max=1\n";
    let script = "helm install web ./web --set 'hpa.min=2,\nnote=a' --set hpa.max=1\n";
    for (name, written) in [
        (".github/workflows/deploy.yaml", workflow),
        ("deploy.sh", script),
    ] {
        let mut editor = Editor::with_chart();
        editor.repo.write(name, written);
        assert_eq!(editor.applied(name, written, "Silence"), None);
        editor.turned_off(name, "hpa-invalid");
        assert!(!editor.rules(name).contains("hpa-invalid"));
    }
    let closed =
        "helm list # It's empty.\necho \"\\\"\" '\\'\nhelm install web ./web --set hpa.max=1\n";
    Editor::with_chart().silenced("deploy.sh", closed);
}

#[test]
fn an_action_names_the_other_file_that_it_changes() {
    let actions =
        Editor::with_chart().actions("deploy.sh", "helm install web ./web --set hpa.min=9");
    assert_eq!(
        actions[0]["title"],
        "Silence `hpa-invalid` with a comment, in values.yaml"
    );
}

#[test]
fn a_comment_silences_a_finding_in_yaml() {
    let comment = "    # vpalint: ignore[update-mode-auto]\n    updateMode";
    let wanted = vpa("Auto").replace("    updateMode", comment);
    let mut editor = Editor::new(&[]);
    for line_end in ["\n", "\r\n"] {
        assert_eq!(
            editor.silenced("vpa.yaml", &vpa("Auto").replace('\n', line_end)),
            wanted.replace('\n', line_end)
        );
    }
    let mut editor = Editor::new(&[("a/vpa.yaml", VPA)]);
    let patch = "resources: [vpa.yaml]\npatches:\n  - target: {name: web}\n    patch: |\n      - op: add\n        path: /spec/updatePolicy/updateMode\n        value: Auto\n";
    editor.silenced("a/kustomization.yaml", patch);
}

#[test]
fn a_comment_in_a_template_leaves_its_output_alone() {
    let mut editor = Editor::with_chart();
    let name = "web/templates/vpa.yaml";
    assert_eq!(
        editor.silenced(name, &vpa("Auto")),
        vpa("Auto {{- /* vpalint: ignore[update-mode-auto] */}}")
    );
    assert_eq!(
        editor.silenced(name, &vpa("Au{{ \"\" -}}\n  to")),
        vpa("Au{{ \"\" -}} {{- /* vpalint: ignore[update-mode-auto] */ -}}\n  to")
    );
}

#[test]
fn an_annotation_silences_a_finding_in_json() {
    let mut editor = Editor::new(&[]);
    for (annotations, wanted) in [
        ("", "update-mode-auto"),
        (r#", "annotations": {}"#, "update-mode-auto"),
        (r#", "annotations": {"a": "b"}"#, "update-mode-auto"),
        (
            r#", "annotations": {"vpalint/ignore": "hpa-conflict"}"#,
            "hpa-conflict, update-mode-auto",
        ),
    ] {
        let written = format!(
            r#"{{"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
"metadata": {{"name": "web"{annotations}}},
"spec": {{"targetRef": {{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
"updatePolicy": {{"updateMode": "Auto"}}}}}}"#
        );
        let changed: Value = serde_json::from_str(&editor.silenced("vpa.json", &written)).unwrap();
        assert_eq!(changed["metadata"]["annotations"]["vpalint/ignore"], wanted);
    }
}

#[test]
fn an_unused_silence_is_removed() {
    let mut editor = Editor::new(&[
        (".vpalint.yaml", "rules: {unused-silence: warning}"),
        ("hpa.yaml", &HPA.replace("web", "other")),
    ]);
    let kept = vpa("Auto # vpalint: ignore[update-mode-auto]");
    for (written, wanted) in [
        (vpa("Recreate # vpalint: ignore[hpa-conflict]"), VPA),
        (format!("# vpalint: ignore[hpa-conflict]\n{VPA}"), VPA),
        (kept.replace('[', "[hpa-conflict, "), kept.as_str()),
        (kept.replace(']', ", hpa-conflict]"), kept.as_str()),
    ] {
        let changed = editor.applied("vpa.yaml", &written, "Remove this silence");
        assert_eq!(changed.as_deref(), Some(wanted));
    }
}
