//! Loads charts, each once, and finds what stands in for a remote one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use super::chart::{Chart, ChartFiles, Dependency, Template};
use super::layer::why_no_map;
use super::report::{ChartFault, FaultKind};
use super::template::{parse_version, satisfies};
use crate::load::Store;
use crate::render::{Cause, Unrendered};
use crate::source::{
    ArchiveError, EntryKind, FileSystem, LoadError, MAX_UNPACKED_BYTES, MemoryFiles, Span, paths,
};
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
        ChartLibrary {
            directories,
            stand_ins: OnceLock::new(),
            loaded: DashMap::with_shard_amount(4),
        }
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.directories.is_empty()
    }

    /// The chart in the folder or the archive that the text at `named_at` refers to. `None` if no chart is there.
    pub fn load(
        &self,
        store: &Store,
        path: &Path,
        named_at: Span,
    ) -> Result<Option<Arc<Chart>>, Unrendered> {
        if store.file_system().exists(path) && !store.may_read(path, store.path(named_at.file)) {
            return Err(Unrendered::new(Cause::Outside, named_at));
        }
        match self.at(
            &mut Loading {
                store,
                level: 0,
                budget: MAX_UNPACKED_BYTES,
            },
            path,
        ) {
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

    /// The chart at a path that the user names. The error says why there is none.
    pub fn load_named(&self, store: &Store, path: &Path) -> Result<Arc<Chart>, String> {
        self.at(
            &mut Loading {
                store,
                level: 0,
                budget: MAX_UNPACKED_BYTES,
            },
            path,
        )
        .map_err(|unusable| match unusable {
            Unusable::NoChart => "it is no chart, as it has no Chart.yaml".into(),
            Unusable::Faulty(_, why) => format!("it is no chart that Helm can read: {why}"),
        })
    }

    /// The newest chart under `--chart-dir` that has this name and fits the version or range.
    pub fn stand_in(
        &self,
        store: &Store,
        name: &str,
        version: Option<&Node>,
    ) -> Option<Arc<Chart>> {
        self.find_stand_in(
            &mut Loading {
                store,
                level: 0,
                budget: MAX_UNPACKED_BYTES,
            },
            name,
            version,
        )
    }

    fn find_stand_in(
        &self,
        loading: &mut Loading,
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
            } else if let Ok(manifest) = store.load(&path.join("Chart.yaml"), &path) {
                found.extend(
                    store
                        .file(manifest)
                        .root()
                        .and_then(|it| it.str_at("name"))
                        .map(|name| (name.into(), path)),
                );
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
            let files = MemoryFiles::unpack(&bytes, path, &mut loading.budget).map_err(
                |error| match error {
                    ArchiveError::TooLarge => Unusable::Faulty(
                        FaultKind::Limit,
                        "the archive unpacks to more than 100 MiB".into(),
                    ),
                    ArchiveError::Invalid(why) => Unusable::Faulty(FaultKind::Unreadable, why),
                },
            )?;
            let folders = files
                .list(path)
                .unwrap_or_default()
                .into_iter()
                .map(|(name, _)| path.join(name));
            let top = std::iter::once(path.into())
                .chain(folders)
                .find(|top| files.has_file(&top.join("Chart.yaml")));
            let top = top.ok_or(Unusable::Faulty(
                FaultKind::Unreadable,
                "the archive has no Chart.yaml".into(),
            ))?;
            (top, Some(Arc::new(files)))
        };
        loading.level += 1;
        let chart = self.read(
            loading,
            ChartFiles::new(loading.store, directory, archive, boundary.into()),
        );
        loading.level -= 1;
        chart.map(Arc::new)
    }

    fn read(&self, loading: &mut Loading, files: ChartFiles) -> Result<Chart, Unusable> {
        let store = loading.store;
        let mut unread = None;
        let mut read_map = |name: &str| {
            if !files.may_read(store, &files.directory.join(name)) {
                return Err(LoadError::Outside);
            }
            let file = store.file(files.load(store, name)?);
            let empty = Node::empty_map(Span::new(file.id, 0..0));
            let root = file.root().unwrap_or(&empty);
            let why = Unrendered::of_file(file)
                .or_else(|| why_no_map(root))
                .map(Unrendered::into_change);
            let root = if why.is_some() { &empty } else { root };
            unread = unread.take().or(why);
            Ok(root.clone())
        };
        let metadata = read_map("Chart.yaml").map_err(|error| match error {
            LoadError::Missing => Unusable::NoChart,
            LoadError::Outside => Unusable::Faulty(
                FaultKind::Outside,
                "its Chart.yaml leaves the repository".into(),
            ),
            LoadError::Unreadable(why) => Unusable::Faulty(FaultKind::Unreadable, why),
        })?;
        let old_style = metadata
            .get("dependencies")
            .is_none()
            .then(|| read_map("requirements.yaml").ok())
            .flatten();
        let at = metadata.get("name").unwrap_or(&metadata).head();
        let listing = files.list(store, "templates", |name| !name.contains("/."));
        if listing.is_cut {
            let why = "the chart has more than 50,000 templates, or 32 levels of folders";
            unread.get_or_insert(Unrendered::new(Cause::PastLimit, at).because(why));
        }
        if let Some(why) = listing.failure {
            unread.get_or_insert(Unrendered::new(Cause::Unreadable, at).because(why));
        }
        let mut outside = listing.outside;
        let leaving = ["values.yaml", "templates"]
            .into_iter()
            .filter(|name| !files.may_read(store, &files.directory.join(name)));
        outside.extend(leaving.map(String::from));
        if outside.iter().any(|name| name == "values.yaml") {
            unread.get_or_insert(Unrendered::new(Cause::Outside, at).into_change());
        }
        let mut load = |name: &str| match files.load(store, name) {
            Ok(id) if store.file(id).is_too_large() => {
                unread = Unrendered::of_file(store.file(id));
                None
            }
            Ok(id) => Some(id),
            Err(LoadError::Unreadable(why)) => {
                unread.get_or_insert(
                    Unrendered::new(Cause::Unreadable, at).because(format!("`{name}`: {why}")),
                );
                None
            }
            // A chart needs no values, and each link that leaves the repository has a fault of its own.
            Err(LoadError::Missing | LoadError::Outside) => None,
        };
        let is_inside = |name: &str| !outside.iter().any(|it| Path::new(name).starts_with(it));
        let values = is_inside("values.yaml")
            .then(|| load("values.yaml"))
            .flatten();
        let template = |name: String| load(&name).map(|file| Template::new(name, file));
        let templates = listing
            .names
            .into_iter()
            .filter(|it| is_inside(it))
            .filter_map(template)
            .collect();
        let link = |name| {
            ChartFault::new(
                FaultKind::Outside,
                at,
                format!("`{name}` is a link that leaves the repository, and is not read"),
            )
        };
        let mut faults: Vec<_> = outside.iter().map(link).collect();

        let mut vendored = self.vendored(loading, &files, at, &mut faults);
        let mut dependencies = Vec::new();
        for entry in old_style
            .as_ref()
            .unwrap_or(&metadata)
            .items_at("dependencies")
        {
            let Some(name) = entry.str_at("name") else {
                continue;
            };
            let version = entry.get("version");
            let in_charts = vendored
                .iter()
                .filter(|it| it.name() == name)
                .max_by_key(|it| fits(it, version))
                .cloned();
            let chart = in_charts
                .or_else(|| self.local(loading, &files, entry, &mut faults))
                .or_else(|| self.find_stand_in(loading, name, version));
            dependencies.push(Dependency {
                entry: entry.clone(),
                key: entry.str_at("alias").unwrap_or(name).into(),
                chart,
            });
        }
        vendored.retain(|chart| {
            !dependencies
                .iter()
                .any(|it| it.entry.str_at("name") == Some(chart.name()))
        });
        let unlisted = |chart: Arc<Chart>| Dependency {
            entry: Node::empty_map(at),
            key: chart.name().into(),
            chart: Some(chart),
        };
        dependencies.extend(vendored.into_iter().map(unlisted));
        Ok(Chart {
            files,
            metadata,
            values,
            templates,
            dependencies,
            faults,
            unread,
        })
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
            let chart = chart.map_err(|unusable| match unusable {
                Unusable::NoChart if system.has_directory(&path.join("templates")) => {
                    Unusable::Faulty(FaultKind::Unreadable, "it has no Chart.yaml".into())
                }
                other => other,
            });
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
            written
                .strip_prefix("file://")
                .filter(|_| files.archive.is_none())?,
        );
        // Without a repository there is no boundary for a sibling to lie within.
        let has_repository = loading
            .store
            .file_system()
            .checkout_root(&files.directory)
            .is_some();
        let chart = match has_repository && !files.may_read(loading.store, &path) {
            true => Err(Unusable::Faulty(
                FaultKind::Outside,
                "it lies outside the repository".into(),
            )),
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
        faults.push(ChartFault::new(
            *kind,
            at,
            format!("`{name}` is not read: {why}"),
        ));
    }
    chart.ok()
}

fn fits(chart: &Chart, wanted: Option<&Node>) -> bool {
    let range = wanted
        .filter(|it| !it.unknown)
        .and_then(Node::scalar_text)
        .filter(|it| !it.is_empty());
    range.is_none_or(|range| satisfies(&chart.version(), &range) == Some(true))
}
