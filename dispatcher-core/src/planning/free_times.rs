//! When each executor is next free.
//!
//! A tree of minimums like the ranking's, but nearly every change here replaces the minimum, so it
//! is narrower and recomputes without branching.

use std::hint::select_unpredictable;

use wide::f64x8;

const FAN_OUT: usize = 8;
const POSITIONS: f64x8 = f64x8::from_array([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);

pub(super) struct FreeTimes {
    /// From the executors up to a root of one node. Unused places are never free.
    levels: Vec<Vec<f64x8>>,
    earliest: f64,
}

impl FreeTimes {
    /// At least one executor, and all are free from the start.
    pub fn new(mut count: usize) -> Self {
        let mut levels = Vec::new();
        while levels.is_empty() || count > 1 {
            let time = |at| if at < count { f64::MIN } else { f64::INFINITY };
            let node = |first| f64x8::from_array(std::array::from_fn(|i| time(first + i)));
            levels.push((0..count).step_by(FAN_OUT).map(node).collect());
            count = count.div_ceil(FAN_OUT);
        }
        let earliest = f64::MIN;
        Self { levels, earliest }
    }

    #[inline(always)]
    pub fn earliest(&self) -> f64 {
        self.earliest
    }

    #[inline(always)]
    pub fn set(&mut self, executor: usize, mut time: f64) {
        let mut at = executor;
        for level in &mut self.levels {
            let node = &mut level[at / FAN_OUT];
            let here = POSITIONS.simd_eq(f64x8::splat((at % FAN_OUT) as f64));
            *node = here.select(f64x8::splat(time), *node);
            let lower = |a: f64, b: f64| if a < b { a } else { b };
            let times = node.to_array();
            let four: [f64; 4] = std::array::from_fn(|i| lower(times[i], times[i + 4]));
            time = lower(lower(four[0], four[2]), lower(four[1], four[3]));
            at /= FAN_OUT;
        }
        self.earliest = time;
    }

    /// The first executor from `from` on that is free at `now`, wrapping round. One must be.
    #[inline(always)]
    pub fn next_free(&self, from: usize, now: f64) -> usize {
        let now = f64x8::splat(now);
        let free = |level: usize, node: usize| self.levels[level][node].simd_le(now).to_bitmask();
        let (mut level, mut node, mut skipped) = (0, from / FAN_OUT, from % FAN_OUT);
        let found = loop {
            let all = free(level, node);
            let later = all & (!0 << skipped);
            if level + 1 == self.levels.len() {
                break select_unpredictable(later != 0, later, all);
            } else if later != 0 {
                break later;
            }
            (level, node, skipped) = (level + 1, node / FAN_OUT, node % FAN_OUT + 1);
        };
        let first = |node: usize, mask: u32| node * FAN_OUT + mask.trailing_zeros() as usize;
        let below = (0..level).rev();
        below.fold(first(node, found), |node, level| {
            first(node, free(level, node))
        })
    }
}
