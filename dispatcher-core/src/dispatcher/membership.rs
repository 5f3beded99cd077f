//! Which dispatcher holds an executor, if any, and how it joins one.
//!
//! Only the dispatcher knows for sure: an executor leaves without its cell being told, and the
//! cell finds that out on its next call.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::JobId;
use super::options::Label;
use super::state::{Locked, Occupant, Shared, State};
use crate::error::{Result, refuse};
use crate::scheduling::{ExecutorId, Seat, Sizing, Terms, Time};
use crate::sync::{Mutex, MutexGuard, lock};

/// What an executor keeps for itself.
#[derive(Debug)]
pub(super) struct Own {
    /// The dispatcher that it last joined.
    pub home: Option<Arc<Shared>>,
    pub sizing: Sizing,
    /// Its jobs while no dispatcher holds it.
    pub jobs: VecDeque<JobId>,
}

/// What the clones of an `Executor` share.
#[derive(Debug)]
pub(super) struct Cell {
    /// Where to look in a dispatcher; checked under that dispatcher's lock.
    seat: AtomicU32,
    pub own: Mutex<Own>,
    pub id: ExecutorId,
    pub label: Option<Label>,
}

/// Where a handle first found its executor. Its calls go straight there, and do not read the cell.
pub(super) type Shortcut = OnceLock<(Arc<Shared>, Seat)>;

/// An executor's place in a dispatcher that is locked.
pub(super) struct Held<'a> {
    pub shared: &'a Arc<Shared>,
    pub state: Locked<'a>,
    pub seat: Seat,
}

impl Held<'_> {
    #[inline(always)]
    pub fn change<T>(self, edit: impl FnOnce(&mut State, Seat, Time) -> Result<T>) -> Result<T> {
        let Self {
            shared,
            state,
            seat,
        } = self;
        shared.check_owner()?;
        shared.change(
            state,
            #[inline(always)]
            |state, now| edit(state, seat, now),
        )
    }
}

impl Cell {
    pub fn new(id: ExecutorId, sizing: Sizing, label: Option<Label>) -> Arc<Self> {
        let own = Mutex::new(Own {
            home: None,
            sizing,
            jobs: VecDeque::new(),
        });
        Arc::new(Self {
            seat: AtomicU32::new(0),
            own,
            id,
            label,
        })
    }

    /// The cell of the executor at `seat`; a new one if all its handles have been dropped.
    pub fn at(shared: &Arc<Shared>, state: &mut State, seat: Seat) -> Arc<Self> {
        let member = state.scheduler.member(seat);
        if let Some(cell) = member.data.cell.upgrade() {
            return cell;
        }
        let cell = Self::new(
            member.id.clone(),
            member.sizing(),
            member.data.label.clone(),
        );
        cell.settle(&mut lock(&cell.own), shared, seat);
        state.scheduler.data_mut(seat).cell = Arc::downgrade(&cell);
        cell
    }

    fn settle(&self, own: &mut Own, shared: &Arc<Shared>, seat: Seat) {
        self.seat.store(seat.0, Relaxed);
        own.home = Some(shared.clone());
    }

    /// Locks `shared`, if it holds this executor.
    pub fn held_by<'a>(&self, shared: &'a Arc<Shared>) -> Option<Held<'a>> {
        self.held_near(shared, Seat(self.seat.load(Relaxed)))
    }

    #[inline(always)]
    fn held_near<'a>(&self, shared: &'a Arc<Shared>, mut seat: Seat) -> Option<Held<'a>> {
        let state = shared.lock();
        let is_at = |seat| {
            let member = state.scheduler.get(seat);
            member.is_some_and(|member| std::ptr::eq(member.data.cell.as_ptr(), self))
        };
        if !is_at(seat) {
            seat = Some(Seat(self.seat.load(Relaxed))).filter(|&seat| is_at(seat))?;
        }
        Some(Held {
            shared,
            state,
            seat,
        })
    }

    /// Runs `held` if a dispatcher holds this executor, and `free` if none does.
    #[inline(always)]
    pub fn visit<T>(
        &self,
        shortcut: &Shortcut,
        held: impl FnOnce(Held<'_>) -> T,
        free: impl FnOnce(&mut Own) -> T,
    ) -> T {
        let mut later_home = None;
        let place = match (shortcut.get()).and_then(|(home, seat)| self.held_near(home, *seat)) {
            Some(place) => place,
            None => match self.locate(shortcut, &mut later_home) {
                Ok(place) => place,
                Err(mut own) => return free(&mut own),
            },
        };
        held(place)
    }

    #[inline(never)]
    fn locate<'a>(
        &'a self,
        shortcut: &Shortcut,
        home: &'a mut Option<Arc<Shared>>,
    ) -> Result<Held<'a>, MutexGuard<'a, Own>> {
        let mut own = lock(&self.own);
        home.clone_from(&own.home);
        home.as_ref()
            .and_then(|home| self.held_by(home))
            .inspect(|held| _ = shortcut.get_or_init(|| (held.shared.clone(), held.seat)))
            .ok_or_else(|| {
                own.home = None;
                own
            })
    }

    /// Locks an executor that is about to join a dispatcher. It is taken out of one that is closed
    /// or abandoned, and refused if any other holds it.
    pub fn reserve(self: &Arc<Self>) -> Result<Joiner<'_>> {
        let mut own = lock(&self.own);
        if let Some(home) = own.home.clone()
            && let Some(Held {
                mut state, seat, ..
            }) = self.held_by(&home)
        {
            if !(state.closed || state.abandoned) {
                return refuse!(
                    DuplicateExecutor,
                    "a dispatcher already holds executor {:?}: remove it there, and end its \
                     leases, before adding it again",
                    self.id
                );
            }
            state.alert(seat);
            state.scheduler.data_mut(seat).cell = std::sync::Weak::new();
            let pending = state.scheduler.withdraw(seat, home.clock.now());
            state.ledger.dismissed += pending.len() as u64;
            // A journal keeps its jobs for its next owner.
            if home.journal.is_none() {
                own.jobs.extend(pending.iter().map(|job| job.payload.id));
            }
        }
        Ok(Joiner { cell: self, own })
    }
}

/// A free executor, locked so that it stays free until it joins.
pub(super) struct Joiner<'a> {
    cell: &'a Arc<Cell>,
    own: MutexGuard<'a, Own>,
}

impl Joiner<'_> {
    /// Joins with the jobs that it has, which are accepted on `terms`.
    pub fn join(mut self, shared: &Arc<Shared>, state: &mut State, terms: Terms, now: Time) {
        let (cell, own) = (self.cell, &mut *self.own);
        let occupant = Occupant {
            cell: Arc::downgrade(cell),
            label: cell.label.clone(),
            signal: None,
        };
        let jobs = std::mem::take(&mut own.jobs).into_iter();
        let jobs = jobs.map(|id| state.ledger.accept(id, terms));
        let seat = state
            .scheduler
            .add(cell.id.clone(), own.sizing, occupant, jobs, now);
        cell.settle(own, shared, seat);
    }
}
