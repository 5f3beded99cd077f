//! One class's jobs, ordered by deadline and then by place in the queue.

use std::collections::{BTreeMap, VecDeque};

use super::{End, KEPT_CAPACITY, with_room};
use crate::scheduling::Time;

/// The front of a lane that has no job.
pub(crate) const EMPTY: Time = Time::MAX;

/// New jobs have the latest deadline, and cost O(1) in `run`. Only a job that belongs in the
/// middle, such as one from a removed executor, pays O(log n) in `inserts`.
#[derive(Debug, Clone)]
pub(super) struct Lane<J> {
    run: VecDeque<(Time, J)>,
    /// By deadline and place. Every job of `run` has place 0, so on a tie a negative place leaves
    /// before it and a positive one after it. That holds because no job enters `run` that ties
    /// with one of these.
    inserts: BTreeMap<(Time, i64), J>,
    inserted: i64,
    /// No job that has been here had a later deadline.
    latest: Time,
}

impl<J> Lane<J> {
    pub fn new() -> Self {
        Self {
            run: VecDeque::new(),
            inserts: BTreeMap::new(),
            inserted: 0,
            latest: Time::MIN,
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, deadline: Time, job: J, end: End) {
        if end == End::Back && self.latest <= deadline && self.inserts.is_empty() {
            self.latest = deadline;
            return with_room(&mut self.run).push_back((deadline, job));
        }
        self.insert_anywhere(deadline, job, end);
    }

    #[inline(never)]
    fn insert_anywhere(&mut self, deadline: Time, job: J, end: End) {
        self.latest = self.latest.max(deadline);
        let (run, inserts) = (&mut self.run, &mut self.inserts);
        match end {
            End::Back
                if run.back().is_none_or(|last| last.0 <= deadline)
                    && inserts.last_key_value().is_none_or(|(k, _)| k.0 < deadline) =>
            {
                with_room(run).push_back((deadline, job));
            }
            End::Front
                if run.front().is_none_or(|first| deadline <= first.0)
                    && inserts
                        .first_key_value()
                        .is_none_or(|(k, _)| deadline < k.0) =>
            {
                with_room(run).push_front((deadline, job));
            }
            _ => {
                self.inserted += 1;
                let sign = if end == End::Front { -1 } else { 1 };
                inserts.insert((deadline, sign * self.inserted), job);
            }
        }
    }

    #[inline]
    fn run_front(&self) -> Time {
        self.run.front().map_or(EMPTY, |first| first.0)
    }

    #[inline(always)]
    pub fn front(&self) -> Time {
        if self.inserts.is_empty() {
            return self.run_front();
        }
        let inserted = self.inserts.first_key_value().map_or(EMPTY, |(k, _)| k.0);
        self.run_front().min(inserted)
    }

    /// There must be a job.
    #[inline(always)]
    pub fn pop(&mut self) -> J {
        if !self.inserts.is_empty()
            && let Some(job) = self.pop_inserted()
        {
            return job;
        }
        let (_, job) = self.run.pop_front().expect("the queue counts its jobs");
        if self.run.capacity() > KEPT_CAPACITY && self.run.is_empty() {
            self.run = VecDeque::new();
        }
        job
    }

    #[inline(never)]
    fn pop_inserted(&mut self) -> Option<J> {
        let run_front = (self.run_front(), 0);
        let first = self.inserts.first_entry()?;
        (*first.key() < run_front).then(|| first.remove())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&J) -> bool) {
        self.run.retain(|(_, job)| keep(job));
        self.inserts.retain(|_, job| keep(job));
    }

    pub fn map<T>(&self, view: impl Fn(&J) -> T) -> Lane<T> {
        Lane {
            run: self.run.iter().map(|(at, job)| (*at, view(job))).collect(),
            inserts: self
                .inserts
                .iter()
                .map(|(key, job)| (*key, view(job)))
                .collect(),
            inserted: self.inserted,
            latest: self.latest,
        }
    }
}
