//! A pool's journal: results that are kept under a function's name and the user's key.

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use crate::ResultJournal;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::sync::{Mutex, lock};

/// Results that may wait for the disk before those who bring more have to.
const MAX_UNWRITTEN: usize = 1024;

/// The user's key, and the name of the work.
type Pair = (Vec<u8>, Vec<u8>);

struct Write {
    pair: Pair,
    value: Vec<u8>,
    then: Box<dyn FnOnce(Result<()>) + Send>,
}

/// What is known of some work.
pub enum Recalled<H> {
    /// It has been done, and this is its result.
    Stored(Vec<u8>),
    /// It is waiting or running, under this handle.
    Unfinished(H),
    /// It is the caller's to do.
    New(Claim<H>),
}

/// Stored results, and the handles `H` of the jobs that will give the others. Results are written
/// by a thread of their own, many to a sync, so that no executor waits for the disk.
pub struct KeyedResults<H> {
    journal: Arc<ResultJournal>,
    unfinished: Mutex<HashMap<Pair, H>>,
    writer: Mutex<Option<(SyncSender<Write>, JoinHandle<()>)>>,
}

impl<H: Clone + Send + 'static> KeyedResults<H> {
    /// Opens the journal at `path`, or makes one.
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let journal = Arc::new(ResultJournal::open(path)?);
        let (sender, receiver) = sync_channel(MAX_UNWRITTEN);
        let written = journal.clone();
        let thread = std::thread::Builder::new().name("result-journal".into());
        let thread = thread.spawn(move || write_batches(&written, &receiver));
        let thread = thread.map_err(|error| {
            let message = format!("cannot start the journal's thread: {error}");
            Error::new(ErrorKind::Journal, message)
        })?;
        Ok(Arc::new(Self {
            journal,
            unfinished: Mutex::new(HashMap::new()),
            writer: Mutex::new(Some((sender, thread))),
        }))
    }

    /// Refuses a job unless it has a key exactly when its pool has a journal.
    #[inline]
    pub fn check_keying(has_journal: bool, has_key: bool) -> Result<()> {
        match (has_journal, has_key) {
            (true, false) => refuse!(
                InvalidArgument,
                "this pool has a journal, so every job needs a key: submit it through \
                 options(key=...)"
            ),
            (false, true) => refuse!(
                InvalidArgument,
                "a key names a result in a journal, and this pool has none: make it with \
                 journal=..., or leave the key out"
            ),
            _ => Ok(()),
        }
    }

    /// The journal, for work that keeps several results under one key.
    pub fn journal(&self) -> &Arc<ResultJournal> {
        &self.journal
    }

    /// Looks up the work called `name` under `key`. If it is new, `handle` stands for it until the
    /// claim is stored or dropped.
    pub fn recall(self: &Arc<Self>, key: &[u8], name: &[u8], handle: &H) -> Result<Recalled<H>> {
        ResultJournal::check_key(key, name)?;
        let pair = (key.to_vec(), name.to_vec());
        // Held through the read: a claim ends only after its result can be read.
        let mut unfinished = lock(&self.unfinished);
        if let Some(handle) = unfinished.get(&pair) {
            return Ok(Recalled::Unfinished(handle.clone()));
        }
        if let Some(value) = self.journal.get(key, name)? {
            return Ok(Recalled::Stored(value));
        }
        unfinished.insert(pair.clone(), handle.clone());
        let results = Arc::downgrade(self);
        Ok(Recalled::New(Claim { results, pair }))
    }

    /// Stores a result in the background, and calls `then` once it is on disk or cannot be.
    /// Results reach the disk in the order given. `then` must not store, nor wait for one that does.
    pub fn store(
        &self,
        key: Vec<u8>,
        name: Vec<u8>,
        value: Vec<u8>,
        then: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        let (pair, then) = ((key, name), Box::new(then));
        let sender = lock(&self.writer).as_ref().map(|writer| writer.0.clone());
        let write = Write { pair, value, then };
        let unsent = match sender {
            Some(sender) => sender.send(write).err().map(|unsent| unsent.0),
            None => Some(write),
        };
        if let Some(write) = unsent {
            (write.then)(refuse!(Closed, "the pool's journal is closed"));
        }
    }

    /// Drops the results under `key`, and returns how many.
    pub fn forget(&self, key: &[u8]) -> Result<usize> {
        self.journal.forget(key)
    }

    /// Writes what is waiting, and closes the journal.
    pub fn close(&self) -> Result<()> {
        let writer = lock(&self.writer).take();
        if let Some((sender, thread)) = writer {
            drop(sender);
            drop(thread.join());
        }
        self.journal.close()
    }
}

fn write_batches(journal: &ResultJournal, writes: &Receiver<Write>) {
    fn entry(write: &Write) -> (&[u8], &[u8], &[u8]) {
        (&write.pair.0, &write.pair.1, &write.value)
    }
    while let Ok(first) = writes.recv() {
        let more = writes.try_iter().take(MAX_UNWRITTEN);
        let batch: Vec<_> = std::iter::once(first).chain(more).collect();
        let written = journal.put_all(&batch.iter().map(entry).collect::<Vec<_>>());
        for write in batch {
            // One result that is too large must not fail the others.
            let written = match &written {
                Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                    journal.put_all(&[entry(&write)])
                }
                _ => written.clone(),
            };
            (write.then)(written);
        }
    }
}

/// The right to store one result. Dropping it lets the work be submitted anew.
pub struct Claim<H> {
    results: Weak<KeyedResults<H>>,
    pair: Pair,
}

impl<H: Clone + Send + 'static> Claim<H> {
    /// As [`KeyedResults::store`]. The claim has ended by the time `then` is called.
    pub fn store(self, value: Vec<u8>, then: impl FnOnce(Result<()>) + Send + 'static) {
        let Some(results) = self.results.upgrade() else {
            return then(refuse!(Closed, "the pool's journal is closed"));
        };
        let (key, name) = self.pair.clone();
        results.store(key, name, value, move |written| {
            drop(self);
            then(written);
        });
    }
}

impl<H> Drop for Claim<H> {
    fn drop(&mut self) {
        if let Some(results) = self.results.upgrade() {
            let handle = lock(&results.unfinished).remove(&self.pair);
            drop(handle);
        }
    }
}
