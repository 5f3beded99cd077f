//! The worker's side of a dispatcher.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::JobId;
use super::lease::Lease;
use super::membership::{Cell, Held, Own, Shortcut};
use super::options::{ExecutorOptions, Label};
use super::state::State;
use crate::error::{Result, refuse};
use crate::scheduling::{ExecutorId, Sizing};
use crate::sync::lock;

/// How often a wait asks whether to go on.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A named queue of jobs that a worker takes from. Clones are the same executor, and are equal.
///
/// It works alone until a [`JobDispatcher`](crate::JobDispatcher) holds it, and again, empty,
/// after it has left.
#[derive(Clone)]
pub struct Executor(pub(super) Arc<Cell>, pub(super) Shortcut);

impl Executor {
    /// An executor of speed 1 and no capacity limit.
    pub fn new(id: &str) -> Result<Self> {
        Self::with_options(id, ExecutorOptions::default())
    }

    /// An executor with a capacity, a speed or a label.
    pub fn with_options(id: &str, options: ExecutorOptions) -> Result<Self> {
        let id = ExecutorId::new(id)?;
        let sizing = Sizing::new(&id, options.capacity, options.speed)?;
        Ok(Self(Cell::new(id, sizing, options.label), Shortcut::new()))
    }

    #[inline(always)]
    fn visit<T>(&self, held: impl FnOnce(Held<'_>) -> T, free: impl FnOnce(&mut Own) -> T) -> T {
        self.0.visit(&self.1, held, free)
    }

    /// Its name.
    pub fn id(&self) -> &ExecutorId {
        &self.0.id
    }

    /// The label that it was made with.
    pub fn label(&self) -> Option<&Label> {
        self.0.label.as_ref()
    }

    /// Its pending jobs plus its running ones.
    pub fn load(&self) -> usize {
        self.visit(
            |held| held.state.scheduler.member(held.seat).load(),
            |own| own.jobs.len(),
        )
    }

    /// Its pending jobs, in the order they would leave if the clock stood still.
    pub fn pending_jobs(&self) -> Vec<JobId> {
        self.visit(
            |Held {
                 shared,
                 state,
                 seat,
             }| {
                state
                    .scheduler
                    .member(seat)
                    .pending(shared.clock.now(), |job| job.id)
            },
            |own| own.jobs.iter().copied().collect(),
        )
    }

    /// The most jobs that it holds; `None` is no limit.
    pub fn capacity(&self) -> Option<usize> {
        lock(&self.0.own).sizing.capacity()
    }

    /// How fast it works, relative to the others.
    pub fn speed(&self) -> f64 {
        lock(&self.0.own).sizing.speed()
    }

    /// Sets the capacity. Lowering it below the load evicts nothing.
    pub fn set_capacity(&self, capacity: Option<usize>) -> Result<()> {
        self.resize(|old| Sizing::new(self.id(), capacity, old.speed()))
    }

    /// Sets the speed, for placements from now on.
    pub fn set_speed(&self, speed: f64) -> Result<()> {
        self.resize(|old| Sizing::new(self.id(), old.capacity(), speed))
    }

    fn resize(&self, resized: impl FnOnce(Sizing) -> Result<Sizing>) -> Result<()> {
        let mut own = lock(&self.0.own);
        let sizing = resized(own.sizing)?;
        if let Some(held) = own.home.as_ref().and_then(|home| self.0.held_by(home)) {
            held.change(|state, seat, now| {
                state.scheduler.resize(seat, sizing, now);
                Ok(())
            })?;
        }
        own.sizing = sizing;
        Ok(())
    }

    /// Gives this executor a job, at the default priority. It is not a placement, and changes no
    /// tie-break state. A full executor refuses with `QueueFull`.
    pub fn assign_job(&self, job: JobId) -> Result<()> {
        self.visit(
            |held| {
                let promises = &held.shared.promises;
                held.change(
                    |State {
                         scheduler, ledger, ..
                     },
                     seat,
                     now| {
                        let member = scheduler.member(scheduler.check_active(seat)?);
                        member.sizing().check_room(self.id(), member.load())?;
                        scheduler.assign(seat, ledger.accept(job, promises.terms(None, now)?));
                        Ok(())
                    },
                )
            },
            |own| {
                own.sizing.check_room(self.id(), own.jobs.len())?;
                own.jobs.push_back(job);
                Ok(())
            },
        )
    }

    /// Hands over the next job for good; `None` if nothing is pending.
    #[inline(always)]
    pub fn execute_next_job(&self) -> Result<Option<JobId>> {
        self.visit(
            #[inline(always)]
            |held| {
                held.change(
                    #[inline(always)]
                    |State {
                         scheduler, ledger, ..
                     },
                     seat,
                     now| {
                        let job = scheduler.execute(scheduler.check_active(seat)?, now);
                        Ok(job.map(|job| {
                            ledger.complete(job.payload);
                            job.payload.id
                        }))
                    },
                )
            },
            |own| Ok(own.jobs.pop_front()),
        )
    }

    /// Lends the next job, waiting up to `timeout` of real time for one; `None` waits for ever.
    ///
    /// Fails with `UnknownExecutor` once the executor is out, and with `Closed` once its
    /// dispatcher is. Both wake a wait.
    pub fn start_next_job(&self, timeout: Option<Duration>) -> Result<Option<Lease>> {
        self.visit(
            |held| self.start(held, timeout, None),
            |_| self.unregistered(),
        )
    }

    /// As [`Self::start_next_job`], but while it waits it calls `keep_waiting` every 50 ms, under
    /// no lock, and returns `None` when that says no.
    pub fn start_next_job_while(
        &self,
        timeout: Option<Duration>,
        mut keep_waiting: impl FnMut() -> bool,
    ) -> Result<Option<Lease>> {
        self.visit(
            |held| self.start(held, timeout, Some(&mut keep_waiting)),
            |_| self.unregistered(),
        )
    }

    fn start(
        &self,
        mut held: Held<'_>,
        timeout: Option<Duration>,
        keep_waiting: Option<&mut dyn FnMut() -> bool>,
    ) -> Result<Option<Lease>> {
        if timeout != Some(Duration::ZERO) && !is_worth_waking(&held) {
            match self.wait(held, timeout, keep_waiting)? {
                Some(woken) => held = woken,
                None => return Ok(None),
            }
        }
        let shared = held.shared;
        let started = held.change(
            |State {
                 scheduler, ledger, ..
             },
             seat,
             now| {
                let started = scheduler.start(scheduler.check_active(seat)?, now);
                Ok(started.map(|(id, &ticket)| {
                    ledger.start(ticket);
                    (id, ticket)
                }))
            },
        )?;
        Ok(started.map(|(id, ticket)| Lease::new(shared.clone(), id, ticket)))
    }

    /// Returns when there is news or the time is up; `None` if `keep_waiting` said no.
    fn wait<'a>(
        &self,
        mut held: Held<'a>,
        timeout: Option<Duration>,
        mut keep_waiting: Option<&mut dyn FnMut() -> bool>,
    ) -> Result<Option<Held<'a>>> {
        let (shared, seat) = (held.shared, held.seat);
        shared.check_owner()?;
        let give_up = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let scheduler = &mut held.state.scheduler;
        let serial = scheduler.member(seat).serial;
        let is_seated = |state: &State| {
            state
                .scheduler
                .get(seat)
                .is_some_and(|m| m.serial == serial)
        };
        let signal = scheduler
            .data_mut(seat)
            .signal
            .get_or_insert_default()
            .clone();
        scheduler.begin_wait(seat);

        let mut wanted = true;
        while wanted && !is_worth_waking(&held) {
            let left = give_up.map(|at| at.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                break;
            }
            let poll = keep_waiting.is_some().then_some(POLL_INTERVAL);
            signal.wait(held.state, left.into_iter().chain(poll).min());
            held.state = shared.lock();
            if let Some(ask) = &mut keep_waiting
                && is_seated(&held.state)
                && !is_worth_waking(&held)
            {
                drop(held.state);
                wanted = ask();
                held.state = shared.lock();
            }
            if !is_seated(&held.state) {
                return if wanted {
                    self.unregistered()
                } else {
                    Ok(None)
                };
            }
        }
        held.state.scheduler.end_wait(seat, shared.clock.now());
        if !wanted {
            // A job that came meanwhile may have woken only this worker.
            signal.ring_one();
        }
        Ok(wanted.then_some(held))
    }

    /// Gives a sign of life. Fails with `UnknownExecutor` once the executor is gone.
    pub fn heartbeat(&self) -> Result<()> {
        self.visit(
            |held| {
                held.change(|state, seat, now| {
                    state.scheduler.heartbeat(seat, now);
                    Ok(())
                })
            },
            |_| self.unregistered(),
        )
    }

    fn unregistered<T>(&self) -> Result<T> {
        refuse!(
            UnknownExecutor,
            "executor {:?} is in no dispatcher (it was removed, failed, or never added): add it",
            self.id()
        )
    }
}

/// Whether starting a job now would give something other than `None`.
fn is_worth_waking(held: &Held<'_>) -> bool {
    let member = held.state.scheduler.member(held.seat);
    held.state.closed || member.is_draining() || member.has_pending()
}

impl PartialEq for Executor {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Executor {}

impl Hash for Executor {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).hash(hasher);
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor")
            .field("id", self.id())
            .field("load", &self.load())
            .field("capacity", &self.capacity())
            .field("speed", &self.speed())
            .finish()
    }
}
