//! Links kustomizations to the bases and Components that they include.
//!
//! Cycles, and inclusions that are too deep or too large, are cut here, so that rendering always
//! ends.

use std::ffi::OsString;
use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::helm_chart;
use super::kustomization::{Kustomization, ListedPath};
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::render::helm::{ChartLibrary, Release};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, KUSTOMIZATION_NAMES, LoadError, MAX_FILE_BYTES, Span, paths};

const MAX_LEVELS: usize = 64;
/// The bytes that each inclusion of a file counts for on top of its text, to cover the objects that
/// it costs.
const INCLUSION_BYTES: u64 = 1024;

#[derive(Default)]
pub struct KustomizationGraph {
    all: Vec<Kustomization>,
    /// The chart library and the Kubernetes version to render with. This is `None` if charts are
    /// not rendered.
    charts: Option<(Arc<ChartLibrary>, Option<Version>)>,
    by_directory: FxHashMap<OsString, usize>,
    /// The kustomizations that have a file of their own, and that no Flux or Argo CD object made.
    written: Vec<usize>,
    extents: Vec<Extent>,
    /// The kustomizations, ordered so that each comes after all that it includes.
    bottom_up: Vec<usize>,
    /// The answers of `on_kubernetes`.
    by_kubernetes: FxHashMap<(usize, Option<Version>), usize>,
}

/// How deep and how large a kustomization is, with all that it includes.
#[derive(Clone, Copy)]
enum Extent {
    Unmeasured,
    Measuring,
    Measured { levels: usize, bytes: u64 },
}

impl Index<usize> for KustomizationGraph {
    type Output = Kustomization;

    fn index(&self, index: usize) -> &Kustomization {
        &self.all[index]
    }
}

impl KustomizationGraph {
    /// Builds the graph from `files`, the kustomization files that a walk found. They get the first
    /// indices, in this order.
    pub fn new(
        store: &Store,
        files: &[FileId],
        charts: Option<(Arc<ChartLibrary>, Option<Version>)>,
    ) -> KustomizationGraph {
        let read = |&id: &FileId| {
            Kustomization::read(store, paths::directory_of(store.path(id)).into(), id)
        };
        let drafts: Vec<Kustomization> = files.par_iter().with_min_len(16).map(read).collect();
        let by_directory = drafts
            .iter()
            .enumerate()
            .map(|(index, draft)| (draft.directory.clone().into(), index))
            .collect();
        let mut graph = KustomizationGraph {
            charts,
            by_directory,
            written: (0..drafts.len()).collect(),
            ..KustomizationGraph::default()
        };
        graph.add(store, drafts);
        graph
    }

    /// Gives the index that the next added kustomization will have.
    pub fn next_index(&self) -> usize {
        self.all.len()
    }

    /// Adds kustomizations, which get the next indices in their order. It also loads the bases that
    /// they include from outside the walked directory.
    pub fn add(&mut self, store: &Store, drafts: Vec<Kustomization>) {
        let first_new = self.next_index();
        if self.all.is_empty() {
            self.all = drafts
        } else {
            self.all.extend(drafts)
        }
        let mut next = first_new;
        while next < self.all.len() {
            self.link(store, next);
            next += 1;
        }
        self.extents.resize(self.all.len(), Extent::Unmeasured);
        for index in first_new..self.all.len() {
            self.measure(store, index);
        }
    }

    /// Finds the charts, files and kustomizations that the kustomization at `index` names.
    fn link(&mut self, store: &Store, index: usize) {
        let kustomization = &mut self.all[index];
        if let Some((library, kubernetes)) = &self.charts {
            let directory = &kustomization.directory;
            let node = &kustomization.node;
            let release =
                |entry| helm_chart::release(store, library, directory, node, entry, *kubernetes);
            kustomization.releases = kustomization.charts.iter().map(release).collect();
            kustomization.mentions |= kustomization
                .releases
                .iter()
                .flatten()
                .map(|release| helm_chart::mentions(store, release))
                .collect();
            if kustomization.releases.iter().any(Result::is_err) {
                kustomization.mentions |= Mentions::UNREAD;
            }
        }
        let Kustomization {
            resources,
            components,
            plugins,
            ..
        } = kustomization;
        let mut lists = [resources, components, plugins].map(std::mem::take);
        for entry in lists.iter_mut().flatten() {
            if let ListedPath::Unlinked(path, span) = entry {
                *entry = self.entry_at(store, path, *span);
            }
            if entry.unrendered().is_some() {
                self.all[index].mentions |= Mentions::UNREAD;
            }
        }
        let kustomization = &mut self.all[index];
        [
            kustomization.resources,
            kustomization.components,
            kustomization.plugins,
        ] = lists;
    }

    /// Finds the file or the kustomization at `path`, which the text at `named_at` refers to.
    fn entry_at(&mut self, store: &Store, path: &Path, named_at: Span) -> ListedPath {
        if let Some(&base) = self.by_directory.get(path.as_os_str()) {
            return ListedPath::Kustomization(base, named_at);
        }
        let from = store.path(named_at.file);
        let found = match store.load(path, from) {
            Err(LoadError::Missing) => self
                .load_base(store, path, from)
                .map(|base| ListedPath::Kustomization(base, named_at)),
            file => file.map(ListedPath::File),
        };
        found.unwrap_or_else(|error| {
            ListedPath::Absent(
                path.into(),
                Unrendered::of_reference(store, path, named_at, error),
            )
        })
    }

    /// Loads the kustomization in the directory at `path`, and gives its index. Symbolic links are
    /// resolved, as kustomize does, so that a loop of them is seen as a cycle.
    fn load_base(&mut self, store: &Store, path: &Path, from: &Path) -> Result<usize, LoadError> {
        let directory = store
            .file_system()
            .real_path(path)
            .ok_or(LoadError::Missing)?;
        if let Some(&index) = self.by_directory.get(directory.as_os_str()) {
            return Ok(index);
        }
        let mut attempts = KUSTOMIZATION_NAMES
            .iter()
            .map(|name| store.load(&directory.join(name), from));
        let id = attempts
            .find(|attempt| !matches!(attempt, Err(LoadError::Missing)))
            .unwrap_or(Err(LoadError::Missing))?;
        let index = self.all.len();
        self.by_directory.insert(directory.clone().into(), index);
        self.written.push(index);
        self.all.push(Kustomization::read(store, directory, id));
        Ok(index)
    }

    /// Measures the kustomization at `index`, and cuts each inclusion that forms a cycle or passes
    /// a limit.
    fn measure(&mut self, store: &Store, index: usize) -> Extent {
        let Extent::Unmeasured = self.extents[index] else {
            return self.extents[index];
        };
        self.extents[index] = Extent::Measuring;
        let bases: Vec<usize> = self.all[index].includes().collect();
        let bases: Vec<_> = bases
            .into_iter()
            .map(|base| (self.measure(store, base), self.all[base].mentions))
            .collect();
        let kustomization = &mut self.all[index];
        let mut height = 1;
        let mut size = 0_u64;
        let mut kept_size = 0_u64;
        let mut mentions = kustomization.mentions;
        for file in kustomization.files().map(|id| store.file(id)) {
            size += file.source.text.len() as u64 + INCLUSION_BYTES;
            mentions |= file.mentions();
        }
        let included = kustomization.entries_mut().filter_map(|entry| {
            if let ListedPath::Kustomization(_, span) = *entry {
                Some((entry, span))
            } else {
                None
            }
        });
        for ((entry, span), (extent, base_mentions)) in included.zip(bases) {
            let cut = match extent {
                Extent::Measured { levels, .. } if levels >= MAX_LEVELS => {
                    Unrendered::new(Cause::PastLimit, span)
                        .because("kustomizations are nested more than 64 levels deep")
                }
                Extent::Measured { levels, bytes } => {
                    // A base's size counts even if the base is cut, so that whatever includes this
                    // kustomization is cut too.
                    size = size.saturating_add(bytes);
                    if kept_size.saturating_add(bytes) <= MAX_FILE_BYTES {
                        height = height.max(levels + 1);
                        kept_size += bytes;
                        mentions |= base_mentions;
                        continue;
                    }
                    Unrendered::new(Cause::PastLimit, span)
                        .because("the kustomization expands to more than 256 MiB")
                }
                _ => Unrendered::new(Cause::Cycle, span),
            };
            mentions |= Mentions::ALWAYS_CHECKED;
            *entry = ListedPath::Unrendered(cut);
        }
        kustomization.mentions = mentions;
        self.bottom_up.push(index);
        self.extents[index] = Extent::Measured {
            levels: height,
            bytes: size,
        };
        self.extents[index]
    }

    /// Gives the index of a kustomization that builds the same as the one at `index`, but renders
    /// its charts for this release of Kubernetes. Without a chart, that is `index` itself.
    pub fn on_kubernetes(&mut self, index: usize, kubernetes: Option<Version>) -> usize {
        let charts = self.charts.as_ref();
        if charts.is_none_or(|(_, usual)| *usual == kubernetes) {
            return index;
        }
        if let Some(&known) = self.by_kubernetes.get(&(index, kubernetes)) {
            return known;
        }
        let mut copy = self.all[index].on_kubernetes(kubernetes);
        let mut has_chart = copy.releases.iter().any(Result::is_ok);
        for entry in copy.entries_mut() {
            if let ListedPath::Kustomization(base, _) = entry {
                let base_copy = self.on_kubernetes(*base, kubernetes);
                has_chart |= base_copy != *base;
                *base = base_copy;
            }
        }
        let answer = if has_chart { self.all.len() } else { index };
        if has_chart {
            self.all.push(copy);
            self.extents.push(self.extents[index]);
            self.bottom_up.push(answer);
        }
        self.by_kubernetes.insert((index, kubernetes), answer);
        answer
    }

    /// Tells whether a kustomization lists the file under `generators`. Such a file may describe a
    /// release, which is worked out only once.
    pub fn has_generator(&self, store: &Store, file: FileId) -> bool {
        self.all.iter().any(|kustomization| {
            let generators = kustomization.node.items_at("generators").iter();
            generators
                .filter_map(|generator| generator.as_str())
                .any(|path| paths::resolve(&kustomization.directory, path) == store.path(file))
        })
    }

    /// Gives the release of every chart that a kustomization lists, if that chart was found.
    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        self.all
            .iter()
            .flat_map(|kustomization| kustomization.releases.iter().flatten())
    }

    /// Gives the files that a kustomization reads, directly or through its bases. If a
    /// kustomization has a fault in its text, the paths that the text seems to list count too.
    pub fn files_behind(&self, store: &Store, index: usize) -> Vec<FileId> {
        let mut files = Vec::new();
        let mut seen = FxHashSet::from_iter([index]);
        let mut pending = vec![index];
        while let Some(kustomization) = pending.pop().map(|index| &self.all[index]) {
            let mut bases: Vec<usize> = kustomization.includes().collect();
            files.extend(kustomization.files());
            files.extend(
                kustomization
                    .releases
                    .iter()
                    .flatten()
                    .flat_map(Release::file_ids),
            );
            for path in kustomization.presumed_paths(store) {
                files.extend(store.find(&path));
                bases.extend(self.by_directory.get(path.as_os_str()));
            }
            pending.extend(bases.into_iter().filter(|&base| seen.insert(base)));
        }
        files
    }

    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.written.iter().copied()
    }

    /// Tells for each kustomization whether it, or one that it includes, reads one of `files`. With
    /// `as_instructions`, a file that is only listed as a resource does not count.
    pub fn reading(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let mut reads = vec![false; self.all.len()];
        for &index in &self.bottom_up {
            let kustomization = &self.all[index];
            let is_named = |id: FileId| files.contains(&id);
            let directly = if as_instructions {
                kustomization.instructions.iter().copied().any(is_named)
            } else {
                kustomization.files().any(is_named)
            };
            let in_chart = || {
                kustomization
                    .releases
                    .iter()
                    .flatten()
                    .flat_map(Release::file_ids)
                    .any(is_named)
            };
            reads[index] =
                directly || in_chart() || kustomization.includes().any(|base| reads[base]);
        }
        reads
    }

    /// Drops the cached steps and objects of each kustomization that reads one of `files`.
    pub fn forget(&mut self, files: &FxHashSet<FileId>) {
        let reads = self.reading(files, false);
        for (kustomization, is_affected) in self.all.iter_mut().zip(reads) {
            if is_affected {
                kustomization.steps = Default::default();
                kustomization.accumulated = Default::default();
            }
        }
    }
}
