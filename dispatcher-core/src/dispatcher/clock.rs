//! Where `now` comes from.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use crate::error::{Result, refuse};
use crate::scheduling::{NEVER, Time, nanos};

/// A clock that moves only when told to. It starts at 0, and its clones share one time.
#[derive(Debug, Clone, Default)]
pub struct ManualClock(Arc<AtomicI64>);

impl ManualClock {
    /// A clock at 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the clock forward. It runs out after 292 years.
    pub fn advance(&self, span: Duration) -> Result<()> {
        let later = |now: Time| now.checked_add(nanos(span)).filter(|&later| later < NEVER);
        if self.0.fetch_update(Relaxed, Relaxed, later).is_err() {
            return refuse!(
                InvalidArgument,
                "a manual clock cannot advance past 292 years"
            );
        }
        Ok(())
    }

    /// The time since 0.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed) as u64)
    }
}

#[derive(Debug)]
pub(crate) enum Clock {
    /// Nothing depends on the time, so none is read.
    Unused,
    Monotonic(Instant),
    Manual(ManualClock),
}

impl Clock {
    pub fn new(needed: bool, manual: Option<ManualClock>) -> Self {
        match manual {
            _ if !needed => Self::Unused,
            Some(clock) => Self::Manual(clock),
            None => Self::Monotonic(Instant::now()),
        }
    }

    /// When it stood at 0, in nanoseconds since 1970. Monotonic time means nothing to the next
    /// process, so a journal's deadlines count from there. A manual clock's stay as they are.
    pub fn epoch(&self) -> Time {
        match self {
            Self::Manual(_) => 0,
            _ => SystemTime::UNIX_EPOCH.elapsed().map_or(0, nanos) - self.now(),
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Time {
        match self {
            Self::Unused => 0,
            Self::Monotonic(start) => nanos(start.elapsed()),
            Self::Manual(clock) => clock.0.load(Relaxed),
        }
    }
}
