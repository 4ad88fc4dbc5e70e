//! Plans each way in which the repository runs Terraform: every root module in each of its
//! environments, and every stack of Terragrunt.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::folder::Folder;
use super::module::{Inputs, Module};
use super::plan::{Plan, makes_release};
use super::resource::name_span;
use super::search::Folders;
use super::terragrunt::Stack;
use super::var_files::{self, VarFiles};
use crate::load::Store;
use crate::source::{FileId, Span, paths};

pub struct Roots<'a> {
    pub store: &'a Store,
    /// The directory that is checked, from which the labels count.
    pub top: &'a Path,
    pub folders: &'a Folders,
    pub stacks: &'a [Stack],
    pub var_files: FxHashMap<&'a Path, VarFiles>,
}

impl Roots<'_> {
    pub fn plans(&self) -> Vec<Plan> {
        let sources = self.stacks.iter().map(|stack| stack.source.as_deref());
        let of_stacks: FxHashSet<&Path> = sources.flatten().collect();
        let folders = self.folders.by_directory.par_iter();
        let mut plans: Vec<Plan> = folders
            .filter(|(directory, _)| {
                !self.folders.called.contains(*directory)
                    && !of_stacks.contains(directory.as_path())
            })
            .flat_map_iter(|(_, folder)| self.environments(folder))
            .collect();
        let stacks = self.stacks.par_iter();
        plans.par_extend(stacks.filter_map(|stack| self.of_stack(stack)));
        let reached = plans.iter().flat_map(|plan| plan.reached.iter().copied());
        let reached: FxHashSet<Span> = reached.collect();
        let folders = self.folders.by_directory.par_iter();
        plans.par_extend(folders.map(|(_, folder)| self.of_unreached(folder, &reached)));
        plans
    }

    /// Gives a plan for each file of variables that the releases depend on.
    fn environments(&self, folder: &Folder) -> Vec<Plan> {
        let mut broken_files = Plan::default();
        let mut inputs = Inputs::new();
        self.add_automatic(folder, &folder.directory, &mut inputs, &mut broken_files);
        let mut usual = self.empty_plan(&folder.directory);
        let mut module = Module::new(self.store, folder, inputs.clone());
        usual.add_module(&mut module, self.folders);
        let is_read = |given: &Inputs| {
            given
                .keys()
                .any(|name| module.variables_read.contains(name))
        };
        let files = self.var_files.get(folder.directory.as_path());
        let mut plans = Vec::new();
        for &id in files.iter().flat_map(|files| &files.environments) {
            match var_files::read(self.store, folder, id) {
                Ok(own) if is_read(&own) => {
                    let both = inputs.clone().into_iter().chain(own).collect();
                    let mut plan = self.empty_plan(self.store.path(id));
                    plan.add_module(&mut Module::new(self.store, folder, both), self.folders);
                    plans.push(plan);
                }
                Ok(_) => {}
                Err(why) => broken_files.unread.push(why),
            }
        }
        // Where every value comes from an environment's file, nobody runs the module without one.
        if plans.is_empty() || is_read(&inputs) {
            plans.push(usual);
        }
        if !module.variables_read.is_empty() {
            plans.push(broken_files);
        }
        plans
    }

    fn of_stack(&self, stack: &Stack) -> Option<Plan> {
        let mut plan = self.empty_plan(&stack.folder.directory);
        let Some(source) = &stack.source else {
            plan.unread.extend(stack.remote_chart(self.store));
            return Some(plan);
        };
        let folder = self.folders.by_directory.get(source)?;
        let (mut inputs, files_read) = stack.inputs(self.store);
        // Terragrunt hands its inputs over in the environment, which every file of variables beats.
        for directory in [&folder.directory, &stack.folder.directory] {
            self.add_automatic(folder, directory, &mut inputs, &mut plan);
        }
        let mut module = Module::new(self.store, folder, inputs);
        module.files_read = files_read;
        plan.add_module(&mut module, self.folders);
        Some(plan)
    }

    /// Plans what no run has reached in a module. A release that all of them switch off gets
    /// unknown variables, since a caller in another repository may switch it on.
    fn of_unreached(&self, folder: &Folder, reached: &FxHashSet<Span>) -> Plan {
        let mut plan = self.empty_plan(&folder.directory);
        let mut module = Module::new(self.store, folder, Inputs::new());
        for (id, body) in &folder.files {
            module.file = *id;
            let Some(body) = body else {
                plan.report_broken(&module, self.folders);
                continue;
            };
            for block in body.blocks() {
                if makes_release(block) && !reached.contains(&name_span(&module, block)) {
                    plan.add_releases(&mut module, block);
                } else if block.has_ident("module") {
                    plan.report_remote_call(&module, block);
                }
            }
        }
        plan
    }

    /// Adds the values of the files in `directory` that Terraform loads by itself.
    fn add_automatic(
        &self,
        folder: &Folder,
        directory: &Path,
        inputs: &mut Inputs,
        plan: &mut Plan,
    ) {
        let files: &[FileId] = self
            .var_files
            .get(directory)
            .map_or(&[], |files| &files.automatic);
        for &id in files {
            match var_files::read(self.store, folder, id) {
                Ok(own) => inputs.extend(own),
                Err(why) => {
                    // The file may replace any earlier value.
                    inputs.clear();
                    plan.unread.push(why);
                }
            }
        }
    }

    fn empty_plan(&self, path: &Path) -> Plan {
        Plan {
            label: paths::display(path, self.top),
            ..Plan::default()
        }
    }
}
