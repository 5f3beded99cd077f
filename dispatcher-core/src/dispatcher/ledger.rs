//! What becomes of each job, wherever it waits: the counts, the dead jobs and the journal's records.

use super::JobId;
use crate::journal::{Recorder, Restored, Slot, Stage};
use crate::scheduling::{Job, Terms};

/// A dispatcher's job, as its queues store it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ticket {
    pub id: JobId,
    pub failures: u32,
    /// Its record, if there is a journal.
    slot: Slot,
}

const _: () = assert!(size_of::<Ticket>() == 16);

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
    pub recorder: Option<Box<Recorder>>,
}

impl Ledger {
    #[inline(always)]
    pub fn accept(&mut self, id: JobId, terms: Terms) -> Job<Ticket> {
        self.accepted += 1;
        let slot = self.recorder.as_mut().map_or(0, |r| r.accept(id, terms));
        Job {
            payload: Ticket {
                id,
                failures: 0,
                slot,
            },
            terms,
        }
    }

    /// Takes in a journal's jobs, and returns the unfinished ones. Those that were running are
    /// charged a failure.
    pub fn restore(&mut self, restored: Restored) -> Vec<Job<Ticket>> {
        self.accepted += restored.len() as u64;
        let jobs = restored.iter().map(|&(slot, record)| {
            let (id, failures, terms) = (record.id, record.failures, record.terms);
            let payload = Ticket { id, failures, slot };
            (Job { payload, terms }, record.stage)
        });
        let dead = jobs.clone().filter(|&(_, stage)| stage == Stage::Dead);
        self.dead = dead.map(|(job, _)| job.payload).collect();
        self.dismissed += self.dead.len() as u64;
        jobs.filter_map(|(job, stage)| match stage {
            Stage::Waiting => Some(job),
            Stage::Running => self.fail(job),
            Stage::Dead => None,
        })
        .collect()
    }

    #[inline(always)]
    pub fn start(&mut self, ticket: Ticket) {
        self.record(ticket, Stage::Running);
    }

    #[inline(always)]
    pub fn complete(&mut self, ticket: Ticket) {
        self.completed += 1;
        self.erase(ticket);
    }

    pub fn cancel(&mut self, ticket: Ticket) {
        self.cancelled += 1;
        self.erase(ticket);
    }

    /// Charges a job one failure, and gives it back unless that was its last attempt.
    pub fn fail(&mut self, mut job: Job<Ticket>) -> Option<Job<Ticket>> {
        self.failures += 1;
        job.payload.failures += 1;
        if job.payload.failures < self.max_attempts {
            self.record(job.payload, Stage::Waiting);
            return Some(job);
        }
        self.record(job.payload, Stage::Dead);
        self.dismissed += 1;
        self.dead.push(job.payload);
        None
    }

    pub fn clear_dead(&mut self) {
        for ticket in std::mem::take(&mut self.dead) {
            self.erase(ticket);
        }
    }

    #[inline(always)]
    fn record(&mut self, ticket: Ticket, stage: Stage) {
        if let Some(recorder) = &mut self.recorder {
            recorder.update(ticket.slot, stage, ticket.failures);
        }
    }

    #[inline(always)]
    fn erase(&mut self, ticket: Ticket) {
        if let Some(recorder) = &mut self.recorder {
            recorder.remove(ticket.slot);
        }
    }

    /// Jobs that wait or run.
    pub fn unfinished(&self) -> usize {
        (self.accepted - self.completed - self.cancelled - self.dismissed) as usize
    }
}
