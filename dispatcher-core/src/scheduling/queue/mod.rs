//! A queue with a lane per priority. Executors' queues and the backlog are all of this type.

mod lane;
mod strict;
mod timed;

use std::collections::VecDeque;

use super::promises::{Priority, Terms};
use super::time::{NEVER, Time};
pub(crate) use lane::EMPTY;
use strict::StrictLanes;
use timed::TimedLanes;
pub(crate) use timed::next_lane;

/// An emptied lane keeps a buffer of up to this many jobs; a burst's memory is given back.
const KEPT_CAPACITY: usize = 4096;

/// Makes room for one more job. A long lane grows by a quarter, since doubling could leave half of
/// all memory unused when thousands of executors fill at the same pace.
#[inline(always)]
fn with_room<T>(lane: &mut VecDeque<T>) -> &mut VecDeque<T> {
    if lane.len() == lane.capacity() {
        grow(lane);
    }
    lane
}

#[cold]
fn grow<T>(lane: &mut VecDeque<T>) {
    lane.reserve_exact(lane.len().clamp(4, 16).max(lane.len() / 4));
}

/// A payload with its terms.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Job<J> {
    pub payload: J,
    pub terms: Terms,
}

impl<J> Job<J> {
    #[inline]
    fn new(payload: J, priority: Priority, deadline: Time) -> Self {
        let terms = Terms { priority, deadline };
        Self { payload, terms }
    }
}

/// Where a job stands among those of its class and deadline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

/// Without promises every deadline is infinite, so none is stored or compared.
#[derive(Debug, Clone)]
enum Lanes<J> {
    Strict(StrictLanes<J>),
    Timed(TimedLanes<J>),
}

#[derive(Debug, Clone)]
pub(crate) struct Queue<J> {
    len: usize,
    lanes: Lanes<J>,
}

impl<J> Queue<J> {
    pub fn new(with_deadlines: bool) -> Self {
        let lanes = match with_deadlines {
            true => Lanes::Timed(TimedLanes::new()),
            false => Lanes::Strict(StrictLanes::new()),
        };
        Self { len: 0, lanes }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the passing of time cannot change the order of these jobs.
    pub fn is_order_fixed(&self) -> bool {
        match &self.lanes {
            Lanes::Strict(_) => true,
            Lanes::Timed(lanes) => !lanes.holds_two_classes(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, job: Job<J>) {
        self.insert(job, End::Back);
    }

    /// Puts `jobs`, in their order, ahead of those already here, as far as deadlines allow.
    pub fn push_front(&mut self, jobs: impl DoubleEndedIterator<Item = Job<J>>) {
        for job in jobs.rev() {
            self.insert(job, End::Front);
        }
    }

    #[inline(always)]
    fn insert(&mut self, job: Job<J>, end: End) {
        self.len += 1;
        match &mut self.lanes {
            Lanes::Strict(lanes) => lanes.insert(job.terms.priority, job.payload, end),
            Lanes::Timed(lanes) => lanes.insert(job, end),
        }
    }

    /// Takes the next job.
    #[inline(always)]
    pub fn pop(&mut self, now: Time) -> Option<Job<J>> {
        self.len = self.len.checked_sub(1)?;
        Some(match &mut self.lanes {
            Lanes::Strict(lanes) => lanes.pop(),
            Lanes::Timed(lanes) => lanes.pop(now),
        })
    }

    /// Takes every job, in the order they would leave if the clock stood still.
    pub fn drain(&mut self, now: Time) -> impl Iterator<Item = Job<J>> {
        (0..self.len).map(move |_| self.pop(now).expect("len counts the jobs"))
    }

    /// Takes the `count` jobs that would leave last, in their order.
    pub fn take_last(&mut self, count: usize, now: Time) -> Vec<Job<J>> {
        if let Lanes::Strict(lanes) = &mut self.lanes {
            self.len -= count;
            let from_back = std::iter::from_fn(|| lanes.pop_last()).take(count);
            let mut last: Vec<_> = from_back.map(|(p, job)| Job::new(job, p, NEVER)).collect();
            last.reverse();
            return last;
        }
        let mut kept: Vec<_> = self.drain(now).collect();
        let last = kept.split_off(kept.len() - count);
        kept.into_iter().for_each(|job| self.push(job));
        last
    }

    /// Drops the jobs that `unwanted` picks, and returns how many.
    pub fn remove_where(&mut self, mut unwanted: impl FnMut(&J) -> bool) -> usize {
        let before = self.len;
        let keep = |job: &J| {
            let dropped = unwanted(job);
            self.len -= usize::from(dropped);
            !dropped
        };
        match &mut self.lanes {
            _ if before == 0 => {}
            Lanes::Strict(lanes) => lanes.retain(keep),
            Lanes::Timed(lanes) => lanes.retain(keep),
        }
        before - self.len
    }

    /// A view of each job, in the order of [`Self::drain`].
    pub fn list<T>(&self, now: Time, view: impl Fn(&J) -> T) -> Vec<T> {
        let mut listed = Vec::with_capacity(self.len);
        match &self.lanes {
            Lanes::Strict(lanes) => listed.extend(lanes.iter().map(view)),
            Lanes::Timed(lanes) => {
                let mut copy = lanes.map(view);
                listed.extend((0..self.len).map(|_| copy.pop(now).payload));
            }
        }
        listed
    }
}
