//! Group commit: callers queue their writes, and one of them commits the whole queue.
//!
//! Writes reach the store in the order queued, so after a crash it holds a state that the owner
//! really was in. The queue's lock is a leaf, and is never held while the store works.
//!
//! Nobody sleeps for ever: a caller sleeps only while another is the writer, it checks that under
//! the lock, and a writer wakes all sleepers when it steps down.

use std::mem::{forget, take};

use super::{Store, Write};
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::sync::{self, Condvar, Mutex, MutexGuard, lock};

/// A caller's place in the order of writes.
#[derive(Debug, Clone, Copy)]
#[must_use = "nothing is written until somebody waits for it"]
pub(crate) struct Turn(u64);

#[derive(Debug, Default)]
struct Queue {
    writes: Vec<Write>,
    wants_sync: bool,
    last_queued: u64,
    last_committed: u64,
    has_writer: bool,
    sleepers: usize,
    /// Why the store has been given up, which is the answer to every turn still uncommitted.
    ended: Option<Error>,
}

#[derive(Debug)]
pub(crate) struct Log {
    /// `None` only while it is dropped.
    store: Option<Box<dyn Store>>,
    /// Much cheaper than asking for the process ID on every call.
    forks: forkguard::Guard,
    queue: Mutex<Queue>,
    writer_left: Condvar,
}

impl Log {
    pub fn new(store: Box<dyn Store>) -> Self {
        Self {
            store: Some(store),
            forks: forkguard::new(),
            queue: Mutex::new(Queue::default()),
            writer_left: Condvar::new(),
        }
    }

    pub fn store(&self) -> &dyn Store {
        self.store.as_deref().expect("the log is alive")
    }

    /// Whether this process is a fork of the owner. It must then leave the store alone, and also
    /// the locks, which threads that it lacks may hold.
    pub fn is_inherited(&self) -> bool {
        self.forks.clone().detected_fork()
    }

    pub fn check_owner(&self) -> Result<()> {
        if self.is_inherited() {
            return refuse!(
                Journal,
                "the journal belongs to the process that this one was forked from: use it there, \
                 or open another journal here"
            );
        }
        Ok(())
    }

    /// Queues `writes` to be committed together. It never waits for the disk.
    pub fn queue(&self, writes: &mut Vec<Write>, sync: bool) -> Turn {
        let mut queue = lock(&self.queue);
        if queue.ended.is_some() {
            writes.clear();
        } else if queue.writes.is_empty() {
            queue.writes = take(writes);
        } else {
            queue.writes.extend(take(writes));
        }
        queue.wants_sync |= sync;
        queue.last_queued += 1;
        Turn(queue.last_queued)
    }

    /// Returns once `turn` is committed. A failure ends the log.
    pub fn wait(&self, turn: Turn) -> Result<()> {
        let mut queue = lock(&self.queue);
        while queue.last_committed < turn.0 {
            if let Some(error) = &queue.ended {
                return Err(error.clone());
            }
            if !queue.has_writer {
                return self.write(queue, false);
            }
            queue = self.sleep(queue);
        }
        Ok(())
    }

    /// Commits what is queued, and gives up the store. Closing an ended log does nothing.
    pub fn close(&self) -> Result<()> {
        let mut queue = lock(&self.queue);
        while queue.has_writer {
            queue = self.sleep(queue);
        }
        if queue.ended.is_some() {
            return Ok(());
        }
        self.write(queue, true)
    }

    fn sleep<'a>(&self, mut queue: MutexGuard<'a, Queue>) -> MutexGuard<'a, Queue> {
        queue.sleepers += 1;
        queue = sync::wait(&self.writer_left, queue, None);
        queue.sleepers -= 1;
        queue
    }

    fn write(&self, mut queue: MutexGuard<'_, Queue>, then_close: bool) -> Result<()> {
        queue.has_writer = true;
        let (writes, sync) = (take(&mut queue.writes), take(&mut queue.wants_sync));
        let last = queue.last_queued;
        drop(queue);

        let mut outcome = self.store().commit(last_for_each_key(writes), sync);
        let committed = outcome.is_ok();
        if !committed {
            self.store().abandon();
        } else if then_close {
            outcome = self.store().close();
        }

        let mut queue = lock(&self.queue);
        queue.has_writer = false;
        if committed {
            queue.last_committed = last;
        }
        queue.ended = (outcome.clone().err()).or_else(|| then_close.then(closed));
        let has_sleepers = queue.sleepers > 0;
        drop(queue);
        if has_sleepers {
            self.writer_left.notify_all();
        }
        outcome
    }
}

pub(super) fn closed() -> Error {
    Error::new(ErrorKind::Closed, "the journal is closed: open it again")
}

fn last_for_each_key(mut writes: Vec<Write>) -> Vec<Write> {
    writes.sort_by(|a, b| a.key.cmp(&b.key));
    writes.dedup_by(|later, kept| {
        let is_same_key = later.key == kept.key;
        if is_same_key {
            kept.value = later.value.take();
        }
        is_same_key
    });
    writes
}

impl Drop for Log {
    fn drop(&mut self) {
        if self.is_inherited() {
            // Dropping the store would flush and unlock the owner's files.
            forget(self.store.take());
        } else {
            // Nobody is left to tell of a failure; what was acknowledged is already written.
            let _ = self.close();
        }
    }
}
