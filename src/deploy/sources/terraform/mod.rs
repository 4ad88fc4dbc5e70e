//! Declares the releases of Terraform's and OpenTofu's `helm_release`. No provider is run, and no
//! state is read.
//!
//! `search.rs` finds the modules that matter, `roots.rs` each way in which they are run, and
//! `plan.rs` the releases of one such run.

mod expressions;
mod folder;
mod functions;
mod module;
mod plan;
mod resource;
mod roots;
mod search;
mod templates;
mod terragrunt;
mod types;
mod value;
mod var_files;

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::source::{FileId, FileType, Language, Span};
use folder::{is_terragrunt, module_files};
use plan::Plan;
use roots::Roots;
use search::{may_call, may_install};
use terragrunt::Stack;
use var_files::is_var_file;

pub struct Terraform;

impl Source for Terraform {
    fn reads(&self, path: &Path, text: &str) -> bool {
        is_var_file(path)
            || (FileType::of(path) == Some(FileType::Program(Language::Terraform))
                && (is_terragrunt(path) || may_call(text) || may_install(text)))
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if !repository.takes_declared_releases() {
            return;
        }
        let mut plans = plans(repository);
        tell_apart(&mut plans);
        let mut reported = FxHashSet::default();
        for mut plan in plans {
            plan.unread.retain(|why| reported.insert(why.clone()));
            declarations.unread.append(&mut plan.unread);
            for installation in plan.installations {
                installation.declare(repository, declarations);
            }
        }
    }
}

fn plans(repository: &Repository) -> Vec<Plan> {
    let store = repository.store;
    let top = &repository.tree.root;
    let mut files = repository.tree.tool_files.clone();
    files.retain(|&id| Terraform.reads(store.path(id), &store.file(id).source.text));
    if files.is_empty() {
        return Vec::new();
    }
    let stacks = stacks(repository, &files);
    let mut module_texts = files.clone();
    for stack in &stacks {
        if let Some(source) = stack.source.as_ref().filter(|path| !path.starts_with(top)) {
            module_texts.extend(module_files(store, source, stack.file()));
        }
    }
    let folders = search::folders(store, top, module_texts);
    if folders.by_directory.is_empty() && stacks.is_empty() {
        return Vec::new();
    }
    files.retain(|&id| is_var_file(store.path(id)));
    let roots = Roots {
        store,
        top,
        folders: &folders,
        stacks: &stacks,
        var_files: var_files::by_root(store, &files),
    };
    roots.plans()
}

/// Reads Terragrunt's files. If the whole repository is in sight and has no release, only those
/// that name a chart matter.
fn stacks(repository: &Repository, files: &[FileId]) -> Vec<Stack> {
    let store = repository.store;
    let top = repository.tree.root.as_path();
    let text = |id: FileId| &store.file(id).source.text;
    let may_lead_to_release = files.iter().any(|&id| may_install(text(id)))
        || store.file_system().checkout_root(top) != Some(top);
    let own_files = files.par_iter().filter(|&&id| {
        is_terragrunt(store.path(id)) && (may_lead_to_release || text(id).contains("chart"))
    });
    own_files.map(|&id| Stack::new(store, id)).collect()
}

/// Runs that install the same resource are taken for environments, which never share a cluster.
/// Each of their releases gets the label of its run.
fn tell_apart(plans: &mut [Plan]) {
    let mut runs_by_resource: FxHashMap<Span, FxHashSet<usize>> = FxHashMap::default();
    for (index, plan) in plans.iter().enumerate() {
        for installation in &plan.installations {
            let runs = runs_by_resource.entry(installation.declared_at);
            runs.or_default().insert(index);
        }
    }
    for plan in plans {
        let mut resources = plan.installations.iter().map(|release| release.declared_at);
        if !resources.any(|resource| runs_by_resource[&resource].len() > 1) {
            continue;
        }
        for installation in &mut plan.installations {
            installation.title += &format!(" in {}", plan.label);
            installation.variant = Some(match &installation.variant {
                Some(provider) => format!("{}, {provider}", plan.label),
                None => plan.label.clone(),
            });
        }
    }
}
