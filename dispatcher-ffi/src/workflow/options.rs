//! The option structs of a job and its units.

use std::ffi::c_char;
use std::ptr;

use super::context::jd_worker;
use crate::pointers::{Growable, init_options};
use crate::pool::options::jd_submit_options;
use crate::status::{guard, jd_status};

/// How to make a unit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_unit_options {
    /// Set by jd_unit_options_init.
    pub size: usize,
    /// Unique within its job. Default: NULL, which is "#0", "#1" and so on, by its position.
    pub id: *const c_char,
    /// The IDs of the units that must succeed first, and whose values it receives. Default: NULL.
    pub depends_on: *const *const c_char,
    /// How many IDs there are.
    pub depends_on_count: usize,
    /// Called in place of the job's worker, with the job's data. Default: NULL.
    pub worker: jd_worker,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_unit_options {}

impl Default for jd_unit_options {
    fn default() -> Self {
        Self {
            size: size_of::<Self>(),
            id: ptr::null(),
            depends_on: ptr::null(),
            depends_on_count: 0,
            worker: None,
        }
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_unit_options_init(
    options: *mut jd_unit_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}

/// How to run a graph of units.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_job_options {
    /// Set by jd_job_options_init.
    pub size: usize,
    /// The class of each unit. Default: JD_DEFAULT_PRIORITY.
    pub priority: i64,
    /// How many more times a unit may run after a failure; never the controller. Default: 0.
    pub retries: i64,
    /// How many seconds the whole job may take, from its submission. Default: JD_FOREVER.
    pub timeout: f64,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_job_options {}

impl Default for jd_job_options {
    fn default() -> Self {
        let unit = jd_submit_options::default();
        Self {
            size: size_of::<Self>(),
            priority: unit.priority,
            retries: unit.retries,
            timeout: f64::INFINITY,
        }
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_job_options_init(
    options: *mut jd_job_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}
