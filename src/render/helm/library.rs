//! Loads charts from folders and archives, each only once.
//!
//! It also finds stand-ins: the charts under `--chart-dir` that take the place of remote ones.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use super::chart::{Chart, Dependency};
use super::chart_archive::unpack_chart;
use super::chart_files::ChartFiles;
use super::chart_reader::{Unusable, read_own_files};
use super::helm_ignore::IgnoreRules;
use super::report::{ChartFault, FaultKind};
use super::template::{parse_version, satisfies};
use crate::load::Store;
use crate::render::{Cause, Unrendered};
use crate::source::{EntryKind, FileSystem, MAX_UNPACKED_BYTES, MemoryFiles, Span, paths};
use crate::yaml::Node;

/// How deep charts may depend on each other.
const MOST_LEVELS: usize = 8;
/// The most charts that are opened for one chart. Links can make a few folders stand for very many.
const MOST_OPENED: usize = 4096;
/// How deep below a `--chart-dir` a chart may lie.
const STAND_IN_LEVELS: usize = 4;

pub struct ChartLibrary {
    /// The paths of `--chart-dir`.
    directories: Vec<PathBuf>,
    /// The charts below those directories. A folder comes with its chart's name, and an archive
    /// with its file name.
    stand_ins: OnceLock<Vec<(String, PathBuf)>>,
    loaded: DashMap<ChartKey, Result<Arc<Chart>, Unusable>>,
}

/// A chart's real path, with the `.helmignore` rules that it takes from the chart above it.
type ChartKey = (PathBuf, Option<IgnoreRules>);

/// The state that is passed down while a chart and its dependencies are loaded.
struct LoadState<'a> {
    store: &'a Store,
    level: usize,
    opened: usize,
    /// The bytes that archives inside the current archive may still unpack.
    budget: u64,
}

impl<'a> LoadState<'a> {
    fn new(store: &'a Store) -> Self {
        LoadState {
            store,
            level: 0,
            opened: 0,
            budget: MAX_UNPACKED_BYTES,
        }
    }
}

impl ChartLibrary {
    pub fn new(directories: Vec<PathBuf>) -> ChartLibrary {
        ChartLibrary {
            directories,
            stand_ins: OnceLock::new(),
            loaded: DashMap::with_shard_amount(4),
        }
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.directories.is_empty()
    }

    /// Loads the chart in the folder or the archive that the text at `named_at` refers to. Gives
    /// `None` if no chart is there.
    pub fn load(
        &self,
        store: &Store,
        path: &Path,
        named_at: Span,
    ) -> Result<Option<Arc<Chart>>, Unrendered> {
        if store.file_system().exists(path) && !store.may_read(path, store.path(named_at.file)) {
            return Err(Unrendered::new(Cause::Outside, named_at));
        }
        match self.load_cached(&mut LoadState::new(store), path) {
            Ok(chart) => Ok(Some(chart)),
            Err(Unusable::NoChart) => Ok(None),
            Err(Unusable::Faulty(FaultKind::Outside, _)) => {
                Err(Unrendered::new(Cause::Outside, named_at))
            }
            Err(Unusable::Faulty(FaultKind::Limit, why)) => {
                Err(Unrendered::new(Cause::PastLimit, named_at).because(why))
            }
            Err(Unusable::Faulty(_, why)) => {
                Err(Unrendered::new(Cause::Unreadable, named_at).because(why))
            }
        }
    }

    /// Loads the chart at a path that the user names. The error says why there is none.
    pub fn load_named(&self, store: &Store, path: &Path) -> Result<Arc<Chart>, String> {
        self.load_cached(&mut LoadState::new(store), path)
            .map_err(|unusable| match unusable {
                Unusable::NoChart => "it is no chart, as it has no Chart.yaml".into(),
                Unusable::Faulty(_, why) => format!("it is no chart that Helm can read: {why}"),
            })
    }

    /// Finds the newest chart under `--chart-dir` that has this name and fits the version
    /// or range.
    pub fn stand_in(
        &self,
        store: &Store,
        name: &str,
        version: Option<&Node>,
    ) -> Option<Arc<Chart>> {
        self.find_stand_in(&mut LoadState::new(store), name, version)
    }

    fn find_stand_in(
        &self,
        loading: &mut LoadState,
        name: &str,
        version: Option<&Node>,
    ) -> Option<Arc<Chart>> {
        let all = self
            .stand_ins
            .get_or_init(|| self.list_stand_ins(loading.store));
        let is_named = |found: &str| {
            found
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(".tgz"))
        };
        let charts = all
            .iter()
            .filter(|(found, _)| is_named(found))
            .filter_map(|(_, path)| self.load_cached(loading, path).ok());
        charts
            .filter(|chart| chart.name() == name && fits_version(chart, version))
            .max_by_key(|chart| parse_version(&chart.version()))
    }

    fn list_stand_ins(&self, store: &Store) -> Vec<(String, PathBuf)> {
        let mut pending: Vec<_> = self
            .directories
            .iter()
            .map(|directory| (directory.clone(), 0))
            .collect();
        let mut found = Vec::new();
        while let Some((path, level)) = pending.pop() {
            if path.extension().is_some_and(|extension| extension == "tgz") {
                found.push((paths::display(&path, paths::directory_of(&path)), path));
            } else if let Ok(manifest) = store.load(&path.join("Chart.yaml"), &path) {
                let metadata = store.file(manifest).root();
                if let Some(name) = metadata.and_then(|metadata| metadata.str_at("name")) {
                    found.push((name.into(), path));
                }
            } else if level < STAND_IN_LEVELS {
                let entries = store
                    .file_system()
                    .list(&path)
                    .unwrap_or_default()
                    .into_iter();
                let wanted = entries.filter(|(name, kind)| {
                    name != ".git"
                        && (*kind != EntryKind::File || name.as_encoded_bytes().ends_with(b".tgz"))
                });
                pending.extend(wanted.map(|(name, _)| (path.join(name), level + 1)));
            }
        }
        found.sort();
        found
    }

    fn load_cached(&self, loading: &mut LoadState, path: &Path) -> Result<Arc<Chart>, Unusable> {
        self.load_with_rules(loading, path, None)
    }

    fn load_with_rules(
        &self,
        loading: &mut LoadState,
        path: &Path,
        inherited: Option<IgnoreRules>,
    ) -> Result<Arc<Chart>, Unusable> {
        let system = loading.store.file_system();
        let path = system.real_path(path).ok_or(Unusable::NoChart)?;
        let key = (path.clone(), inherited.clone());
        if let Some(known) = self.loaded.get(&key) {
            return known.clone();
        }
        let boundary = system.checkout_root(&path).unwrap_or(&path).to_path_buf();
        loading.budget = MAX_UNPACKED_BYTES;
        // No lock is held while loading, since a chart's dependencies are loaded through the same
        // map.
        let chart = self.open(loading, system, &path, None, &boundary, inherited);
        self.loaded.entry(key).or_insert(chart).clone()
    }

    fn open(
        &self,
        loading: &mut LoadState,
        system: &dyn FileSystem,
        path: &Path,
        archive: Option<&Arc<MemoryFiles>>,
        boundary: &Path,
        inherited: Option<IgnoreRules>,
    ) -> Result<Arc<Chart>, Unusable> {
        if loading.level >= MOST_LEVELS {
            return Err(Unusable::Faulty(
                FaultKind::Limit,
                "charts depend on each other more than 8 levels deep".into(),
            ));
        }
        loading.opened += 1;
        if loading.opened > MOST_OPENED {
            return Err(Unusable::Faulty(
                FaultKind::Limit,
                "the chart has more than 4,096 subcharts".into(),
            ));
        }
        let (directory, archive) = if system.has_directory(path) {
            (path.into(), archive.cloned())
        } else {
            let bytes = system
                .read(path)
                .map_err(|error| Unusable::Faulty(FaultKind::Unreadable, error.to_string()))?;
            let (top, files) = unpack_chart(&bytes, path, &mut loading.budget)?;
            (top, Some(Arc::new(files)))
        };
        loading.level += 1;
        let chart = self.read_chart(
            loading,
            ChartFiles::new(
                loading.store,
                directory,
                archive,
                boundary.into(),
                inherited,
            ),
        );
        loading.level -= 1;
        chart.map(Arc::new)
    }

    fn read_chart(&self, loading: &mut LoadState, files: ChartFiles) -> Result<Chart, Unusable> {
        let mut chart = read_own_files(loading.store, files)?;
        let metadata = &chart.metadata;
        let at = metadata.get("name").unwrap_or(metadata).head();
        let entries = &chart.requirements;
        chart.dependencies =
            self.load_dependencies(loading, &chart.files, entries, at, &mut chart.faults);
        Ok(chart)
    }

    /// Finds the chart for each of the listed dependencies, and adds the subcharts in `charts/`
    /// that no entry matches by name and version. Helm renders those too, under their own names.
    fn load_dependencies(
        &self,
        loading: &mut LoadState,
        files: &ChartFiles,
        entries: &[Node],
        at: Span,
        faults: &mut Vec<ChartFault>,
    ) -> Vec<Dependency> {
        let mut vendored = self.load_vendored(loading, files, at, faults);
        let mut dependencies = Vec::new();
        for entry in entries {
            let Some(name) = entry.str_at("name") else {
                continue;
            };
            let version = entry.get("version");
            let in_charts = vendored.iter().find(|chart| chart.matches(entry)).cloned();
            // Helm does not look further once `charts/` holds any version of the chart.
            if in_charts.is_none() && vendored.iter().any(|chart| chart.name() == name) {
                continue;
            }
            let chart = in_charts
                .or_else(|| self.load_local(loading, files, entry, faults))
                .or_else(|| self.find_stand_in(loading, name, version));
            dependencies.push(Dependency {
                entry: entry.clone(),
                key: entry.str_at("alias").unwrap_or(name).into(),
                chart,
            });
        }
        vendored.retain(|chart| !entries.iter().any(|entry| chart.matches(entry)));
        let unlisted = |chart: Arc<Chart>| Dependency {
            entry: Node::empty_map(at),
            key: chart.name().into(),
            chart: Some(chart),
        };
        dependencies.splice(0..0, vendored.into_iter().map(unlisted));
        dependencies
    }

    /// Loads the subcharts that lie in `charts/`, as folders or as archives.
    fn load_vendored(
        &self,
        loading: &mut LoadState,
        files: &ChartFiles,
        at: Span,
        faults: &mut Vec<ChartFault>,
    ) -> Vec<Arc<Chart>> {
        let system = files.system(loading.store);
        let folder = files.directory.join("charts");
        let mut entries = system.list(&folder).unwrap_or_default();
        entries.retain(|(name, kind)| {
            let name = name.to_string_lossy();
            let is_archive = name.ends_with(".tgz");
            !name.starts_with(['_', '.'])
                && (*kind != EntryKind::File || is_archive)
                && !files
                    .ignored
                    .leaves_out(&format!("charts/{name}"), !is_archive)
        });
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        let load = |(name, _)| {
            let path = folder.join(name);
            let name = paths::display(&path, &files.directory);
            let chart = match &files.archive {
                Some(archive) => {
                    self.open(loading, system, &path, Some(archive), &files.boundary, None)
                }
                None if files.may_read(loading.store, &path) => {
                    self.load_with_rules(loading, &path, Some(files.ignored.below(&name)))
                }
                None => Err(Unusable::Faulty(
                    FaultKind::Outside,
                    "it is a link that leaves the repository".into(),
                )),
            };
            let chart = chart.map_err(|unusable| match unusable {
                Unusable::NoChart if system.has_directory(&path.join("templates")) => {
                    Unusable::Faulty(FaultKind::Unreadable, "it has no Chart.yaml".into())
                }
                other => other,
            });
            chart_or_fault(chart, &name, at, faults)
        };
        entries.into_iter().filter_map(load).collect()
    }

    /// Loads a dependency whose repository is a `file://` path.
    fn load_local(
        &self,
        loading: &mut LoadState,
        files: &ChartFiles,
        entry: &Node,
        faults: &mut Vec<ChartFault>,
    ) -> Option<Arc<Chart>> {
        let written = entry.str_at("repository")?;
        let at = entry.get("repository")?.span;
        let path = paths::resolve(
            &files.directory,
            written
                .strip_prefix("file://")
                .filter(|_| files.archive.is_none())?,
        );
        // Outside a Git repository there is no boundary that a neighbouring chart has to stay
        // within.
        let has_repository = loading
            .store
            .file_system()
            .checkout_root(&files.directory)
            .is_some();
        let chart = if has_repository && !files.may_read(loading.store, &path) {
            Err(Unusable::Faulty(
                FaultKind::Outside,
                "it lies outside the repository".into(),
            ))
        } else {
            self.load_cached(loading, &path)
        };
        chart_or_fault(chart, written, at, faults)
    }
}

fn chart_or_fault(
    chart: Result<Arc<Chart>, Unusable>,
    name: &str,
    at: Span,
    faults: &mut Vec<ChartFault>,
) -> Option<Arc<Chart>> {
    if let Err(Unusable::Faulty(kind, why)) = &chart {
        faults.push(ChartFault::new(
            *kind,
            at,
            format!("`{name}` is not read: {why}"),
        ));
    }
    chart.ok()
}

fn fits_version(chart: &Chart, wanted: Option<&Node>) -> bool {
    let range = wanted
        .filter(|node| !node.unknown)
        .and_then(Node::scalar_text)
        .filter(|text| !text.is_empty());
    range.is_none_or(|range| satisfies(&chart.version(), &range) == Some(true))
}
