//! Tests the quick fixes that follow a "did you mean", and those that silence a finding. Each test
//! applies the action, and checks the text again.

use serde_json::{Value, json};

use crate::lsp_client::Editor;
use crate::support::{DEPLOYMENT, HPA, Repo, VPA, text, vpa, write_chart};

impl Editor {
    /// Opens the file, and applies the first action whose title starts with `title`. Gives the new
    /// text, which must be ASCII, or `None` if there is no such action.
    fn applied(&mut self, name: &str, written: &str, title: &str) -> Option<String> {
        self.open(name, written);
        let uri = self.uri(name);
        let range =
            json!({"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}});
        let params =
            json!({"textDocument": {"uri": uri}, "range": range, "context": {"diagnostics": []}});
        let actions = self.ask("textDocument/codeAction", params);
        let mut actions = actions.as_array().unwrap().iter();
        let action = actions.find(|action| text(&action["title"]).starts_with(title))?;
        let offset = |position: &Value| {
            let [line, column] =
                ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
            let before = written.split_inclusive('\n').take(line);
            before.map(str::len).sum::<usize>() + column
        };
        let mut edits = action["edit"]["changes"][&uri].as_array().unwrap().clone();
        edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
        let mut changed = written.to_string();
        for edit in edits.iter().rev() {
            let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            changed.replace_range(range, text(&edit["newText"]));
        }
        self.change(name, &changed);
        Some(changed)
    }

    /// Silences the only finding of the text, and gives the new text.
    #[track_caller]
    fn silenced(&mut self, name: &str, written: &str) -> String {
        let changed = self.applied(name, written, "Silence").expect(written);
        assert_eq!(self.rules(name), "", "{changed}");
        changed
    }
}

fn editor_with_chart() -> Editor {
    let repo = Repo::new(&[]);
    write_chart(&repo, "web", 2);
    Editor::of(repo)
}

#[test]
fn a_suggestion_replaces_only_the_mistaken_word() {
    let sized = format!(
        "{VPA}  resourcePolicy:\n    containerPolicies:\n      - containerName: app\n        controlledResources: [memory]\n        maxAllowed: {{memory: 512Mi}}\n"
    );
    let quoted = VPA.replace("name: web}", "name: 'web'}");
    let mut editor = Editor::new(&[("web.yaml", DEPLOYMENT)]);
    for (right, meant, mistake) in [
        (VPA, "updatePolicy", "updatPolicy"),
        (VPA, "Recreate", "Recreat"),
        (VPA, "autoscaling.k8s.io", "autoscaling.k8s.oi"),
        (quoted.as_str(), "'web'", "'wbe'"),
        (sized.as_str(), "[memory]", "[mem]"),
        (sized.as_str(), "512Mi", "512"),
    ] {
        let changed = editor.applied("vpa.yaml", &right.replace(meant, mistake), "Change `");
        assert_eq!(changed.as_deref(), Some(right), "{mistake}");
    }
    assert_eq!(
        editor.applied("vpa.yaml", &vpa("Offf"), "Change `"),
        Some(vpa("\"Off\""))
    );
    let twice = format!("{VPA}  updatPolicy: {{}}\n");
    assert_eq!(editor.applied("vpa.yaml", &twice, "Change `"), None);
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

    let mut editor = editor_with_chart();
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
        ("hpa:\n  max: 9", "web:\n  hpa:\n    max: 9\n"),
        (
            "web:\n    a: b\nhpa: # c\n  max: 9\n\nd: e\n",
            "web:\n    hpa: # c\n      max: 9\n    a: b\n\nd: e\n",
        ),
        (
            "old:\n  hpa:\n    max: 9\nweb:\n  a: b\n",
            "web:\n  hpa:\n    max: 9\n  a: b\n",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let changed = editor.applied(name, &written.replace('\n', line_end), "Move `");
            assert_eq!(changed, Some(wanted.replace('\n', line_end)), "{written}");
        }
    }
    for written in [
        "web:\n  hpa:\n    min: 1\nhpa:\n  max: 9\n",
        "web: {}\nhpa:\n  max: 9\n",
    ] {
        assert_eq!(editor.applied(name, written, "Move `"), None, "{written}");
        assert!(
            editor.rules(name).contains("chart-value-unused"),
            "{written}"
        );
    }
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
    let mut editor = editor_with_chart();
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
