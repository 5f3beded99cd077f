//! Executors hold about 4 jobs each; a random one executes a job, and one job is dispatched.

mod features;
mod memory;
mod peers;
mod scale;

use std::hint::black_box;
use std::time::Instant;

use dispatcher_core::{Executor, ExecutorOptions, JobDispatcher, Options, TieBreak};
use peers::{Heap, Peer, Tree};

const PAIRS: usize = 1 << 16;
const ROUNDS: usize = 7;

trait Contender: Sync {
    fn new(speeds: &[f64], tie_break: TieBreak) -> Self;
    fn dispatch(&self, job: i64);
    fn execute(&self, executor: usize) -> Option<i64>;
}

struct Ours(JobDispatcher, Vec<Executor>);

impl Contender for Ours {
    fn new(speeds: &[f64], tie_break: TieBreak) -> Self {
        let executor = |(index, &speed)| {
            let options = ExecutorOptions {
                speed,
                ..ExecutorOptions::default()
            };
            Executor::with_options(&format!("e{index}"), options).unwrap()
        };
        let executors: Vec<_> = speeds.iter().enumerate().map(executor).collect();
        let options = Options {
            tie_break,
            ..Options::default()
        };
        Self(
            JobDispatcher::with_options(&executors, &options).unwrap(),
            executors,
        )
    }

    fn dispatch(&self, job: i64) {
        black_box(&self.0.dispatch(job, None).unwrap());
    }

    fn execute(&self, executor: usize) -> Option<i64> {
        self.1[executor].execute_next_job().unwrap()
    }
}

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    speeds: &'static [f64],
    tie_break: TieBreak,
    /// How many jobs are executed before as many are dispatched.
    burst: usize,
    threads: usize,
}

/// Sets a contender up. Each call of the result is one round, in nanoseconds a pair.
fn prepare<C: Contender>(case: Case, count: usize) -> (impl Fn(&[u32]) -> f64, Vec<Option<i64>>) {
    let speeds: Vec<_> = case.speeds.iter().copied().cycle().take(count).collect();
    let contender = C::new(&speeds, case.tie_break);
    (0..4 * count as i64).for_each(|job| contender.dispatch(job));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut answer = |job| {
        contender
            .execute(rng.usize(..count))
            .inspect(|_| contender.dispatch(job))
    };
    let answers = (0..(20 * count as i64).min(200_000))
        .map(&mut answer)
        .collect();

    let round = move |picks: &[u32]| {
        let work = |picks: &[u32]| {
            for burst in picks.chunks(case.burst) {
                let done = burst
                    .iter()
                    .filter_map(|&pick| contender.execute(pick as usize));
                (0..done.count() as i64).for_each(|job| contender.dispatch(job));
            }
        };
        let start = Instant::now();
        std::thread::scope(|scope| {
            let mut shares = picks.chunks(picks.len() / case.threads);
            let own = shares.next().unwrap();
            shares.for_each(|share| drop(scope.spawn(|| work(share))));
            work(own);
        });
        start.elapsed().as_nanos() as f64 / picks.len() as f64
    };
    (round, answers)
}

fn main() {
    if memory::print_own_row().is_none() {
        compare_with_peers();
        features::report();
        scale::report();
        memory::report();
    }
}

fn compare_with_peers() {
    let (tie_break, speeds) = (TieBreak::Rotation, &[1.0][..]);
    let plain = Case {
        name: "equal speeds, rotation",
        speeds,
        tie_break,
        burst: 1,
        threads: 1,
    };
    let cases = [
        plain,
        Case {
            name: "mixed speeds",
            speeds: &[0.5, 1.0, 1.3, 2.0, 0.7],
            ..plain
        },
        Case {
            name: "least_recent",
            tie_break: TieBreak::LeastRecent,
            ..plain
        },
        Case {
            name: "in bursts of 16",
            burst: 16,
            ..plain
        },
        Case {
            name: "two threads",
            threads: 2,
            ..plain
        },
    ];
    println!("Rust: ns for one execute and one dispatch, best of {ROUNDS} interleaved rounds");
    println!(
        "{:24}{:>10}{:>8}{:>10}{:>16}{:>8}",
        "", "executors", "ours", "BTreeSet", "priority-queue", "ratio"
    );
    for case in cases {
        for count in [8, 1_000, 10_000, 100_000] {
            let (ours, our_answers) = prepare::<Ours>(case, count);
            let (tree, tree_answers) = prepare::<Peer<Tree>>(case, count);
            let (heap, _) = prepare::<Peer<Heap>>(case, count);
            assert!(our_answers == tree_answers, "the peer's answers differ");
            let mut rng = fastrand::Rng::with_seed(2);
            let mut best = [f64::MAX; 3];
            for _ in 0..ROUNDS {
                let picks: Vec<_> = (0..PAIRS).map(|_| rng.u32(..count as u32)).collect();
                let times = [ours(&picks), tree(&picks), heap(&picks)];
                best = std::array::from_fn(|i| best[i].min(times[i]));
            }
            let [ours, tree, heap] = best;
            let ratio = tree.min(heap) / ours;
            println!(
                "{:24}{count:>10}{ours:>8.1}{tree:>10.1}{heap:>16.1}{ratio:>7.1}x",
                case.name
            );
        }
    }
}
