//! The submitter's side of a dispatcher.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::JobId;
use super::executor::Executor;
use super::ledger::Ticket;
use super::membership::Cell;
use super::options::{Label, Options};
use super::state::{Occupant, Shared, State};
use super::stats::Stats;
use crate::error::{Result, refuse};
use crate::journal::{self, Kind, Restored, Store};
use crate::scheduling::{ExecutorId, Member, Priority, Time};

/// Sends each job to the executor with room that would finish it first.
///
/// Every method may be called from any thread, and takes effect at one instant. Share it by
/// reference or in an `Arc`. When it is dropped, its executors and leases carry on with the jobs
/// already accepted, unless it has a journal: then it closes, and the journal keeps the jobs.
pub struct JobDispatcher {
    shared: Arc<Shared>,
}

/// The executor that a job was placed on; see [`JobDispatcher::dispatch_then`].
#[derive(Clone, Copy)]
pub struct Placement<'a>(&'a Member<Ticket, Occupant>);

impl<'a> Placement<'a> {
    /// The executor's name.
    #[inline]
    pub fn id(self) -> &'a ExecutorId {
        &self.0.id
    }

    /// The label that the executor was made with.
    #[inline]
    pub fn label(self) -> Option<&'a Label> {
        self.0.data.label.as_ref()
    }
}

impl JobDispatcher {
    /// A dispatcher with the default options.
    pub fn new(executors: &[Executor]) -> Result<Self> {
        Self::with_options(executors, &Options::default())
    }

    /// A dispatcher that holds `executors`, in that order. If it fails, none of them has joined.
    /// A journal's unfinished jobs are placed over them, as returning jobs.
    pub fn with_options(executors: &[Executor], options: &Options) -> Result<Self> {
        let open = || {
            let path = options.journal.as_deref();
            path.map(|path| journal::open(path, Kind::Dispatcher))
                .transpose()
        };
        Self::with_store(executors, options, open)
    }

    pub(super) fn with_store(
        executors: &[Executor],
        options: &Options,
        open: impl FnOnce() -> Result<Option<Box<dyn Store>>>,
    ) -> Result<Self> {
        let mut shared = Shared::new(options)?;
        let mut ids = HashSet::new();
        if let Some(twin) = executors.iter().find(|executor| !ids.insert(executor.id())) {
            return refuse!(
                DuplicateExecutor,
                "two executors are named {:?}: give each its own ID",
                twin.id()
            );
        }
        // Locked in address order, so that two constructors cannot deadlock.
        let mut by_address: Vec<_> = executors.iter().enumerate().collect();
        by_address.sort_unstable_by_key(|(_, executor)| Arc::as_ptr(&executor.0));
        let reserve = |(index, executor): (usize, _)| Ok((index, Cell::reserve(executor)?));
        let cells = by_address
            .into_iter()
            .map(|(index, executor)| (index, &executor.0));
        let mut joiners = cells.map(reserve).collect::<Result<Vec<_>>>()?;
        joiners.sort_unstable_by_key(|&(index, _)| index);

        let restored = match open()? {
            Some(store) => shared.attach(store, options)?,
            None => Restored::new(),
        };
        let dispatcher = Self {
            shared: Arc::new(shared),
        };
        let shared = &dispatcher.shared;
        dispatcher.change(|state, now| {
            let terms = shared.promises.terms(None, now)?;
            for (_, joiner) in joiners {
                joiner.join(shared, state, terms, now);
            }
            state.restore(restored, now);
            Ok(())
        })?;
        Ok(dispatcher)
    }

    #[inline(always)]
    fn change<T>(&self, edit: impl FnOnce(&mut State, Time) -> Result<T>) -> Result<T> {
        self.shared.lock_and_change(edit)
    }

    /// Adds an executor, last in the order, with the jobs that it has.
    pub fn add_executor(&self, executor: &Executor) -> Result<()> {
        let check = |state: &State| {
            state.check_open()?;
            state.scheduler.check_unused(executor.id())
        };
        self.shared.check_owner()?;
        // Also before `reserve`, which may take the executor out of a closed dispatcher.
        check(&self.shared.lock())?;
        let joiner = executor.0.reserve()?;
        self.change(|state, now| {
            check(state)?;
            joiner.join(
                &self.shared,
                state,
                self.shared.promises.terms(None, now)?,
                now,
            );
            Ok(())
        })
    }

    /// Removes an executor and reassigns its pending jobs, or refuses if they would not fit. While
    /// it still holds leases it is draining, and keeps its ID.
    pub fn remove_executor(&self, id: &str) -> Result<()> {
        let id = ExecutorId::new(id)?;
        self.change(|state, now| {
            let seat = state.scheduler.find(&id)?;
            state.alert(seat);
            state.scheduler.remove(seat, now)
        })
    }

    /// Accepts a job, and returns the executor that it went to; `None` if it waits in the backlog.
    /// A `priority` of `None` is the default class.
    #[inline]
    pub fn dispatch(&self, job: JobId, priority: Option<Priority>) -> Result<Option<ExecutorId>> {
        self.dispatch_then(job, priority, |placement| placement.id().clone())
    }

    /// As [`Self::dispatch`], but returns what `read` makes of the executor. `read` runs under the
    /// dispatcher's lock: it must be brief, and must not call the dispatcher.
    #[inline(always)]
    pub fn dispatch_then<T>(
        &self,
        job: JobId,
        priority: Option<Priority>,
        read: impl FnOnce(Placement<'_>) -> T,
    ) -> Result<Option<T>> {
        self.check_priority(priority)?;
        self.change(
            #[inline(always)]
            |State {
                 scheduler, ledger, ..
             },
             now| {
                let terms = self.shared.promises.terms(priority, now)?;
                scheduler.check_fit(1, None, || format!("job {job}"))?;
                let seat = scheduler.place(ledger.accept(job, terms));
                Ok(seat.map(|seat| read(Placement(scheduler.member(seat)))))
            },
        )
    }

    /// As [`Self::dispatch`] in a loop, but all or nothing.
    pub fn dispatch_many(&self, jobs: &[JobId], priority: Option<Priority>) -> Result<()> {
        self.check_priority(priority)?;
        self.change(
            |State {
                 scheduler, ledger, ..
             },
             now| {
                let terms = self.shared.promises.terms(priority, now)?;
                let what = || format!("{} job(s), starting with job {}", jobs.len(), jobs[0]);
                scheduler.check_fit(jobs.len(), None, what)?;
                for &job in jobs {
                    scheduler.place(ledger.accept(job, terms));
                }
                Ok(())
            },
        )
    }

    /// Bad arguments are refused before anything else is.
    #[inline(always)]
    fn check_priority(&self, priority: Option<Priority>) -> Result<()> {
        self.shared.promises.class(priority).map(drop)
    }

    /// Each executor's pending jobs, next first, with the executors in the order added.
    pub fn get_state(&self) -> Vec<(ExecutorId, Vec<JobId>)> {
        let scheduler = &self.shared.lock().scheduler;
        let now = self.shared.clock.now();
        let seats = scheduler.in_order(|member| !member.is_draining());
        let members = seats.into_iter().map(|seat| scheduler.member(seat));
        members
            .map(|member| (member.id.clone(), member.pending(now, |job| job.id)))
            .collect()
    }

    /// The jobs that no executor has room for, next first.
    pub fn get_backlog(&self) -> Vec<JobId> {
        self.shared
            .lock()
            .scheduler
            .backlog(self.shared.clock.now(), |job| job.id)
    }

    /// The executor named `id`.
    pub fn get_executor(&self, id: &str) -> Result<Executor> {
        let id = ExecutorId::new(id)?;
        let mut state = self.shared.lock();
        let seat = state.scheduler.check_active(state.scheduler.find(&id)?)?;
        let cell = Cell::at(&self.shared, &mut state, seat);
        Ok(Executor(cell, (self.shared.clone(), seat).into()))
    }

    /// Removes every waiting job with this ID, and returns how many. It scans all waiting jobs.
    pub fn cancel(&self, job: JobId) -> Result<usize> {
        self.change(
            |State {
                 scheduler, ledger, ..
             },
             now| {
                let unwanted =
                    |&ticket: &Ticket| (ticket.id == job).then(|| ledger.cancel(ticket)).is_some();
                Ok(scheduler.cancel(unwanted, now))
            },
        )
    }

    /// Moves pending jobs off the backs of the fullest queues, keeping their order, until none
    /// would finish sooner elsewhere. Returns how many moved.
    pub fn rebalance(&self) -> Result<usize> {
        self.change(|state, now| Ok(state.scheduler.rebalance(now)))
    }

    /// Declares a crash. The executor is gone at once; its running jobs each count one failure,
    /// and return with its pending ones. It is never refused for lack of room.
    pub fn fail_executor(&self, id: &str) -> Result<()> {
        let id = ExecutorId::new(id)?;
        self.change(|state, now| {
            state.crash(&[state.scheduler.find(&id)?], now);
            Ok(())
        })
    }

    /// Fails every executor that has been silent for more than `heartbeat_timeout`, and returns
    /// their IDs in the order added.
    pub fn reap(&self) -> Result<Vec<ExecutorId>> {
        self.change(|state, now| {
            let Some(timeout) = self.shared.heartbeat_timeout else {
                return Ok(Vec::new());
            };
            let seats = state.scheduler.silent(timeout, now);
            let ids = seats
                .iter()
                .map(|&seat| state.scheduler.member(seat).id.clone())
                .collect();
            state.crash(&seats, now);
            Ok(ids)
        })
    }

    /// The jobs that used up their attempts, in that order. With `clear`, they are then forgotten.
    pub fn get_dead_jobs(&self, clear: bool) -> Result<Vec<JobId>> {
        let list = |state: &State| state.ledger.dead.iter().map(|job| job.id).collect();
        if !clear {
            return Ok(list(&self.shared.lock()));
        }
        self.change(|state, _| {
            let dead = list(state);
            state.ledger.clear_dead();
            Ok(dead)
        })
    }

    /// Counts of jobs by state, and of late starts by class.
    pub fn stats(&self) -> Stats {
        self.shared.stats()
    }

    /// Wakes every waiter; from then on, calls that change anything fail with `Closed`. No job is
    /// charged a failure. A journal is synced and given up to its next owner. Closing again does
    /// nothing.
    pub fn close(&self) -> Result<()> {
        self.shared.close()
    }

    /// Whether it has been closed.
    pub fn is_closed(&self) -> bool {
        self.shared.lock().closed
    }

    /// Panics if the dispatcher's counts and indexes disagree. For tests: it visits every job.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        let State {
            scheduler, ledger, ..
        } = &*self.shared.lock();
        let held = scheduler.check_invariants() + scheduler.backlog_len();
        assert_eq!(ledger.unfinished(), held + scheduler.running_count());
    }
}

impl Drop for JobDispatcher {
    fn drop(&mut self) {
        if self.shared.journal.is_some() {
            // Nobody is left to tell of a failure; what was acknowledged is already written.
            let _ = self.close();
        } else {
            self.shared.lock().abandoned = true;
        }
    }
}

impl fmt::Debug for JobDispatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("JobDispatcher").field(&self.stats()).finish()
    }
}
