//! The records in memory, each under the number that is its key in the store.
//!
//! Slots are reused, so the store's keys stay few however many jobs pass. But a freed slot rests
//! for a while, because the store inserts fastest among keys that it has not seen lately.

use std::collections::VecDeque;

use super::record::Record;

/// Names a job's record.
pub(crate) type Slot = u32;

const RESTING_SLOTS: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Slots {
    records: Vec<Option<Record>>,
    /// Longest free first.
    free: VecDeque<Slot>,
}

impl Slots {
    pub fn holding(held: &[(Slot, Record)]) -> Self {
        let count = held.iter().map(|&(slot, _)| slot as usize + 1).max();
        let mut records = vec![None; count.unwrap_or(0)];
        for &(slot, record) in held {
            records[slot as usize] = Some(record);
        }
        let free = (0..).zip(&records).filter(|(_, record)| record.is_none());
        let free = free.map(|(slot, _)| slot).collect();
        Self { records, free }
    }

    pub fn insert(&mut self, record: Record) -> Slot {
        if self.free.len() > RESTING_SLOTS
            && let Some(slot) = self.free.pop_front()
        {
            self.records[slot as usize] = Some(record);
            return slot;
        }
        self.records.push(Some(record));
        Slot::try_from(self.records.len() - 1).expect("memory runs out before 2^32 jobs are held")
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Record> {
        self.records[slot as usize].as_mut()
    }

    pub fn remove(&mut self, slot: Slot) {
        self.records[slot as usize] = None;
        self.free.push_back(slot);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Record)> {
        let slots = (0..).zip(&self.records);
        slots.filter_map(|(slot, record)| Some((slot, record.as_ref()?)))
    }
}
