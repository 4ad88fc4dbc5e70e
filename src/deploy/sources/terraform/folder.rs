//! Holds the parsed text of one module, which all its callers share.

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::load::Store;
use crate::source::{FileId, paths};

/// The file and the text of each name. A name that two files define has none.
type Definitions<T> = FxHashMap<String, Option<(FileId, T)>>;

pub struct Folder {
    pub directory: PathBuf,
    /// The files that make a release or lead to one. A file that does not parse has no body.
    pub files: Vec<(FileId, Option<Body>)>,
    /// The addresses of the blocks whose arguments a file such as `override.tf` replaces.
    overridden: FxHashSet<String>,
    /// The other files of the module are parsed only once a local or a variable is used.
    locals: OnceLock<Definitions<Expression>>,
    variables: OnceLock<Definitions<Body>>,
}

impl Folder {
    /// `files` are in one directory, and there is at least one.
    pub fn new(store: &Store, files: &[FileId]) -> Folder {
        let parsed = |&id: &FileId| (id, parse(&store.file(id).source.text));
        let files: Vec<(FileId, Option<Body>)> = files.iter().map(parsed).collect();
        let mut overridden = FxHashSet::default();
        for (id, body) in &files {
            if is_override(store.path(*id)) {
                overridden.extend(body.iter().flat_map(Body::blocks).map(address_of));
            }
        }
        Folder {
            directory: paths::directory_of(store.path(files[0].0)).into(),
            files,
            overridden,
            locals: OnceLock::new(),
            variables: OnceLock::new(),
        }
    }

    pub fn is_overridden(&self, block: &Block) -> bool {
        self.overridden.contains(&address_of(block))
    }

    pub fn local(&self, store: &Store, name: &str) -> Option<&(FileId, Expression)> {
        let locals = self.locals.get_or_init(|| {
            let mut locals = Definitions::default();
            for (id, block) in self.blocks_named(store, "locals") {
                for local in block.body.attributes() {
                    define(&mut locals, local.key.as_str(), id, local.value.clone());
                }
            }
            locals
        });
        locals.get(name)?.as_ref()
    }

    /// Gives the body of the `variable` block.
    pub fn variable(&self, store: &Store, name: &str) -> Option<&(FileId, Body)> {
        let variables = self.variables.get_or_init(|| {
            let mut variables = Definitions::default();
            for (id, block) in self.blocks_named(store, "variable") {
                if let [label] = &block.labels[..] {
                    define(&mut variables, label.as_str(), id, block.body);
                }
            }
            variables
        });
        variables.get(name)?.as_ref()
    }

    fn blocks_named(&self, store: &Store, ident: &str) -> Vec<(FileId, Block)> {
        let first = self.files[0].0;
        // Terragrunt's file shares no locals with the module beside it.
        let files = if is_terragrunt(store.path(first)) {
            vec![first]
        } else {
            module_files(store, &self.directory, first)
        };
        let mut blocks = Vec::new();
        for id in files {
            let text = &store.file(id).source.text;
            let body = text.contains(ident).then(|| parse(text)).flatten();
            let named = body.into_iter().flat_map(Body::into_blocks);
            let named = named.filter(|block| block.has_ident(ident));
            blocks.extend(named.map(|block| (id, block)));
        }
        blocks
    }
}

fn define<T>(definitions: &mut Definitions<T>, name: &str, file: FileId, text: T) {
    let is_first = !definitions.contains_key(name);
    definitions.insert(name.into(), is_first.then_some((file, text)));
}

/// Names a block as Terraform does, such as `helm_release.web` or `module.web`.
pub fn address_of(block: &Block) -> String {
    let mut parts = Vec::from_iter(block.has_ident("module").then_some("module"));
    parts.extend(block.labels.iter().map(|label| label.as_str()));
    parts.join(".")
}

/// Loads the files of the module in `directory`, which the file `from` leads to.
pub fn module_files(store: &Store, directory: &Path, from: FileId) -> Vec<FileId> {
    let mut files = Vec::new();
    for (name, _) in store.file_system().list(directory).unwrap_or_default() {
        let path = directory.join(name);
        if is_module_file(store, &path) {
            files.extend(store.load(&path, store.path(from)).ok());
        }
    }
    files
}

/// OpenTofu reads `main.tofu` in the place of `main.tf`.
pub fn is_module_file(store: &Store, path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension == "tofu"
            || (extension == "tf" && !store.file_system().has_file(&path.with_extension("tofu")))
    })
}

pub fn is_override(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem == "override" || stem.ends_with("_override")
}

pub fn is_terragrunt(path: &Path) -> bool {
    paths::name_of(path) == b"terragrunt.hcl"
}

/// The parser bounds the depth of nesting itself.
pub fn parse(text: &str) -> Option<Body> {
    catch_unwind(|| hcl_edit::parser::parse_body(text).ok()).ok()?
}
