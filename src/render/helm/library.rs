//! Loads charts from folders and archives, each only once.
//!
//! It also finds the copy of a remote chart: first under `--chart-dir`, and then in the cache.

mod remote;
mod stand_ins;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use remote::{dependency_reference, version_text};
use rustc_hash::FxBuildHasher;
use stand_ins::StandIns;

use super::chart::{Chart, Dependency};
use super::chart_archive::unpack_chart;
use super::chart_files::ChartFiles;
use super::chart_reader::{Unusable, read_own_files};
use super::helm_ignore::IgnoreRules;
use super::report::{ChartFault, FaultKind};
use super::template::{parse_version, satisfies};
use crate::load::Store;
use crate::render::unrendered::{Cause, Unrendered, find_fetched};
use crate::source::{
    ChartAddress, EntryKind, FileSystem, MAX_UNPACKED_BYTES, MemoryFiles, Remote, RemoteChart,
    Span, paths,
};
use crate::suggest::listed;
use crate::yaml::{Node, is_placeholder};

/// How deep charts may depend on each other.
const MOST_LEVELS: usize = 8;
/// The most charts that are opened for one chart. Links can make a few folders stand for very many.
const MOST_OPENED: usize = 4096;

pub struct ChartLibrary {
    stand_ins: StandIns,
    loaded: DashMap<ChartKey, Result<Arc<Chart>, Unusable>>,
    /// What lies at each path where a chart was looked for.
    probed: DashMap<OsString, Option<EntryKind>, FxBuildHasher>,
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
            stand_ins: StandIns::new(directories),
            loaded: DashMap::with_shard_amount(4),
            probed: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        }
    }

    /// Tells what lies at a path where a chart may be. The answer is kept, since an ApplicationSet
    /// names one path for each of its clusters, in each round of planning.
    pub fn probe(&self, store: &Store, path: PathBuf) -> Option<EntryKind> {
        if let Some(kind) = self.probed.get(path.as_os_str()) {
            return *kind;
        }
        let kind = store.file_system().kind(&path).ok();
        self.probed.insert(path.into(), kind);
        kind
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
        self.load_admitted(&mut LoadState::new(store), path, named_at)
    }

    fn load_admitted(
        &self,
        loading: &mut LoadState,
        path: &Path,
        named_at: Span,
    ) -> Result<Option<Arc<Chart>>, Unrendered> {
        match self.load_cached(loading, path) {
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

    /// Tells whether a loaded chart, or the output of one, may depend on the text of a file.
    pub fn has_read(&self, path: &Path) -> bool {
        let mut entries = self.loaded.iter();
        entries.any(|entry| has_read(&entry.key().0, entry.value(), path))
    }

    /// Drops the charts that have read a file, so that they are loaded anew.
    pub fn forget(&self, path: &Path) {
        self.loaded
            .retain(|(directory, _), loaded| !has_read(directory, loaded, path));
    }

    /// Loads the chart at a path that the user names. The error says why there is none.
    pub fn load_named(&self, store: &Store, path: &Path) -> Result<Arc<Chart>, String> {
        self.load_cached(&mut LoadState::new(store), path)
            .map_err(|unusable| match unusable {
                Unusable::NoChart => "it is no chart, as it has no Chart.yaml".into(),
                Unusable::Faulty(_, why) => format!("it is no chart that Helm can read: {why}"),
            })
    }

    /// Finds the copy of the remote chart that the text at `named_at` refers to.
    pub fn remote(
        &self,
        store: &Store,
        reference: &RemoteChart,
        named_at: Span,
    ) -> Result<Arc<Chart>, Unrendered> {
        // The revision of a git repository says nothing of the version of a chart in it.
        let is_in_git = matches!(reference.address, ChartAddress::Git { .. });
        let range = reference.version.as_deref().filter(|_| !is_in_git);
        self.find_copy(&mut LoadState::new(store), reference, range, named_at)
    }

    /// Finds the newest stand-in whose version fits `range`, or else the chart in the cache.
    fn find_copy(
        &self,
        loading: &mut LoadState,
        reference: &RemoteChart,
        range: Option<&str>,
        named_at: Span,
    ) -> Result<Arc<Chart>, Unrendered> {
        let range = range.filter(|range| !range.is_empty() && !is_placeholder(range));
        let stand_ins = self.load_stand_ins(loading, reference);
        let fitting = stand_ins.iter().filter(|chart| {
            range.is_none_or(|range| satisfies(&chart.version(), range) == Some(true))
        });
        if let Some(newest) = fitting.max_by_key(|chart| parse_version(&chart.version())) {
            return Ok(newest.clone());
        }
        let remote = Remote::Chart(reference.clone());
        match find_fetched(loading.store, remote, Cause::RemoteChart, named_at) {
            Ok(path) => self.load_admitted(loading, &path, named_at)?.ok_or(
                Unrendered::new(Cause::RemoteChart, named_at)
                    .because("the fetched folder has no Chart.yaml"),
            ),
            Err(why) if stand_ins.is_empty() => Err(why),
            Err(why) => {
                let versions = listed(stand_ins.iter().map(|chart| chart.version()), "and");
                let name = reference.name();
                let range = range.unwrap_or_default();
                Err(why.because(format!(
                    "--chart-dir has {name} {versions}, which does not fit `{range}`"
                )))
            }
        }
    }

    /// Loads the stand-ins that have the reference's name, in any version.
    fn load_stand_ins(&self, loading: &mut LoadState, reference: &RemoteChart) -> Vec<Arc<Chart>> {
        let name = reference.name();
        // A folder in git and the file of an archive need not be named as their chart is.
        let names_file = matches!(
            reference.address,
            ChartAddress::Git { .. } | ChartAddress::Archive { .. }
        );
        let mut charts = Vec::new();
        for path in self.stand_ins.candidates(loading.store, name) {
            if let Ok(chart) = self.load_cached(loading, path)
                && (chart.name() == name || (names_file && path.ends_with(name)))
            {
                charts.push(chart);
            }
        }
        charts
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
            let in_charts = vendored.iter().find(|chart| chart.matches(entry)).cloned();
            // Helm does not look further once `charts/` holds any version of the chart.
            if in_charts.is_none() && vendored.iter().any(|chart| chart.name() == name) {
                continue;
            }
            let chart = match in_charts.or_else(|| self.load_local(loading, files, entry, faults)) {
                Some(chart) => Ok(chart),
                None => self.load_remote(loading, files, entry),
            };
            dependencies.push(Dependency {
                entry: entry.clone(),
                key: entry.str_at("alias").unwrap_or(name).into(),
                why_missing: chart.as_ref().err().cloned(),
                chart: chart.ok(),
            });
        }
        vendored.retain(|chart| !entries.iter().any(|entry| chart.matches(entry)));
        let unlisted = |chart: Arc<Chart>| Dependency {
            entry: Node::empty_map(at),
            key: chart.name().into(),
            chart: Some(chart),
            why_missing: None,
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

    /// Loads the copy of a dependency that is not vendored.
    fn load_remote(
        &self,
        loading: &mut LoadState,
        files: &ChartFiles,
        entry: &Node,
    ) -> Result<Arc<Chart>, Unrendered> {
        let reference = dependency_reference(loading.store, files, entry);
        let range = version_text(entry.get("version"));
        let named_at = entry.get("name").unwrap_or(entry).head();
        self.find_copy(loading, &reference, range.as_deref(), named_at)
            .map_err(|why| Unrendered {
                cause: Cause::Dependency,
                ..why
            })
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

fn has_read(directory: &Path, loaded: &Result<Arc<Chart>, Unusable>, path: &Path) -> bool {
    // An edit to some other `Chart.yaml` may make it the dependency that is missing.
    let may_gain = |chart: &Chart| {
        let mut dependencies = chart.dependencies.iter();
        path.ends_with("Chart.yaml") && dependencies.any(|dependency| dependency.chart.is_none())
    };
    match loaded {
        Ok(chart) => chart
            .tree()
            .iter()
            .any(|chart| chart.files.has_read(path) || may_gain(chart)),
        Err(_) => path.starts_with(directory),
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
