//! `jd_event`

use std::ffi::c_char;
use std::ptr;

use dispatcher_core::BoxError;
use dispatcher_core::workflow::Event;

use crate::pointers::{Bytes, export, free_exported};
use crate::pool::error::{Report, jd_error};
use crate::pool::value::jd_value;
use crate::values::c_string;

/// What a controller hears of: a unit's result, or a message. While you hold a result, new work can
/// depend on its unit. It may outlive the job.
#[repr(C)]
pub struct jd_event {
    /// Which unit ended, or sent the message.
    pub unit_id: *const c_char,
    /// Whether it is a message.
    pub is_message: bool,
    /// Which attempt sent the message, from 1; 0 in a result.
    pub attempt: u32,
    /// The message, or the unit's value; nothing if there is an error.
    pub value: jd_value,
    /// Why the unit gave no value, or NULL.
    pub error: *const jd_error,
}

impl jd_event {
    pub(crate) fn export(event: Event<Bytes, BoxError>) -> *mut Self {
        // A short message lies in the event itself, which must not move once it is pointed to.
        let event = Box::new(event);
        let (id, attempt, value) = match &*event {
            Event::Result(result) => (&result.id, None, result.value.as_deref()),
            Event::Message(message) => (&message.id, Some(message.attempt), Ok(&message.value)),
        };
        let (id, report) = (c_string(&id.to_string()), value.err().map(Report::of_fault));
        let view = Self {
            unit_id: id.as_ptr(),
            is_message: attempt.is_some(),
            attempt: attempt.unwrap_or(0),
            value: value.map_or(jd_value::nothing(), jd_value::of),
            error: report.as_deref().map_or(ptr::null(), Report::view),
        };
        export(view, (event, id, report))
    }
}

/// Frees the event and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_event_free(event: *mut jd_event) {
    // SAFETY: the header's rules.
    unsafe { free_exported(event) }
}
