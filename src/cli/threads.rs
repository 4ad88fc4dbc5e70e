//! Sets up the pool of threads. Starting a thread takes a fifth of a run on one file, so the
//! threads start only once there is work for them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::config::Error;

/// The stack has room for the deepest nesting that the limits allow. Only the part in use costs
/// memory.
const STACK_BYTES: usize = 8 << 20;
/// One thread checks this much input before another would be ready.
const SMALL_INPUT_BYTES: usize = 16 << 10;
/// Opening a file counts as much as reading this many bytes.
const FILE_BYTES: usize = 1 << 10;

static WAITING: Mutex<Vec<ThreadBuilder>> = Mutex::new(Vec::new());

/// Builds the pool without starting its threads. The calling thread is one of the workers, and does
/// all the work until [`start`]. A count of 0 means one thread for each core.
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

/// Starts the waiting threads. If one cannot be started, its work is left to the others.
pub fn start() {
    for thread in std::mem::take(&mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner)) {
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(|| thread.run())
            .ok();
    }
}

/// Counts input that was read, and starts the threads once the total exceeds [`SMALL_INPUT_BYTES`].
pub fn note_input(files: usize, bytes: usize) {
    static READ: AtomicUsize = AtomicUsize::new(0);
    let added = files * FILE_BYTES + bytes;
    if READ.load(Ordering::Relaxed) <= SMALL_INPUT_BYTES
        && READ.fetch_add(added, Ordering::Relaxed) + added > SMALL_INPUT_BYTES
    {
        start();
    }
}
