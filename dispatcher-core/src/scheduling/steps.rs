//! Placement taken apart, for a driver that lets everything at one instant happen before any job
//! is bound. It ends each instant by calling `bind_next` until that returns `None`.

use super::member::Seat;
use super::queue::Job;
use super::scheduler::Scheduler;
use super::time::Time;

impl<J, E> Scheduler<J, E> {
    /// Accepts a job into the backlog, even if an executor has room.
    #[inline(always)]
    pub fn hold(&mut self, job: Job<J>) {
        self.backlog.push(job);
    }

    /// Takes the backlog's next job if an executor has room, and counts it toward that one's load.
    #[inline(always)]
    pub fn bind_next(&mut self, now: Time) -> Option<(Seat, Job<J>)> {
        if self.room == 0 {
            return None;
        }
        let job = self.backlog.pop(now)?;
        Some((self.bind().expect("an executor has room"), job))
    }

    /// Ends a job that was bound to `seat`, and leaves its room free.
    #[inline(always)]
    pub fn unbind(&mut self, seat: Seat) {
        self.free_room(seat, 1);
    }
}
