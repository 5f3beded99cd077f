//! `order`, `simulate` and `executors_needed`, against known answers and slow, plain versions.

use std::collections::BTreeMap;

use dispatcher_core::planning::{
    Arrival, Executors, Policy, Setup, Waits, Workload, executors_needed, executors_needed_while,
    order, simulate, simulate_while,
};
use fastrand::Rng;
use serde_json::{Value, from_value};

fn arrivals(jobs: impl IntoIterator<Item = (usize, i64, i32)>) -> Vec<Arrival<usize>> {
    let job = |(id, arrive, priority)| Arrival {
        id,
        arrive,
        priority: Some(priority),
    };
    jobs.into_iter().map(job).collect()
}

fn ordered(jobs: &[Arrival<usize>], max_wait: &BTreeMap<i32, u64>) -> Vec<usize> {
    let ids = order(jobs, Some(max_wait)).unwrap();
    ids.into_iter().copied().collect()
}

#[test]
fn order_matches_the_recorded_days() {
    let text = std::fs::read_to_string("../python-tests/conformance/days.json").unwrap();
    let days: Vec<Value> = serde_json::from_str(&text).unwrap();
    assert!(!days.is_empty());
    for mut day in days {
        let jobs = arrivals(from_value::<Vec<_>>(day["jobs"].take()).unwrap());
        let max_wait = from_value(day["max_wait"].take()).unwrap();
        let expected: Vec<usize> = from_value(day["order"].take()).unwrap();
        assert_eq!(ordered(&jobs, &max_wait), expected, "{}", day["name"]);
    }
}

/// Tries every order of `jobs`, each an arrival and a deadline, even those that idle.
fn some_order_is_on_time(jobs: &[(i64, i64)], now: i64) -> bool {
    jobs.is_empty()
        || (0..jobs.len()).any(|first| {
            let mut rest = jobs.to_vec();
            let (arrive, deadline) = rest.remove(first);
            now <= deadline && some_order_is_on_time(&rest, now.max(arrive) + 1)
        })
}

#[test]
fn order_is_on_time_whenever_any_order_is() {
    let mut feasible = 0;
    for seed in 0..1_000 {
        let mut rng = Rng::with_seed(seed);
        let max_wait: BTreeMap<_, _> = (1..4).map(|class| (class, rng.u64(..5))).collect();
        let jobs = arrivals((0..7).map(|id| (id, rng.i64(-2..4), rng.i32(1..4))));
        let deadline = |job: &Arrival<_>| job.arrive + max_wait[&job.priority.unwrap()] as i64;
        let mut ids = ordered(&jobs, &max_wait);
        let mut now = i64::MIN;
        let on_time = ids.iter().all(|&id| {
            now = jobs[id].arrive.max(now + 1);
            now <= deadline(&jobs[id])
        });
        let windows: Vec<_> = jobs.iter().map(|job| (job.arrive, deadline(job))).collect();
        assert_eq!(on_time, some_order_is_on_time(&windows, -2), "seed {seed}");
        ids.sort_unstable();
        assert!(ids.into_iter().eq(0..7), "seed {seed}");
        feasible += u32::from(on_time);
    }
    assert!((100..900).contains(&feasible), "{feasible} feasible days");
}

struct Day {
    arrive: Vec<f64>,
    duration: Vec<f64>,
    priority: Vec<i32>,
    max_wait: Waits,
}

impl Day {
    /// Unsorted, and in whole ticks, so that many things happen at the same instant.
    fn random(rng: &mut Rng, jobs: usize) -> Self {
        Self {
            arrive: (0..jobs).map(|_| rng.i32(-10..30).into()).collect(),
            duration: (0..jobs).map(|_| rng.i32(1..7).into()).collect(),
            priority: (0..jobs).map(|_| rng.i32(1..4)).collect(),
            max_wait: (1..4).map(|class| (class, rng.i32(0..15).into())).collect(),
        }
    }

    fn workload(&self) -> Workload<'_> {
        Workload {
            arrive: &self.arrive,
            duration: &self.duration,
            priority: Some(&self.priority),
        }
    }

    fn deadline(&self, job: usize) -> f64 {
        self.arrive[job] + self.max_wait[&self.priority[job]]
    }

    fn take_next(&self, queue: &mut Vec<usize>, policy: Policy, now: f64) -> Option<usize> {
        let overdue = queue.iter().filter(|&&job| self.deadline(job) < now);
        let overdue = overdue.map(|&job| self.priority[job]).min().unwrap_or(9);
        let next = (0..queue.len()).min_by_key(|&place| {
            let (class, deadline) = (self.priority[queue[place]], self.deadline(queue[place]));
            match policy {
                Policy::Fifo => (0, 0, 0),
                Policy::Priority => (class, 0, 0),
                Policy::Deadline => (class.max(overdue - 1), deadline as i64, class),
            }
        });
        Some(queue.remove(next?))
    }

    /// Each job's start and executor, found by looking at every half tick.
    fn replay(&self, speeds: &[f64], policy: Policy, capacity: usize) -> Vec<(f64, u32)> {
        let count = speeds.len();
        let (mut queues, mut free_at) = (vec![Vec::new(); count], vec![f64::MIN; count]);
        let (mut backlog, mut turn, mut runs) = (Vec::new(), 0, BTreeMap::new());
        let mut now = -10.0;
        while runs.len() < self.arrive.len() {
            backlog.extend((0..self.arrive.len()).filter(|&job| self.arrive[job] == now));
            loop {
                let load = |e: usize| queues[e].len() + usize::from(free_at[e] > now);
                let in_turn = (turn..turn + count).map(|e| e % count);
                let best = (in_turn.filter(|&e| load(e) < capacity))
                    .min_by_key(|&e| ((load(e) + 1) as f64 / speeds[e]).to_bits());
                let Some(best) = best.filter(|_| !backlog.is_empty()) else {
                    break;
                };
                queues[best].extend(self.take_next(&mut backlog, policy, now));
                turn = best + 1;
            }
            for e in 0..count {
                if free_at[e] <= now
                    && let Some(job) = self.take_next(&mut queues[e], policy, now)
                {
                    runs.insert(job, (now, e as u32));
                    free_at[e] = now + self.duration[job] / speeds[e];
                }
            }
            now += 0.5;
        }
        runs.into_values().collect()
    }
}

#[test]
fn simulate_agrees_with_a_tick_by_tick_replay() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let jobs = rng.usize(..100);
        let day = Day::random(&mut rng, jobs);
        // Pools of one speed have a loop of their own.
        let choices = [&[1.0][..], &[2.0], &[0.5, 1.0, 1.0, 2.0]][rng.usize(..3)];
        let most = [4, 7, 20, 80][rng.usize(..4)];
        let speeds = (0..rng.usize(1..most)).map(|_| choices[rng.usize(..choices.len())]);
        let speeds: Vec<_> = speeds.collect();
        let setup = Setup {
            executors: Executors::Speeds(&speeds),
            max_wait: Some(&day.max_wait),
            policy: [Policy::Deadline, Policy::Priority, Policy::Fifo][rng.usize(..3)],
            capacity: [Some(1), Some(1), Some(3), None][rng.usize(..4)],
        };
        let simulation = simulate(day.workload(), &setup).unwrap();
        let expected = day.replay(&speeds, setup.policy, setup.capacity.unwrap_or(usize::MAX));
        let mut late = BTreeMap::from([(1, 0), (2, 0), (3, 0)]);
        for (job, &(start, _)) in expected.iter().enumerate() {
            *late.get_mut(&day.priority[job]).unwrap() += u64::from(start > day.deadline(job));
        }
        let runs: Vec<_> = (simulation.start.into_iter().zip(simulation.executor)).collect();
        assert_eq!((runs, simulation.late), (expected, late), "seed {seed}");
    }
}

#[test]
fn executors_needed_is_enough_and_one_fewer_is_not() {
    for seed in 0..100 {
        let day = Day::random(&mut Rng::with_seed(seed), 2 * seed as usize);
        let late = |count| {
            let setup = Setup {
                max_wait: Some(&day.max_wait),
                ..Setup::new(Executors::Count(count))
            };
            let simulation = simulate(day.workload(), &setup).unwrap();
            simulation.late.values().sum::<u64>()
        };
        let needed = executors_needed(day.workload(), &day.max_wait).unwrap();
        assert_eq!(late(needed), 0, "seed {seed}");
        assert!(needed == 1 || late(needed - 1) > 0, "seed {seed}");
    }
}

#[test]
fn a_long_run_stops_when_told_to() {
    let zeros = vec![0.0; 300_000];
    let workload = Workload {
        arrive: &zeros,
        duration: &zeros,
        priority: None,
    };
    let setup = Setup::new(Executors::Count(2));
    assert_eq!(simulate_while(workload, &setup, || false), Ok(None));
    let needed = executors_needed_while(workload, &[(1, 0.0)].into(), || false);
    assert_eq!(needed, Ok(None));
}

#[test]
fn bad_rows_are_named() {
    let max_wait = [(1, 3.0)].into();
    let setup = Setup {
        max_wait: Some(&max_wait),
        ..Setup::new(Executors::Speeds(&[0.5]))
    };
    let cases: [(_, _, &[i32], _); 5] = [
        (&[0.0, f64::NAN], &[1.0, 1.0], &[1, 1], "row 1: arrive"),
        (&[5.0, 0.0], &[1.0, -1.0], &[1, 1], "row 1: duration"),
        (&[5.0, 0.0], &[1.0, 1.0], &[1, 2], "row 1: priority 2"),
        (&[5.0, 0.0], &[1.0, 1.0], &[1], "row 1: the columns"),
        (&[5.0, 0.0], &[1.0, f64::MAX], &[1, 1], "row 1: the job"),
    ];
    for (arrive, duration, priority, words) in cases {
        let workload = Workload {
            arrive,
            duration,
            priority: Some(priority),
        };
        let error = simulate(workload, &setup).unwrap_err().to_string();
        assert!(error.starts_with(words), "{error}");
    }
}
