//! Every file of a run, each read once.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{Directory, FileId, FileSystem, Origin, ReadError, SourceFile, Span};

/// Without a stated count, the map would read the CPU limits again at every start.
const PATH_SHARDS: usize = 16;

/// `A` is what later modules keep with each file, such as its parsed documents.
pub struct FileStore<A> {
    file_system: Arc<dyn FileSystem>,
    analyze: fn(&str) -> A,
    files: boxcar::Vec<StoredFile<A>>,
    by_path: DashMap<ByPath, FileId, FxBuildHasher>,
}

pub struct StoredFile<A> {
    pub id: FileId,
    pub source: Arc<SourceFile>,
    /// The user named the file, or piped it in.
    pub is_named: bool,
    /// The file is past the size limit, and its text is left empty.
    pub is_too_large: bool,
    pub analysis: A,
}

/// Stands for the file's path, which is then not kept twice.
struct ByPath(Arc<SourceFile>);

impl Borrow<OsStr> for ByPath {
    fn borrow(&self) -> &OsStr {
        self.0.path.as_os_str()
    }
}

impl Hash for ByPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.path.as_os_str().hash(state);
    }
}

impl PartialEq for ByPath {
    fn eq(&self, other: &ByPath) -> bool {
        self.0.path.as_os_str() == other.0.path.as_os_str()
    }
}

impl Eq for ByPath {}

impl<A: Send + Sync> FileStore<A> {
    pub fn new(file_system: Arc<dyn FileSystem>, analyze: fn(&str) -> A) -> Self {
        let by_path = DashMap::with_hasher_and_shard_amount(FxBuildHasher, PATH_SHARDS);
        FileStore { file_system, analyze, files: boxcar::Vec::new(), by_path }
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
        (0..self.files.count()).into_par_iter().with_min_len(256).map(|index| &self.files[index])
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).source.text.get(span.range()).unwrap_or_default()
    }

    pub fn path(&self, id: FileId) -> &Path {
        &self.file(id).source.path
    }

    /// Looks among the files that are loaded already.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path.as_os_str()).map(|id| *id)
    }

    /// Loads a file that another one names.
    pub fn load(&self, path: &Path) -> Option<FileId> {
        self.find(path).or_else(|| Some(self.register(path, self.read(path).ok()?, false)))
    }

    /// Loads a file that a walk met, and keeps it only if its text is wanted.
    pub fn load_if(
        &self,
        directory: &Directory,
        path: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> io::Result<Option<FileId>> {
        let text = unless_too_large(directory.read_text(path))?;
        Ok(if text.as_deref().is_none_or(is_wanted) {
            Some(self.register(path, text, false))
        } else {
            self.find(path)
        })
    }

    /// Loads a file that the user names, from `bytes` if they are given. It replaces an earlier text.
    pub fn load_named(&mut self, path: &Path, bytes: Option<&[u8]>) -> io::Result<FileId> {
        let text = bytes.map_or_else(|| self.read(path), |bytes| Ok(SourceFile::decode(bytes).ok()))?;
        let Some(id) = self.find(path) else { return Ok(self.register(path, text, true)) };
        let file = StoredFile { id, ..self.new_file(path.into(), text, Origin::Repository, true) };
        if let Some(slot) = self.files.get_mut(id.0 as usize) {
            *slot = file;
        }
        Ok(id)
    }

    /// Adds text that stands in for a file, such as an editor's buffer.
    pub fn preload(&self, path: &Path, text: &str) -> FileId {
        self.register(path, Some(text.into()), false)
    }

    /// Adds text that no file holds. `None` stands for text that is too large.
    pub fn add_stream(&self, name: PathBuf, text: Option<String>, origin: Origin) -> FileId {
        self.push(self.new_file(name, text, origin, true))
    }

    /// `None` if the file is too large.
    fn read(&self, path: &Path) -> io::Result<Option<String>> {
        unless_too_large(self.file_system.read_text(path))
    }

    fn new_file(&self, path: PathBuf, text: Option<String>, origin: Origin, is_named: bool) -> StoredFile<A> {
        let is_too_large = text.is_none();
        let source = Arc::new(SourceFile::new(path, text.unwrap_or_default(), origin));
        StoredFile {
            id: FileId::default(),
            analysis: (self.analyze)(&source.text),
            source,
            is_named,
            is_too_large,
        }
    }

    fn push(&self, file: StoredFile<A>) -> FileId {
        FileId(self.files.push_with(|index| StoredFile { id: FileId(index as u32), ..file }) as u32)
    }

    /// The first text for a path wins, so an editor's buffer is not replaced from the disk.
    fn register(&self, path: &Path, text: Option<String>, is_named: bool) -> FileId {
        let file = self.new_file(path.into(), text, Origin::Repository, is_named);
        *self.by_path.entry(ByPath(file.source.clone())).or_insert_with(|| self.push(file))
    }
}

fn unless_too_large(read: Result<String, ReadError>) -> io::Result<Option<String>> {
    match read {
        Ok(text) => Ok(Some(text)),
        Err(ReadError::TooLarge) => Ok(None),
        Err(ReadError::Io(error)) => Err(error),
    }
}
