//! A dispatcher's journal: one record for each job that is unfinished or dead.

use super::record::{Record, Stage};
use super::slots::{Slot, Slots};
use super::{Bytes, Log, Store, Write, log::Turn};
use crate::JobId;
use crate::error::{Result, refuse};
use crate::scheduling::{Terms, Time};

/// What a journal held when it was opened, in order.
pub(crate) type Restored = Vec<(Slot, Record)>;

/// Turns what happens to jobs into writes. It works under the scheduling lock, and does no I/O.
#[derive(Debug)]
pub(crate) struct Recorder {
    records: Slots,
    next_order: i64,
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
        restored.sort_unstable_by_key(|(_, record)| record.order);
        let recorder = Self {
            records: Slots::holding(&restored),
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
        self.wants_sync |= self.syncs_accepts;
        self.write(slot);
        slot
    }

    #[inline(never)]
    pub fn update(&mut self, slot: Slot, stage: Stage, failures: u32) {
        let death = (stage == Stage::Dead).then(|| self.take_order());
        let record = self.records.get_mut(slot).expect("every job has a record");
        record.order = death.unwrap_or(record.order);
        (record.stage, record.failures) = (stage, failures);
        self.write(slot);
    }

    #[inline(never)]
    pub fn remove(&mut self, slot: Slot) {
        self.records.remove(slot);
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
            self.update(slot, Stage::Waiting, failures);
        }
    }

    /// Queues the writes since last time; `None` if there are none.
    pub fn submit(&mut self, log: &Log) -> Option<Turn> {
        let sync = std::mem::take(&mut self.wants_sync);
        (!self.writes.is_empty()).then(|| log.queue(&mut self.writes, sync))
    }

    fn take_order(&mut self) -> i64 {
        self.next_order += 1;
        self.next_order - 1
    }

    fn write(&mut self, slot: Slot) {
        let record = self.records.get_mut(slot);
        self.writes.push(Write {
            key: Bytes::from(slot.to_be_bytes()),
            value: record.map(|record| record.encode(self.epoch)),
        });
    }
}
