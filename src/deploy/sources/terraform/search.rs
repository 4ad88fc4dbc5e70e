//! Finds from their words the modules that make a release, and those that lead to one by calling
//! it. No other module is parsed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::folder::{Folder, is_module_file, is_override, module_files};
use crate::load::Store;
use crate::source::{FileId, paths};

pub struct Folders {
    pub by_directory: BTreeMap<PathBuf, Folder>,
    /// The directories that some `module` block names.
    pub called: FxHashSet<PathBuf>,
}

/// Tells whether the text may make a release, or have a module from elsewhere make one.
pub fn may_install(text: &str) -> bool {
    text.contains("helm_release")
        || text.contains("helm_template")
        || (may_call(text) && (text.contains("chart") || text.contains("/helm\"")))
}

pub fn may_call(text: &str) -> bool {
    text.contains("module \"")
}

/// Starts from `files`. A module outside `root` belongs to the input if one of them calls it, as a
/// kustomization's base does.
pub fn folders(store: &Store, root: &Path, mut files: Vec<FileId>) -> Folders {
    files.retain(|&id| is_module_file(store, store.path(id)));
    let mut callers: FxHashMap<PathBuf, Vec<FileId>> = FxHashMap::default();
    let mut installing = Vec::new();
    let mut overrides = Vec::new();
    while let Some(id) = files.pop() {
        for directory in called_directories(store, id) {
            if !directory.starts_with(root) && !callers.contains_key(&directory) {
                files.extend(module_files(store, &directory, id));
            }
            callers.entry(directory).or_default().push(id);
        }
        if may_install(&store.file(id).source.text) {
            installing.push(id);
        } else if is_override(store.path(id)) {
            overrides.push(id);
        }
    }
    let directory_of = |id: FileId| paths::directory_of(store.path(id));
    let mut wanted: BTreeMap<&Path, Vec<FileId>> = BTreeMap::new();
    while let Some(id) = installing.pop() {
        let own_files = wanted.entry(directory_of(id)).or_default();
        if own_files.is_empty() {
            installing.extend(callers.get(directory_of(id)).into_iter().flatten());
        }
        own_files.push(id);
    }
    for id in overrides {
        if let Some(own_files) = wanted.get_mut(directory_of(id)) {
            own_files.push(id);
        }
    }
    let parsed = wanted.into_par_iter().map(|(directory, mut own_files)| {
        own_files.sort_by_key(|&id| store.path(id));
        own_files.dedup();
        (directory.to_path_buf(), Folder::new(store, &own_files))
    });
    Folders {
        by_directory: parsed.collect(),
        called: callers.into_keys().collect(),
    }
}

/// Gives the directory of each `source = "./..."`. Terraform takes only such a path for local.
pub fn called_directories(store: &Store, id: FileId) -> Vec<PathBuf> {
    let source = &store.file(id).source;
    let mut directories = Vec::new();
    for after in source.text.split("source").skip(1) {
        let value = after.trim_start().strip_prefix('=').unwrap_or_default();
        let quoted = value.trim_start().strip_prefix('"').unwrap_or_default();
        if let Some((path, _)) = quoted.split_once('"')
            && path.starts_with('.')
        {
            directories.push(paths::resolve(paths::directory_of(&source.path), path));
        }
    }
    directories
}
