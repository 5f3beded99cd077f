//! What becomes of each job, wherever it waits: the counts and the dead jobs.

use super::JobId;
use crate::scheduling::{Job, Terms};

/// A dispatcher's job, as its queues store it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ticket {
    pub id: JobId,
    pub failures: u32,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    pub max_attempts: u32,
    pub dead: Vec<Ticket>,
    pub accepted: u64,
    pub completed: u64,
    pub cancelled: u64,
    pub failures: u64,
    /// Jobs that died, or left with their executor.
    pub dismissed: u64,
}

impl Ledger {
    #[inline(always)]
    pub fn accept(&mut self, id: JobId, terms: Terms) -> Job<Ticket> {
        self.accepted += 1;
        Job {
            payload: Ticket { id, failures: 0 },
            terms,
        }
    }

    #[inline(always)]
    pub fn complete(&mut self, _ticket: Ticket) {
        self.completed += 1;
    }

    pub fn cancel(&mut self, _ticket: Ticket) {
        self.cancelled += 1;
    }

    /// Charges a job one failure, and gives it back unless that was its last attempt.
    pub fn fail(&mut self, mut job: Job<Ticket>) -> Option<Job<Ticket>> {
        self.failures += 1;
        job.payload.failures += 1;
        if job.payload.failures < self.max_attempts {
            return Some(job);
        }
        self.dismissed += 1;
        self.dead.push(job.payload);
        None
    }

    pub fn clear_dead(&mut self) {
        self.dead = Vec::new();
    }

    /// Jobs that wait or run.
    pub fn unfinished(&self) -> usize {
        (self.accepted - self.completed - self.cancelled - self.dismissed) as usize
    }
}
