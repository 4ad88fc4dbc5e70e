//! Requests and notifications.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{from_value, json};

use super::project::{Configure, Project};
use super::{convert, hover};
use crate::source::{Disk, FileSystem, paths};

pub struct Server<'a> {
    send: Box<dyn Fn(Message) + 'a>,
    configure: Configure<'a>,
    /// By root.
    projects: BTreeMap<PathBuf, Project>,
    /// Each open file as the editor spells it, and the root that it was opened under.
    open: BTreeMap<PathBuf, (lsp::Uri, PathBuf)>,
    published: BTreeMap<PathBuf, Vec<lsp::Diagnostic>>,
    /// Files whose text the editor has sent since their diagnostics were.
    touched: Vec<PathBuf>,
    last_complaint: String,
}

impl<'a> Server<'a> {
    pub fn new(send: impl Fn(Message) + 'a, configure: Configure<'a>) -> Self {
        Server {
            send: Box::new(send),
            configure,
            projects: BTreeMap::new(),
            open: BTreeMap::new(),
            published: BTreeMap::new(),
            touched: Vec::new(),
            last_complaint: String::new(),
        }
    }

    pub fn watch_files(&self) {
        let watch = json!({
            "id": "manifests",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": {"watchers": [{"globPattern": "**/*.{yaml,yml,json,tpl,tgz,YAML,YML,JSON}"}]},
        });
        (self.send)(
            Request::new(0.into(), "client/registerCapability".into(), json!({"registrations": [watch]}))
                .into(),
        );
    }

    pub fn answer(&mut self, Request { id, method, params }: Request) {
        self.publish();
        let result = match method.as_str() {
            "textDocument/hover" => from_value(params).map(|params| json!(self.hover(&params))),
            "textDocument/codeAction" => from_value(params).map(|params| json!(self.quick_fixes(&params))),
            _ => return (self.send)(Response::new_err(id, ErrorCode::MethodNotFound as i32, method).into()),
        };
        (self.send)(Message::Response(match result {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }));
    }

    /// A notification has no answer, so a malformed one is dropped.
    pub fn hear(&mut self, Notification { method, params }: Notification) {
        match method.as_str() {
            "textDocument/didOpen" => _ = from_value(params).map(|params| self.open(params)),
            "textDocument/didChange" => _ = from_value(params).map(|params| self.change(params)),
            "textDocument/didClose" => _ = from_value(params).map(|params| self.close(&params)),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.touched
                    .extend(params["textDocument"]["uri"].as_str().and_then(|it| path_of(&it.parse().ok()?)));
                self.projects.values_mut().for_each(Project::reread);
            }
            _ => {}
        }
    }

    fn open(&mut self, params: lsp::DidOpenTextDocumentParams) -> Option<()> {
        let lsp::TextDocumentItem { uri, text, .. } = params.text_document;
        let path = path_of(&uri)?;
        let directory = paths::directory_of(&path);
        let root = Disk.project_root(directory).unwrap_or(directory).to_path_buf();
        self.projects.entry(root.clone()).or_default().write(&path, text);
        self.touched.push(path.clone());
        self.open.insert(path, (uri, root)).map(drop)
    }

    fn change(&mut self, mut params: lsp::DidChangeTextDocumentParams) -> Option<()> {
        let path = path_of(&params.text_document.text_document_identifier.uri)?;
        let lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(change) =
            params.content_changes.pop()?
        else {
            return None;
        };
        self.projects.get_mut(&self.open.get(&path)?.1)?.write(&path, change.text);
        self.touched.push(path);
        Some(())
    }

    fn close(&mut self, params: &lsp::DidCloseTextDocumentParams) -> Option<()> {
        let path = path_of(&params.text_document.uri)?;
        let (_, root) = self.open.remove(&path)?;
        self.projects.get_mut(&root)?.close(&path);
        Some(())
    }

    /// Checks what has changed, and sends the diagnostics that differ.
    pub fn publish(&mut self) {
        if !self.projects.values().any(Project::is_stale) {
            return;
        }
        for (root, project) in self.projects.iter_mut().filter(|(_, project)| project.is_stale()) {
            let outcome = catch_unwind(AssertUnwindSafe(|| project.check(|| (self.configure)(root))));
            let complaint = match outcome {
                Ok(result) => result.err().map(|error| format!("vpalint: {error}")).unwrap_or_default(),
                Err(_) => "vpalint: internal error; please report it".into(),
            };
            if !complaint.is_empty() && complaint != self.last_complaint {
                let params =
                    lsp::ShowMessageParams { kind: lsp::MessageType::Error, message: complaint.clone() };
                (self.send)(Notification::new("window/showMessage".into(), params).into());
            }
            self.last_complaint = complaint;
        }
        let mut current: BTreeMap<PathBuf, Vec<lsp::Diagnostic>> = BTreeMap::new();
        for finding in self.projects.values().flat_map(Project::findings) {
            for (path, diagnostic) in convert::diagnostics(finding, &|path| self.uri_of(path)) {
                current.entry(path.into()).or_default().push(diagnostic);
            }
        }
        for path in &self.touched {
            self.published.remove(path);
            current.entry(path.clone()).or_default();
        }
        self.published.keys().for_each(|path| _ = current.entry(path.clone()).or_default());
        for (path, diagnostics) in current.iter().filter(|&(path, now)| self.published.get(path) != Some(now))
        {
            let params = json!({"uri": self.uri_of(path), "diagnostics": diagnostics});
            (self.send)(Notification::new("textDocument/publishDiagnostics".into(), params).into());
        }
        current.retain(|_, diagnostics| !diagnostics.is_empty());
        self.published = current;
        self.touched.clear();
    }

    fn uri_of(&self, path: &Path) -> Option<lsp::Uri> {
        self.open.get(path).map(|(uri, _)| uri.clone()).or_else(|| lsp::Uri::from_file_path(path).ok())
    }

    fn project_of(&self, uri: &lsp::Uri) -> Option<(PathBuf, &Project)> {
        let path = path_of(uri)?;
        let project = self.projects.get(&self.open.get(&path)?.1)?;
        Some((path, project))
    }

    fn hover(&self, params: &lsp::HoverParams) -> Option<lsp::Hover> {
        let place = &params.text_document_position_params;
        let (path, project) = self.project_of(&place.text_document.uri)?;
        hover::at(project.text(&path)?, place.position)
    }

    fn quick_fixes(&self, params: &lsp::CodeActionParams) -> Vec<lsp::CodeAction> {
        let Some((path, project)) = self.project_of(&params.text_document.uri) else { return Vec::new() };
        if params.context.only.as_ref().is_some_and(|kinds| !kinds.contains(&lsp::CodeActionKind::QuickFix)) {
            return Vec::new();
        }
        let uri_of = |path: &Path| self.uri_of(path);
        let is_on_lines = |(file, it): &(&Path, lsp::Diagnostic)| {
            *file == path
                && it.range.start.line <= params.range.end.line
                && params.range.start.line <= it.range.end.line
        };
        let actions = project.findings().filter_map(|finding| {
            let fix = finding.fix.as_ref()?;
            let (_, diagnostic) = convert::diagnostics(finding, &uri_of).into_iter().find(is_on_lines)?;
            convert::quick_fix(fix, diagnostic, &uri_of)
        });
        actions.collect()
    }
}

fn path_of(uri: &lsp::Uri) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file").map(|path| Disk.locate("".as_ref(), &path))
}
