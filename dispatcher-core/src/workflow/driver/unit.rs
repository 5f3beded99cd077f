//! A running unit's side of its job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::host::Host;
use super::pump::{Driver, State};
use super::resume::Notes;
use crate::error::Result;
use crate::pool::{Failure, JobRef};
use crate::sync::{Mutex, lock};
use crate::workflow::machine::{Attempt, Batch, Index};
use crate::workflow::{Fault, Plan, Role, UnitId};

/// What a launched unit and its job share.
pub(super) struct Ticket {
    pub index: Index,
    pub role: Role,
    is_revoked: AtomicBool,
    job: Mutex<Option<JobRef>>,
    /// If its result is to be stored.
    pub notes: Option<Box<Notes>>,
}

impl Ticket {
    pub fn new(index: Index, role: Role, stored_as: Option<&UnitId>) -> Self {
        let stored_as = stored_as.filter(|_| role != Role::Controller);
        Self {
            index,
            role,
            is_revoked: AtomicBool::new(false),
            job: Mutex::new(None),
            notes: stored_as.map(|id| Box::new(Notes::new(id.clone()))),
        }
    }

    /// Marks the unit as stopped. After this, [`Self::job`] gives its job or [`Self::attach`] fails.
    pub fn revoke(&self) {
        self.is_revoked.store(true, SeqCst);
    }

    pub fn is_revoked(&self) -> bool {
        self.is_revoked.load(SeqCst)
    }

    /// Notes the pool's job, and returns whether it is still wanted.
    pub fn attach(&self, job: JobRef) -> bool {
        *lock(&self.job) = Some(job);
        !self.is_revoked()
    }

    pub fn job(&self) -> Option<JobRef> {
        *lock(&self.job)
    }
}

/// How a unit, or the controller, reaches its job. Attempts are numbered from 1.
pub struct UnitHandle<H: Host> {
    pub(super) driver: Arc<Driver<H>>,
    pub(super) ticket: Arc<Ticket>,
}

impl<H: Host> Clone for UnitHandle<H> {
    fn clone(&self) -> Self {
        Self {
            driver: self.driver.clone(),
            ticket: self.ticket.clone(),
        }
    }
}

impl<H: Host> UnitHandle<H> {
    /// The job's host.
    pub fn host(&self) -> &H {
        &self.driver.host
    }

    /// Whether the job no longer wants this unit. For the user's code, which may ask in a loop.
    pub fn is_cancelled(&self) -> bool {
        // A job with no waiting unit hears of this in no other way.
        if self.driver.pool.is_cancelling() {
            self.driver.abort(Fault::Cancelled);
        }
        self.is_stopped()
    }

    /// Whether the job has stopped this unit. If so, it should not begin.
    pub fn is_stopped(&self) -> bool {
        match self.ticket.role {
            Role::Controller => lock(&self.driver.state).machine.is_over(),
            _ => self.ticket.is_revoked(),
        }
    }

    fn attempt(&self, number: u32) -> Attempt {
        let index = self.ticket.index;
        Attempt { index, number }
    }

    /// Adds work to the job. A cycle, or an unknown or repeated ID, refuses all of it, and so does
    /// an attempt that has been stopped.
    pub fn schedule(&self, attempt: u32, work: Plan<H::Payload>) -> Result<()> {
        let Some(notes) = &self.ticket.notes else {
            return self.join(attempt, work);
        };
        let saved = work.convert(|payload| self.host().save_payload(payload));
        self.join(attempt, work)?;
        notes.add(saved);
        Ok(())
    }

    pub(super) fn join(&self, attempt: u32, work: Plan<H::Payload>) -> Result<()> {
        let (attempt, mut batch) = (self.attempt(attempt), Batch::of_work(work)?);
        (self.driver).change(|state| state.machine.schedule(attempt, &mut batch))
    }

    /// Sends a message to the controller, if there is one.
    pub fn send(&self, attempt: u32, message: H::Value) {
        let (attempt, weight) = (self.attempt(attempt), self.host().weigh(&message));
        (self.driver).change(|state| state.machine.send(attempt, message, weight));
    }

    /// Says how far the attempt has come, from 0 to 1.
    pub fn report_progress(&self, attempt: u32, fraction: f64, text: Option<String>) -> Result<()> {
        (lock(&self.driver.state).machine).report(self.attempt(attempt), fraction, text)
    }

    /// Says that an attempt has failed, and that the unit is to be retried.
    pub fn fail_attempt(&self) {
        self.ticket.notes.iter().for_each(|notes| notes.clear());
        (self.driver).change(|state| state.machine.fail_attempt(self.ticket.index));
    }

    /// Delivers the unit's one outcome.
    pub fn settle(&self, outcome: Result<H::Value, Failure<H::Error>>) {
        match outcome {
            _ if self.ticket.is_revoked() => {}
            Ok(value) if self.ticket.notes.is_some() => self.store(value),
            _ => self.settle_now(outcome),
        }
    }

    pub(super) fn settle_now(&self, outcome: Result<H::Value, Failure<H::Error>>) {
        let weight = (outcome.as_ref()).map_or(0, |value| self.host().weigh(value));
        self.driver.change(
            |State {
                 machine, tickets, ..
             }| {
                tickets.remove(&self.ticket.index);
                machine.settle(self.ticket.index, outcome, weight);
            },
        );
    }
}
