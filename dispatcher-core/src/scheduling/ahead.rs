//! For a driver that tracks running jobs itself, and sends the front of the backlog ahead.

use super::member::Seat;
use super::promises::Terms;
use super::queue::Job;
use super::scheduler::Scheduler;
use super::time::Time;

impl<J, E> Scheduler<J, E> {
    /// Takes an executor's next job, which counts toward its load until [`Self::release`].
    #[inline(always)]
    pub fn take_pending(&mut self, seat: Seat, now: Time) -> Option<Job<J>> {
        self.members[seat.index()].queue.pop(now)
    }

    /// Frees the room of a job from [`Self::take_pending`], and fills it.
    #[inline(always)]
    pub fn release(&mut self, seat: Seat, now: Time) {
        self.unbind(seat);
        self.place_backlog(now);
    }

    /// Notes that a job starts `now`.
    #[inline(always)]
    pub fn count_start(&mut self, terms: Terms, now: Time) {
        if terms.deadline < now {
            self.count_late(terms.priority);
        }
    }

    /// Whether the backlog's jobs would leave in the same order at any time.
    pub fn is_backlog_order_fixed(&self) -> bool {
        self.backlog.is_order_fixed()
    }

    /// Takes the backlog's next job, for no executor in particular.
    pub fn take_from_backlog(&mut self, now: Time) -> Option<Job<J>> {
        self.backlog.pop(now)
    }
}
