//! A pool's journal: results, each under a key and a function's name.

use std::path::Path;

use super::{Bytes, Kind, Log, Write};
use crate::error::{Result, refuse};

/// Stores results durably. Any thread may call it; a process forked from its owner may not.
///
/// A failed write closes it, and so does dropping it.
#[derive(Debug)]
pub struct ResultJournal(Log);

impl ResultJournal {
    /// The most bytes that a key and a name may have together.
    pub const MAX_KEY_BYTES: usize = 65_000;
    /// The most bytes that a value may have: 2 GiB.
    pub const MAX_VALUE_BYTES: usize = 1 << 31;

    /// Opens the pool's journal in the folder `path`, or makes one there.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(Log::new(super::open(path, Kind::Pool)?)))
    }

    /// Refuses a key and a name that are too long to store.
    pub fn check_key(key: &[u8], name: &[u8]) -> Result<()> {
        let (length, limit) = (key.len() + name.len(), Self::MAX_KEY_BYTES);
        if length > limit {
            return refuse!(
                InvalidArgument,
                "the key and the function's name have {length} bytes, and a journal takes \
                 {limit}: use a shorter key, such as a hash of this one"
            );
        }
        Ok(())
    }

    /// Refuses a value that is too large to store.
    pub fn check_value(value: &[u8]) -> Result<()> {
        let (length, limit) = (value.len(), Self::MAX_VALUE_BYTES);
        if length > limit {
            return refuse!(
                InvalidArgument,
                "the result has {length} bytes, and a journal takes {limit}: write it to a file, \
                 and return the path"
            );
        }
        Ok(())
    }

    /// The value stored under `key` and `name`.
    pub fn get(&self, key: &[u8], name: &[u8]) -> Result<Option<Vec<u8>>> {
        let key = store_key(key, name)?;
        self.0.check_owner()?;
        self.0.store().get(&key)
    }

    /// Stores every `(key, name, value)` or none, and returns once they are on disk. Concurrent
    /// callers share syncs.
    pub fn put_all(&self, entries: &[(&[u8], &[u8], &[u8])]) -> Result<()> {
        let write = |&(key, name, value): &(&[u8], &[u8], &[u8])| {
            Self::check_value(value)?;
            Ok(Write {
                key: store_key(key, name)?,
                value: Some(Bytes::from(value)),
            })
        };
        let mut writes = entries.iter().map(write).collect::<Result<_>>()?;
        self.0.check_owner()?;
        self.0.wait(self.0.queue(&mut writes, true))
    }

    /// Drops every name under exactly `key`, and returns how many once that is on disk.
    pub fn forget(&self, key: &[u8]) -> Result<usize> {
        let prefix = store_key(key, b"")?;
        self.0.check_owner()?;
        let keys = self.0.store().keys(&prefix)?.into_iter();
        let mut writes: Vec<_> = keys.map(|key| Write { key, value: None }).collect();
        let count = writes.len();
        self.0.wait(self.0.queue(&mut writes, true))?;
        Ok(count)
    }

    /// Gives the journal up to its next owner. Closing again, or in a forked child, does nothing.
    pub fn close(&self) -> Result<()> {
        if self.0.is_inherited() {
            return Ok(());
        }
        self.0.close()
    }
}

/// The key's length comes first, so that no key is a prefix of another.
fn store_key(key: &[u8], name: &[u8]) -> Result<Bytes> {
    ResultJournal::check_key(key, name)?;
    let length = (key.len() as u16).to_be_bytes();
    Ok(Bytes::from(&[&length, key, name].concat()[..]))
}
