//! An array of costs that knows its minimum, and every position that holds it.
//!
//! Each node has 16 children and a bit mask of those that tie for its minimum. Most updates flip
//! one bit, and a search follows the masks without comparing costs. Memory is linear whatever the
//! costs are.

use wide::f64x8;

const FAN_OUT: usize = 16;

#[derive(Debug, Clone)]
struct Node {
    min: f64,
    ties: u32,
    costs: [f64; FAN_OUT],
}

impl Node {
    fn of(costs: impl Iterator<Item = f64>) -> Self {
        let mut node = Self {
            min: 0.0,
            ties: 0,
            costs: [f64::INFINITY; FAN_OUT],
        };
        node.costs
            .iter_mut()
            .zip(costs)
            .for_each(|(slot, cost)| *slot = cost);
        node.rescan();
        node
    }

    #[inline]
    fn rescan(&mut self) {
        let halves = self.costs.as_chunks().0;
        let (low, high) = (f64x8::from_array(halves[0]), f64x8::from_array(halves[1]));
        let lower = |a: f64, b: f64| if a < b { a } else { b };
        let eight = low.fast_min(high).to_array();
        let four: [f64; 4] = std::array::from_fn(|i| lower(eight[i], eight[i + 4]));
        self.min = lower(lower(four[0], four[2]), lower(four[1], four[3]));
        let ties = |half: f64x8| half.simd_eq(f64x8::splat(self.min)).to_bitmask();
        self.ties = ties(low) | ties(high) << 8;
    }
}

/// Unused positions cost infinity.
#[derive(Debug, Clone)]
pub(super) struct MinTree {
    /// Level by level, from the leaves to the root.
    nodes: Vec<Node>,
    level_starts: Vec<usize>,
    capacity: usize,
    min: f64,
}

impl MinTree {
    /// A tree of at least `capacity` positions, the first of which hold `costs`.
    pub fn new(costs: &[f64], capacity: usize) -> Self {
        let leaves = capacity.div_ceil(FAN_OUT).max(1);
        let mut nodes = Vec::with_capacity(leaves + leaves / (FAN_OUT - 1) + FAN_OUT);
        nodes.extend(
            costs
                .chunks(FAN_OUT)
                .map(|chunk| Node::of(chunk.iter().copied())),
        );
        nodes.resize(leaves, Node::of(std::iter::empty()));
        let (mut level_starts, mut level) = (vec![0], 0..leaves);
        while level.len() > 1 {
            for first in level.clone().step_by(FAN_OUT) {
                nodes.push(Node::of(
                    nodes[first..level.end].iter().map(|child| child.min),
                ));
            }
            level = level.end..nodes.len();
            level_starts.push(level.start);
        }
        let (capacity, min) = (leaves * FAN_OUT, nodes[level.start].min);
        Self {
            nodes,
            level_starts,
            capacity,
            min,
        }
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn min(&self) -> f64 {
        self.min
    }

    #[inline]
    pub fn get(&self, position: usize) -> f64 {
        self.nodes[position / FAN_OUT].costs[position % FAN_OUT]
    }

    pub fn set(&mut self, position: usize, mut cost: f64) {
        let mut at = position;
        for &start in &self.level_starts {
            let node = &mut self.nodes[start + at / FAN_OUT];
            let bit = 1 << (at % FAN_OUT);
            node.costs[at % FAN_OUT] = cost;
            if cost < node.min {
                (node.min, node.ties) = (cost, bit);
            } else if cost == node.min {
                node.ties |= bit;
                return;
            } else {
                node.ties &= !bit;
                if node.ties != 0 {
                    return;
                }
                node.rescan();
            }
            (cost, at) = (node.min, at / FAN_OUT);
        }
        self.min = cost;
    }

    /// The first position that holds the minimum.
    #[inline]
    pub fn first_min(&self) -> usize {
        self.descend(self.level_starts.len(), 0)
    }

    /// The first position from `from` on that holds the minimum, wrapping round.
    #[inline]
    pub fn next_min(&self, from: usize) -> usize {
        if from < self.capacity {
            let (mut at, mut skip) = (from, 0);
            for (level, &start) in self.level_starts.iter().enumerate() {
                let node = &self.nodes[start + at / FAN_OUT];
                let later = node.ties >> (at % FAN_OUT + skip);
                if later != 0 && node.min == self.min {
                    return self.descend(level, at + skip + later.trailing_zeros() as usize);
                }
                // Above the leaves, the child that we came from has been searched.
                (at, skip) = (at / FAN_OUT, 1);
            }
        }
        self.first_min()
    }

    /// From the node `at` of the level below `level`, down its first ties to a position.
    #[inline]
    fn descend(&self, level: usize, at: usize) -> usize {
        self.level_starts[..level]
            .iter()
            .rev()
            .fold(at, |at, &start| {
                at * FAN_OUT + self.nodes[start + at].ties.trailing_zeros() as usize
            })
    }
}
