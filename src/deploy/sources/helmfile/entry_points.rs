//! Finds the files that a user may give to helmfile.
//!
//! helmfile looks for a few names by itself, but `--file` takes any. Other tools have a `releases`
//! key too, so both the path and the text must speak for helmfile.

use std::path::Path;

use memchr::memmem;

use crate::deploy::sources::source::Repository;
use crate::source::{FileId, is_kustomization, paths};

const DIRECTORY_OF_HELMFILES: &str = "helmfile.d";

pub fn is_helmfile(path: &Path, text: &str) -> bool {
    // Every path of the input is tested, and a search of its bytes is quicker than taking it apart.
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_template = bytes.ends_with(b".gotmpl");
    let is_yaml = bytes.ends_with(b".yaml") || bytes.ends_with(b".yml");
    if !(is_template || is_yaml && path.to_string_lossy().contains("helmfile")) {
        return false;
    }
    if is_found_by_default(path) {
        return ["releases", "helmfiles", "bases"]
            .iter()
            .any(|key| has_top_level_key(text, key));
    }
    let name = String::from_utf8_lossy(paths::name_of(path));
    let is_named_so = name.contains("helmfile");
    let is_in_folder = path.ancestors().skip(1).take(3).any(|folder| {
        ["helmfile", "helmfiles", DIRECTORY_OF_HELMFILES]
            .iter()
            .any(|name| folder.ends_with(name))
    });
    let lists_charts = has_top_level_key(text, "releases")
        && ["chart:", "inherit:"].iter().any(|key| text.contains(key));
    (is_named_so || is_in_folder || is_template)
        && !name.starts_with('.')
        && !is_kustomization(path)
        && (lists_charts
            || has_top_level_key(text, "helmfiles")
            || (is_named_so && has_top_level_key(text, "bases")))
}

/// Tells whether helmfile reads the file when it is run with no `--file`.
pub fn is_found_by_default(path: &Path) -> bool {
    matches!(
        paths::name_of(path),
        b"helmfile.yaml" | b"helmfile.yaml.gotmpl"
    ) || paths::directory_of(path).ends_with(DIRECTORY_OF_HELMFILES)
}

fn has_top_level_key(text: &str, key: &str) -> bool {
    memmem::find_iter(text.as_bytes(), key)
        .filter(|&at| at == 0 || text[..at].ends_with('\n'))
        .map(|at| text[at + key.len()..].trim_start_matches([' ', '\t']))
        .any(|rest| rest.starts_with(':'))
}

/// Lists the helmfiles of the input. Those that most likely include others come first.
pub fn candidates(repository: &Repository) -> Vec<FileId> {
    let store = repository.store;
    let is_candidate = |&id: &FileId| is_helmfile(store.path(id), &store.file(id).source.text);
    let tool_files = repository.tree.tool_files.iter().copied();
    let mut found: Vec<FileId> = tool_files.filter(is_candidate).collect();
    found.sort_by_key(|&id| {
        let path = store.path(id);
        (!is_found_by_default(path), path.components().count(), path)
    });
    found
}
