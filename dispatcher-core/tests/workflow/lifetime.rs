//! Work that owns the pool that it runs on.

use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use dispatcher_core::ThreadPool;
use dispatcher_core::workflow::{Job, Work};

use crate::Unit;

fn ends(body: impl FnOnce() + Send + 'static) {
    let (done, is_done) = mpsc::channel();
    std::thread::spawn(move || {
        body();
        done.send(()).unwrap();
    });
    is_done.recv_timeout(Duration::from_secs(20)).unwrap();
}

fn owning(pool: Arc<ThreadPool>) -> Unit {
    Unit::new(0).worker(move |_, _| Ok(pool.stats().accepted))
}

#[test]
fn a_cancelled_unit_may_hold_the_last_handle() {
    for has_other_work in [false, true] {
        ends(move || {
            let pool = Arc::new(ThreadPool::new(0).unwrap());
            let (first, last) = (owning(pool.clone()), Unit::new(0));
            let work = match has_other_work {
                true => Work::sequence([first, last]),
                false => first.into(),
            };
            let run = pool.submit_job(crate::adding().work(work)).unwrap();
            drop(pool);
            assert!(run.cancel());
            assert!(run.result().is_err());
        });
    }
}

#[test]
fn a_cancelled_jobs_worker_may_hold_the_last_handle() {
    ends(|| {
        let pool = Arc::new(ThreadPool::new(0).unwrap());
        let owned = pool.clone();
        let job = Job::new(move |_, _| Ok(owned.stats().accepted));
        let run = pool.submit_job(job.work(Unit::new(0))).unwrap();
        drop(pool);
        assert!(run.cancel());
        assert!(run.result().is_err());
    });
}

#[test]
fn a_running_unit_or_controller_may_hold_the_last_handle() {
    for is_controller in [false, true] {
        ends(move || {
            let pool = Arc::new(ThreadPool::new(1).unwrap());
            let gate = Arc::new(Barrier::new(2));
            let (owned, met) = (pool.clone(), gate.clone());
            let unit = Unit::new(0).worker(move |_, _| {
                met.wait();
                Ok(owned.stats().executors as u64)
            });
            let job = match is_controller {
                true => crate::adding().controller(unit),
                false => crate::adding().work(unit),
            };
            let run = pool.submit_job(job).unwrap();
            drop(pool);
            gate.wait();
            assert_eq!(run.result().unwrap().get(), Some(&1));
        });
    }
}

#[test]
fn a_cancelled_closure_may_hold_the_last_handle() {
    ends(|| {
        let pool = Arc::new(ThreadPool::new(1).unwrap());
        let (release, is_released) = mpsc::channel();
        let running = pool.submit(move || is_released.recv()).unwrap();
        let owned = pool.clone();
        let waiting = pool.submit(move || owned.stats()).unwrap();
        drop(pool);
        assert!(waiting.cancel());
        release.send(()).unwrap();
        assert!(running.result().unwrap().is_ok());
    });
}
