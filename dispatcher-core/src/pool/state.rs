//! What a pool's handles and threads share, and the one way to change it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use slab::Slab;

use super::backend::{Backend, Link, Outcome, Shelf, Task};
use super::handle::Shutdown;
use super::jobs::Entry;
use super::offers::Offers;
use super::options::PoolOptions;
use super::roster::Station;
use super::signal::Signal;
use super::stats::PoolStats;
use crate::error::Result;
use crate::scheduling::{ExecutorId, Promises, Scheduler, TieBreak, Time, nanos};
use crate::sync::{Mutex, MutexGuard, lock, try_lock, with_backoff};

/// Indexes [`State::jobs`].
pub(super) type JobKey = usize;
/// Indexes [`State::stations`].
pub(super) type StationKey = usize;

/// What has to wait until the lock is free.
pub(super) enum Effect<T: Task> {
    Wake(Arc<Signal>, Option<Arc<dyn Link>>),
    Settle(T, Outcome<T>),
}

pub(super) struct State<T: Task> {
    /// Holds the executors whose worker is ready.
    pub scheduler: Scheduler<JobKey, StationKey>,
    pub jobs: Slab<Entry<T>>,
    /// Entries of cancelled jobs that are still in a queue.
    pub tombstones: usize,
    pub offers: Option<Offers<T>>,
    pub stations: Slab<Station>,
    pub names: HashMap<ExecutorId, StationKey>,
    /// The executor that left the pool empty by failing to start, and why.
    pub broken: Option<(ExecutorId, Arc<T::Error>)>,
    /// The strongest that has been asked for.
    pub shutdown: Option<Shutdown>,
    pub holds: usize,
    /// Shut down, with nothing left to run: pilots leave.
    pub is_over: bool,
    /// Pilots and the warden.
    pub threads: usize,
    pub executors_added: u64,
    pub workers_started: u32,
    pub warden: Arc<Signal>,
    /// When the warden will next look unasked.
    pub warden_due: Option<Instant>,
    /// `executors`, `draining` and the totals are kept up to date; the rest is filled in on demand.
    pub counts: PoolStats,
    pub effects: Vec<Effect<T>>,
}

impl<T: Task> State<T> {
    /// Jobs that wait or run.
    #[inline]
    pub fn unfinished(&self) -> usize {
        self.jobs.len() - self.tombstones
    }

    /// Draws the consequences of a change.
    #[inline]
    fn review(&mut self, now: Time) {
        if self.shutdown.is_some() || self.broken.is_some() {
            self.review_ending(now);
        }
        if self.scheduler.has_wakeups() {
            for &key in self.scheduler.wakeups() {
                let station = &mut self.stations[key];
                if std::mem::take(&mut station.is_idle) {
                    self.effects.push(station.wake());
                }
            }
        }
    }

    fn review_ending(&mut self, now: Time) {
        if self.counts.executors == 0 {
            self.fail_stranded(now);
        }
        if self.shutdown.is_some() && !self.is_over && self.unfinished() + self.holds == 0 {
            self.is_over = true;
            self.wake_all();
        }
    }

    pub fn wake_all(&mut self) {
        let pilots = self.stations.iter().map(|(_, station)| station.wake());
        self.effects.extend(pilots);
        self.wake_warden();
    }

    pub fn wake_warden(&mut self) {
        self.effects.push(Effect::Wake(self.warden.clone(), None));
    }
}

/// On cache lines of its own. Each job's handle counts a reference to the pool, and that would
/// otherwise take the lock's line from whoever holds it.
#[repr(align(128))]
struct Apart<T>(T);

pub(super) struct Shared<B: Backend> {
    state: Apart<Mutex<State<B::Task>>>,
    pub backend: B,
    pub options: PoolOptions,
    pub promises: Promises,
    /// Raised when the pool is over, and its threads have done all their work.
    pub stopped: Signal,
    epoch: Instant,
}

impl<B: Backend> Shared<B> {
    pub fn new(
        backend: B,
        shelf: Option<Box<dyn Shelf<B::Task>>>,
        options: PoolOptions,
    ) -> Result<Self> {
        let promises = Promises::in_nanos(options.max_wait.as_ref())?;
        let timed = !promises.is_empty();
        let state = State {
            scheduler: Scheduler::new(TieBreak::Rotation, None, timed),
            jobs: Slab::new(),
            tombstones: 0,
            offers: shelf.map(|shelf| Offers::new(shelf, timed)),
            stations: Slab::new(),
            names: HashMap::new(),
            broken: None,
            shutdown: None,
            holds: 0,
            is_over: false,
            threads: 0,
            executors_added: 0,
            workers_started: 0,
            warden: Arc::default(),
            warden_due: None,
            counts: PoolStats::default(),
            effects: Vec::new(),
        };
        Ok(Self {
            state: Apart(Mutex::new(state)),
            backend,
            options,
            promises,
            stopped: Signal::default(),
            epoch: Instant::now(),
        })
    }

    /// For reading only.
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State<B::Task>> {
        let try_lock = || try_lock(&self.state.0);
        (try_lock().or_else(|| with_backoff(try_lock))).unwrap_or_else(|| lock(&self.state.0))
    }

    /// Applies `edit` at one instant, and then, with the lock free, its effects.
    #[inline]
    pub fn change<R>(&self, edit: impl FnOnce(&mut State<B::Task>, Time) -> R) -> R {
        let mut state = self.lock();
        let now = match self.promises.is_empty() {
            true => 0,
            false => nanos(self.epoch.elapsed()),
        };
        let result = edit(&mut state, now);
        state.review(now);
        if !state.effects.is_empty() || state.is_over {
            self.publish(state);
        }
        result
    }

    #[inline(never)]
    fn publish(&self, mut state: MutexGuard<'_, State<B::Task>>) {
        let effects = std::mem::take(&mut state.effects);
        let has_stopped = state.is_over && state.threads == 0;
        drop(state);
        // Wakes first: settling runs the user's code, which may wait for those whom they wake.
        for effect in &effects {
            if let Effect::Wake(signal, link) = effect {
                signal.raise();
                link.iter().for_each(|link| link.wake());
            }
        }
        let _errand = self.errand();
        for effect in effects {
            if let Effect::Settle(task, outcome) = effect {
                task.settle(outcome);
            }
        }
        if has_stopped {
            self.stopped.raise();
        }
    }
}
