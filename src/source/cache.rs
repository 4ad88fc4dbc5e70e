//! Reads the cache that `vpalint fetch` fills. Nothing here writes, or opens a connection.
//!
//! The cache's folder holds:
//!
//! - `contents/HASH/NAME/`: an entry, which is a chart, a commit or a file. It never changes.
//! - `records/HASH.json`: for one [`Remote`], the entry that it stood for when it was last fetched.
//! - `staging/`: the work of running fetches, from which entries and records are renamed.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::file_system::{Disk, FileSystem};
use super::paths::{self, CACHE_CONTENTS, CACHE_FOLDER};
use super::remote::Remote;

#[derive(Clone, Debug, Default)]
pub struct Cache {
    /// The directory of `--cache-dir`.
    pub directory: Option<PathBuf>,
    /// This is set while `fetch` runs, and holds what it has dealt with. All else counts as not
    /// cached, so that a range which is in the cache is named, and resolved, again.
    pub settled: Option<Arc<BTreeSet<Remote>>>,
}

/// What a [`Remote`] stood for when it was last fetched.
#[derive(Clone, Serialize, Deserialize)]
pub struct CacheRecord {
    /// The path below `contents`. It is `None` if the server said that it has no such thing.
    pub path: Option<String>,
    /// The reference can stand for nothing else, so it is not fetched again.
    pub is_fixed: bool,
}

pub enum Cached {
    At(PathBuf),
    /// The server has no such thing.
    Absent,
    Unknown,
}

impl Cache {
    /// Gives the folder that holds all of the cache, whether it exists or not. Gives `None` for a
    /// user without a home.
    pub fn folder(&self) -> Option<PathBuf> {
        let of_variable = || std::env::var_os("VPALINT_CACHE_DIR").filter(|path| !path.is_empty());
        let of_platform = || {
            let strategy = etcetera::base_strategy::choose_native_strategy().ok()?;
            Some(strategy.cache_dir().join("vpalint"))
        };
        let directory = self
            .directory
            .clone()
            .or_else(|| of_variable().map(PathBuf::from))
            .or_else(of_platform)?;
        std::path::absolute(directory.join(CACHE_FOLDER)).ok()
    }

    pub fn find(&self, remote: &Remote) -> Cached {
        if let Some(settled) = &self.settled
            && !settled.contains(remote)
        {
            return Cached::Unknown;
        }
        match self.read(remote) {
            Some((_, Some(path))) => Cached::At(path),
            Some((_, None)) => Cached::Absent,
            None => Cached::Unknown,
        }
    }

    pub fn record(&self, remote: &Remote) -> Option<CacheRecord> {
        Some(self.read(remote)?.0)
    }

    /// Gives the record and the path that it leads to. A record that is damaged, or whose entry is
    /// gone, counts as none.
    fn read(&self, remote: &Remote) -> Option<(CacheRecord, Option<PathBuf>)> {
        let folder = self.folder()?;
        let bytes = Disk.read(&record_path(&folder, remote)).ok()?;
        let record: CacheRecord = serde_json::from_slice(&bytes).ok()?;
        let Some(relative) = &record.path else {
            return Some((record, None));
        };
        let mut steps = Path::new(relative).components();
        if !steps.all(|step| matches!(step, Component::Normal(_))) {
            return None;
        }
        let contents = Disk.real_path(&folder)?.join(CACHE_CONTENTS);
        let path = paths::resolve(&contents, relative);
        let entry = paths::cache_entry_of(&path)?;
        Disk.has_directory(entry).then_some((record, Some(path)))
    }
}

pub fn record_path(folder: &Path, remote: &Remote) -> PathBuf {
    let name = sha256_hex(remote.identity().as_bytes());
    folder.join("records").join(format!("{name}.json"))
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
