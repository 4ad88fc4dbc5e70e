//! Holds what the expressions of one module can refer to: its files, its locals, and the variables
//! of the loops around them.

use std::panic::catch_unwind;
use std::path::Path;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;
use rustc_hash::FxHashMap;

use super::value::Value;
use crate::load::Store;
use crate::source::{FileId, Span};

/// The most work for one module. An expression is one step, and a large value is more.
const MOST_STEPS: usize = 5_000_000;
/// How deep expressions, locals and templates may nest.
const MOST_DEPTH: usize = 150;

/// The file and the expression of each local. One that two files define has none.
type Locals = FxHashMap<String, Option<(FileId, Rc<Expression>)>>;

pub struct Module<'a> {
    pub store: &'a Store,
    pub directory: &'a Path,
    /// The file that the expression at hand is in.
    pub file: FileId,
    /// The variables in scope, the innermost last.
    pub scope: Vec<(String, Value)>,
    /// The files whose text some value has been made from.
    pub files_read: Vec<FileId>,
    pub is_past_bound: bool,
    /// The other files of the module are parsed only once a local is used.
    locals: Option<Locals>,
    pub local_values: FxHashMap<String, Value>,
    steps: usize,
    depth: usize,
}

impl<'a> Module<'a> {
    pub fn new(store: &'a Store, directory: &'a Path, file: FileId) -> Module<'a> {
        Module {
            store,
            directory,
            file,
            scope: Vec::new(),
            files_read: Vec::new(),
            is_past_bound: false,
            locals: None,
            local_values: FxHashMap::default(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn span(&self, syntax: &impl hcl_edit::Span) -> Span {
        Span::new(self.file, syntax.span().unwrap_or_default())
    }

    /// Counts work, and tells whether evaluation may go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.is_past_bound |= self.steps > MOST_STEPS;
        self.steps <= MOST_STEPS
    }

    /// Runs `body` one level deeper. Gives `None` at a bound.
    pub fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MOST_DEPTH || !self.spend(1) {
            self.is_past_bound = true;
            return None;
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    /// Runs `body` with further variables in scope.
    pub fn with<T>(
        &mut self,
        variables: Vec<(String, Value)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.len();
        self.scope.extend(variables);
        let result = body(self);
        self.scope.truncate(outer);
        result
    }

    /// Runs `body` on the text of another file, which sees only the variables in `scope`.
    pub fn in_file<T>(
        &mut self,
        file: FileId,
        scope: Vec<(String, Value)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.note_read(file);
        let outer_file = std::mem::replace(&mut self.file, file);
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let result = body(self);
        self.file = outer_file;
        self.scope = outer_scope;
        result
    }

    /// Loads a file whose text is about to be used.
    pub fn load(&mut self, path: &Path) -> Option<FileId> {
        let id = self.store.load(path, self.store.path(self.file)).ok()?;
        self.note_read(id);
        self.spend(self.store.file(id).source.text.len() / 16)
            .then_some(id)
    }

    pub fn definition_of(&mut self, local: &str) -> Option<(FileId, Rc<Expression>)> {
        if self.locals.is_none() {
            self.locals = Some(self.find_locals());
        }
        self.locals.as_ref()?.get(local)?.clone()
    }

    fn note_read(&mut self, file: FileId) {
        if !self.files_read.contains(&file) {
            self.files_read.push(file);
        }
    }

    fn find_locals(&self) -> Locals {
        let mut locals = Locals::default();
        let entries = self
            .store
            .file_system()
            .list(self.directory)
            .unwrap_or_default();
        for path in entries
            .into_iter()
            .map(|(name, _)| self.directory.join(name))
        {
            if !is_module_file(self.store, &path) {
                continue;
            }
            let Ok(id) = self.store.load(&path, self.store.path(self.file)) else {
                continue;
            };
            let text = &self.store.file(id).source.text;
            let Some(body) = text.contains("locals").then(|| parse(text)).flatten() else {
                continue;
            };
            for local in body
                .get_blocks("locals")
                .flat_map(|block| block.body.attributes())
            {
                let entry = locals.entry(local.key.as_str().into());
                entry
                    .and_modify(|definition| *definition = None)
                    .or_insert_with(|| Some((id, Rc::new(local.value.clone()))));
            }
        }
        locals
    }
}

/// OpenTofu reads `main.tofu` in the place of `main.tf`.
pub fn is_module_file(store: &Store, path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension == "tofu"
            || (extension == "tf" && !store.file_system().has_file(&path.with_extension("tofu")))
    })
}

/// The parser bounds the depth of nesting itself.
pub fn parse(text: &str) -> Option<Body> {
    catch_unwind(|| hcl_edit::parser::parse_body(text).ok()).ok()?
}
