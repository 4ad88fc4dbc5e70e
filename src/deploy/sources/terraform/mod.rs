//! Declares the releases of Terraform's and OpenTofu's `helm_release`. No provider is run, and no
//! state is read.

mod expressions;
mod functions;
mod module;
mod resource;
mod templates;
mod value;

use std::collections::BTreeMap;
use std::path::Path;

use hcl_edit::structure::{Attribute, Block};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::installation::{Installation, not_followed};
use super::source::{Repository, Source};
use crate::load::Store;
use crate::load::declarations::uncommented;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, FileType, Language, Span, paths};
use module::{Module, is_module_file};

/// The kinds of block that make a release, each with its type.
const RELEASES: [(&str, &str); 2] = [("resource", "helm_release"), ("data", "helm_template")];

/// The arguments by which the common modules take a chart.
const CHART_ARGUMENTS: [&str; 6] = [
    "chart",
    "chart_name",
    "charts",
    "helm_chart",
    "helm_release",
    "helm_releases",
];

pub struct Terraform;

impl Source for Terraform {
    fn reads(&self, path: &Path, text: &str) -> bool {
        FileType::of(path) == Some(FileType::Program(Language::Terraform))
            && (RELEASES.iter().any(|(_, name)| text.contains(name))
                || (text.contains("module \"") && text.contains("chart")))
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if !repository.takes_declared_releases() {
            return;
        }
        let store = repository.store;
        let mut modules: BTreeMap<&Path, Vec<FileId>> = BTreeMap::new();
        for &id in &repository.tree.tool_files {
            let source = &store.file(id).source;
            if self.reads(&source.path, &source.text) && is_module_file(store, &source.path) {
                modules
                    .entry(paths::directory_of(&source.path))
                    .or_default()
                    .push(id);
            }
        }
        let outcomes: Vec<_> = modules
            .par_iter()
            .flat_map_iter(|(directory, files)| read_module(store, directory, files))
            .collect();
        let mut reported = FxHashSet::default();
        for outcome in outcomes {
            match outcome {
                Ok(installation) => installation.declare(repository, declarations),
                Err(why) if reported.insert(why.clone()) => declarations.unread.push(why),
                Err(_) => {}
            }
        }
    }
}

fn read_module(
    store: &Store,
    directory: &Path,
    files: &[FileId],
) -> Vec<Result<Installation, Unrendered>> {
    let mut module = Module::new(store, directory, files[0]);
    let mut outcomes = Vec::new();
    let overridden = overridden_names(store, files);
    for &id in files {
        module.file = id;
        let text = &store.file(id).source.text;
        let Some(body) = module::parse(text) else {
            for resource in uncommented(text, "resource \"helm_release\"") {
                let why = "the file that holds it does not parse";
                outcomes.push(Err(not_followed(Span::new(id, resource), why)));
            }
            continue;
        };
        for attribute in body
            .get_blocks("module")
            .filter_map(charts_for_remote_module)
        {
            let why = "a module from elsewhere installs it";
            outcomes.push(Err(not_followed(module.span(&attribute.key), why)));
        }
        for block in body.blocks().filter(|block| makes_release(block)) {
            if overridden.contains(block.labels[1].as_str()) {
                let why = "an override file changes it";
                outcomes.push(Err(not_followed(module.span(&block.labels[1]), why)));
                continue;
            }
            outcomes.extend(resource::installations(&mut module, block));
            if std::mem::take(&mut module.is_past_bound) {
                let why = Unrendered::new(Cause::PastBound, module.span(&block.labels[1]));
                outcomes.push(Err(
                    why.because("a resource nests too deeply, or has too many instances")
                ));
            }
        }
    }
    outcomes
}

/// Gives the names of the releases whose arguments a file such as `override.tf` replaces.
fn overridden_names(store: &Store, files: &[FileId]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for &id in files {
        let source = &store.file(id).source;
        let stem = source
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if (stem == "override" || stem.ends_with("_override"))
            && let Some(body) = module::parse(&source.text)
        {
            let releases = body.blocks().filter(|block| makes_release(block));
            names.extend(releases.map(|block| block.labels[1].as_str().into()));
        }
    }
    names
}

fn makes_release(block: &Block) -> bool {
    let is_kind =
        |(kind, name): &(&str, &str)| block.has_ident(kind) && block.labels[0].as_str() == *name;
    block.labels.len() == 2 && RELEASES.iter().any(is_kind)
}

/// Finds the argument that tells a module from a registry or from git which charts to install. A
/// local module is read itself.
fn charts_for_remote_module(block: &Block) -> Option<&Attribute> {
    let source = block.body.get_attribute("source")?.value.as_str()?;
    let mut arguments = block.body.attributes();
    arguments
        .find(|argument| CHART_ARGUMENTS.contains(&argument.key.as_str()))
        .filter(|_| !source.starts_with('.'))
}
