//! What a journal adds to a dispatcher: restoring its jobs, and waiting for its writes.

use super::ledger::Ledger;
use super::options::{DiskWaitHook, Options};
use super::state::{Locked, Shared, State};
use crate::error::Result;
use crate::journal::{Log, Recorder, Restored, Store};
use crate::scheduling::Time;

#[derive(Debug)]
pub(super) struct Journal {
    pub log: Log,
    hook: Option<DiskWaitHook>,
}

impl Journal {
    /// Runs `wait` inside the caller's hook.
    fn await_disk(&self, wait: impl Fn(&Log) -> Result<()> + Sync) -> Result<()> {
        let mut outcome = None;
        if let Some(hook) = self.hook {
            hook(&mut || outcome = Some(wait(&self.log)));
        }
        outcome.unwrap_or_else(|| wait(&self.log))
    }
}

impl Shared {
    /// Records all changes in `store` from now on, and returns the jobs that it holds.
    pub fn attach(&mut self, store: Box<dyn Store>, options: &Options) -> Result<Restored> {
        let log = Log::new(store);
        let (recorder, restored) = Recorder::load(log.store(), self.clock.epoch(), options.sync)?;
        self.lock().ledger.recorder = Some(Box::new(recorder));
        let hook = options.around_disk_wait;
        self.journal = Some(Box::new(Journal { log, hook }));
        Ok(restored)
    }

    /// Whether this is a forked child's copy of a dispatcher that has a journal.
    #[inline(always)]
    pub fn is_inherited(&self) -> bool {
        self.journal.as_ref().is_some_and(|j| j.log.is_inherited())
    }

    #[inline(always)]
    pub fn check_owner(&self) -> Result<()> {
        self.journal
            .as_ref()
            .map_or(Ok(()), |j| j.log.check_owner())
    }

    /// Queues a change's records under the lock, so that they are in the order of the changes, and
    /// waits for them after the unlock.
    pub fn publish_durably(&self, journal: &Journal, mut state: Locked<'_>) -> Result<()> {
        let turn = recorder(&mut state.ledger).submit(&journal.log);
        Self::wake_workers(state);
        let Some(turn) = turn else { return Ok(()) };
        let written = journal.await_disk(|log| log.wait(turn));
        written.inspect_err(|_| self.lock().close())
    }

    /// Ends the journal of a dispatcher that has been closed.
    pub fn close_journal(journal: &Journal, mut state: Locked<'_>) -> Result<()> {
        let recorder = recorder(&mut state.ledger);
        recorder.recall_running();
        // Closing the log commits this turn.
        let _ = recorder.submit(&journal.log);
        drop(state);
        journal.await_disk(Log::close)
    }
}

impl State {
    /// Takes back a journal's jobs, as returning jobs.
    pub fn restore(&mut self, restored: Restored, now: Time) {
        let returning = self.ledger.restore(restored);
        self.scheduler.give_back(returning.into_iter(), now);
    }
}

fn recorder(ledger: &mut Ledger) -> &mut Recorder {
    let recorder = ledger.recorder.as_mut();
    recorder.expect("a dispatcher with a journal has a recorder")
}
