//! Keeps what a source has read in a tool's file from one edit to the next. An editor then runs a
//! helmfile's templates again only if one of that helmfile's own files has changed.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::load::Store;
use crate::source::FileId;

/// What a source has made of one file, and of the files that it refers to.
pub trait Reading: Any + Send + Sync {
    fn may_depend_on(&self, store: &Store, file: FileId) -> bool;
}

type Readings = FxHashMap<FileId, Arc<dyn Reading>>;

#[derive(Default)]
pub struct SourceMemory {
    readings: Mutex<Readings>,
}

impl SourceMemory {
    pub fn get_or_read<T: Reading>(&self, file: FileId, read: impl FnOnce() -> T) -> Arc<T> {
        let known = self.lock().get(&file).cloned();
        let downcast = |known: Arc<dyn Reading>| {
            let known: Arc<dyn Any + Send + Sync> = known;
            known.downcast::<T>().ok()
        };
        known.and_then(downcast).unwrap_or_else(|| {
            let reading = Arc::new(read());
            self.lock().insert(file, reading.clone());
            reading
        })
    }

    pub fn depends_on(&self, store: &Store, file: FileId) -> bool {
        let readings = self.lock();
        readings
            .values()
            .any(|reading| reading.may_depend_on(store, file))
    }

    /// Drops each reading that may depend on the text of a file.
    pub fn forget(&self, store: &Store, file: FileId) {
        self.lock()
            .retain(|_, reading| !reading.may_depend_on(store, file));
    }

    fn lock(&self) -> MutexGuard<'_, Readings> {
        self.readings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
