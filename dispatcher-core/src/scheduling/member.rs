//! An executor, as the scheduler sees it.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use smol_str::SmolStr;

use super::queue::Queue;
use super::ranking::FULL;
use super::time::Time;
use crate::error::{Result, refuse};

/// An executor's name: a non-empty string without NUL. It is cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExecutorId(SmolStr);

impl ExecutorId {
    /// Checks that `id` can name an executor.
    pub fn new(id: &str) -> Result<Self> {
        if id.is_empty() || id.contains('\0') {
            return refuse!(
                InvalidArgument,
                "an executor ID must be a non-empty string without NUL, not {id:?}"
            );
        }
        Ok(Self(id.into()))
    }

    /// The ID as text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for ExecutorId {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ExecutorId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for ExecutorId {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for ExecutorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for ExecutorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where a scheduler keeps an executor. A seat is reused after its executor has gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seat(pub u32);

impl Seat {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An executor's capacity and speed, both in range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sizing {
    capacity: usize,
    speed: f64,
}

impl Sizing {
    const UNLIMITED: usize = usize::MAX;

    pub fn new(id: &str, capacity: Option<usize>, speed: f64) -> Result<Self> {
        if capacity == Some(0) {
            return refuse!(
                InvalidArgument,
                "the capacity of executor {id:?} must be at least 1, or none for no limit"
            );
        }
        if !(speed > 0.0 && speed.is_finite()) {
            return refuse!(
                InvalidArgument,
                "the speed of executor {id:?} must be positive and finite, not {speed}"
            );
        }
        let capacity = capacity.unwrap_or(Self::UNLIMITED);
        Ok(Self { capacity, speed })
    }

    pub fn capacity(self) -> Option<usize> {
        (self.capacity != Self::UNLIMITED).then_some(self.capacity)
    }

    pub fn speed(self) -> f64 {
        self.speed
    }

    #[inline]
    pub(super) fn room(self, load: usize) -> usize {
        self.capacity.saturating_sub(load)
    }

    /// Refuses a direct assignment to a full executor.
    pub fn check_room(self, id: &str, load: usize) -> Result<()> {
        if self.room(load) > 0 {
            return Ok(());
        }
        refuse!(
            QueueFull,
            "executor {id:?} is full, with a load of {load}: finish a job or raise its capacity"
        )
    }

    /// How long `load` jobs take. Capped, since infinity means that there is no room.
    #[inline]
    pub(super) fn time_for(self, load: usize) -> f64 {
        // Through i64, which converts in one instruction.
        let time = load as i64 as f64 / self.speed;
        if time < f64::MAX { time } else { f64::MAX }
    }

    /// What placing one more job would cost.
    #[inline]
    pub(super) fn cost(self, load: usize) -> f64 {
        if load < self.capacity {
            self.time_for(load + 1)
        } else {
            FULL
        }
    }
}

/// `data` belongs to the layer that drives the scheduler.
#[derive(Debug)]
pub(crate) struct Member<J, E> {
    pub(super) queue: Queue<J>,
    /// Pending jobs plus running ones.
    pub(super) load: usize,
    pub(super) sizing: Sizing,
    pub(super) last_seen: Time,
    /// Workers that are blocked until it has a job.
    pub(super) waiters: u32,
    pub(super) draining: bool,
    /// Keys into the lease table, in no order.
    pub(super) running: Vec<usize>,
    /// Its place in the order added, never reused.
    pub serial: u64,
    pub id: ExecutorId,
    pub data: E,
}

impl<J, E> Member<J, E> {
    pub fn load(&self) -> usize {
        self.load
    }

    pub fn sizing(&self) -> Sizing {
        self.sizing
    }

    #[inline]
    pub fn is_draining(&self) -> bool {
        self.draining
    }

    pub fn has_pending(&self) -> bool {
        !self.queue.is_empty()
    }

    /// A view of each pending job, next first.
    pub fn pending<T>(&self, now: Time, view: impl Fn(&J) -> T) -> Vec<T> {
        self.queue.list(now, view)
    }
}
