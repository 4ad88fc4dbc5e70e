//! Drives `vpalint lsp` as an editor would, for the tests of the language server.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{Repo, text, write_chart};

pub struct Editor {
    pub repo: Repo,
    pub server: Child,
    replies: BufReader<ChildStdout>,
    /// This map holds the latest diagnostics that the server published for each URI.
    diagnostics: serde_json::Map<String, Value>,
    pub complaints: Vec<String>,
}

impl Editor {
    pub fn new(files: &[(&str, &str)]) -> Editor {
        Editor::of(Repo::new(files))
    }

    pub fn with_chart() -> Editor {
        let repo = Repo::new(&[]);
        write_chart(&repo, "web", 2);
        Editor::of(repo)
    }

    pub fn of(repo: Repo) -> Editor {
        let mut server = repo.command("lsp").stdin(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor {
            repo,
            server,
            replies,
            diagnostics: Default::default(),
            complaints: Vec::new(),
        };
        editor.ask("initialize", json!({"capabilities": {}}));
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.repo.path.join(name))
            .unwrap()
            .into()
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match Message::read(&mut self.replies)
                .unwrap()
                .expect("the server ended")
            {
                Message::Response(response) => {
                    return response
                        .response_result
                        .unwrap_or_else(|error| error.code.into());
                }
                Message::Notification(notification) => {
                    let params = notification.params;
                    if notification.method == "window/showMessage" {
                        self.complaints.push(params.to_string());
                    } else {
                        self.diagnostics
                            .insert(text(&params["uri"]).into(), params["diagnostics"].clone());
                    }
                }
                Message::Request(_) => {}
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let document =
            json!({"uri": self.uri(name), "languageId": "yaml", "version": 1, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, name: &str, text: &str) {
        let params = json!({"textDocument": {"uri": self.uri(name), "version": 2}, "contentChanges": [{"text": text}]});
        self.tell("textDocument/didChange", params);
    }

    /// Opens the file with the text `marked`, and sends the request at the position of its `‸`.
    pub fn ask_at(&mut self, request: &str, name: &str, marked: &str) -> Value {
        let (before, after) = marked.split_once('‸').expect("the text has no cursor");
        self.open(name, &[before, after].concat());
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let params = json!({"textDocument": {"uri": self.uri(name)}, "position": position});
        self.ask(&format!("textDocument/{request}"), params)
    }

    /// Gives the current diagnostics of a file. It first waits for the answer to a dummy request,
    /// because the server answers only after it has published the diagnostics of earlier messages.
    pub fn shown(&mut self, name: &str) -> Vec<Value> {
        assert_eq!(self.ask("unknown/method", json!({})), -32601);
        self.diagnostics
            .get(&self.uri(name))
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default()
    }

    pub fn rules(&mut self, name: &str) -> String {
        self.shown(name)
            .iter()
            .map(|diagnostic| text(&diagnostic["code"]))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Gives the text that each completion would insert, in the order of the list.
    pub fn offered(&mut self, name: &str, marked: &str) -> Vec<String> {
        let items = self.ask_at("completion", name, marked);
        items
            .as_array()
            .unwrap()
            .iter()
            .map(|item| text(&item["textEdit"]["newText"]).into())
            .collect()
    }

    /// Sends a request at the cursor, and gives each location in the answer as `file:line:column`.
    /// Lines and columns count from 1.
    pub fn places(&mut self, request: &str, name: &str, marked: &str) -> Vec<String> {
        let found = self.ask_at(request, name, marked);
        let root = self.uri("") + "/";
        let place = |location: &Value| {
            let [line, column] = ["line", "character"]
                .map(|key| location["range"]["start"][key].as_u64().unwrap() + 1);
            format!(
                "{}:{line}:{column}",
                text(&location["uri"]).strip_prefix(&root).unwrap()
            )
        };
        found.as_array().unwrap().iter().map(place).collect()
    }

    pub fn hovered(&mut self, name: &str, marked: &str) -> String {
        self.ask_at("hover", name, marked)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// Gives the text of a saved file, with the cursor after the first occurrence of `before`.
    pub fn marked(&self, name: &str, before: &str) -> String {
        self.repo
            .read(name)
            .replacen(before, &format!("{before}‸"), 1)
    }
}

impl Editor {
    /// Opens the file, and gives the actions for all its findings.
    pub fn actions(&mut self, name: &str, written: &str) -> Vec<Value> {
        self.open(name, written);
        let range =
            json!({"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}});
        let document = json!({"uri": self.uri(name)});
        let params =
            json!({"textDocument": document, "range": range, "context": {"diagnostics": []}});
        serde_json::from_value(self.ask("textDocument/codeAction", params)).unwrap()
    }

    /// Gives the text that an action makes of the file's text, which must be ASCII.
    pub fn edited(&self, action: &Value, name: &str, written: &str) -> String {
        let edit = &action["edit"];
        let uri = self.uri(name);
        let edits = match edit["documentChanges"].as_array().map(Vec::as_slice) {
            Some([creation, change]) if creation["kind"] == "create" && creation["uri"] == *uri => {
                &change["edits"]
            }
            _ => &edit["changes"][&uri],
        };
        let offset = |position: &Value| {
            let [line, column] =
                ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
            let before = written.split_inclusive('\n').take(line);
            before.map(str::len).sum::<usize>() + column
        };
        let mut edits = edits.as_array().expect(name).clone();
        edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
        let mut changed = written.to_string();
        let mut untouched = written.len();
        for edit in edits.iter().rev() {
            let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            assert!(range.end <= untouched, "the edits overlap: {action}");
            untouched = range.start;
            changed.replace_range(range, text(&edit["newText"]));
        }
        changed
    }

    /// Opens the file, and applies the first action whose title starts with `title`. Gives the new
    /// text, or `None` if there is no such action.
    pub fn applied(&mut self, name: &str, written: &str, title: &str) -> Option<String> {
        let actions = self.actions(name, written);
        let mut actions = actions.iter();
        let action = actions.find(|action| text(&action["title"]).starts_with(title))?;
        let changed = self.edited(action, name, written);
        self.change(name, &changed);
        Some(changed)
    }
}

/// Makes a repository as `Repo::of_text` does, in which the editor shows findings of any severity.
pub fn showing_info(files: &str) -> Repo {
    let repo = Repo::of_text(files);
    let config = std::fs::read_to_string(repo.path.join(".vpalint.yaml")).unwrap_or_default();
    repo.write(".vpalint.yaml", format!("{config}min-severity: info\n"));
    repo
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
