//! `jd_simulation`

use std::mem::MaybeUninit;
use std::ptr;

use dispatcher_core::Result;
use dispatcher_core::planning::{
    Executors, Policy, Setup, Simulation, Waits, Workload, executors_needed, simulate,
};

use crate::options::{by_priority, jd_promise};
use crate::pointers::{
    Growable, array, export, exported_storage, free_exported, init_options, optional_array,
    produce, read_options, required,
};
use crate::snapshots::jd_late;
use crate::status::{guard, invalid, jd_status};
use crate::values::{limit_from_c, limit_to_c, priority_from_c};

/// Columns with a row for each job, in any order.
#[repr(C)]
pub struct jd_workload {
    /// When each job arrives, in seconds.
    pub arrive: *const f64,
    /// How many seconds each job runs at speed 1.
    pub duration: *const f64,
    /// Each job's class. NULL puts all in the default one.
    pub priority: *const i32,
    /// How many jobs there are.
    pub count: usize,
}

impl jd_workload {
    /// # Safety
    /// Its pointers follow the header's rules.
    unsafe fn to_core(&self) -> Result<Workload<'_>> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Workload {
                arrive: array(self.arrive, self.count, "arrive")?,
                duration: array(self.duration, self.count, "duration")?,
                priority: optional_array(self.priority, self.count, "priority")?,
            })
        }
    }
}

/// How a simulation chooses the next job.
#[repr(C)]
pub enum jd_policy {
    /// As a dispatcher with max_wait chooses.
    JD_POLICY_DEADLINE = 0,
    /// The most important class first.
    JD_POLICY_PRIORITY = 1,
    /// In the order of arrival.
    JD_POLICY_FIFO = 2,
}

fn policy_to_c(policy: Policy) -> u32 {
    (match policy {
        Policy::Deadline => jd_policy::JD_POLICY_DEADLINE,
        Policy::Priority => jd_policy::JD_POLICY_PRIORITY,
        Policy::Fifo => jd_policy::JD_POLICY_FIFO,
    }) as u32
}

fn policy_from_c(value: u32) -> Result<Policy> {
    [Policy::Deadline, Policy::Priority, Policy::Fifo]
        .into_iter()
        .find(|&policy| policy_to_c(policy) == value)
        .ok_or_else(|| invalid(format!("policy must be a JD_POLICY_ constant, not {value}")))
}

/// What to run a workload on. The backlog has no limit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_simulation_options {
    /// Set by jd_simulation_options_init.
    pub size: usize,
    /// A jd_policy. Default: JD_POLICY_DEADLINE.
    pub policy: u32,
    /// The most jobs bound to one executor, or JD_UNLIMITED. Default: 1, as in a pool.
    pub capacity: usize,
    /// One speed for each executor. Default: NULL, which is 1 for all.
    pub speeds: *const f64,
    /// What lateness is measured against, under every policy. Default: NULL.
    pub max_wait: *const jd_promise,
    /// How many promises there are.
    pub max_wait_count: usize,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_simulation_options {}

impl Default for jd_simulation_options {
    fn default() -> Self {
        let core = Setup::new(Executors::Count(1));
        Self {
            size: size_of::<Self>(),
            policy: policy_to_c(core.policy),
            capacity: limit_to_c(core.capacity),
            speeds: ptr::null(),
            max_wait: ptr::null(),
            max_wait_count: 0,
        }
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_simulation_options_init(
    options: *mut jd_simulation_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}

/// # Safety
/// As for [`array`].
unsafe fn waits(max_wait: *const jd_promise, count: usize) -> Result<Option<Waits>> {
    // SAFETY: the caller's promise.
    unsafe {
        by_priority(max_wait, count, |promise| {
            Ok((promise.priority, promise.seconds))
        })
    }
}

/// What became of a workload. The columns are in the order of its rows.
#[repr(C)]
pub struct jd_simulation {
    /// When each job started.
    pub start: *const f64,
    /// How long each job waited.
    pub wait: *const f64,
    /// The index of the executor that ran each job.
    pub executor: *const u32,
    /// How many jobs there are.
    pub count: usize,
    /// The late starts of each class, most important first, zeros too.
    pub late: *const jd_late,
    /// How many classes there are.
    pub late_count: usize,
    /// The share of the executors' time spent on jobs, from the first arrival to the last finish.
    pub utilisation: f64,
}

type Storage = (Simulation, Vec<jd_late>);

impl jd_simulation {
    fn export(simulation: Simulation) -> *mut Self {
        let late = jd_late::list(&simulation.late);
        let view = Self {
            start: simulation.start.as_ptr(),
            wait: simulation.wait.as_ptr(),
            executor: simulation.executor.as_ptr(),
            count: simulation.start.len(),
            late: late.as_ptr(),
            late_count: late.len(),
            utilisation: simulation.utilisation,
        };
        export::<_, Storage>(view, (simulation, late))
    }
}

/// Runs a workload on `executors` executors, through the real scheduling code in virtual time.
/// `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_simulate(
    workload: Option<&jd_workload>,
    executors: usize,
    options: *const jd_simulation_options,
    out: Option<&mut MaybeUninit<*mut jd_simulation>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (workload, options) = unsafe {
            (
                required(workload, "workload")?.to_core()?,
                read_options(options)?,
            )
        };
        // SAFETY: the header's rules.
        let (speeds, max_wait) = unsafe {
            (
                optional_array(options.speeds, executors, "speeds")?,
                waits(options.max_wait, options.max_wait_count)?,
            )
        };
        let setup = Setup {
            executors: speeds.map_or(Executors::Count(executors), Executors::Speeds),
            max_wait: max_wait.as_ref(),
            policy: policy_from_c(options.policy)?,
            capacity: limit_from_c(options.capacity),
        };
        produce(out, || {
            Ok(jd_simulation::export(simulate(workload, &setup)?))
        })
    })
}

/// A percentile (0 to 100) of one class's waits, or of all with JD_DEFAULT_PRIORITY; NaN if there
/// are none. `simulation` is a pointer from jd_simulate, not a copy of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_simulation_wait_percentile(
    simulation: *const jd_simulation,
    percent: f64,
    priority: i64,
    out: Option<&mut MaybeUninit<f64>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (simulation, _): &Storage = unsafe { exported_storage(simulation, "simulation") }?;
        produce(out, || {
            simulation.wait_percentile(percent, priority_from_c(priority)?)
        })
    })
}

/// Frees the simulation and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_simulation_free(simulation: *mut jd_simulation) {
    // SAFETY: the header's rules.
    unsafe { free_exported(simulation) }
}

/// A count of executors with which no job is late, while some job is with one fewer; at least 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_executors_needed(
    workload: Option<&jd_workload>,
    max_wait: *const jd_promise,
    max_wait_count: usize,
    out: Option<&mut MaybeUninit<usize>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (workload, max_wait) = unsafe {
            (
                required(workload, "workload")?.to_core()?,
                waits(max_wait, max_wait_count)?,
            )
        };
        produce(out, || {
            executors_needed(workload, &max_wait.unwrap_or_default())
        })
    })
}
