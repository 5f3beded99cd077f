//! The submitter's side of a pool.

use std::sync::Arc;
use std::time::Duration;

use super::backend::{Backend, Shelf};
use super::errand::Errand;
use super::failure::Failure;
use super::jobs::{JobRef, Refused};
use super::options::{JobOptions, PoolOptions};
use super::signal::Signal;
use super::state::{Shared, State};
use super::stats::PoolStats;
use super::{pilot, warden};
use crate::error::{Result, refuse};
use crate::scheduling::ExecutorId;

/// What becomes of accepted jobs when a pool shuts down. A stronger one may follow a weaker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shutdown {
    /// All of them run.
    Drain,
    /// Running jobs finish, as does one for each executor that is free. The rest are cancelled.
    CancelWaiting,
    /// No job starts, and running ones are killed if the back end can kill.
    KillRunning,
}

/// Runs tasks on a [`Backend`]'s executors. Clones are the same pool, and dropping them stops
/// nothing: call [`Self::shutdown`].
pub struct Pool<B: Backend>(Arc<Shared<B>>);

impl<B: Backend> Clone for Pool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B: Backend> Pool<B> {
    /// A pool with no executors yet. With a `shelf`, jobs are sent ahead.
    pub fn new(
        backend: B,
        shelf: Option<Box<dyn Shelf<B::Task>>>,
        options: PoolOptions,
    ) -> Result<Self> {
        let shared = Arc::new(Shared::new(backend, shelf, options)?);
        if shared.backend.can_kill() {
            shared.change(|state, _| state.threads += 1);
            let watched = shared.clone();
            let patrol = Box::new(move || warden::patrol(&watched));
            shared.backend.spawn(None, patrol)?;
        }
        Ok(Self(shared))
    }

    /// Its back end.
    pub fn backend(&self) -> &B {
        &self.0.backend
    }

    pub(crate) fn errand(&self) -> Errand {
        self.0.errand()
    }

    pub(super) fn is_on_errand(&self) -> bool {
        self.0.is_on_errand()
    }

    /// Adds an executor, which takes jobs once its worker has started. Returns its ID, which is
    /// made up if none is given.
    pub fn add_executor(
        &self,
        id: Option<&str>,
        speed: f64,
        setup: B::Setup,
    ) -> Result<ExecutorId> {
        let news = Arc::<Signal>::default();
        let (key, id, _mended) = self.0.change(|state, _| -> Result<_> {
            let (key, id) = state.enrol(id, speed, news.clone())?;
            Ok((key, id, state.broken.take()))
        })?;
        let (shared, name) = (self.0.clone(), id.clone());
        let fly = Box::new(move || pilot::fly(shared, key, name, news, setup));
        if let Err(error) = self.0.backend.spawn(Some(&id), fly) {
            self.0.change(|state, now| state.strike_off(key, now));
            return Err(error);
        }
        Ok(id)
    }

    /// Removes an executor. Its running job finishes, and it starts no other.
    pub fn remove_executor(&self, id: &str) -> Result<()> {
        let id = ExecutorId::new(id)?;
        self.0.change(|state, now| {
            state.dismiss(state.find(&id)?, now);
            Ok(())
        })
    }

    /// Refuses options that this pool cannot honour.
    #[inline]
    pub fn check_options(&self, options: &JobOptions) -> Result<()> {
        self.0.promises.class(options.priority)?;
        match options.timeout {
            Some(_) if !self.0.backend.can_kill() => refuse!(
                InvalidArgument,
                "a thread cannot be killed, so a thread pool takes no timeout: use processes"
            ),
            Some(Duration::ZERO) => refuse!(
                InvalidArgument,
                "timeout must be more than 0 seconds, or none for no limit"
            ),
            _ => Ok(()),
        }
    }

    /// Accepts a task, which is then settled exactly once. It never waits for room.
    #[inline]
    pub fn submit(&self, task: B::Task, options: &JobOptions) -> Result<JobRef, Refused<B::Task>> {
        let max_backlog = self.0.options.max_backlog;
        self.admit(task, options, |state| state.check_admission(max_backlog))
    }

    #[inline]
    fn admit(
        &self,
        task: B::Task,
        options: &JobOptions,
        check: impl FnOnce(&State<B::Task>) -> Result<()>,
    ) -> Result<JobRef, Refused<B::Task>> {
        if let Err(error) = self.check_options(options) {
            return Err(Refused { task, error });
        }
        self.0.change(|state, now| {
            match check(state).and_then(|()| self.0.promises.terms(options.priority, now)) {
                Ok(terms) => Ok(state.accept(task, options, terms, now)),
                Err(error) => Err(Refused { task, error }),
            }
        })
    }

    /// Refuses if the pool has been shut down.
    pub fn check_open(&self) -> Result<()> {
        self.0.lock().check_open()
    }

    /// Whether a shutdown is cancelling its jobs, so that none may start any more.
    pub fn is_cancelling(&self) -> bool {
        self.0.lock().is_cancelling()
    }

    /// Keeps the pool working, even after a shutdown, for as long as the hold lives.
    pub fn hold(&self) -> Result<Hold<B>> {
        self.0.change(|state, _| {
            state.check_open()?;
            state.holds += 1;
            Ok(Hold(self.clone()))
        })
    }

    /// Cancels a job unless it has started. If so, it has been settled when this returns.
    pub fn cancel(&self, job: JobRef) -> bool {
        self.0.change(|state, now| state.cancel(job, now))
    }

    /// Cancels a job, and kills its worker if it is running. Returns whether it will settle as
    /// cancelled: not if it has ended, or runs where nothing can be killed.
    pub fn kill(&self, job: JobRef) -> bool {
        let can_kill = self.0.backend.can_kill();
        (self.0).change(|state, now| state.cancel(job, now) || can_kill && state.kill(job))
    }

    /// As [`Self::kill`], but where nothing can be killed, the running attempt is the job's last,
    /// and its outcome is dropped.
    pub fn abandon(&self, job: JobRef) {
        (self.0).change(|state, now| state.cancel(job, now) || state.kill(job));
    }

    /// Whether the job is unfinished, and no worker has it.
    pub fn is_waiting(&self, job: JobRef) -> bool {
        self.0.lock().is_waiting(job)
    }

    /// Whether a worker has the job now.
    pub fn is_running(&self, job: JobRef) -> bool {
        self.0.lock().is_running(job)
    }

    /// Takes no more jobs or executors. Workers stop when the accepted jobs have ended.
    pub fn shutdown(&self, how: Shutdown) {
        let backend = &self.0.backend;
        self.0.change(|state, now| {
            state.shutdown = state.shutdown.max(Some(how));
            let spared = match state.shutdown {
                Some(Shutdown::CancelWaiting) => state.free_count(backend.starts_promptly()),
                _ => 0,
            };
            if how >= Shutdown::CancelWaiting {
                state.fail_waiting(spared, || Failure::Cancelled, now);
            }
            if how == Shutdown::KillRunning && backend.can_kill() {
                (state.jobs.iter_mut()).for_each(|(_, job)| job.is_killed = true);
                state.wake_warden();
            }
        });
    }

    /// Raised once the pool has shut down, every job has settled, and every worker is gone.
    pub fn stopped(&self) -> &Signal {
        &self.0.stopped
    }

    /// Each executor, in the order added, with the ID of the job that it is running, if any.
    pub fn get_state(&self) -> Vec<(ExecutorId, Option<u64>)> {
        let state = self.0.lock();
        let stations = state.stations.iter().map(|(_, station)| station);
        let mut stations: Vec<_> = stations.filter(|station| !station.is_leaving).collect();
        stations.sort_unstable_by_key(|station| station.serial);
        (stations.into_iter())
            .map(|s| (s.id.clone(), s.current.map(|job| state.jobs[job.key].id)))
            .collect()
    }

    /// How many executors it has.
    pub fn executor_count(&self) -> usize {
        self.0.lock().counts.executors
    }

    /// Counts of executors and of jobs by state, and of late starts by class.
    pub fn stats(&self) -> PoolStats {
        let state = self.0.lock();
        let stations = state.stations.iter();
        let running = stations.filter(|(_, s)| s.current.is_some()).count();
        PoolStats {
            ready: state.scheduler.executor_count(),
            waiting: state.unfinished() - running,
            running,
            late: state.scheduler.late_starts(self.0.promises.priorities()),
            ..state.counts.clone()
        }
    }
}

/// The right to submit work that belongs to something already accepted; see [`Pool::hold`].
pub struct Hold<B: Backend>(Pool<B>);

impl<B: Backend> Hold<B> {
    /// The pool that it holds.
    pub fn pool(&self) -> &Pool<B> {
        &self.0
    }

    /// As [`Pool::submit`], but past `max_backlog` and a shutdown. The task may be settled before
    /// this returns, if the pool is cancelling its jobs or has lost its executors.
    pub fn submit(&self, task: B::Task, options: &JobOptions) -> Result<JobRef, Refused<B::Task>> {
        self.0.admit(task, options, |_| Ok(()))
    }
}

impl<B: Backend> Drop for Hold<B> {
    fn drop(&mut self) {
        self.0.0.change(|state, _| state.holds -= 1);
    }
}
