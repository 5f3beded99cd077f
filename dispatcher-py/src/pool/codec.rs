//! Python values as packets. Journals keep these, so the format is fixed; see docs/journal.md.
//!
//! A few scalars are written here, which is several times faster than a pickle. Everything else
//! goes through `_pool/wire.py`, with large buffers beside the pickle.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyCFunction, PyDict, PyFloat, PyFunction, PyInt, PyList, PyString, PyTuple,
};

use super::packet::{Block, Packet, Part};

/// First bytes: one scalar; a function's name and scalar arguments; a pickle and its buffers.
const SCALAR: u8 = b'v';
const NAMED_CALL: u8 = b'c';
const PICKLE: u8 = b'p';
/// Each part of a pickled packet starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// Longer text and bytes are pickled.
const MAX_SCALAR: usize = 1 << 16;

/// A function, its arguments, and its keywords.
pub(crate) type CallParts<'py> = (
    Bound<'py, PyAny>,
    Bound<'py, PyTuple>,
    Option<Bound<'py, PyDict>>,
);

/// A function of `_pool/wire.py`.
macro_rules! wire {
    ($py:expr, $name:literal) => {{
        static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        FUNCTION.import($py, "job_dispatcher._pool.wire", $name)
    }};
}

/// Writes packets for workers that can import what its `Encoder` says they can.
pub(crate) struct Codec {
    encoder: Py<PyAny>,
    /// For each function that has travelled by name, that name.
    names: Py<PyDict>,
}

impl Codec {
    pub fn new(encoder: Bound<'_, PyAny>) -> Self {
        let names = PyDict::new(encoder.py()).unbind();
        let encoder = encoder.unbind();
        Self { encoder, names }
    }

    #[inline]
    pub fn pack(&self, value: &Bound<'_, PyAny>) -> PyResult<Packet> {
        let mut bytes = Vec::with_capacity(24);
        bytes.push(SCALAR);
        match write_scalar(&mut bytes, value) {
            Some(()) => Ok(bytes.into()),
            None => self.pickle(value),
        }
    }

    #[inline]
    pub fn pack_call(
        &self,
        function: &Bound<'_, PyAny>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Packet> {
        if kwargs.is_none()
            && let Some(name) = self.name_of(function)?
        {
            let mut bytes = Vec::with_capacity(88);
            bytes.push(NAMED_CALL);
            let mut write = |item: &Bound<'_, PyAny>| write_scalar(&mut bytes, item).is_some();
            if name.iter_borrowed().all(|item| write(&item))
                && args.iter_borrowed().all(|item| write(&item))
            {
                return Ok(bytes.into());
            }
        }
        self.pickle((function, args, kwargs).into_pyobject(args.py())?.as_any())
    }

    /// One pickle, as `bytes`, for what goes with many calls.
    pub fn pickle_whole<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = value.py();
        (self.encoder.bind(py)).call_method1(intern!(py, "dumps_by_value"), (value,))
    }

    /// An exception with its traceback. If it `is_final`, no retry would help.
    pub fn pack_error(&self, py: Python<'_>, error: PyErr, is_final: bool) -> PyResult<Packet> {
        let arguments = (error.into_value(py), is_final);
        let encoder = self.encoder.bind(py);
        self.pickle(&encoder.call_method1(intern!(py, "wrap_error"), arguments)?)
    }

    /// The module and the name under which a worker finds `function`.
    #[inline]
    fn name_of<'py>(&self, function: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let py = function.py();
        if !function.is_exact_instance_of::<PyFunction>()
            && !function.is_exact_instance_of::<PyCFunction>()
        {
            return Ok(None);
        }
        let names = self.names.bind(py);
        if let Some(name) = names.get_item(function)? {
            return Ok(Some(name.cast_into()?));
        }
        let encoder = self.encoder.bind(py);
        let name = encoder.call_method1(intern!(py, "name_of"), (function,))?;
        let name = name.cast_into::<PyTuple>().ok();
        if let Some(name) = &name {
            names.set_item(function, name)?;
        }
        Ok(name)
    }

    fn pickle(&self, value: &Bound<'_, PyAny>) -> PyResult<Packet> {
        let py = value.py();
        let encoder = self.encoder.bind(py);
        let parts = encoder.call_method1(intern!(py, "dumps"), (value,))?;
        let parts = parts.cast::<PyList>()?.iter().map(|part| Part::of(&part));
        let parts = parts.collect::<PyResult<Vec<_>>>()?;
        let lengths = || parts.iter().map(|part| part.bytes().len());
        let ranges = || layout(parts.len(), lengths());
        let mut block = Block::new(ranges().last().map_or(0, |range| range.end))?;
        block[0] = PICKLE;
        for (word, number) in (1..).zip(std::iter::once(parts.len()).chain(lengths())) {
            block[8 * word..][..8].copy_from_slice(&(number as u64).to_le_bytes());
        }
        for (range, part) in ranges().zip(&parts) {
            block[range].copy_from_slice(part.bytes());
        }
        Ok(block.into())
    }
}

/// Where each part stands, after the tag's word, the count and the lengths.
fn layout(
    count: usize,
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = std::ops::Range<usize>> {
    lengths.scan(8 * (2 + count), |end, len| {
        let start = end.next_multiple_of(ALIGNMENT);
        *end = start + len;
        Some(start..*end)
    })
}

/// `None` if `value` is not a scalar of an exact built-in type.
#[inline]
fn write_scalar(out: &mut Vec<u8>, value: &Bound<'_, PyAny>) -> Option<()> {
    let mut write = |tag: u8, word: [u8; 8], tail: &[u8]| {
        (tail.len() <= MAX_SCALAR).then(|| {
            out.push(tag);
            out.extend_from_slice(&word);
            out.extend_from_slice(tail);
        })
    };
    let length = |tail: &[u8]| (tail.len() as u64).to_le_bytes();
    if value.is_exact_instance_of::<PyInt>() {
        write(b'i', value.extract::<i64>().ok()?.to_le_bytes(), &[])
    } else if let Ok(text) = value.cast_exact::<PyString>() {
        let text = text.to_str().ok()?.as_bytes();
        write(b's', length(text), text)
    } else if let Ok(number) = value.cast_exact::<PyFloat>() {
        write(b'f', number.value().to_le_bytes(), &[])
    } else if value.is_none() {
        write(b'n', [0; 8], &[])
    } else if let Ok(truth) = value.cast_exact::<PyBool>() {
        write(b't', u64::from(truth.is_true()).to_le_bytes(), &[])
    } else {
        let bytes = value.cast_exact::<PyBytes>().ok()?.as_bytes();
        write(b'b', length(bytes), bytes)
    }
}

#[cold]
fn malformed() -> PyErr {
    PyValueError::new_err("a message or a stored result is damaged")
}

#[inline]
fn read_scalar<'py>(py: Python<'py>, rest: &mut &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let (&[tag, word @ ..], after) = rest.split_first_chunk::<9>().ok_or_else(malformed)?;
    *rest = after;
    let mut tail = || (rest.split_off(..u64::from_le_bytes(word) as usize)).ok_or_else(malformed);
    Ok(match tag {
        b'i' => PyInt::new(py, i64::from_le_bytes(word)).into_any(),
        b's' => PyString::from_bytes(py, tail()?)?.into_any(),
        b'f' => PyFloat::new(py, f64::from_le_bytes(word)).into_any(),
        b'n' => py.None().into_bound(py),
        b't' => PyBool::new(py, word[0] != 0).to_owned().into_any(),
        b'b' => PyBytes::new(py, tail()?).into_any(),
        _ => return Err(malformed()),
    })
}

#[inline]
pub(crate) fn unpack<'py>(py: Python<'py>, packet: &Packet) -> PyResult<Bound<'py, PyAny>> {
    match packet.split_first() {
        Some((&SCALAR, mut rest)) => read_scalar(py, &mut rest),
        Some((&PICKLE, _)) => unpickle(py, packet),
        _ => Err(malformed()),
    }
}

fn unpickle<'py>(py: Python<'py>, packet: &Packet) -> PyResult<Bound<'py, PyAny>> {
    let words = packet.as_chunks::<8>().0.iter().skip(1);
    let mut words = words.map(|&word| (u64::from_le_bytes(word) as usize).min(packet.len()));
    let count = words.next().ok_or_else(malformed)?;
    let parts = layout(count, words.take(count)).map(|range| match range.end <= packet.len() {
        true => packet.lend(py, range),
        false => Err(malformed()),
    });
    wire!(py, "loads")?.call1(PyTuple::new(py, parts.collect::<PyResult<Vec<_>>>()?)?)
}

#[inline]
pub(crate) fn unpack_call<'py>(py: Python<'py>, packet: &Packet) -> PyResult<CallParts<'py>> {
    static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let Some((&NAMED_CALL, mut rest)) = packet.split_first() else {
        return unpickle(py, packet)?.extract();
    };
    let module = read_scalar(py, &mut rest)?.cast_into::<PyString>()?;
    let module = match MODULES.import(py, "sys", "modules")?.get_item(&module)? {
        Some(imported) => imported,
        None => py.import(module)?.into_any(),
    };
    let function = module.getattr(read_scalar(py, &mut rest)?.cast::<PyString>()?)?;
    let mut args = Vec::new();
    while !rest.is_empty() {
        args.push(read_scalar(py, &mut rest)?);
    }
    Ok((function, PyTuple::new(py, args)?, None))
}

/// The exception of [`Codec::pack_error`], and whether it is final.
pub(crate) fn unpack_error<'py>(
    py: Python<'py>,
    packet: &Packet,
) -> PyResult<(Bound<'py, PyAny>, bool)> {
    let wrapped = unpickle(py, packet)?;
    wire!(py, "unwrap_error")?.call1((wrapped,))?.extract()
}
