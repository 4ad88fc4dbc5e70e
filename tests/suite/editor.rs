use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{HPA, Repo, VPA, text, vpa};

struct Editor {
    repo: Repo,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The latest for each URI.
    diagnostics: serde_json::Map<String, Value>,
    complaints: Vec<String>,
}

impl Editor {
    fn new(files: &[(&str, &str)]) -> Editor {
        let repo = Repo::new(files);
        let mut server = repo.command("lsp").stdin(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor =
            Editor { repo, server, replies, diagnostics: Default::default(), complaints: Vec::new() };
        editor.ask("initialize", json!({"capabilities": {}}));
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.repo.path.join(name)).unwrap().into()
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match Message::read(&mut self.replies).unwrap().expect("the server ended") {
                Message::Response(response) => {
                    return response.response_result.unwrap_or_else(|it| it.code.into());
                }
                Message::Notification(it) if it.method == "window/showMessage" => {
                    self.complaints.push(it.params.to_string())
                }
                Message::Notification(it) => {
                    _ = self
                        .diagnostics
                        .insert(text(&it.params["uri"]).into(), it.params["diagnostics"].clone())
                }
                Message::Request(_) => {}
            }
        }
    }

    fn open(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.uri(name), "languageId": "yaml", "version": 1, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn change(&mut self, name: &str, text: &str) {
        let params = json!({"textDocument": {"uri": self.uri(name), "version": 2}, "contentChanges": [{"text": text}]});
        self.tell("textDocument/didChange", params);
    }

    /// An answer comes after the diagnostics of all that went before.
    fn shown(&mut self, name: &str) -> Vec<Value> {
        assert_eq!(self.ask("unknown/method", json!({})), -32601);
        self.diagnostics.get(&self.uri(name)).and_then(Value::as_array).cloned().unwrap_or_default()
    }

    fn rules(&mut self, name: &str) -> String {
        self.shown(name).iter().map(|it| text(&it["code"])).collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
fn editing_the_hpa_updates_the_vpas_file() {
    let mut editor = Editor::new(&[
        ("a/vpa.yaml", VPA),
        ("b/hpa.yaml", HPA),
        ("b/kustomization.yaml", "resources: [hpa.yaml]"),
    ]);
    editor.open("b/hpa.yaml", HPA);
    assert_eq!([editor.rules("a/vpa.yaml"), editor.rules("b/hpa.yaml")], ["hpa-conflict"; 2]);
    editor.change("b/hpa.yaml", &HPA.replace("Deployment", "StatefulSet"));
    assert_eq!([editor.rules("a/vpa.yaml"), editor.rules("b/hpa.yaml")], [""; 2]);
    editor.change("b/hpa.yaml", HPA);
    assert_eq!(editor.rules("a/vpa.yaml"), "hpa-conflict");
    editor.open("b/kustomization.yaml", "resources: [hpa.yaml]");
    editor.shown("a/vpa.yaml");
    editor.change("b/kustomization.yaml", "resources: [hpa.yaml]\nnamespace: other");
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
    editor.open("vpa.yaml", &VPA.replace("\n    updateMode: Recreate", " {é𝄞: 1, updateMode: Off}"));
    let diagnostic = editor.shown("vpa.yaml").pop().unwrap();
    let range = json!({"start": {"line": 7, "character": 37}, "end": {"line": 7, "character": 40}});
    assert_eq!(diagnostic["range"], range);
    let uri = editor.uri("vpa.yaml");
    let params = json!({"textDocument": {"uri": uri}, "range": range, "context": {"diagnostics": []}});
    let actions = editor.ask("textDocument/codeAction", params);
    assert_eq!(actions[0]["edit"]["changes"][uri], json!([{"range": range, "newText": "\"Off\""}]));
}

#[test]
fn hover_describes_the_fields_of_a_vpa_only() {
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
    assert_eq!([hover(17), hover(999)], [Value::Null, Value::Null]);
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
    let body = r#"{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"text": "\ud83d"}}"#;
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
    editor.open("web/templates/vpa.yaml", &template.replace(" }}", " | quote }}"));
    assert_eq!([editor.rules("web/values.yaml"), editor.rules("web/templates/vpa.yaml")], [""; 2]);
}
