//! Python values as packets. Journals keep these, so the format is fixed; see docs/journal.md.
//!
//! What is not [plain](super::plain) goes through `_pool/wire.py`, with large buffers beside the
//! pickle.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyDict, PyFunction, PyList, PyString, PyTuple};

use super::packet::{Block, Packet, Part};
use super::plain::{Writer, malformed, read};
use crate::macros::imported;

/// First bytes: a plain value; a function's name and plain arguments; a pickle and its buffers.
const PLAIN_VALUE: u8 = b'v';
const PLAIN_CALL: u8 = b'c';
const PICKLE: u8 = b'p';
/// Each part of a pickled packet starts at a multiple of this.
const ALIGNMENT: usize = 64;

/// A function, its arguments, and its keywords.
pub(crate) type CallParts<'py> = (
    Bound<'py, PyAny>,
    Bound<'py, PyTuple>,
    Option<Bound<'py, PyDict>>,
);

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
        let mut writer = Writer::new(PLAIN_VALUE);
        match writer.write(value) {
            Some(()) => Ok(writer.finish().into()),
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
        let py = args.py();
        let Some(name) = self.name_of(function)? else {
            return self.pickle((function, args, kwargs).into_pyobject(py)?.as_any());
        };
        let mut writer = Writer::new(PLAIN_CALL);
        let written = (name
            .iter_borrowed()
            .try_for_each(|part| writer.write(&part)))
        .and_then(|()| writer.write(args))
        .and_then(|()| kwargs.map_or(Some(()), |kwargs| writer.write(kwargs)));
        match written {
            Some(()) => Ok(writer.finish().into()),
            None => self.pickle((name, args, kwargs).into_pyobject(py)?.as_any()),
        }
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

#[inline]
pub(crate) fn unpack<'py>(py: Python<'py>, packet: &Packet) -> PyResult<Bound<'py, PyAny>> {
    match packet.split_first() {
        Some((&PLAIN_VALUE, mut rest)) => read(py, &mut rest),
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
    imported!(py, "job_dispatcher._pool.wire", "loads")?
        .call1(PyTuple::new(py, parts.collect::<PyResult<Vec<_>>>()?)?)
}

#[inline]
pub(crate) fn unpack_call<'py>(py: Python<'py>, packet: &Packet) -> PyResult<CallParts<'py>> {
    let Some((&PLAIN_CALL, mut rest)) = packet.split_first() else {
        let (function, args, kwargs): CallParts<'py> = unpickle(py, packet)?.extract()?;
        return match function.cast_exact::<PyTuple>() {
            Ok(name) => Ok((look_up(name.get_item(0)?, name.get_item(1)?)?, args, kwargs)),
            Err(_) => Ok((function, args, kwargs)),
        };
    };
    let function = look_up(read(py, &mut rest)?, read(py, &mut rest)?)?;
    let args = read(py, &mut rest)?.cast_into()?;
    let kwargs = (!rest.is_empty()).then(|| Ok::<_, PyErr>(read(py, &mut rest)?.cast_into()?));
    Ok((function, args, kwargs.transpose()?))
}

#[inline]
fn look_up<'py>(module: Bound<'py, PyAny>, name: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let py = module.py();
    let module = match MODULES.import(py, "sys", "modules")?.get_item(&module)? {
        Some(imported) => imported,
        None => py.import(module.cast::<PyString>()?)?.into_any(),
    };
    module.getattr(name.cast::<PyString>()?)
}

/// The exception of [`Codec::pack_error`], and whether it is final.
pub(crate) fn unpack_error<'py>(
    py: Python<'py>,
    packet: &Packet,
) -> PyResult<(Bound<'py, PyAny>, bool)> {
    let wrapped = unpack(py, packet)?;
    imported!(py, "job_dispatcher._pool.wire", "unwrap_error")?
        .call1((wrapped,))?
        .extract()
}
