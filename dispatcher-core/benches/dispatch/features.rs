//! What each feature adds to the same work. The first row is what its non-users pay.

use std::hint::black_box;
use std::time::Duration;

use dispatcher_core::{Executor, JobDispatcher, Options};

use crate::scale::{executors, nanos_each, with_promises};
use crate::{PAIRS, ROUNDS};

const EXECUTORS: usize = 8;

fn execute(executor: &Executor) -> Option<i64> {
    executor.execute_next_job().unwrap()
}

fn lease(executor: &Executor) -> Option<i64> {
    let lease = executor.start_next_job(Some(Duration::ZERO)).unwrap()?;
    lease.complete().unwrap();
    Some(lease.job_id())
}

fn nanos_a_pair(options: &Options, classes: i32, take: impl Fn(&Executor) -> Option<i64>) -> f64 {
    let all = executors(EXECUTORS);
    let dispatcher = JobDispatcher::with_options(&all, options).unwrap();
    dispatcher.dispatch_many(&[0; 4 * EXECUTORS], None).unwrap();
    let mut rng = fastrand::Rng::with_seed(3);
    let round = |_| {
        let pick = |_| (&all[rng.usize(..EXECUTORS)], rng.i32(0..classes));
        let picks: Vec<_> = (0..PAIRS).map(pick).collect();
        nanos_each(PAIRS, || {
            for (executor, class) in picks {
                let job = take(executor).unwrap();
                black_box(&dispatcher.dispatch(job, Some(class)).unwrap());
            }
        })
    };
    (0..ROUNDS).map(round).fold(f64::MAX, f64::min)
}

pub fn report() {
    let (plain, promising) = (Options::default(), with_promises(3));
    let rows = [
        ("none", nanos_a_pair(&plain, 1, execute)),
        ("3 priorities", nanos_a_pair(&plain, 3, execute)),
        (
            "3 promises, on the real clock",
            nanos_a_pair(&promising, 3, execute),
        ),
        ("leases", nanos_a_pair(&plain, 1, lease)),
    ];
    let title = format!("Rust: features in use, {EXECUTORS} executors");
    println!("\n{title:44}{:>12}", "ns a pair");
    for (name, nanos) in rows {
        println!("{name:44}{nanos:>12.1}");
    }
}
