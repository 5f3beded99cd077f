//! Threads that race each other lose no job and repeat none.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use dispatcher_core::{ErrorKind, Executor, JobDispatcher, Options};

#[test]
fn racing_dispatch_execute_add_and_remove_account_for_every_job() {
    const PER_THREAD: i64 = 20_000;
    let executors: Vec<_> = (0..4)
        .map(|i| Executor::new(&format!("e{i}")).unwrap())
        .collect();
    let options = Options {
        max_backlog: None,
        ..Options::default()
    };
    let dispatcher = &JobDispatcher::with_options(&executors, &options).unwrap();
    let is_done = || dispatcher.stats().completed == 2 * PER_THREAD as u64;

    let mut executed: Vec<_> = thread::scope(|scope| {
        for first in [0, PER_THREAD] {
            scope.spawn(move || {
                (first..first + PER_THREAD)
                    .for_each(|job| drop(dispatcher.dispatch(job, None).unwrap()));
            });
        }
        for pair in executors.chunks(2) {
            scope.spawn(move || {
                for executor in pair.iter().cycle().take_while(|_| !is_done()) {
                    dispatcher.remove_executor(executor.id()).unwrap();
                    assert_eq!(executor.load(), 0, "a job landed on a removed executor");
                    dispatcher.add_executor(executor).unwrap();
                    dispatcher.rebalance().unwrap();
                    thread::yield_now();
                }
            });
        }
        let work = |executor: &Executor| {
            let mut executed = Vec::new();
            while !is_done() {
                executed.extend(std::iter::from_fn(|| executor.execute_next_job().unwrap()));
                thread::yield_now();
            }
            executed
        };
        let workers: Vec<_> = executors
            .iter()
            .map(|e| scope.spawn(move || work(e)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    executed.sort_unstable();
    assert!(executed.into_iter().eq(0..2 * PER_THREAD));
    dispatcher.check_invariants();
}

#[test]
fn removal_crash_and_close_wake_a_waiting_worker() {
    type Ending = fn(&JobDispatcher) -> dispatcher_core::Result<()>;
    let endings: [(Ending, _); 3] = [
        (
            |dispatcher| dispatcher.remove_executor("a"),
            ErrorKind::UnknownExecutor,
        ),
        (
            |dispatcher| dispatcher.fail_executor("a"),
            ErrorKind::UnknownExecutor,
        ),
        (JobDispatcher::close, ErrorKind::Closed),
    ];
    for (end, kind) in endings {
        let executor = Executor::new("a").unwrap();
        let dispatcher = JobDispatcher::new(std::slice::from_ref(&executor)).unwrap();
        let is_waiting = AtomicBool::new(false);
        thread::scope(|scope| {
            let worker = scope.spawn(|| {
                executor.start_next_job_while(None, || {
                    is_waiting.store(true, SeqCst);
                    true
                })
            });
            while !is_waiting.load(SeqCst) {
                thread::yield_now();
            }
            end(&dispatcher).unwrap();
            assert_eq!(worker.join().unwrap().unwrap_err().kind(), kind);
        });
    }
}

#[test]
fn a_waiting_worker_is_alive() {
    let (executor, clock) = (
        Executor::new("a").unwrap(),
        dispatcher_core::ManualClock::new(),
    );
    let second = std::time::Duration::from_secs(1);
    let options = Options {
        heartbeat_timeout: Some(second),
        clock: Some(clock.clone()),
        ..Options::default()
    };
    let dispatcher =
        JobDispatcher::with_options(std::slice::from_ref(&executor), &options).unwrap();
    let lease = executor.start_next_job_while(None, || {
        clock.advance(5 * second).unwrap();
        assert!(dispatcher.reap().unwrap().is_empty());
        false
    });
    assert!(lease.unwrap().is_none());
    assert!(dispatcher.reap().unwrap().is_empty());
    clock.advance(2 * second).unwrap();
    assert_eq!(dispatcher.reap().unwrap(), ["a"]);
}
