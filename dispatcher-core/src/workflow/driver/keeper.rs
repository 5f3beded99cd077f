//! The thread for what no unit's report prompts: the job's timeout, writing to the journal, and
//! launching units that were held back. A job that needs none of these has none.

use std::sync::Arc;
use std::time::Duration;

use super::host::Host;
use super::pump::Driver;
use crate::pool::Backend;
use crate::sync::lock;
use crate::workflow::Fault;

/// While units are held back, how soon it sees that executors have been added, or that the
/// controller has stopped reading.
const TICK: Duration = Duration::from_millis(25);

impl<H: Host> Driver<H> {
    pub(super) fn start_keeper(self: &Arc<Self>) {
        let driver = self.clone();
        let keep = Box::new(move || driver.keep());
        if let Err(error) = self.pool.backend().spawn(None, keep) {
            self.abort(Fault::Refused(error));
        }
    }

    fn keep(self: &Arc<Self>) {
        loop {
            let tick = {
                let mut state = lock(&self.state);
                state.is_watched = state.machine.has_ready();
                state.is_watched.then_some(TICK)
            };
            let left = (self.timeout).map(|limit| limit.saturating_sub(self.started.elapsed()));
            let nap = tick.into_iter().chain(left).min();
            // Only a result to be stored comes soon enough to spin for.
            match self.store {
                Some(_) => self.chores.wait(nap),
                None => self.chores.sleep(nap),
            };
            self.chores.lower();
            if self.done.is_raised() {
                return;
            }
            self.settle_stored();
            if let Some(limit) = self
                .timeout
                .filter(|&limit| self.started.elapsed() >= limit)
            {
                self.abort(Fault::TimedOut(limit));
                return;
            }
            self.pump();
        }
    }
}
