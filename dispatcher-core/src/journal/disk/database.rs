//! Every call to fjall.

use std::error::Error;
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use fjall::{Keyspace, KeyspaceCreateOptions, KvSeparationOptions, PersistMode};

use super::checkpoint::Checkpoint;
use super::damaged;
use super::folder::{DATABASE, Folder};
use crate::journal::{Bytes, Kind, Visitor, Write};

/// Holds the number of the last synced commit. It sorts before the callers' longer keys.
const SYNC_NUMBER_KEY: [u8; 1] = [0];
const FIRST_CALLERS_KEY: [u8; 2] = [0, 0];

/// A commit that comes this long after the last sync is synced, though its caller did not ask.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A larger one falls out of the CPU's cache, and a smaller one is flushed too often.
const MEMTABLE_BYTES: u64 = 4 << 20;
const CACHE_BYTES: u64 = 8 << 20;

pub(super) struct Database {
    entries: Keyspace,
    database: fjall::Database,
    progress: Mutex<Progress>,
}

struct Progress {
    checkpoint: Checkpoint,
    synced_at: Instant,
    bytes_since_flush_check: u64,
}

impl Database {
    pub fn open(folder: &Folder, kind: Kind) -> io::Result<Self> {
        // A lone worker can block on its own full queue.
        let builder = fjall::Database::builder(folder.path().join(DATABASE)).worker_threads(2);
        let database = builder.cache_size(CACHE_BYTES).open().map_err(cause)?;
        let options = || {
            let large_values_apart = (kind == Kind::Pool).then(KvSeparationOptions::default);
            KeyspaceCreateOptions::default()
                .max_memtable_size(MEMTABLE_BYTES)
                .with_kv_separation(large_values_apart)
        };
        let entries = database.keyspace("entries", options).map_err(cause)?;
        let number = entries.get(SYNC_NUMBER_KEY).map_err(cause)?;
        let number = number.and_then(|bytes| bytes.first_chunk().copied());
        let checkpoint = Checkpoint::open(folder, number.map_or(0, u64::from_be_bytes))?;
        Ok(Self {
            entries,
            database,
            progress: Mutex::new(Progress {
                checkpoint,
                synced_at: Instant::now(),
                bytes_since_flush_check: u64::MAX,
            }),
        })
    }

    pub fn commit(&self, mut writes: Vec<Write>, sync: bool) -> io::Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.bytes_since_flush_check > MEMTABLE_BYTES / 64 {
            progress.bytes_since_flush_check = 0;
            self.wait_for_flushes()?;
        }
        let length = |w: &Write| w.key.len() + w.value.as_ref().map_or(0, |value| value.len());
        progress.bytes_since_flush_check += writes.iter().map(length).sum::<usize>() as u64;

        if !sync && progress.synced_at.elapsed() < SYNC_INTERVAL {
            return self.write(writes, PersistMode::Buffer).map_err(cause);
        }
        writes.push(Write {
            key: SYNC_NUMBER_KEY.into(),
            value: Some(progress.checkpoint.next().to_be_bytes().into()),
        });
        self.write(writes, PersistMode::SyncData).map_err(cause)?;
        progress.synced_at = Instant::now();
        progress.checkpoint.advance()
    }

    fn write(&self, mut writes: Vec<Write>, mode: PersistMode) -> fjall::Result<()> {
        // Most starts and ends come alone, and are cheaper without a batch.
        if writes.len() == 1
            && mode == PersistMode::Buffer
            && let Some(Write { key, value }) = writes.pop()
        {
            return match value {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(key),
            };
        }
        let mut batch = self.database.batch().durability(Some(mode));
        for Write { key, value } in writes {
            match value {
                Some(value) => batch.insert(&self.entries, key, value),
                None => batch.remove(&self.entries, key),
            }
        }
        batch.commit()
    }

    /// fjall makes a writer wait when flushes fall behind, and waits for ever if they then fail, as
    /// on a full disk. This waits sooner, and notices.
    fn wait_for_flushes(&self) -> io::Result<()> {
        while self.entries.sealed_memtable_count() >= 2 {
            self.database.persist(PersistMode::Buffer).map_err(cause)?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    pub fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let value = self.entries.get(key).map_err(cause)?;
        Ok(value.map(|value| value.to_vec()))
    }

    pub fn keys(&self, prefix: &[u8]) -> io::Result<Vec<Bytes>> {
        let entries = self.entries.prefix(prefix);
        entries.map(|entry| entry.key().map_err(cause)).collect()
    }

    pub fn scan(&self, visit: Visitor<'_>) -> io::Result<()> {
        for entry in self.entries.range(FIRST_CALLERS_KEY..) {
            let (key, value) = entry.into_inner().map_err(cause)?;
            visit(&key, &value).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Syncs, and returns once fjall's threads have stopped.
    pub fn close(self) -> io::Result<()> {
        self.database.persist(PersistMode::SyncAll).map_err(cause)
    }
}

/// The operating system's error if there is one underneath.
fn cause(error: fjall::Error) -> io::Error {
    let mut chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let code = chain.find_map(|error| error.downcast_ref::<io::Error>()?.raw_os_error());
    match (code, error) {
        (Some(code), _) => io::Error::from_raw_os_error(code),
        (_, fjall::Error::Poisoned) => {
            io::Error::other("a write in the background failed (the disk may be full)")
        }
        (_, fjall::Error::Locked) => io::Error::other("another process has its database open"),
        (_, error) => damaged(format_args!("{error:?}")),
    }
}
