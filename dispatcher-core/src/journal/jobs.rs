//! A dispatcher's journal: one record for each job that is unfinished or dead.
//!
//! A record's key is a slot that later jobs reuse, so the store never holds more keys than there
//! were jobs at one time. The order of the jobs is kept in the records.

use slab::Slab;

use super::{Bytes, Log, Store, Write, log::Turn};
use crate::JobId;
use crate::error::{Result, refuse};
use crate::scheduling::{NEVER, Terms, Time};

/// Names a job's record.
pub(crate) type Slot = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Waiting = 0,
    Running = 1,
    Dead = 2,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Record {
    /// Grows with each acceptance and each death.
    order: u64,
    pub id: JobId,
    /// The deadline is on the dispatcher's clock.
    pub terms: Terms,
    pub failures: u32,
    pub stage: Stage,
}

/// The stored form of a deadline that never comes.
const NO_DEADLINE: i64 = i64::MAX;

impl Record {
    fn encode(&self, epoch: Time) -> [u8; 33] {
        let deadline = match self.terms.deadline {
            NEVER => NO_DEADLINE,
            deadline => deadline.saturating_add(epoch),
        };
        let mut bytes = [0; 33];
        bytes[..8].copy_from_slice(&self.order.to_be_bytes());
        bytes[8..16].copy_from_slice(&self.id.to_be_bytes());
        bytes[16..24].copy_from_slice(&deadline.to_be_bytes());
        bytes[24..28].copy_from_slice(&self.terms.priority.to_be_bytes());
        bytes[28..32].copy_from_slice(&self.failures.to_be_bytes());
        bytes[32] = self.stage as u8;
        bytes
    }

    fn decode(bytes: &[u8], epoch: Time) -> Option<Self> {
        let (order, bytes) = bytes.split_first_chunk()?;
        let (id, bytes) = bytes.split_first_chunk()?;
        let (deadline, bytes) = bytes.split_first_chunk()?;
        let (priority, bytes) = bytes.split_first_chunk()?;
        let (failures, stage) = bytes.split_first_chunk()?;
        Some(Self {
            order: u64::from_be_bytes(*order),
            id: i64::from_be_bytes(*id),
            terms: Terms {
                priority: i32::from_be_bytes(*priority),
                deadline: match i64::from_be_bytes(*deadline) {
                    NO_DEADLINE => NEVER,
                    deadline => deadline.saturating_sub(epoch).min(NEVER),
                },
            },
            failures: u32::from_be_bytes(*failures),
            stage: match stage {
                [0] => Stage::Waiting,
                [1] => Stage::Running,
                [2] => Stage::Dead,
                _ => return None,
            },
        })
    }
}

/// What a journal held when it was opened, in order.
pub(crate) type Restored = Vec<(Slot, Record)>;

/// Turns what happens to jobs into writes. It works under the scheduling lock, and does no I/O.
#[derive(Debug)]
pub(crate) struct Recorder {
    records: Slab<Record>,
    next_order: u64,
    /// When the dispatcher's clock stood at 0, in the stored deadlines' terms.
    epoch: Time,
    syncs_accepts: bool,
    writes: Vec<Write>,
    wants_sync: bool,
}

impl Recorder {
    pub fn load(store: &dyn Store, epoch: Time, syncs_accepts: bool) -> Result<(Self, Restored)> {
        let mut restored = Restored::new();
        store.scan(&mut |key, value| {
            let (Ok(slot), Some(record)) = (key.try_into(), Record::decode(value, epoch)) else {
                return refuse!(
                    Journal,
                    "the journal has a record that is no job: restore it from a backup"
                );
            };
            restored.push((Slot::from_be_bytes(slot), record));
            Ok(())
        })?;
        let records = restored.iter().map(|&(slot, job)| (slot as usize, job));
        let records = records.collect();
        restored.sort_unstable_by_key(|(_, record)| record.order);
        let recorder = Self {
            records,
            next_order: restored.last().map_or(0, |(_, record)| record.order + 1),
            epoch,
            syncs_accepts,
            writes: Vec::new(),
            wants_sync: false,
        };
        Ok((recorder, restored))
    }

    #[inline(never)]
    pub fn accept(&mut self, id: JobId, terms: Terms) -> Slot {
        let order = self.take_order();
        let slot = self.records.insert(Record {
            order,
            id,
            terms,
            failures: 0,
            stage: Stage::Waiting,
        });
        let slot = Slot::try_from(slot).expect("memory runs out before 2^32 jobs are held");
        self.wants_sync |= self.syncs_accepts;
        self.write(slot);
        slot
    }

    #[inline(never)]
    pub fn update(&mut self, slot: Slot, stage: Stage, failures: u32) {
        if stage == Stage::Dead {
            self.records[slot as usize].order = self.take_order();
        }
        let record = &mut self.records[slot as usize];
        (record.stage, record.failures) = (stage, failures);
        self.write(slot);
    }

    #[inline(never)]
    pub fn remove(&mut self, slot: Slot) {
        self.records.remove(slot as usize);
        self.write(slot);
    }

    /// Records the running jobs as waiting, so that reopening charges them no failure.
    pub fn recall_running(&mut self) {
        let running = self
            .records
            .iter()
            .filter(|(_, r)| r.stage == Stage::Running);
        let running: Vec<_> = running.map(|(slot, r)| (slot, r.failures)).collect();
        for (slot, failures) in running {
            self.update(slot as Slot, Stage::Waiting, failures);
        }
    }

    /// Queues the writes since last time; `None` if there are none.
    pub fn submit(&mut self, log: &Log) -> Option<Turn> {
        let sync = std::mem::take(&mut self.wants_sync);
        (!self.writes.is_empty()).then(|| log.queue(&mut self.writes, sync))
    }

    fn take_order(&mut self) -> u64 {
        self.next_order += 1;
        self.next_order - 1
    }

    fn write(&mut self, slot: Slot) {
        let record = self.records.get(slot as usize);
        self.writes.push(Write {
            key: Bytes::from(slot.to_be_bytes()),
            value: record.map(|record| Bytes::from(record.encode(self.epoch))),
        });
    }
}
