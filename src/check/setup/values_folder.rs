//! Finds the files of a named directory that holds only values.
//!
//! Such a directory deploys nothing by itself, since the script, the Application or the module that
//! uses the values lies elsewhere. So its files are checked as if each were named.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::context::Context;
use crate::deploy::Workspace;
use crate::load::{FileTree, Headers};
use crate::source::{FileId, FileType, Language};

/// Gives the project around the directory of `tree`, and the files that may be values. Gives `None`
/// if the directory holds something that can be checked by itself.
pub fn project_and_files<'t>(
    context: &Context,
    tree: &'t FileTree,
    workspace: &Workspace,
) -> Option<(&'t Path, FxHashSet<FileId>)> {
    let Context { store, config, .. } = context;
    let is_manifest = |id: FileId| Headers::of(&store.file(id).source.text).is_manifest();
    let is_checked = !workspace.unread.is_empty()
        || workspace
            .units
            .iter()
            .any(|unit| unit.is_applied() || context.scope.may_report_on(unit.mentions));
    if is_checked || config.no_context || config.no_charts || tree.files().any(is_manifest) {
        return None;
    }
    let project = store.file_system().project_root(&tree.root);
    let project = project.filter(|project| *project != tree.root)?;
    let is_excluded = |path: &Path, is_directory| context.exclusion.covers(path, is_directory);
    let may_be_values = |path: &Path, _: &str| match FileType::of(path) {
        Some(FileType::Program(language)) => language == Language::Terraform,
        _ => true,
    };
    let use_gitignore = !config.no_ignore;
    let all = FileTree::walk(
        store,
        &tree.root,
        use_gitignore,
        &is_excluded,
        may_be_values,
        &|_, _| {},
    );
    (!all.tool_files.is_empty()).then(|| (project, all.tool_files.into_iter().collect()))
}
