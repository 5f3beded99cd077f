//! Progress and statuses.

use super::node::{Index, Kind, Stage};
use super::{Attempt, Machine};
use crate::error::{Result, refuse};
use crate::workflow::{Progress, Status, UnitReport};

impl<P, V, E> Machine<P, V, E> {
    /// Notes how far an attempt has come. One that has been stopped is ignored.
    pub fn report(&mut self, by: Attempt, fraction: f64, message: Option<String>) -> Result<()> {
        if !(0.0..=1.0).contains(&fraction) {
            return refuse!(
                InvalidArgument,
                "fraction must be from 0 to 1, not {fraction}"
            );
        }
        if self.check_running(by).is_ok() {
            if message.is_some() {
                self.progress.message.clone_from(&message);
            }
            self.reports.insert(by.index, (fraction, message));
        }
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        let progress = self.progress.clone();
        let partial: f64 = self.reports.values().map(|report| report.0).sum();
        let fraction = match self.controller.and_then(|index| self.reports.get(&index)) {
            _ if self.status == Some(Status::Completed) => 1.0,
            Some(report) => report.0,
            None => (progress.done() as f64 + partial) / progress.total.max(1) as f64,
        };
        Progress {
            fraction,
            ..progress
        }
    }

    /// The job's status, given whether a worker has any of its units now.
    pub fn status(&self, is_running: bool) -> Status {
        let has_run = self.has_retried || self.progress.done() > 0;
        match self.status {
            Some(status) => status,
            None if is_running || has_run || self.controller.is_some() => Status::Running,
            None => Status::Pending,
        }
    }

    /// Every unit in the order joined, given which of the launched ones a worker has.
    pub fn units(&self, is_running: impl Fn(Index) -> bool) -> Vec<UnitReport> {
        let report = |&index: &Index| {
            let node = &self.nodes[index as usize];
            let Kind::Unit(role) = node.kind else {
                return None;
            };
            let status = match node.stage {
                Stage::Forgotten => return None,
                Stage::Ended(status) => status,
                Stage::Launched if !node.is_counted() || is_running(index) => Status::Running,
                _ => Status::Pending,
            };
            let unreported = (f64::from(status == Status::Completed), None);
            let (fraction, message) = self.reports.get(&index).cloned().unwrap_or(unreported);
            Some(UnitReport {
                id: node.id.clone(),
                role,
                status,
                attempt: node.attempt,
                fraction,
                message,
            })
        };
        self.positions.iter().filter_map(report).collect()
    }
}
