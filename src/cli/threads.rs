//! The pool of threads. Starting one takes a fifth of a run on one file, so they wait until there is work for them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::config::Error;

/// Room for the deepest nesting that the limits allow; only the part in use costs memory.
const STACK_BYTES: usize = 8 << 20;
/// One thread checks this much before another would be ready.
const SMALL_INPUT_BYTES: usize = 16 << 10;
/// What opening a file counts for.
const FILE_BYTES: usize = 1 << 10;

static WAITING: Mutex<Vec<ThreadBuilder>> = Mutex::new(Vec::new());

/// This thread is one of the workers, and does all the work until `start`. A count of 0 is one for each core.
pub fn prepare(count: usize) -> Result<(), Error> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(count)
        .use_current_thread()
        .spawn_handler(|thread| {
            WAITING
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(thread);
            Ok(())
        });
    std::mem::forget(
        pool.build()
            .map_err(|error| Error::about("cannot start threads", error))?,
    );
    Ok(())
}

/// The work of a thread that cannot be started is left to the others.
pub fn start() {
    for thread in std::mem::take(&mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner)) {
        let _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(|| thread.run());
    }
}

/// Starts them once the input is no longer small.
pub fn note_input(files: usize, bytes: usize) {
    static READ: AtomicUsize = AtomicUsize::new(0);
    let added = files * FILE_BYTES + bytes;
    if READ.load(Ordering::Relaxed) <= SMALL_INPUT_BYTES
        && READ.fetch_add(added, Ordering::Relaxed) + added > SMALL_INPUT_BYTES
    {
        start();
    }
}
