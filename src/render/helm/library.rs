//! Loads charts, each once, and finds what stands in for a remote one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use super::chart::{Chart, ChartFiles, Dependency, Template};
use super::report::{ChartFault, FaultKind};
use super::template::{parse_version, satisfies};
use crate::model::Store;
use crate::source::{ArchiveError, EntryKind, FileSystem, MAX_UNPACKED_BYTES, MemoryFiles, Span, paths};
use crate::yaml::Node;

const MOST_LEVELS: usize = 8;
/// How deep below a `--chart-dir` a chart may lie.
const STAND_IN_LEVELS: usize = 4;

pub struct ChartLibrary {
    /// The paths of `--chart-dir`.
    directories: Vec<PathBuf>,
    /// The folders and archives below them, each with its chart's name or its file's.
    stand_ins: OnceLock<Vec<(String, PathBuf)>>,
    loaded: DashMap<PathBuf, Result<Arc<Chart>, Unusable>>,
}

/// Why a folder or an archive gives no chart.
#[derive(Clone)]
enum Unusable {
    NoChart,
    Faulty(FaultKind, String),
}

/// One chain of charts that are being loaded.
struct Loading<'a> {
    store: &'a Store,
    level: usize,
    /// The bytes that archives inside the current archive may still unpack.
    budget: u64,
}

impl ChartLibrary {
    pub fn new(directories: Vec<PathBuf>) -> ChartLibrary {
        ChartLibrary { directories, stand_ins: OnceLock::new(), loaded: DashMap::with_shard_amount(4) }
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.directories.is_empty()
    }

    /// The chart in a folder or an archive.
    pub fn load(&self, store: &Store, path: &Path) -> Option<Arc<Chart>> {
        self.at(&mut Loading { store, level: 0, budget: MAX_UNPACKED_BYTES }, path).ok()
    }

    /// The newest chart under `--chart-dir` that has this name and fits the version or range.
    pub fn stand_in(&self, store: &Store, name: &str, version: Option<&Node>) -> Option<Arc<Chart>> {
        self.find_stand_in(&mut Loading { store, level: 0, budget: MAX_UNPACKED_BYTES }, name, version)
    }

    fn find_stand_in(&self, loading: &mut Loading, name: &str, version: Option<&Node>) -> Option<Arc<Chart>> {
        let all = self.stand_ins.get_or_init(|| self.list_stand_ins(loading.store));
        let is_named = |found: &str| {
            found.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(".tgz"))
        };
        let charts = all
            .iter()
            .filter(|(found, _)| is_named(found))
            .filter_map(|(_, path)| self.at(loading, path).ok());
        charts
            .filter(|it| it.name() == name && fits(it, version))
            .max_by_key(|it| parse_version(&it.version()))
    }

    fn list_stand_ins(&self, store: &Store) -> Vec<(String, PathBuf)> {
        let mut pending: Vec<_> = self.directories.iter().map(|it| (it.clone(), 0)).collect();
        let mut found = Vec::new();
        while let Some((path, level)) = pending.pop() {
            if path.extension().is_some_and(|it| it == "tgz") {
                found.push((paths::display(&path, paths::directory_of(&path)), path));
            } else if let Some(manifest) = store.load(&path.join("Chart.yaml")) {
                found.extend(
                    store
                        .file(manifest)
                        .root()
                        .and_then(|it| it.str_at("name"))
                        .map(|name| (name.into(), path)),
                );
            } else if level < STAND_IN_LEVELS {
                let entries = store.file_system().list(&path).unwrap_or_default().into_iter();
                let wanted = entries.filter(|(name, kind)| {
                    name != ".git" && (*kind != EntryKind::File || name.as_encoded_bytes().ends_with(b".tgz"))
                });
                pending.extend(wanted.map(|(name, _)| (path.join(name), level + 1)));
            }
        }
        found.sort();
        found
    }

    fn at(&self, loading: &mut Loading, path: &Path) -> Result<Arc<Chart>, Unusable> {
        let system = loading.store.file_system();
        let path = system.real_path(path).ok_or(Unusable::NoChart)?;
        if let Some(known) = self.loaded.get(&path) {
            return known.clone();
        }
        let boundary = system.checkout_root(&path).unwrap_or(&path).to_path_buf();
        loading.budget = MAX_UNPACKED_BYTES;
        // No lock is held while loading, since a chart's dependencies are loaded through the same map.
        let chart = self.open(loading, system, &path, None, &boundary);
        self.loaded.entry(path).or_insert(chart).clone()
    }

    fn open(
        &self,
        loading: &mut Loading,
        system: &dyn FileSystem,
        path: &Path,
        archive: Option<&Arc<MemoryFiles>>,
        boundary: &Path,
    ) -> Result<Arc<Chart>, Unusable> {
        if loading.level >= MOST_LEVELS {
            return Err(Unusable::Faulty(
                FaultKind::Limit,
                "charts depend on each other more than 8 levels deep".into(),
            ));
        }
        let (directory, archive) = if system.has_directory(path) {
            (path.into(), archive.cloned())
        } else {
            let bytes = system
                .read(path)
                .map_err(|error| Unusable::Faulty(FaultKind::Unreadable, error.to_string()))?;
            let files =
                MemoryFiles::unpack(&bytes, path, &mut loading.budget).map_err(|error| match error {
                    ArchiveError::TooLarge => {
                        Unusable::Faulty(FaultKind::Limit, "the archive unpacks to more than 100 MiB".into())
                    }
                    ArchiveError::Invalid(why) => Unusable::Faulty(FaultKind::Unreadable, why),
                })?;
            let (top, _) =
                files.list(path).ok().and_then(|it| it.into_iter().next()).ok_or(Unusable::NoChart)?;
            (path.join(top), Some(Arc::new(files)))
        };
        loading.level += 1;
        let chart = self.read(loading, ChartFiles::new(loading.store, directory, archive, boundary.into()));
        loading.level -= 1;
        chart.map(Arc::new).ok_or(Unusable::NoChart)
    }

    fn read(&self, loading: &mut Loading, files: ChartFiles) -> Option<Chart> {
        let store = loading.store;
        let root = |name| store.file(files.load(store, name)?).root().filter(|it| it.is_map()).cloned();
        let metadata = root("Chart.yaml")?;
        let at = metadata.get("name").unwrap_or(&metadata).head();
        let (names, mut outside) = files.list(store, "templates", |name| !name.contains("/."));
        let leaving = ["values.yaml", "templates"]
            .into_iter()
            .filter(|name| !files.may_read(store, &files.directory.join(name)));
        outside.extend(leaving.map(String::from));
        let is_inside = |name: &str| !outside.iter().any(|it| Path::new(name).starts_with(it));
        let template = |name: String| files.load(store, &name).map(|file| Template::new(name, file));
        let templates = names.into_iter().filter(|it| is_inside(it)).filter_map(template).collect();
        let values = Some("values.yaml").filter(|it| is_inside(it)).and_then(|name| files.load(store, name));
        let link = |name| {
            ChartFault::new(
                FaultKind::Outside,
                at,
                format!("`{name}` is a link that leaves the repository, and is not read"),
            )
        };
        let mut faults: Vec<_> = outside.iter().map(link).collect();

        let mut vendored = self.vendored(loading, &files, at, &mut faults);
        let old_style = root("requirements.yaml").filter(|_| metadata.get("dependencies").is_none());
        let mut dependencies = Vec::new();
        for entry in old_style.as_ref().unwrap_or(&metadata).items_at("dependencies") {
            let Some(name) = entry.str_at("name") else { continue };
            let version = entry.get("version");
            let in_charts =
                vendored.iter().filter(|it| it.name() == name).max_by_key(|it| fits(it, version)).cloned();
            let chart = in_charts
                .or_else(|| self.local(loading, &files, entry, &mut faults))
                .or_else(|| self.find_stand_in(loading, name, version));
            dependencies.push(Dependency {
                entry: entry.clone(),
                key: entry.str_at("alias").unwrap_or(name).into(),
                chart,
            });
        }
        vendored.retain(|chart| !dependencies.iter().any(|it| it.entry.str_at("name") == Some(chart.name())));
        let unlisted = |chart: Arc<Chart>| Dependency {
            entry: Node::empty_map(at),
            key: chart.name().into(),
            chart: Some(chart),
        };
        dependencies.extend(vendored.into_iter().map(unlisted));
        Some(Chart { files, metadata, values, templates, dependencies, faults })
    }

    /// The folders and archives in `charts/`.
    fn vendored(
        &self,
        loading: &mut Loading,
        files: &ChartFiles,
        at: Span,
        faults: &mut Vec<ChartFault>,
    ) -> Vec<Arc<Chart>> {
        let (system, folder) = (files.system(loading.store), files.directory.join("charts"));
        let mut entries = system.list(&folder).unwrap_or_default();
        entries.retain(|(name, kind)| {
            let name = name.as_encoded_bytes();
            !matches!(name.first(), Some(b'_' | b'.'))
                && (*kind != EntryKind::File || name.ends_with(b".tgz"))
        });
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let load = |(name, _)| {
            let path = folder.join(name);
            let chart = match &files.archive {
                Some(archive) => self.open(loading, system, &path, Some(archive), &files.boundary),
                None if files.may_read(loading.store, &path) => self.at(loading, &path),
                None => Err(Unusable::Faulty(
                    FaultKind::Outside,
                    "it is a link that leaves the repository".into(),
                )),
            };
            usable(chart, &paths::display(&path, &files.directory), at, faults)
        };
        entries.into_iter().filter_map(load).collect()
    }

    /// A dependency whose repository is `file://`.
    fn local(
        &self,
        loading: &mut Loading,
        files: &ChartFiles,
        entry: &Node,
        faults: &mut Vec<ChartFault>,
    ) -> Option<Arc<Chart>> {
        let (written, at) = (entry.str_at("repository")?, entry.get("repository")?.span);
        let path = paths::resolve(
            &files.directory,
            written.strip_prefix("file://").filter(|_| files.archive.is_none())?,
        );
        // Without a repository there is no boundary for a sibling to lie within.
        let has_repository = loading.store.file_system().checkout_root(&files.directory).is_some();
        let chart = match has_repository && !files.may_read(loading.store, &path) {
            true => Err(Unusable::Faulty(FaultKind::Outside, "it lies outside the repository".into())),
            false => self.at(loading, &path),
        };
        usable(chart, written, at, faults)
    }
}

fn usable(
    chart: Result<Arc<Chart>, Unusable>,
    name: &str,
    at: Span,
    faults: &mut Vec<ChartFault>,
) -> Option<Arc<Chart>> {
    if let Err(Unusable::Faulty(kind, why)) = &chart {
        faults.push(ChartFault::new(*kind, at, format!("`{name}` is not read: {why}")));
    }
    chart.ok()
}

fn fits(chart: &Chart, wanted: Option<&Node>) -> bool {
    let range = wanted.filter(|it| !it.unknown).and_then(Node::scalar_text).filter(|it| !it.is_empty());
    range.is_none_or(|range| satisfies(&chart.version(), &range) == Some(true))
}
