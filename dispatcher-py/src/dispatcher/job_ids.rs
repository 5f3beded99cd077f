//! The argument of `dispatch_many`.

use dispatcher_core::JobId;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;

use crate::convert;

/// How many items to read between checks for Ctrl-C. An iterator written in C makes none itself.
const SIGNAL_INTERVAL: usize = 1 << 16;

/// Copies the job IDs out of a buffer of 64-bit integers, or else out of any iterable.
pub(super) fn collect(job_ids: &Bound<'_, PyAny>) -> PyResult<Vec<JobId>> {
    match PyUntypedBuffer::get(job_ids) {
        Ok(buffer) if buffer.dimensions() > 1 => Err(PyTypeError::new_err(format!(
            "job_ids must have one dimension, not {}: flatten it",
            buffer.dimensions()
        ))),
        // A masked array's buffer holds the masked-out values too.
        Ok(buffer) if holds_job_ids(&buffer) && !job_ids.hasattr("mask")? => read_buffer(&buffer),
        _ => read_iterable(job_ids),
    }
}

fn holds_job_ids(buffer: &PyUntypedBuffer) -> bool {
    let bytes = size_of::<JobId>();
    ElementType::from_format(buffer.format()) == ElementType::SignedInteger { bytes }
        && buffer.item_size() == bytes
        && buffer.dimensions() == 1
        && buffer.suboffsets().is_none()
}

/// `buffer` must pass [`holds_job_ids`]. It may be strided, unaligned, or in either byte order.
fn read_buffer(buffer: &PyUntypedBuffer) -> PyResult<Vec<JobId>> {
    let (first, stride) = (buffer.buf_ptr().cast::<JobId>(), buffer.strides()[0]);
    let mut jobs = Vec::new();
    make_room(&mut jobs, buffer.item_count())?;
    jobs.extend((0..buffer.item_count() as isize).map(|index| {
        // SAFETY: a one-dimensional buffer without suboffsets has an item of 8 bytes at each
        // multiple of its stride, up to its item count, for as long as it is held.
        unsafe { first.byte_offset(index * stride).read_unaligned() }
    }));
    match buffer.format().to_bytes() {
        [b'>' | b'!', _] => jobs.iter_mut().for_each(|job| *job = JobId::from_be(*job)),
        [b'<', _] => jobs.iter_mut().for_each(|job| *job = JobId::from_le(*job)),
        _ => {}
    }
    Ok(jobs)
}

fn read_iterable(job_ids: &Bound<'_, PyAny>) -> PyResult<Vec<JobId>> {
    let py = job_ids.py();
    let items = convert::iterate(job_ids)?;
    let mut jobs = Vec::new();
    make_room(&mut jobs, job_ids.len().unwrap_or(0))?;
    for (index, item) in items.enumerate() {
        let job = convert::job_id(&item?).or_else(|error| {
            error.add_note(py, format!("at index {index} of job_ids"))?;
            Err(error)
        })?;
        make_room(&mut jobs, 1)?;
        jobs.push(job);
        if jobs.len() % SIGNAL_INTERVAL == 0 {
            py.check_signals()?;
        }
    }
    Ok(jobs)
}

/// A failed allocation would otherwise abort the process.
#[inline]
fn make_room(jobs: &mut Vec<JobId>, more: usize) -> PyResult<()> {
    jobs.try_reserve(more)
        .map_err(|_| PyMemoryError::new_err("job_ids is too long to hold in memory"))
}
