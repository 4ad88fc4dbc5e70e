//! Shows a spinner on standard error while a long check runs.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::threads;
use crate::source::ProgressCallback;

/// A run shows its progress only once it has taken this long.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Runs `work`, and shows a spinner if it takes long and standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(ProgressCallback) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&threads::note_input);
    }
    let bar = ProgressBar::hidden();
    let (finished, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let bar = &bar;
        scope.spawn(move || {
            if wait.recv_timeout(PROGRESS_DELAY) == Err(RecvTimeoutError::Timeout) {
                let style = ProgressStyle::with_template(
                    "{spinner} checking {human_pos} files ({elapsed})",
                );
                if let Ok(style) = style {
                    bar.set_style(style);
                }
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
                // Nothing is ever sent, so this returns when `finished` is dropped.
                wait.recv().ok();
                bar.finish_and_clear();
            }
        });
        let result = work(&|files, bytes| {
            threads::note_input(files, bytes);
            bar.inc(files as u64);
        });
        drop(finished);
        result
    })
}
