//! Holds what the expressions of one instance of a module can refer to: its inputs, its locals, and
//! the variables of the loops around them.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::folder::Folder;
use super::value::Value;
use crate::load::Store;
use crate::source::{FileId, Span};

/// The most work for a root module with all that it calls. An expression is one step, and a large
/// value is more.
const MOST_STEPS: usize = 5_000_000;
/// What an instance of a module costs in steps, besides its expressions.
const STEPS_PER_CALL: usize = 500;
/// How deep expressions, locals, templates and calls of modules may nest.
const MOST_DEPTH: usize = 150;

/// The values that are given for a module's variables.
pub type Inputs = BTreeMap<String, Value>;

pub struct Module<'a> {
    pub store: &'a Store,
    pub folder: &'a Folder,
    /// The directory of the root module, from which paths count.
    pub root: &'a Path,
    /// The calls that lead to this instance, such as `module.web[live].`. A root module has none.
    pub address: String,
    /// The configuration of the Helm provider that the callers hand down, such as `helm.east`.
    pub provider: Option<String>,
    pub inputs: Inputs,
    /// The variables that some expression has asked for.
    pub variables_read: FxHashSet<String>,
    /// The file that the expression at hand is in.
    pub file: FileId,
    /// The variables in scope, the innermost last.
    pub scope: Vec<(String, Value)>,
    /// The files whose text some value has been made from.
    pub files_read: Vec<FileId>,
    pub is_past_bound: bool,
    pub local_values: FxHashMap<String, Value>,
    steps: usize,
    depth: usize,
}

impl<'a> Module<'a> {
    /// Makes a root module.
    pub fn new(store: &'a Store, folder: &'a Folder, inputs: Inputs) -> Module<'a> {
        Module {
            store,
            folder,
            root: &folder.directory,
            address: String::new(),
            provider: None,
            inputs,
            variables_read: FxHashSet::default(),
            file: folder.files[0].0,
            scope: Vec::new(),
            files_read: Vec::new(),
            is_past_bound: false,
            local_values: FxHashMap::default(),
            steps: 0,
            depth: 0,
        }
    }

    /// Runs `body` on an instance of the module in `folder`, which the block at hand calls.
    pub fn in_callee(
        &mut self,
        folder: &'a Folder,
        address: &str,
        inputs: Inputs,
        body: impl FnOnce(&mut Module<'a>),
    ) {
        self.nested(|caller| {
            caller.spend(STEPS_PER_CALL).then_some(())?;
            let mut callee = Module {
                root: caller.root,
                address: format!("{}{address}.", caller.address),
                provider: caller.provider.clone(),
                files_read: caller.files_read.clone(),
                steps: caller.steps,
                depth: caller.depth,
                ..Module::new(caller.store, folder, inputs)
            };
            callee.note_read(caller.file);
            body(&mut callee);
            caller.steps = callee.steps;
            Some(())
        });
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

    pub fn note_read(&mut self, file: FileId) {
        if !self.files_read.contains(&file) {
            self.files_read.push(file);
        }
    }
}
