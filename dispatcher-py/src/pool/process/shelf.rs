//! The front of a pool's line, in memory that all its workers share.
//!
//! Each offer has a slot whose word holds its number and its holder. One compare-and-swap on that
//! word settles whether a worker claims the offer or the pool takes it back. The slot and the
//! bytes stay as they are until the pool has heard of the claim, or of the worker's death.

use std::os::fd::RawFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use dispatcher_core::pool::Shelf;
use pyo3::PyResult;

use super::memory::{LINE, Ring, SharedMemory};
use super::pipe::Tag;
use crate::pool::packet::Packet;
use crate::pool::task::{Call, PyTask};

/// How many offers have been made.
const OFFERED: usize = 0;
/// No offer below this number is open.
const FIRST_OPEN: usize = LINE;
const SLOTS: usize = 2048;
/// The holder; where its bytes start; their length and tag.
const SLOT_WORDS: usize = 4;
const ARENA: Ring = Ring {
    start: 8 * (2 * LINE + SLOTS * SLOT_WORDS),
    len: 2 << 20,
};
pub(super) const FILE_SIZE: usize = ARENA.start + ARENA.len;
/// A longer call waits for a free worker, as it is copied here under the pool's lock.
const MAX_OFFER: usize = 256 << 10;

/// Holders. A worker is its number plus `FIRST_WORKER`.
const OPEN: u32 = 0;
const TAKEN_BACK: u32 = 1;
const FIRST_WORKER: u32 = 2;

pub(super) struct Board(SharedMemory);

impl Board {
    pub fn open(file: RawFd) -> PyResult<Self> {
        Ok(Self(SharedMemory::map(file, FILE_SIZE)?))
    }

    #[inline]
    fn slot(&self, number: u64, word: usize) -> &AtomicU64 {
        (self.0).word(2 * LINE + (number as usize % SLOTS) * SLOT_WORDS + word)
    }

    /// The number tells an offer from the others that have had its slot.
    #[inline]
    fn held(number: u64, holder: u32) -> u64 {
        number << 32 | u64::from(holder)
    }

    #[inline]
    fn seize(&self, number: u64, holder: u32) -> bool {
        let (slot, open) = (self.slot(number, 0), Self::held(number, OPEN));
        let seized = Self::held(number, holder);
        slot.load(SeqCst) == open && slot.compare_exchange(open, seized, SeqCst, SeqCst).is_ok()
    }

    /// Claims the first open offer for `worker`, if `may_claim`.
    #[inline]
    pub fn claim(
        &self,
        worker: u32,
        may_claim: impl FnOnce() -> bool,
    ) -> Option<(u64, Tag, Packet)> {
        let first_open = self.0.word(FIRST_OPEN);
        let mut numbers = first_open.load(SeqCst)..self.0.word(OFFERED).load(SeqCst);
        // Asked second: a worker that sees an offer made after its removal sees the removal too.
        if numbers.is_empty() || !may_claim() {
            return None;
        }
        let end = numbers.end;
        let number = numbers.find(|&number| self.seize(number, worker.wrapping_add(FIRST_WORKER)));
        first_open.fetch_max(number.map_or(end, |number| number + 1), SeqCst);
        let number = number?;
        let [position, size] = [1, 2].map(|word| self.slot(number, word).load(SeqCst));
        let mut bytes = vec![0; (size >> 1) as usize];
        self.0.read(ARENA, position, &mut bytes);
        Some((number, Tag::of_job(size & 1 != 0), bytes.into()))
    }
}

/// The pool's side.
struct Stockist {
    board: Board,
    /// Where the next offer's bytes go.
    position: u64,
}

pub(crate) fn open_shelf(file: RawFd) -> PyResult<Box<dyn Shelf<PyTask>>> {
    let (board, position) = (Board::open(file)?, 0);
    Ok(Box::new(Stockist { board, position }))
}

impl Shelf<PyTask> for Stockist {
    fn offer(&mut self, number: u64, oldest: u64, task: &PyTask) -> bool {
        let (board, position) = (&self.board, self.position);
        let Call::Packed(call) = &task.call else {
            return false;
        };
        let in_use = match oldest < number {
            true => (position - board.slot(oldest, 1).load(Relaxed)) as usize,
            false => 0,
        };
        if call.len() > MAX_OFFER.min(ARENA.len - in_use) || number - oldest >= SLOTS as u64 {
            return false;
        }
        board.0.write(ARENA, position, call);
        self.position += call.len() as u64;
        let size = (call.len() as u64) << 1 | u64::from(task.has_line);
        board.slot(number, 1).store(position, Relaxed);
        board.slot(number, 2).store(size, Relaxed);
        (board.slot(number, 0)).store(Board::held(number, OPEN), Release);
        board.0.word(OFFERED).store(number + 1, Release);
        true
    }

    fn take_back(&mut self, number: u64) -> bool {
        self.board.seize(number, TAKEN_BACK)
    }

    fn claimant(&self, number: u64) -> Option<u32> {
        (self.board.slot(number, 0).load(SeqCst) as u32).checked_sub(FIRST_WORKER)
    }
}
