//! The locks that the thread-safe layers use.

#[cfg(not(all(test, feature = "shuttle")))]
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
use std::sync::{PoisonError, TryLockError};
use std::time::Duration;

#[cfg(all(test, feature = "shuttle"))]
pub(crate) use shuttle::sync::{Condvar, Mutex, MutexGuard};

/// Ignores poisoning: handles must still be usable, and droppable, after a caller's panic.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`lock`], but `None` if it is held.
#[inline(always)]
pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// Tries a few times for a lock that is taken often and held briefly. Standing back for a moment
/// lets the holder do several calls while the state is in its cache, where taking turns would move
/// it on every call.
#[cold]
pub(crate) fn with_backoff<Guard>(try_lock: impl Fn() -> Option<Guard>) -> Option<Guard> {
    [16, 32, 64, 128].into_iter().find_map(|pauses| {
        (0..pauses).for_each(|_| std::hint::spin_loop());
        try_lock()
    })
}

/// Waits for `signal`, or for `limit` to pass. It may also return for no reason.
pub(crate) fn wait<'a, T>(
    signal: &Condvar,
    guard: MutexGuard<'a, T>,
    limit: Option<Duration>,
) -> MutexGuard<'a, T> {
    match limit {
        None => signal.wait(guard).unwrap_or_else(PoisonError::into_inner),
        Some(limit) => {
            let woken = signal.wait_timeout(guard, limit);
            woken.unwrap_or_else(PoisonError::into_inner).0
        }
    }
}
