//! Shows the disk together with the files that an editor has open and has never saved.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::MemoryFiles;
use super::file::ReadError;
use super::file_system::{Disk, EntryKind, FileSystem};

pub struct WithUnsaved(MemoryFiles);

impl WithUnsaved {
    pub fn new<'a>(buffers: impl IntoIterator<Item = (&'a PathBuf, &'a String)>) -> WithUnsaved {
        let unsaved = buffers.into_iter().filter(|(path, _)| !Disk.exists(path));
        WithUnsaved(MemoryFiles(
            unsaved
                .map(|(path, text)| (path.clone(), text.clone().into()))
                .collect(),
        ))
    }
}

impl FileSystem for WithUnsaved {
    fn committed_despite_ignore(&self, directory: &Path) -> Vec<PathBuf> {
        Disk.committed_despite_ignore(directory)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        self.0.read(path).or_else(|_| Disk.read(path))
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        self.0.kind(path).or_else(|_| Disk.kind(path))
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        let unsaved = self.0.list(directory)?;
        let saved = Disk.list(directory);
        if unsaved.is_empty() {
            return saved;
        }
        let mut entries = saved.unwrap_or_default();
        let names: BTreeSet<OsString> = entries.iter().map(|(name, _)| name.clone()).collect();
        entries.extend(
            unsaved
                .into_iter()
                .filter(|(name, _)| !names.contains(name)),
        );
        Ok(entries)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path).or_else(|| self.0.real_path(path))
    }
}
