//! Jobs that are lent to an executor, and count toward its load until they end.

use super::member::Seat;
use super::queue::Job;
use super::scheduler::Scheduler;
use super::time::Time;

/// Names one attempt at a job. It is never reused, so a late report is easy to refuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LeaseId {
    key: usize,
    serial: u64,
}

#[derive(Debug)]
pub(super) struct Loan<J> {
    pub job: Job<J>,
    pub seat: Seat,
    /// Also the order in which loans started.
    pub serial: u64,
    /// Where it stands in its executor's `running`.
    pub position: usize,
}

impl<J, E> Scheduler<J, E> {
    /// Lends an executor its next job.
    #[inline]
    pub fn start(&mut self, seat: Seat, now: Time) -> Option<(LeaseId, &J)> {
        let job = self.next_job(seat, now)?;
        let serial = self.serial();
        let running = &mut self.members[seat.index()].running;
        let position = running.len();
        let key = self.loans.insert(Loan {
            job,
            seat,
            serial,
            position,
        });
        running.push(key);
        Some((LeaseId { key, serial }, &self.loans[key].job.payload))
    }

    /// Ends a lease, and returns its job; `None` if it had already ended.
    #[inline]
    pub fn complete(&mut self, lease: LeaseId, now: Time) -> Option<Job<J>> {
        let job = self.end(lease, now)?;
        self.place_backlog(now);
        Some(job)
    }

    /// Ends a lease as a failure; `false` if it had already ended. If `retry` gives the job back,
    /// it returns before the room that it leaves is filled.
    pub fn fail(
        &mut self,
        lease: LeaseId,
        now: Time,
        retry: impl FnOnce(Job<J>) -> Option<Job<J>>,
    ) -> bool {
        let Some(job) = self.end(lease, now) else {
            return false;
        };
        self.give_back(retry(job).into_iter(), now);
        true
    }

    #[inline]
    fn end(&mut self, lease: LeaseId, now: Time) -> Option<Job<J>> {
        self.loans
            .get(lease.key)
            .filter(|loan| loan.serial == lease.serial)?;
        let Loan {
            job,
            seat,
            position,
            ..
        } = self.loans.remove(lease.key);
        let member = &mut self.members[seat.index()];
        member.last_seen = now;
        member.running.swap_remove(position);
        if let Some(&moved) = member.running.get(position) {
            self.loans[moved].position = position;
        }
        let drained = member.draining && member.running.is_empty();
        self.free_room(seat, 1);
        if drained {
            self.forget(seat);
        }
        Some(job)
    }

    /// Ends all of an executor's leases, and returns their jobs in the order they started.
    pub(super) fn recall(&mut self, seat: Seat) -> impl Iterator<Item = Job<J>> + use<J, E> {
        let running = std::mem::take(&mut self.members[seat.index()].running);
        let mut loans: Vec<_> = running
            .into_iter()
            .map(|key| self.loans.remove(key))
            .collect();
        loans.sort_unstable_by_key(|loan| loan.serial);
        loans.into_iter().map(|loan| loan.job)
    }

    pub fn running_count(&self) -> usize {
        self.loans.len()
    }
}
