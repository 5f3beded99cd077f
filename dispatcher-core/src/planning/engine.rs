//! Runs a timeline on a pool.

use super::any_pool::AnyPool;
use super::setup::Policy;
use super::uniform_pool;
use super::workload::Timeline;
use crate::error::Result;
use crate::scheduling::Sizing;

/// A job's start.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub job: usize,
    pub executor: u32,
    pub start: f64,
    pub finish: f64,
}

/// Reports every start in order of time, until `report` says no, which gives `None`.
pub(super) fn run(
    timeline: &Timeline<'_>,
    sizings: &[Sizing],
    policy: Policy,
    report: impl FnMut(Run) -> bool,
) -> Result<Option<()>> {
    if uniform_pool::suits(timeline, sizings) {
        return Ok(uniform_pool::run(timeline, sizings, policy, report));
    }
    Ok(AnyPool::new(timeline, sizings, policy)?.run(report))
}
