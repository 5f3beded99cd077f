//! Memory that processes share: atomic words, then rings of bytes.

use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};

/// Words that different processes write stand this far apart, each on its own cache line.
pub(super) const LINE: usize = 16;

/// Bytes at `start..start + len`, addressed by positions that wrap round.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub start: usize,
    pub len: usize,
}

pub(super) struct SharedMemory(MmapRaw);

impl SharedMemory {
    /// Maps the first `len` bytes of `file`, which the caller may then close.
    pub fn map(file: RawFd, len: usize) -> io::Result<Self> {
        MmapOptions::new().len(len).map_raw(file).map(Self)
    }

    #[inline]
    pub fn word(&self, index: usize) -> &AtomicU64 {
        assert!(index < self.0.len() / 8);
        // SAFETY: it is inside a page-aligned mapping that lives as long as `self`, and every
        // process touches these words through atomics alone.
        unsafe { AtomicU64::from_ptr(self.0.as_mut_ptr().cast::<u64>().add(index)) }
    }

    /// The two stretches that hold `count` bytes from `position` on, and the first one's length.
    #[inline]
    fn stretches(&self, ring: Ring, position: u64, count: usize) -> (*mut u8, *mut u8, usize) {
        assert!(count <= ring.len && ring.start + ring.len <= self.0.len());
        let offset = (position % ring.len as u64) as usize;
        let base = self.0.as_mut_ptr().wrapping_add(ring.start);
        (
            base.wrapping_add(offset),
            base,
            count.min(ring.len - offset),
        )
    }

    /// The caller must own these positions: nobody reads them until a word says so.
    #[inline]
    pub fn write(&self, ring: Ring, position: u64, bytes: &[u8]) {
        let (first, second, split) = self.stretches(ring, position, bytes.len());
        let (front, back) = bytes.split_at(split);
        // SAFETY: both stretches are inside the mapping, to whose rings no reference exists.
        unsafe {
            first.copy_from_nonoverlapping(front.as_ptr(), front.len());
            second.copy_from_nonoverlapping(back.as_ptr(), back.len());
        }
    }

    /// The caller must own these positions: nobody writes them until a word says so.
    #[inline]
    pub fn read(&self, ring: Ring, position: u64, bytes: &mut [u8]) {
        let (first, second, split) = self.stretches(ring, position, bytes.len());
        let (front, back) = bytes.split_at_mut(split);
        // SAFETY: as in `write`.
        unsafe {
            first.copy_to_nonoverlapping(front.as_mut_ptr(), front.len());
            second.copy_to_nonoverlapping(back.as_mut_ptr(), back.len());
        }
    }
}
