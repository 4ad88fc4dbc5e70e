//! Lists and reads the files of a chart, in a directory or in an archive.
//!
//! It honours `.helmignore`, and refuses links that lead out of the repository.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashSet;

use super::helm_ignore::IgnoreRules;
use super::template::ChartFile;
use crate::load::Store;
use crate::source::{EntryKind, FileId, FileSystem, LoadError, MemoryFiles, SourceFile, paths};

/// The most directory entries that one listing visits. This and `MOST_LEVELS` end a loop of links
/// among a chart's directories.
const MOST_FILES: usize = 50_000;
const MOST_LEVELS: usize = 32;

/// The directory of a chart, on the store's file system or in an archive.
#[derive(Clone)]
pub struct ChartFiles {
    pub directory: PathBuf,
    pub archive: Option<Arc<MemoryFiles>>,
    /// No link may lead out of this directory, which is the repository where there is one.
    pub boundary: PathBuf,
    pub ignored: IgnoreRules,
    /// Templates see `requirements.yaml` and its lock in `.Files`, as in a chart of `apiVersion: v1`.
    pub shows_requirements: bool,
    names: OnceLock<Vec<String>>,
    has_any: OnceLock<bool>,
    /// The paths that templates have asked `.Files` for.
    requested: Arc<Mutex<FxHashSet<PathBuf>>>,
}

#[derive(Default)]
pub struct ChartListing {
    /// The files, sorted.
    pub names: Vec<String>,
    /// The links that leave the boundary.
    pub outside: Vec<String>,
    /// There are more files or levels than one chart may have.
    pub is_cut: bool,
    /// A directory that could not be listed, and why.
    pub failure: Option<String>,
}

impl ChartFiles {
    /// `inherited` holds the `.helmignore` rules of the top chart, if this is a subchart of it.
    pub fn new(
        store: &Store,
        directory: PathBuf,
        archive: Option<Arc<MemoryFiles>>,
        boundary: PathBuf,
        inherited: Option<IgnoreRules>,
    ) -> ChartFiles {
        let ignored = match inherited {
            // The rules were applied when the archive was packed.
            _ if archive.is_some() => IgnoreRules::default(),
            Some(rules) => rules,
            None => {
                let path = directory.join(".helmignore");
                IgnoreRules::parse(&store.file_system().read_text(&path).unwrap_or_default())
            }
        };
        ChartFiles {
            directory,
            archive,
            boundary,
            ignored,
            shows_requirements: false,
            names: OnceLock::new(),
            has_any: OnceLock::new(),
            requested: Arc::default(),
        }
    }

    pub fn system<'a>(&'a self, store: &'a Store) -> &'a dyn FileSystem {
        self.archive
            .as_deref()
            .map_or(store.file_system(), |archive| archive)
    }

    /// Tells whether the path, with its links followed, stays within the boundary.
    pub fn may_read(&self, store: &Store, path: &Path) -> bool {
        self.archive.is_some()
            || self
                .system(store)
                .real_path(path)
                .is_none_or(|real| real.starts_with(&self.boundary))
    }

    /// Loads a file of the chart into the store. The caller must have made sure that no link leads
    /// out of the boundary.
    pub fn load(&self, store: &Store, name: &str) -> Result<FileId, LoadError> {
        let path = self.directory.join(name);
        match &self.archive {
            Some(archive) => Ok(store.preload(
                &path,
                &archive.read_text(&path).map_err(|_| LoadError::Missing)?,
            )),
            None => store.load_admitted(&path),
        }
    }

    /// Lists the files below `folder`, without those that `.helmignore` leaves out.
    pub fn list(
        &self,
        store: &Store,
        folder: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> ChartListing {
        self.walk(store, folder, &self.ignored, is_wanted)
    }

    /// Lists the files whatever `.helmignore` says, since values files are often kept out of the
    /// package.
    pub fn list_with_ignored(
        &self,
        store: &Store,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        self.walk(store, "", &IgnoreRules::default(), is_wanted)
            .names
    }

    fn walk(
        &self,
        store: &Store,
        folder: &str,
        ignored: &IgnoreRules,
        is_wanted: impl Fn(&str) -> bool,
    ) -> ChartListing {
        let system = self.system(store);
        let mut listing = ChartListing::default();
        if !folder.is_empty() && ignored.leaves_out(folder, true) {
            return listing;
        }
        let mut pending = vec![(self.directory.join(folder), 0)];
        let mut budget = MOST_FILES;
        while let Some((directory, level)) = pending.pop() {
            let entries = system.list(&directory).unwrap_or_else(|error| {
                if let LoadError::Unreadable(why) = error.into() {
                    listing.failure = Some(format!(
                        "`{}`: {why}",
                        paths::display(&directory, &self.directory)
                    ));
                }
                Vec::new()
            });
            listing.is_cut |= entries.len() > budget;
            for (name, kind) in entries.into_iter().take(budget) {
                let path = directory.join(name);
                let name = paths::display(&path, &self.directory);
                let is_link = kind == EntryKind::Link;
                let kind = if is_link {
                    system.kind(&path).unwrap_or(EntryKind::Special)
                } else {
                    kind
                };
                budget -= 1;
                match kind {
                    _ if !is_wanted(&name)
                        || ignored.matches(&name, kind == EntryKind::Directory) => {}
                    _ if is_link && !self.may_read(store, &path) => listing.outside.push(name),
                    EntryKind::Directory if level < MOST_LEVELS => pending.push((path, level + 1)),
                    EntryKind::Directory => listing.is_cut = true,
                    EntryKind::File => listing.names.push(name),
                    _ => {}
                }
            }
        }
        listing.names.sort();
        listing.outside.sort();
        listing
    }

    /// Gives the names of the files that templates see in `.Files`.
    pub fn names(&self, store: &Store) -> &[String] {
        self.names
            .get_or_init(|| self.list(store, "", |name| self.is_in_files(name)).names)
    }

    /// Tells whether `.Files` has any file. One at the top, such as a README, saves the walk.
    pub fn has_any(&self, store: &Store) -> bool {
        *self.has_any.get_or_init(|| {
            let at_top = self.system(store).list(&self.directory).unwrap_or_default();
            let is_seen = |name: &str| self.is_in_files(name) && !self.ignored.matches(name, false);
            at_top
                .iter()
                .any(|(name, kind)| *kind == EntryKind::File && is_seen(&name.to_string_lossy()))
                || !self.names(store).is_empty()
        })
    }

    /// Reads a file for a template's `.Files.Get`.
    pub fn get(&self, store: &Store, name: &str) -> ChartFile {
        let system = self.system(store);
        let path = paths::resolve(&self.directory, name);
        let is_plain = name.split('/').all(|step| !matches!(step, "" | "." | ".."));
        if !is_plain
            || !self.is_in_files(name)
            || !path.starts_with(&self.directory)
            || self.ignored.leaves_out(name, false)
        {
            return ChartFile::Missing;
        }
        self.requested().insert(path.clone());
        match system.real_path(&path) {
            None => ChartFile::Missing,
            Some(_) if !self.may_read(store, &path) => ChartFile::Outside,
            Some(real) if !real.starts_with(&self.directory) => ChartFile::Unknown,
            Some(_) => match store
                .find(&path)
                .map(|id| Ok(store.file(id).source.text.clone().into_bytes()))
                .unwrap_or_else(|| system.read(&path))
            {
                Ok(bytes) => SourceFile::decode(&bytes)
                    .ok()
                    .filter(|text| !text.contains('\u{fffd}'))
                    .map_or(ChartFile::Unknown, ChartFile::Text),
                Err(_) => ChartFile::Missing,
            },
        }
    }

    /// Tells whether the file is one that Helm reads as a part of this chart, or one that a template
    /// has asked for. Other files in its folder, such as `ci/ha-values.yaml`, are not.
    pub fn has_read(&self, path: &Path) -> bool {
        if !path.starts_with(&self.directory) {
            return false;
        }
        let name = paths::display(path, &self.directory);
        !self.is_in_files(&name)
            || name.starts_with("requirements.")
            || self.requested().contains(path)
    }

    fn requested(&self) -> MutexGuard<'_, FxHashSet<PathBuf>> {
        let requested = self.requested.lock();
        requested.unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells whether templates can see a file of this name in `.Files`.
    fn is_in_files(&self, name: &str) -> bool {
        match name {
            "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json" => false,
            "requirements.yaml" | "requirements.lock" => self.shows_requirements,
            _ => !matches!(
                name.split('/').next(),
                Some("templates" | "charts" | ".git")
            ),
        }
    }
}
