//! Sending jobs ahead: the front of the line is moved to a [`Shelf`] that workers claim from.
//!
//! Open offers always come before the whole backlog, in the order that the queue would give, and
//! there are none while an executor is free. Whatever would upset that takes them back first.

use std::collections::VecDeque;

use super::backend::{Shelf, Task};
use super::jobs::Place;
use super::state::{JobKey, State};
use crate::scheduling::{Priority, Time};

/// How far ahead to offer. It starts small, and again after a take-back, to keep those cheap.
const WINDOW: std::ops::RangeInclusive<usize> = 8..=2048;

pub(super) struct Offers<T> {
    shelf: Box<dyn Shelf<T>>,
    /// From the offer numbered `oldest`. `None` once taken back, or reported as claimed.
    keys: VecDeque<Option<JobKey>>,
    oldest: u64,
    window: usize,
    last_class: Priority,
    /// With deadlines, the order of two classes changes as time passes, so only one is offered.
    is_timed: bool,
}

impl<T> Offers<T> {
    pub fn new(shelf: Box<dyn Shelf<T>>, is_timed: bool) -> Self {
        Self {
            shelf,
            keys: VecDeque::new(),
            oldest: 0,
            window: *WINDOW.start(),
            last_class: 0,
            is_timed,
        }
    }

    pub fn is_claimed(&self, number: u64) -> bool {
        self.shelf.claimant(number).is_some()
    }

    /// Withdraws one offer, unless it has been claimed.
    pub fn take(&mut self, number: u64) -> bool {
        self.shelf.take_back(number) && self.close(number).is_some()
    }

    /// Forgets an offer that is over, and returns its job.
    #[inline]
    pub fn close(&mut self, number: u64) -> Option<JobKey> {
        let index = number.checked_sub(self.oldest)? as usize;
        let key = self.keys.get_mut(index)?.take();
        while self.keys.front() == Some(&None) {
            self.keys.pop_front();
            self.oldest += 1;
        }
        key
    }

    /// Closes the first `limit` offers that `picked` picks.
    fn close_where(
        &mut self,
        limit: usize,
        mut picked: impl FnMut(&mut dyn Shelf<T>, u64) -> bool,
    ) -> Vec<JobKey> {
        let live = (self.oldest..).zip(&self.keys).filter(|o| o.1.is_some());
        let numbers = live.map(|o| o.0).filter(|&n| picked(&mut *self.shelf, n));
        let numbers: Vec<_> = numbers.take(limit).collect();
        numbers.into_iter().filter_map(|n| self.close(n)).collect()
    }

    /// The jobs that a dead worker claimed, and never reported or began.
    pub fn abandoned_by(&mut self, worker: u32) -> Vec<JobKey> {
        self.close_where(usize::MAX, |shelf, n| shelf.claimant(n) == Some(worker))
    }
}

impl<T: Task> State<T> {
    /// Returns the first `limit` open offers to the backlog. Fewer than all may be taken only to
    /// fill room that is made at once.
    #[inline]
    pub fn take_back_offers(&mut self, limit: usize, now: Time) {
        let Some(offers) = self.offers.as_mut().filter(|o| !o.keys.is_empty()) else {
            return;
        };
        if limit == usize::MAX {
            offers.window = *WINDOW.start();
        }
        let keys = offers.close_where(limit, |shelf, number| shelf.take_back(number));
        for &key in &keys {
            self.jobs[key].place = Place::Queued;
        }
        let jobs: Vec<_> = keys.into_iter().map(|key| self.queued(key)).collect();
        self.scheduler.give_back(jobs.into_iter(), now);
    }

    /// Takes back the offers if a new job of `class` might have to run before one of them.
    #[inline]
    pub fn make_way_for(&mut self, class: Priority, now: Time) {
        if let Some(offers) = &self.offers
            && (class < offers.last_class || offers.is_timed && class != offers.last_class)
        {
            self.take_back_offers(usize::MAX, now);
        }
    }

    /// Refills the shelf from the backlog, once it is half empty.
    #[inline]
    pub fn top_up_offers(&mut self, now: Time) {
        if let Some(offers) = &self.offers
            && offers.keys.len() <= offers.window / 2
            && self.scheduler.backlog_len() > 0
            && self.scheduler.is_backlog_order_fixed()
        {
            self.fill_shelf(now);
        }
    }

    fn fill_shelf(&mut self, now: Time) {
        while let Some(job) = self.scheduler.take_from_backlog(now) {
            if self.clear_tombstone(job.payload) {
                continue;
            }
            let offers = self.offers.as_mut().expect("only a shelf is filled");
            let entry = &mut self.jobs[job.payload];
            let number = offers.oldest + offers.keys.len() as u64;
            let task = entry.task.as_ref().expect("a waiting job has its task");
            if !offers.shelf.offer(number, offers.oldest, task) {
                return self.scheduler.give_back(std::iter::once(job), now);
            }
            entry.place = Place::Offered(number);
            offers.last_class = job.terms.priority;
            offers.keys.push_back(Some(job.payload));
            if offers.keys.len() >= offers.window {
                offers.window = (2 * offers.window).min(*WINDOW.end());
                return;
            }
        }
    }
}
