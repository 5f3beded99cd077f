//! Bytes on their way between processes, and lending them to Python without a copy.

use std::ffi::c_int;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use memmap2::MmapMut;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyBufferError, PyMemoryError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

/// From this size on, filling fresh memory is mostly page faults, which huge pages avoid.
const MAPPED: usize = 4 << 20;

/// Zeroed memory, aligned for any array.
pub(crate) enum Block {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

impl Block {
    #[inline]
    pub fn new(len: usize) -> PyResult<Self> {
        if len < MAPPED {
            return Ok(Self::Heap(vec![0; len]));
        }
        let map = MmapMut::map_anon(len).map_err(|error| {
            PyMemoryError::new_err(format!("no room for a message of {len} bytes: {error}"))
        })?;
        // Only a hint: without it the pages are small.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }

    fn start(&self) -> *const u8 {
        match self {
            Self::Heap(bytes) => bytes.as_ptr(),
            Self::Mapped(map) => map.as_ptr(),
        }
    }
}

impl Deref for Block {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl DerefMut for Block {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

/// An encoded call, value or error. Clones share the bytes.
#[derive(Clone)]
pub(crate) struct Packet(Arc<Block>);

impl From<Block> for Packet {
    #[inline]
    fn from(block: Block) -> Self {
        Self(Arc::new(block))
    }
}

impl From<Vec<u8>> for Packet {
    #[inline]
    fn from(bytes: Vec<u8>) -> Self {
        Block::Heap(bytes).into()
    }
}

impl Deref for Packet {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Packet {
    /// A writable view of `range`, which keeps the packet alive. Arrays are built on it, so what
    /// is decoded from a packet owns those bytes, and may change them.
    pub fn lend<'py>(
        &self,
        py: Python<'py>,
        range: Range<usize>,
    ) -> PyResult<Bound<'py, PyMemoryView>> {
        assert!(range.start <= range.end && range.end <= self.len());
        PyMemoryView::from(Bound::new(py, Loan(self.clone(), range))?.as_any())
    }
}

#[pyclass(frozen, module = "job_dispatcher._native")]
struct Loan(Packet, Range<usize>);

#[pymethods]
impl Loan {
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let Self(packet, range) = this.get();
        let start = packet.0.start().wrapping_add(range.start).cast_mut().cast();
        let len = range.len() as isize;
        // SAFETY: `view` is Python's to fill, and the range is inside the block, which the view
        // keeps alive through `this`. The block is writable memory, and Rust reads no lent range.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, len, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

/// The bytes of a Python object, such as a pickle or an array that was kept out of one.
pub(crate) struct Part(PyUntypedBuffer);

impl Part {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(object)?;
        if !buffer.is_c_contiguous() && !buffer.is_fortran_contiguous() {
            return Err(PyBufferError::new_err("only a contiguous buffer is sent"));
        }
        Ok(Self(buffer))
    }

    pub fn bytes(&self) -> &[u8] {
        let len = self.0.len_bytes();
        if len == 0 {
            return &[];
        }
        // SAFETY: the buffer is contiguous, and pinned while it is held. The bytes are only
        // copied, so a thread that writes to them meanwhile tears the copy, as it would a pickle.
        unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), len) }
    }
}
