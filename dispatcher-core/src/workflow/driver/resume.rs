//! Storing units' results, and finding them again.
//!
//! A record has a unit's value, and the work that it scheduled: IDs, shape and payloads. Recalling
//! it schedules that work again. If the work cannot be stored, neither is the value.

use std::collections::{HashSet, VecDeque};
use std::mem::take;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::pump::Driver;
use super::unit::UnitHandle;
use crate::ResultJournal;
use crate::error::Result;
use crate::pool::Failure;
use crate::sync::{Mutex, lock};
use crate::workflow::{Fault, Name, Plan, Step, UnitId};

/// Where a job's results are stored.
#[derive(Debug, Clone)]
pub struct Resume {
    /// The journal.
    pub journal: Arc<ResultJournal>,
    /// The user's word that the work is the same. Forgetting it drops the job's results.
    pub key: Vec<u8>,
    /// Tells the job from other work under that key, such as by its worker's name.
    pub name: Vec<u8>,
}

impl Resume {
    /// A name for the job itself, under which nothing is stored. Its units' names start with it.
    /// No function's name has a NUL, so none of them is a plain job's.
    pub fn own_name(&self) -> Vec<u8> {
        [&self.name, &b"\0"[..]].concat()
    }
}

/// The work of each call that scheduled some.
type Scheduled = Vec<VecDeque<Step<Vec<u8>>>>;

/// What a unit's record will say besides its value.
pub(super) struct Notes {
    id: UnitId,
    attempt: Mutex<Diary>,
}

#[derive(Default, Serialize, Deserialize)]
struct Diary {
    scheduled: Scheduled,
    #[serde(skip)]
    tags: HashSet<u64>,
    #[serde(skip)]
    is_incomplete: bool,
}

impl Notes {
    pub fn new(id: UnitId) -> Self {
        let attempt = Mutex::default();
        Self { id, attempt }
    }

    /// Notes a call that scheduled work, which is `None` if it cannot be stored.
    pub fn add(&self, work: Option<Plan<Vec<u8>>>) {
        let diary = &mut *lock(&self.attempt);
        let Some(work) = work else {
            diary.is_incomplete = true;
            return;
        };
        diary
            .tags
            .extend(work.units().filter_map(|unit| match unit.name {
                Some(Name::Tag(tag)) => Some(tag),
                _ => None,
            }));
        // In another run, a position or a stranger's tag may mean another unit.
        let is_certain = |name: &Name| match name {
            Name::Id(id) => id.is_explicit(),
            Name::Tag(tag) => diary.tags.contains(tag),
        };
        diary.is_incomplete |= !work.units().flat_map(|u| &u.dependencies).all(is_certain);
        diary.scheduled.push(work.0);
    }

    pub fn clear(&self) {
        *lock(&self.attempt) = Diary::default();
    }
}

/// A unit that settles once its record is on disk.
struct Unwritten<H: Host> {
    unit: UnitHandle<H>,
    value: H::Value,
    name: Vec<u8>,
    record: Vec<u8>,
}

pub(super) struct Store<H: Host> {
    place: Resume,
    /// `None` once the job has ended.
    unwritten: Mutex<Option<Vec<Unwritten<H>>>>,
    /// Held through a write, so that the job's end can wait for one.
    writing: Mutex<()>,
    /// IDs whose record may come from work that has been forgotten.
    distrusted: Mutex<HashSet<UnitId>>,
}

impl<H: Host> Store<H> {
    pub fn new(place: Resume) -> Result<Self> {
        ResultJournal::check_key(&place.key, &place.name)?;
        Ok(Self {
            place,
            unwritten: Mutex::new(Some(Vec::new())),
            writing: Mutex::new(()),
            distrusted: Mutex::default(),
        })
    }

    pub fn distrust(&self, ids: Vec<UnitId>) {
        lock(&self.distrusted).extend(ids);
    }

    fn name_of(&self, id: &UnitId) -> Vec<u8> {
        append(id, self.place.own_name())
    }

    fn read(&self, id: &UnitId) -> Result<Option<Vec<u8>>> {
        if lock(&self.distrusted).contains(id) {
            return Ok(None);
        }
        self.place.journal.get(&self.place.key, &self.name_of(id))
    }

    /// Writes what is waiting, with one sync. After the last time, nothing more is taken.
    fn write(&self, is_last: bool) -> (Vec<Unwritten<H>>, Result<()>) {
        let _writing = lock(&self.writing);
        let batch = match is_last {
            true => lock(&self.unwritten).take(),
            false => lock(&self.unwritten).as_mut().map(take),
        };
        let (batch, key) = (batch.unwrap_or_default(), &self.place.key[..]);
        let entries = batch.iter().map(|u| (key, &u.name[..], &u.record[..]));
        let written = match batch.is_empty() {
            true => Ok(()),
            false => self.place.journal.put_all(&entries.collect::<Vec<_>>()),
        };
        (batch, written)
    }

    pub fn flush(&self) -> Result<()> {
        self.write(true).1
    }
}

fn append(data: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(data, bytes).expect("plain data always fits a vector")
}

impl<H: Host> Driver<H> {
    /// Writes the waiting records, and settles their units.
    pub(super) fn settle_stored(self: &Arc<Self>) {
        match self.store.as_ref().map(|store| store.write(false)) {
            Some((batch, Ok(()))) if !batch.is_empty() => {
                let mut units = batch.into_iter();
                let mut settle = || units.by_ref().for_each(|u| u.unit.settle_now(Ok(u.value)));
                self.host.around_batch(&mut settle);
            }
            Some((_, Err(error))) => drop(self.abort(Fault::Refused(error))),
            _ => {}
        }
    }
}

impl<H: Host> UnitHandle<H> {
    fn storage(&self) -> Option<(&Store<H>, &Notes)> {
        (self.driver.store.as_ref()).zip(self.ticket.notes.as_deref())
    }

    /// Has the keeper store a unit's value, and then settle it.
    pub(super) fn store(&self, value: H::Value) {
        let (store, notes) = self.storage().expect("only stored units have notes");
        let diary = take(&mut *lock(&notes.attempt));
        if diary.is_incomplete {
            return self.settle_now(Ok(value));
        }
        let record = match self.host().save_value(&value) {
            Ok(saved) => [append(&diary, Vec::new()), saved].concat(),
            Err(error) => return self.settle_now(Err(Failure::Error(error))),
        };
        let entry = Unwritten {
            unit: self.clone(),
            value,
            name: store.name_of(&notes.id),
            record,
        };
        if let Some(unwritten) = &mut *lock(&store.unwritten) {
            unwritten.push(entry);
        }
        self.driver.chores.raise();
    }

    /// Settles the unit from its record, if it has one that can be used. Returns whether the unit
    /// need not run.
    pub(super) fn recall(&self) -> bool {
        let record = match self.storage().map(|(store, notes)| store.read(&notes.id)) {
            None | Some(Ok(None)) => return false,
            Some(Ok(Some(record))) => record,
            Some(Err(error)) => {
                self.driver.abort(Fault::Refused(error));
                return true;
            }
        };
        let Some(value) = self.replay(&record) else {
            (self.driver).change(|state| state.machine.retract(self.ticket.index));
            return false;
        };
        self.settle_now(Ok(value));
        true
    }

    fn replay(&self, record: &[u8]) -> Option<H::Value> {
        let (diary, value) = postcard::take_from_bytes::<Diary>(record).ok()?;
        let value = self.host().load_value(value)?;
        for steps in diary.scheduled {
            let saved = Plan::from_steps(steps.into()).ok()?;
            let work = saved.convert(|payload| self.host().load_payload(payload))?;
            self.join(1, work).ok()?;
        }
        Some(value)
    }
}
