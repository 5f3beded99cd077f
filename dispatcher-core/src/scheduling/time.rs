//! Time as the scheduling layer sees it.

use std::time::Duration;

use crate::error::{Result, refuse};

/// An instant. Queues only compare instants, so the unit is the caller's; dispatchers and pools
/// use nanoseconds.
pub(crate) type Time = i64;

/// The deadline of a job that has no promise. One below the maximum, which marks an empty lane.
pub(crate) const NEVER: Time = Time::MAX - 1;

/// A span in nanoseconds; 292 years and more are [`NEVER`].
pub(crate) fn nanos(span: Duration) -> Time {
    span.as_nanos().min(NEVER as u128) as Time
}

/// Converts seconds to a duration, and refuses NaN and negative values as a bad `argument`.
/// Infinity becomes [`Duration::MAX`].
pub fn seconds(value: f64, argument: &str) -> Result<Duration> {
    if value.is_nan() || value < 0.0 {
        return refuse!(
            InvalidArgument,
            "{argument} must be 0 or more seconds, not {value}"
        );
    }
    Ok(Duration::try_from_secs_f64(value).unwrap_or(Duration::MAX))
}
