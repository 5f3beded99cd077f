//! Messages between a pilot and its worker, through two rings in shared memory.
//!
//! A socket serves only as a bell for a peer that has gone to sleep, and to tell that it has died.
//! No ring is missed: a sleeper says what it waits for and then looks once more, while its peer
//! publishes and then looks for a sleeper, all in one total order.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use dispatcher_core::pool::spin_until;

use super::memory::{LINE, Ring, SharedMemory};
use super::system::await_readable;
use crate::pool::packet::{Block, Packet};

const HEADER_SIZE: usize = 4096;
const RING_SIZE: usize = 512 << 10;
pub(super) const FILE_SIZE: usize = HEADER_SIZE + 2 * RING_SIZE;
/// A long message is passed on in pieces of this size, so that both ends copy at once.
const PIECE: usize = RING_SIZE / 4;

/// The words of the header from here on are [`Progress`](super::progress::Progress)'s.
pub(super) const SPARE_WORDS: usize = 6 * LINE;

/// What one end writes.
#[derive(Clone, Copy)]
pub(super) struct End {
    ring: Ring,
    written: usize,
    read: usize,
    /// What it sleeps for, if it does.
    sleep: usize,
}

impl End {
    const fn number(n: usize) -> Self {
        let (start, len) = (HEADER_SIZE + n * RING_SIZE, RING_SIZE);
        Self {
            ring: Ring { start, len },
            written: 3 * n * LINE,
            read: (3 * n + 1) * LINE,
            sleep: (3 * n + 2) * LINE,
        }
    }

    /// Wakes this end through `bell`, if it sleeps for `need`.
    #[inline]
    pub fn wake(self, memory: &SharedMemory, need: Need, mut bell: &UnixStream) {
        let sleep = memory.word(self.sleep);
        if sleep.load(SeqCst) == need as u64 && sleep.swap(0, SeqCst) != 0 {
            // A full socket has rung already, and a closed one is found by the next wait.
            let _ = bell.write(&[0]);
        }
    }
}

pub(super) const PILOT: End = End::number(0);
pub(super) const WORKER: End = End::number(1);

#[derive(Clone, Copy)]
pub(super) enum Need {
    Bytes = 1,
    Room = 2,
}

/// What a message is.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub(super) enum Tag {
    /// To the worker: a call.
    Job,
    /// To the worker: a call that takes a line.
    JobWithLine,
    /// To the worker: leave.
    Stop,
    /// To the pilot: the initializer has returned.
    Ready,
    /// To the pilot: what a job sends down its line.
    Request,
    /// The outcome of a job, a request or a start. A job's is followed by the worker's claim.
    Value,
    Error,
}

impl Tag {
    pub fn of_job(has_line: bool) -> Self {
        if has_line {
            Self::JobWithLine
        } else {
            Self::Job
        }
    }
}

/// The other end has died, or can no longer be understood.
pub(super) struct Gone;

/// Runs a step that may sleep, and says whether to go on.
pub(super) type Pause = fn(&mut (dyn FnMut() + Send)) -> bool;

pub(super) struct Pipe {
    memory: Arc<SharedMemory>,
    own: End,
    peer: End,
    /// To the peer, and then any on which this process's other threads ring.
    bells: Vec<UnixStream>,
    pause: Pause,
    /// These run ahead of the shared words, until a message is whole.
    written: u64,
    read: u64,
    /// Copies of the peer's words, which are read again only when they fall short.
    peer_written: u64,
    peer_read: u64,
}

impl Pipe {
    pub fn new(
        memory: Arc<SharedMemory>,
        [own, peer]: [End; 2],
        bells: Vec<UnixStream>,
        pause: Pause,
    ) -> io::Result<Self> {
        bells
            .iter()
            .try_for_each(|bell| bell.set_nonblocking(true))?;
        Ok(Self {
            memory,
            own,
            peer,
            bells,
            pause,
            written: 0,
            read: 0,
            peer_written: 0,
            peer_read: 0,
        })
    }

    pub fn send(&mut self, tag: Tag, body: &[u8]) -> Result<(), Gone> {
        self.stage(tag, body).map(|()| self.flush())
    }

    /// Writes a message, but for what follows it and the `flush`.
    #[inline]
    pub fn stage(&mut self, tag: Tag, body: &[u8]) -> Result<(), Gone> {
        self.write_word((body.len() as u64) << 8 | tag as u64)?;
        self.write(body)
    }

    #[inline]
    pub fn write_word(&mut self, word: u64) -> Result<(), Gone> {
        self.write(&word.to_ne_bytes())
    }

    /// Makes sure that the next word can be written without waiting.
    #[inline]
    pub fn reserve_word(&mut self) -> Result<(), Gone> {
        self.await_room(8)
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), Gone> {
        for piece in bytes.chunks(PIECE) {
            self.await_room(piece.len())?;
            self.memory.write(self.own.ring, self.written, piece);
            self.written += piece.len() as u64;
            if piece.len() == PIECE {
                self.flush();
            }
        }
        Ok(())
    }

    #[inline]
    fn await_room(&mut self, count: usize) -> Result<(), Gone> {
        let needed = (self.written + count as u64).saturating_sub(RING_SIZE as u64);
        if self.peer_read < needed {
            self.flush();
            let read = self.memory.word(self.peer.read);
            self.wait(Need::Room, &|| read.load(SeqCst) >= needed)?;
            self.peer_read = read.load(SeqCst);
        }
        Ok(())
    }

    /// Shows the peer all that has been written.
    #[inline]
    pub fn flush(&mut self) {
        self.memory
            .word(self.own.written)
            .store(self.written, SeqCst);
        self.peer.wake(&self.memory, Need::Bytes, &self.bells[0]);
    }

    /// The next message's tag and length. Its body must be read next.
    #[inline]
    pub fn receive_header(&mut self) -> Result<(Tag, usize), Gone> {
        let word = self.read_word()?;
        Ok((
            Tag::from_repr(word as u8).ok_or(Gone)?,
            (word >> 8) as usize,
        ))
    }

    #[inline]
    pub fn receive_body(&mut self, len: usize) -> Result<Packet, Gone> {
        let mut block = Block::new(len).map_err(|_| Gone)?;
        self.read(&mut block)?;
        Ok(block.into())
    }

    #[inline]
    pub fn receive(&mut self) -> Result<(Tag, Packet), Gone> {
        let (tag, len) = self.receive_header()?;
        Ok((tag, self.receive_body(len)?))
    }

    #[inline]
    pub fn read_word(&mut self) -> Result<u64, Gone> {
        let mut word = [0; 8];
        self.read(&mut word).map(|()| u64::from_ne_bytes(word))
    }

    #[inline]
    fn read(&mut self, bytes: &mut [u8]) -> Result<(), Gone> {
        for piece in bytes.chunks_mut(PIECE) {
            let needed = self.read + piece.len() as u64;
            if self.peer_written < needed {
                let written = self.memory.word(self.peer.written);
                self.wait(Need::Bytes, &|| written.load(SeqCst) >= needed)?;
                self.peer_written = written.load(SeqCst);
            }
            self.memory.read(self.peer.ring, self.read, piece);
            // Room is given back a piece at a time. So less than a piece is ever withheld, and
            // a writer and a reader that each need at most a piece cannot both be waiting.
            let is_piece_over = needed / PIECE as u64 > self.read / PIECE as u64;
            self.read = needed;
            if is_piece_over {
                self.memory.word(self.own.read).store(needed, SeqCst);
                self.peer.wake(&self.memory, Need::Room, &self.bells[0]);
            }
        }
        Ok(())
    }

    /// Waits until `is_ready`. What the peer published before it died still counts.
    pub fn wait(&self, need: Need, is_ready: &(dyn Fn() -> bool + Sync)) -> Result<(), Gone> {
        let mut is_peer_gone = false;
        while !is_ready() {
            let mut step = || is_peer_gone = !spin_until(is_ready) && self.sleep(need, is_ready);
            if !(self.pause)(&mut step) || is_peer_gone && !is_ready() {
                return Err(Gone);
            }
        }
        Ok(())
    }

    /// Returns whether the peer has died.
    fn sleep(&self, need: Need, is_ready: &dyn Fn() -> bool) -> bool {
        let sleep = self.memory.word(self.own.sleep);
        sleep.store(need as u64, SeqCst);
        if !is_ready() {
            await_readable(self.bells.iter());
        }
        sleep.store(0, SeqCst);
        let is_closed = |mut bell: &UnixStream| match bell.read(&mut [0; 64]) {
            Ok(count) => count == 0,
            Err(error) => !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        };
        self.bells.iter().filter(|bell| is_closed(bell)).count() > 0
    }
}
