//! Which executor takes the next job: the lowest cost, and among equals the tie-break's choice.
//!
//! Executors stand in line in tie-break order, so both tie-breaks are one question to a
//! [`MinTree`]: where is the first lowest cost from here on?

use std::fmt;
use std::str::FromStr;

use super::member::Seat;
use super::min_tree::MinTree;
use crate::error::{Error, Result, refuse};

/// The cost of an executor that has no room.
pub(super) const FULL: f64 = f64::INFINITY;

/// How to choose among executors that would finish a job equally soon.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TieBreak {
    /// The first one added after the executor that took the last job, wrapping round.
    #[default]
    Rotation,
    /// The one whose last placement is oldest; those with none first, in the order added.
    LeastRecent,
}

impl fmt::Display for TieBreak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rotation => "rotation",
            Self::LeastRecent => "least_recent",
        })
    }
}

impl FromStr for TieBreak {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "rotation" => Ok(Self::Rotation),
            "least_recent" => Ok(Self::LeastRecent),
            _ => refuse!(
                InvalidArgument,
                "tie_break must be \"rotation\" or \"least_recent\", not {name:?}"
            ),
        }
    }
}

/// Executors in the order added. Under `LeastRecent`, only those that have had no placement.
const ADDED: usize = 0;
/// Under `LeastRecent`, executors in the order of their last placement.
const PLACED: usize = 1;

/// Leavers leave a gap, which the next `close_gaps` removes.
#[derive(Debug)]
struct Line {
    costs: MinTree,
    seats: Vec<Option<Seat>>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Place {
    line: u32,
    position: u32,
}

/// An executor's cost, before and after its load or sizing changed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Repricing {
    pub seat: Seat,
    pub old: f64,
    pub new: f64,
}

#[derive(Debug)]
pub(super) struct Ranking {
    tie_break: TieBreak,
    lines: [Line; 2],
    /// By seat.
    places: Vec<Place>,
    /// The position in `ADDED` from which `Rotation` searches.
    turn: usize,
    /// Where the last job was placed, if `turn` has yet to follow it there.
    last_placed: Option<Seat>,
    /// The latest change of cost, which its line has not been told. In steady work the executor
    /// that finishes a job takes the next, which restores its cost, and no tree is updated.
    unfiled: Option<Repricing>,
}

impl Ranking {
    pub fn new(tie_break: TieBreak) -> Self {
        let line = || Line {
            costs: MinTree::new(&[], 0),
            seats: Vec::new(),
        };
        Self {
            tie_break,
            lines: [line(), line()],
            places: Vec::new(),
            turn: 0,
            last_placed: None,
            unfiled: None,
        }
    }

    pub fn add(&mut self, seat: Seat, cost: f64) {
        if self.places.len() <= seat.index() {
            self.places.resize(seat.index() + 1, Place::default());
        }
        self.join(ADDED, seat, cost);
    }

    pub fn remove(&mut self, seat: Seat) {
        self.unfiled.take_if(|unfiled| unfiled.seat == seat);
        self.update_turn();
        let (line, position) = self.locate(seat);
        line.seats[position] = None;
        line.costs.set(position, FULL);
    }

    #[inline(always)]
    pub fn reprice(&mut self, change: Repricing) {
        match &mut self.unfiled {
            Some(unfiled) if unfiled.seat != change.seat => {
                self.file();
                self.unfiled = Some(change);
            }
            Some(unfiled) if unfiled.old == change.new => self.unfiled = None,
            Some(unfiled) => unfiled.new = change.new,
            None => self.unfiled = Some(change),
        }
    }

    /// The executor that takes the next job, if any has room.
    #[inline(always)]
    pub fn best(&mut self) -> Option<Seat> {
        match self.unfiled {
            Some(Repricing { seat, new, .. })
                if new < self.lines[ADDED].costs.min() && new < self.lines[PLACED].costs.min() =>
            {
                Some(seat)
            }
            _ => self.search(),
        }
    }

    /// Records that a job was placed on an executor.
    #[inline(always)]
    pub fn placed(&mut self, change: Repricing) {
        match self.tie_break {
            TieBreak::Rotation => {
                self.last_placed = Some(change.seat);
                self.reprice(change);
            }
            TieBreak::LeastRecent => self.move_to_back(change.seat, change.new),
        }
    }

    /// The cost on record, for checking invariants.
    pub fn cost(&self, seat: Seat) -> f64 {
        let place = self.places[seat.index()];
        let (line, position) = (&self.lines[place.line as usize], place.position as usize);
        assert_eq!(line.seats[position], Some(seat));
        match self.unfiled {
            Some(unfiled) if unfiled.seat == seat => unfiled.new,
            _ => line.costs.get(position),
        }
    }

    fn search(&mut self) -> Option<Seat> {
        self.file();
        self.update_turn();
        let [added, placed] = &self.lines;
        if placed.costs.min() < added.costs.min() {
            placed.seats[placed.costs.first_min()]
        } else if added.costs.min() < FULL {
            added.seats[added.costs.next_min(self.turn)]
        } else {
            None
        }
    }

    #[inline(always)]
    fn locate(&mut self, seat: Seat) -> (&mut Line, usize) {
        let place = self.places[seat.index()];
        (
            &mut self.lines[place.line as usize],
            place.position as usize,
        )
    }

    fn file(&mut self) {
        if let Some(Repricing { seat, new, .. }) = self.unfiled.take() {
            let (line, position) = self.locate(seat);
            line.costs.set(position, new);
        }
    }

    #[inline(always)]
    fn update_turn(&mut self) {
        if let Some(seat) = self.last_placed.take() {
            self.turn = self.places[seat.index()].position as usize + 1;
        }
    }

    fn move_to_back(&mut self, seat: Seat, cost: f64) {
        self.remove(seat);
        self.join(PLACED, seat, cost);
    }

    #[inline]
    fn join(&mut self, which: usize, seat: Seat, cost: f64) {
        if self.lines[which].seats.len() == self.lines[which].costs.capacity() {
            self.close_gaps(which);
        }
        let line = &mut self.lines[which];
        let position = line.seats.len();
        line.seats.push(Some(seat));
        line.costs.set(position, cost);
        self.places[seat.index()] = Place {
            line: which as u32,
            position: position as u32,
        };
    }

    /// Leaves at least half of the line free, so this pass is O(1) for each join that led to it.
    #[cold]
    fn close_gaps(&mut self, which: usize) {
        let line = &mut self.lines[which];
        if which == ADDED {
            self.turn = line.seats.iter().take(self.turn).flatten().count();
        }
        let mut costs = Vec::with_capacity(line.seats.len());
        for (position, seat) in line.seats.iter().enumerate() {
            if let Some(seat) = seat {
                self.places[seat.index()].position = costs.len() as u32;
                costs.push(line.costs.get(position));
            }
        }
        line.seats.retain(Option::is_some);
        // Every placement joins `PLACED`, so it gets more slack.
        let capacity = match which {
            ADDED => 2 * costs.len(),
            _ => (4 * costs.len()).max(256),
        };
        line.costs = MinTree::new(&costs, capacity);
    }
}
