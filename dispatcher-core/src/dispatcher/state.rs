//! What a dispatcher's handles share, and the one way to change it.

use std::sync::{Arc, Weak};

use super::clock::Clock;
use super::durability::Journal;
use super::ledger::{Ledger, Ticket};
use super::lock::{Bell, Guard, Lock};
use super::membership::Cell;
use super::options::{Label, Options};
use super::stats::Stats;
use crate::error::{Result, refuse};
use crate::scheduling::{Promises, Scheduler, Seat, Time, nanos};

/// What the dispatcher keeps for each executor.
#[derive(Debug)]
pub(super) struct Occupant {
    /// Weak, because the cell keeps the dispatcher alive.
    pub cell: Weak<Cell>,
    pub label: Option<Label>,
    /// What its workers wait on; made by the first of them.
    pub signal: Option<Arc<Bell>>,
}

#[derive(Debug)]
pub(super) struct State {
    pub scheduler: Scheduler<Ticket, Occupant>,
    pub ledger: Ledger,
    pub closed: bool,
    /// Every `JobDispatcher` handle is gone. Executors and leases carry on.
    pub abandoned: bool,
}

impl State {
    #[inline(always)]
    pub fn check_open(&self) -> Result<()> {
        if self.closed {
            return refuse!(Closed, "the dispatcher is closed: make a new one");
        }
        Ok(())
    }

    /// Wakes all of an executor's waiting workers, who find out why once the lock is free.
    pub fn alert(&self, seat: Seat) {
        if let Some(signal) = &self.scheduler.member(seat).data.signal {
            signal.ring_all();
        }
    }

    pub fn close(&mut self) {
        self.closed = true;
        let members = self.scheduler.members();
        members.for_each(|(seat, _)| self.alert(seat));
    }

    pub fn crash(&mut self, seats: &[Seat], now: Time) {
        seats.iter().for_each(|&seat| self.alert(seat));
        self.scheduler
            .crash(seats, now, |job| self.ledger.fail(job));
    }
}

pub(super) type Locked<'a> = Guard<'a, State>;

#[derive(Debug)]
pub(super) struct Shared {
    state: Lock<State>,
    pub clock: Clock,
    pub promises: Promises,
    pub heartbeat_timeout: Option<Time>,
    pub journal: Option<Box<Journal>>,
}

impl Shared {
    pub fn new(options: &Options) -> Result<Self> {
        if options.max_attempts == 0 {
            return refuse!(InvalidArgument, "max_attempts must be at least 1, not 0");
        }
        let promises = Promises::in_nanos(options.max_wait.as_ref())?;
        let timed = !promises.is_empty();
        let state = State {
            scheduler: Scheduler::new(options.tie_break, options.max_backlog, timed),
            ledger: Ledger {
                max_attempts: options.max_attempts,
                ..Ledger::default()
            },
            closed: false,
            abandoned: false,
        };
        let needs_clock = timed || options.heartbeat_timeout.is_some();
        Ok(Self {
            state: Lock::new(state),
            clock: Clock::new(needs_clock, options.clock.clone()),
            promises,
            heartbeat_timeout: options.heartbeat_timeout.map(nanos),
            journal: None,
        })
    }

    #[inline(always)]
    pub fn lock(&self) -> Locked<'_> {
        self.state.lock()
    }

    #[inline(always)]
    pub fn lock_and_change<T>(
        &self,
        edit: impl FnOnce(&mut State, Time) -> Result<T>,
    ) -> Result<T> {
        self.check_owner()?;
        self.change(self.lock(), edit)
    }

    /// Applies `edit` at one instant, unless the dispatcher is closed, then wakes the workers that
    /// it gave a job, and waits for the journal. An `edit` that fails must have changed nothing.
    /// The caller has passed [`Self::check_owner`].
    #[inline(always)]
    pub fn change<T>(
        &self,
        mut state: Locked<'_>,
        edit: impl FnOnce(&mut State, Time) -> Result<T>,
    ) -> Result<T> {
        state.check_open()?;
        let outcome = edit(&mut state, self.clock.now())?;
        if let Some(journal) = &self.journal {
            self.publish_durably(journal, state)?;
        } else if state.scheduler.has_wakeups() {
            Self::wake_workers(state);
        } else {
            // Before `outcome` moves: unlocking flushes its stores, which the move would stall on.
            drop(state);
        }
        Ok(outcome)
    }

    /// No wake-up is lost: a worker counts itself as waiting, and takes the bell's bed, under the
    /// lock that `edit` held. It is woken after the unlock, so that it does not wake into a held
    /// lock.
    #[inline(never)]
    pub fn wake_workers(mut state: Locked<'_>) {
        let wakeups = state.scheduler.wakeups();
        let signals: Vec<_> = wakeups
            .filter_map(|occupant| occupant.signal.clone())
            .collect();
        drop(state);
        signals.iter().for_each(|signal| signal.ring_one());
    }

    pub fn close(&self) -> Result<()> {
        if self.is_inherited() {
            return Ok(());
        }
        let mut state = self.lock();
        state.close();
        match &self.journal {
            Some(journal) => Self::close_journal(journal, state),
            None => Ok(()),
        }
    }

    pub fn stats(&self) -> Stats {
        let State {
            scheduler, ledger, ..
        } = &*self.lock();
        let (backlog, running) = (scheduler.backlog_len(), scheduler.running_count());
        Stats {
            executors: scheduler.executor_count(),
            draining: scheduler.draining_count(),
            pending: ledger.unfinished() - backlog - running,
            backlog,
            running,
            dead: ledger.dead.len(),
            accepted: ledger.accepted,
            completed: ledger.completed,
            cancelled: ledger.cancelled,
            failures: ledger.failures,
            late: scheduler.late_starts(self.promises.priorities()),
        }
    }
}
