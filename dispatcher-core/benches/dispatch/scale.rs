//! How costs grow with size: each row should stay about level from one column to the next.

use std::time::{Duration, Instant};

use dispatcher_core::{Executor, JobDispatcher, Options};

pub fn executors(count: usize) -> Vec<Executor> {
    (0..count)
        .map(|index| Executor::new(&format!("e{index}")).unwrap())
        .collect()
}

pub fn nanos_each(count: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64 / count as f64
}

pub fn with_promises(classes: i32) -> Options {
    let max_wait = (0..classes).map(|class| (class, Duration::from_secs(60 + class as u64)));
    Options {
        max_wait: Some(max_wait.collect()),
        ..Options::default()
    }
}

fn add_and_remove(size: usize) -> f64 {
    let dispatcher = JobDispatcher::new(&executors(size / 10)).unwrap();
    let passing = Executor::new("passing").unwrap();
    nanos_each(1_000_000, || {
        for _ in 0..1_000_000 {
            dispatcher.add_executor(&passing).unwrap();
            dispatcher.remove_executor("passing").unwrap();
        }
    })
}

fn fill(size: usize) -> f64 {
    let (dispatcher, jobs) = (
        JobDispatcher::new(&executors(size / 10)).unwrap(),
        vec![1; size * 10],
    );
    nanos_each(jobs.len(), || {
        dispatcher.dispatch_many(&jobs, None).unwrap()
    })
}

fn remove_with_deadlines(size: usize) -> f64 {
    let dispatcher = JobDispatcher::with_options(&executors(2), &with_promises(3)).unwrap();
    (0..2 * size as i64).for_each(|job| drop(dispatcher.dispatch(job, Some(job as i32 % 3))));
    nanos_each(size, || dispatcher.remove_executor("e0").unwrap())
}

fn rebalance(size: usize) -> f64 {
    let all = executors(100);
    let dispatcher = JobDispatcher::new(&all[..1]).unwrap();
    dispatcher.dispatch_many(&vec![1; size], None).unwrap();
    all[1..]
        .iter()
        .for_each(|executor| dispatcher.add_executor(executor).unwrap());
    nanos_each(size, || assert!(dispatcher.rebalance().unwrap() > size / 2))
}

fn through_many_classes(size: usize, options: &Options) -> f64 {
    let all = executors(1);
    let dispatcher = JobDispatcher::with_options(&all, options).unwrap();
    nanos_each(size, || {
        (0..size as i64).for_each(|job| drop(dispatcher.dispatch(job, Some(job as i32 % 1_000))));
        while all[0].execute_next_job().unwrap().is_some() {}
    })
}

pub fn report() {
    type Row = (&'static str, fn(usize) -> f64);
    let rows: [Row; 6] = [
        ("add and remove, among n/10 executors", add_and_remove),
        ("dispatch_many of 10n, on n/10 executors", fill),
        (
            "remove an executor, n jobs with deadlines",
            remove_with_deadlines,
        ),
        ("rebalance n jobs", rebalance),
        ("n jobs, 1,000 priorities", |n| {
            through_many_classes(n, &Options::default())
        }),
        ("n jobs, 1,000 promises", |n| {
            through_many_classes(n, &with_promises(1_000))
        }),
    ];
    println!(
        "\n{:44}{:>12}{:>14}",
        "Rust: ns for each job or cycle", "n = 100,000", "n = 1,000,000"
    );
    for (name, run) in rows {
        println!("{name:44}{:>12.0}{:>14.0}", run(100_000), run(1_000_000));
    }
}
