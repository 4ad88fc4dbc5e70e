//! Finds the `.tfvars` files of a root module, and reads the values in them.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::folder::{Folder, is_module_file, is_terragrunt, parse};
use super::module::{Inputs, Module};
use super::value::Value;
use crate::deploy::sources::installation::not_followed;
use crate::load::Store;
use crate::render::Unrendered;
use crate::source::{FileId, Span, paths};

/// How many folders deep in its root module a file may lie, as `envs/live/eu.tfvars` lies two.
const MOST_LEVELS: usize = 2;
/// A file with one of these words in its name is there to be copied and filled in.
const SAMPLE_WORDS: [&str; 3] = ["example", "sample", "template"];

#[derive(Default)]
pub struct VarFiles {
    /// The files that Terraform loads by itself, in its order.
    pub automatic: Vec<FileId>,
    /// The files that need `-var-file`. Each is taken for an environment.
    pub environments: Vec<FileId>,
}

pub fn is_var_file(path: &Path) -> bool {
    let name = paths::name_of(path);
    name.ends_with(b".tfvars") || name.ends_with(b".tfvars.json")
}

/// Sorts the files by the directory of their root module, or of their `terragrunt.hcl`. `files` are
/// sorted by path.
pub fn by_root<'a>(store: &'a Store, files: &[FileId]) -> FxHashMap<&'a Path, VarFiles> {
    let mut roots: FxHashMap<&Path, VarFiles> = FxHashMap::default();
    let mut known: FxHashMap<&Path, bool> = FxHashMap::default();
    for &id in files {
        let path = store.path(id);
        let mut above = path.ancestors().skip(1).take(1 + MOST_LEVELS);
        let Some(root) = above.find(|&directory| {
            *known
                .entry(directory)
                .or_insert_with(|| is_root(store, directory))
        }) else {
            continue;
        };
        let name = String::from_utf8_lossy(paths::name_of(path));
        let name = name.trim_end_matches(".json");
        let is_beside = root == paths::directory_of(path);
        let own = roots.entry(root).or_default();
        if is_beside && name == "terraform.tfvars" {
            own.automatic.insert(0, id);
        } else if is_beside && name.ends_with(".auto.tfvars") {
            own.automatic.push(id);
        } else if !SAMPLE_WORDS.iter().any(|word| name.contains(word)) {
            own.environments.push(id);
        }
    }
    roots
}

fn is_root(store: &Store, directory: &Path) -> bool {
    let entries = store.file_system().list(directory).unwrap_or_default();
    let mut files = entries.into_iter().map(|(name, _)| directory.join(name));
    files.any(|path| is_module_file(store, &path) || is_terragrunt(&path))
}

/// Reads one file of the root module in `folder`.
pub fn read(store: &Store, folder: &Folder, id: FileId) -> Result<Inputs, Unrendered> {
    let file = store.file(id);
    let broken = || {
        not_followed(
            Span::new(id, 0..0),
            "a file of its variables does not parse",
        )
    };
    if paths::name_of(&file.source.path).ends_with(b".json") {
        let root = file.root().filter(|_| file.content().errors.is_empty());
        let values = root.map(Value::of_node).ok_or_else(broken)?;
        return values.entries().cloned().ok_or_else(broken);
    }
    let body = parse(&file.source.text).ok_or_else(broken)?;
    let mut module = Module::new(store, folder, Inputs::new());
    module.file = id;
    let mut inputs = Inputs::new();
    for attribute in body.attributes() {
        let value = module.evaluate(&attribute.value);
        inputs.insert(attribute.key.as_str().into(), value);
    }
    Ok(inputs)
}
