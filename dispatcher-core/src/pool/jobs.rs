//! A pool's jobs: how they enter, start, are cancelled, and end.

use std::time::{Duration, Instant};

use slab::Slab;

use super::backend::{Outcome, Task};
use super::failure::Failure;
use super::handle::Shutdown;
use super::options::JobOptions;
use super::post::Run;
use super::roster::Current;
use super::state::{Effect, JobKey, State, StationKey};
use crate::error::{Error, Result, refuse};
use crate::scheduling::{Job, Terms, Time};

/// An emptied table keeps room for this many jobs; a burst's memory is given back.
const KEPT_CAPACITY: usize = 1 << 16;

/// Names a job to its pool. It stays safe to use after the job has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct JobRef {
    key: JobKey,
    id: u64,
}

impl JobRef {
    /// The job's number: a pool counts the jobs that it accepts, from 0.
    pub fn id(self) -> u64 {
        self.id
    }
}

/// A task that a pool did not take, and will not settle.
#[derive(Debug)]
pub struct Refused<T> {
    /// The task, untouched.
    pub task: T,
    /// Why.
    pub error: Error,
}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Self {
        refused.error
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Queued,
    /// On the shelf, under this number. A worker may have claimed it.
    Offered(u64),
    Running,
    /// Cancelled, and skipped when its turn comes, so that cancelling costs no search.
    Tombstone,
}

pub(super) struct Entry<T> {
    pub id: u64,
    /// Its pilot has it while it runs.
    pub task: Option<T>,
    pub place: Place,
    pub terms: Terms,
    timeout: Option<Duration>,
    retries: u32,
    failures: u32,
    pub is_killed: bool,
}

impl<T: Task> State<T> {
    /// Refuses a job from outside, unless the pool is open and has room.
    #[inline]
    pub fn check_admission(&self, max_backlog: Option<usize>) -> Result<()> {
        self.check_open()?;
        let places = self.counts.executors + self.counts.draining;
        match max_backlog {
            Some(limit) if self.unfinished() >= places.saturating_add(limit) => refuse!(
                QueueFull,
                "the pool is full: wait for jobs to finish, add an executor, or raise \
                 max_backlog (now {limit})"
            ),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn check_open(&self) -> Result<()> {
        if self.shutdown.is_some() {
            return refuse!(
                Closed,
                "cannot schedule new futures after shutdown: make a new pool"
            );
        }
        Ok(())
    }

    #[inline]
    pub fn accept(&mut self, task: T, options: &JobOptions, terms: Terms, now: Time) -> JobRef {
        let id = self.counts.accepted;
        self.counts.accepted += 1;
        let key = self.jobs.insert(Entry {
            id,
            task: Some(task),
            place: Place::Queued,
            terms,
            timeout: options.timeout,
            retries: options.retries,
            failures: 0,
            is_killed: false,
        });
        self.make_way_for(terms.priority, now);
        self.scheduler.place(self.queued(key));
        let job = JobRef { key, id };
        if self.is_cancelling() {
            self.cancel(job, now);
        }
        job
    }

    /// Whether no job may start any more.
    pub fn is_cancelling(&self) -> bool {
        self.shutdown >= Some(Shutdown::CancelWaiting)
    }

    #[inline]
    pub fn queued(&self, key: JobKey) -> Job<JobKey> {
        let terms = self.jobs[key].terms;
        Job {
            payload: key,
            terms,
        }
    }

    /// Drops the entry of a job that has left its queue, if it was cancelled there.
    #[inline]
    pub fn clear_tombstone(&mut self, key: JobKey) -> bool {
        let is_tombstone = self.jobs[key].place == Place::Tombstone;
        if is_tombstone {
            self.jobs.remove(key);
            self.tombstones -= 1;
        }
        is_tombstone
    }

    /// Hands a job to the pilot of `station`, and starts its timeout.
    #[inline]
    pub fn begin(&mut self, station: StationKey, key: JobKey, now: Time) -> Run<T> {
        let entry = &mut self.jobs[key];
        entry.place = Place::Running;
        self.scheduler.count_start(entry.terms, now);
        let run = Run {
            task: entry.task.take().expect("a waiting job has its task"),
            attempt: entry.failures.saturating_add(1),
            may_retry: entry.failures < entry.retries,
            key,
        };
        let limit = entry.timeout;
        let expiry = limit.and_then(|limit| Some((Instant::now().checked_add(limit)?, limit)));
        let is_sooner = |(at, _)| self.warden_due.is_none_or(|due| at < due);
        if entry.is_killed || expiry.is_some_and(is_sooner) {
            self.wake_warden();
        }
        self.stations[station].current = Some(Current { key, expiry });
        run
    }

    /// Ends an attempt. Returns the task and its outcome, unless it is to run again.
    #[inline]
    pub fn conclude(
        &mut self,
        run: Run<T>,
        outcome: Outcome<T>,
        wants_retry: bool,
        now: Time,
    ) -> Concluded<T> {
        let is_killed = self.jobs[run.key].is_killed;
        if wants_retry && !is_killed && !self.is_cancelling() {
            self.jobs[run.key].failures += 1;
            self.counts.retries += 1;
            self.requeue(run, now);
            return Concluded(None, outcome);
        }
        self.jobs.remove(run.key);
        if self.jobs.is_empty() && self.jobs.capacity() > KEPT_CAPACITY {
            self.jobs = Slab::new();
        }
        if is_killed {
            self.settle_later(run.task, Failure::Cancelled);
            return Concluded(None, outcome);
        }
        match outcome {
            Ok(_) => self.counts.completed += 1,
            Err(_) => self.counts.failed += 1,
        }
        Concluded(Some(run.task), outcome)
    }

    /// Puts a job that a pilot held back at the front of the line.
    pub fn requeue(&mut self, run: Run<T>, now: Time) {
        self.jobs[run.key].task = Some(run.task);
        self.return_jobs(&[run.key], now);
    }

    /// Puts jobs at the front of the line, but for those that may no longer start.
    pub fn return_jobs(&mut self, keys: &[JobKey], now: Time) {
        let mut returning = Vec::new();
        for &key in keys {
            if self.clear_tombstone(key) {
                continue;
            }
            if self.jobs[key].is_killed || self.is_cancelling() {
                self.discard(key, Failure::Cancelled);
            } else {
                self.jobs[key].place = Place::Queued;
                returning.push(self.queued(key));
            }
        }
        if !returning.is_empty() {
            self.take_back_offers(usize::MAX, now);
            self.scheduler.give_back(returning.into_iter(), now);
        }
    }

    fn settle_later(&mut self, task: T, failure: Failure<T::Error>) {
        match failure {
            Failure::Cancelled => self.counts.cancelled += 1,
            _ => self.counts.failed += 1,
        }
        self.effects.push(Effect::Settle(task, Err(failure)));
    }

    /// Ends a job that is in no queue, and has not begun.
    fn discard(&mut self, key: JobKey, failure: Failure<T::Error>) {
        let task = self.jobs.remove(key).task;
        self.settle_later(task.expect("a waiting job has its task"), failure);
    }

    fn place_of(&self, job: JobRef) -> Option<Place> {
        let entry = self.jobs.get(job.key)?;
        (entry.id == job.id).then_some(entry.place)
    }

    pub fn is_waiting(&self, job: JobRef) -> bool {
        self.place_of(job).is_some() && !self.is_running(job)
    }

    pub fn is_running(&self, job: JobRef) -> bool {
        match self.place_of(job) {
            Some(Place::Running) => true,
            Some(Place::Offered(number)) => self.offers.iter().any(|o| o.is_claimed(number)),
            _ => false,
        }
    }

    /// Cancels a job if it has not started.
    pub fn cancel(&mut self, job: JobRef, now: Time) -> bool {
        match self.place_of(job) {
            Some(Place::Queued) => {
                let entry = &mut self.jobs[job.key];
                entry.place = Place::Tombstone;
                let task = entry.task.take().expect("a waiting job has its task");
                self.settle_later(task, Failure::Cancelled);
                self.tombstones += 1;
                // One sweep for each halving, so cancelling stays O(1) on average.
                if self.tombstones > self.unfinished() + self.stations.len() {
                    self.unqueue(|place| place == Place::Tombstone, now);
                }
                true
            }
            Some(Place::Offered(number)) if self.offers.iter_mut().any(|o| o.take(number)) => {
                self.discard(job.key, Failure::Cancelled);
                true
            }
            _ => false,
        }
    }

    /// Has a running job stopped, and settled as cancelled even if it finishes first.
    pub fn kill(&mut self, job: JobRef) -> bool {
        let is_running = self.is_running(job);
        if is_running {
            self.jobs[job.key].is_killed = true;
            self.wake_warden();
        }
        is_running
    }

    /// Takes the jobs that `picked` picks out of the queues, and returns the live ones, oldest
    /// first.
    fn unqueue(&mut self, picked: impl Fn(Place) -> bool, now: Time) -> Vec<JobKey> {
        // It may free an executor, whose next job must be the first in line.
        self.take_back_offers(usize::MAX, now);
        let mut keys = Vec::new();
        let mut pick = |&key: &JobKey| picked(self.jobs[key].place).then(|| keys.push(key));
        self.scheduler.cancel(|key| pick(key).is_some(), now);
        keys.retain(|&key| !self.clear_tombstone(key));
        keys.sort_unstable_by_key(|&key| self.jobs[key].id);
        keys
    }

    /// Ends every job that has not started, but for the `spared` most urgent.
    pub fn fail_waiting(
        &mut self,
        spared: usize,
        failure: impl Fn() -> Failure<T::Error>,
        now: Time,
    ) {
        let mut keys = self.unqueue(|_| true, now);
        if spared > 0 {
            keys.sort_by_key(|&key| self.jobs[key].terms.priority);
        }
        let (kept, ended) = keys.split_at(spared.min(keys.len()));
        let kept: Vec<_> = kept.iter().map(|&key| self.queued(key)).collect();
        self.scheduler.give_back(kept.into_iter(), now);
        for &key in ended {
            self.discard(key, failure());
        }
    }

    /// Ends the jobs that wait for an executor that will never come.
    pub fn fail_stranded(&mut self, now: Time) {
        let broken = self.broken.clone();
        let failure = || match broken.clone() {
            Some((executor, cause)) => Failure::CannotStart { executor, cause },
            None => Failure::NoExecutor,
        };
        self.fail_waiting(0, failure, now);
    }
}

/// An attempt's outcome, on its way out of the lock; with its task, if it is the job's outcome.
#[must_use]
pub(super) struct Concluded<T: Task>(Option<T>, Outcome<T>);

impl<T: Task> Concluded<T> {
    #[inline]
    pub fn deliver(self) {
        if let Self(Some(task), outcome) = self {
            task.settle(outcome);
        }
    }
}
