//! Turns one call's work into nodes and edges, and checks all that can be checked without the job.

use std::collections::HashMap;

use super::names::Names;
use super::node::{Edge, Index, Kind};
use crate::error::{Result, refuse};
use crate::workflow::{Name, Plan, Role, Step, Unit, UnitId};

/// A node to be.
pub(super) struct Draft<P> {
    pub kind: Kind,
    pub name: Option<Name>,
    pub payload: Option<P>,
    /// How many values it receives.
    pub slots: u32,
}

/// Work that is ready to join a job. Its indexes count from its own first node.
pub struct Batch<P> {
    pub(super) drafts: Vec<Draft<P>>,
    /// Each with the node that it comes from.
    pub(super) inner_edges: Vec<(Index, Edge)>,
    /// Those from units that the job must have already.
    pub(super) outer_edges: Vec<(Name, Edge)>,
    /// The node that gives the whole's value, if that is wanted.
    pub(super) root: Option<Index>,
}

/// A composite whose items are being read.
struct Open<P> {
    is_sequence: bool,
    items_left: usize,
    /// The item that its next one follows in a sequence.
    before: Option<Index>,
    /// Whether anything uses its value. If not, no list is made, so its items' values are let go.
    is_wanted: bool,
    items: Vec<Index>,
    reduction: Option<Unit<P>>,
}

impl<P> Open<P> {
    fn wants_next_value(&self) -> bool {
        self.is_wanted || self.reduction.is_some() || self.is_sequence && self.items_left > 1
    }

    fn add(&mut self, item: Option<Index>) {
        self.items_left -= 1;
        if self.is_sequence {
            self.before = item;
            self.items.clear();
        }
        self.items.extend(item);
    }
}

impl<P> Batch<P> {
    /// Work that a unit schedules, or that a controller starts with. Nothing uses its value.
    pub fn of_work(work: Plan<P>) -> Result<Self> {
        Self::new(work, false)
    }

    pub(super) fn new(work: Plan<P>, is_wanted: bool) -> Result<Self> {
        let mut batch = Self {
            drafts: Vec::with_capacity(work.0.len()),
            inner_edges: Vec::new(),
            outer_edges: Vec::new(),
            root: None,
        };
        let mut open: Vec<Open<P>> = Vec::new();
        for step in work.0 {
            let before = open.last().and_then(|parent| parent.before);
            let is_wanted = open.last().map_or(is_wanted, Open::wants_next_value);
            let head = |is_sequence, items_left, reduction| Open {
                is_sequence,
                items_left,
                before,
                is_wanted,
                items: Vec::new(),
                reduction,
            };
            match step {
                Step::Parallel(count, reduction) => open.push(head(false, count, reduction)),
                Step::Sequence(count) => open.push(head(true, count, None)),
                Step::Unit(unit) => {
                    let node = batch.add_unit(unit, Role::Normal);
                    batch.feed(node, before.as_slice());
                    batch.hand_up(Some(node), &mut open);
                }
            }
            while let Some(composite) = open.pop_if(|composite| composite.items_left == 0) {
                let node = batch.close(composite);
                batch.hand_up(node, &mut open);
            }
        }
        batch.resolve_names()?;
        Ok(batch)
    }

    fn hand_up(&mut self, item: Option<Index>, open: &mut [Open<P>]) {
        match open.last_mut() {
            Some(parent) => parent.add(item),
            None => self.root = item,
        }
    }

    /// Returns the node that gives the composite's value.
    fn close(&mut self, composite: Open<P>) -> Option<Index> {
        let node = match composite.reduction {
            Some(unit) => self.add_unit(unit, Role::Reduction),
            None if !composite.is_wanted => return None,
            None if !composite.is_sequence => self.add(Kind::List, None, None),
            None if composite.items.is_empty() => self.add(Kind::Nothing, None, None),
            None => return composite.before,
        };
        self.feed(node, &composite.items);
        if let Some(before) = composite.before.filter(|_| composite.items.is_empty()) {
            let (to, slot) = (node, None);
            self.inner_edges.push((before, Edge { to, slot }));
        }
        Some(node)
    }

    fn add(&mut self, kind: Kind, name: Option<Name>, payload: Option<P>) -> Index {
        self.drafts.push(Draft {
            kind,
            name,
            payload,
            slots: 0,
        });
        (self.drafts.len() - 1) as Index
    }

    fn add_unit(&mut self, unit: Unit<P>, role: Role) -> Index {
        let node = self.add(Kind::Unit(role), unit.name, Some(unit.payload));
        for name in unit.dependencies {
            let edge = self.next_slot(node);
            self.outer_edges.push((name, edge));
        }
        node
    }

    fn feed(&mut self, node: Index, sources: &[Index]) {
        for &source in sources {
            let edge = self.next_slot(node);
            self.inner_edges.push((source, edge));
        }
    }

    fn next_slot(&mut self, to: Index) -> Edge {
        let slots = &mut self.drafts[to as usize].slots;
        let slot = Some(*slots);
        *slots += 1;
        Edge { to, slot }
    }

    /// Makes inner edges of those that name the batch's own units.
    fn resolve_names(&mut self) -> Result<()> {
        let mut names = Names::default();
        for (index, draft) in (0..).zip(&self.drafts) {
            match &draft.name {
                Some(Name::Tag(_)) if self.outer_edges.is_empty() => {}
                Some(name) => {
                    names.check_free(name)?;
                    names.insert(name.clone(), index);
                }
                None => {}
            }
        }
        // Composites only make edges that point forwards, and those alone cannot form a cycle.
        let mut may_cycle = false;
        for (name, edge) in std::mem::take(&mut self.outer_edges) {
            match names.find(&name)? {
                Some(source) => {
                    may_cycle |= source >= edge.to;
                    self.inner_edges.push((source, edge));
                }
                None => self.outer_edges.push((name, edge)),
            }
        }
        match may_cycle {
            true => self.check_acyclic(),
            false => Ok(()),
        }
    }

    fn check_acyclic(&self) -> Result<()> {
        let mut missing = vec![0u32; self.drafts.len()];
        let mut dependents = vec![Vec::new(); self.drafts.len()];
        for (source, edge) in &self.inner_edges {
            missing[edge.to as usize] += 1;
            dependents[*source as usize].push(edge.to as usize);
        }
        let mut free: Vec<_> = (0..missing.len()).filter(|&n| missing[n] == 0).collect();
        while let Some(node) = free.pop() {
            for &dependent in &dependents[node] {
                missing[dependent] -= 1;
                free.extend((missing[dependent] == 0).then_some(dependent));
            }
        }
        let stuck = (self.inner_edges.iter()).filter(|(source, _)| missing[*source as usize] > 0);
        let waits_for: HashMap<_, _> = stuck.map(|(source, edge)| (edge.to, *source)).collect();
        let Some(&start) = waits_for.keys().min() else {
            return Ok(());
        };
        // Every stuck node waits for another, so a long enough walk is inside a cycle.
        let walk = std::iter::successors(Some(start), |node| Some(waits_for[node]));
        let mut cycle = walk.skip(waits_for.len()).take(waits_for.len());
        let named = cycle.find_map(|node| self.drafts[node as usize].name.as_ref());
        let name = named.unwrap_or(&Name::Id(UnitId::Position(start))).clone();
        refuse!(
            InvalidArgument,
            "the work has a cycle: {name} waits for itself; drop one of the dependencies"
        )
    }
}
