//! The lock, wake-up and group-commit protocols, under many thread schedules. A lost wake-up shows
//! as a deadlock. Run with `cargo test --lib --features shuttle schedules`.

mod commits;
mod fake_store;
mod wakeups;

use std::sync::Arc;

use shuttle::Runner;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread::{self, JoinHandle};

use self::fake_store::FakeStore;
use crate::journal::Store;
use crate::{Executor, JobDispatcher, JobId, Options, Result};

fn explore(test: impl Fn() + Clone + Send + Sync + 'static) {
    const SEED: u64 = 1;
    const SCHEDULES: usize = 500;
    let random = RandomScheduler::new_from_seed(SEED, SCHEDULES);
    Runner::new(random, Default::default()).run(test.clone());
    let few_preemptions = PctScheduler::new_from_seed(SEED, 3, SCHEDULES);
    Runner::new(few_preemptions, Default::default()).run(test);
}

/// A dispatcher with one executor, named "a".
#[derive(Clone)]
struct Rig {
    dispatcher: Arc<JobDispatcher>,
    executor: Executor,
}

impl Rig {
    fn new(store: Option<&FakeStore>) -> Self {
        let executor = Executor::new("a").unwrap();
        let options = Options {
            max_backlog: None,
            ..Options::default()
        };
        let open = || Ok(store.map(|store| Box::new(store.clone()) as Box<dyn Store>));
        let dispatcher = JobDispatcher::with_store(std::slice::from_ref(&executor), &options, open);
        Self {
            dispatcher: Arc::new(dispatcher.unwrap()),
            executor,
        }
    }

    fn spawn<T: Send + 'static>(
        &self,
        body: impl FnOnce(Self) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let rig = self.clone();
        thread::spawn(move || body(rig))
    }

    /// Waits for a job, and completes it.
    fn work(self) -> Result<JobId> {
        let lease = self
            .executor
            .start_next_job(None)?
            .expect("it waits for ever");
        lease.complete().map(|()| lease.job_id())
    }
}

fn join<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap()
}
