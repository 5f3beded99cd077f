//! What a worker is given.

use super::host::Closures;
use super::job::Work;
use crate::error::Result;
use crate::pool::BoxError;
use crate::workflow::driver::{Reading, UnitHandle};
use crate::workflow::value::leaves;
use crate::workflow::{Event, Role, UnitId, UnitResult, Value};

/// One attempt's view of its job.
pub struct Context<I: Send + 'static, V: Send + Sync + 'static> {
    pub(super) handle: UnitHandle<Closures<I, V>>,
    pub(super) id: UnitId,
    pub(super) role: Role,
    pub(super) attempt: u32,
    pub(super) inputs: Vec<Value<V>>,
}

impl<I: Send + 'static, V: Send + Sync + 'static> Context<I, V> {
    /// What this unit is to the job.
    pub fn role(&self) -> Role {
        self.role
    }

    /// This unit's ID.
    pub fn unit_id(&self) -> &UnitId {
        &self.id
    }

    /// Which attempt this is, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// Whether the job no longer wants this unit. A long one should look now and then, and return.
    pub fn is_cancelled(&self) -> bool {
        self.handle.is_cancelled()
    }

    /// The values of `depends_on` in order; then a reduction's items, or the item before in a
    /// sequence.
    pub fn dependency_results(&self) -> &[Value<V>] {
        &self.inputs
    }

    /// Every unit's value in [`Self::dependency_results`], with lists flattened.
    pub fn dependency_values(&self) -> impl Iterator<Item = &V> {
        leaves(&self.inputs)
    }

    /// Adds work to the job. It starts at once, and is forgotten if this attempt fails.
    pub fn schedule_work(&self, work: impl Into<Work<I, V>>) -> Result<()> {
        self.handle.schedule(self.attempt, work.into())
    }

    /// Sends a message to the controller, if there is one.
    pub fn send(&self, message: V) {
        self.handle.send(self.attempt, message);
    }

    /// Says how far this attempt has come, from 0 to 1.
    pub fn report_progress(&self, fraction: f64, message: Option<&str>) -> Result<()> {
        (self.handle).report_progress(self.attempt, fraction, message.map(Into::into))
    }

    /// For the controller only: each other unit's result, once, as it ends. The iterator ends when
    /// none is unfinished, or the job has ended. Messages in between are dropped.
    pub fn results(&self) -> Result<impl Iterator<Item = UnitResult<V, BoxError>> + use<I, V>> {
        Ok(self.events()?.filter_map(|event| match event {
            Event::Result(result) => Some(result),
            Event::Message(_) => None,
        }))
    }

    /// As [`Self::results`], with each message in between.
    pub fn events(&self) -> Result<impl Iterator<Item = Event<V, BoxError>> + use<I, V>> {
        let reader = self.handle.reader()?;
        Ok(std::iter::from_fn(move || {
            loop {
                match reader.poll() {
                    Reading::Event(event) => return Some(event),
                    Reading::Pending => reader.wait(),
                    Reading::Exhausted | Reading::Over => return None,
                }
            }
        }))
    }
}
