//! Drives a scheduler through virtual time, from one arrival or finish to the next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::engine::Run;
use super::setup::Policy;
use super::workload::{Timeline, instant, time_of};
use crate::error::Result;
use crate::scheduling::{ExecutorId, Job, Scheduler, Seat, Sizing, Terms, TieBreak, Time};

/// Later than every instant, infinity included.
const NO_EVENT: Time = Time::MAX;

pub(super) struct AnyPool<'a> {
    timeline: &'a Timeline<'a>,
    policy: Policy,
    /// Its jobs are indexes into the timeline, and its data says whether an executor is busy.
    scheduler: Scheduler<usize, bool>,
    /// Executors hold only the job that they run, so their own queues can be skipped.
    one_line: bool,
    finishes: BinaryHeap<Reverse<(Time, Seat)>>,
    /// The executors that may be idle with a job pending.
    stirred: Vec<Seat>,
}

impl<'a> AnyPool<'a> {
    pub fn new(timeline: &'a Timeline<'a>, sizings: &[Sizing], policy: Policy) -> Result<Self> {
        let promised = timeline.classes.iter().any(|class| class.1.is_finite());
        let with_deadlines = promised && policy == Policy::Deadline;
        let mut scheduler = Scheduler::new(TieBreak::Rotation, None, with_deadlines);
        for (index, &sizing) in sizings.iter().enumerate() {
            scheduler.add(ExecutorId::new(&index.to_string())?, sizing, false, [], 0);
        }
        Ok(Self {
            timeline,
            policy,
            scheduler,
            one_line: sizings.iter().all(|sizing| sizing.capacity() == Some(1)),
            finishes: BinaryHeap::new(),
            stirred: Vec::new(),
        })
    }

    /// Reports every start in order of time, until `report` says no, which gives `None`.
    pub fn run(mut self, mut report: impl FnMut(Run) -> bool) -> Option<()> {
        let arrive = &self.timeline.arrive[..];
        let arrival = |job: usize| arrive.get(job).map_or(NO_EVENT, |&time| instant(time));
        let (mut job, mut next_arrival) = (0, arrival(0));
        loop {
            let now = next_arrival.min(self.next_finish());
            if now == NO_EVENT {
                return Some(());
            }
            self.finish_until(now);
            while next_arrival == now {
                self.scheduler.hold(self.accept(job));
                job += 1;
                next_arrival = arrival(job);
            }
            while let Some((seat, bound)) = self.scheduler.bind_next(now) {
                if self.one_line {
                    report(self.start(bound.payload, seat, now)).then_some(())?;
                } else {
                    self.scheduler.enqueue(seat, bound);
                    self.stirred.push(seat);
                }
            }
            while let Some(seat) = self.stirred.pop() {
                if !self.scheduler.member(seat).data
                    && let Some(next) = self.scheduler.next_job(seat, now)
                {
                    *self.scheduler.data_mut(seat) = true;
                    report(self.start(next.payload, seat, now)).then_some(())?;
                }
            }
        }
    }

    #[inline(always)]
    fn next_finish(&self) -> Time {
        self.finishes.peek().map_or(NO_EVENT, |first| first.0.0)
    }

    #[inline(always)]
    fn finish_until(&mut self, now: Time) {
        while self.next_finish() <= now
            && let Some(Reverse((_, seat))) = self.finishes.pop()
        {
            self.scheduler.unbind(seat);
            if !self.one_line {
                *self.scheduler.data_mut(seat) = false;
                self.stirred.push(seat);
            }
        }
    }

    #[inline(always)]
    fn accept(&self, job: usize) -> Job<usize> {
        let priority = match self.policy {
            Policy::Fifo => 0,
            _ => self.timeline.classes[self.timeline.class[job] as usize].0,
        };
        let deadline = instant(self.timeline.deadline(job));
        Job {
            payload: job,
            terms: Terms { priority, deadline },
        }
    }

    #[inline(always)]
    fn start(&mut self, job: usize, seat: Seat, now: Time) -> Run {
        let (start, speed) = (time_of(now), self.scheduler.member(seat).sizing().speed());
        let finish = start + self.timeline.duration[job] / speed;
        self.finishes.push(Reverse((instant(finish), seat)));
        Run {
            job,
            executor: seat.0,
            start,
            finish,
        }
    }
}
