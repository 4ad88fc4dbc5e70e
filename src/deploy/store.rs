//! Every file of a run: read once, and parsed at most once.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Mentions;
use crate::model::Object;
use crate::source::{FileId, Origin, ReadError, SourceFile, Span, is_kustomization};
use crate::yaml::{self, Node, ParseError, Problem, Threads};

/// From this size on, a file's documents are shared out among the threads.
const LARGE_FILE_BYTES: usize = 128 << 10;
/// Stated, since the map would otherwise read the CPU limits again at every start.
const PATH_SHARDS: usize = 16;

pub struct Store {
    files: boxcar::Vec<File>,
    by_path: DashMap<OsString, FileId, FxBuildHasher>,
}

pub struct File {
    pub id: FileId,
    pub source: Arc<SourceFile>,
    pub mentions: Mentions,
    content: OnceLock<Content>,
}

#[derive(Default)]
pub struct Content {
    /// Every document, whether it is a manifest or not.
    pub objects: Vec<Object>,
    pub errors: Vec<ParseError>,
    /// The key that was overwritten, and the repeat.
    pub repeated_keys: Vec<(Span, Span)>,
    /// It does not parse because something has yet to render it, and it yields nothing else.
    pub is_template: bool,
}

impl Default for Store {
    fn default() -> Self {
        let by_path = DashMap::with_hasher_and_shard_amount(FxBuildHasher, PATH_SHARDS);
        Store { files: boxcar::Vec::new(), by_path }
    }
}

impl Store {
    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn par_files(&self) -> impl ParallelIterator<Item = &File> {
        (0..self.files.count()).into_par_iter().with_min_len(256).map(|index| &self.files[index])
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).source.text.get(span.range()).unwrap_or_default()
    }

    pub fn path(&self, id: FileId) -> &Path {
        &self.file(id).source.path
    }

    /// A file that is loaded already.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path.as_os_str()).map(|id| *id)
    }

    /// A file that another one names.
    pub fn load(&self, path: &Path) -> Option<FileId> {
        self.find(path).or_else(|| {
            let text = read(path).ok()?;
            Some(self.register(File::new(path.to_path_buf(), text, Origin::Repository)))
        })
    }

    /// A file that a walk met; it is kept only if it may be a manifest.
    pub fn load_manifest(&self, path: &Path) -> io::Result<Option<FileId>> {
        let file = File::new(path.to_path_buf(), read(path)?, Origin::Repository);
        let is_wanted = !file.mentions.is_empty() || is_kustomization(path);
        Ok(if is_wanted { Some(self.register(file)) } else { self.find(path) })
    }

    /// A file that the user names: from `bytes`, or else from the disk.
    pub fn load_named(&mut self, path: &Path, bytes: Option<&[u8]>) -> io::Result<FileId> {
        let text = bytes.map_or_else(|| read(path), |bytes| Ok(SourceFile::decode(bytes).ok()))?;
        let mut file = File::new(path.to_path_buf(), text, Origin::Repository);
        file.mentions |= Mentions::DEMANDED;
        let Some(id) = self.find(path) else {
            return Ok(self.register(file));
        };
        if let Some(slot) = self.files.get_mut(id.0 as usize) {
            *slot = file.numbered(id);
        }
        Ok(id)
    }

    /// Text that stands in for what the disk holds.
    pub fn preload(&self, path: &Path, text: &str) {
        self.register(File::new(path.into(), Some(text.into()), Origin::Repository));
    }

    /// Text that no file holds; `None` if it is too large.
    pub fn add_stream(&self, name: PathBuf, text: Option<String>, origin: Origin) -> FileId {
        let mut file = File::new(name, text, origin);
        file.mentions |= Mentions::DEMANDED;
        self.push(file)
    }

    fn push(&self, file: File) -> FileId {
        FileId(self.files.push_with(|index| file.numbered(FileId(index as u32))) as u32)
    }

    /// The first to register a path wins, so an editor's buffer is not replaced from the disk.
    fn register(&self, file: File) -> FileId {
        let key = file.source.path.clone().into_os_string();
        *self.by_path.entry(key).or_insert_with(|| self.push(file))
    }

    /// The documents inside a string, such as an inline patch.
    pub fn embedded(&self, string: &Node) -> Option<Vec<Node>> {
        yaml::parse_embedded(string, &self.file(string.span.file).source)
    }
}

/// `None` if the file is too large.
fn read(path: &Path) -> io::Result<Option<String>> {
    match SourceFile::read(path) {
        Ok(text) => Ok(Some(text)),
        Err(ReadError::TooLarge) => Ok(None),
        Err(ReadError::Io(error)) => Err(error),
    }
}

impl File {
    fn new(path: PathBuf, text: Option<String>, origin: Origin) -> File {
        let (mentions, content) = match &text {
            Some(text) => (Mentions::of(text), OnceLock::new()),
            None => {
                let problem = Problem::Limit(ReadError::TooLarge.to_string());
                let errors = vec![ParseError { problem, span: Span::default() }];
                (Mentions::DEMANDED, Content { errors, ..Content::default() }.into())
            }
        };
        let source = Arc::new(SourceFile::new(path, text.unwrap_or_default(), origin));
        File { id: FileId::default(), source, mentions, content }
    }

    fn numbered(mut self, id: FileId) -> File {
        self.content
            .get_mut()
            .into_iter()
            .flat_map(|it| &mut it.errors)
            .for_each(|error| error.span.file = id);
        File { id, ..self }
    }

    pub fn is_large(&self) -> bool {
        self.source.text.len() >= LARGE_FILE_BYTES
    }

    pub fn content(&self) -> &Content {
        self.content.get_or_init(|| self.parse(Threads::One))
    }

    /// Not to be called from a parallel loop: a thread that waits for its share of the documents
    /// could pick up a job that waits for this file.
    pub fn parse_on_all_threads(&self) {
        self.content.get_or_init(|| self.parse(Threads::All));
    }

    /// The only document, as a kustomization or a values file has.
    pub fn root(&self) -> Option<&Node> {
        self.content().objects.first().map(|object| &object.node)
    }

    fn parse(&self, threads: Threads) -> Content {
        let (text, in_repository) = (&self.source.text, self.source.origin == Origin::Repository);
        let parsed = yaml::parse(self.id, text, in_repository, threads);
        let is_malformed = parsed.errors.iter().any(|error| matches!(error.problem, Problem::Syntax(_)));
        if is_malformed && in_repository && (text.contains("{{") || text.contains("{%")) {
            return Content { is_template: true, ..Content::default() };
        }
        let objects = Vec::with_capacity(parsed.documents.len());
        let mut content = Content { objects, errors: parsed.errors, ..Content::default() };
        for document in parsed.documents {
            Object::expand(&document.root, &mut content.objects);
            content.repeated_keys.extend(document.repeated_keys);
        }
        content
    }
}
