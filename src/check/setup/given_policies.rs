//! Reads the files that are given with `--policies`.
//!
//! Unlike the CRDs of `--crds`, they go into the run's own store, since findings point at them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::context::Context;
use crate::load::FileTree;
use crate::source::{Disk, FileId, Origin, paths};

/// Fills in the context's `policy_files`, and adds each path that is of no use to `failures`.
pub fn load(context: &mut Context, failures: &mut BTreeMap<PathBuf, String>) {
    for given in context.config.policies.clone() {
        let path = context.store.file_system().locate(&context.base, &given);
        context.store.admit(&path);
        match files_at(context, &given, &path).and_then(|files| usable(context, files)) {
            Ok(files) => context.policy_files.extend(files),
            Err(why) => {
                failures.insert(path, format!("--policies: {why}"));
            }
        }
    }
    context.policy_files.sort_by(|&one, &other| {
        let store = &context.store;
        store.path(one).cmp(store.path(other))
    });
    context.policy_files.dedup();
}

fn files_at(context: &Context, given: &Path, path: &Path) -> Result<Vec<FileId>, String> {
    let store = &context.store;
    if store.file_system().has_directory(path) {
        let tree = FileTree::walk(store, path, false, &|_, _| false, |_, _| false, &|_, _| {});
        return match tree.failures.first_key_value() {
            Some((path, why)) => Err(format!("{}: {why}", paths::display(path, &context.base))),
            None => Ok(tree.files().collect()),
        };
    }
    if paths::is_stream(given) {
        let text = Disk::read_given_text(given).map_err(|error| error.to_string())?;
        return Ok(vec![store.add_stream(
            path.into(),
            Some(text),
            Origin::Stream,
        )]);
    }
    // The file may be an input too, whose text an editor has given.
    if let Some(id) = store.find(path) {
        return Ok(vec![id]);
    }
    let text = store.file_system().read_text(path);
    Ok(vec![
        store.preload(path, &text.map_err(|error| error.to_string())?),
    ])
}

/// Passes the files on, unless a policy might be lost in one of them, or they hold nothing.
fn usable(context: &Context, files: Vec<FileId>) -> Result<Vec<FileId>, String> {
    let mut has_manifest = false;
    for &id in &files {
        let file = context.store.file(id);
        let content = file.content();
        let name = paths::display(&file.source.path, &context.base);
        if let Some(error) = content.errors.first() {
            let line = file.source.line_index(error.span.start as usize) + 1;
            return Err(format!("{name}:{line}: {}", error.problem));
        }
        if content.is_template {
            return Err(format!("{name} is a template; render it first"));
        }
        has_manifest |= content.objects.iter().any(|object| object.is_manifest());
    }
    if !has_manifest {
        return Err("it holds no manifest".into());
    }
    Ok(files)
}
