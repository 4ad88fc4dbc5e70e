//! Does a download once, however many references and threads ask for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Slot<T> = Arc<OnceLock<Result<T, String>>>;

pub struct Memo<T>(Mutex<BTreeMap<String, Slot<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    /// Gives the first outcome for `key`. Only the threads that ask for the same key wait for it.
    pub fn get(&self, key: &str, make: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(key.into()).or_default().clone();
        drop(slots);
        slot.get_or_init(make).clone()
    }
}
