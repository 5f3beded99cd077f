//! What survives the process: a dispatcher's jobs, and a pool's results.
//!
//! `jobs` and `results` decide what is written, `log` batches the writes of concurrent callers,
//! and a [`Store`] keeps them. `docs/journal.md` describes the format.

#[cfg(feature = "journal")]
mod disk;
mod jobs;
mod log;
mod record;
mod results;
mod slots;

use std::fmt::Debug;
use std::path::Path;

pub(crate) use jobs::{Recorder, Restored};
pub(crate) use log::Log;
pub(crate) use record::Stage;
pub use results::ResultJournal;
pub(crate) use slots::Slot;

use crate::error::Result;

#[cfg(feature = "journal")]
pub(crate) type Bytes = fjall::Slice;
#[cfg(not(feature = "journal"))]
pub(crate) type Bytes = Vec<u8>;

/// Whose journal it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Dispatcher,
    Pool,
}

/// Sets a key of two bytes or more, or removes it if there is no value.
#[derive(Debug)]
pub(crate) struct Write {
    pub key: Bytes,
    pub value: Option<Bytes>,
}

/// Is shown a key and its value.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

/// An ordered map that outlives the process. Only reads overlap with other calls.
pub(crate) trait Store: Debug + Send + Sync {
    /// Hands all of `writes`, whose keys differ, to the operating system, or none. With `sync`,
    /// they and all earlier ones are then on disk.
    fn commit(&self, writes: Vec<Write>, sync: bool) -> Result<()>;

    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>>;

    /// The keys that start with `prefix`, which is two bytes or more.
    fn keys(&self, prefix: &[u8]) -> Result<Vec<Bytes>>;

    /// Visits every entry, in the order of the keys.
    fn scan(&self, visit: Visitor<'_>) -> Result<()>;

    /// Syncs, and gives the store up to the next owner.
    fn close(&self) -> Result<()>;

    /// Gives the store up as a crash would.
    fn abandon(&self);
}

/// Opens the journal at `path`, or makes one there.
#[cfg(feature = "journal")]
pub(crate) fn open(path: &Path, kind: Kind) -> Result<Box<dyn Store>> {
    Ok(Box::new(disk::Disk::open(path, kind)?))
}

#[cfg(not(feature = "journal"))]
pub(crate) fn open(path: &Path, _: Kind) -> Result<Box<dyn Store>> {
    crate::error::refuse!(
        Journal,
        "cannot open the journal {path:?}: build dispatcher-core with its feature \"journal\""
    )
}
