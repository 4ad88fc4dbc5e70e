//! A chart as it is written, with its subcharts.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::report::ChartFault;
use super::template::{ChartFile, Parsed};
use crate::load::{Mentions, Store};
use crate::model::autoscaler_kinds;
use crate::render::Unrendered;
use crate::source::{EntryKind, FileId, FileSystem, LoadError, MemoryFiles, SourceFile, paths};
use crate::yaml::Node;

/// Ends a loop of links among a chart's directories.
const MOST_FILES: usize = 50_000;
const MOST_LEVELS: usize = 32;

pub struct Chart {
    pub files: ChartFiles,
    /// `Chart.yaml`
    pub metadata: Node,
    pub values: Option<FileId>,
    /// Sorted by name.
    pub templates: Vec<Template>,
    pub dependencies: Vec<Dependency>,
    /// What is wrong with the chart's files, whatever the values.
    pub faults: Vec<ChartFault>,
    /// Its `Chart.yaml`, a template or the like could not be read, so nothing of it can be rendered.
    pub unread: Option<Unrendered>,
}

pub struct Template {
    /// `templates/hpa.yaml`
    pub name: String,
    pub file: FileId,
    /// Parsed once for all releases.
    parsed: OnceLock<Result<Parsed, (usize, String)>>,
}

pub struct Dependency {
    /// The entry in `Chart.yaml`. A subchart that is only in `charts/` has an empty one.
    pub entry: Node,
    /// The alias, or else the chart's name.
    pub key: String,
    /// `None` if it is not vendored and nothing stands in for it.
    pub chart: Option<Arc<Chart>>,
}

/// The directory of a chart, on the store's file system or in an archive.
#[derive(Clone)]
pub struct ChartFiles {
    pub directory: PathBuf,
    pub archive: Option<Arc<MemoryFiles>>,
    /// No link may lead out of this directory, which is the repository where there is one.
    pub boundary: PathBuf,
    ignored: Gitignore,
    names: OnceLock<Vec<String>>,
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

impl Chart {
    pub fn name(&self) -> &str {
        self.metadata.str_at("name").unwrap_or_default()
    }

    pub fn version(&self) -> String {
        self.metadata
            .get("version")
            .and_then(Node::scalar_text)
            .unwrap_or_default()
            .into()
    }

    pub fn is_library(&self) -> bool {
        self.metadata.str_at("type") == Some("library")
    }

    /// A starter for `helm create` is not, as it has a placeholder for a name.
    pub fn is_installable(&self) -> bool {
        !self.is_library() && !self.metadata.get("name").is_some_and(|it| it.unknown)
    }

    /// The chart and all its subcharts, each once.
    pub fn tree(&self) -> Vec<&Chart> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(chart) = all.get(next).copied() {
            for subchart in chart
                .dependencies
                .iter()
                .filter_map(|it| it.chart.as_deref())
            {
                if !all.iter().any(|it| std::ptr::eq(*it, subchart)) {
                    all.push(subchart);
                }
            }
            next += 1;
        }
        all
    }

    /// The files of the chart and its subcharts that are in the store.
    pub fn file_ids(&self) -> impl Iterator<Item = FileId> {
        self.tree().into_iter().flat_map(|chart| {
            chart
                .templates
                .iter()
                .map(|it| it.file)
                .chain(chart.values)
                .chain([chart.metadata.span.file])
        })
    }

    pub fn mentions(&self, store: &Store) -> Mentions {
        let mut mentions: Mentions = self
            .file_ids()
            .map(|id| store.file(id).mentions())
            .collect();
        for chart in self.tree() {
            if !chart.faults.is_empty() {
                mentions |= Mentions::ALWAYS_CHECKED;
            }
            if chart.unread.is_some()
                || chart
                    .dependencies
                    .iter()
                    .any(|dependency| dependency.chart.is_none())
            {
                mentions |= Mentions::UNREAD;
            }
        }
        mentions
    }
}

impl Template {
    pub fn new(name: String, file: FileId) -> Template {
        Template {
            name,
            file,
            parsed: OnceLock::new(),
        }
    }

    pub fn text<'a>(&self, store: &'a Store) -> &'a str {
        &store.file(self.file).source.text
    }

    pub fn parsed(&self, store: &Store) -> &Result<Parsed, (usize, String)> {
        self.parsed.get_or_init(|| Parsed::new(self.text(store)))
    }

    /// Whether it only defines helpers.
    pub fn is_partial(&self) -> bool {
        self.name
            .rsplit('/')
            .next()
            .is_some_and(|it| it.starts_with('_'))
    }

    pub fn is_notes(&self) -> bool {
        self.name.ends_with("NOTES.txt")
    }
}

/// Whether template text or its output has the `kind` line of an autoscaler. A reference to one stands deeper.
pub fn declares_autoscaler(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "kind:").any(|at| {
        let before = text[..at].trim_end_matches(' ');
        let name = text[at + "kind:".len()..].trim_start_matches([' ', '"', '\'']);
        at - before.len() <= 2
            && (before.is_empty() || before.ends_with(['\n', '}']))
            && autoscaler_kinds().any(|it| {
                name.strip_prefix(it.name)
                    .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
            })
    })
}

impl ChartFiles {
    pub fn new(
        store: &Store,
        directory: PathBuf,
        archive: Option<Arc<MemoryFiles>>,
        boundary: PathBuf,
    ) -> ChartFiles {
        let mut files = ChartFiles {
            directory,
            archive,
            boundary,
            ignored: Gitignore::empty(),
            names: OnceLock::new(),
        };
        if let Ok(patterns) = files
            .system(store)
            .read_text(&files.directory.join(".helmignore"))
        {
            let mut builder = GitignoreBuilder::new(&files.directory);
            patterns
                .lines()
                .for_each(|line| _ = builder.add_line(None, line.trim()));
            files.ignored = builder.build().unwrap_or(files.ignored);
        }
        files
    }

    pub fn system<'a>(&'a self, store: &'a Store) -> &'a dyn FileSystem {
        self.archive
            .as_deref()
            .map_or(store.file_system(), |archive| archive)
    }

    /// Whether the path, with its links followed, stays within the boundary.
    pub fn may_read(&self, store: &Store, path: &Path) -> bool {
        self.archive.is_some()
            || self
                .system(store)
                .real_path(path)
                .is_none_or(|it| it.starts_with(&self.boundary))
    }

    /// The caller has made sure that no link leads out of the boundary.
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

    /// What lies below `folder`, without what `.helmignore` leaves out.
    pub fn list(
        &self,
        store: &Store,
        folder: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> ChartListing {
        self.walk(store, folder, &self.ignored, is_wanted)
    }

    /// Values files are often kept out of the package.
    pub fn list_with_ignored(
        &self,
        store: &Store,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        self.walk(store, "", &Gitignore::empty(), is_wanted).names
    }

    fn walk(
        &self,
        store: &Store,
        folder: &str,
        ignored: &Gitignore,
        is_wanted: impl Fn(&str) -> bool,
    ) -> ChartListing {
        let (system, mut listing) = (self.system(store), ChartListing::default());
        let (mut pending, mut budget) = (vec![(self.directory.join(folder), 0)], MOST_FILES);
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
                let (name, is_link) = (
                    paths::display(&path, &self.directory),
                    kind == EntryKind::Link,
                );
                let kind = if is_link {
                    system.kind(&path).unwrap_or(EntryKind::Special)
                } else {
                    kind
                };
                budget -= 1;
                match kind {
                    _ if !is_wanted(&name)
                        || ignored
                            .matched(&path, kind == EntryKind::Directory)
                            .is_ignore() => {}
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

    /// What `.Files` holds.
    pub fn names(&self, store: &Store) -> &[String] {
        self.names
            .get_or_init(|| self.list(store, "", is_in_files).names)
    }

    /// `.Files.Get`
    pub fn get(&self, store: &Store, name: &str) -> ChartFile {
        let (system, path) = (self.system(store), paths::resolve(&self.directory, name));
        let is_plain = name.split('/').all(|step| !matches!(step, "" | "." | ".."));
        if !is_plain
            || !is_in_files(name)
            || !path.starts_with(&self.directory)
            || self
                .ignored
                .matched_path_or_any_parents(&path, false)
                .is_ignore()
        {
            return ChartFile::Missing;
        }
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
                    .filter(|it| !it.contains('\u{fffd}'))
                    .map_or(ChartFile::Unknown, ChartFile::Text),
                Err(_) => ChartFile::Missing,
            },
        }
    }
}

fn is_in_files(name: &str) -> bool {
    let is_special = [
        "Chart.yaml",
        "Chart.lock",
        "values.yaml",
        "values.schema.json",
    ]
    .contains(&name);
    !is_special
        && !matches!(
            name.split('/').next(),
            Some("templates" | "charts" | ".git")
        )
}
