//! Reads the inputs, and divides each into units.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::Context;
use super::{given_policies, values_folder};
use crate::config::Input;
use crate::deploy::{PlanningMemory, Workspace, is_read_by_source, plan_with_memory};
use crate::load::FileTree;
use crate::source::{Disk, EntryKind, FileId, ProgressCallback, paths};

/// How many directories above a named file are searched for its chart.
const CHART_LEVELS: usize = 4;

/// Text that stands in for files on the disk, by absolute path.
pub type TextOverrides = BTreeMap<PathBuf, String>;

/// A stream, a directory, or the named files of one project.
pub struct LoadedInput {
    pub workspace: Workspace,
    /// The files that were found for the input. A stream has no tree.
    pub tree: Option<FileTree>,
    /// The files to report on. `None` stands for all files.
    pub named: Option<FxHashSet<FileId>>,
    /// What planning the tree again can build on, after an edit.
    pub memory: PlanningMemory,
}

/// The part of an input that one pass checks.
pub struct InputView<'a> {
    pub workspace: &'a Workspace,
    /// The files to report on. `None` stands for all files.
    pub named: Option<Arc<FxHashSet<FileId>>>,
    /// If set, every finding of a unit that reads a named file is reported, wherever its labels
    /// are.
    pub reports_whole_readers: bool,
    /// The positions of the units that count as reading no named file, although they do.
    pub unaffected: FxHashSet<usize>,
}

impl LoadedInput {
    pub fn view(&self) -> InputView<'_> {
        InputView {
            workspace: &self.workspace,
            named: self.named.clone().map(Arc::new),
            reports_whole_readers: false,
            unaffected: FxHashSet::default(),
        }
    }
}

pub struct Loader<'a> {
    pub context: &'a mut Context,
    pub on_read: ProgressCallback<'a>,
    pub failures: &'a mut BTreeMap<PathBuf, String>,
    /// Receives the named files that the config leaves out.
    pub excluded: &'a mut BTreeSet<String>,
}

/// The inputs of a run, grouped by how they are loaded.
#[derive(Default)]
struct InputGroups {
    streams: Vec<Workspace>,
    directories: Vec<PathBuf>,
    archives: Vec<PathBuf>,
    /// The named files, by the root of their project. The key is `None` in a run without context.
    files: BTreeMap<Option<PathBuf>, FxHashSet<FileId>>,
}

impl Loader<'_> {
    /// Loads all inputs. Named files are read before any directory is walked, so that the text
    /// given for them is the one that counts.
    pub fn load(mut self, inputs: &[Input], texts: &TextOverrides) -> Vec<LoadedInput> {
        for (path, text) in texts {
            self.context.store.preload(path, text);
        }
        let mut groups = InputGroups::default();
        for input in inputs {
            let (path, bytes) = match input {
                Input::Stream { name, bytes } => {
                    groups.streams.push(self.load_stream(name, bytes));
                    continue;
                }
                Input::Path(path) => (self.locate(path), None),
                Input::Buffer { path, bytes } => (self.locate(path), Some(bytes.as_slice())),
            };
            self.context.add_checkout_of(&path);
            self.context.store.confine(&path);
            self.context.store.admit(&path);
            let bytes = texts.get(&path).map(String::as_bytes).or(bytes);
            if let Err(error) = self.add_to_group(&path, bytes, &mut groups) {
                self.failures.insert(path, error.to_string());
            }
        }
        let streams = groups.streams.into_iter().map(|workspace| LoadedInput {
            workspace,
            tree: None,
            named: None,
            memory: PlanningMemory::new(&self.context.config),
        });
        let mut inputs: Vec<LoadedInput> = streams.collect();
        for directory in groups.directories {
            let mut tree = self.walk(&directory);
            self.failures.append(&mut tree.failures);
            let input = self.plan_input(tree, None);
            let tree = input.tree.as_ref();
            match tree.and_then(|tree| {
                values_folder::project_and_files(self.context, tree, &input.workspace)
            }) {
                Some((project, files)) => groups
                    .files
                    .entry(Some(project.into()))
                    .or_default()
                    .extend(files),
                None => inputs.push(input),
            }
        }
        for archive in groups.archives {
            inputs.push(self.plan_input(FileTree::of_archive(archive), None));
        }
        for (project, named) in groups.files {
            inputs.push(self.load_named_files(project, named));
        }
        given_policies::load(self.context, self.failures);
        inputs
    }

    /// Loads the named files of one project, with the rest of the project as their context.
    fn load_named_files(&self, project: Option<PathBuf>, named: FxHashSet<FileId>) -> LoadedInput {
        // The tree's failures are ignored: unreadable context is no failure of the named files.
        let mut tree = project.map(|root| self.walk(&root)).unwrap_or_default();
        let store = &self.context.store;
        // The chart of a named template or values file is checked even without a project.
        let parents: BTreeSet<&Path> = named
            .iter()
            .flat_map(|&id| store.path(id).ancestors().skip(1).take(CHART_LEVELS))
            .collect();
        let mut charts = Vec::new();
        for directory in parents {
            let is_walked = directory.starts_with(&tree.root) && !tree.root.as_os_str().is_empty();
            // Most of these directories are not charts, so a failure to load is expected.
            if !is_walked && let Ok(chart) = store.load(&directory.join("Chart.yaml"), &tree.root) {
                charts.push(chart);
            }
        }
        for &id in named.iter().chain(&charts) {
            tree.include(store, id);
        }
        // The config file bears on every finding of its project, so naming it reports on all files.
        let has_config = named
            .iter()
            .any(|&id| store.path(id) == tree.root.join(paths::CONFIG_FILE));
        self.plan_input(tree, if has_config { None } else { Some(named) })
    }

    /// Adds a path to the group that it belongs in, and reads it if it is a file or a stream.
    fn add_to_group(
        &mut self,
        path: &Path,
        bytes: Option<&[u8]>,
        groups: &mut InputGroups,
    ) -> io::Result<()> {
        if bytes.is_none() {
            if paths::is_descriptor(path) {
                let bytes =
                    Disk::read_given(path).map_err(|error| io::Error::other(error.to_string()))?;
                groups
                    .streams
                    .push(self.load_stream(&path.to_string_lossy(), &bytes));
                return Ok(());
            }
            if self.context.store.file_system().kind(path)? == EntryKind::Directory {
                groups.directories.push(path.into());
                return Ok(());
            }
        }
        let name = paths::name_of(path).to_ascii_lowercase();
        if self.context.exclusion.covers(path, false) {
            self.excluded
                .insert(paths::display(path, &self.context.base));
        } else if bytes.is_none() && (name.ends_with(b".tgz") || name.ends_with(b".tar.gz")) {
            if self.context.config.no_charts {
                return Err(io::Error::other("it is a chart, and charts are turned off"));
            }
            groups.archives.push(path.into());
        } else {
            let directory = paths::directory_of(path);
            let project = (!self.context.config.no_context).then(|| {
                self.context
                    .store
                    .file_system()
                    .project_root(directory)
                    .unwrap_or(directory)
            });
            let id = self.context.store.load_named(path, bytes)?;
            (self.on_read)(0, self.context.store.file(id).source.text.len());
            groups
                .files
                .entry(project.map(Into::into))
                .or_default()
                .insert(id);
        }
        Ok(())
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.context
            .store
            .file_system()
            .locate(&self.context.base, path)
    }

    fn load_stream(&self, name: &str, bytes: &[u8]) -> Workspace {
        (self.on_read)(1, bytes.len());
        Workspace::of_stream(&self.context.store, &self.context.scope, name, bytes)
    }

    fn walk(&self, root: &Path) -> FileTree {
        let is_excluded =
            |path: &Path, is_directory| self.context.exclusion.covers(path, is_directory);
        FileTree::walk(
            &self.context.store,
            root,
            !self.context.config.no_ignore,
            &is_excluded,
            is_read_by_source,
            self.on_read,
        )
    }

    fn plan_input(&self, tree: FileTree, named: Option<FxHashSet<FileId>>) -> LoadedInput {
        let mut memory = PlanningMemory::new(&self.context.config);
        LoadedInput {
            workspace: plan_with_memory(
                &self.context.store,
                &self.context.scope,
                &tree,
                &self.context.config,
                &mut memory,
            ),
            tree: Some(tree),
            named,
            memory,
        }
    }
}
