//! An executor, as the scheduler sees it.

use super::executor_id::ExecutorId;
use super::queue::Queue;
use super::ranking::{FULL, Repricing};
use super::time::Time;
use crate::error::{Result, refuse};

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
        let load = load as i64 as f64;
        if self.speed == 1.0 {
            return load;
        }
        let time = load / self.speed;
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
#[repr(C)] // What every job touches comes first, in as few cache lines as it can.
pub(crate) struct Member<J, E> {
    pub(super) queue: Queue<J>,
    /// Pending jobs plus running ones.
    pub(super) load: usize,
    pub(super) sizing: Sizing,
    /// What the ranking was last told.
    pub(super) cost: f64,
    pub(super) last_seen: Time,
    /// Workers that are blocked until it has a job.
    pub(super) waiters: u32,
    pub(super) draining: bool,
    pub id: ExecutorId,
    pub data: E,
    /// Keys into the lease table, in no order.
    pub(super) running: Vec<usize>,
    /// Its place in the order added, never reused.
    pub serial: u64,
}

impl<J, E> Member<J, E> {
    /// Brings `cost` up to date. The ranking must be told.
    #[inline(always)]
    pub(super) fn reprice(&mut self, seat: Seat) -> Repricing {
        let new = self.sizing.cost(self.load);
        let old = std::mem::replace(&mut self.cost, new);
        Repricing { seat, old, new }
    }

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
