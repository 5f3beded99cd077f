//! Moving pending jobs from the fullest queues to where they would finish sooner.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::scheduler::Scheduler;
use super::time::Time;

impl<J, E> Scheduler<J, E> {
    /// Returns how many jobs moved.
    ///
    /// Loads move first and jobs after them, so that the jobs keep their order. No executor both
    /// gives and takes: the givers' levels only fall, and the takers' costs only rise to meet them.
    pub fn rebalance(&mut self, now: Time) -> usize {
        // Positive floats sort as their bits do.
        let mut givers: BinaryHeap<_> = (self.members())
            .filter(|(_, member)| !member.queue.is_empty())
            .map(|(seat, m)| (m.sizing.time_for(m.load).to_bits(), Reverse(m.serial), seat))
            .collect();
        let (mut given, mut takers) = (BTreeMap::new(), Vec::new());
        while let Some((level, serial, giver)) = givers.pop()
            && let Some(taker) = self.ranking.best()
        {
            if self.member(taker).cost >= f64::from_bits(level) {
                break;
            }
            let change = self.take_room(taker);
            self.ranking.placed(change);
            takers.push(taker);

            self.free_room(giver, 1);
            *given.entry((serial.0, giver)).or_insert(0) += 1;
            let member = self.member(giver);
            if member.load > member.running.len() {
                givers.push((member.sizing.time_for(member.load).to_bits(), serial, giver));
            }
        }

        let moved = takers.len();
        let mut takers = takers.into_iter();
        for ((_, giver), count) in given {
            let jobs = self.members[giver.index()].queue.take_last(count, now);
            for (job, taker) in jobs.into_iter().zip(&mut takers) {
                self.enqueue(taker, job);
            }
        }
        moved
    }
}
