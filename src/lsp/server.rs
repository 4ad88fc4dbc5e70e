//! Handles the editor's requests and notifications, and publishes diagnostics.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use super::config_mistake::ConfigMistake;
use super::cursor::Cursor;
use super::project::{Configure, Project};
use super::{actions, chart, completion, convert, hover, links, stand_in};
use crate::query::Navigator;
use crate::source::{Disk, FileSystem, Origin, SourceFile, Span, paths};

const INTERNAL_ERROR: &str = "vpalint: internal error; please report it";

type DocumentPosition = lsp::TextDocumentPositionParams;

pub struct Server<'a> {
    send: Box<dyn Fn(Message) + 'a>,
    configure: Configure<'a>,
    /// The projects, by their root directory.
    projects: BTreeMap<PathBuf, Project>,
    /// For each open file, its URI as the editor spells it, and the root that it was opened under.
    open_files: BTreeMap<PathBuf, (lsp::Uri, PathBuf)>,
    published: BTreeMap<PathBuf, Vec<lsp::Diagnostic>>,
    /// The files whose text the editor has sent since their diagnostics were last published.
    touched: Vec<PathBuf>,
    /// The error of the latest check, which is kept so that the same error is not shown again.
    last_error_message: String,
    /// The mistake in each project's config file, by the project's root.
    config_mistakes: BTreeMap<PathBuf, ConfigMistake>,
}

impl<'a> Server<'a> {
    pub fn new(send: impl Fn(Message) + 'a, configure: Configure<'a>) -> Self {
        Server {
            send: Box::new(send),
            configure,
            projects: BTreeMap::new(),
            open_files: BTreeMap::new(),
            published: BTreeMap::new(),
            touched: Vec::new(),
            last_error_message: String::new(),
            config_mistakes: BTreeMap::new(),
        }
    }

    pub fn watch_files(&self) {
        let watch = json!({
            "id": "manifests",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": {"watchers": [
                {"globPattern": "**/*.{yaml,yml,json,tpl,txt,gotmpl,tgz,sh,bash,zsh,ps1,bat,cmd,mk,tf,tofu,tftpl,tfvars,YAML,YML,JSON}"},
                {"globPattern": "**/{Makefile,makefile,GNUmakefile,Justfile,justfile,Jenkinsfile,terragrunt.hcl}"},
            ]},
        });
        (self.send)(
            Request::new(
                0.into(),
                "client/registerCapability".into(),
                json!({"registrations": [watch]}),
            )
            .into(),
        );
    }

    pub fn handle_request(&mut self, Request { id, method, params }: Request) {
        // A completion should not wait for the rules to run.
        if method != "textDocument/completion" {
            self.publish();
        }
        let response = match catch_unwind(AssertUnwindSafe(|| self.dispatch(&method, params))) {
            Ok(Some(Ok(result))) => Response::new_ok(id, result),
            Ok(Some(Err(error))) => {
                Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string())
            }
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
            Err(_) => Response::new_err(id, ErrorCode::InternalError as i32, INTERNAL_ERROR.into()),
        };
        (self.send)(response.into());
    }

    /// Computes the result of a request. Gives `None` if the method is not supported.
    fn dispatch(&mut self, method: &str, params: Value) -> Option<serde_json::Result<Value>> {
        let with_declaration = params["context"]["includeDeclaration"] == true;
        let is_after_dot = params["context"]["triggerCharacter"] == ".";
        if matches!(method, "textDocument/hover" | "textDocument/definition")
            && let Ok(place) = from_value(params.clone())
        {
            self.load_stand_in(&place);
        }
        Some(match method {
            "textDocument/codeAction" => {
                from_value(params).map(|params| json!(self.quick_fixes(&params)))
            }
            "textDocument/completion" => {
                from_value(params).map(|place| json!(self.completions(&place, is_after_dot)))
            }
            "textDocument/hover" => from_value(params).map(|place| json!(self.hover(&place))),
            "textDocument/definition" => {
                from_value(params).map(|place| json!(self.locations(&place, links::definitions)))
            }
            "textDocument/references" => from_value(params).map(|place| {
                let find = |navigator: &Navigator, offset: usize| {
                    let cursor =
                        Cursor::on_word(Some(navigator), &navigator.source().text, offset)?;
                    Some(links::references(navigator, &cursor, with_declaration))
                };
                json!(self.locations(&place, find))
            }),
            _ => return None,
        })
    }

    /// A notification has no answer, so a malformed one is dropped. One that carries a document's
    /// text needs only that text and the URI.
    pub fn handle_notification(&mut self, Notification { method, params }: Notification) {
        match method.as_str() {
            "textDocument/didOpen" => {
                self.edit(&params, std::slice::from_ref(&params["textDocument"]));
            }
            "textDocument/didChange" => {
                if let Some(changes) = params["contentChanges"].as_array() {
                    self.edit(&params, changes);
                }
            }
            "textDocument/didClose" => {
                if let Ok(params) = from_value(params) {
                    self.close(&params);
                }
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                if let Some(uri) = params["textDocument"]["uri"].as_str()
                    && let Ok(uri) = uri.parse()
                    && let Some(path) = path_of(&uri)
                {
                    self.touched.push(path);
                }
                for project in self.projects.values_mut() {
                    project.invalidate();
                }
            }
            _ => {}
        }
    }

    /// Applies changes to a document, and opens the document if it is not open. Each change has a
    /// `text`, and a `range` unless it replaces the whole document.
    fn edit(&mut self, params: &Value, changes: &[Value]) -> Option<()> {
        let uri: lsp::Uri = params["textDocument"]["uri"].as_str()?.parse().ok()?;
        let mut text = self
            .project_of(&uri)
            .and_then(|(path, project)| project.text(&path))
            .map(String::from);
        for change in changes {
            let new = change["text"].as_str()?;
            text = Some(match from_value::<lsp::Range>(change["range"].clone()) {
                Ok(range) => {
                    let mut old = SourceFile::new(PathBuf::new(), text?, Origin::Repository);
                    let start = convert::offset(&old, range.start);
                    let end = convert::offset(&old, range.end);
                    old.text.replace_range(start..end.max(start), new);
                    old.text
                }
                Err(_) => new.into(),
            });
        }
        let path = path_of(&uri)?;
        let text = text?;
        let (_, root) = self.open_files.entry(path.clone()).or_insert_with(|| {
            let directory = paths::directory_of(&path);
            (
                uri,
                Disk.project_root(directory).unwrap_or(directory).into(),
            )
        });
        self.projects
            .entry(root.clone())
            .or_default()
            .set_text(&path, text);
        self.touched.push(path);
        Some(())
    }

    fn close(&mut self, params: &lsp::DidCloseTextDocumentParams) -> Option<()> {
        let path = path_of(&params.text_document.uri)?;
        let (_, root) = self.open_files.remove(&path)?;
        self.projects.get_mut(&root)?.close(&path);
        Some(())
    }

    /// Checks the projects that have changed, and sends the diagnostics that differ from those
    /// already published.
    pub fn publish(&mut self) {
        if !self.projects.values().any(Project::is_stale) {
            return;
        }
        self.check_stale_projects();
        self.send_changed_diagnostics();
    }

    fn check_stale_projects(&mut self) {
        for (root, project) in self
            .projects
            .iter_mut()
            .filter(|(_, project)| project.is_stale())
        {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                project.check(|| (self.configure)(root))
            }));
            self.config_mistakes.remove(root);
            if let Ok(Err(error)) = &outcome
                && let Some(mistake) = ConfigMistake::of(error, |path| project.text(path))
            {
                self.config_mistakes.insert(root.clone(), mistake);
            }
            let error_message = match outcome {
                Ok(Ok(())) => String::new(),
                Ok(Err(error)) => format!("vpalint: {error}"),
                Err(_) => INTERNAL_ERROR.into(),
            };
            if !error_message.is_empty() && error_message != self.last_error_message {
                let params = lsp::ShowMessageParams {
                    kind: lsp::MessageType::Error,
                    message: error_message.clone(),
                };
                (self.send)(Notification::new("window/showMessage".into(), params).into());
            }
            self.last_error_message = error_message;
        }
    }

    fn send_changed_diagnostics(&mut self) {
        let mut current: BTreeMap<PathBuf, Vec<lsp::Diagnostic>> = BTreeMap::new();
        for finding in self.projects.values().flat_map(Project::findings) {
            for (path, diagnostic) in convert::diagnostics(finding, &|path| self.uri_of(path)) {
                current.entry(path.into()).or_default().push(diagnostic);
            }
        }
        for mistake in self.config_mistakes.values() {
            current.insert(mistake.source.path.clone(), vec![mistake.diagnostic()]);
        }
        for path in &self.touched {
            self.published.remove(path);
            current.entry(path.clone()).or_default();
        }
        // A file whose findings are all gone gets an empty list, which clears them in the editor.
        for path in self.published.keys() {
            current.entry(path.clone()).or_default();
        }
        for (path, diagnostics) in current
            .iter()
            .filter(|&(path, now)| self.published.get(path) != Some(now))
        {
            let params = json!({"uri": self.uri_of(path), "diagnostics": diagnostics});
            (self.send)(Notification::new("textDocument/publishDiagnostics".into(), params).into());
        }
        current.retain(|_, diagnostics| !diagnostics.is_empty());
        self.published = current;
        self.touched.clear();
    }

    fn uri_of(&self, path: &Path) -> Option<lsp::Uri> {
        self.open_files
            .get(path)
            .map(|(uri, _)| uri.clone())
            .or_else(|| lsp::Uri::from_file_path(path).ok())
    }

    fn project_of(&self, uri: &lsp::Uri) -> Option<(PathBuf, &Project)> {
        let path = path_of(uri)?;
        let project = self.projects.get(&self.open_files.get(&path)?.1)?;
        Some((path, project))
    }

    fn completions(
        &mut self,
        place: &DocumentPosition,
        is_after_dot: bool,
    ) -> Option<Vec<lsp::CompletionItem>> {
        let path = path_of(&place.text_document.uri)?;
        let root = &self.open_files.get(&path)?.1;
        let project = self.projects.get_mut(root)?;
        let text = SourceFile::decode(project.text(&path)?.as_bytes()).ok()?;
        let source = SourceFile::new(path.clone(), text, Origin::Repository);
        let offset = convert::offset(&source, place.position);
        // Only in a template's action does a dot start a new word.
        if is_after_dot && chart::open_action(&source.text, offset).is_none() {
            return None;
        }
        let mended = stand_in::for_request(&source, offset, true);
        let stand_in = mended.map(|text| (path.as_path(), text));
        // An error is not shown here, since the check that follows shows it.
        project.load(stand_in, || (self.configure)(root)).ok()?;
        Some(completion::at(&project.navigator(&path)?, &source, offset))
    }

    /// Loads the file without its syntax errors, if it has any.
    fn load_stand_in(&mut self, place: &DocumentPosition) -> Option<()> {
        let path = path_of(&place.text_document.uri)?;
        let root = &self.open_files.get(&path)?.1;
        let project = self.projects.get_mut(root)?;
        let source = project.navigator(&path)?.source().clone();
        let offset = convert::offset(&source, place.position);
        let mended = stand_in::for_request(&source, offset, false)?;
        let settings = || (self.configure)(root);
        project.load(Some((&path, mended)), settings).ok()
    }

    fn hover(&self, place: &DocumentPosition) -> Option<lsp::Hover> {
        let (path, project) = self.project_of(&place.text_document.uri)?;
        let navigator = project.navigator(&path);
        let source = match &navigator {
            Some(navigator) => navigator.source().clone(),
            None => {
                let text = project.text(&path)?.into();
                SourceFile::new(path, text, Origin::Repository).into()
            }
        };
        let offset = convert::offset(&source, place.position);
        hover::at(navigator.as_ref(), &source, offset)
    }

    fn locations(
        &self,
        place: &DocumentPosition,
        find: impl Fn(&Navigator, usize) -> Option<Vec<Span>>,
    ) -> Option<Vec<lsp::Location>> {
        let (path, project) = self.project_of(&place.text_document.uri)?;
        let navigator = project.navigator(&path)?;
        let offset = convert::offset(navigator.source(), place.position);
        let location = |span: Span| {
            let store = navigator.store();
            let source = &store.file(span.file).source;
            // An editor can open neither a file in a chart's archive nor helm's output.
            let is_file =
                source.origin == Origin::Repository && store.file_system().has_file(&source.path);
            let uri = self.uri_of(&source.path).filter(|_| is_file)?;
            Some(lsp::Location {
                uri,
                range: convert::range(source, &span.range()),
            })
        };
        Some(
            find(&navigator, offset)?
                .into_iter()
                .filter_map(location)
                .collect(),
        )
    }

    fn quick_fixes(&self, params: &lsp::CodeActionParams) -> Vec<Value> {
        let Some((path, project)) = self.project_of(&params.text_document.uri) else {
            return Vec::new();
        };
        if params
            .context
            .only
            .as_ref()
            .is_some_and(|kinds| !kinds.contains(&lsp::CodeActionKind::QuickFix))
        {
            return Vec::new();
        }
        let uri_of = |path: &Path| self.uri_of(path);
        let is_on_lines = |(file, diagnostic): &(&Path, lsp::Diagnostic)| {
            *file == path
                && diagnostic.range.start.line <= params.range.end.line
                && params.range.start.line <= diagnostic.range.end.line
        };
        for mistake in self.config_mistakes.values() {
            if is_on_lines(&(&mistake.source.path, mistake.diagnostic())) {
                return Vec::from_iter(mistake.action(&uri_of));
            }
        }
        let mut findings = Vec::new();
        for finding in project.findings() {
            let mut diagnostics = convert::diagnostics(finding, &uri_of).into_iter();
            if let Some((_, diagnostic)) = diagnostics.find(is_on_lines) {
                findings.push((finding, diagnostic));
            }
        }
        match project.store() {
            Some(store) if !findings.is_empty() => {
                let config = self.config_file(&self.open_files[&path].1, project);
                actions::of_findings(store, &path, &config, &findings, &uri_of)
            }
            _ => Vec::new(),
        }
    }

    /// Gives the project's config file with its unsaved changes, or an empty one at the root.
    fn config_file(&self, root: &Path, project: &Project) -> actions::ConfigFile {
        let settings = (self.configure)(root).ok();
        let path = settings.and_then(|settings| settings.file);
        let path = path.unwrap_or_else(|| root.join(paths::CONFIG_FILE));
        let unsaved = project.text(&path).map(String::from);
        let text = unsaved.or_else(|| project.store()?.file_system().read_text(&path).ok());
        actions::ConfigFile::new(path, text)
    }
}

fn path_of(uri: &lsp::Uri) -> Option<PathBuf> {
    uri.to_file_path()
        .ok()
        .filter(|_| uri.scheme() == "file")
        .map(|path| Disk.locate("".as_ref(), &path))
}
