//! An executor's name.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::error::{Result, refuse};

/// An executor's name: a non-empty string without NUL. It is cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct ExecutorId(Text);

/// `dispatch` returns a clone. General small strings pack a tag byte beside the text, and moving
/// those odd sizes stalls the processor for longer than the placement takes. These are whole words.
#[derive(Clone, PartialEq, Eq)]
enum Text {
    Short(Padded),
    Long(Arc<str>),
}

/// Filled up with NUL.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(8))]
struct Padded([u8; 16]);

impl ExecutorId {
    /// Checks that `id` can name an executor.
    pub fn new(id: &str) -> Result<Self> {
        if id.is_empty() || id.contains('\0') {
            return refuse!(
                InvalidArgument,
                "an executor ID must be a non-empty string without NUL, not {id:?}"
            );
        }
        let mut short = Padded::default();
        let Some(start) = short.0.get_mut(..id.len()) else {
            return Ok(Self(Text::Long(id.into())));
        };
        start.copy_from_slice(id.as_bytes());
        Ok(Self(Text::Short(short)))
    }

    /// The ID as text.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Text::Long(text) => text,
            Text::Short(Padded(bytes)) => {
                let padding = u128::from_le_bytes(*bytes).leading_zeros() as usize / 8;
                str::from_utf8(&bytes[..bytes.len() - padding]).expect("it was a string")
            }
        }
    }
}

impl Hash for ExecutorId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_str().hash(hasher);
    }
}

impl Ord for ExecutorId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl PartialOrd for ExecutorId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Deref for ExecutorId {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for ExecutorId {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for ExecutorId {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for ExecutorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for ExecutorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
