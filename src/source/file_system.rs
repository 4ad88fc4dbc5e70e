//! Defines the interface through which input is read, and implements it for the disk. An archive or
//! a git revision can stand in for the disk.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::file::{MAX_FILE_BYTES, ReadError, SourceFile, read_bytes};
use super::{git, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    Link,
    /// A FIFO, a socket or a device.
    Special,
}

pub trait FileSystem: Send + Sync {
    /// Reads the bytes of a regular file.
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError>;
    /// Tells what the path leads to, after following links.
    fn kind(&self, path: &Path) -> io::Result<EntryKind>;
    /// Lists a directory's entries in any order, without following links.
    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>>;
    /// Gives the path with every link in it resolved.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Tells whether this is the disk as it is, with nothing laid over it.
    fn is_disk(&self) -> bool {
        false
    }

    /// Gives the files below `directory` that are committed although git would ignore them. It may
    /// give other committed files too.
    fn committed_despite_ignore(&self, _directory: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        SourceFile::decode(&self.read(path)?)
    }

    /// Reads at least the start of a regular file, which may be a large binary.
    fn read_start(&self, path: &Path) -> Option<Vec<u8>> {
        self.read(path).ok()
    }

    fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    fn has_file(&self, path: &Path) -> bool {
        self.kind(path).is_ok_and(|kind| kind == EntryKind::File)
    }

    fn has_directory(&self, path: &Path) -> bool {
        self.kind(path)
            .is_ok_and(|kind| kind == EntryKind::Directory)
    }

    /// Resolves a path that a user gives. Links among its directories are followed, as kustomize
    /// follows them. A link to a file keeps its own name.
    fn locate(&self, base: &Path, path: &Path) -> PathBuf {
        let joined = base.join(path);
        let lexical = paths::resolve(base, path);
        let found = if self.has_directory(&joined) {
            self.real_path(&joined)
        } else {
            self.real_path(paths::directory_of(&joined))
                .zip(joined.file_name())
                .map(|(directory, name)| directory.join(name))
        };
        found
            .filter(|_| !paths::is_descriptor(&lexical))
            .unwrap_or(lexical)
    }

    /// Gives the nearest of `directory` and its ancestors that holds `.git`. An entry of the cache
    /// is a checkout of its own.
    fn checkout_root<'a>(&self, directory: &'a Path) -> Option<&'a Path> {
        paths::cache_entry_of(directory).or_else(|| {
            directory
                .ancestors()
                .find(|ancestor| self.exists(&ancestor.join(".git")))
        })
    }

    /// Gives the nearest of `directory` and its ancestors that holds a config file or `.git`.
    fn project_root<'a>(&self, directory: &'a Path) -> Option<&'a Path> {
        directory.ancestors().find(|ancestor| {
            [paths::CONFIG_FILE, ".git"]
                .iter()
                .any(|name| self.exists(&ancestor.join(name)))
        })
    }
}

pub struct Disk;

impl Disk {
    /// Reads a path that the user gives. Besides a file, it may be `-` or an open stream such as a
    /// shell's `<(...)`, which only a user may name.
    pub fn read_given(path: &Path) -> Result<Vec<u8>, ReadError> {
        if path == Path::new("-") {
            Ok(read_bytes(io::stdin().lock(), 0)?)
        } else if paths::is_descriptor(path) {
            Ok(read_bytes(File::open(path)?, 0)?)
        } else {
            Disk.read(path)
        }
    }

    pub fn read_given_text(path: &Path) -> Result<String, ReadError> {
        SourceFile::decode(&Disk::read_given(path)?)
    }

    /// Tells whether standard input is a pipe or a file, and not a terminal or `/dev/null`.
    #[cfg(unix)]
    pub fn is_stdin_piped() -> bool {
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;
        let metadata = io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .and_then(|descriptor| File::from(descriptor).metadata());
        metadata.is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_fifo())
    }

    #[cfg(not(unix))]
    pub fn is_stdin_piped() -> bool {
        !io::IsTerminal::is_terminal(&io::stdin())
    }
}

impl FileSystem for Disk {
    fn committed_despite_ignore(&self, directory: &Path) -> Vec<PathBuf> {
        // Without git or without an index, nothing is committed.
        if self.checkout_root(directory).is_none() {
            return Vec::new();
        }
        git::committed_despite_ignore(directory).unwrap_or_default()
    }

    fn is_disk(&self) -> bool {
        true
    }

    fn read_start(&self, path: &Path) -> Option<Vec<u8>> {
        let mut start = vec![0; 64];
        let length = File::open(path).ok()?.read(&mut start).ok()?;
        start.truncate(length);
        Some(start)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        let mut options = File::options();
        // A plain open of a FIFO would wait for a writer.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file").into());
        }
        let size = metadata.len();
        if size > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(read_bytes(file.take(size), size as usize)?)
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        Ok(path.metadata()?.file_type().into())
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        directory
            .read_dir()?
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?.into()))))
            .collect()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        dunce::canonicalize(path).ok()
    }
}

impl From<std::fs::FileType> for EntryKind {
    fn from(kind: std::fs::FileType) -> EntryKind {
        if kind.is_file() {
            EntryKind::File
        } else if kind.is_dir() {
            EntryKind::Directory
        } else if kind.is_symlink() {
            EntryKind::Link
        } else {
            EntryKind::Special
        }
    }
}
