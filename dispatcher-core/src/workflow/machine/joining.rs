//! How work joins a job: all of one call's, or none.

use super::node::{Index, Kept, Kind, Node, Stage};
use super::{Attempt, Batch, Litter, Machine, Outcome, Start};
use crate::error::{Result, refuse};
use crate::workflow::{Name, Plan, Role, Unit, UnitId, Value};

impl<P, V, E> Machine<P, V, E> {
    /// A job, and its controller, which is the caller's to run.
    pub fn new(
        work: Option<Plan<P>>,
        controller: Option<Unit<P>>,
    ) -> Result<(Self, Option<Start<P, V>>)> {
        let mut machine = Self::empty();
        let mut work = (work.map(|work| Batch::new(work, controller.is_none()))).transpose()?;
        if let Some(work) = &mut work {
            machine.root = work.root.filter(|_| controller.is_none());
            machine.join(work, false)?;
        }
        if let Some(controller) = controller {
            if !controller.dependencies.is_empty() {
                return refuse!(
                    InvalidArgument,
                    "the controller starts first, so it cannot have depends_on: read results() \
                     in it"
                );
            }
            let mut batch = Batch::of_work(controller.into())?;
            batch.drafts[0].kind = Kind::Unit(Role::Controller);
            machine.controller = Some(machine.nodes.len() as Index);
            machine.join(&mut batch, false)?;
        }
        let controller = machine.controller.map(|index| machine.hand_out(index));
        machine.propagate();
        Ok((machine, controller))
    }

    /// Adds the work that an attempt schedules. If it is refused, `batch` still has it.
    pub fn schedule(&mut self, by: Attempt, batch: &mut Batch<P>) -> Result<()> {
        self.check_running(by)?;
        let is_tentative = self.controller != Some(by.index);
        let first = self.nodes.len() as Index;
        self.join(batch, is_tentative)?;
        if is_tentative {
            let joined = first..self.nodes.len() as Index;
            self.offspring.entry(by.index).or_default().push(joined);
        } else {
            self.throttle.note_scheduling();
        }
        self.propagate();
        Ok(())
    }

    fn join(&mut self, batch: &mut Batch<P>, is_tentative: bool) -> Result<()> {
        if Index::try_from(self.nodes.len() + batch.drafts.len()).is_err() {
            return refuse!(
                InvalidArgument,
                "a job takes {} units: split it",
                Index::MAX
            );
        }
        let mut names = batch.drafts.iter().filter_map(|draft| draft.name.as_ref());
        names.try_for_each(|name| self.names.check_free(name))?;
        let sources = batch.outer_edges.iter().map(|(name, _)| self.source(name));
        let sources = sources.collect::<Result<Vec<_>>>()?;

        let first = self.nodes.len() as Index;
        self.add_nodes(batch, is_tentative);
        let inner = (batch.inner_edges.drain(..)).map(|(source, edge)| (first + source, edge));
        let outer = sources
            .into_iter()
            .zip(batch.outer_edges.iter().map(|e| e.1));
        let mut settled = Vec::new();
        for (source, mut edge) in inner.chain(outer) {
            edge.to += first;
            self.node(edge.to).missing += 1;
            match self.outcome_of(source) {
                Some(outcome) => settled.push((edge, outcome)),
                None => self.node(source).dependents.push(edge),
            }
        }
        for index in first..self.nodes.len() as Index {
            if self.node(index).missing == 0 {
                self.release(index);
            }
        }
        for (edge, outcome) in settled {
            self.pass(edge, &outcome);
            self.litter.push(Litter::Outcome(outcome));
        }
        Ok(())
    }

    fn add_nodes(&mut self, batch: &mut Batch<P>, is_tentative: bool) {
        self.nodes.reserve(batch.drafts.len());
        for draft in batch.drafts.drain(..) {
            let index = self.nodes.len() as Index;
            let position = UnitId::Position(self.positions.len() as u32);
            let (id, tag) = match &draft.name {
                Some(Name::Id(id)) => (id.clone(), None),
                Some(Name::Tag(tag)) => (position, Some(*tag)),
                None => (position, None),
            };
            if let Some(name) = draft.name {
                self.names.insert(name, index);
            }
            let node = Node {
                id,
                tag,
                kind: draft.kind,
                stage: Stage::Waiting,
                payload: draft.payload,
                inputs: vec![Value::Nothing; draft.slots as usize],
                missing: 0,
                dependents: Vec::new(),
                attempt: 1,
                is_tentative,
                kept: Kept::Nothing,
                weight: 0,
            };
            if let Kind::Unit(_) = node.kind {
                self.positions.push(index);
            }
            self.progress.total += usize::from(node.is_counted());
            self.unannounced += usize::from(node.is_counted());
            self.nodes.push(node);
        }
    }

    /// The earlier unit that new work depends on. Its value stays alive through this change.
    fn source(&mut self, name: &Name) -> Result<Index> {
        let found = match name {
            Name::Id(UnitId::Position(n)) => self.positions.get(*n as usize).copied(),
            _ => self.names.find(name)?,
        };
        let Some(index) = found.filter(|&index| self.node(index).stage != Stage::Forgotten) else {
            return refuse!(
                InvalidArgument,
                "depends_on has {name}, which is unknown to the job: add it in the same call or \
                 an earlier one"
            );
        };
        if self.controller == Some(index) {
            return refuse!(
                InvalidArgument,
                "depends_on has {name}, which is the controller: that is a cycle, since the job \
                 ends with it"
            );
        }
        if let Kept::Lent(value) = &self.node(index).kept {
            let Some(value) = value.upgrade() else {
                let id = &self.node(index).id;
                return refuse!(
                    InvalidArgument,
                    "depends_on has unit {id:?}, whose result has been freed since nothing needed \
                     it: keep its Result in the controller, or have the unit that schedules this \
                     work depend on it"
                );
            };
            self.litter.push(Litter::Outcome(Ok(Value::One(value))));
        }
        Ok(index)
    }

    /// What a node's dependents get, if it has ended.
    fn outcome_of(&mut self, index: Index) -> Option<Outcome<V, E>> {
        match &self.node(index).kept {
            Kept::Nothing => None,
            Kept::Value(value) => Some(Ok(Value::One(value.clone()))),
            Kept::Lent(value) => Some(Ok(Value::One(value.upgrade()?))),
            Kept::Fault(fault) => Some(Err(fault.clone())),
        }
    }
}
