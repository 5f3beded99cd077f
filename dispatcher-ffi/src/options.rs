//! The option structs. New fields go at the end, where they must leave no padding.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::path::PathBuf;
use std::ptr;

use dispatcher_core::{ExecutorOptions, MaxWait, Options, Priority, Result, TieBreak, seconds};

use crate::clock::jd_clock;
use crate::name;
use crate::pointers::{Growable, array, init_options, optional, optional_text};
use crate::status::{guard, invalid, jd_status};
use crate::values::{limit_from_c, limit_to_c};

/// How to make an executor.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_executor_options {
    /// Set by jd_executor_options_init.
    pub size: usize,
    /// The most jobs that it holds, pending and running; at least 1. Default: JD_UNLIMITED.
    pub capacity: usize,
    /// How fast it works, relative to the others; positive and finite. Default: 1.
    pub speed: f64,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_executor_options {}

impl Default for jd_executor_options {
    fn default() -> Self {
        let core = ExecutorOptions::default();
        Self {
            size: size_of::<Self>(),
            capacity: limit_to_c(core.capacity),
            speed: core.speed,
        }
    }
}

impl jd_executor_options {
    pub(crate) fn to_core(self, id: &str) -> ExecutorOptions {
        ExecutorOptions {
            capacity: limit_from_c(self.capacity),
            speed: self.speed,
            label: Some(name::label(id)),
        }
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_executor_options_init(
    options: *mut jd_executor_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}

/// How to choose among executors that would finish a job equally soon.
#[repr(C)]
pub enum jd_tie_break {
    /// The first one added after the executor that took the last job, wrapping round.
    JD_TIE_BREAK_ROTATION = 0,
    /// The one whose last placement is oldest.
    JD_TIE_BREAK_LEAST_RECENT = 1,
}

fn tie_break_to_c(tie_break: TieBreak) -> u32 {
    (match tie_break {
        TieBreak::Rotation => jd_tie_break::JD_TIE_BREAK_ROTATION,
        TieBreak::LeastRecent => jd_tie_break::JD_TIE_BREAK_LEAST_RECENT,
    }) as u32
}

fn tie_break_from_c(value: u32) -> Result<TieBreak> {
    [TieBreak::Rotation, TieBreak::LeastRecent]
        .into_iter()
        .find(|&tie_break| tie_break_to_c(tie_break) == value)
        .ok_or_else(|| {
            invalid(format!(
                "tie_break must be a JD_TIE_BREAK_ constant, not {value}"
            ))
        })
}

/// The longest wait promised to one class of jobs.
#[repr(C)]
pub struct jd_promise {
    /// The class. A lower number is more important.
    pub priority: i32,
    /// The wait, in seconds.
    pub seconds: f64,
}

/// Reads an array of promises, each through `class`; `None` for NULL.
///
/// # Safety
/// As for [`array`].
pub unsafe fn by_priority<Promise, Wait>(
    promises: *const Promise,
    count: usize,
    class: impl Fn(&Promise) -> Result<(Priority, Wait)>,
) -> Result<Option<BTreeMap<Priority, Wait>>> {
    // An array whose count was left at 0 goes on to the core, which refuses it.
    if promises.is_null() && count == 0 {
        return Ok(None);
    }
    let mut waits = BTreeMap::new();
    // SAFETY: the caller's promise.
    for promise in unsafe { array(promises, count, "max_wait") }? {
        let (priority, wait) = class(promise)?;
        if waits.insert(priority, wait).is_some() {
            return Err(invalid(format!(
                "max_wait lists priority {priority} twice: give it one wait"
            )));
        }
    }
    Ok(Some(waits))
}

/// # Safety
/// As for [`array`].
pub unsafe fn max_wait_from_c(
    promises: *const jd_promise,
    count: usize,
) -> Result<Option<MaxWait>> {
    let class =
        |promise: &jd_promise| Ok((promise.priority, seconds(promise.seconds, "max_wait")?));
    // SAFETY: the caller's promise.
    unsafe { by_priority(promises, count, class) }
}

/// How to make a dispatcher.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_dispatcher_options {
    /// Set by jd_dispatcher_options_init.
    pub size: usize,
    /// A jd_tie_break. Default: JD_TIE_BREAK_ROTATION.
    pub tie_break: u32,
    /// A job that has failed this often goes to the dead jobs; at least 1. Default: 3.
    pub max_attempts: u32,
    /// How many jobs to accept while no executor has room, or JD_UNLIMITED. Default: 0.
    pub max_backlog: usize,
    /// One promise for each class. Default: NULL, which is strict priority.
    pub max_wait: *const jd_promise,
    /// How many promises there are.
    pub max_wait_count: usize,
    /// How many seconds an executor may be silent before jd_dispatcher_reap fails it. Set it well
    /// above the gap between heartbeats, or healthy executors' jobs run twice. Default: JD_FOREVER.
    pub heartbeat_timeout: f64,
    /// The source of deadlines and heartbeat times. Default: NULL, which is monotonic time.
    pub clock: *const jd_clock,
    /// Whether a job is synced to disk before the call that brings it returns. Without that, a
    /// killed process still loses nothing, but a power cut can. Default: true.
    pub sync: bool,
    /// The folder that keeps jobs across restarts; made if it is missing. Its unfinished jobs are
    /// placed over the executors given to jd_dispatcher_new. Default: NULL, which is no journal.
    pub journal: *const c_char,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_dispatcher_options {}

impl Default for jd_dispatcher_options {
    fn default() -> Self {
        let core = Options::default();
        Self {
            size: size_of::<Self>(),
            tie_break: tie_break_to_c(core.tie_break),
            max_attempts: core.max_attempts,
            max_backlog: limit_to_c(core.max_backlog),
            max_wait: ptr::null(),
            max_wait_count: 0,
            heartbeat_timeout: f64::INFINITY,
            clock: ptr::null(),
            sync: core.sync,
            journal: ptr::null(),
        }
    }
}

impl jd_dispatcher_options {
    /// # Safety
    /// Its pointers follow the header's rules.
    pub(crate) unsafe fn to_core(self) -> Result<Options> {
        // SAFETY: the caller's promise.
        let (max_wait, clock) = unsafe {
            (
                max_wait_from_c(self.max_wait, self.max_wait_count)?,
                optional(self.clock),
            )
        };
        // SAFETY: the caller's promise.
        let journal = unsafe { optional_text(self.journal, "journal") }?;
        let timeout = seconds(self.heartbeat_timeout, "heartbeat_timeout")?;
        Ok(Options {
            tie_break: tie_break_from_c(self.tie_break)?,
            max_backlog: limit_from_c(self.max_backlog),
            max_wait,
            max_attempts: self.max_attempts,
            heartbeat_timeout: self.heartbeat_timeout.is_finite().then_some(timeout),
            clock: clock.map(|clock| clock.0.clone()),
            sync: self.sync,
            journal: journal.map(PathBuf::from),
            ..Options::default()
        })
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_options_init(
    options: *mut jd_dispatcher_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}
