//! How many units to launch, so that results do not pile up before a slow controller.
//!
//! A controller that is slow looks the same as one that has stopped reading to wait for some unit.
//! So the limit on unread results doubles for as long as it reads nothing: any pause of bounded
//! length costs bounded memory, and no wait lasts for ever.

use std::time::Duration;

/// Bytes of unread results at which launching pauses.
const UNREAD_LIMIT: usize = 16 << 20;
/// How long the limit takes to double while the controller is inside a loop over its events.
const READER_PATIENCE: Duration = Duration::from_millis(500);
/// The same while it is not. It is not zero, since the controller may be about to begin one.
const IDLER_PATIENCE: Duration = Duration::from_millis(50);
/// The time that is not held against a controller for each call that schedules work.
const SCHEDULING_TIME: Duration = Duration::from_millis(1);
/// The most units to launch beyond those that the executors need, which keeps fast ones fed.
const MAX_AHEAD: usize = 512;

pub(super) struct Throttle {
    /// The weight of recent results, which is taken to be large until some have come.
    usual_weight: usize,
    readers: usize,
    /// Since when launching has been paused, with nothing read.
    paused_at: Option<Duration>,
}

impl Default for Throttle {
    fn default() -> Self {
        Self {
            usual_weight: UNREAD_LIMIT / 8,
            readers: 0,
            paused_at: None,
        }
    }
}

impl Throttle {
    pub fn room(
        &mut self,
        executors: usize,
        unread: usize,
        now: impl FnOnce() -> Duration,
    ) -> usize {
        if unread >= UNREAD_LIMIT {
            let now = now();
            let paused_at = self.paused_at.map_or(now, |at| at.min(now));
            self.paused_at = Some(paused_at);
            let patience = match self.readers {
                0 => IDLER_PATIENCE,
                _ => READER_PATIENCE,
            };
            let doublings = (now - paused_at).div_duration_f64(patience).floor();
            if unread as f64 >= UNREAD_LIMIT as f64 * doublings.exp2() {
                return 0;
            }
        }
        2 * executors + (UNREAD_LIMIT / self.usual_weight.max(1)).clamp(1, MAX_AHEAD)
    }

    pub fn note_result(&mut self, weight: usize) {
        self.usual_weight = weight.max(self.usual_weight / 2);
    }

    pub fn note_read(&mut self) {
        self.paused_at = None;
    }

    pub fn note_scheduling(&mut self) {
        self.paused_at = self.paused_at.map(|at| at + SCHEDULING_TIME);
    }

    pub fn set_reading(&mut self, is_reading: bool) {
        match is_reading {
            true => self.readers += 1,
            false => self.readers -= 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_doubles_while_nothing_is_read_and_falls_back_with_a_read() {
        let mut throttle = Throttle::default();
        throttle.set_reading(true);
        let has_room = |throttle: &mut Throttle, limits: usize, waits: u32| {
            throttle.room(2, limits * UNREAD_LIMIT, || READER_PATIENCE * waits) > 0
        };
        assert!(has_room(&mut throttle, 0, 0));
        assert!(!has_room(&mut throttle, 1, 0));
        assert!(has_room(&mut throttle, 7, 3));
        assert!(!has_room(&mut throttle, 8, 3));
        throttle.note_read();
        assert!(!has_room(&mut throttle, 1, 3));
        throttle.set_reading(false);
        assert!(has_room(&mut throttle, 1000, 4));
    }
}
