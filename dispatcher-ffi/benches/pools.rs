//! The thread pool from Rust, C and C++, beside Rust's usual pools. Run it with `make bench-c`.
//!
//! Every pool has two workers, and every job adds 1 to a number and hands that back. The loops take
//! turns in one process, and their sums are checked. Arguments pick rows by name.

mod support;

use std::sync::mpsc::{channel, sync_channel};
use std::time::Instant;

use dispatcher_core::ThreadPool;
use dispatcher_core::workflow::{Job, Role, Work, WorkUnit};
use support::{median, symbol};

const WORKERS: usize = 2;
const ROUNDS: usize = 11;

/// Does so many jobs, and returns the sum of 1 to that number.
type Loop = Box<dyn Fn(u64) -> u64>;
type Row = (String, Loop);
type Shape = fn(Vec<WorkUnit<u64, u64>>) -> Work<u64, u64>;

/// Submits all, then reads each result; and submits one at a time.
fn with_handles<H>(
    name: &str,
    submit: impl Fn(u64) -> H + Copy + 'static,
    result: impl Fn(H) -> u64 + Copy + 'static,
) -> [Row; 2] {
    let burst = move |count| {
        let handles: Vec<_> = (0..count).map(submit).collect();
        handles.into_iter().map(result).sum()
    };
    let round_trips = move |count| (0..count).map(submit).map(result).sum();
    [Box::new(burst) as Loop, Box::new(round_trips)].map(|run| (name.into(), run))
}

/// A peer twice: with a channel for each job, which is what a handle is, and with one for all,
/// which is cheaper but gives results in any order.
macro_rules! peer {
    ($name:literal, $pool:expr, $spawn:ident) => {{
        let pool = &*Box::leak(Box::new($pool));
        let submit = move |n: u64| {
            let (sender, receiver) = sync_channel(1);
            pool.$spawn(move || sender.send(n + 1).unwrap());
            receiver
        };
        let (sender, receiver) = &*Box::leak(Box::new(channel()));
        let submit_shared = move |n: u64| pool.$spawn(move || sender.send(n + 1).unwrap());
        [
            with_handles(concat!($name, ", a channel each"), submit, |receiver| {
                receiver.recv().unwrap()
            }),
            with_handles(concat!($name, ", one channel"), submit_shared, move |()| {
                receiver.recv().unwrap()
            }),
        ]
    }};
}

fn foreign(name: &str, file: &str, function: &str) -> Row {
    // SAFETY: every loop in pools.c and pools.cpp has this signature.
    let run = unsafe { symbol::<extern "C" fn(u64) -> u64>(file, function) };
    (name.into(), Box::new(move |count| run(count)))
}

fn workflow(pool: &'static ThreadPool, shape: Shape) -> Row {
    let run = move |count| {
        let job = Job::new(|ctx, &n: &u64| {
            let received: u64 = ctx.dependency_values().sum();
            Ok(received + if ctx.role() == Role::Normal { n + 1 } else { 0 })
        });
        let job = job.work(shape((0..count).map(WorkUnit::new).collect()));
        let value = pool.submit_job(job).unwrap().result().unwrap();
        *value.get().unwrap()
    };
    ("Rust".into(), Box::new(run))
}

fn table(title: &str, count: u64, mut rows: Vec<Row>) {
    let picks: Vec<_> = std::env::args()
        .skip(1)
        .filter(|a| a != "--bench")
        .collect();
    rows.retain(|(name, _)| picks.iter().all(|p| name.contains(p) || title.contains(p)));
    if rows.is_empty() {
        return;
    }
    let time = |(_, run): &Row| {
        let start = Instant::now();
        assert_eq!(run(count), count * (count + 1) / 2);
        start.elapsed().as_secs_f64()
    };
    let round = |_| rows.iter().map(time).collect::<Vec<_>>();
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    println!(
        "\n{title:<30} {:>10} {:>10} {:>12}",
        "ms", "µs each", "a second"
    );
    for (index, (name, _)) in rows.iter().enumerate() {
        let seconds = median(rounds.iter().map(|round| round[index]));
        let ratio = median(rounds.iter().map(|round| round[index] / round[0]));
        let (millis, each) = (seconds * 1e3, seconds / count as f64);
        let (micros, rate) = (each * 1e6, each.recip());
        println!("{name:<30} {millis:>10.2} {micros:>10.2} {rate:>12.0}  {ratio:.2}x the time");
    }
}

fn main() {
    let pool = &*Box::leak(Box::new(ThreadPool::new(WORKERS).unwrap()));
    let submit = move |n| pool.submit(move || n + 1).unwrap();
    let mut pairs = vec![with_handles("Rust", submit, |job| job.result().unwrap())];
    for (name, file) in [("C", "pools-c.so"), ("C++", "pools-cpp.so")] {
        pairs.push(["burst", "round_trips"].map(|function| foreign(name, file, function)));
    }
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(WORKERS);
    pairs.extend(peer!(
        "threadpool",
        threadpool::ThreadPool::new(WORKERS),
        execute
    ));
    pairs.extend(peer!("rayon", rayon.build().unwrap(), spawn));
    let (bursts, round_trips) = pairs.into_iter().map(Into::into).unzip();
    table("100,000 jobs, then results", 100_000, bursts);
    table("submit and wait", 5_000, round_trips);

    let fan_in = workflow(pool, |units| Work::reduce(units, WorkUnit::new(0)));
    let rows = vec![fan_in, foreign("C", "pools-c.so", "fan_in")];
    table("a 10,000-unit fan-in", 10_000, rows);
    let chain = workflow(pool, Work::sequence);
    let rows = vec![chain, foreign("C", "pools-c.so", "chain")];
    table("a 1,000-unit chain", 1_000, rows);
}
