//! Holds every file of a run, so that each is read only once.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::boundary::Boundary;
use super::cache::{Cache, Cached};
use super::referrers::Referrers;
use super::remote::Remote;
use super::{Directory, FileId, FileSystem, Origin, ReadError, SourceFile, Span, paths};

/// The number of shards in the map of paths. Without a stated number, the map would read the CPU
/// limits again at every start.
const PATH_SHARDS: usize = 16;
/// The most fetched things that are followed back to the repository. Two may name each other.
const MOST_REFERRERS: usize = 64;

/// Holds the files by id and by path. `A` is what later modules keep with each file, such as its
/// parsed documents.
pub struct FileStore<A> {
    file_system: Arc<dyn FileSystem>,
    analyze: fn(&str) -> A,
    files: boxcar::Vec<StoredFile<A>>,
    by_path: DashMap<PathKey, FileId, FxBuildHasher>,
    boundary: Boundary,
    /// The answers of `tops_above`, by directory. An ApplicationSet asks for each Application.
    tops: DashMap<PathBuf, Vec<PathBuf>, FxBuildHasher>,
    /// Without a cache, nothing remote is found.
    cache: Option<Cache>,
    referrers: Referrers,
}

/// Why a reference gives no file.
#[derive(Clone, Debug)]
pub enum LoadError {
    Missing,
    /// The file lies outside the repository that refers to it.
    Outside,
    /// The file cannot be read. The text is the operating system's message.
    Unreadable(String),
}

/// Why a file is in the store without its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    TooLarge,
    /// The file is a link that leaves the repository.
    Outside,
}

impl From<io::Error> for LoadError {
    fn from(error: io::Error) -> LoadError {
        match error.kind() {
            io::ErrorKind::NotFound
            | io::ErrorKind::NotADirectory
            | io::ErrorKind::IsADirectory => LoadError::Missing,
            _ => LoadError::Unreadable(error.to_string()),
        }
    }
}

pub struct StoredFile<A> {
    pub id: FileId,
    pub source: Arc<SourceFile>,
    /// The user named the file, or piped it in.
    pub is_named: bool,
    pub withheld: Option<Withheld>,
    pub analysis: A,
}

/// A map key that hashes and compares as the file's path, so that the path is not kept twice.
struct PathKey(Arc<SourceFile>);

impl Borrow<OsStr> for PathKey {
    fn borrow(&self) -> &OsStr {
        self.0.path.as_os_str()
    }
}

impl Hash for PathKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.path.as_os_str().hash(state);
    }
}

impl PartialEq for PathKey {
    fn eq(&self, other: &PathKey) -> bool {
        self.0.path.as_os_str() == other.0.path.as_os_str()
    }
}

impl Eq for PathKey {}

impl<A: Send + Sync> FileStore<A> {
    pub fn new(file_system: Arc<dyn FileSystem>, analyze: fn(&str) -> A) -> Self {
        let by_path = DashMap::with_hasher_and_shard_amount(FxBuildHasher, PATH_SHARDS);
        FileStore {
            file_system,
            analyze,
            files: boxcar::Vec::new(),
            by_path,
            boundary: Boundary::default(),
            tops: DashMap::with_hasher_and_shard_amount(FxBuildHasher, PATH_SHARDS),
            cache: None,
            referrers: Referrers::new(),
        }
    }

    /// Lists the directories that may be the top of the repository that holds the file, the
    /// outermost first. None lies above the file's checkout.
    pub fn tops_above(&self, file: &Path) -> Vec<PathBuf> {
        let start = paths::directory_of(file);
        if let Some(tops) = self.tops.get(start) {
            return tops.clone();
        }
        let checkout = self.file_system.checkout_root(start);
        let mut tops: Vec<_> = start
            .ancestors()
            .take_while(|ancestor| checkout.is_none_or(|top| ancestor.starts_with(top)))
            .map(PathBuf::from)
            .collect();
        tops.reverse();
        self.tops.insert(start.into(), tops.clone());
        tops
    }

    /// Makes a copy of the store in which some files have another text. Every file keeps its id, so
    /// the two stores can be compared.
    pub fn with_texts(&self, mut text_of: impl FnMut(FileId) -> Option<String>) -> Self
    where
        A: Clone,
    {
        let mut copy = FileStore::new(self.file_system.clone(), self.analyze);
        copy.boundary = self.boundary.clone();
        copy.cache = self.cache.clone();
        copy.referrers = self.referrers.clone();
        for file in self.files() {
            let SourceFile { path, origin, .. } = &*file.source;
            let id = copy.push(match text_of(file.id) {
                Some(text) => {
                    copy.referrers.forget(file.id);
                    self.new_file(path.clone(), Ok(text), *origin, file.is_named)
                }
                None => StoredFile {
                    source: file.source.clone(),
                    analysis: file.analysis.clone(),
                    ..*file
                },
            });
            if self.find(path) == Some(id) {
                copy.by_path
                    .insert(PathKey(copy.file(id).source.clone()), id);
            }
        }
        copy
    }

    /// Lets references reach a path that the user names.
    pub fn admit(&mut self, path: &Path) {
        self.boundary.admit(&*self.file_system, path);
    }

    /// Keeps the references of an input within its repository.
    pub fn confine(&mut self, input: &Path) {
        self.boundary.confine(&*self.file_system, input);
    }

    /// Tells whether a reference in the file at `from` may cause `path` to be read.
    pub fn may_read(&self, path: &Path, from: &Path) -> bool {
        let is_fetched = || {
            let real = path
                .ancestors()
                .find_map(|ancestor| self.file_system.real_path(ancestor));
            real.is_some_and(|real| self.referrers.covers(&real))
        };
        (self.referrers.covers(path) && is_fetched())
            || self.boundary.allows(&*self.file_system, path, from)
    }

    pub fn use_cache(&mut self, cache: Cache) {
        self.cache = Some(cache);
    }

    /// Gives the path of the cached copy of what the text at `named_at` refers to, and lets
    /// references reach that copy.
    pub fn fetched(&self, remote: &Remote, named_at: Span) -> Option<PathBuf> {
        let Cached::At(path) = self.cache.as_ref()?.find(remote) else {
            return None;
        };
        self.referrers.add(&path, named_at);
        Some(path)
    }

    pub fn has_fetched(&self) -> bool {
        !self.referrers.is_empty()
    }

    pub fn is_fetched(&self, id: FileId) -> bool {
        self.referrers.covers(self.path(id))
    }

    /// Follows a span in a fetched file back to the repository's text that brought the file in. Of
    /// several such texts, one in `preferred` is taken. Any other span is given back as it is.
    pub fn referrer_in_repository(&self, mut span: Span, preferred: &[FileId]) -> Option<Span> {
        for _ in 0..MOST_REFERRERS {
            if !self.is_fetched(span.file) {
                return Some(span);
            }
            let rank = |&(referrer, names_path): &(Span, bool)| {
                let is_other = !preferred.contains(&referrer.file);
                let is_fetched = self.is_fetched(referrer.file);
                (
                    is_other,
                    !names_path,
                    is_fetched,
                    self.path(referrer.file),
                    referrer.start,
                )
            };
            let referrers = self.referrers.of(self.path(span.file));
            (span, _) = referrers.into_iter().min_by_key(rank)?;
        }
        None
    }

    pub fn file_system(&self) -> &dyn FileSystem {
        &*self.file_system
    }

    pub fn file(&self, id: FileId) -> &StoredFile<A> {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = &StoredFile<A>> {
        self.files.iter().map(|(_, file)| file)
    }

    pub fn par_files(&self) -> impl ParallelIterator<Item = &StoredFile<A>> {
        (0..self.files.count())
            .into_par_iter()
            .with_min_len(256)
            .map(|index| &self.files[index])
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file)
            .source
            .text
            .get(span.range())
            .unwrap_or_default()
    }

    pub fn path(&self, id: FileId) -> &Path {
        &self.file(id).source.path
    }

    /// Looks for a path among the files that are already loaded.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path.as_os_str()).map(|id| *id)
    }

    /// Loads a file that text at `from` refers to.
    pub fn load(&self, path: &Path, from: &Path) -> Result<FileId, LoadError> {
        if self.find(path).is_none() && !self.may_read(path, from) {
            return Err(LoadError::Outside);
        }
        self.load_admitted(path)
    }

    /// Loads a file without checking the repository's boundary. Either the user gave its path, or
    /// the caller has checked it.
    pub fn load_admitted(&self, path: &Path) -> Result<FileId, LoadError> {
        match self.find(path) {
            Some(id) if self.file(id).withheld == Some(Withheld::Outside) => {
                Err(LoadError::Outside)
            }
            Some(id) => Ok(id),
            None => match self.read(path) {
                Ok(text) => Ok(self.register(path, text, false)),
                Err(_) if self.file_system.has_directory(path) => Err(LoadError::Missing),
                Err(error) => Err(error.into()),
            },
        }
    }

    /// Adds an empty file for a link that a walk met and does not follow, so that a finding can
    /// point at it.
    pub fn add_unfollowed_link(&self, path: &Path) -> FileId {
        self.register(path, Err(Withheld::Outside), false)
    }

    /// Loads a file that a walk met, and keeps it only if its text is wanted.
    pub fn load_if(
        &self,
        directory: &Directory,
        path: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> io::Result<Option<FileId>> {
        let text = unless_too_large(directory.read_text(path))?;
        Ok(if text.as_deref().ok().is_none_or(is_wanted) {
            Some(self.register(path, text, false))
        } else {
            self.find(path)
        })
    }

    /// Loads a file that the user names, from `bytes` if they are given. Its text replaces any that
    /// was loaded for the path before.
    pub fn load_named(&mut self, path: &Path, bytes: Option<&[u8]>) -> io::Result<FileId> {
        let text = match bytes {
            Some(bytes) => unless_too_large(SourceFile::decode(bytes))?,
            None => self.read(path)?,
        };
        let Some(id) = self.find(path) else {
            return Ok(self.register(path, text, true));
        };
        self.referrers.forget(id);
        let file = StoredFile {
            id,
            ..self.new_file(path.into(), text, Origin::Repository, true)
        };
        if let Some(slot) = self.files.get_mut(id.0 as usize) {
            *slot = file;
        }
        Ok(id)
    }

    /// Adds text that stands in for a file, such as an editor's buffer.
    pub fn preload(&self, path: &Path, text: &str) -> FileId {
        self.register(path, Ok(text.into()), false)
    }

    /// Adds text that no file holds. `None` stands for text that is too large.
    pub fn add_stream(&self, name: PathBuf, text: Option<String>, origin: Origin) -> FileId {
        self.push(self.new_file(name, text.ok_or(Withheld::TooLarge), origin, true))
    }

    fn read(&self, path: &Path) -> io::Result<TextOrWithheld> {
        unless_too_large(self.file_system.read_text(path))
    }

    fn new_file(
        &self,
        path: PathBuf,
        text: TextOrWithheld,
        origin: Origin,
        is_named: bool,
    ) -> StoredFile<A> {
        let withheld = text.as_ref().err().copied();
        let source = Arc::new(SourceFile::new(path, text.unwrap_or_default(), origin));
        StoredFile {
            id: FileId::default(),
            analysis: (self.analyze)(&source.text),
            source,
            is_named,
            withheld,
        }
    }

    fn push(&self, file: StoredFile<A>) -> FileId {
        let index = self.files.push_with(|index| StoredFile {
            id: FileId(index as u32),
            ..file
        });
        FileId(index as u32)
    }

    /// Adds a file under its path. The first text for a path wins, so that an editor's buffer is
    /// not replaced from the disk.
    fn register(&self, path: &Path, text: TextOrWithheld, is_named: bool) -> FileId {
        let file = self.new_file(path.into(), text, Origin::Repository, is_named);
        *self
            .by_path
            .entry(PathKey(file.source.clone()))
            .or_insert_with(|| self.push(file))
    }
}

type TextOrWithheld = Result<String, Withheld>;

fn unless_too_large(read: Result<String, ReadError>) -> io::Result<TextOrWithheld> {
    match read {
        Ok(text) => Ok(Ok(text)),
        Err(ReadError::TooLarge) => Ok(Err(Withheld::TooLarge)),
        Err(ReadError::Io(error)) => Err(error),
    }
}

impl<A> StoredFile<A> {
    pub fn is_too_large(&self) -> bool {
        self.withheld == Some(Withheld::TooLarge)
    }
}
