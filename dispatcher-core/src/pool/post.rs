//! A pilot's side of the pool, for the life of one worker.

use std::sync::Arc;
use std::time::Duration;

use super::backend::{Backend, Link, Notice, Outcome, Task};
use super::signal::Signal;
use super::state::{JobKey, Shared, StationKey};
use crate::scheduling::{ExecutorId, Job};

/// One attempt at a job. It goes back to the pool by [`Post::finish`] or [`Exit::Died`].
///
/// [`Exit::Died`]: super::Exit::Died
#[must_use = "a job is lost unless its run is given back"]
pub struct Run<T> {
    /// What to run.
    pub task: T,
    /// Which attempt this is, from 1.
    pub attempt: u32,
    pub(super) may_retry: bool,
    pub(super) key: JobKey,
}

impl<T: Task> Run<T> {
    #[inline]
    pub(super) fn wants_retry(&mut self, outcome: &Outcome<T>) -> bool {
        matches!(outcome, Err(failure) if self.may_retry && self.task.wants_retry(failure))
    }
}

/// What a free worker should do.
pub enum Next<T> {
    /// Run this.
    Run(Run<T>),
    /// Wait for news, then ask again.
    Idle,
    /// Stop.
    Leave,
}

/// What [`Backend::serve`] takes jobs from, and reports to.
pub struct Post<B: Backend> {
    pub(super) shared: Arc<Shared<B>>,
    pub(super) key: StationKey,
    pub(super) id: ExecutorId,
    pub(super) news: Arc<Signal>,
    pub(super) worker: u32,
    /// Also held here, so that the last reference is never dropped under the lock.
    pub(super) link: Option<Arc<dyn Link>>,
    pub(super) follows_death: bool,
}

impl<B: Backend> Post<B> {
    /// The executor's name.
    pub fn executor(&self) -> &ExecutorId {
        &self.id
    }

    /// Tells this worker from the pool's others, past and present.
    pub fn worker_number(&self) -> u32 {
        self.worker
    }

    /// How many jobs this worker may run, counting those that it claims from a shelf.
    pub fn allowance(&self) -> u64 {
        let limit = self.shared.options.max_jobs_per_worker;
        limit.map_or(u64::MAX, Into::into)
    }

    /// Whether the executor still needs a worker; for giving up a start that takes long.
    pub fn is_wanted(&self) -> bool {
        self.news.lower();
        self.shared.lock().wants(self.key)
    }

    /// Lets the pool reach the worker. Call it as soon as there is one to kill.
    pub fn connect(&mut self, link: Arc<dyn Link>) {
        self.link = Some(link.clone());
        self.shared.change(|state, _| {
            state.stations[self.key].link = Some(link);
            if state.shutdown.is_some() {
                state.wake_warden();
            }
        });
    }

    /// Says that the worker has started, and can take jobs.
    pub fn ready(&mut self) {
        self.shared.change(|state, now| {
            if state.wants(self.key) && !state.stations[self.key].is_doomed {
                state.seat(self.key, self.worker, now);
            }
        });
        if std::mem::take(&mut self.follows_death) {
            self.shared.backend.report(&self.id, Notice::Replaced);
        }
    }

    /// Starts the executor's next job, if it has one. It never waits.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "`Idle` is not an end")]
    pub fn next(&mut self) -> Next<B::Task> {
        if self.news.is_raised() {
            self.news.lower();
        }
        self.shared.change(|state, now| {
            while let Some(seat) = state.stations[self.key].seat.filter(|_| !state.is_over) {
                let Some(Job { payload: key, .. }) = state.scheduler.take_pending(seat, now) else {
                    state.stations[self.key].is_idle = true;
                    return Next::Idle;
                };
                state.stations[self.key].is_busy = true;
                if state.clear_tombstone(key) {
                    state.release(self.key, now);
                } else {
                    state.top_up_offers(now);
                    return Next::Run(state.begin(self.key, key, now));
                }
            }
            state.unseat(self.key, now);
            Next::Leave
        })
    }

    /// Whether [`Self::next`] may have something new to say.
    #[inline]
    pub fn has_news(&self) -> bool {
        self.news.is_raised()
    }

    /// Waits for news, or for `timeout`.
    pub fn wait(&self, timeout: Option<Duration>) {
        self.news.wait(timeout);
    }

    /// What [`Self::wait`] waits for, so that a back end can end the wait for news of its own.
    pub fn news(&self) -> Arc<Signal> {
        self.news.clone()
    }

    /// Reports an attempt's outcome: the job settles, or waits for another attempt. The worker is
    /// then free.
    #[inline]
    pub fn finish(&mut self, run: Run<B::Task>, outcome: Outcome<B::Task>) {
        let none = self.finish_and_adopt(run, outcome, None);
        debug_assert!(none.is_none());
    }

    /// As [`Self::finish`], for a worker that may have gone on to claim an offer from the shelf.
    /// Returns that offer's run.
    #[inline]
    pub fn finish_and_adopt(
        &mut self,
        mut run: Run<B::Task>,
        outcome: Outcome<B::Task>,
        claimed: Option<u64>,
    ) -> Option<Run<B::Task>> {
        let wants_retry = run.wants_retry(&outcome);
        let (concluded, next) = self.shared.change(|state, now| {
            let station = &mut state.stations[self.key];
            (station.current, station.strikes) = (None, 0);
            station.runs += 1;
            if station.is_doomed || station.runs >= self.allowance() {
                state.unseat(self.key, now);
            }
            let concluded = state.conclude(run, outcome, wants_retry, now);
            let Some(key) = claimed.and_then(|number| state.offers.as_mut()?.close(number)) else {
                state.release(self.key, now);
                return (concluded, None);
            };
            state.top_up_offers(now);
            (concluded, Some(state.begin(self.key, key, now)))
        });
        concluded.deliver();
        next
    }
}
