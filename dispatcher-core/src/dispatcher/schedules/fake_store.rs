//! A store in memory that tells what a kill or a power cut would leave.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Result, refuse};
use crate::journal::{Bytes, Store, Visitor, Write};
use crate::sync::{Mutex, MutexGuard, lock};

pub type Entries = BTreeMap<Bytes, Bytes>;

#[derive(Debug, Default)]
pub struct Disk {
    pub written: Entries,
    pub synced: Entries,
    pub syncs: usize,
    /// How many commits succeed before the disk is full.
    pub room: Option<usize>,
    pub given_up: bool,
    is_busy: bool,
}

#[derive(Debug, Clone, Default)]
pub struct FakeStore {
    disk: Arc<Mutex<Disk>>,
    /// Commits stall while a test holds this.
    pub gate: Arc<Mutex<()>>,
}

impl FakeStore {
    pub fn disk(&self) -> MutexGuard<'_, Disk> {
        lock(&self.disk)
    }

    /// Lets other threads run in the middle of a call, and checks that none of them makes another.
    fn exclusively<T>(&self, action: impl FnOnce(&mut Disk) -> T) -> T {
        let was_busy = std::mem::replace(&mut self.disk().is_busy, true);
        assert!(!was_busy, "two writers at once");
        drop(lock(&self.gate));
        let mut disk = self.disk();
        assert!(!disk.given_up, "a write after the end");
        disk.is_busy = false;
        action(&mut disk)
    }
}

impl Store for FakeStore {
    fn commit(&self, writes: Vec<Write>, sync: bool) -> Result<()> {
        self.exclusively(|disk| {
            if disk.room == Some(0) {
                return refuse!(Journal, "the disk is full");
            }
            disk.room = disk.room.map(|room| room - 1);
            assert!(writes.is_sorted_by(|a, b| a.key < b.key));
            for Write { key, value } in writes {
                match value {
                    Some(value) => disk.written.insert(key, value),
                    None => disk.written.remove(&key),
                };
            }
            if sync {
                disk.synced = disk.written.clone();
                disk.syncs += 1;
            }
            Ok(())
        })
    }

    fn get(&self, _: &[u8]) -> Result<Option<Vec<u8>>> {
        unreachable!("a dispatcher only scans")
    }

    fn keys(&self, _: &[u8]) -> Result<Vec<Bytes>> {
        unreachable!("a dispatcher only scans")
    }

    fn scan(&self, visit: Visitor<'_>) -> Result<()> {
        let disk = self.disk();
        disk.written
            .iter()
            .try_for_each(|(key, value)| visit(key, value))
    }

    fn close(&self) -> Result<()> {
        self.exclusively(|disk| (disk.synced, disk.given_up) = (disk.written.clone(), true));
        Ok(())
    }

    fn abandon(&self) {
        self.exclusively(|disk| disk.given_up = true);
    }
}
