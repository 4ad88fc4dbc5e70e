//! Holds files in memory, such as those unpacked from a chart's `.tgz`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::file::ReadError;
use super::file_system::{EntryKind, FileSystem};
use super::paths;

/// This is Helm's own limit. It applies to an archive together with the archives inside it.
pub const MAX_UNPACKED_BYTES: u64 = 100 << 20;

/// Each file's bytes, by absolute path.
#[derive(Default)]
pub struct MemoryFiles(pub BTreeMap<PathBuf, Vec<u8>>);

pub enum ArchiveError {
    TooLarge,
    /// The archive cannot be unpacked, for the given reason.
    Invalid(String),
}

impl MemoryFiles {
    /// Unpacks a `.tgz` as if it were the directory `root`. `budget` is the number of bytes that
    /// may still be unpacked, and this call reduces it.
    pub fn unpack(
        bytes: &[u8],
        root: &Path,
        budget: &mut u64,
    ) -> Result<MemoryFiles, ArchiveError> {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes).take(*budget));
        let mut files = MemoryFiles::default();
        let read = files.add_entries(&mut archive, root, *budget);
        *budget = archive.into_inner().limit();
        match read {
            _ if *budget == 0 => Err(ArchiveError::TooLarge),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                Err(ArchiveError::TooLarge)
            }
            Err(error) => Err(ArchiveError::Invalid(error.to_string())),
            Ok(()) => Ok(files),
        }
    }

    fn add_entries(
        &mut self,
        archive: &mut tar::Archive<impl Read>,
        root: &Path,
        most_bytes: u64,
    ) -> io::Result<()> {
        for entry in archive.entries()? {
            let mut entry = entry?;
            // An archive that was packed on Windows may have backslashes in its names.
            let name = PathBuf::from(entry.path()?.to_string_lossy().replace('\\', "/"));
            if !name
                .components()
                .all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
            {
                return Err(io::Error::other(format!(
                    "the path `{}` leaves the archive",
                    name.display()
                )));
            }
            if entry.size() > most_bytes {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            if entry.header().entry_type().is_file() {
                // Of two entries with one name, the later counts.
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                self.0.insert(paths::resolve(root, name), bytes);
            }
        }
        Ok(())
    }

    fn below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.0
            .range(path.to_path_buf()..)
            .map(|(file, _)| file)
            .take_while(move |file| file.starts_with(path))
    }
}

impl FileSystem for MemoryFiles {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        Ok(self
            .0
            .get(path)
            .ok_or(io::Error::from(io::ErrorKind::NotFound))?
            .clone())
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        let file = self.below(path).next().ok_or(io::ErrorKind::NotFound)?;
        Ok(if file == path {
            EntryKind::File
        } else {
            EntryKind::Directory
        })
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        let names: BTreeSet<_> = self
            .below(directory)
            .filter_map(|file| file.strip_prefix(directory).ok()?.iter().next())
            .collect();
        names
            .into_iter()
            .map(|name| Ok((name.into(), self.kind(&directory.join(name))?)))
            .collect()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(paths::resolve("".as_ref(), path)).filter(|resolved| self.exists(resolved))
    }
}
