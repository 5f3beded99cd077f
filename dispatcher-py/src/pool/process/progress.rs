//! How far a worker has got, in words that outlive it. They say whether a dead worker had begun
//! its job, and keep a kill that comes late from hitting the next one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::memory::{LINE, SharedMemory};
use super::pipe::SPARE_WORDS;

/// Set in `steps` once the worker is to be killed. It then takes no further step.
const DOOMED: u64 = 1 << 63;

/// A worker's jobs are counted from 0, and called runs.
#[derive(Clone)]
pub(super) struct Progress(pub Arc<SharedMemory>);

impl Progress {
    /// One for each job begun, and one for each ended.
    #[inline]
    fn steps(&self) -> &AtomicU64 {
        self.0.word(SPARE_WORDS)
    }

    /// The worker claims no run from this number on.
    #[inline]
    pub fn allowance(&self) -> &AtomicU64 {
        self.0.word(SPARE_WORDS + LINE)
    }

    #[inline]
    fn step(&self, from: u64) -> bool {
        (self
            .steps()
            .compare_exchange(from, from + 1, SeqCst, SeqCst))
        .is_ok()
    }

    /// False if the worker is doomed.
    #[inline]
    pub fn begin(&self, run: u64) -> bool {
        self.step(2 * run)
    }

    /// False if the worker is doomed.
    #[inline]
    pub fn end(&self, run: u64) -> bool {
        self.step(2 * run + 1)
    }

    pub fn is_running(&self, run: u64) -> bool {
        self.steps().load(SeqCst) == 2 * run + 1
    }

    pub fn has_begun(&self, run: u64) -> bool {
        self.steps().load(SeqCst) & !DOOMED > 2 * run
    }

    /// False if the worker has already ended `run`.
    pub fn doom(&self, run: u64) -> bool {
        let doomed = |steps| (steps <= 2 * run + 1).then_some(steps | DOOMED);
        self.steps().fetch_update(SeqCst, SeqCst, doomed).is_ok()
    }
}
