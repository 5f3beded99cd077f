//! The jobs of a simulation: checked, and put in order of arrival.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::error::{Result, refuse};
use crate::scheduling::{Priority, Promises, Time};

/// Columns of equal length, with a row for each job, in any order. Times may be in any one unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Workload<'a> {
    /// When each job arrives; finite.
    pub arrive: &'a [f64],
    /// How long each job runs at speed 1; finite, and not negative.
    pub duration: &'a [f64],
    /// Each job's class; `None` puts all in the default one.
    pub priority: Option<&'a [Priority]>,
}

/// An instant that queues can compare: it sorts as `time` does, and loses no precision.
#[inline]
pub(super) fn instant(time: f64) -> Time {
    // Adding 0 turns -0 into 0.
    mirror_negatives((time + 0.0).to_bits() as Time)
}

/// The reverse of [`instant`].
#[inline]
pub(super) fn time_of(instant: Time) -> f64 {
    f64::from_bits(mirror_negatives(instant) as u64)
}

#[inline]
fn mirror_negatives(bits: Time) -> Time {
    bits ^ ((bits >> 63) & Time::MAX)
}

/// A valid workload, in order of arrival.
pub(super) struct Timeline<'a> {
    pub arrive: Cow<'a, [f64]>,
    pub duration: Cow<'a, [f64]>,
    /// Indexes into `classes`.
    pub class: Vec<u32>,
    /// In order of importance, each with its wait, which is infinite without a promise.
    pub classes: Vec<(Priority, f64)>,
    /// Each job's row in the workload, unless that was in order already.
    rows: Option<Vec<usize>>,
}

impl<'a> Timeline<'a> {
    pub fn new(workload: Workload<'a>, promises: &Promises<f64>) -> Result<Self> {
        workload.check_times()?;
        let classes = workload.classes(promises)?;
        let class = match workload.priority {
            None => vec![classes.len() as u32 - 1; workload.arrive.len()],
            Some(priorities) => class_indexes(priorities, &classes, promises)?,
        };
        let Workload {
            arrive, duration, ..
        } = workload;
        if arrive.is_sorted() {
            return Ok(Self {
                arrive: arrive.into(),
                duration: duration.into(),
                class,
                classes,
                rows: None,
            });
        }
        let mut sorted: Vec<_> = arrive.iter().map(|&time| instant(time)).zip(0..).collect();
        sorted.sort_by_key(|&(instant, _)| instant);
        let rows: Vec<usize> = sorted.iter().map(|&(_, row)| row).collect();
        Ok(Self {
            arrive: sorted.iter().map(|&(at, _)| time_of(at)).collect(),
            duration: rows.iter().map(|&row| duration[row]).collect(),
            class: rows.iter().map(|&row| class[row]).collect(),
            classes,
            rows: Some(rows),
        })
    }

    pub fn len(&self) -> usize {
        self.arrive.len()
    }

    pub fn row(&self, job: usize) -> usize {
        self.rows.as_ref().map_or(job, |rows| rows[job])
    }

    /// Puts a value for each job back in the order of the workload's rows.
    pub fn by_row<T: Copy + Default>(&self, values: Vec<T>) -> Vec<T> {
        let Some(rows) = &self.rows else {
            return values;
        };
        let mut by_row = vec![T::default(); values.len()];
        (rows.iter().zip(values)).for_each(|(&row, value)| by_row[row] = value);
        by_row
    }

    #[inline]
    pub fn deadline(&self, job: usize) -> f64 {
        self.arrive[job] + self.classes[self.class[job] as usize].1
    }
}

fn class_indexes(
    priorities: &[Priority],
    classes: &[(Priority, f64)],
    promises: &Promises<f64>,
) -> Result<Vec<u32>> {
    let mut indexes = Vec::with_capacity(priorities.len());
    for (row, &priority) in priorities.iter().enumerate() {
        match classes.binary_search_by_key(&priority, |class| class.0) {
            Ok(index) => indexes.push(index as u32),
            Err(_) => {
                return refuse!(
                    InvalidArgument,
                    "row {row}: {}",
                    promises.unlisted(priority)
                );
            }
        }
    }
    Ok(indexes)
}

impl Workload<'_> {
    fn check_times(&self) -> Result<()> {
        let rows = self.arrive.len();
        let priorities = self.priority.map_or(rows, <[_]>::len);
        for (name, len) in [("duration", self.duration.len()), ("priority", priorities)] {
            if len != rows {
                return refuse!(
                    InvalidArgument,
                    "row {}: the columns must be of equal length, but arrive has {rows} rows and \
                     {name} has {len}",
                    len.min(rows)
                );
            }
        }
        for (row, (&arrive, &duration)) in self.arrive.iter().zip(self.duration).enumerate() {
            if !arrive.is_finite() {
                return refuse!(
                    InvalidArgument,
                    "row {row}: arrive must be a finite time, not {arrive}"
                );
            }
            if !(0.0..f64::INFINITY).contains(&duration) {
                return refuse!(
                    InvalidArgument,
                    "row {row}: duration must be finite and not negative, not {duration}"
                );
            }
        }
        Ok(())
    }

    /// The promised classes, or else those that occur.
    fn classes(&self, promises: &Promises<f64>) -> Result<Vec<(Priority, f64)>> {
        let mut priorities: BTreeSet<_> = promises.priorities().collect();
        if promises.is_empty() {
            priorities.extend(self.priority.unwrap_or(&[promises.class(None)?.0]));
        }
        let class = |priority| {
            let (priority, wait) = promises.class(Some(priority))?;
            Ok((priority, wait.unwrap_or(f64::INFINITY)))
        };
        priorities.into_iter().map(class).collect()
    }
}
