//! A cross-check of everything that the scheduler stores twice.

use super::scheduler::Scheduler;

impl<J, E> Scheduler<J, E> {
    /// Panics if any count or index disagrees with the jobs held. Returns the pending jobs' count.
    pub fn check_invariants(&self) -> usize {
        let (mut room, mut draining, mut running, mut pending) = (0, 0, 0, 0);
        for (seat, member) in self.members() {
            assert_eq!(self.seats[&member.id], seat);
            assert_eq!(member.queue.len(), member.queue.list(0, |_| ()).len());
            assert_eq!(member.load, member.queue.len() + member.running.len());
            for (position, &key) in member.running.iter().enumerate() {
                let loan = &self.loans[key];
                assert_eq!((loan.seat, loan.position), (seat, position));
            }
            running += member.running.len();
            pending += member.queue.len();
            if member.draining {
                assert!(member.queue.is_empty() && !member.running.is_empty());
                draining += 1;
            } else {
                assert_eq!(member.cost, member.sizing.cost(member.load));
                assert_eq!(member.cost, self.ranking.cost(seat));
                room += member.sizing.room(member.load) as u128;
            }
        }
        assert_eq!(self.seats.len(), self.members.len());
        assert_eq!(
            (self.room, self.draining, self.loans.len()),
            (room, draining, running)
        );
        assert_eq!(self.backlog.len(), self.backlog.list(0, |_| ()).len());
        assert!(
            self.backlog.is_empty() || room == 0,
            "a job waits while there is room"
        );
        pending
    }
}
