//! Finds the releases that one run of Terraform makes: those of a root module, and those of each
//! instance of the local modules that it calls.

use std::path::PathBuf;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;

use super::folder::Folder;
use super::module::{Inputs, Module};
use super::resource::{installation, name_span, visit_instances};
use super::search::{Folders, called_directories};
use crate::deploy::sources::installation::{Installation, not_followed};
use crate::load::declarations::uncommented;
use crate::render::{Cause, Unrendered};
use crate::source::{Span, paths};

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

pub const FROM_ELSEWHERE: &str = "a module from elsewhere installs it";

/// The arguments of a call that are Terraform's own, and set no variable.
const META_ARGUMENTS: [&str; 5] = ["source", "count", "for_each", "providers", "depends_on"];

/// What one run of Terraform installs.
#[derive(Default)]
pub struct Plan {
    /// What tells this run from others: its directory, and its file of variables.
    pub label: String,
    pub installations: Vec<Installation>,
    pub unread: Vec<Unrendered>,
    /// The names of the blocks that have at least one instance.
    pub reached: Vec<Span>,
}

impl Plan {
    /// Adds the releases of a module, and those of the modules that it calls.
    pub fn add_module<'a>(&mut self, module: &mut Module<'a>, folders: &'a Folders) {
        let folder = module.folder;
        for (id, body) in &folder.files {
            module.file = *id;
            for block in body.iter().flat_map(|body| body.blocks()) {
                if makes_release(block) {
                    self.add_releases(module, block);
                } else if block.has_ident("module") {
                    self.add_calls(module, block, folders);
                }
            }
        }
    }

    pub fn add_releases(&mut self, module: &mut Module, block: &Block) {
        self.add_instances(module, block, |plan, module, address| {
            match installation(module, block, &address) {
                Ok(installation) => plan.installations.push(installation),
                Err(why) => plan.unread.push(why),
            }
        });
    }

    fn add_calls<'a>(&mut self, module: &mut Module<'a>, block: &Block, folders: &'a Folders) {
        let source = block.body.get_attribute("source");
        let path = source.and_then(|source| source.value.as_str());
        let Some(path) = path.filter(|path| path.starts_with('.')) else {
            return;
        };
        let directory = paths::resolve(&module.folder.directory, path);
        if let Some(callee) = folders.by_directory.get(&directory) {
            self.add_instances(module, block, |plan, module, address| {
                plan.add_call(module, block, callee, &address, folders);
            });
        }
    }

    fn add_call<'a>(
        &mut self,
        caller: &mut Module<'a>,
        block: &Block,
        callee: &'a Folder,
        address: &str,
        folders: &'a Folders,
    ) {
        let mut inputs = Inputs::new();
        for argument in block.body.attributes() {
            if !META_ARGUMENTS.contains(&argument.key.as_str()) {
                let value = caller.evaluate(&argument.value);
                inputs.insert(argument.key.as_str().into(), value);
            }
        }
        let provider = helm_provider(caller, block);
        caller.in_callee(callee, address, inputs, |module| {
            module.provider = provider.or(module.provider.take());
            self.add_module(module, folders);
        });
    }

    fn add_instances<'a>(
        &mut self,
        module: &mut Module<'a>,
        block: &Block,
        mut add: impl FnMut(&mut Plan, &mut Module<'a>, String),
    ) {
        let name = name_span(module, block);
        if module.folder.is_overridden(block) {
            let why = "an override file changes it";
            return self.unread.push(not_followed(name, why));
        }
        visit_instances(module, block, |module, address| {
            self.reached.push(name);
            add(self, module, address);
        });
        if std::mem::take(&mut module.is_past_bound) {
            let why = "a resource nests too deeply, or has too many instances";
            self.unread
                .push(Unrendered::new(Cause::PastBound, name).because(why));
        }
    }

    /// Reports a call that has a module from a registry or from git install a chart.
    pub fn report_remote_call(&mut self, module: &Module, block: &Block) {
        let Some(source) = block.body.get_attribute("source") else {
            return;
        };
        let path = source.value.as_str().unwrap_or_default();
        let mut arguments = block.body.attributes();
        let chart = arguments.find(|argument| is_chart_argument(argument.key.as_str()));
        // The last part of a registry's address is the module's main provider.
        if let Some(argument) = chart.or(path.ends_with("/helm").then_some(source))
            && !path.starts_with('.')
        {
            self.unread
                .push(not_followed(module.span(&argument.key), FROM_ELSEWHERE));
        }
    }

    /// Reports the releases and the calls in the file at hand, which does not parse.
    pub fn report_broken(&mut self, module: &Module, folders: &Folders) {
        let id = module.file;
        let text = &module.store.file(id).source.text;
        let mut places = Vec::from_iter(uncommented(text, "resource \"helm_release\""));
        let installs = |directory: &PathBuf| folders.by_directory.contains_key(directory);
        let called = called_directories(module.store, id);
        if called.iter().any(installs) {
            places.extend(uncommented(text, "module \"").next());
        }
        for place in places {
            let why = "the file that holds it does not parse";
            self.unread.push(not_followed(Span::new(id, place), why));
        }
    }
}

pub fn is_chart_argument(name: &str) -> bool {
    CHART_ARGUMENTS.contains(&name)
}

pub fn makes_release(block: &Block) -> bool {
    let is_kind =
        |(kind, name): &(&str, &str)| block.has_ident(kind) && block.labels[0].as_str() == *name;
    block.labels.len() == 2 && RELEASES.iter().any(is_kind)
}

/// Gives the `helm.east` of `providers = { helm = helm.east }`.
fn helm_provider(caller: &Module, block: &Block) -> Option<String> {
    let Expression::Object(providers) = &block.body.get_attribute("providers")?.value else {
        return None;
    };
    let is_helm =
        |key: &ObjectKey| matches!(key, ObjectKey::Ident(name) if name.as_str() == "helm");
    let (_, provider) = providers.iter().find(|(key, _)| is_helm(key))?;
    let text = caller.store.text(caller.span(provider.expr()));
    (text != "helm").then(|| text.into())
}
