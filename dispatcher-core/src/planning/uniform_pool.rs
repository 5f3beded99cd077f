//! The usual pool, run one start at a time: executors of one speed that hold one job each.
//!
//! The answers are those of `any_pool`, by the same choice of lane. But here all idle executors
//! tie, and no job ever returns, so neither arrivals nor finishes need to be visited: a lane is a
//! cursor over its class's jobs, and a placement is the next idle executor in turn.

use std::hint::select_unpredictable;

use super::engine::Run;
use super::free_times::FreeTimes;
use super::setup::Policy;
use super::workload::{Timeline, instant};
use crate::scheduling::{EMPTY, NEVER, Sizing, Time, next_lane};

/// Every start looks at every class, even those with no job waiting.
const MOST_CLASSES: usize = 64;
const NO_JOB: u32 = u32::MAX;

pub(super) fn suits(timeline: &Timeline<'_>, sizings: &[Sizing]) -> bool {
    matches!(sizings, [first, rest @ ..]
        if first.capacity() == Some(1) && rest.iter().all(|other| other == first))
        && timeline.classes.len() <= MOST_CLASSES
        && timeline.len() < NO_JOB as usize
}

/// A class's first job that has not started. It may not have arrived either.
#[derive(Clone, Copy)]
struct Front {
    arrive: Time,
    deadline: Time,
    job: u32,
}

pub(super) fn run(
    timeline: &Timeline<'_>,
    sizings: &[Sizing],
    policy: Policy,
    mut report: impl FnMut(Run) -> bool,
) -> Option<()> {
    let (arrive, duration) = (&timeline.arrive[..], &timeline.duration[..]);
    let front = |job: u32, lane: usize| {
        let time = arrive.get(job as usize).copied().unwrap_or(f64::INFINITY);
        let deadline = match policy {
            Policy::Deadline => instant(time + timeline.classes[lane].1),
            _ => NEVER,
        };
        Front {
            arrive: instant(time),
            deadline,
            job,
        }
    };
    let (firsts, successors) = link_classes(timeline);
    let mut fronts: Vec<_> = (firsts.into_iter().zip(0..))
        .map(|(job, lane)| front(job, lane))
        .collect();

    let (mut free_times, speed) = (FreeTimes::new(sizings.len()), sizings[0].speed());
    let (mut start, mut turn) = (f64::MIN, 0);
    let later = |a: f64, b: f64| if a > b { a } else { b };
    for (started, &next_arrival) in arrive.iter().enumerate() {
        // No job waits until one more has arrived than has started.
        start = later(later(start, next_arrival), free_times.earliest());
        let job = if policy == Policy::Fifo {
            started
        } else {
            let now = instant(start);
            let deadline = |f: &Front| select_unpredictable(f.arrive <= now, f.deadline, EMPTY);
            let lane = next_lane(fronts.iter().map(deadline), now);
            let job = fronts[lane].job as usize;
            fronts[lane] = front(successors[job], lane);
            job
        };
        let executor = free_times.next_free(turn, start);
        turn = select_unpredictable(executor + 1 < sizings.len(), executor + 1, 0);
        let finish = start + duration[job] / speed;
        free_times.set(executor, finish);
        let run = Run {
            job,
            executor: executor as u32,
            start,
            finish,
        };
        report(run).then_some(())?;
    }
    Some(())
}

/// Each class's first job, and for each job the next one of its class.
fn link_classes(timeline: &Timeline<'_>) -> (Vec<u32>, Vec<u32>) {
    let mut firsts = vec![NO_JOB; timeline.classes.len()];
    let mut successors = vec![0; timeline.len()];
    for (job, &class) in timeline.class.iter().enumerate().rev() {
        successors[job] = std::mem::replace(&mut firsts[class as usize], job as u32);
    }
    (firsts, successors)
}
