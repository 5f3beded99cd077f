//! A job on loan.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::JobId;
use super::ledger::Ticket;
use super::state::{Shared, State};
use crate::error::{Result, refuse};
use crate::scheduling::LeaseId;

/// One attempt at a job. It counts toward its executor's load until it ends, and fails if it is
/// dropped unfinished.
#[must_use = "a lease that is dropped unfinished fails its job"]
pub struct Lease {
    shared: Arc<Shared>,
    id: LeaseId,
    ticket: Ticket,
    ended: AtomicBool,
}

impl Lease {
    pub(super) fn new(shared: Arc<Shared>, id: LeaseId, ticket: Ticket) -> Self {
        Self {
            shared,
            id,
            ticket,
            ended: AtomicBool::new(false),
        }
    }

    /// The job.
    pub fn job_id(&self) -> JobId {
        self.ticket.id
    }

    /// Which attempt this is, from 1.
    pub fn attempt(&self) -> u32 {
        self.ticket.failures.saturating_add(1)
    }

    /// Whether `complete` or `fail` has been called. A crash ends a lease without either.
    pub fn is_reported(&self) -> bool {
        self.ended.load(Relaxed)
    }

    /// Reports the job done. Fails with `StaleLease` if the lease has already ended.
    pub fn complete(&self) -> Result<()> {
        self.end(true)
    }

    /// Reports a failure: the job returns, or goes to the dead jobs if this was its last attempt.
    /// Fails with `StaleLease` if the lease has already ended.
    pub fn fail(&self) -> Result<()> {
        self.end(false)
    }

    fn end(&self, succeeded: bool) -> Result<()> {
        self.ended.store(true, Relaxed);
        self.shared.lock_and_change(
            |State {
                 scheduler, ledger, ..
             },
             now| {
                let was_live = if succeeded {
                    let job = scheduler.complete(self.id, now);
                    job.map(|job| ledger.complete(job.payload)).is_some()
                } else {
                    scheduler.fail(self.id, now, |job| ledger.fail(job))
                };
                if was_live {
                    return Ok(());
                }
                refuse!(
                    StaleLease,
                    "attempt {} at job {} has already ended, by a report or with its executor's \
                 crash: discard its result",
                    self.attempt(),
                    self.job_id()
                )
            },
        )
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_reported() {
            // Nobody is left to tell that it was stale, or that the dispatcher is closed.
            let _ = self.fail();
        }
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease")
            .field("job_id", &self.job_id())
            .field("attempt", &self.attempt())
            .finish()
    }
}
