//! What the scenario files cannot say: handles' lifetimes, rebalancing, counts and messages.

use std::time::Duration;

use dispatcher_core::{
    ErrorKind, Executor, ExecutorOptions, JobDispatcher, ManualClock, Options, Result, Stats,
};

const NOW: Option<Duration> = Some(Duration::ZERO);

fn executors<const N: usize>() -> [Executor; N] {
    std::array::from_fn(|index| Executor::new(&format!("e{index}")).unwrap())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind);
    assert!(error.to_string().contains(words), "{error}");
}

fn promising(clock: &ManualClock) -> Options {
    let max_wait = [(1, 3), (2, 20)].map(|(class, wait)| (class, Duration::from_secs(wait)));
    Options {
        max_wait: Some(max_wait.into()),
        clock: Some(clock.clone()),
        ..Options::default()
    }
}

#[test]
fn idle_executors_share_the_work_evenly() -> Result<()> {
    let dispatcher = JobDispatcher::new(&executors::<5>())?;
    let shares = || -> Result<Vec<u32>> {
        let mut shares = std::collections::BTreeMap::new();
        for job in 0..100 {
            let id = dispatcher.dispatch(job, None)?.unwrap();
            assert_eq!(dispatcher.get_executor(&id)?.execute_next_job()?, Some(job));
            *shares.entry(id).or_default() += 1;
        }
        Ok(shares.into_values().collect())
    };
    assert_eq!(shares()?, [20; 5]);
    dispatcher.remove_executor("e2")?;
    assert_eq!(shares()?, [25; 4]);
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let invalid = ErrorKind::InvalidArgument;
    assert_refused(Executor::new(""), invalid, "non-empty");
    assert_refused(Executor::new("a\0b"), invalid, "NUL");
    let [a] = executors();
    assert_refused(
        a.set_capacity(Some(0)),
        invalid,
        "\"e0\" must be at least 1",
    );
    for speed in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(a.set_speed(speed), invalid, "positive and finite");
    }
    let dispatcher = JobDispatcher::with_options(&[], &promising(&ManualClock::new()))?;
    dispatcher.close()?;
    assert_refused(dispatcher.dispatch(1, Some(9)), invalid, "priority 9");
    assert_refused(dispatcher.dispatch(1, Some(1)), ErrorKind::Closed, "closed");
    Ok(())
}

#[test]
fn ids_of_any_length_stay_as_given() -> Result<()> {
    let dispatcher = JobDispatcher::new(&[])?;
    for id in (0..40).map(|length| "x".repeat(length) + "é\u{1}") {
        dispatcher.add_executor(&Executor::new(&id)?)?;
        assert_eq!(dispatcher.dispatch(1, None)?.unwrap().as_str(), id);
        assert_eq!(dispatcher.get_executor(&id)?.id().to_string(), id);
    }
    Ok(())
}

#[test]
fn the_slowest_possible_executor_still_takes_jobs() -> Result<()> {
    let options = ExecutorOptions {
        speed: 5e-324,
        ..ExecutorOptions::default()
    };
    let dispatcher = JobDispatcher::new(&[Executor::with_options("slow", options)?])?;
    assert_eq!(dispatcher.dispatch(1, None)?.unwrap(), "slow");
    Ok(())
}

#[test]
fn an_executor_is_in_one_dispatcher_at_a_time() -> Result<()> {
    let [a, b] = executors();
    let first = JobDispatcher::new(std::slice::from_ref(&a))?;
    b.assign_job(7)?;
    let duplicate = ErrorKind::DuplicateExecutor;
    assert_refused(
        JobDispatcher::new(&[b.clone(), a.clone()]),
        duplicate,
        "\"e0\"",
    );
    assert_refused(
        JobDispatcher::new(&[b.clone(), b.clone()]),
        duplicate,
        "\"e1\"",
    );
    assert_refused(b.heartbeat(), ErrorKind::UnknownExecutor, "\"e1\"");

    let second = JobDispatcher::new(std::slice::from_ref(&b))?;
    assert_refused(second.add_executor(&a), duplicate, "remove it there");
    first.remove_executor("e0")?;
    second.add_executor(&a)?;
    assert_eq!(second.dispatch(8, None)?.unwrap(), "e0");
    assert_eq!(
        (a.execute_next_job()?, b.execute_next_job()?),
        (Some(8), Some(7))
    );
    assert_eq!(second.get_executor("e0")?, a);
    Ok(())
}

#[test]
fn executors_outlive_their_dispatcher_with_its_jobs() -> Result<()> {
    let [a] = executors();
    a.set_capacity(Some(2))?;
    let options = Options {
        max_backlog: None,
        ..Options::default()
    };
    JobDispatcher::with_options(std::slice::from_ref(&a), &options)?
        .dispatch_many(&[1, 2, 3], None)?;
    assert_eq!(a.execute_next_job()?, Some(1));
    let next = JobDispatcher::new(std::slice::from_ref(&a))?;
    assert_eq!(next.get_state()[0].1, [2, 3]);
    Ok(())
}

#[test]
fn a_dropped_lease_fails_and_closing_charges_nothing() -> Result<()> {
    let [a] = executors();
    let dispatcher = JobDispatcher::new(std::slice::from_ref(&a))?;
    dispatcher.dispatch(1, None)?;
    drop(a.start_next_job(NOW)?);
    let lease = a.start_next_job(NOW)?.unwrap();
    assert_eq!(lease.attempt(), 2);
    dispatcher.close()?;
    assert_refused(lease.complete(), ErrorKind::Closed, "closed");
    drop(lease);
    assert_eq!(dispatcher.stats().failures, 1);
    Ok(())
}

#[test]
fn stats_count_every_state_and_late_starts() -> Result<()> {
    let (clock, [a]) = (ManualClock::new(), executors());
    a.set_capacity(Some(2))?;
    let options = Options {
        max_backlog: None,
        max_attempts: 1,
        ..promising(&clock)
    };
    let dispatcher = JobDispatcher::with_options(std::slice::from_ref(&a), &options)?;
    dispatcher.dispatch_many(&[1, 2, 3, 4, 5, 6], Some(1))?;
    clock.advance(Duration::from_secs(3))?;
    a.execute_next_job()?;
    clock.advance(Duration::from_nanos(1))?;
    a.start_next_job(NOW)?.unwrap().fail()?;
    let _running = a.start_next_job(NOW)?;
    dispatcher.cancel(5)?;
    let expected = Stats {
        executors: 1,
        draining: 0,
        pending: 1,
        backlog: 1,
        running: 1,
        dead: 1,
        accepted: 6,
        completed: 1,
        cancelled: 1,
        failures: 1,
        late: [(1, 2), (2, 0)].into(),
    };
    assert_eq!(dispatcher.stats(), expected);
    Ok(())
}

#[test]
fn rebalance_moves_the_backs_in_order() -> Result<()> {
    let [a, b] = executors();
    let dispatcher = JobDispatcher::new(std::slice::from_ref(&a))?;
    dispatcher.dispatch_many(&[1, 2, 3, 4], Some(5))?;
    dispatcher.dispatch_many(&[5, 6, 7], Some(1))?;
    dispatcher.add_executor(&b)?;
    assert_eq!(dispatcher.rebalance()?, 3);
    assert_eq!(
        (a.pending_jobs(), b.pending_jobs()),
        (vec![5, 6, 7, 1], vec![2, 3, 4])
    );
    Ok(())
}

#[test]
fn after_rebalance_no_move_would_help() -> Result<()> {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (clock, all) = (ManualClock::new(), executors::<6>());
        let options = if rng.bool() {
            promising(&clock)
        } else {
            Options::default()
        };
        let dispatcher = JobDispatcher::with_options(&all, &options)?;
        let (mut leases, mut jobs) = (Vec::new(), 0..);
        for executor in &all {
            jobs.by_ref()
                .take(rng.usize(..30))
                .try_for_each(|job| executor.assign_job(job))?;
            leases.extend((0..rng.usize(..3)).map(|_| executor.start_next_job(NOW)));
            executor.set_speed([0.5, 1.0, 3.0][rng.usize(..3)])?;
            executor.set_capacity(rng.bool().then(|| rng.usize(1..20)))?;
        }
        let before = all.each_ref().map(Executor::pending_jobs);
        let moved = dispatcher.rebalance()?;
        dispatcher.check_invariants();

        let mut arrived = 0;
        for (giver, held) in all.iter().zip(&before) {
            let holds = giver.pending_jobs();
            assert!(
                holds.starts_with(held) || held.starts_with(&holds),
                "seed {seed}"
            );
            arrived += holds.len().saturating_sub(held.len());
            let level = giver.load() as f64 / giver.speed();
            for taker in all
                .iter()
                .filter(|e| e.capacity().is_none_or(|most| e.load() < most))
            {
                let cost = (taker.load() + 1) as f64 / taker.speed();
                assert!(holds.is_empty() || cost >= level, "seed {seed}");
            }
        }
        assert_eq!(moved, arrived, "seed {seed}");
    }
    Ok(())
}
