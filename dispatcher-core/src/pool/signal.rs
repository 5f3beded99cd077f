//! Waiting for another thread: spin briefly, then sleep.

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::sync::{self, Condvar, Mutex, lock};

/// About what it costs to put a thread to sleep and wake it again.
const SPIN: Duration = Duration::from_micros(50);
/// A yield that takes longer than this gave the core to a thread with real work to do.
const LOST_CORE: Duration = Duration::from_micros(500);
/// The longest that a thread goes without spinning after that.
const MAX_REST: Duration = Duration::from_millis(100);

thread_local! {
    static RESTS_UNTIL: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Whether `ready` came true within a few microseconds. It yields between looks, since whoever
/// makes it true may need this core.
///
/// On a busy machine a yield costs a whole time slice, where a sleeper is woken at once. So a
/// thread that has lost its core that way does not spin for a while.
pub fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    if ready() {
        return true;
    }
    let start = Instant::now();
    if RESTS_UNTIL.get().is_some_and(|end| start < end) {
        return false;
    }
    loop {
        std::thread::yield_now();
        let spent = start.elapsed();
        if spent > LOST_CORE {
            RESTS_UNTIL.set(Some(start + spent + (10 * spent).min(MAX_REST)));
        }
        if ready() {
            return true;
        }
        if spent > SPIN {
            return false;
        }
    }
}

const RAISED: u8 = 1;
const SLEEPERS: u8 = 2;

/// A flag that threads can wait for. Raising it makes no system call unless one is asleep.
#[derive(Debug, Default)]
pub struct Signal {
    flags: AtomicU8,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Signal {
    /// Raises the flag, and wakes all who wait for it.
    #[inline]
    pub fn raise(&self) {
        if self.flags.swap(RAISED, SeqCst) & SLEEPERS != 0 {
            // A sleeper holds `bed` from marking itself until it sleeps, so it cannot miss this.
            drop(lock(&self.bed));
            self.alarm.notify_all();
        }
    }

    /// Lowers the flag. A waiter does so before it looks for what the flag announces.
    #[inline]
    pub fn lower(&self) {
        self.flags.fetch_and(!RAISED, SeqCst);
    }

    /// Whether the flag is up.
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.flags.load(SeqCst) & RAISED != 0
    }

    /// Waits until the flag is up, or for `timeout`; `None` waits for ever. Returns whether it is.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        if timeout == Some(Duration::ZERO) {
            return self.is_raised();
        }
        spin_until(|| self.is_raised()) || self.sleep(timeout)
    }

    /// As [`Self::wait`], but with no spin, for what is known to take longer than one.
    pub fn sleep(&self, timeout: Option<Duration>) -> bool {
        let give_up = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut bed = lock(&self.bed);
        while self.flags.fetch_or(SLEEPERS, SeqCst) & RAISED == 0 {
            let left = give_up.map(|at| at.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return false;
            }
            bed = sync::wait(&self.alarm, bed, left);
        }
        true
    }
}
