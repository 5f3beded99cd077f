//! The thread pool, through its public interface.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dispatcher_core::{
    ErrorKind, Failure, JobHandle, JobOptions, ThreadOptions, ThreadPool, current_executor,
};

/// Occupies an executor, whose name the job returns, until the sender is dropped.
fn occupy(pool: &ThreadPool) -> (Sender<()>, JobHandle<String>) {
    let ((started, has_started), (release, released)) = (channel(), channel::<()>());
    let job = pool.submit(move || {
        started.send(()).unwrap();
        released.recv().unwrap_err();
        current_executor().unwrap().to_string()
    });
    has_started.recv().unwrap();
    (release, job.unwrap())
}

fn at(priority: i32) -> JobOptions {
    JobOptions {
        priority: Some(priority),
        ..JobOptions::default()
    }
}

#[test]
fn every_job_gives_its_value() {
    let pool = ThreadPool::new(3).unwrap();
    let jobs: Vec<_> = (0..5000u64)
        .map(|n| pool.submit(move || n * n).unwrap())
        .collect();
    for (n, job) in (0..).zip(jobs) {
        assert_eq!(job.result().unwrap(), n * n);
    }
    let stats = pool.stats();
    assert_eq!(
        (stats.completed, stats.waiting, stats.running),
        (5000, 0, 0)
    );
}

#[test]
fn urgent_jobs_overtake_and_cancelled_ones_never_run() {
    let pool = ThreadPool::new(1).unwrap();
    let (release, first) = occupy(&pool);
    let order = Arc::new(Mutex::new(Vec::new()));
    let jobs = [(5, 'a'), (5, 'b'), (1, 'c'), (5, 'd'), (3, 'e')].map(|(priority, name)| {
        let order = order.clone();
        let note = move || {
            order.lock().unwrap().push(name);
            Ok(())
        };
        pool.submit_with(&at(priority), note).unwrap()
    });
    assert!(first.is_running() && !first.cancel());
    assert!(jobs[1].cancel() && jobs[1].is_done());
    drop(release);
    pool.join();
    assert_eq!(*order.lock().unwrap(), ['c', 'e', 'a', 'd']);
    let [_, cancelled, ..] = jobs;
    assert!(matches!(cancelled.result(), Err(Failure::Cancelled)));
}

#[test]
fn a_job_runs_again_only_if_asked() {
    let pool = ThreadPool::new(2).unwrap();
    for (retries, expected_runs) in [(0, 1), (2, 3), (9, 4)] {
        let runs = Arc::new(AtomicU32::new(0));
        let counted = runs.clone();
        let flaky = move || match counted.fetch_add(1, SeqCst) {
            0 => panic!("first"),
            1 | 2 => Err("later".into()),
            _ => Ok("done"),
        };
        let options = JobOptions {
            retries,
            ..JobOptions::default()
        };
        let result = pool.submit_with(&options, flaky).unwrap().result();
        let text = result.map_or_else(|error| error.to_string(), String::from);
        assert_eq!(runs.load(SeqCst), expected_runs);
        let expected = ["panicked: first", "", "later", "done"];
        assert_eq!(text, expected[expected_runs as usize - 1]);
    }
}

#[test]
fn executors_join_and_drain_under_load() {
    let pool = ThreadPool::new(1).unwrap();
    let (release, long) = occupy(&pool);
    let waiting = pool.submit(current_executor).unwrap();
    pool.remove_executor("worker-0").unwrap();
    let twin = pool.add_executor(Some("worker-0"), 1.0).unwrap_err();
    assert_eq!(twin.kind(), ErrorKind::DuplicateExecutor);
    assert_eq!((pool.stats().executors, pool.stats().draining), (0, 1));

    pool.add_executor(Some("new"), 1.0).unwrap();
    assert_eq!(waiting.result().unwrap().unwrap(), "new");
    drop(release);
    assert_eq!(long.result().unwrap(), "worker-0");
    pool.add_executor(Some("worker-0"), 1.0).unwrap();
    assert_eq!((pool.stats().executors, pool.stats().draining), (2, 0));
}

#[test]
fn refusals_name_their_cause() {
    let pool = ThreadPool::with_options(ThreadOptions {
        workers: Some(1),
        max_backlog: Some(1),
        max_wait: Some(BTreeMap::from([(1, Duration::ZERO)])),
        ..ThreadOptions::default()
    })
    .unwrap();
    let refusal = |options| pool.submit_with(&options, || Ok(())).unwrap_err().kind();
    let timed = JobOptions {
        timeout: Some(Duration::from_secs(1)),
        ..at(1)
    };
    assert_eq!(refusal(timed), ErrorKind::InvalidArgument);
    assert_eq!(refusal(at(2)), ErrorKind::InvalidArgument);

    let (release, _) = occupy(&pool);
    let queued = pool.submit(|| ()).unwrap();
    assert_eq!(refusal(at(1)), ErrorKind::QueueFull);
    assert!(queued.cancel());
    pool.submit(|| ()).unwrap();
    drop(release);
    pool.join();
    assert_eq!(refusal(at(1)), ErrorKind::Closed);
    assert_eq!(pool.stats().late, BTreeMap::from([(1, 2)]));
}

#[test]
fn jobs_fail_when_no_executor_will_ever_take_them() {
    let empty = ThreadPool::new(0).unwrap();
    let stranded = empty.submit(|| ()).unwrap();
    drop(empty);
    assert!(matches!(stranded.result(), Err(Failure::NoExecutor)));

    let starts = Arc::new(AtomicU32::new(0));
    let counted = starts.clone();
    let broken = ThreadPool::with_options(ThreadOptions {
        workers: Some(2),
        initializer: Some(Arc::new(move |_| {
            counted.fetch_add(1, SeqCst);
            Err("no licence".into())
        })),
        ..ThreadOptions::default()
    })
    .unwrap();
    for _ in 0..2 {
        let error = broken.submit(|| ()).unwrap().result().unwrap_err();
        assert!(error.to_string().ends_with("could not start: no licence"));
    }
    assert_eq!(starts.load(SeqCst), 6);
}

#[test]
fn racing_cancels_adds_and_removals_settle_every_job_once() {
    let mut random = fastrand::Rng::with_seed(5);
    let pool = ThreadPool::new(2).unwrap();
    let mut extra = Vec::new();
    let mut jobs = Vec::new();
    for _ in 0..20_000 {
        let runs = Arc::new(AtomicU32::new(0));
        let counted = runs.clone();
        let count = move || Ok(counted.fetch_add(1, SeqCst));
        jobs.push((
            pool.submit_with(&at(random.i32(0..3)), count).unwrap(),
            runs,
        ));
        match random.u32(..200) {
            0 => extra.push(pool.add_executor(None, 2.0).unwrap()),
            1 | 2 => drop(extra.pop().map(|id| pool.remove_executor(&id).unwrap())),
            3..80 => drop(
                jobs[random.usize(jobs.len().saturating_sub(9)..jobs.len())]
                    .0
                    .cancel(),
            ),
            _ => {}
        }
    }
    pool.join();
    let stats = pool.stats();
    assert_eq!(stats.completed + stats.cancelled, 20_000);
    for (job, runs) in jobs {
        assert_eq!(runs.load(SeqCst), u32::from(job.result().is_ok()));
    }
}
