//! C and C++, through the shared library, against Rust. Run it with `make bench-c`.
//!
//! Executors hold about four jobs each. In a pair, a random one executes a job, and one job is
//! dispatched and the ID of its executor read. The loops take turns in one process, on the
//! same picks, and must agree on a checksum.

mod support;

use std::time::Instant;

use dispatcher_core::{Executor, JobDispatcher};
use support::{median, symbol};

const PAIRS: usize = 100_000;
const ROUNDS: usize = 31;

type Loop = Box<dyn Fn(&[u32]) -> i64>;

fn rust(count: usize, jobs: usize, dispatch: impl Fn(&JobDispatcher, i64) -> u8 + 'static) -> Loop {
    let executor = |index| Executor::new(&format!("worker-{index}")).unwrap();
    let executors: Vec<_> = (0..count).map(executor).collect();
    let dispatcher = JobDispatcher::new(&executors).unwrap();
    dispatcher.dispatch_many(&vec![0; jobs], None).unwrap();
    Box::new(move |picks| {
        let mut checksum = 0;
        for (job, &pick) in (0..).zip(picks) {
            checksum += executors[pick as usize]
                .execute_next_job()
                .unwrap()
                .unwrap_or(0);
            checksum += i64::from(dispatch(&dispatcher, job));
        }
        checksum
    })
}

fn return_the_id(dispatcher: &JobDispatcher, job: i64) -> u8 {
    dispatcher.dispatch(job, None).unwrap().unwrap().as_bytes()[7]
}

fn read_the_id_in_place(dispatcher: &JobDispatcher, job: i64) -> u8 {
    dispatcher
        .dispatch_then(job, None, |placed| placed.id().as_bytes()[7])
        .unwrap()
        .unwrap()
}

fn foreign(file: &str, count: usize, jobs: usize) -> Loop {
    // SAFETY: pairs.c and pairs.cpp have these signatures.
    let (set_up, run_pairs) = unsafe {
        (
            symbol::<extern "C" fn(usize, usize)>(file, "set_up"),
            symbol::<extern "C" fn(*const u32, usize) -> i64>(file, "run_pairs"),
        )
    };
    set_up(count, jobs);
    Box::new(move |picks| run_pairs(picks.as_ptr(), picks.len()))
}

fn main() {
    println!("execute and dispatch: ns a pair, and time against Rust's dispatch (target: 1.15x)");
    println!(
        "{:>9} {:>7} {:>15} {:>15} {:>15}",
        "executors", "Rust", "dispatch_then", "C", "C++"
    );
    let mut random = fastrand::Rng::with_seed(1);
    for count in [8, 1_000, 10_000] {
        let jobs = 4 * count;
        let loops = [
            rust(count, jobs, return_the_id),
            rust(count, jobs, read_the_id_in_place),
            foreign("pairs-c.so", count, jobs),
            foreign("pairs-cpp.so", count, jobs),
        ];
        let round = |_| {
            let picks: Vec<_> = (0..PAIRS).map(|_| random.u32(..count as u32)).collect();
            let mut expected = None;
            loops.each_ref().map(|run| {
                let start = Instant::now();
                let checksum = run(&picks);
                let nanos = start.elapsed().as_secs_f64() * 1e9 / PAIRS as f64;
                assert_eq!(checksum, *expected.get_or_insert(checksum));
                nanos
            })
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let nanos = |language: usize| median(rounds.iter().map(|round| round[language]));
        print!("{count:>9} {:>7.1}", nanos(0));
        for language in 1..loops.len() {
            let ratio = median(rounds.iter().map(|round| round[language] / round[0]));
            print!(" {:>7.1} ({ratio:.2}x)", nanos(language));
        }
        println!();
    }
}
