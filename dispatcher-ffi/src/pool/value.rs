//! `jd_value`: a view of bytes, or of a list of values.

use std::ffi::c_void;
use std::ptr;

use dispatcher_core::workflow::Value;

use crate::pointers::Bytes;

/// What a jd_value holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum jd_value_kind {
    /// Nothing: the value of an empty sequence, or of a job without work.
    JD_VALUE_NOTHING = 0,
    /// What a callback gave.
    JD_VALUE_BYTES = 1,
    /// The values of parallel items without a reduction.
    JD_VALUE_LIST = 2,
}

/// A view of a value. What it points to belongs to the handle that it came from.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_value {
    /// Which of the fields below are set. The others are NULL and 0.
    pub kind: jd_value_kind,
    /// The bytes.
    pub bytes: *const c_void,
    /// How many bytes there are.
    pub size: usize,
    /// A list's values.
    pub items: *const jd_value,
    /// How many values there are.
    pub count: usize,
}

impl jd_value {
    pub(crate) fn nothing() -> Self {
        Self {
            kind: jd_value_kind::JD_VALUE_NOTHING,
            bytes: ptr::null(),
            size: 0,
            items: ptr::null(),
            count: 0,
        }
    }

    pub(crate) fn of(bytes: &Bytes) -> Self {
        Self {
            kind: jd_value_kind::JD_VALUE_BYTES,
            bytes: bytes.pointer(),
            size: bytes.size(),
            ..Self::nothing()
        }
    }

    fn list(items: *const Self, count: usize) -> Self {
        Self {
            kind: jd_value_kind::JD_VALUE_LIST,
            items,
            count,
            ..Self::nothing()
        }
    }
}

/// Views of some values and of all that is nested in them, level by level. It holds for as long as
/// the values do.
pub struct ValueTree {
    views: Vec<jd_value>,
    roots: usize,
}

impl ValueTree {
    pub fn new(roots: &[Value<Bytes>]) -> Self {
        let mut values: Vec<_> = roots.iter().collect();
        let mut next = 0;
        while let Some(&value) = values.get(next) {
            if let Value::List(items) = value {
                values.extend(items.iter());
            }
            next += 1;
        }
        let mut views = Vec::<jd_value>::with_capacity(values.len());
        let mut unclaimed = views.as_ptr().wrapping_add(roots.len());
        views.extend(values.into_iter().map(|value| match value {
            Value::Nothing => jd_value::nothing(),
            Value::One(bytes) => jd_value::of(bytes),
            Value::List(items) => {
                let list = jd_value::list(unclaimed, items.len());
                unclaimed = unclaimed.wrapping_add(items.len());
                list
            }
        }));
        let roots = roots.len();
        Self { views, roots }
    }

    pub fn first(&self) -> jd_value {
        self.views[0]
    }

    pub fn as_list(&self) -> jd_value {
        jd_value::list(self.views.as_ptr(), self.roots)
    }
}
