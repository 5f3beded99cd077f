//! The lock on a dispatcher's state, and waiting for news under it.
//!
//! A standard mutex takes a second atomic operation to unlock, to learn whether anyone sleeps on
//! it. The two cost more than a placement. This lock is freed by a plain store, so nobody is woken:
//! one waiter looks again after each nap, and the rest sleep in line behind it.

use std::time::Duration;

#[cfg(all(test, feature = "shuttle"))]
pub(super) use explored::{Guard, Lock};
#[cfg(not(all(test, feature = "shuttle")))]
pub(super) use polled::{Guard, Lock};

use crate::sync::{self, Condvar, Mutex, lock};

#[cfg(not(all(test, feature = "shuttle")))]
mod polled {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::Duration;

    use spin::mutex::SpinMutex;
    pub use spin::mutex::SpinMutexGuard as Guard;

    use crate::sync::{Mutex, lock, with_backoff};

    const NAP: Duration = Duration::from_micros(50);
    /// After this many naps, a waiter sends newcomers to the line.
    const PATIENCE: u32 = 8;

    #[derive(Debug)]
    pub struct Lock<T> {
        value: SpinMutex<T>,
        is_reserved: AtomicBool,
        line: Mutex<()>,
    }

    impl<T> Lock<T> {
        pub fn new(value: T) -> Self {
            Self {
                value: SpinMutex::new(value),
                is_reserved: AtomicBool::new(false),
                line: Mutex::new(()),
            }
        }

        #[inline(always)]
        pub fn lock(&self) -> Guard<'_, T> {
            self.try_lock().unwrap_or_else(|| self.wait())
        }

        #[inline(always)]
        fn try_lock(&self) -> Option<Guard<'_, T>> {
            match self.is_reserved.load(Relaxed) {
                true => None,
                false => self.value.try_lock(),
            }
        }

        #[cold]
        fn wait(&self) -> Guard<'_, T> {
            with_backoff(|| self.try_lock()).unwrap_or_else(|| {
                let _first = lock(&self.line);
                let mut naps = 0;
                loop {
                    if let Some(guard) = self.value.try_lock() {
                        self.is_reserved.store(false, Relaxed);
                        return guard;
                    }
                    naps = PATIENCE.min(naps + 1);
                    self.is_reserved.store(naps == PATIENCE, Relaxed);
                    std::thread::sleep(NAP);
                }
            })
        }
    }
}

/// The schedule explorer must know when a thread blocks.
#[cfg(all(test, feature = "shuttle"))]
mod explored {
    pub(crate) use crate::sync::MutexGuard as Guard;
    use crate::sync::{Mutex, lock};

    #[derive(Debug)]
    pub struct Lock<T>(Mutex<T>);

    impl<T> Lock<T> {
        pub fn new(value: T) -> Self {
            Self(Mutex::new(value))
        }

        pub fn lock(&self) -> Guard<'_, T> {
            lock(&self.0)
        }
    }
}

/// A condition variable for a [`Lock`].
#[derive(Debug, Default)]
pub(super) struct Bell {
    /// A waiter holds it from before it unlocks until it sleeps, so it misses no later ring.
    bed: Mutex<()>,
    sleepers: Condvar,
}

impl Bell {
    /// Unlocks, and waits for a ring or for `limit` to pass. It may also return for no reason.
    pub fn wait<T>(&self, guard: Guard<'_, T>, limit: Option<Duration>) {
        let bed = lock(&self.bed);
        drop(guard);
        drop(sync::wait(&self.sleepers, bed, limit));
    }

    pub fn ring_one(&self) {
        drop(lock(&self.bed));
        self.sleepers.notify_one();
    }

    pub fn ring_all(&self) {
        drop(lock(&self.bed));
        self.sleepers.notify_all();
    }
}

#[cfg(all(test, not(feature = "shuttle")))]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn a_thread_that_relocks_at_once_starves_nobody() {
        const WAITERS: usize = 4;
        let served = Lock::new(0);
        let mut held = served.lock();
        thread::scope(|scope| {
            for _ in 0..WAITERS {
                scope.spawn(|| *served.lock() += 1);
            }
            let mut long_holds = 0;
            while *held < WAITERS && long_holds < 1000 {
                thread::sleep(Duration::from_millis(2));
                drop(held);
                held = served.lock();
                long_holds += 1;
            }
            let count = *held;
            drop(held);
            assert_eq!(count, WAITERS);
        });
    }
}
