//! Tests the language server's diagnostics, quick fixes and field descriptions, and its handling of
//! malformed messages.

use serde_json::{Value, json};

use crate::lsp_client::Editor;
use crate::support::{HPA, VPA, text, vpa};

#[test]
fn editing_the_hpa_updates_the_vpas_file() {
    let mut editor = Editor::new(&[
        ("a/vpa.yaml", VPA),
        ("b/hpa.yaml", HPA),
        ("b/kustomization.yaml", "resources: [hpa.yaml]"),
    ]);
    editor.open("b/hpa.yaml", HPA);
    assert_eq!(
        [editor.rules("a/vpa.yaml"), editor.rules("b/hpa.yaml")],
        ["hpa-conflict"; 2]
    );
    editor.change("b/hpa.yaml", &HPA.replace("Deployment", "StatefulSet"));
    assert_eq!(
        [editor.rules("a/vpa.yaml"), editor.rules("b/hpa.yaml")],
        [""; 2]
    );
    editor.change("b/hpa.yaml", HPA);
    assert_eq!(editor.rules("a/vpa.yaml"), "hpa-conflict");
    editor.open("b/kustomization.yaml", "resources: [hpa.yaml]");
    editor.shown("a/vpa.yaml");
    editor.change(
        "b/kustomization.yaml",
        "resources: [hpa.yaml]\nnamespace: other",
    );
    assert_eq!(editor.rules("a/vpa.yaml"), "");
}

#[test]
fn saving_rereads_the_disk_and_closing_clears() {
    let mut editor = Editor::new(&[]);
    editor.open("vpa.yaml", VPA);
    assert_eq!(editor.rules("vpa.yaml"), "");
    editor.repo.write("hpa.yaml", HPA);
    let document = json!({"textDocument": {"uri": editor.uri("vpa.yaml")}});
    editor.tell("textDocument/didSave", document.clone());
    assert_eq!(editor.rules("vpa.yaml"), "hpa-conflict");
    editor.tell("textDocument/didClose", document);
    assert_eq!(editor.rules("vpa.yaml"), "");
}

#[test]
fn a_quick_fix_counts_columns_in_utf16() {
    let mut editor = Editor::new(&[]);
    editor.open(
        "vpa.yaml",
        &VPA.replace("\n    updateMode: Recreate", " {é𝄞: 1, updateMode: Off}"),
    );
    let diagnostic = editor.shown("vpa.yaml").pop().unwrap();
    let range = json!({"start": {"line": 7, "character": 37}, "end": {"line": 7, "character": 40}});
    assert_eq!(diagnostic["range"], range);
    let uri = editor.uri("vpa.yaml");
    let params =
        json!({"textDocument": {"uri": uri}, "range": range, "context": {"diagnostics": []}});
    let actions = editor.ask("textDocument/codeAction", params);
    assert_eq!(
        actions[0]["edit"]["changes"][uri],
        json!([{"range": range, "newText": "\"Off\""}])
    );
}

#[test]
fn hover_describes_fields() {
    let mut editor = Editor::new(&[]);
    editor.open("a.yaml", &format!("{VPA}---\n{HPA}"));
    let uri = editor.uri("a.yaml");
    let mut hover = |line| {
        editor.ask(
            "textDocument/hover",
            json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": 6}}),
        )
    };
    assert!(text(&hover(8)["contents"]["value"]).contains("only recommend"));
    assert!(text(&hover(17)["contents"]["value"]).contains("The most replicas"));
    assert_eq!([hover(13), hover(999)], [Value::Null, Value::Null]);
}

#[test]
fn half_typed_yaml_is_survived() {
    let mut editor = Editor::new(&[("hpa.yaml", HPA)]);
    let typed = vpa("Auto # é");
    editor.open("vpa.yaml", "");
    for (end, _) in typed.char_indices() {
        editor.change("vpa.yaml", &typed[..end]);
        editor.shown("vpa.yaml");
    }
    assert_eq!(editor.rules("vpa.yaml"), "hpa-conflict update-mode-auto");
    assert_eq!(editor.complaints, [""; 0]);
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn a_bad_config_is_shown_once() {
    let mut editor = Editor::new(&[(".vpalint.yaml", "exlude: []")]);
    editor.open("vpa.yaml", VPA);
    editor.shown("vpa.yaml");
    editor.change("vpa.yaml", HPA);
    editor.shown("vpa.yaml");
    assert!(
        matches!(&editor.complaints[..], [only] if only.contains("did you mean `exclude`?")),
        "{:?}",
        editor.complaints
    );
}

#[test]
fn a_malformed_message_and_stragglers_after_shutdown_are_survived() {
    let mut editor = Editor::new(&[]);
    let body =
        r#"{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"text": "\ud83d"}}"#;
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    std::io::Write::write_all(editor.server.stdin.as_mut().unwrap(), frame.as_bytes()).unwrap();
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    editor.open("vpa.yaml", VPA);
    assert_eq!(editor.ask("textDocument/hover", json!({})), -32600);
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn editing_values_or_a_template_updates_the_other() {
    let template = vpa("{{ .Values.mode }}");
    let mut editor = Editor::new(&[
        ("web/Chart.yaml", "name: web\nversion: 1.0.0"),
        ("web/values.yaml", "mode: Initial"),
        ("web/templates/vpa.yaml", &template),
    ]);
    editor.open("web/values.yaml", "mode: Auto");
    assert_eq!(editor.rules("web/values.yaml"), "update-mode-auto");
    editor.change("web/values.yaml", "mode: \"Off\"");
    assert_eq!(editor.rules("web/templates/vpa.yaml"), "yaml-boolean-mode");
    editor.open(
        "web/templates/vpa.yaml",
        &template.replace(" }}", " | quote }}"),
    );
    assert_eq!(
        [
            editor.rules("web/values.yaml"),
            editor.rules("web/templates/vpa.yaml")
        ],
        [""; 2]
    );
}

#[test]
fn a_template_is_checked_while_it_is_switched_off_and_before_it_is_saved() {
    let mut editor = Editor::new(&[
        ("web/Chart.yaml", "name: web\nversion: 1.0.0"),
        ("web/values.yaml", "vpa: {enabled: false}"),
    ]);
    let name = "web/templates/vpa.yaml";
    editor.open(
        name,
        &format!(
            "{{{{ if .Values.vpa.enabled }}}}\n{}{{{{ end }}}}",
            vpa("Off")
        ),
    );
    assert_eq!(editor.rules(name), "yaml-boolean-mode");
    editor.change(name, &vpa("{{ .Values.vpa.mode"));
    assert_eq!(editor.rules(name), "chart-render-failed");
    editor.change(name, &vpa("{{ .Values.vpa.mode | default \"Initial\" }}"));
    assert_eq!(editor.rules(name), "");
    editor.open("web/values.yaml", "vpa: {mode: [");
    assert_eq!(editor.rules("web/values.yaml"), "yaml-syntax");
}

#[test]
fn no_message_loses_a_document() {
    let mut editor = Editor::new(&[]);
    let document =
        json!({"textDocument": {"uri": editor.uri("half.yaml"), "text": vpa("Off # HALF")}});
    let body = json!({"method": "textDocument/didOpen", "params": document})
        .to_string()
        .replace("HALF", r"\ud83d");
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    std::io::Write::write_all(editor.server.stdin.as_mut().unwrap(), frame.as_bytes()).unwrap();
    assert_eq!(editor.rules("half.yaml"), "yaml-boolean-mode");

    let range = json!({"start": {"line": 8, "character": 16}, "end": {"line": 8, "character": 19}});
    let changes = json!([{"range": range, "text": "Auto"}]);
    editor.tell(
        "textDocument/didChange",
        json!({"textDocument": {"uri": editor.uri("half.yaml")}, "contentChanges": changes}),
    );
    assert_eq!(editor.rules("half.yaml"), "update-mode-auto");

    editor.change("never/opened.yaml", &vpa("Off").replace("web", "other"));
    assert_eq!(editor.rules("never/opened.yaml"), "yaml-boolean-mode");
}
