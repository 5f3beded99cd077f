//! How executors leave: by removal, or by a crash.

use super::member::Seat;
use super::queue::Job;
use super::scheduler::Scheduler;
use super::time::Time;
use crate::error::Result;

impl<J, E> Scheduler<J, E> {
    /// Reassigns an executor's pending jobs, unless they would not fit. It then drains until its
    /// last lease ends.
    pub fn remove(&mut self, seat: Seat, now: Time) -> Result<()> {
        let member = self.member(self.check_active(seat)?);
        let count = member.queue.len();
        self.check_fit(count, Some(seat), || {
            format!("the {count} pending job(s) of executor {:?}", member.id)
        })?;
        let pending = self.withdraw(seat, now);
        self.give_back(pending.into_iter(), now);
        Ok(())
    }

    /// As `remove`, but the pending jobs go to the caller.
    pub fn withdraw(&mut self, seat: Seat, now: Time) -> Vec<Job<J>> {
        let member = &mut self.members[seat.index()];
        if !member.draining {
            member.draining = true;
            self.draining += 1;
            self.room -= member.sizing.room(member.load) as u128;
            self.ranking.remove(seat);
        }
        let pending = member.queue.drain(now).collect();
        member.load = member.running.len();
        if member.running.is_empty() {
            self.forget(seat);
        }
        pending
    }

    /// Frees the seat and the ID of a draining executor that holds nothing.
    pub(super) fn forget(&mut self, seat: Seat) {
        let member = self.members.remove(seat.index());
        self.seats.remove(&member.id);
        self.draining -= 1;
    }

    /// Takes out all of `seats`, then returns their jobs together, executor by executor: the
    /// running ones that `retry` gives back, then the pending ones.
    pub fn crash(
        &mut self,
        seats: &[Seat],
        now: Time,
        mut retry: impl FnMut(Job<J>) -> Option<Job<J>>,
    ) {
        let mut returning = Vec::new();
        for &seat in seats {
            returning.extend(self.recall(seat).filter_map(&mut retry));
            returning.append(&mut self.withdraw(seat, now));
        }
        self.give_back(returning.into_iter(), now);
    }

    /// The executors whose last sign of life was more than `timeout` ago, in the order added.
    pub fn silent(&self, timeout: Time, now: Time) -> Vec<Seat> {
        self.in_order(|member| {
            // The waiters of a draining executor have been told to leave.
            let waiting = member.waiters > 0 && !member.draining;
            !waiting && now - member.last_seen > timeout
        })
    }
}
