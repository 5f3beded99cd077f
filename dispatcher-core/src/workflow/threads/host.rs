//! Runs a job's closures.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::job::{Call, Worker};
use crate::pool::{BoxError, JobError, Threads, Work, contain};
use crate::sync::{Mutex, lock};
use crate::workflow::driver::{Host, Launch};
use crate::workflow::machine::Outcome;

pub(super) struct Codec<T> {
    save: fn(&T) -> Result<Vec<u8>, BoxError>,
    load: fn(&[u8]) -> Result<T, BoxError>,
}

impl<T: Serialize + DeserializeOwned> Codec<T> {
    pub fn new() -> Self {
        Self {
            save: |data| contain(|| Ok(postcard::to_stdvec(data)?)),
            load: |bytes| contain(|| Ok(postcard::from_bytes(bytes)?)),
        }
    }
}

pub(super) struct Closures<I: Send + 'static, V: Send + Sync + 'static> {
    pub worker: Worker<I, V>,
    pub weigh: fn(&V) -> usize,
    /// If the job has a journal.
    pub codec: Option<(Codec<I>, Codec<V>)>,
    pub outcome: Mutex<Option<Outcome<V, BoxError>>>,
}

impl<I: Send + 'static, V: Send + Sync + 'static> Host for Closures<I, V> {
    type Backend = Threads;
    type Payload = Call<I, V>;
    type Value = V;
    type Error = BoxError;

    fn task(&self, unit: Launch<Self>) -> Result<Box<dyn Work>, BoxError> {
        Ok(Box::new(UnitWork::new(unit)))
    }

    fn control(&self, unit: Launch<Self>, begin: &dyn Fn()) -> Result<V, BoxError> {
        let controller = UnitWork::new(unit);
        begin();
        contain(|| controller.call())
    }

    fn finish(&self, outcome: Outcome<V, BoxError>) {
        *lock(&self.outcome) = Some(outcome);
    }

    fn weigh(&self, value: &V) -> usize {
        contain(|| Ok((self.weigh)(value))).unwrap_or(usize::MAX)
    }

    fn save_value(&self, value: &V) -> Result<Vec<u8>, BoxError> {
        (self.codec.as_ref().ok_or("the job has no journal")?.1.save)(value)
    }

    fn load_value(&self, bytes: &[u8]) -> Option<V> {
        (self.codec.as_ref()?.1.load)(bytes).ok()
    }

    fn save_payload(&self, call: &Call<I, V>) -> Option<Vec<u8>> {
        let (codec, _) = self.codec.as_ref().filter(|_| call.worker.is_none())?;
        (codec.save)(&call.input).ok()
    }

    fn load_payload(&self, bytes: &[u8]) -> Option<Call<I, V>> {
        let (input, worker) = ((self.codec.as_ref()?.0.load)(bytes).ok()?, None);
        Some(Call { input, worker })
    }
}

struct UnitWork<I: Send + 'static, V: Send + Sync + 'static> {
    context: Context<I, V>,
    call: Call<I, V>,
    value: Option<V>,
}

impl<I: Send + 'static, V: Send + Sync + 'static> UnitWork<I, V> {
    fn new(unit: Launch<Closures<I, V>>) -> Self {
        Self {
            context: Context {
                handle: unit.handle,
                id: unit.id,
                role: unit.role,
                attempt: 1,
                inputs: unit.inputs,
            },
            call: unit.payload,
            value: None,
        }
    }

    fn call(&self) -> Result<V, BoxError> {
        let shared = &self.context.handle.host().worker;
        self.call.worker.as_ref().unwrap_or(shared)(&self.context, &self.call.input)
    }
}

impl<I: Send + 'static, V: Send + Sync + 'static> Work for UnitWork<I, V> {
    fn run(&mut self, attempt: u32) -> Result<(), BoxError> {
        self.context.attempt = attempt;
        if !self.context.handle.is_stopped() {
            self.value = Some(self.call()?);
        }
        Ok(())
    }

    fn wants_retry(&mut self, _failure: &JobError) -> bool {
        self.context.handle.fail_attempt();
        true
    }

    fn settle(self: Box<Self>, outcome: Result<(), JobError>) {
        let Self { context, value, .. } = *self;
        (context.handle).settle(outcome.and_then(|()| value.ok_or(JobError::Cancelled)));
    }
}
