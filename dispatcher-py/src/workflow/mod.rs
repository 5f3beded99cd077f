//! The core's workflows, with Python calls for units. Its Python half is `job_dispatcher/_workflow`.

mod host;
mod plans;
mod reading;
mod requests;
mod run;
mod values;

pub(crate) use reading::{Events, UnitResult};
pub(crate) use run::JobHandle;
