//! `jd_context`, and the call of a worker.

use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use dispatcher_core::workflow::{Context, Event};
use dispatcher_core::{BoxError, Result};

use super::event::jd_event;
use super::reports::jd_role;
use super::work::{Input, jd_work};
use crate::pointers::{Bytes, UserData, jd_destructor, optional_text, produce, required};
use crate::pool::outcome::{collect, jd_outcome};
use crate::pool::value::{ValueTree, jd_value};
use crate::status::{guard, jd_status};
use crate::values::c_string;

/// Runs one unit, perhaps while other threads run others with the same `data`. It returns 0, or any
/// other number to fail. `input` lasts until it returns.
pub type jd_worker = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        context: *const jd_context,
        input: *const c_void,
        size: usize,
        outcome: *mut jd_outcome,
    ) -> c_int,
>;

type Events = Box<dyn Iterator<Item = Event<Bytes, BoxError>> + Send>;

/// One attempt's view of its job. It lasts until the worker returns, and so does what it lends.
pub struct jd_context<'a> {
    core: &'a Context<Input, Bytes>,
    unit_id: OnceLock<CString>,
    dependencies: OnceLock<ValueTree>,
    /// Open from the first read until there is nothing more.
    events: Mutex<Option<Events>>,
}

/// # Safety
/// The workers follow the header's rules.
pub unsafe fn call_worker(
    shared: jd_worker,
    data: &UserData,
    core: &Context<Input, Bytes>,
    input: &Input,
) -> Result<Bytes, BoxError> {
    let worker = (input.worker.or(shared)).expect("a job without a worker is refused");
    let context = jd_context {
        core,
        unit_id: OnceLock::new(),
        dependencies: OnceLock::new(),
        events: Mutex::new(None),
    };
    let (bytes, size) = (input.bytes.pointer(), input.bytes.size());
    // SAFETY: the caller's promise.
    collect(|outcome| unsafe { worker(data.pointer(), &context, bytes, size, outcome) })
}

impl jd_context<'_> {
    fn next(&self, wanted: fn(&Event<Bytes, BoxError>) -> bool) -> Result<*mut jd_event> {
        let mut open = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        let mut events = match open.take() {
            Some(events) => events,
            None => Box::new(self.core.events()?),
        };
        let Some(event) = events.find(wanted) else {
            return Ok(ptr::null_mut());
        };
        *open = Some(events);
        Ok(jd_event::export(event))
    }
}

/// The body of a function that gives one thing.
fn ask<'a, T>(
    context: Option<&jd_context<'a>>,
    out: Option<&mut MaybeUninit<T>>,
    answer: impl FnOnce(&jd_context<'a>) -> Result<T>,
) -> jd_status {
    guard(|| produce(out, || answer(required(context, "context")?)))
}

/// What this unit is to the job.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_role(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<jd_role>>,
) -> jd_status {
    ask(context, out, |context| Ok(context.core.role().into()))
}

/// This unit's ID.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_unit_id(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> jd_status {
    ask(context, out, |context| {
        let spell = || c_string(&context.core.unit_id().to_string());
        Ok(context.unit_id.get_or_init(spell).as_ptr())
    })
}

/// Which attempt this is, from 1.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_attempt(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<u32>>,
) -> jd_status {
    ask(context, out, |context| Ok(context.core.attempt()))
}

/// Whether the job no longer wants this unit. A long one should look now and then, and return.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_is_cancelled(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    ask(context, out, |context| Ok(context.core.is_cancelled()))
}

/// A list: the values of depends_on in order; then a reduction's items, or the item before in a
/// sequence.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_dependency_results(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<jd_value>>,
) -> jd_status {
    ask(context, out, |context| {
        let view = || ValueTree::new(context.core.dependency_results());
        Ok(context.dependencies.get_or_init(view).as_list())
    })
}

/// Adds work to the job. It starts at once, and is forgotten if this attempt fails. A cycle, or an
/// unknown or repeated ID, refuses all of it. JD_CLOSED in a cancelled unit.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_schedule_work(
    context: Option<&jd_context>,
    work: Option<Box<jd_work>>,
) -> jd_status {
    guard(|| (required(context, "context")?.core).schedule_work(*required(work, "work")?))
}

/// Sends a message to the controller, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_context_send(
    context: Option<&jd_context>,
    bytes: *const c_void,
    size: usize,
    destructor: jd_destructor,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let message = unsafe { Bytes::new(bytes, size, destructor) }?;
        required(context, "context")?.core.send(message);
        Ok(())
    })
}

/// Says how far this attempt has come, from 0 to 1. `message` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_context_report_progress(
    context: Option<&jd_context>,
    fraction: f64,
    message: *const c_char,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let message = unsafe { optional_text(message, "message") }?;
        (required(context, "context")?.core).report_progress(fraction, message)
    })
}

/// For the controller only: waits for the next result or message. NULL when no other unit is
/// unfinished, or the job has ended; it can be called again after scheduling more.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_next_event(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<*mut jd_event>>,
) -> jd_status {
    ask(context, out, |context| context.next(|_| true))
}

/// As jd_context_next_event, but messages are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn jd_context_next_result(
    context: Option<&jd_context>,
    out: Option<&mut MaybeUninit<*mut jd_event>>,
) -> jd_status {
    ask(context, out, |context| {
        context.next(|event| matches!(event, Event::Result(_)))
    })
}
