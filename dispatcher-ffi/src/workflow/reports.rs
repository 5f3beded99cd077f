//! Where a job and its units stand, as plain structs.

use std::ffi::c_char;

use dispatcher_core::workflow::{Progress, Role, Status, UnitReport};

use crate::pointers::{export, free_exported};
use crate::values::Strings;

/// What a unit is to its job.
#[repr(C)]
pub enum jd_role {
    /// Ordinary work.
    JD_ROLE_NORMAL = 0,
    /// It receives the values of parallel items.
    JD_ROLE_REDUCTION = 1,
    /// It receives every result, and the job ends when it does.
    JD_ROLE_CONTROLLER = 2,
}

impl From<Role> for jd_role {
    fn from(role: Role) -> Self {
        match role {
            Role::Normal => Self::JD_ROLE_NORMAL,
            Role::Reduction => Self::JD_ROLE_REDUCTION,
            Role::Controller => Self::JD_ROLE_CONTROLLER,
        }
    }
}

/// Where a job or a unit stands.
#[repr(C)]
pub enum jd_work_status {
    /// It has not started.
    JD_WORK_PENDING = 0,
    /// It has started.
    JD_WORK_RUNNING = 1,
    /// It gave a value.
    JD_WORK_COMPLETED = 2,
    /// It failed, or the job ran past its timeout.
    JD_WORK_FAULTED = 3,
    /// It was cancelled, its dependency failed, or its job ended first.
    JD_WORK_ABORTED = 4,
}

impl From<Status> for jd_work_status {
    fn from(status: Status) -> Self {
        match status {
            Status::Pending => Self::JD_WORK_PENDING,
            Status::Running => Self::JD_WORK_RUNNING,
            Status::Completed => Self::JD_WORK_COMPLETED,
            Status::Faulted => Self::JD_WORK_FAULTED,
            Status::Aborted => Self::JD_WORK_ABORTED,
        }
    }
}

/// How far a job has come. The controller is not counted.
#[repr(C)]
pub struct jd_progress {
    /// The units that the job has so far.
    pub total: usize,
    /// Those that gave a value.
    pub completed: usize,
    /// Those that failed.
    pub faulted: usize,
    /// Those that were aborted.
    pub aborted: usize,
    /// The share of `total` that has ended, with what running units have reported; or what the
    /// controller has reported, if it has.
    pub fraction: f64,
    /// The latest text that came with a report, or NULL.
    pub message: *const c_char,
}

impl jd_progress {
    pub(crate) fn export(progress: &Progress) -> *mut Self {
        let mut strings = Strings::default();
        let view = Self {
            total: progress.total,
            completed: progress.completed,
            faulted: progress.faulted,
            aborted: progress.aborted,
            fraction: progress.fraction,
            message: strings.keep_or_null(progress.message.as_deref()),
        };
        export(view, strings)
    }
}

/// Frees the progress and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_progress_free(progress: *mut jd_progress) {
    // SAFETY: the header's rules.
    unsafe { free_exported(progress) }
}

/// Where one unit stands.
#[repr(C)]
pub struct jd_unit_report {
    /// Which unit.
    pub id: *const c_char,
    /// What it is to the job.
    pub role: jd_role,
    /// Where it stands.
    pub status: jd_work_status,
    /// Its current or last attempt, from 1.
    pub attempt: u32,
    /// What that attempt has reported while it runs; 1 once it has completed.
    pub fraction: f64,
    /// The text that came with that report, or NULL.
    pub message: *const c_char,
}

/// A job's units at one instant.
#[repr(C)]
pub struct jd_unit_list {
    /// In the order that they joined.
    pub units: *const jd_unit_report,
    /// How many there are.
    pub count: usize,
}

impl jd_unit_list {
    pub(crate) fn export(reports: &[UnitReport]) -> *mut Self {
        let mut strings = Strings::default();
        let describe = |unit: &UnitReport| jd_unit_report {
            id: strings.keep(&unit.id.to_string()),
            role: unit.role.into(),
            status: unit.status.into(),
            attempt: unit.attempt,
            fraction: unit.fraction,
            message: strings.keep_or_null(unit.message.as_deref()),
        };
        let all: Vec<_> = reports.iter().map(describe).collect();
        let (units, count) = (all.as_ptr(), all.len());
        export(Self { units, count }, (all, strings))
    }
}

/// Frees the list and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_unit_list_free(list: *mut jd_unit_list) {
    // SAFETY: the header's rules.
    unsafe { free_exported(list) }
}
