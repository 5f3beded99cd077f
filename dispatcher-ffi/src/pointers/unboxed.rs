//! The executor's handle. An `Executor` is one pointer, and C gets that pointer itself: a box around
//! it would cost each job a cache miss when there are many executors.
//!
//! So `jd_executor` has no size, and only its address means anything. Never move one out of its box.

use std::mem::{ManuallyDrop, transmute};
use std::ptr;

use dispatcher_core::Executor;

/// A named queue of jobs that a worker takes from. It works alone until a dispatcher holds it, and
/// again, empty, after it has left.
pub struct jd_executor {
    _made_only_here: (),
}

impl jd_executor {
    pub(crate) fn new(executor: Executor) -> Box<Self> {
        // SAFETY: an `Executor` holds an `Arc`, and `transmute` checks that it holds nothing more.
        let pointer = unsafe { transmute::<Executor, *mut Self>(executor) };
        pointer.expose_provenance();
        // SAFETY: any address but NULL is valid for a box of no size, which frees nothing.
        unsafe { Box::from_raw(pointer) }
    }

    /// The executor, for as long as the handle lives.
    #[inline(always)]
    pub(crate) fn core(&self) -> ManuallyDrop<Executor> {
        let pointer = ptr::with_exposed_provenance_mut::<Self>(ptr::from_ref(self).addr());
        // SAFETY: the reverse of `new`. The handle still owns the executor.
        ManuallyDrop::new(unsafe { transmute::<*mut Self, Executor>(pointer) })
    }
}

impl Drop for jd_executor {
    fn drop(&mut self) {
        drop(ManuallyDrop::into_inner(self.core()));
    }
}
