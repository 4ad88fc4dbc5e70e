//! Lists a directory for a walk, and reads the files in it. On Linux, the directory stays open so
//! that its files open faster.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::file::ReadError;
use super::file_system::{EntryKind, FileSystem};

pub struct Directory<'a> {
    file_system: &'a dyn FileSystem,
    /// Opening a file through this descriptor saves the kernel from resolving its whole path.
    #[cfg(target_os = "linux")]
    descriptor: Option<std::os::fd::OwnedFd>,
}

type DirectoryEntries = Vec<(OsString, EntryKind)>;

impl<'a> Directory<'a> {
    pub fn open(
        file_system: &'a dyn FileSystem,
        path: &Path,
    ) -> io::Result<(Self, DirectoryEntries)> {
        #[cfg(target_os = "linux")]
        if file_system.is_disk() {
            let (descriptor, entries) = linux::list(path)?;
            return Ok((
                Directory {
                    file_system,
                    descriptor: Some(descriptor),
                },
                entries,
            ));
        }
        let directory = Directory {
            file_system,
            #[cfg(target_os = "linux")]
            descriptor: None,
        };
        Ok((directory, file_system.list(path)?))
    }

    /// Reads a file. `path` must be the path of a file in this directory.
    pub fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        #[cfg(target_os = "linux")]
        if let Some(descriptor) = &self.descriptor
            && let Some(text) = linux::read_small(descriptor, path)
        {
            return Ok(text);
        }
        self.file_system.read_text(path)
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::cell::RefCell;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;

    use rustix::fs::{AtFlags, FileType, Mode, OFlags, RawDir, open, openat, statat};

    use super::*;
    use crate::source::file::SourceFile;
    use crate::source::paths;

    const BUFFER_BYTES: usize = 32 << 10;
    /// A plain open of a FIFO would wait for a writer.
    const READ_FLAGS: OFlags = OFlags::RDONLY
        .union(OFlags::CLOEXEC)
        .union(OFlags::NONBLOCK);

    pub fn list(path: &Path) -> io::Result<(OwnedFd, DirectoryEntries)> {
        let descriptor = open(path, READ_FLAGS | OFlags::DIRECTORY, Mode::empty())?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = Vec::with_capacity(8);
        let mut reader = RawDir::new(&descriptor, &mut buffer);
        while let Some(entry) = reader.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let file_type = match entry.file_type() {
                FileType::Unknown => FileType::from_raw_mode(
                    statat(&descriptor, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode,
                ),
                known => known,
            };
            let kind = match file_type {
                FileType::RegularFile => EntryKind::File,
                FileType::Directory => EntryKind::Directory,
                FileType::Symlink => EntryKind::Link,
                _ => EntryKind::Special,
            };
            if name != "." && name != ".." {
                entries.push((name.to_owned(), kind));
            }
        }
        Ok((descriptor, entries))
    }

    /// Reads a small file into a buffer that is reused. Gives `None` for a large file, and on any
    /// error. The caller then reads the file the usual way, which says what is wrong.
    pub fn read_small(directory: &OwnedFd, path: &Path) -> Option<String> {
        thread_local! {
            static BUFFER: RefCell<Vec<u8>> = RefCell::new(Vec::with_capacity(BUFFER_BYTES));
        }
        let file = openat(directory, paths::name_of(path), READ_FLAGS, Mode::empty()).ok()?;
        BUFFER.with_borrow_mut(|buffer| {
            buffer.clear();
            while rustix::io::read(&file, rustix::buffer::spare_capacity(buffer)).ok()? > 0 {
                if buffer.len() == buffer.capacity() {
                    return None;
                }
            }
            SourceFile::decode(buffer).ok()
        })
    }
}
