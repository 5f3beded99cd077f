//! What comes back.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use dispatcher_core::{ErrorKind, Executor, JobDispatcher, ManualClock, Options, Result};
use tempfile::tempdir;

use crate::copy::copy_of;
use crate::{assert_refused, open, options, start, with_worker};

#[test]
fn unfinished_jobs_return_in_the_order_accepted_over_the_new_executors() -> Result<()> {
    let folder = tempdir().unwrap();
    let (dispatcher, worker) = with_worker(&options(folder.path()))?;
    dispatcher.dispatch_many(&[1, 2, 3, i64::MIN, 5], None)?;
    assert_eq!(worker.execute_next_job()?, Some(1));
    start(&worker).complete()?;
    dispatcher.cancel(5)?;
    worker.assign_job(3)?;
    dispatcher.dispatch(i64::MAX, None)?;
    dispatcher.close()?;

    let executors = [Executor::new("a")?, Executor::new("b")?];
    executors[0].assign_job(9)?;
    let no_backlog = Options {
        max_backlog: Some(0),
        ..options(folder.path())
    };
    let dispatcher = JobDispatcher::with_options(&executors, &no_backlog)?;
    assert_eq!(executors[0].pending_jobs(), [9, i64::MIN, i64::MAX]);
    assert_eq!(executors[1].pending_jobs(), [3, 3]);
    dispatcher.close()?;

    let dispatcher = JobDispatcher::with_options(&[], &no_backlog)?;
    assert_eq!(dispatcher.get_backlog(), [3, i64::MIN, 3, i64::MAX, 9]);
    Ok(())
}

#[test]
fn the_order_holds_when_later_jobs_take_the_slots_of_earlier_ones() -> Result<()> {
    let folder = tempdir().unwrap();
    let (dispatcher, worker) = with_worker(&options(folder.path()))?;
    dispatcher.dispatch_many(&[0; 66_000], None)?;
    dispatcher.dispatch(1, None)?;
    dispatcher.cancel(0)?;
    dispatcher.dispatch_many(&[2, 3], None)?;
    drop((dispatcher, worker));
    open(folder.path())?.dispatch_many(&[4, 5, 6], None)?;
    assert_eq!(open(folder.path())?.get_backlog(), [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn a_kill_charges_the_running_job_once_and_a_close_does_not() -> Result<()> {
    let folder = tempdir().unwrap();
    let (dispatcher, worker) = with_worker(&options(folder.path()))?;
    dispatcher.dispatch_many(&[1, 2], None)?;
    let lease = start(&worker);
    let killed = copy_of(folder.path());
    dispatcher.close()?;
    assert_refused(lease.complete(), ErrorKind::Closed, "closed");
    let (_dispatcher, worker) = with_worker(&options(folder.path()))?;
    assert_eq!(start(&worker).attempt(), 1);

    let _reopened = open(killed.path())?;
    let killed_again = copy_of(killed.path());
    let (_dispatcher, worker) = with_worker(&options(killed_again.path()))?;
    let leases = [start(&worker), start(&worker)];
    assert_eq!(leases.map(|l| (l.job_id(), l.attempt())), [(1, 2), (2, 1)]);
    Ok(())
}

#[test]
fn deadlines_follow_the_wall_clock_while_the_journal_is_closed() -> Result<()> {
    let folder = tempdir().unwrap();
    let promising = |first, second| Options {
        max_wait: Some([(1, first), (2, second)].into()),
        ..options(folder.path())
    };
    let hour = Duration::from_secs(3600);
    let (dispatcher, _) = with_worker(&promising(Duration::ZERO, hour))?;
    dispatcher.dispatch(1, Some(1))?;
    dispatcher.dispatch(2, Some(2))?;
    drop(dispatcher);
    // An owner that promises nothing keeps them too.
    let (dispatcher, worker) = with_worker(&options(folder.path()))?;
    start(&worker).fail()?;
    drop(dispatcher);

    let (dispatcher, worker) = with_worker(&promising(hour, Duration::ZERO))?;
    while worker.execute_next_job()?.is_some() {}
    assert_eq!(dispatcher.stats().late, [(1, 1), (2, 0)].into());
    Ok(())
}

#[test]
fn a_job_keeps_a_priority_that_max_wait_no_longer_lists() -> Result<()> {
    let folder = tempdir().unwrap();
    open(folder.path())?.dispatch(1, Some(7))?;
    let (dispatcher, worker) = with_worker(&Options {
        max_wait: Some([(9, Duration::from_secs(5))].into()),
        clock: Some(ManualClock::new()),
        ..options(folder.path())
    })?;
    dispatcher.dispatch(2, None)?;
    assert_eq!(worker.pending_jobs(), [2, 1]);
    drop(dispatcher);
    assert_eq!(open(folder.path())?.get_backlog(), [1, 2]);
    Ok(())
}

#[test]
fn an_executor_leaves_its_jobs_in_the_journal_of_a_dropped_dispatcher() -> Result<()> {
    let folder = tempdir().unwrap();
    let (dispatcher, worker) = with_worker(&options(folder.path()))?;
    dispatcher.dispatch_many(&[1, 2], None)?;
    drop(dispatcher);
    assert_refused(worker.execute_next_job(), ErrorKind::Closed, "closed");

    let dispatcher = open(folder.path())?;
    dispatcher.add_executor(&worker)?;
    assert_eq!(worker.pending_jobs(), [1, 2]);
    Ok(())
}

#[test]
fn a_journal_that_cannot_be_opened_leaves_the_executors_as_they_were() -> Result<()> {
    let folder = tempdir().unwrap();
    let _owner = open(folder.path())?;
    let executors = [Executor::new("a")?];
    executors[0].assign_job(1)?;
    let second = JobDispatcher::with_options(&executors, &options(folder.path()));
    assert_refused(second, ErrorKind::Journal, "one owner at a time");
    assert_eq!(executors[0].execute_next_job()?, Some(1));
    Ok(())
}

#[test]
fn only_calls_that_write_go_through_the_hook() -> Result<()> {
    static WAITS: AtomicUsize = AtomicUsize::new(0);
    let folder = tempdir().unwrap();
    let (dispatcher, worker) = with_worker(&Options {
        around_disk_wait: Some(|wait| {
            WAITS.fetch_add(1, Relaxed);
            wait();
        }),
        ..options(folder.path())
    })?;
    worker.heartbeat()?;
    worker.execute_next_job()?;
    assert_eq!(WAITS.load(Relaxed), 0);
    dispatcher.dispatch(1, None)?;
    start(&worker).complete()?;
    dispatcher.close()?;
    assert_eq!(WAITS.load(Relaxed), 4);
    Ok(())
}
