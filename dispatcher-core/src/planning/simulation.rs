//! Will this pool keep these promises, and how many executors would?

use std::collections::BTreeMap;

use super::engine;
use super::setup::{Executors, Setup, Waits};
use super::workload::{Timeline, Workload};
use crate::error::{Result, refuse};
use crate::scheduling::Priority;

/// How many jobs start between two calls of `keep_going`.
const JOBS_PER_POLL: u64 = 1 << 18;

/// What became of a workload. The columns are in the order of its rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Simulation {
    /// When each job started.
    pub start: Vec<f64>,
    /// How long each job waited.
    pub wait: Vec<f64>,
    /// The index of the executor that ran each job.
    pub executor: Vec<u32>,
    /// Each job's class.
    pub priority: Vec<Priority>,
    /// How many jobs of each class started after their deadline, zeros too.
    pub late: BTreeMap<Priority, u64>,
    /// The share of the executors' time spent on jobs, from the first arrival to the last finish.
    pub utilisation: f64,
}

impl Simulation {
    /// The waits of each class that has jobs.
    pub fn waits_by_class(&self) -> BTreeMap<Priority, Vec<f64>> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (&class, &wait) in self.priority.iter().zip(&self.wait) {
            classes.entry(class).or_default().push(wait);
        }
        classes
    }

    /// The `percent`th percentile of the waits of one class, or of all jobs; NaN if there are none.
    pub fn wait_percentile(&self, percent: f64, class: Option<Priority>) -> Result<f64> {
        if let Some(class) = class
            && !self.late.contains_key(&class)
        {
            return refuse!(
                InvalidArgument,
                "this simulation has no priority {class}: the keys of `late` are its classes"
            );
        }
        let jobs = self.priority.iter().zip(&self.wait);
        let picked = jobs.filter(|&(&priority, _)| class.is_none_or(|class| class == priority));
        let mut waits: Vec<_> = picked.map(|(_, &wait)| wait).collect();
        Self::percentile(&mut waits, percent)
    }

    /// A percentile of `waits`, interpolated between the two nearest. It reorders them.
    pub fn percentile(waits: &mut [f64], percent: f64) -> Result<f64> {
        if !(0.0..=100.0).contains(&percent) {
            return refuse!(
                InvalidArgument,
                "a percentile must be from 0 to 100, not {percent}"
            );
        }
        if waits.is_empty() {
            return Ok(f64::NAN);
        }
        let rank = (waits.len() - 1) as f64 * (percent / 100.0);
        let (_, &mut below, rest) = waits.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
        Ok(below + (above - below) * rank.fract())
    }
}

/// Runs a workload in virtual time. A job takes `duration / speed`, and all of an instant's
/// arrivals and finishes are in before anything starts at it.
pub fn simulate(workload: Workload<'_>, setup: &Setup<'_>) -> Result<Simulation> {
    Ok(simulate_while(workload, setup, || true)?.expect("nothing stops it"))
}

/// As [`simulate`], but it calls `keep_going` now and then, and returns `None` when that says no.
pub fn simulate_while(
    workload: Workload<'_>,
    setup: &Setup<'_>,
    keep_going: impl FnMut() -> bool,
) -> Result<Option<Simulation>> {
    let sizings = setup.sizings(workload.arrive.len())?;
    let timeline = Timeline::new(workload, &setup.promises()?)?;
    let (mut start, mut executor) = (vec![0.0; timeline.len()], vec![0; timeline.len()]);
    let mut late = vec![0; timeline.classes.len()];
    let first_arrival = timeline.arrive.first().copied().unwrap_or_default();
    let (mut busy, mut end, mut overflow) = (0.0, first_arrival, None);
    let mut poll = now_and_then(keep_going);
    let ended = engine::run(&timeline, &sizings, setup.policy, |run| {
        (start[run.job], executor[run.job]) = (run.start, run.executor);
        late[timeline.class[run.job] as usize] += u64::from(timeline.deadline(run.job) < run.start);
        (busy, end) = (
            busy + (run.finish - run.start),
            if run.finish > end { run.finish } else { end },
        );
        if end - first_arrival == f64::INFINITY {
            overflow = Some(run.job);
            return false;
        }
        poll()
    })?;
    if let Some(job) = overflow {
        return refuse!(
            InvalidArgument,
            "row {}: the job would end past the largest time: use a larger unit",
            timeline.row(job)
        );
    }
    Ok(ended.map(|()| {
        let start = timeline.by_row(start);
        let waits = start.iter().zip(workload.arrive);
        let priorities = timeline.classes.iter().map(|class| class.0);
        let default = || vec![timeline.classes[late.len() - 1].0; start.len()];
        let offered = (end - first_arrival) * setup.executors.count() as f64;
        Simulation {
            wait: waits.map(|(start, arrive)| start - arrive).collect(),
            executor: timeline.by_row(executor),
            priority: workload.priority.map_or_else(default, <[_]>::to_vec),
            late: priorities.zip(late).collect(),
            utilisation: if busy > 0.0 {
                (busy / offered).min(1.0)
            } else {
                0.0
            },
            start,
        }
    }))
}

/// A count of executors with which no job is late, while some job is with one fewer; at least 1.
/// They are of speed 1, and work as [`Setup::new`] has it.
pub fn executors_needed(workload: Workload<'_>, max_wait: &Waits) -> Result<usize> {
    Ok(executors_needed_while(workload, max_wait, || true)?.expect("nothing stops it"))
}

/// As [`executors_needed`], but it calls `keep_going` now and then, and returns `None` when that
/// says no.
pub fn executors_needed_while(
    workload: Workload<'_>,
    max_wait: &Waits,
    keep_going: impl FnMut() -> bool,
) -> Result<Option<usize>> {
    let setup = |count| Setup {
        max_wait: Some(max_wait),
        ..Setup::new(Executors::Count(count))
    };
    let timeline = Timeline::new(workload, &setup(1).promises()?)?;
    let mut poll = now_and_then(keep_going);
    // Doubles until a count is enough, as one executor for each job is, and then halves the gap.
    let (mut too_few, mut enough) = (0_usize, None);
    while enough != Some(too_few + 1) {
        let count = enough.map_or((2 * too_few).max(1), |enough| too_few.midpoint(enough));
        let setup = setup(count);
        let mut is_late = false;
        let sizings = setup.sizings(timeline.len())?;
        let ended = engine::run(&timeline, &sizings, setup.policy, |run| {
            is_late = timeline.deadline(run.job) < run.start;
            !is_late && poll()
        })?;
        match ended {
            Some(()) => enough = Some(count),
            None if is_late => too_few = count,
            None => return Ok(None),
        }
    }
    Ok(enough)
}

fn now_and_then(mut keep_going: impl FnMut() -> bool) -> impl FnMut() -> bool {
    let mut calls = 0_u64;
    move || {
        calls += 1;
        !calls.is_multiple_of(JOBS_PER_POLL) || keep_going()
    }
}
