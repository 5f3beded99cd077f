//! Jobs on the thread pool.

mod controller;
mod graphs;
mod lifetime;
mod random;
#[cfg(feature = "journal")]
mod resume;
mod same_answer;
mod scale;

use dispatcher_core::ThreadPool;
use dispatcher_core::workflow::{Context, Job, JobRun, WorkUnit};

type Unit = WorkUnit<u64, u64>;
type Ctx = Context<u64, u64>;

/// A job whose units add their input to their dependencies' values.
fn adding() -> Job<u64, u64> {
    Job::new(|ctx, input| Ok(input + ctx.dependency_values().sum::<u64>()))
}

/// Runs a job to its end on two threads.
fn finished<I: Send, V: Send + Sync>(job: Job<I, V>) -> JobRun<I, V> {
    ThreadPool::new(2).unwrap().submit_job(job).unwrap()
}

fn value_of(job: Job<u64, u64>) -> u64 {
    *finished(job).result().unwrap().get().unwrap()
}

/// A controller that adds up the values of the units that succeed.
fn summing() -> Unit {
    Unit::new(0).worker(|ctx, _| Ok(ctx.results()?.flat_map(|r| r.value).map(|v| *v).sum()))
}
