//! Where input comes from. The disk is one such place, and an archive or a git revision can be another.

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
    /// The bytes of a regular file.
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError>;
    /// What the path leads to, with links followed.
    fn kind(&self, path: &Path) -> io::Result<EntryKind>;
    /// A directory's entries in any order, with links not followed.
    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>>;
    /// The path with every link in it resolved.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Whether it is the disk as it is, with nothing laid over it.
    fn is_disk(&self) -> bool {
        false
    }

    /// The files below `directory` that are committed although git would ignore them. It may give other committed
    /// files too.
    fn committed_despite_ignore(&self, _directory: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        SourceFile::decode(&self.read(path)?)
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

    /// Resolves a path that a user gives. Links among its directories are followed, as kustomize follows
    /// them. A link to a file keeps its own name.
    fn locate(&self, base: &Path, path: &Path) -> PathBuf {
        let (joined, lexical) = (base.join(path), paths::resolve(base, path));
        let found = if self.has_directory(&joined) {
            self.real_path(&joined)
        } else {
            self.real_path(paths::directory_of(&joined))
                .zip(joined.file_name())
                .map(|(it, name)| it.join(name))
        };
        found
            .filter(|_| !paths::is_descriptor(&lexical))
            .unwrap_or(lexical)
    }

    /// The nearest of `directory` and its ancestors that holds `.git`.
    fn checkout_root<'a>(&self, directory: &'a Path) -> Option<&'a Path> {
        directory
            .ancestors()
            .find(|it| self.exists(&it.join(".git")))
    }

    /// The nearest of `directory` and its ancestors that holds a config file or `.git`.
    fn project_root<'a>(&self, directory: &'a Path) -> Option<&'a Path> {
        directory.ancestors().find(|it| {
            [paths::CONFIG_FILE, ".git"]
                .iter()
                .any(|name| self.exists(&it.join(name)))
        })
    }
}

pub struct Disk;

impl Disk {
    /// Also takes `-` and open streams such as a shell's `<(...)`, which only a user may name.
    pub fn read_given(path: &Path) -> Result<Vec<u8>, ReadError> {
        match path {
            _ if path == Path::new("-") => Ok(read_bytes(io::stdin().lock(), 0)?),
            _ if paths::is_descriptor(path) => Ok(read_bytes(File::open(path)?, 0)?),
            _ => Disk.read(path),
        }
    }

    pub fn read_given_text(path: &Path) -> Result<String, ReadError> {
        SourceFile::decode(&Disk::read_given(path)?)
    }

    /// Whether standard input is a pipe or a file, and not a terminal or `/dev/null`.
    #[cfg(unix)]
    pub fn is_stdin_piped() -> bool {
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;
        let metadata = io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .and_then(|it| File::from(it).metadata());
        metadata.is_ok_and(|it| it.is_file() || it.file_type().is_fifo())
    }

    #[cfg(not(unix))]
    pub fn is_stdin_piped() -> bool {
        !io::IsTerminal::is_terminal(&io::stdin())
    }
}

impl FileSystem for Disk {
    fn committed_despite_ignore(&self, directory: &Path) -> Vec<PathBuf> {
        // Without git or without an index, nothing is committed.
        self.checkout_root(directory)
            .and_then(|_| git::committed_despite_ignore(directory).ok())
            .unwrap_or_default()
    }

    fn is_disk(&self) -> bool {
        true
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
            .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?.into()))))
            .collect()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        dunce::canonicalize(path).ok()
    }
}

impl From<std::fs::FileType> for EntryKind {
    fn from(kind: std::fs::FileType) -> EntryKind {
        match kind {
            _ if kind.is_file() => EntryKind::File,
            _ if kind.is_dir() => EntryKind::Directory,
            _ if kind.is_symlink() => EntryKind::Link,
            _ => EntryKind::Special,
        }
    }
}
