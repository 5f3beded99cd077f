//! Graphs that are too long or too deep for anything recursive or quadratic.

use dispatcher_core::ThreadPool;
use dispatcher_core::workflow::{Job, Work};

use crate::{Unit, adding, finished, summing, value_of};

const N: u64 = 50_000;

fn ones() -> impl Iterator<Item = Unit> {
    (0..N).map(|_| Unit::new(1))
}

#[test]
fn flat_and_chained() {
    assert_eq!(
        value_of(adding().work(Work::reduce(ones(), Unit::new(0)))),
        N
    );
    assert_eq!(value_of(adding().work(Work::sequence(ones()))), N);
}

#[test]
fn deeply_nested() {
    let nest = |inner, unit: Unit| Work::parallel([unit.into(), inner]);
    let work = ones().fold(Unit::new(0).into(), nest);
    let value = finished(adding().work(work)).result().unwrap();
    assert_eq!(value.leaves().sum::<u64>(), N);
}

#[test]
fn each_unit_schedules_the_next() {
    let job = Job::new(|ctx, &left| {
        if left > 1 {
            ctx.schedule_work(Unit::new(left - 1))?;
        }
        Ok(1)
    });
    assert_eq!(value_of(job.work(Unit::new(N)).controller(summing())), N);
}

#[test]
fn a_failure_aborts_a_long_chain() {
    let bad = Unit::new(0).worker(|_, _| Err("no".into()));
    let job = adding().work(Work::sequence([bad].into_iter().chain(ones())));
    assert_eq!(
        finished(job.controller(summing())).progress().aborted as u64,
        N
    );
}

#[test]
fn units_that_settle_inside_their_launch() {
    let pool = ThreadPool::new(0).unwrap();
    let run = pool.submit_job(adding().work(Work::parallel(ones())).controller(summing()));
    drop(pool);
    assert_eq!(run.unwrap().progress().faulted as u64, N);
}
