//! A caller's thread that is doing a pool's work, such as settling a job that it cancelled.
//!
//! That runs the user's callbacks and destructors, which may join the pool. They must not wait
//! then, since the pool may be waiting for the rest of the errand.

use std::cell::Cell;
use std::ptr;

use super::backend::Backend;
use super::state::Shared;

thread_local! {
    /// The address of the pool.
    static ERRAND: Cell<usize> = const { Cell::new(0) };
}

/// The errand lasts until this is dropped.
pub(crate) struct Errand {
    outer: usize,
}

impl Drop for Errand {
    #[inline]
    fn drop(&mut self) {
        ERRAND.set(self.outer);
    }
}

impl<B: Backend> Shared<B> {
    #[inline]
    pub fn errand(&self) -> Errand {
        let outer = ERRAND.replace(ptr::from_ref(self).addr());
        Errand { outer }
    }

    pub fn is_on_errand(&self) -> bool {
        ERRAND.get() == ptr::from_ref(self).addr()
    }
}
