//! Small values of the exact built-in types, written several times faster than a pickle.
//!
//! Each is a tag and a little-endian word: the value itself, or the length of the bytes or the
//! count of the items that follow. Journals keep these, so the format is fixed.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

/// Past these, a pickle is as fast, and shares what repeats.
const MAX_BYTES: usize = 1 << 16;
const MAX_ITEMS: usize = 64;
const MAX_CONTAINERS: usize = 16;

pub(super) struct Writer {
    bytes: Vec<u8>,
    /// The containers so far. One that comes twice needs a pickle, which keeps it one object.
    seen: [usize; MAX_CONTAINERS],
    seen_count: usize,
}

impl Writer {
    #[inline]
    pub fn new(first_byte: u8) -> Self {
        let mut bytes = Vec::with_capacity(88);
        bytes.push(first_byte);
        Self {
            bytes,
            seen: [0; MAX_CONTAINERS],
            seen_count: 0,
        }
    }

    #[inline]
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// `None` if `value` is not plain, which spoils the writer.
    pub fn write(&mut self, value: &Bound<'_, PyAny>) -> Option<()> {
        if value.is_exact_instance_of::<PyInt>() {
            self.word(b'i', value.extract::<i64>().ok()? as u64)
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            (text.len().ok()? <= MAX_BYTES).then_some(())?;
            self.bytes(b's', text.to_str().ok()?.as_bytes())
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            self.items(b'u', value, tuple)
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            self.word(b'f', number.value().to_bits())
        } else if value.is_none() {
            self.word(b'n', 0)
        } else if let Ok(truth) = value.cast_exact::<PyBool>() {
            self.word(b't', truth.is_true().into())
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            // Lists and dicts are copied, since another thread may be changing them.
            (list.len() <= MAX_ITEMS).then_some(())?;
            self.items(b'l', value, &list.to_tuple())
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            let dict = (dict.len() <= MAX_ITEMS).then(|| dict.copy().ok())??;
            self.open(b'd', value, dict.len())?;
            (dict.iter()).try_for_each(|(key, item)| self.write(&key).and(self.write(&item)))
        } else {
            self.bytes(b'b', value.cast_exact::<PyBytes>().ok()?.as_bytes())
        }
    }

    #[inline]
    fn word(&mut self, tag: u8, word: u64) -> Option<()> {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(&word.to_le_bytes());
        Some(())
    }

    #[inline]
    fn bytes(&mut self, tag: u8, bytes: &[u8]) -> Option<()> {
        (self.bytes.len() + bytes.len() <= MAX_BYTES).then_some(())?;
        self.word(tag, bytes.len() as u64)?;
        self.bytes.extend_from_slice(bytes);
        Some(())
    }

    #[inline]
    fn open(&mut self, tag: u8, container: &Bound<'_, PyAny>, count: usize) -> Option<()> {
        let address = container.as_ptr().addr();
        (count <= MAX_ITEMS && !self.seen[..self.seen_count].contains(&address)).then_some(())?;
        *self.seen.get_mut(self.seen_count)? = address;
        self.seen_count += 1;
        self.word(tag, count as u64)
    }

    #[inline]
    fn items(&mut self, tag: u8, of: &Bound<'_, PyAny>, items: &Bound<'_, PyTuple>) -> Option<()> {
        self.open(tag, of, items.len())?;
        items.iter_borrowed().try_for_each(|item| self.write(&item))
    }
}

#[cold]
pub(super) fn malformed() -> PyErr {
    PyValueError::new_err("a message or a stored result is damaged")
}

/// Takes one value off the front of `rest`.
pub(super) fn read<'py>(py: Python<'py>, rest: &mut &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let (&[tag, word @ ..], after) = rest.split_first_chunk::<9>().ok_or_else(malformed)?;
    *rest = after;
    let word = u64::from_le_bytes(word);
    let mut tail = || rest.split_off(..word as usize).ok_or_else(malformed);
    Ok(match tag {
        b'i' => PyInt::new(py, word as i64).into_any(),
        b's' => PyString::from_bytes(py, tail()?)?.into_any(),
        b'f' => PyFloat::new(py, f64::from_bits(word)).into_any(),
        b'n' => py.None().into_bound(py),
        b't' => PyBool::new(py, word != 0).to_owned().into_any(),
        b'b' => PyBytes::new(py, tail()?).into_any(),
        b'u' => PyTuple::new(py, read_items(py, rest, word)?)?.into_any(),
        b'l' => PyList::new(py, read_items(py, rest, word)?)?.into_any(),
        b'd' => {
            let dict = PyDict::new(py);
            (0..word).try_for_each(|_| dict.set_item(read(py, rest)?, read(py, rest)?))?;
            dict.into_any()
        }
        _ => return Err(malformed()),
    })
}

fn read_items<'py>(
    py: Python<'py>,
    rest: &mut &[u8],
    count: u64,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    (0..count).map(|_| read(py, rest)).collect()
}
