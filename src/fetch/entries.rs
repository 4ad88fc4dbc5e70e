//! Writes the cache, whose layout `source/cache.rs` describes.
//!
//! An entry or a record is built in `staging` and then renamed, so a reader sees all of it or
//! nothing. That is why two runs at once need no lock, and why a killed run does no harm.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use tempfile::TempDir;

use crate::source::paths::{self, CACHE_CONTENTS};
use crate::source::{CacheRecord, Remote, record_path, sha256_hex};

/// What has lain in `staging` for this long belongs to a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_NAME: usize = 80;

pub struct Entries {
    folder: Option<PathBuf>,
    /// The folder is made only when the first thing is written.
    prepared: OnceLock<Result<PathBuf, String>>,
}

impl Entries {
    pub fn new(folder: Option<PathBuf>) -> Entries {
        Entries {
            folder,
            prepared: OnceLock::new(),
        }
    }

    fn folder(&self) -> Result<PathBuf, String> {
        let prepare = || {
            let folder = self
                .folder
                .as_deref()
                .ok_or("this user has no cache folder; name one with --cache-dir")?;
            prepare(folder).map_err(write_failure)
        };
        self.prepared.get_or_init(prepare).clone()
    }

    /// Makes a folder on the cache's disk that is deleted when it is dropped.
    pub fn scratch(&self) -> Result<TempDir, String> {
        TempDir::new_in(self.folder()?.join("staging")).map_err(write_failure)
    }

    /// Gives the path below `contents` of the entry, if it exists. `identity` must differ wherever
    /// the content may. Reports show the entry under `name`.
    pub fn find(&self, identity: &str, name: &str) -> Option<String> {
        let (hash, name) = entry_names(identity, name);
        let path = format!("{hash}/{name}");
        self.path_of(&path).ok()?.is_dir().then_some(path)
    }

    /// Gives the path of the entry as [`Entries::find`] does. If it does not exist, `fill` writes
    /// its files into the folder that it is given.
    pub fn add(
        &self,
        identity: &str,
        name: &str,
        fill: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<String, String> {
        if let Some(path) = self.find(identity, name) {
            return Ok(path);
        }
        let (hash, safe_name) = entry_names(identity, name);
        let scratch = self.scratch()?;
        let staged = scratch.path().join("entry");
        let top = staged.join(safe_name);
        fs::create_dir_all(&top).map_err(write_failure)?;
        fill(&top)?;
        // The rename fails if another run was quicker, and that run's entry is just as good.
        let renamed = fs::rename(&staged, self.path_of(&hash)?);
        self.find(identity, name)
            .ok_or_else(|| write_failure(renamed.err().unwrap_or(io::ErrorKind::NotFound.into())))
    }

    /// Gives the place on the disk of a path below `contents`.
    pub fn path_of(&self, path: &str) -> Result<PathBuf, String> {
        Ok(self.folder()?.join(CACHE_CONTENTS).join(path))
    }

    pub fn record(&self, remote: &Remote, record: &CacheRecord) -> Result<(), String> {
        let scratch = self.scratch()?;
        let staged = scratch.path().join("record");
        let json = serde_json::to_vec(record).map_err(|error| error.to_string())?;
        write_file(&staged, &json)?;
        fs::rename(staged, record_path(&self.folder()?, remote)).map_err(write_failure)
    }
}

fn prepare(folder: &Path) -> io::Result<PathBuf> {
    for name in [CACHE_CONTENTS, "records", "staging"] {
        fs::create_dir_all(folder.join(name))?;
    }
    // Some CI systems keep only a cache that lies in the repository, where git must not see it.
    let ignore_file = folder.join(".gitignore");
    if !fs::read(&ignore_file).is_ok_and(|bytes| bytes == b"*\n") {
        fs::write(ignore_file, "*\n")?;
    }
    for entry in fs::read_dir(folder.join("staging"))?.flatten() {
        let changed = entry.metadata().and_then(|metadata| metadata.modified());
        let age = changed.ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > ABANDONED_AFTER) {
            // Another run may be deleting it too.
            fs::remove_dir_all(entry.path()).ok();
        }
    }
    dunce::canonicalize(folder)
}

fn entry_names(identity: &str, name: &str) -> (String, String) {
    let mut hash = sha256_hex(format!("{identity}\n{name}").as_bytes());
    // Half of the hash is still beyond a search for collisions, and keeps paths short on Windows.
    hash.truncate(32);
    (hash, safe_file_name(name))
}

/// Turns any text into a name that is one step of a path on every system.
pub fn safe_file_name(text: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "._-+@".contains(letter);
    let letters = text.chars().take(LONGEST_NAME);
    let name: String = letters
        .map(|letter| if is_safe(letter) { letter } else { '_' })
        .collect();
    match name.trim_matches('.') {
        "" => "_".into(),
        name => name.into(),
    }
}

/// Writes a file, and makes the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    fs::create_dir_all(paths::directory_of(path))
        .and_then(|()| fs::write(path, bytes))
        .map_err(write_failure)
}

/// Makes each link, given as its path and its target, that leads to something below `top`. No file
/// may be written afterwards, since it could be written through a link.
#[cfg(unix)]
pub fn write_links(top: &Path, links: &[(PathBuf, PathBuf)]) -> Result<(), String> {
    // All folders are made first, so that none of them can turn out to be a link.
    for (path, _) in links {
        fs::create_dir_all(paths::directory_of(path)).map_err(write_failure)?;
    }
    for (path, target) in links {
        std::os::unix::fs::symlink(target, path).map_err(write_failure)?;
    }
    // Only the system knows where a chain of links ends.
    let leaves = |(path, target): &&(PathBuf, PathBuf)| {
        target.is_absolute() || !path.canonicalize().is_ok_and(|real| real.starts_with(top))
    };
    let leaving: Vec<_> = links.iter().filter(leaves).collect();
    for (path, _) in leaving {
        fs::remove_file(path).map_err(write_failure)?;
    }
    Ok(())
}

/// Writes each link as a file that holds its target, as git does where links need a privilege.
#[cfg(not(unix))]
pub fn write_links(_top: &Path, links: &[(PathBuf, PathBuf)]) -> Result<(), String> {
    for (path, target) in links {
        write_file(path, target.as_os_str().as_encoded_bytes())?;
    }
    Ok(())
}

/// Gives the bytes that a program has written below a folder so far.
pub fn folder_size(folder: &Path) -> u64 {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    walk.flatten()
        .filter_map(|entry| entry.metadata().ok())
        .map(|metadata| metadata.len())
        .sum()
}

fn write_failure(error: io::Error) -> String {
    format!("cannot write to the cache: {error}")
}
