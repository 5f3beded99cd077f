//! The thread for what no unit's report prompts: the job's timeout, writing to the journal, and
//! launching units that were held back. A job that needs none of these has none.

use std::sync::Arc;
use std::time::Duration;

use super::host::Host;
use super::pump::Driver;
use crate::pool::Backend;
use crate::workflow::Fault;

/// How soon it sees that executors have been added, or that the controller has stopped reading.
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
        let mut nap = self.timeout.map_or(TICK, |limit| limit.min(TICK));
        loop {
            self.chores.wait(Some(nap));
            self.chores.lower();
            if self.done.is_raised() {
                return;
            }
            self.settle_stored();
            if let Some(limit) = self.timeout {
                let Some(left) = limit.checked_sub(self.started.elapsed()) else {
                    self.abort(Fault::TimedOut(limit));
                    return;
                };
                nap = left.min(TICK);
            }
            self.pump();
        }
    }
}
